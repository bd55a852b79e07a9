"""Turns what the pipeline saw of one function into outcomes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from nvptxgen.model.builtin import Defect, Stage
from nvptxgen.pipeline.listing import instead_of
from nvptxgen.pipeline.steps import Observation
from nvptxgen.verify.outcome import Outcome

Difference = tuple[str, str] | None
"""What was expected and what was seen, unless they agree."""

Judges = Mapping[Stage, Callable[[], Difference]]
"""By the check that each makes."""

_EXPECTED = {
    Stage.FRONT_END: "it compiles",
    Stage.ROUND_TRIP: "it parses, verifies and prints",
    Stage.TRANSLATION: "LLVM IR",
    Stage.BACK_END: "PTX",
    Stage.PTXAS: "it assembles",
}
_CHECKS_OF_OUTPUT = {Stage.FRONT_END: (Stage.IR,), Stage.BACK_END: (Stage.OPCODE,)}


def judged(
    subject: Outcome,
    seen: Observation,
    judges: Judges,
    defects: Iterable[Defect] = (),
    command: Callable[[Stage], str] = lambda _: "",
) -> Iterator[Outcome]:
    """One for each step that the function reached, and for each check of a step's output."""

    def outcome(check: Stage, difference: Difference) -> Outcome:
        found = subject.renamed(check)
        if difference:
            found = replace(found.failed(*difference), command=command(check))
        return found.allowing_for(defects)

    for step in seen.code:
        yield outcome(step, judges[step]() if step in judges else None)
        for check in _CHECKS_OF_OUTPUT.get(step, ()):
            if check in judges:
                yield outcome(check, judges[check]())
    if seen.failed:
        yield outcome(seen.failed, (_EXPECTED[seen.failed], seen.message))
    elif seen.unassembled:
        yield subject.renamed(Stage.PTXAS).skipped(seen.unassembled)


def wrong_opcode(opcode: str, ptx: str) -> Difference:
    actual = instead_of(opcode, ptx)
    return None if actual is None else (opcode, actual)
