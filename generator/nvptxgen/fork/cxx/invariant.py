"""Checks an edit of CodeGen or Sema by comparing the code before and after it.

The invariant is that every builtin runs the same hand-written statements as before. The one
exception is a builtin whose case was adopted, which loses that whole case and gains a generated
one. The check knows nothing of how the edit was planned, so it catches the planner's mistakes.
"""

from collections.abc import Collection, Iterable

from nvptxgen.fork.cxx.helpers import definitions_lost
from nvptxgen.fork.cxx.paths import ANY_OTHER, Action, PathStep
from nvptxgen.fork.cxx.reading import Handler, Reading
from nvptxgen.fork.source import Conflict

_BY_HAND = (Handler.BY_HAND, Handler.BOTH)


class UnaskedChange(Conflict):
    """The edit was planned wrongly, so none of it may be written."""

    def __init__(self, change: str, before: Reading, builtin: str = ANY_OTHER) -> None:
        cause = f"the edit would {change}, which the model does not ask for; it was undone"
        super().__init__(cause, before.location(builtin))


def hold(before: Reading, after: Reading, adopted: Collection[str]) -> None:
    """Raises if the edit broke the invariant. `adopted` are the builtins whose cases were cut."""
    if before.source.text != after.source.text:
        for name in definitions_lost(before.source, after.source):
            raise UnaskedChange(f"remove {name}, which is still in use", before)
    elif before.generated.keys() == after.generated.keys():
        return
    for name in sorted({ANY_OTHER, *before.named, *after.named}):
        if name in adopted:
            is_kept = _lost_only_its_cases(before, after, name)
        else:
            is_kept = _runs_the_same(before, after, name)
        if not is_kept:
            change = f"change what hand-written code does for {name or 'other builtins'}"
            raise UnaskedChange(change, before, name)


def _written(steps: Iterable[PathStep]) -> list[PathStep]:
    return [step for step in steps if step.action in (Action.RUNS, Action.RETURNS)]


def _runs_the_same(before: Reading, after: Reading, name: str) -> bool:
    old, new = (_written(each.steps(name, is_generated=False)) for each in (before, after))
    is_overtaken = before.handler(name) in _BY_HAND and after.handler(name) not in _BY_HAND
    return old == new and not is_overtaken


def _lost_only_its_cases(before: Reading, after: Reading, name: str) -> bool:
    """Whether a builtin has lost all of its statements in one switch, and no others."""
    old = _written(before.steps(name, is_generated=False))
    new = _written(after.steps(name, is_generated=True))
    switches = {step.switch for step in old if step.switch is not None}
    return any(new == [step for step in old if step.switch != gone] for gone in switches)
