"""Compares two compilers in the contexts of the table of checks, once their plain calls agree.

Every release spells the code around the call differently, so that code is not compared. Instead,
each side's code is given to the judge of the check. A change is reported if the two verdicts
differ, or if the callee's own instructions differ.
"""

from collections.abc import Iterator
from typing import Any

from nvptxgen.diff.compilers.code import SAME_RESULTS, in_brief, opcodes
from nvptxgen.diff.compilers.trials import PairedCall
from nvptxgen.diff.difference import BOTH_SIDES, Change, ChangeOrDoubt, NotCompared
from nvptxgen.judge.checks import BY_STAGE, Callees, Check, checks_for
from nvptxgen.judge.experiments import Experiment, judged
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.reference import Reference
from nvptxgen.judge.results import Result
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.probe.code import Code
from nvptxgen.probe.steps import Observation


def contexts_of(judge: Judge, trial: PairedCall, reference: Reference) -> list[Check[Any]]:
    checks = checks_for(judge, Callees.COMPARED, reference)
    # At -O0, a matrix fragment takes hundreds of loads and stores, which are slow to interpret.
    return checks if trial.calls[1].entry.fragments else [BY_STAGE[Stage.OPERANDS], *checks]


def changes_in_context(
    judge: Judge,
    name: str,
    old: tuple[Experiment, Observation],
    new: tuple[Experiment, Observation],
) -> Iterator[ChangeOrDoubt]:
    codes = [Code.seen(seen) for _, seen in (old, new)]
    if codes[0].text == codes[1].text:
        return
    before, after = (judged(judge, *side) for side in (old, new))
    if gaps := [each for each in (before, after) if each.is_gap]:
        gap = min(gaps, key=lambda each: each.excuse is not None)  # One with no excuse comes first.
        why = f"{new[0].check.context_in_words}, {gap.unjudged}"
        yield NotCompared(name, BOTH_SIDES, why, gap.excuse)
    elif _cause(before) != _cause(after):
        verb = "now fails" if after.fault else "no longer fails"
        cause = f"A check {verb}, which finds that {new[0].check.summary}"
        is_only_slow = {_cause(before), _cause(after)} <= {None, Cause.KEPT}
        yield Change("ptx", cause, _words(before), _words(after), changes_results=not is_only_slow)
    elif not after.fault:
        ours, theirs = (
            experiment.reference.own_instructions(code.module)
            for (experiment, _), code in zip((old, new), codes, strict=True)
        )
        if opcodes(ours).keys() != opcodes(theirs).keys():
            yield Change("ptx", SAME_RESULTS, in_brief(ours), in_brief(theirs))


def _cause(result: Result) -> Cause | None:
    return result.fault.cause if result.fault else None


def _words(result: Result) -> str:
    fault = result.fault
    return f"fails: {fault.counterexample or 'expected ' + fault.words}" if fault else "passes"
