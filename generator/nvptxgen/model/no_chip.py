"""Builds with no chip: portable IR, compiled with a PTX version and no SM.

No `sm_` feature is set there, so any gate that names an SM refuses the call.
"""

from collections.abc import Container, Iterator

from nvptxgen.model.builtin import Builtin, TableGate
from nvptxgen.model.globs import fold_names
from nvptxgen.model.release import Model, Release


def breaks_no_chip(old: TableGate, new: TableGate, release: Release) -> bool:
    """Whether the old gate admits a build with no chip, and the new gate admits none."""
    if old.features == new.features:
        return False
    return bool(release.with_no_chip(old)) and not release.with_no_chip(new)


def breaks_upstream(builtin: Builtin, new: TableGate, release: Release) -> bool:
    """Whether the new gate would refuse a call that upstream's own code makes with no chip."""
    if not builtin.no_chip:
        return False
    had, has = (release.with_no_chip(gate) for gate in (builtin.table_gate, new))
    names_an_sm = any(box.sms for box in new.boxes or ())
    return bool(had - has) and (names_an_sm or not has)


def no_chip_warnings(stock: Model, model: Model, written: Container[str]) -> Iterator[str]:
    """Warnings about new SM gates that break builds with no chip.

    A builtin that upstream itself calls in such builds always gets a warning. Any other builtin
    gets one only if it is in `written`, the builtins whose gates are being written.
    """
    released = {builtin.name: builtin for builtin in stock.builtins}
    by_reason: dict[str, list[str]] = {}
    for builtin in model.builtins:
        if not (old := released.get(builtin.name)):
            continue
        if builtin.no_chip and breaks_upstream(old, builtin.table_gate, model.release):
            reason = f"{builtin.no_chip.why}, so take that gate out of the overlay"
            by_reason.setdefault(reason, []).append(builtin.name)
        elif builtin.name in written and breaks_no_chip(
            old.table_gate, builtin.table_gate, model.release
        ):
            by_reason.setdefault("it had none before", []).append(builtin.name)
    for reason, names in by_reason.items():
        listed = ", ".join(fold_names(names))
        yield f"warning: the SM gate of {listed} breaks builds with no chip: {reason}"
