"""`check --suite header`: every wrapper of nvptx_mma.h, compiled, traced and assembled."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nvptxgen.emit.calls import DEVICE_FLAGS, target_flags
from nvptxgen.emit.header import (
    HEADER,
    Wrapper,
    fragment_name,
    fragment_type,
    header_texts,
    wrappers,
)
from nvptxgen.emit.llvm_tests import IrCase
from nvptxgen.model.builtin import Builtin, Param, Stage
from nvptxgen.model.ctype import CType
from nvptxgen.model.gate_words import describe
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Target
from nvptxgen.toolchain.declarations import types_from_ast_dump, types_from_libclang
from nvptxgen.toolchain.process import Result, run
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify import stages
from nvptxgen.verify.isolate import Attempt, isolate
from nvptxgen.verify.listing import Listing, instead_of, traced_operands
from nvptxgen.verify.machine_code import assembled
from nvptxgen.verify.outcome import Outcome, Task
from nvptxgen.verify.plugin import additions, build_plugin, with_plugin

_PRELUDE = f'#include "{HEADER}"\nusing namespace nvptx_mma;\n'
Compile = Callable[[str, Target], Result]


@dataclass(frozen=True, eq=False)
class _Use:
    """A function that takes each register as a parameter, and stores each result."""

    wrapper: Wrapper
    case: IrCase

    @property
    def name(self) -> str:
        return self.case.function

    def source(self) -> str:
        wrapper, case = self.wrapper, self.case
        params, lines, stores = [], [], []
        for param in wrapper.variables:
            if not (fragment := param.fragment):
                params.append(self._as_a_caller_holds(param).cxx(param.name))
                continue
            names = [register.name for register in case.registers(param)]
            held = f"{fragment_name(fragment)} {param.name}"
            if wrapper.moves_tiles:
                held = f"int {param.name}[{len(names)}]"
            lines.append(f"{held};" if fragment.is_output else f"{held} = {{{', '.join(names)}}};")
            if fragment.is_output:
                stores += [f"*out = {wrapper.array(param)}[{i}];" for i in range(len(names))]
                out = fragment.register.suffixed("D", "*").cxx("out")
            else:
                params += map(fragment.register.cxx, names)
        constants = ", ".join(map(str, case.constants.values()))
        call = f"{wrapper.name}<{constants}>({', '.join(p.name for p in wrapper.variables)});"
        head = f"void {self.name}({', '.join(params + ([out] if stores else []))})"
        return (
            f'extern "C" __attribute__((device)) {head} {{ {" ".join([*lines, call, *stores])} }}\n'
        )

    def _as_a_caller_holds(self, param: Param) -> CType:
        """From the operand's meaning: a load only reads, and every scalar is a field of bits."""
        if param.type.is_pointer:
            loads = self.wrapper.builtin.fragments[0].is_output
            return CType("v").suffixed(*"C" * loads, "*")
        return CType("U" + param.type.code.removeprefix("U"))

    def operands(self) -> list[str]:
        """As `traced_operands` should find them."""
        inputs = [register.name for register in self.case.inputs]
        results = [register.name for register in self.case.results]
        names = (
            register.name
            for param in self.case.ptx_operands
            for register in self.case.registers(param)
        )
        return [
            f"param {inputs.index(n)}"
            if n in inputs
            else f"store {results.index(n)}"
            if n in results
            else str(self.case.constants[n])
            for n in names
        ]


def header_suite(
    tools: Tools, model: Model, entries: Sequence[Builtin], folder: Path
) -> list[Task]:
    release = model.release
    for name, text in header_texts(model, "nvptxgen check").items():
        (folder / name).write_text(text, encoding="utf-8")
    found = wrappers(entries)
    uses: dict[Target | None, list[_Use]] = {}
    for wrapper in found:
        target = (wrapper.gate & release.targets).lowest()
        uses.setdefault(target, []).extend(
            _Use(wrapper, IrCase(wrapper.builtin, v)) for v in wrapper.builtin.variants
        )
    unknown = [
        _outcome(u, "inline-ptx", None).skipped("this clang has no target for it")
        for u in uses.pop(None, [])
    ]
    compilers: dict[str, Compile] = {"inline-ptx": partial(_clang, tools, folder)}
    if builtins := additions([wrapper.builtin for wrapper in found]):
        loaded = with_plugin(tools, build_plugin(tools, builtins), folder)
        compilers["builtin"] = partial(_clang, loaded, folder)
    tasks: list[Task] = [unknown.copy, partial(_signatures, tools, found, folder)] if found else []
    for target, batch in uses.items():
        assert target
        tasks += [
            partial(_compiled, tools, path, compile_, target, batch)
            for path, compile_ in compilers.items()
        ]
        tasks.append(partial(_under_nvcc, tools, folder, target, batch))
        tasks.append(partial(_refused_below, tools, folder, model, target, batch))
    return tasks


def _outcome(use: _Use, check: str, target: Target | None) -> Outcome:
    return Outcome(
        use.wrapper.builtin.name, use.wrapper.builtin.source, check, target, use.wrapper.name
    )


def _clang(tools: Tools, folder: Path, source: str, target: Target, action: str = "-S") -> Result:
    flags = [*DEVICE_FLAGS, *target_flags(target), f"-I{folder}", "-x", "cuda", "-O1", action]
    flags += ["-Werror=sign-conversion", "-o", "-"]
    return tools.clang.cc1(flags, source, tools.time_limit(10 * source.count("\n")))


def _under_nvcc(tools: Tools, folder: Path, target: Target, uses: Sequence[_Use]) -> list[Outcome]:
    nvcc = tools.nvcc
    sm = nvcc and next(
        (sm for sm in uses[0].wrapper.gate.sms if f"compute_{sm.version}" in nvcc.help), None
    )
    if not nvcc or not sm:
        cause = f"nvcc has no {target.sm}" if nvcc else "nvcc is not installed"
        return [_outcome(use, "nvcc", target).skipped(cause) for use in uses]

    def compile_(source: str, _: Target) -> Result:
        file = folder / f"{target.sm}-{target.ptx}.cu"
        file.write_text(source, encoding="utf-8")
        flags = [
            "-ptx",
            "-rdc=true",
            f"-arch=compute_{sm.version}",
            "-o",
            str(file.with_suffix(".ptx")),
        ]
        result = run([nvcc.path, *flags, file], timeout=tools.time_limit(10_000))
        return Result(0, file.with_suffix(".ptx").read_text(), "") if result.ok else result

    return _compiled(tools, "nvcc", compile_, Target(sm, target.ptx), uses)


def _compiled(
    tools: Tools, path: str, compile_: Compile, target: Target, uses: Sequence[_Use]
) -> list[Outcome]:
    by_name = {use.name: use for use in uses}

    def judge(name: str, stage: Stage, expected: str, actual: str | None) -> Outcome:
        use = by_name[name]
        outcome = _outcome(use, stage, target).judged(expected, actual)
        if path == "builtin":
            outcome = outcome.allowing_for(use.case.variant.defects)
        return outcome.renamed(f"{path} {stage}")

    def attempt(batch: Sequence[str]) -> Attempt[str]:
        return Attempt(
            compile_(_PRELUDE + "".join(by_name[name].source() for name in batch), target)
        )

    def outcomes() -> Iterator[Outcome]:
        found = isolate(list(by_name), attempt)
        ptx = stages.Compiled(list(map(Listing.of_ptx, found.outputs)), found.failures).account_for(
            by_name
        )
        for name, use in by_name.items():
            yield judge(name, Stage.BACK_END, "PTX", ptx.failures.get(name))
            if name not in ptx.failures:
                code, opcode = ptx.function(name) or "", use.wrapper.opcode
                expected, actual = opcode, instead_of(opcode, code)
                if actual is None and (traced := traced_operands(opcode, code)) != use.operands():
                    expected, actual = ", ".join(use.operands()), ", ".join(traced)
                yield judge(name, Stage.OPCODE, expected, actual)
        yield from assembled(tools, target, ptx, judge)

    return list(outcomes())


def _refused_below(
    tools: Tools, folder: Path, model: Model, first: Target, uses: Sequence[_Use]
) -> list[Outcome]:
    targets = model.release.targets
    older = [
        target
        for target in targets
        if target.sm < first.sm and target.sm not in uses[0].wrapper.gate.sms
    ]
    if not older:
        return []
    source = _PRELUDE + "".join(use.source() for use in uses)
    errors = _clang(tools, folder, source, older[-1], "-fsyntax-only").errors
    messages = {
        int(line): message
        for message, line in re.findall(r"(?s)error: (static.[^\n]*).*?<stdin>:([0-9]+):", errors)
    }
    outcomes = []
    for line, use in enumerate(uses, _PRELUDE.count("\n") + 1):
        expected, actual = f"needs {describe(use.wrapper.gate)}", messages.get(line, "accepted")
        outcomes.append(
            _outcome(use, "gate", older[-1]).judged(
                expected, None if expected in actual else actual
            )
        )
    return outcomes


def _signatures(tools: Tools, found: Sequence[Wrapper], folder: Path) -> list[Outcome]:
    lines = [_PRELUDE, "template <class> struct type;"]
    for wrapper in found:
        params = []
        for param in wrapper.variables:
            text = wrapper.declaration(param, "")
            fragment = None if wrapper.moves_tiles else param.fragment
            params.append(
                text.replace(fragment_name(fragment), fragment_type(fragment)) if fragment else text
            )
        constants = "".join(f"{value}, " for value in wrapper.builtin.variants[0].constants)
        lines.append(f"extern type<void({', '.join(params)})> model_{wrapper.name};")
        lines.append(f"extern type<decltype({wrapper.name}<{constants}0>)> header_{wrapper.name};")
    source, include = "\n".join(lines), f"-I{folder}"
    types = types_from_libclang(tools.clang, source, include)
    types = types or types_from_ast_dump(tools.clang, source, *DEVICE_FLAGS, include)
    outcomes = []
    for wrapper in found:
        expected, actual = (
            types.get(f"{side}_{wrapper.name}", f"none in the {side}")
            for side in ("model", "header")
        )
        outcome = Outcome(
            wrapper.builtin.name, wrapper.builtin.source, "signature", call=wrapper.name
        )
        outcomes.append(outcome.judged(expected, None if actual == expected else actual))
    return outcomes
