"""Turns the pipeline's observation of one function, and the judges' results, into outcomes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from nvptxgen.check.outcome import Outcome, Status
from nvptxgen.judge.results import Fault, Result
from nvptxgen.model.stages import Defect, Stage
from nvptxgen.probe.steps import Observation
from nvptxgen.toolchain.filecheck import filecheck
from nvptxgen.verdict import Excuse

_EXPECTED = {
    Stage.FRONT_END: "it compiles",
    Stage.ROUND_TRIP: "it parses, verifies and prints",
    Stage.TRANSLATION: "LLVM IR",
    Stage.BACK_END: "PTX",
    Stage.PTXAS: "it assembles",
}


def judged(
    subject: Outcome,
    seen: Observation,
    results: Sequence[Result],
    defects: Iterable[Defect] = (),
    command: Callable[[Stage], str] = lambda _: "",
) -> Iterator[Outcome]:
    """The outcomes of one function: one for each result, and one for a stage that failed.

    A stage that merely ran without an error has compared nothing, so it gets no outcome. The
    exception is a stage that a known defect says should fail, which is reported as a defect gone.
    """
    if defects:
        for step in seen.code.keys() - {result.check for result in results}:
            passed = subject.with_result(Result(step)).allowing_for(defects)
            if passed.status is Status.FIXED:
                yield passed
    if seen.failed:
        stop = Fault.stopped(_EXPECTED[seen.failed], seen.message)
        results = [*results, Result(seen.failed, stop)]
    elif seen.unassembled:
        absent = Result(Stage.PTXAS, unjudged=seen.unassembled, excuse=Excuse.TOOL_ABSENT)
        results = [*results, absent]
    for result in results:
        outcome = subject.with_result(result)
        if result.fault:
            outcome = replace(outcome, command=command(result.stage))
        yield outcome.allowing_for(defects)


def filechecked(check: str, checks: str, output: str, *more_prefixes: str) -> Result:
    mismatch = filecheck(checks, output, "CHECK", *more_prefixes)
    return Result(check, Fault.mismatch(*mismatch) if mismatch else None)
