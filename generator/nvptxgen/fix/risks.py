"""What a change to a builtin can do to a program that works today.

The answer comes from comparing the builtin before and after, and never from the kind of finding.
So a fix that the spec gains later is judged too, and a change to a field that this module does
not know counts as a risk.
"""

from collections.abc import Iterator
from dataclasses import fields

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.forms import GUARANTEES, SYNC_SCOPES, AtomicRmw, CmpXchg
from nvptxgen.model.gate_words import describe
from nvptxgen.model.no_chip import breaks_no_chip
from nvptxgen.model.release import Release
from nvptxgen.model.value_gates import value_gates
from nvptxgen.model.variant import Variant

_JUDGED_HERE = (
    *("returns", "params", "variadic", "attributes", "table_gate", "variants"),
    *("is_checked", "intrinsic_properties"),
)
_NOT_BEHAVIOUR = ("notes", "source", "is_overridden")

# Each of these lets the optimiser assume something, so gaining one is a risk and losing one is not.
_PROMISING_ATTRIBUTES = frozenset(["Const", "Pure", "NoReturn"])
_PROMISING_PROPERTIES = frozenset(
    ["IntrNoMem", "IntrReadMem", "IntrWriteMem", "IntrArgMemOnly", "IntrSpeculatable"]
)
_RESTRAINING_PROPERTIES = frozenset(["IntrConvergent", "IntrHasSideEffects"])


def risks(old: Builtin, new: Builtin | None, release: Release) -> list[str]:
    """The ways in which a change could break a working program, each as the rest of "it …"."""
    if new is None:
        return ["refuses any mention of the name"]
    found = [
        *_of_gate(old, new, release),
        *_of_declaration(old, new, release),
        *_of_promises(old, new),
        *_of_other_fields(old, new),
    ]
    for variant in new.variants:
        if was := old.variant(*variant.constants):
            found += _of_atomic(was, variant)
    return list(dict.fromkeys(found))


def _of_gate(old: Builtin, new: Builtin, release: Release) -> Iterator[str]:
    was, now = (side.accepted.on(release.grid) for side in (old, new))
    if lost := (was - now) & release.targets:
        yield f"refuses a call on {describe(lost, release.targets)}, even in dead code"
    if breaks_no_chip(old.table_gate, new.table_gate, release):
        yield "refuses a call in a build with no chip"


def _of_declaration(old: Builtin, new: Builtin, release: Release) -> Iterator[str]:
    if len(new.immediates) > len(old.immediates):
        yield "refuses a call whose argument is not a legal constant"
    elif old.prototype != new.prototype:
        yield "refuses or converts a call that relies on the old prototype"
    elif new.is_checked and (not old.is_checked or old.immediates != new.immediates):
        if list(value_gates(new, release)):
            yield "refuses a constant on the targets that lack it, even in dead code"
        else:
            yield "refuses a call with a constant out of range"


def _of_promises(old: Builtin, new: Builtin) -> Iterator[str]:
    gained = {each.tablegen for each in set(new.attributes) - set(old.attributes)}
    was, now = old.intrinsic_properties, new.intrinsic_properties
    if (
        gained & _PROMISING_ATTRIBUTES
        or (set(now.added) - set(was.added)) & _PROMISING_PROPERTIES
        or (set(now.removed) - set(was.removed)) & _RESTRAINING_PROPERTIES
    ):
        yield "lets the optimiser move or delete a call"


def _of_atomic(old: Variant, new: Variant) -> Iterator[str]:
    was, now = old.lowering.form, new.lowering.form
    if not isinstance(was, AtomicRmw | CmpXchg):
        return
    atomic = now if isinstance(now, AtomicRmw | CmpXchg) else None
    if GUARANTEES[was.order] - GUARANTEES[atomic.order if atomic else "monotonic"]:
        yield "weakens the order, which a lock built on it may rely on"
    if atomic and SYNC_SCOPES.index(atomic.scope) < SYNC_SCOPES.index(was.scope):
        yield f"narrows the scope to the {atomic.scope}, so that other threads may miss the update"


def _of_other_fields(old: Builtin, new: Builtin) -> Iterator[str]:
    for field in fields(Builtin):
        if field.name in (*_JUDGED_HERE, *_NOT_BEHAVIOUR):
            continue
        if getattr(old, field.name) != getattr(new, field.name):
            yield f"changes the builtin's {field.name.replace('_', ' ')}"
