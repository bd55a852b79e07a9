"""Compares the IR attributes of a call, which limit what the optimiser may do with it.

The PTX of a single call does not show them.
"""

import re
from collections.abc import Iterator
from functools import cache

from nvptxgen.diff.difference import Change
from nvptxgen.probe.steps import Observation

Properties = frozenset[str]

_ATTRIBUTE_GROUP = re.compile(r"(?m)^attributes (#[0-9]+) = \{(.*)\}")
_CALLEE = re.compile(r"\bcall .*?(?:@(llvm\.[\w.]+)\(|( asm .*))")
_GROUP_NUMBER = re.compile(r"#[0-9]+")
_ATTRIBUTE = re.compile(r'(?<![\w"-])[a-z_]+(?:\([^)]*\))?')
_ON_VALUES = re.compile(r"\b(?:range\([^)]*\)|align [0-9]+|nonnull|noalias|noundef)")
_ON_ASM = re.compile(r"\bsideeffect\b|~\{memory\}")
# Before LLVM 16, these attributes expressed what `memory(…)` expresses in later releases.
_ACCESSES = {"readnone": "none", "readonly": "read", "writeonly": "write"}
_PLACES = {
    "argmemonly": ("argmem",),
    "inaccessiblememonly": ("inaccessiblemem",),
    "inaccessiblemem_or_argmemonly": ("argmem", "inaccessiblemem"),
}
# Each release adds attributes, and infers more of them. Only these mean the same in every release.
_LASTING = ("convergent", "memory(", "noreturn", "sideeffect", "~{memory}")
_NO_MEMORY = "memory(none)"


def properties_of(seen: Observation) -> Properties | None:
    """The properties of the intrinsics and inline assembly that a function calls, if any."""
    found: set[str] = set()
    module = seen.module
    assert module, "it went through the front end"
    callees = _CALLEE.findall(seen.ir)
    for intrinsic, asm in callees:
        text = asm or module.declarations.get(intrinsic, "")
        groups = _attribute_groups(module.tail)
        words = " ".join(groups.get(number, "") for number in _GROUP_NUMBER.findall(text))
        found.update(_attributes(words), (_ON_ASM if asm else _ON_VALUES).findall(text))
    return frozenset(found) if callees else None


@cache
def _attribute_groups(tail: str) -> dict[str, str]:
    return dict(_ATTRIBUTE_GROUP.findall(tail))


@cache
def _attributes(group: str) -> Properties:
    """A group's attributes, with the memory effect always given as `memory(…)`."""
    words = set(_ATTRIBUTE.findall(group))
    if not any(word.startswith("memory(") for word in words):
        access = next((_ACCESSES[word] for word in words & _ACCESSES.keys()), "readwrite")
        places = next((_PLACES[word] for word in words & _PLACES.keys()), ())
        effects = ", ".join(f"{place}: {access}" for place in places if access != "none")
        words.add(f"memory({effects or access})")
    return frozenset(words - _ACCESSES.keys() - _PLACES.keys())


def property_changes(
    old: Properties | None, new: Properties | None, *, is_one_release: bool
) -> Iterator[Change]:
    """How the properties differ. An instruction such as `atomicrmw` has none to compare."""
    if old is None or new is None:
        return
    if not is_one_release:
        old, new = (frozenset(w for w in side if w.startswith(_LASTING)) for side in (old, new))
    if old ^ new == {_NO_MEMORY}:
        return  # One side also calls a pure function.
    if old != new:
        before, after = (", ".join(sorted(only)) or "none" for only in (old - new, new - old))
        cause = "The IR attributes of what it calls changed"
        yield Change("properties", cause, before, after, changes_results=True)
