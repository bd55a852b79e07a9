"""What the front end can do about one builtin's faults, and what it must leave."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from nvptxgen.audit.kinds import Behaviour, Kind
from nvptxgen.fix.evidence import Fault, true_attributes
from nvptxgen.fork.code_sync import WHOLLY_ADOPTED_FROM
from nvptxgen.loader.decode import Record
from nvptxgen.loader.drafts import Draft
from nvptxgen.loader.rules import Index, selected
from nvptxgen.loader.schema import Failure, Selector
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe, gate_words
from nvptxgen.model.release import Release
from nvptxgen.model.requirements import value_gates

TABLE_GATE = "table-gate"
TOO_WIDE = (Kind.TOO_LOOSE, Kind.NO_UPPER_BOUND, Kind.PTXAS)
_DEAD = (Kind.ABORT, Kind.PTXAS, Kind.NEVER_LOWERED)
_BACK_END, _INTRINSICS = "llvm/lib/Target/NVPTX/", "llvm/include/llvm/IR/IntrinsicsNVVM.td"
_PLACES = {
    Kind.NOT_CONVERGENT: _INTRINSICS,
    Kind.EFFECT_LOST: _INTRINSICS,
    Kind.OPTIMISED: f"{_BACK_END}NVPTXTargetTransformInfo.cpp",
    Kind.FOLDED: f"{_BACK_END}NVPTXTargetTransformInfo.cpp",
    Kind.WRONG_IN_MODE: f"{_BACK_END}NVPTXTargetTransformInfo.cpp",
    Kind.ATOMIC_LOOP: f"{_BACK_END}NVPTXISelLowering.cpp",
    Kind.WRAPPER: "clang/lib/Headers/__clang_cuda_intrinsics.h",
    Kind.TARGET_LEFT_OUT: "clang/lib/Basic/Targets/NVPTX.cpp, and the list of GPUs in clang/Basic",
    Kind.NEVER_LOWERED: "EmitNVPTXBuiltinExpr",
    Kind.CRASH: "EmitNVPTXBuiltinExpr",
}
Plain = dict[str, Any]
"""Settings as lists, mappings and words."""


@dataclass
class Remedy:
    """One cause, and the rules that put it right."""

    kind: Kind
    why: str
    rules: list[tuple[list[str], Plain]] = field(default_factory=list)
    targets: Plain = field(default_factory=dict)
    removes: list[str] = field(default_factory=list)
    stops: str = ""
    """The code that gets through clang today, and will not."""
    leaves: Failure | None = None

    @property
    def builtins(self) -> list[str]:
        return [*self.removes, *(name for names, _ in self.rules for name in names)]


class Leftover(NamedTuple):
    kind: Kind
    why: str
    place: str
    hint: str = ""


def leftover(fault: Fault, hint: str = "") -> Leftover:
    stated = fault.known and fault.known.defect.place
    place = stated or _PLACES.get(fault.kind, f"{_BACK_END}NVPTXIntrinsics.td")
    return Leftover(fault.kind, fault.why, place, hint)


def plain(value: Any) -> Any:
    if isinstance(value, Record):
        ignored = ("at", "why", *Selector.__annotations__)
        given = {key: each for key, each in vars(value).items() if key not in ignored}
        return {key.strip("_").replace("_", "-"): plain(each) for key, each in given.items()}
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, list) else str(value)


def gate_setting(gate: Gate, within: Gate) -> Plain:
    words = gate_words(gate, within)
    return {TABLE_GATE: words[0] if len(words) == 1 else words}


@dataclass(frozen=True)
class Patient:
    builtin: Builtin
    draft: Draft
    behaviour: Behaviour
    release: Release
    kinds: Container[Kind]
    may_remove: bool

    def treated(self, faults: Sequence[Fault]) -> Iterator[Remedy | tuple[Fault, Leftover]]:
        """Each remedy, and each fault that has none."""
        of_gate = []
        for fault in (fault for fault in faults if fault.kind in self.kinds):
            if treatment := self._known_fix(fault) or self._other_fix(fault):
                yield treatment if isinstance(treatment, Remedy) else (fault, treatment)
            else:
                of_gate.append(fault)
        yield from self._gate_fix(of_gate)

    def _remedy(self, fault: Fault, settings: Plain, stops: str = "") -> Remedy:
        return Remedy(fault.kind, fault.why, [([self.builtin.name], settings)], stops=stops)

    def _known_fix(self, fault: Fault) -> Remedy | Leftover | None:
        if not (fault.known and (rule := fault.known.defect.fix)):
            return None
        try:
            selected(rule, Index([self.draft]))
        except UserError:
            return leftover(fault)
        if rule.lower and self.release.number < WHOLLY_ADOPTED_FROM:
            return leftover(fault, f"before LLVM {WHOLLY_ADOPTED_FROM}, edit its case by hand")
        settings = plain(rule)
        settings["fixes"] = [str(fault.known.name), *settings.get("fixes", ())]
        stops = "a call that relies on the old prototype" * bool(rule.returns or rule.args)
        stops += "a call whose argument is no legal constant" * bool(rule.immediates)
        return replace(self._remedy(fault, settings, stops), leaves=fault.known.defect.leaves)

    def _other_fix(self, fault: Fault) -> Remedy | Leftover | None:
        """None if it is for the gate to fix."""
        is_dead = not self.behaviour.works & self.release.targets
        if fault.kind is Kind.ATTRIBUTES:
            return self._remedy(fault, {"attributes": true_attributes(self.draft)})
        if fault.kind is Kind.UNCHECKED_CONSTANT and not self.builtin.is_checked:
            return self._remedy(fault, {"checked": "yes"}, "a call with a constant out of range")
        if fault.kind is Kind.NEVER_LOWERED or (is_dead and fault.kind in _DEAD):
            if not self.may_remove:
                return leftover(fault, "or have --remove take the builtin out")
            return Remedy(fault.kind, fault.why, removes=[self.builtin.name], stops="any mention")
        if fault.kind in TOO_WIDE and fault.where - self.behaviour.broken:
            checked = replace(self.builtin, is_checked=True)
            if not (gates := list(value_gates(checked, self.release))):
                return leftover(fault)
            if self.builtin.is_checked:
                return None
            stops = f"those constants outside {describe(gates[0].gate, self.release.known)}"
            return self._remedy(fault, {"checked": "yes"}, stops)
        is_of_gate = fault.kind in (*TOO_WIDE, Kind.TOO_TIGHT, Kind.VERSION_LEFT_OUT)
        return None if is_of_gate else leftover(fault)

    def _gate_fix(self, faults: Sequence[Fault]) -> Iterator[Remedy | tuple[Fault, Leftover]]:
        release, builtin, nowhere = self.release, self.builtin, self.release.grid.nowhere
        is_overlaid = self.draft.is_overlaid("gate", "needs", "features")
        old = builtin.table_gate.accepts if is_overlaid else self.behaviour.accepts
        faults = [fault for fault in faults if fault.kind is not Kind.VERSION_LEFT_OUT]
        cut = reduce(or_, (f.where for f in faults if f.kind in TOO_WIDE), nowhere)
        cut &= old & self.behaviour.broken
        opened = reduce(or_, (f.where for f in faults if f.kind not in TOO_WIDE), nowhere) - old
        # What a compiler happens to take, the ISA may not promise.
        opened &= builtin.isa_gate if not builtin.is_custom else opened
        if not (cut | opened) & release.targets:
            return
        wanted, judged = old - cut | opened, release.targets & release.listed_pairs
        # Of the gates that agree on real targets, the first reads best.
        shipped = builtin.table_gate.accepts - builtin.broken
        forms = [(builtin.safe_gate, release.grid.everywhere), (shipped, release.listed_pairs)]
        forms.append((wanted, judged))
        gate, within = next(form for form in forms if form[0] & judged == wanted & judged)
        if not release.can_express(gate):
            hint = "or give this release's feature strings parentheses"
            yield from ((fault, leftover(fault, hint)) for fault in faults)
            return
        worst = min(faults, key=lambda fault: list(Kind).index(fault.kind))
        worst = worst._replace(why="; ".join(dict.fromkeys(fault.why for fault in faults)))
        stops = f"a call on {describe(cut, release.targets)}" * bool(cut & release.targets)
        yield self._remedy(worst, gate_setting(gate, within), stops)
