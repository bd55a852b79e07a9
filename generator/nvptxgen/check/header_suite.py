"""`check --suite header`: compiles, interprets and assembles every function of nvptx_mma.h.

Each function is compiled by clang as inline PTX, by clang with the plugin's builtin if the function
can call one, and by nvcc. The suite also checks each function's signature, and that a static
assertion refuses the function on an SM that is too old.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nvptxgen.check.judging import judged
from nvptxgen.check.outcome import Outcome, Task
from nvptxgen.check.plugin import changed_builtins, with_plugin
from nvptxgen.emit.headers.mma_header import (
    HEADER,
    MmaFunction,
    fragment_name,
    fragment_type,
    header_texts,
    mma_functions,
)
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate_words import describe
from nvptxgen.model.lowering import Param
from nvptxgen.model.probe import DEVICE_FLAGS, Mode, Probe
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Defect
from nvptxgen.model.targets import Target
from nvptxgen.probe.compilers import Pipeline, listing_of
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.toolchain.cache import kept
from nvptxgen.toolchain.declarations import types_from_ast_dump, types_from_libclang
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

_PRELUDE = f'#include "{HEADER}"\nusing namespace nvptx_mma;\n'


@dataclass(frozen=True, eq=False)
class _Use:
    """A test caller of one header function.

    The caller takes each input register as a parameter, and stores each result register.
    """

    callee: MmaFunction
    case: IrCase
    defects: tuple[Defect, ...]
    """The builtin's known defects. An overlay's lowering may have removed some of the release's."""

    @property
    def name(self) -> str:
        return self.case.function

    def probe(self) -> Probe:
        callee, case = self.callee, self.case
        params, lines, stores = [], [], []
        for param in callee.variables:
            if not (fragment := param.fragment):
                params.append(self._as_a_caller_holds(param).cxx(param.name))
                continue
            names = [register.name for register in case.registers(param.name)]
            held = f"{fragment_name(fragment)} {param.name}"
            if callee.moves_tiles:
                held = f"int {param.name}[{len(names)}]"
            lines.append(f"{held};" if fragment.is_output else f"{held} = {{{', '.join(names)}}};")
            if fragment.is_output:
                stores += [f"*out = {callee.array(param)}[{i}];" for i in range(len(names))]
                out = fragment.register.suffixed("D", "*").cxx("out")
            else:
                params += map(fragment.register.cxx, names)
        constants = ", ".join(map(str, case.constants.values()))
        call = f"{callee.name}<{constants}>({', '.join(p.name for p in callee.variables)});"
        head = f"void {self.name}({', '.join(params + ([out] if stores else []))})"
        body = " ".join([*lines, call, *stores])
        source = f'extern "C" __attribute__((device)) {head} {{ {body} }}\n'
        return Probe(self.name, source, (_PRELUDE,))

    def subject(self) -> SpecReference:
        """What this caller's PTX must do.

        For ldmatrix and stmatrix, the PTX must first convert the pointer to a shared address.
        """
        callee, case = self.callee, self.case
        if callee.in_space:
            names = {f"${param.name}": bool(param.memory) for param in callee.variables}
            operands = ", ".join(
                name if is_tile else "[address]" for name, is_tile in names.items()
            )
            pointer = next(name for name, is_tile in names.items() if not is_tile)
            lines = (
                f"cvta.to.shared.u64 address, {pointer}",
                "cvt.u32.u64 address, address",
                f"{callee.opcode} {operands}",
            )
            meaning = replace(case.variant.meaning, lines=lines)
            case = replace(case, variant=replace(case.variant, meaning=meaning))
        return SpecReference(case, callee.opcode, is_native=True)

    def _as_a_caller_holds(self, param: Param) -> CType:
        """The type that a caller passes: `void *` (const for a load), or an unsigned integer."""
        if param.type.is_pointer:
            loads = self.callee.entry.fragments[0].is_output
            return CType("v").suffixed("C", "*") if loads else CType("v").suffixed("*")
        return CType("U" + param.type.code.removeprefix("U"))


def header_suite(tools: Tools, model: Model, entries: Sequence[Entry]) -> list[Task]:
    release, judge = model.release, Judge(model.encodings)
    headers = header_texts(model, "nvptxgen check")
    folder = kept({name: text.encode() for name, text in headers.items()})
    found, by_name = mma_functions(entries), {entry.name: entry for entry in entries}
    uses: dict[Target | None, list[_Use]] = {}
    for callee in found:
        target = (callee.isa_gate & release.targets).lowest()
        uses.setdefault(target, []).extend(
            _Use(callee, IrCase(callee.entry, variant), lowered.defects)
            for variant, lowered in zip(
                callee.entry.variants, by_name[callee.entry.name].variants, strict=True
            )
        )
    unknown = [
        _outcome(u, "inline-ptx", None).skipped(
            "this clang has no target for it", Excuse.TOOL_ABSENT
        )
        for u in uses.pop(None, [])
    ]
    covered = {callee.entry.name for callee in found}
    unknown += [
        Outcome.of(entry.name, entry.source, "inline-ptx").left_out(
            "the header has no function for it"
        )
        for entry in entries
        if entry.name not in covered
    ]
    called = (by_name[callee.entry.name] for callee in found if callee.calls_builtin)
    builtins = changed_builtins([entry for entry in called if isinstance(entry, Builtin)])
    with_builtins = with_plugin(tools, model, builtins) if builtins else None
    mode = Mode(front_end=(f"-I{folder}", "-O1", "-Werror=sign-conversion"), back_end=("-O1",))
    tasks: list[Task] = [unknown.copy]
    if found:
        tasks.append(partial(_signatures, tools, found, folder))
    for target, batch in uses.items():
        assert target
        tasks.append(partial(_compiled, Pipeline(tools, target, mode), judge, "inline-ptx", batch))
        if with_builtins and (calling := [use for use in batch if use.callee.calls_builtin]):
            pipeline = Pipeline(with_builtins, target, mode)
            tasks.append(partial(_compiled, pipeline, judge, "builtin", calling))
        tasks.append(partial(_under_nvcc, Pipeline(tools, target, mode), judge, batch))
        tasks.append(partial(_refused_below, Pipeline(tools, target, mode), model, batch))
    return tasks


def _outcome(use: _Use, check: str, target: Target | None) -> Outcome:
    return Outcome.of(
        use.callee.entry.name, use.callee.entry.source, check, target, use.callee.name
    )


def _under_nvcc(pipeline: Pipeline, judge: Judge, uses: Sequence[_Use]) -> list[Outcome]:
    nvcc, target = pipeline.tools.nvcc, pipeline.target
    sms = (
        sm for sm in uses[0].callee.isa_gate.sms if nvcc and f"compute_{sm.version}" in nvcc.help
    )
    if not (sm := next(sms, None)):
        cause = f"nvcc has no {target.sm}" if nvcc else "nvcc is not installed"
        return [_outcome(use, "nvcc", target).skipped(cause, Excuse.TOOL_ABSENT) for use in uses]
    if nvcc and nvcc.ptx and nvcc.ptx < target.ptx:
        cause = f"nvcc has no {target.ptx}"
        return [_outcome(use, "nvcc", target).skipped(cause, Excuse.TOOL_ABSENT) for use in uses]
    return _compiled(replace(pipeline, target=Target(sm, target.ptx)), judge, "nvcc", uses)


def _compiled(pipeline: Pipeline, judge: Judge, path: str, uses: Sequence[_Use]) -> list[Outcome]:
    probes = [use.probe() for use in uses]
    observations = (pipeline.by_nvcc if path == "nvcc" else pipeline.from_cuda)(probes)
    outcomes: list[Outcome] = []
    for use in uses:
        seen = observations[use.name]
        defects = use.defects if path == "builtin" else ()
        results = judge.of_plain_call(use.subject(), seen)
        outcomes += judged(_outcome(use, "", pipeline.target), seen, results, defects)
    return [replace(o, result=o.result._replace(check=f"{path} {o.check}")) for o in outcomes]


def _refused_below(pipeline: Pipeline, model: Model, uses: Sequence[_Use]) -> list[Outcome]:
    sms = uses[0].callee.isa_gate.sms
    older = [t for t in model.release.targets if t.sm < pipeline.target.sm and t.sm not in sms]
    if not older:
        return []
    listing = listing_of([use.probe() for use in uses])
    command = replace(pipeline, target=older[-1]).clang_command([], "-fsyntax-only")
    errors = pipeline.piped([command], listing.text(listing.functions), 10 * len(uses)).errors
    messages = {
        int(line): message
        for message, line in re.findall(r"(?s)error: (static.[^\n]*).*?<stdin>:([0-9]+):", errors)
    }
    outcomes = []
    for line, use in enumerate(uses, _PRELUDE.count("\n") + 1):
        expected, actual = f"needs {describe(use.callee.isa_gate)}", messages.get(line, "accepted")
        outcomes.append(
            _outcome(use, "gate", older[-1]).judged(
                expected, None if expected in actual else actual
            )
        )
    return outcomes


def _signatures(tools: Tools, found: Sequence[MmaFunction], folder: Path) -> list[Outcome]:
    lines = [_PRELUDE, "template <class> struct type;"]
    for callee in found:
        params = []
        for param in callee.variables:
            text = callee.declaration(param, "")
            fragment = None if callee.moves_tiles else param.fragment
            params.append(
                text.replace(fragment_name(fragment), fragment_type(fragment)) if fragment else text
            )
        constants = "".join(f"{value}, " for value in callee.entry.variants[0].constants)
        lines.append(f"extern type<void({', '.join(params)})> model_{callee.name};")
        lines.append(f"extern type<decltype({callee.name}<{constants}0>)> header_{callee.name};")
    source, include = "\n".join(lines), f"-I{folder}"
    types = types_from_libclang(tools.clang, source, include)
    types = types or types_from_ast_dump(tools.clang, source, *DEVICE_FLAGS, include)
    outcomes = []
    for callee in found:
        expected, actual = (
            types.get(f"{side}_{callee.name}", f"none in the {side}")
            for side in ("model", "header")
        )
        outcome = Outcome.of(callee.entry.name, callee.entry.source, "signature", call=callee.name)
        outcomes.append(outcome.judged(expected, None if actual == expected else actual))
    return outcomes
