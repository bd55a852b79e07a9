"""A clang as one side of `diff`: reads its builtin table, and compiles calls with it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from nvptxgen.audit.binary_table import table_of_clang
from nvptxgen.audit.compiler import KnownVersions, refuse_blind_compiler
from nvptxgen.model.errors import UserError
from nvptxgen.model.probe import TRIPLE, Mode, Probe
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.probe.calls import DEVICE_MACRO, Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.contexts import cuda_probe
from nvptxgen.probe.steps import Observation
from nvptxgen.toolchain.tables import Table
from nvptxgen.toolchain.tools import Tools

SCHEME = "clang"


@dataclass(frozen=True, eq=False)
class Compiler:
    label: str
    tools: Tools
    versions: KnownVersions

    @staticmethod
    def named(label: str, tools: Tools) -> "Compiler":
        """Reads `clang:PATH`. PATH is a clang, or a folder with one in it or in its `bin`."""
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
        """The compiler's builtin table, and the cause for each builtin that could not be read.

        `names` are further builtins to look for.
        """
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
        self, calls: Sequence[Call], target: Target, mode: Mode, aborting: Collection[str]
    ) -> list[Observation]:
        """Compile each call to PTX.

        `aborting` names the functions on which the back end is expected to abort.
        """
        probes = [cuda_probe(call, "stored") for call in calls]
        alone = {
            p.function for p, call in zip(probes, calls, strict=True) if call.function in aborting
        }
        seen = Pipeline(self.tools, target, mode).to_ptx(probes, alone)
        return [seen[probe.function] for probe in probes]

    def diagnose(self, calls: Sequence[Call], target: Target) -> list[str]:
        """The front end's error for each call, or "" for a call that it accepts."""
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
