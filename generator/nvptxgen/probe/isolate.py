"""Runs a batch through a tool so that one bad item does not fail the other items.

When a batch fails, the items at fault are found in the cheapest way that the tool allows. Items
that its diagnostics point at are recorded as failures, and the rest are run again. Items that a
crash message only hints at are each tried alone. With neither clue, the batch is split until the
failing item is alone. Before any splitting, a tool that has not succeeded yet is tried on an empty
batch, so that a broken tool is not mistaken for a batch of bad items.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from nvptxgen.toolchain.process import ProcessResult

T = TypeVar("T", bound=Hashable)

# Each level of splitting waits for the time limit again, so a batch that hangs is split into more
# parts than one that crashes.
_PARTS_AFTER_CRASH = 2
_PARTS_AFTER_HANG = 16


@dataclass(frozen=True)
class Attempt(Generic[T]):
    result: ProcessResult
    blamed: Mapping[T, str] = field(default_factory=dict)
    """The items that the tool's diagnostics point at, each with its message."""
    suspects: Sequence[T] = ()
    """The items that the tool's message hints at, each of which is then tried alone."""
    hides_nothing: bool = False
    """Whether the tool checked every item, so that those not blamed have passed."""


@dataclass
class Isolated(Generic[T]):
    outputs: list[str] = field(default_factory=list)
    """What the tool wrote for each batch that passed."""
    failures: dict[T, str] = field(default_factory=dict)
    crashes: set[T] = field(default_factory=set)
    """The failed items for which the tool gave no diagnostic on one of the item's lines."""
    is_broken: bool = False
    """Whether the tool fails on an empty batch too, so that no item is to blame."""


def isolate(
    items: Sequence[T], attempt: Callable[[Sequence[T]], Attempt[T]], alone: Sequence[T] = ()
) -> Isolated[T]:
    """Tries items in batches, and splits each failing batch until the items at fault are known.

    The items in `alone` are expected to fail, so each gets its own run and cannot stop the rest.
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
            # The tool already got past the items before the first suspect, so the retry puts those
            # items last.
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
