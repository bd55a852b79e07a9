"""`check --suite mlir`: takes the generated NVVM dialect tests through MLIR, llc and ptxas."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nvptxgen.check.judging import filechecked, judged
from nvptxgen.check.outcome import Outcome, Task
from nvptxgen.judge.dialect import newest_target, require_dialect
from nvptxgen.judge.instruction import Wanted, wrong_instruction
from nvptxgen.judge.results import Fault, Result
from nvptxgen.model.entry import Entry
from nvptxgen.model.probe import Language
from nvptxgen.model.programs import MlirModule
from nvptxgen.model.release import Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.code import Code
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.mlir import MlirTest, mlir_tests
from nvptxgen.probe.reproducer import Reproducer
from nvptxgen.probe.steps import Observation
from nvptxgen.toolchain.tools import Tools


def mlir_suite(
    tools: Tools, release: Release, entries: Sequence[Entry], modules: Sequence[MlirModule]
) -> list[Task]:
    require_dialect(tools, release)
    by_target: dict[Target, list[MlirTest]] = {}
    tasks: list[Task] = []
    for test in mlir_tests(entries, modules):
        target = newest_target(test.gate, release.back_end_targets)
        if test.error:
            tasks.append(partial(_verifier_error, Pipeline(tools, target), test))
        elif test.is_module or test.defects:
            tasks.append(partial(_accepted, Pipeline(tools, target), [test]))
        else:
            by_target.setdefault(target, []).append(test)
    left_out = [
        Outcome.of(entry.name, entry.source, Stage.ROUND_TRIP).left_out(
            "the spec gives no operation"
        )
        for entry in entries
        if not any(variant.mlir for variant in entry.variants)
    ]
    batches = [partial(_accepted, Pipeline(tools, t), tests) for t, tests in by_target.items()]
    return [*batches, *tasks, left_out.copy]


def _subject(test: MlirTest, target: Target) -> Outcome:
    return Outcome.of(test.name, test.source, Stage.REFUSAL, target, test.title)


def _accepted(pipeline: Pipeline, tests: Sequence[MlirTest]) -> list[Outcome]:
    printed = pipeline.round_trip([test.probe() for test in tests])
    sound = [test for test in tests if test.is_translated and not printed[test.function].failed]
    translated = pipeline.from_mlir([test.probe() for test in sound])
    outcomes: list[Outcome] = []
    for test in tests:
        subject, seen = _subject(test, pipeline.target), printed[test.function]
        results = []
        if text := seen.code.get(Stage.ROUND_TRIP):
            results.append(filechecked(Stage.ROUND_TRIP, test.probe(test.round_trip).source, text))
        command = partial(_command, pipeline, test)
        outcomes += judged(subject, seen, results, test.defects, command)
        if onward := translated.get(test.function):
            outcomes += judged(
                subject, onward, _of_translation(test, onward), test.defects, command
            )
    return outcomes


def _of_translation(test: MlirTest, seen: Observation) -> list[Result]:
    def wrong_code() -> Fault | None:
        return wrong_instruction(Wanted.of(test.opcode or ""), Code.seen(seen).function)

    results = []
    if seen.ir:
        results.append(filechecked(Stage.TRANSLATION, test.probe(test.translation).source, seen.ir))
    if seen.ptx:
        results.append(Result.of(Stage.OPCODE, wrong_code))
    return results


def _command(pipeline: Pipeline, test: MlirTest, stage: Stage | None) -> str:
    probe = replace(test.probe(), language=Language.MLIR)
    if stage in (None, Stage.ROUND_TRIP):
        return Reproducer.of(probe, pipeline.mlir_commands(["mlir-opt"])).one_liner
    return pipeline.one_liner(probe, stage)


def _verifier_error(pipeline: Pipeline, test: MlirTest) -> list[Outcome]:
    """Checks that MLIR's verifier rejects an illegal operation with the expected error.

    If the verifier accepts the operation, the outcome says what the later stages made of it.
    """
    outcome, expected = _subject(test, pipeline.target), f"an error: {test.error}"
    if pipeline.round_trip([test.expecting_error()], "-verify-diagnostics")[test.function].failed:
        seen = pipeline.round_trip([test.probe()])[test.function]
        if seen.failed:
            outcome = outcome.failed(expected, seen.message)
        else:
            if test.function != test.name:
                seen = pipeline.from_mlir([test.probe()])[test.function]
            outcome = outcome.with_fault(Fault.accepted(expected, seen))
        outcome = replace(outcome, command=_command(pipeline, test, seen.failed))
    return [outcome.allowing_for(test.defects)]
