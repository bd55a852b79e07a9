"""Parses and prints gates, as the spec (`[sm_80, ptx70]`) and messages (`sm_80+`) spell them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import TypeVar

from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.gate import BitMatrix, Gate, Grid, Pairs
from nvptxgen.model.targets import Ptx, Sm, Version, parse_version

NEVER = "never"
_ANY, _NONE, _UP_TO = "any target", "no target", "up to "
V = TypeVar("V", Sm, Ptx)


def known_version(grid: Grid, text: str, side: type[Sm] | type[Ptx] | None = None) -> Version:
    """Parses a version, which must be on the grid.

    `side` says whether a bare number is an SM or a PTX version.
    """
    version = side.parse(text) if side and text.strip().isdecimal() else parse_version(text)
    valid = grid.sms if isinstance(version, Sm) else grid.ptxs
    if version not in valid:
        raise unknown("SM" if isinstance(version, Sm) else "PTX version", text, map(str, valid))
    return version


@lru_cache(maxsize=4096)
def parse_condition(grid: Grid, text: str, side: type[Sm] | type[Ptx] | None = None) -> Gate:
    """Parses one condition of a gate, which is terms joined by `|`."""
    gate = grid.nowhere
    if text.lower() != NEVER:
        for term in text.split("|"):
            gate |= _parse_term(grid, term.strip(), side)
    return gate


def _parse_term(grid: Grid, term: str, side: type[Sm] | type[Ptx] | None) -> Gate:
    """Parses `sm_80` (and later), `=sm_80`, `sm_70..sm_80`, `..ptx63`, `sm_90a` or `sm_100f`."""
    first, is_range, last = term.removeprefix("=").partition("..")
    if is_range and term.startswith("="):
        raise UserError(f"{term!r} is both one version and a range; leave out the '='")
    if is_range and not first:
        is_sm = isinstance(known_version(grid, last, side), Sm)
        first = str(grid.sms[0] if is_sm else grid.ptxs[0])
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


def gate_words(gate: Gate, within: BitMatrix) -> list[list[str]]:
    """The alternatives of a gate, each as a list of conditions in the spec's syntax."""
    alternatives = []
    for box in gate.boxes(within):
        conditions = []
        if box.sms:
            conditions.append(_sm_terms(box.sms, within))
        if box.ptxs:
            conditions.append("|".join(_runs(box.ptxs, within.ptxs)))
        alternatives.append(conditions)
    return alternatives or [[NEVER]]


def gate_yaml(gate: Gate, within: BitMatrix) -> str:
    lists = [f"[{', '.join(words)}]" for words in gate_words(gate, within)]
    return lists[0] if len(lists) == 1 else f"[{', '.join(lists)}]"


def _sm_terms(sms: Sequence[Sm], within: BitMatrix) -> str:
    if not all(sm.suffix for sm in sms):
        return "|".join(_runs(sms, within.sms))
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


def _runs(chosen: Sequence[V], among: Sequence[V]) -> list[str]:
    """A term for each run of chosen versions that are next to one another in `among`."""
    terms = []
    for is_chosen, group in groupby(among, set(chosen).__contains__):
        if not is_chosen:
            continue
        run = list(group)
        first, last = run[0], run[-1]
        suffix = first.suffix if isinstance(first, Sm) else ""
        if last == among[-1] and not suffix:
            terms.append(str(first))
        elif first == last:
            terms.append(str(first) if suffix == "a" else f"={first}")
        elif isinstance(first, Ptx) and first == among[0]:
            terms.append(f"..{last}")
        else:
            terms.append(f"{first}..{last}")
    return terms


def describe(gate: Gate, within: BitMatrix | None = None) -> str:
    """A gate for people to read: `sm_80+` is sm_80 and later, and `sm_80` is that one alone."""
    return _describe(gate.written, gate.grid.all_pairs if within is None else within)


@lru_cache(maxsize=4096)
def _describe(pairs: Pairs, within: BitMatrix) -> str:
    alternatives = gate_words(pairs.gate, within)
    text = ", or ".join(" with ".join(words) or _ANY for words in alternatives)
    text = re.sub(r"(?<![=.\w])([a-z_]+[0-9]+)(?![.\w])", r"\1+", text)
    text = re.sub(r"=(?=[a-z_]+[0-9]+\b)", "", text)
    return re.sub(r"(?<!\w)\.\.", _UP_TO, text).replace(NEVER, _NONE)


def parse_description(grid: Grid, text: str) -> Gate:
    """Reads what `describe` wrote."""
    text = text.replace(_NONE, NEVER).replace(_ANY, "").replace(_UP_TO, "..")
    text = re.sub(r"(?<![=.\w])(?=[a-z_]+[0-9]+(?![.\w+]))", "=", text).replace("+", "")
    gate = grid.nowhere
    for alternative in text.split(", or "):
        box = grid.everywhere
        for condition in filter(None, alternative.split(" with ")):
            box &= parse_condition(grid, condition)
        gate |= box
    return gate
