"""A clang as one side of `diff`: its table, and what it makes of a call."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from nvptxgen.audit.binary_table import table_of_clang
from nvptxgen.audit.compiler import KnownVersions, refuse_blind_compiler
from nvptxgen.diff.compilers.contexts import Context, generic_pointer
from nvptxgen.diff.compilers.properties import Properties, properties_of
from nvptxgen.judge.harness import Code
from nvptxgen.model.errors import UserError
from nvptxgen.model.lowering import Param
from nvptxgen.model.probe import NOT_LOWERED, TRIPLE, Probe
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.probe.calls import DEVICE_MACRO, Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.steps import Observation
from nvptxgen.toolchain.process import TIMED_OUT
from nvptxgen.toolchain.tables import Table
from nvptxgen.toolchain.tools import Tools

SCHEME = "clang"
RESULT = "result"
"""The probe's last parameter, through which it stores what the call returns."""

# Of any other node than an intrinsic, the message goes on with an address.
_NO_PATTERN = re.compile(r"Cannot select(?:: intrinsic \S+)?")


class Compiled(NamedTuple):
    code: Code
    properties: Properties | None
    """What the optimiser is told of it, or None if its IR calls nothing."""


class Refused(NamedTuple):
    """The front end gave a diagnostic, or the back end has no instruction for it."""

    message: str

    @property
    def blames_the_call(self) -> bool:
        """Whether another call of the same builtin might compile."""
        return not (self.message.startswith(NOT_LOWERED) or _NO_PATTERN.match(self.message))


class Crashed(NamedTuple):
    message: str


class Unfinished(NamedTuple):
    """A failure that says nothing of the call."""

    message: str


CompileOutcome = Compiled | Refused | Crashed | Unfinished


@dataclass(frozen=True, eq=False)
class Compiler:
    label: str
    tools: Tools
    versions: KnownVersions

    @staticmethod
    def named(label: str, tools: Tools) -> "Compiler":
        """The compiler of `clang:` and a program, or a folder with one in it or in its `bin`."""
        name = label.partition(":")[2]
        with _naming(label):
            if not name:
                raise UserError("name a compiler, as in clang:build/bin/clang")
            path = Path(name).expanduser()
            inside = (path / "bin/clang", path / "clang")
            path = next(filter(Path.is_file, inside), path)
            tools = replace(tools, named_clang=path, llvm_bin=None)
            return Compiler(label, tools, KnownVersions.ask(tools))

    def table(self, model: Model, names: Collection[str]) -> tuple[Table, dict[str, str]]:
        """Its table, and why each missing builtin could not be read. `names` are sought too."""
        with _naming(self.label):
            targets = self.versions.targets(model.release.grid)
            if not targets:
                raise UserError("it has no target that the spec knows")
            refuse_blind_compiler(self.tools, targets)
            empty = Probe("f", 'extern "C" __device__ void f() {}\n', (DEVICE_MACRO,))
            seen = Pipeline(self.tools, targets.highest()).to_ptx([empty])[empty.function]
            if seen.failed:
                raise UserError(f"it cannot compile an empty function: {seen.message}")
            return table_of_clang(self.tools, model, names)

    def first_ptx(self, sm: Sm) -> Ptx:
        default = self.tools.clang.default_ptx(TRIPLE, sm, self.tools.timeout)
        return default or max(self.versions.ptxs)

    def compile(
        self, calls: Sequence[Call], target: Target, context: Context, aborting: Collection[str]
    ) -> list[CompileOutcome]:
        """What becomes of each call. `aborting` are the functions that should stop the back end."""
        probes = [_probe(call, context) for call in calls]
        seen = Pipeline(self.tools, target, context.mode).to_ptx(probes, aborting)
        return [_outcome(call.function, seen[call.function]) for call in calls]

    def diagnose(self, calls: Sequence[Call], target: Target) -> list[str]:
        """The front end's error for each call, which is empty if it has none."""
        probes = [call.probe() for call in calls]
        errors = Pipeline(self.tools, target).diagnostics(probes)
        return [errors.get(probe, "") for probe in probes]


def is_compiler(side: str) -> bool:
    return side.lower().startswith(f"{SCHEME}:")


@contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{label} is not a working compiler: {error.cause}") from None


def _probe(call: Call, context: Context) -> Probe:
    """A probe that stores the result, since releases differ in how they return a narrow one."""
    moved = generic_pointer(call) if context.space else None

    def declaration(param: Param) -> str:
        ctype = param.type.in_space(context.space) if param is moved else param.type
        return ctype.cxx(param.c_name)

    def argument(param: Param) -> str:
        return f"({param.type.cxx()}){param.c_name}" if param is moved else param.c_name

    params, statement = list(map(declaration, call.variables)), call.expression(argument)
    if not (returns := call.entry.returns).is_void:
        params.append(returns.suffixed("*").cxx(f"{RESULT}_"))
        statement = f"*{RESULT}_ = {statement}"
    head = f'extern "C" __device__ void {call.function}({", ".join(params)})'
    return replace(call.probe(), source=f"{head} {{\n  {statement};\n}}\n")


def _outcome(function: str, seen: Observation) -> CompileOutcome:
    if not seen.failed:
        assert seen.module, "it went through the front end"
        return Compiled(Code.seen(seen), properties_of(seen.module, function))
    if seen.tool_is_broken or seen.message == TIMED_OUT:
        return Unfinished(seen.message)
    if unselected := _NO_PATTERN.search(seen.message):
        return Refused(unselected[0])
    return Crashed(seen.message) if seen.crashed else Refused(seen.message)
