"""Compares two records of the model field by field, discovering the fields by reflection.

`diff` and `--changed` both use this module, so a field that is added to the model is compared
automatically. A field is left out only if it is prose, a `Location`, private, or declared with
`compare=False`.
"""

import re
from collections.abc import Container, Iterator, Mapping, Set
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from inspect import get_annotations
from typing import Any, NamedTuple

from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import Location
from nvptxgen.model.gate import Gate, Grid, Pairs
from nvptxgen.model.gate_words import describe

_PROSE = frozenset({"notes", "why"})


class Mismatch(NamedTuple):
    field: str
    """The field's name with its class, as in `Lowering.form`."""
    old: Any
    new: Any


def is_same(old: Any, new: Any) -> bool:
    return next(mismatches(old, new), None) is None


def mismatches(
    old: Any, new: Any, skip: Container[str] = (), field: str = ""
) -> Iterator[Mismatch]:
    """The innermost fields that differ.

    The fields in `skip`, and everything inside them, are ignored.
    """
    if isinstance(old, Location) or isinstance(new, Location) or old == new:
        return
    if type(old) is not type(new):
        yield Mismatch(field, old, new)
    elif isinstance(old, Gate):
        # Outputs quote a gate as it was written, so compare the written forms.
        if not _allow_the_same(old.written, new.written):
            yield Mismatch(field, old, new)
    elif isinstance(old, Pairs):
        if not _allow_the_same(old, new):
            yield Mismatch(field, old, new)
    elif isinstance(old, Grid):
        if _versions(old) != _versions(new):
            yield Mismatch(field, old, new)
    elif names := compared_fields(old.__class__):
        inner = _in_fields(old, new, names, skip)
        if not _has_own_spelling(old) or spelt(old) == spelt(new):
            yield from inner
        elif next(inner, None):
            yield Mismatch(field, old, new)
    elif isinstance(old, tuple | list) and len(old) == len(new):
        for before, after in zip(old, new, strict=True):
            yield from mismatches(before, after, skip, field)
    elif isinstance(old, Mapping) and old.keys() == new.keys():
        for key in old:
            yield from mismatches(old[key], new[key], skip, field)
    else:
        yield Mismatch(field, old, new)


def _in_fields(
    old: Any, new: Any, names: tuple[str, ...], skip: Container[str]
) -> Iterator[Mismatch]:
    for name in names:
        before, after = getattr(old, name), getattr(new, name)
        if before is not after and (field := _qualified(old.__class__, name)) not in skip:
            yield from mismatches(before, after, skip, field)


@cache
def _qualified(record: Any, name: str) -> str:
    """A field's name, qualified by the class that declares it."""
    owners = (each for each in record.__mro__ if name in get_annotations(each))
    return f"{next(owners, record).__name__}.{name}"


@cache
def compared_fields(record: Any) -> tuple[str, ...]:
    """The fields to compare of a dataclass or a named tuple. Any other type has none."""
    names = getattr(record, "_fields", ())
    if is_dataclass(record):
        names = [field.name for field in fields(record) if field.compare]
    return tuple(name for name in names if name not in _PROSE and not name.startswith("_"))


def _has_own_spelling(value: object) -> bool:
    """Whether a value has a `str` of its own, which reads better than a list of its fields."""
    return isinstance(value, CType) or type(value).__str__ is not object.__str__


def _versions(grid: Grid) -> tuple[object, ...]:
    return grid.first_ptx, grid.ptxs, grid.renamed


@lru_cache(maxsize=4096)
def _allow_the_same(old: Pairs, new: Pairs) -> bool:
    """Whether two gates agree on the versions that both grids have."""
    if (old.grid.sms, old.grid.ptxs) == (new.grid.sms, new.grid.ptxs):
        return old.bits == new.bits
    ptxs = set(old.grid.ptxs) & set(new.grid.ptxs)
    return all(
        ptxs.intersection(old.ptxs_of(sm)) == ptxs.intersection(new.ptxs_of(sm))
        for sm in set(old.grid.sms) & set(new.grid.sms)
    )


def label(field: str) -> str:
    """A field's name for people to read: `Lowering.form` becomes `lowering form`."""
    return re.sub(r"[._]|(?<=[a-z])(?=[A-Z])", " ", field).lower()


def spelt(value: Any) -> str:
    """Any value of the model, for people to read."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Gate):
        return describe(value)
    if isinstance(value, Pairs):
        return describe(value.gate)
    if isinstance(value, Grid):
        return spelt(_versions(value))
    if isinstance(value, CType):
        return value.tablegen
    if value is None:
        return "none"
    if (names := compared_fields(value.__class__)) and not _has_own_spelling(value):
        given = {name: getattr(value, name) for name in names}
        return f"({spelt({k: v for k, v in given.items() if not isinstance(v, Location)})})"
    if isinstance(value, Mapping):
        return ", ".join(f"{key}: {spelt(item)}" for key, item in value.items()) or "none"
    if isinstance(value, Set):
        return ", ".join(sorted(map(spelt, value))) or "none"
    if type(value) in (tuple, list):
        return ", ".join(map(spelt, value)) or "none"
    return str(value) or "none"
