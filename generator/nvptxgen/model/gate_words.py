"""Gates in the spec's words, both ways: `[sm_80, ptx70]` and `sm_80+ with ptx70+`."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import TypeVar

from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.targets import Ptx, Sm, Version, parse_version

NEVER = "never"
V = TypeVar("V", Sm, Ptx)


def known_version(grid: Grid, text: str, side: type[Sm] | type[Ptx] | None = None) -> Version:
    """A version of the grid. `side` settles what a bare number is."""
    version = side.parse(text) if side and text.strip().isdecimal() else parse_version(text)
    valid = grid.sms if isinstance(version, Sm) else grid.ptxs
    if version not in valid:
        raise unknown("SM" if isinstance(version, Sm) else "PTX version", text, map(str, valid))
    return version


@lru_cache(maxsize=4096)
def parse_condition(grid: Grid, text: str, side: type[Sm] | type[Ptx] | None = None) -> Gate:
    """One item of a gate: terms joined by `|`."""
    gate = grid.nowhere
    if text.lower() != NEVER:
        for term in text.split("|"):
            gate |= _parse_term(grid, term.strip(), side)
    return gate


def _parse_term(grid: Grid, term: str, side: type[Sm] | type[Ptx] | None) -> Gate:
    first, is_range, last = term.removeprefix("=").partition("..")
    low = known_version(grid, first, side)
    high = known_version(grid, last, type(low)) if is_range else None
    if high and type(high) is not type(low):
        raise UserError(f"the range {term!r} mixes an SM with a PTX version")
    if term.startswith("="):
        high = low
    if isinstance(low, Ptx):
        return grid.box(ptxs=(p for p in grid.ptxs if low <= p and (not high or p <= high)))
    if high or not low.suffix:
        return grid.box(sm for sm in grid.sms if low <= sm and (not high or sm <= high))
    return grid.box(grid.family(low) if low.suffix == "f" else [low])


def gate_words(gate: Gate, within: Gate) -> list[list[str]]:
    """The alternatives of a gate, each a list of conditions that the spec reads back."""
    return _words(gate, within, onward="") or [[NEVER]]


@lru_cache(maxsize=4096)
def describe(gate: Gate, within: Gate | None = None) -> str:
    """A gate for people to read."""
    alternatives = _words(gate, gate.grid.everywhere if within is None else within, onward="+")
    return ", or ".join(" with ".join(a) or "any target" for a in alternatives) or "no target"


def _words(gate: Gate, within: Gate, onward: str) -> list[list[str]]:
    return [
        ([_sm_terms(box.sms, within, onward)] if box.sms else [])
        + (["|".join(_runs(box.ptxs, within.ptxs, onward))] if box.ptxs else [])
        for box in gate.boxes(within)
    ]


def _sm_terms(sms: Sequence[Sm], within: Gate, onward: str) -> str:
    if not all(sm.suffix for sm in sms):
        return "|".join(_runs(sms, within.sms, onward))
    covered: set[Sm] = set()
    whole_families = set()
    for sm in sms:
        family = set(within.grid.family(sm)) & set(within.sms)
        if sm.suffix == "f" and sm not in covered and family <= set(sms):
            whole_families.add(sm)
            covered |= family
    return "|".join(
        str(sm) if sm.suffix == "a" or sm in whole_families else f"={sm}"
        for sm in sms
        if sm in whole_families or sm not in covered
    )


def _runs(chosen: Sequence[V], among: Sequence[V], onward: str) -> list[str]:
    terms = []
    for is_chosen, group in groupby(among, set(chosen).__contains__):
        if not is_chosen:
            continue
        run = list(group)
        suffix = run[0].suffix if isinstance(run[0], Sm) else ""
        if run[-1] == among[-1] and not suffix:
            terms.append(f"{run[0]}{onward}")
        elif len(run) > 1:
            terms.append(f"{run[0]}..{run[-1]}")
        else:
            terms.append(str(run[0]) if suffix == "a" or onward else f"={run[0]}")
    return terms
