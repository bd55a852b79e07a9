"""Runs a batch through a tool so that a bad item costs that item alone."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from nvptxgen.toolchain.process import ProcessResult

T = TypeVar("T", bound=Hashable)

# Each level of splitting waits out a hang once more, so hangs are split finely.
_PARTS_AFTER_CRASH = 2
_PARTS_AFTER_HANG = 16


@dataclass(frozen=True)
class Attempt(Generic[T]):
    result: ProcessResult
    blamed: Mapping[T, str] = field(default_factory=dict)
    """Items that the tool itself pointed at."""
    suspects: Sequence[T] = ()
    """Items that the tool's message hints at. Each is tried alone."""
    hides_nothing: bool = False
    """The tool judged every item, so those not blamed have passed."""


@dataclass
class Isolated(Generic[T]):
    outputs: list[str] = field(default_factory=list)
    """What the tool wrote for each batch that passed."""
    failures: dict[T, str] = field(default_factory=dict)
    crashes: set[T] = field(default_factory=set)
    """The failures that were no diagnostic on a line of the item."""
    is_broken: bool = False
    """Whether the tool fails on an empty batch too, so that no item is to blame."""


def isolate(
    items: Sequence[T], attempt: Callable[[Sequence[T]], Attempt[T]], alone: Sequence[T] = ()
) -> Isolated[T]:
    """Tries items in batches, and splits a batch that fails until the failure has an item.

    `alone` are the items expected to fail, which are kept from stopping the rest.
    """
    found: Isolated[T] = Isolated()
    apart = set(alone)
    pending = [*([item] for item in alone), [item for item in items if item not in apart]]
    tool_works = False
    while pending:
        if not (batch := pending.pop()):
            continue
        tried = attempt(batch)
        if tried.result.ok:
            found.outputs.append(tried.result.output)
            tool_works = True
        elif tried.blamed:
            found.failures |= tried.blamed
            if not tried.hides_nothing:
                pending.append([item for item in batch if item not in tried.blamed])
        elif len(batch) > 1 and (suspects := set(tried.suspects)):
            # What came before the first suspect has passed once, so it goes last.
            first = min(map(batch.index, suspects))
            pending.append([item for item in batch[first:] + batch[:first] if item not in suspects])
            pending += [[item] for item in batch if item in suspects]
        elif not (tool_works := tool_works or attempt([]).result.ok) or len(batch) == 1:
            found.failures |= dict.fromkeys(batch, tried.result.complaint)
            found.crashes.update(batch)
            found.is_broken |= not tool_works
        else:
            parts = _PARTS_AFTER_HANG if tried.result.timed_out else _PARTS_AFTER_CRASH
            size = math.ceil(len(batch) / parts)
            pending += [batch[start : start + size] for start in range(0, len(batch), size)]
    return found
