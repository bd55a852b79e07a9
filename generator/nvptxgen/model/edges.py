"""Finds the targets just inside and just outside a gate, which are the ones worth testing."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate, Pairs
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Ptx, Sm, Target

V = TypeVar("V", Sm, Ptx)


def first_target(entry: Entry, release: Release) -> Target:
    """The oldest target on which the release accepts a builtin."""
    target = (entry.accepted & release.targets).lowest()
    assert target, "callers ask can_compile first"
    return target


@lru_cache(maxsize=1024)
def corners(gate: Gate, targets: Gate) -> tuple[Target, ...]:
    """The oldest target in each box of a gate."""
    boxes = (gate.grid.box(*box) & targets for box in gate.boxes(targets))
    return tuple(filter(None, (box.lowest() for box in boxes)))


@lru_cache(maxsize=1024)
def refusing_targets(accepts: Pairs, release: Release) -> tuple[Target, ...]:
    """SM and PTX pairs that a gate refuses: one SM, or one PTX version, past each of its bounds."""
    sms, ptxs = release.listed.sms or (), release.listed.ptxs or ()
    found: list[Target] = []
    for box in accepts.boxes(release.listed_pairs):
        inside = release.grid.box(box.sms or sms, box.ptxs or ptxs)
        if not (corner := (inside & release.targets).lowest()):
            continue
        for sm in _outside(box.sms, sms):
            # Clang evaluates a feature string on any SM and PTX pair, but a real target makes a
            # more readable test.
            valid = (release.grid.box([sm], box.ptxs or ptxs) & release.targets).lowest()
            found.append(valid or Target(sm, corner.ptx))
        found += [Target(corner.sm, ptx) for ptx in _outside(box.ptxs, ptxs)]
    return tuple(dict.fromkeys(target for target in found if target not in accepts))


@lru_cache(maxsize=1024)
def just_outside(gate: Gate, targets: Gate) -> tuple[Target, ...]:
    """The valid targets that are one SM, or one PTX version, past each end of a gate."""
    found = []
    for box in gate.boxes(targets):
        sms, ptxs = box.sms or targets.sms, box.ptxs or targets.ptxs
        inside = gate.grid.box(sms, ptxs) & targets
        regions = [gate.grid.box([sm], ptxs) for sm in _outside(box.sms, targets.sms)]
        regions += (gate.grid.box(sms, [ptx]) for ptx in _outside(inside.ptxs, targets.ptxs))
        found += [(region & targets - gate).lowest() for region in regions]
    return tuple(dict.fromkeys(filter(None, found)))


def _outside(side: Sequence[V] | None, among: Sequence[V]) -> Iterator[V]:
    """The versions just below and just above a box's SMs or PTX versions, where they exist."""
    if not side:
        return
    if earlier := [version for version in among if version < side[0]]:
        yield earlier[-1]
    if later := [version for version in among if version > side[-1]]:
        yield later[0]
