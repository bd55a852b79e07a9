"""The remedy for the versions that clang knows and its gates leave out.

Listing such a version adds it to every "this version and later" gate at once. That is right for
nearly all builtins, but it may open a few on targets where they do not work. Those get a gate of
their own in the same remedy, which *pins* them to the targets that are safe.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from nvptxgen.audit.kinds import Behaviour, Kind
from nvptxgen.fix.remedies import TABLE_GATE, Remedy, gate_setting
from nvptxgen.loader.stated_defects import Plain
from nvptxgen.model.builtin import TableGate
from nvptxgen.model.chains import in_order
from nvptxgen.model.gate import Gate
from nvptxgen.model.release import Model, Release


def listing_all(release: Release, new_versions: Plain) -> Remedy | None:
    if not release.unlisted:
        return None
    versions = list(map(str, in_order(release.unlisted)))
    why = f"no gate lists {', '.join(versions)}, which clang and its back end know"
    return Remedy(Kind.VERSION_LEFT_OUT, why, targets=new_versions | {"listed": versions})


def if_needed(
    listing: Remedy,
    others: Sequence[Remedy],
    before: Model,
    after: Model,
    behaviours: Mapping[str, Behaviour],
    asked: Collection[str],
) -> Remedy | None:
    """The remedy that lists the versions and pins some gates, or None if it is not needed.

    It is needed if it makes a builtin in `asked` work on more targets, or if a gate that one of the
    `others` sets would lose a target without it. `after` is the model with all those remedies.
    """
    release = before.release
    old_gates = {builtin.name: builtin.table_gate for builtin in before.builtins}
    regated = {name for other in others if TABLE_GATE in other.keys for name in other.builtins}
    pins: dict[str, tuple[list[str], Plain]] = {}
    is_needed = False
    for builtin in after.builtins:
        name, accepts = builtin.name, builtin.accepted
        old, works = old_gates[name], behaviours[name].works
        unlisted = (accepts & release.targets) - release.listed_targets
        gained = unlisted - old.accepts
        if name in asked and gained & works:
            is_needed = True
        if name in regated:
            if (unlisted & old.accepts) - release.table_gate(accepts).accepts:
                is_needed = True
        elif gate := _pinned_gate(old, accepts, gained, works, release):
            settings = gate_setting(gate, release.known)
            pins.setdefault(repr(settings), ([], settings))[0].append(name)
    return replace(listing, rules=list(pins.values())) if is_needed else None


def _pinned_gate(
    old: TableGate, opened: Gate, gained: Gate, works: Gate, release: Release
) -> Gate | None:
    """A gate that keeps the new versions from opening a builtin where it cannot work, or None.

    The gate never refuses a target that the old one accepts, nor a build with no chip. An SM on
    which the old gate is already too loose is left to the remedy for loose gates.
    """
    if not gained - works:
        return None
    if not gained & works:
        return old.accepts
    sound_sms = release.grid.box((old.accepts & works & release.targets).sms)
    if not (unwanted := (gained - works) & sound_sms) or release.with_no_chip(old):
        return None
    return opened - unwanted
