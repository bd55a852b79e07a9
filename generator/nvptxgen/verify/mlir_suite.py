"""`check --suite mlir`: the generated NVVM dialect tests, on through llc and ptxas."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from nvptxgen.emit.mlir_tests import MlirCase, mlir_cases
from nvptxgen.model.builtin import Builtin, Stage
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Target
from nvptxgen.toolchain.filecheck import filecheck
from nvptxgen.toolchain.process import Result, run
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.isolate import Attempt, isolate
from nvptxgen.verify.listing import Listing, instead_of
from nvptxgen.verify.machine_code import assembled, through_llc
from nvptxgen.verify.outcome import Outcome, Status, Task


def mlir_suite(tools: Tools, release: Release, entries: Sequence[Builtin]) -> list[Task]:
    if not release.style.has_mlir:
        raise UserError(f"the spec does not describe the NVVM dialect of LLVM {release.number}")
    for name in ("mlir-opt", "mlir-translate", "llc"):
        tools.needed(name)
    targets = release.back_end_targets
    newest = max(target for target in targets if not target.sm.suffix)
    by_target: dict[Target, list[MlirCase]] = {}
    tasks: list[Task] = []
    for case in mlir_cases(entries):
        # One target for nearly all: the oldest of each is the llvm and clang suites' concern.
        gate = case.ir.variant.gate & targets
        target = newest if newest in gate or not gate else max(gate)
        if case.mlir.error:
            tasks.append(partial(_Batch(tools, target, [case]).refusal))
        elif case.mlir.is_module or any(d.stage.is_mlir for d in case.ir.variant.defects):
            tasks.append(_Batch(tools, target, [case]).run)
        else:
            by_target.setdefault(target, []).append(case)
    return [_Batch(tools, target, cases).run for target, cases in by_target.items()] + tasks


@dataclass
class _Batch:
    tools: Tools
    target: Target
    cases: Sequence[MlirCase]

    def _judge(self, case: MlirCase, stage: Stage, expected: str, actual: str | None) -> Outcome:
        builtin = case.ir.builtin
        call = (
            builtin.name
            if case.mlir.is_module
            else f"{case.operation.split()[0]} of {builtin.name}"
        )
        outcome = Outcome(builtin.name, builtin.source, stage, self.target, call)
        defects = (defect for defect in case.ir.variant.defects if defect.stage.is_mlir)
        return outcome.judged(expected, actual).allowing_for(defects)

    def _pipe(self, text: str, *commands: Sequence[str]) -> Result:
        result = Result(0, text, "")
        for name, *flags in commands:
            if result.ok:
                limit = self.tools.time_limit(len(self.cases))
                result = run([self.tools.needed(name), *flags], result.output, limit)
        return result

    def _isolated(
        self, cases: Sequence[MlirCase], *commands: Sequence[str]
    ) -> tuple[str, dict[MlirCase, str]]:
        def attempt(batch: Sequence[MlirCase]) -> Attempt[MlirCase]:
            return Attempt(self._pipe("".join(case.source() for case in batch), *commands))

        found = isolate(cases, attempt)
        return "\0".join(found.outputs), found.failures

    def run(self) -> list[Outcome]:
        printed, failures = self._isolated(self.cases, ["mlir-opt"], ["mlir-opt"])
        outcomes = []
        for case in self.cases:
            expected, actual = "it parses, verifies and prints", failures.get(case)
            if actual is None:
                own = printed if case.mlir.is_module else _function_in(printed, case.function)
                checks = case.source(checks=case.round_trip_checks())
                expected, actual = filecheck(checks, own, "CHECK") or ("", None)
            outcomes.append(self._judge(case, Stage.ROUND_TRIP, expected, actual))
        return outcomes + list(
            self._onward([c for c in self.cases if c.is_translated and c not in failures])
        )

    def _onward(self, cases: Sequence[MlirCase]) -> Iterator[Outcome]:
        commands = (["mlir-opt", "-convert-nvvm-to-llvm"], ["mlir-translate", "-mlir-to-llvmir"])
        translated, failures = self._isolated(cases, *commands)
        ir = [Listing.of_ir(module) for module in translated.split("\0") if module]
        bodies = {name: text for listing in ir for name, text in listing.functions.items()}
        by_function = {next(iter(bodies), "") if c.mlir.is_module else c.function: c for c in cases}

        def judge(name: str, stage: Stage, expected: str, actual: str | None) -> Outcome:
            return self._judge(by_function[name], stage, expected, actual)

        for name, case in by_function.items():
            expected, actual = "LLVM IR", failures.get(case)
            if actual is None:
                checks = case.source(checks=case.translation_checks())
                expected, actual = filecheck(checks, bodies.get(name, ""), "CHECK") or ("", None)
            yield judge(name, Stage.TRANSLATION, expected, actual)
        ptx = through_llc(self.tools, self.target, ir)
        for name in bodies:
            yield judge(name, Stage.BACK_END, "PTX", ptx.failures.get(name))
            if name not in ptx.failures:
                opcode = by_function[name].opcode
                yield judge(
                    name, Stage.OPCODE, opcode, instead_of(opcode, ptx.function(name) or "")
                )
        yield from assembled(self.tools, self.target, ptx, judge)

    def refusal(self) -> list[Outcome]:
        """A form that gets past the verifier is followed, to say what becomes of it."""
        (case,) = self.cases
        actual = None
        if not self._pipe(case.source(expect_error=True), ["mlir-opt", "-verify-diagnostics"]).ok:
            plain = self._pipe(case.source(), ["mlir-opt"])
            actual = plain.complaint
            if plain.ok:
                onward = () if case.mlir.is_module else self._onward([case])
                later = (o for o in onward if o.status is Status.FAILED)
                fatal = (f"; then {o.check}: {o.actual}" for o in later if o.check != Stage.OPCODE)
                actual = "accepted" + "".join(fatal)
        return [self._judge(case, Stage.REFUSAL, f"an error: {case.mlir.error}", actual)]


def _function_in(module: str, name: str) -> str:
    start = module.find(f"llvm.func @{name}(")
    return module[start : module.find("llvm.return", start)] if start >= 0 else ""
