"""`check --suite mlir`: the generated NVVM dialect tests, on through llc and ptxas."""

from collections.abc import Sequence
from functools import partial

from nvptxgen.emit.mlir_tests import MlirTest, mlir_tests
from nvptxgen.meaning.dialect import newest_target, require_dialect
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.programs import MlirModule
from nvptxgen.model.release import Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import Pipeline
from nvptxgen.toolchain.filecheck import filecheck
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.judging import Judges, judged, wrong_opcode
from nvptxgen.verify.outcome import Outcome, Task


def mlir_suite(
    tools: Tools, release: Release, entries: Sequence[Builtin], modules: Sequence[MlirModule]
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
        Outcome(entry.name, entry.source, Stage.ROUND_TRIP).left_out("the spec gives no operation")
        for entry in entries
        if not any(variant.mlir for variant in entry.variants)
    ]
    batches = [partial(_accepted, Pipeline(tools, t), tests) for t, tests in by_target.items()]
    return [*batches, *tasks, left_out.copy]


def _subject(test: MlirTest, target: Target) -> Outcome:
    return Outcome(test.name, test.source, Stage.REFUSAL, target, test.title)


def _accepted(pipeline: Pipeline, tests: Sequence[MlirTest]) -> list[Outcome]:
    printed = pipeline.round_trip([test.probe() for test in tests])
    sound = [test for test in tests if test.is_translated and not printed[test.function].failed]
    translated = pipeline.from_mlir([test.probe() for test in sound])
    outcomes: list[Outcome] = []
    for test in tests:
        subject, seen = _subject(test, pipeline.target), printed[test.function]
        text = seen.code.get(Stage.ROUND_TRIP, "")
        check = partial(filecheck, test.probe(test.round_trip).source, text, "CHECK")
        outcomes += judged(subject, seen, {Stage.ROUND_TRIP: check}, test.defects)
        if onward := translated.get(test.function):
            check = partial(filecheck, test.probe(test.translation).source, onward.ir, "CHECK")
            opcode = partial(wrong_opcode, test.opcode or "", onward.ptx)
            judges: Judges = {Stage.TRANSLATION: check, Stage.OPCODE: opcode}
            outcomes += judged(subject, onward, judges, test.defects)
    return outcomes


def _verifier_error(pipeline: Pipeline, test: MlirTest) -> list[Outcome]:
    """A form that gets past the verifier is followed, to say what becomes of it."""
    actual = None
    if pipeline.round_trip([test.expecting_error()], "-verify-diagnostics")[test.function].failed:
        actual = pipeline.round_trip([test.probe()])[test.function].message or "accepted"
    if actual == "accepted" and test.function != test.name:
        seen = pipeline.from_mlir([test.probe()])[test.function]
        actual += f"; then {seen.failed}: {seen.message}" * bool(seen.failed)
    outcome = _subject(test, pipeline.target).judged(f"an error: {test.error}", actual)
    return [outcome.allowing_for(test.defects)]
