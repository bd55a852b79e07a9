"""What the front end can do about one builtin's faults, and what it must leave."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from nvptxgen.audit.kinds import Behaviour, Kind, Severity, Standing, severity_of
from nvptxgen.fix.evidence import Fault, true_attributes
from nvptxgen.fork.code_context import WHOLLY_ADOPTED_FROM
from nvptxgen.loader.decode import Record
from nvptxgen.loader.drafts import Draft
from nvptxgen.loader.rules import Index, selected
from nvptxgen.loader.schema import Failure, Selector
from nvptxgen.loader.upstream import read_intent
from nvptxgen.model.builtin import Builtin, Effect, PropertyEdit
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import gate_words
from nvptxgen.model.no_chip import breaks_upstream
from nvptxgen.model.release import NVVM_PREFIX, Release
from nvptxgen.model.value_gates import value_gates

TABLE_GATE, PROPERTIES = "table-gate", "intrinsic-properties"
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


@dataclass(eq=False)
class Remedy:
    """One cause, and the rules that put it right."""

    kind: Kind
    why: str
    rules: list[tuple[list[str], Plain]] = field(default_factory=list)
    targets: Plain = field(default_factory=dict)
    removes: list[str] = field(default_factory=list)
    leaves: Failure | None = None
    standing: Standing | None = None
    risks: list[str] = field(default_factory=list)
    """What it can do to a program that works today."""
    result: Builtin | None = None
    """What it makes of its builtin, while it is the remedy of one."""
    harmless_part: "Remedy | None" = None
    """Of a gate that both opens and closes, the opening alone."""
    patterns: list[str] = field(default_factory=list)
    """What its one rule matches, where the names are too many to list."""

    @property
    def builtins(self) -> list[str]:
        return [*self.removes, *(name for names, _ in self.rules for name in names)]

    @property
    def keys(self) -> set[str]:
        return {key for _, settings in self.rules for key in settings}

    @property
    def rank(self) -> tuple[int, int]:
        return rank(self.kind, self.standing)


class Leftover(NamedTuple):
    kind: Kind
    why: str
    place: str
    hint: str = ""
    standing: Standing | None = None


def rank(kind: Kind, standing: Standing | None) -> tuple[int, int]:
    """Sorts the worst first."""
    return list(Severity).index(severity_of(kind, standing)), list(Kind).index(kind)


def standing_of(fault: Fault) -> Standing | None:
    """Only an audit looks at later releases, so without one this says what is deliberate."""
    if fault.finding:
        return fault.finding.standing
    if fault.known and (intent := read_intent(fault.known.defect)):
        return Standing(intent)
    return None


def leftover(fault: Fault, hint: str = "") -> Leftover:
    stated = fault.known and fault.known.defect.place
    place = stated or _PLACES.get(fault.kind, f"{_BACK_END}NVPTXIntrinsics.td")
    return Leftover(fault.kind, fault.why, place, hint, standing_of(fault))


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
class RemedyFinder:
    """For one builtin."""

    builtin: Builtin
    draft: Draft
    behaviour: Behaviour
    release: Release
    may_remove: bool

    def find(self, faults: Sequence[Fault]) -> Iterator[Remedy | tuple[Fault, Leftover]]:
        """Each remedy, and each fault that has none."""
        remedies: dict[str, Remedy] = {}
        leftovers, of_gate = [], []
        for fault in faults:
            match self._known_fix(fault) or self._other_fix(fault):
                case Remedy() as remedy:
                    remedies.setdefault(repr(remedy.rules), remedy)
                case Leftover() as left:
                    leftovers.append((fault, left))
                case None:
                    of_gate.append(fault)
        yield from remedies.values()
        # One rule may mend several defects.
        rules = (settings for remedy in remedies.values() for _, settings in remedy.rules)
        mended = {name for settings in rules for name in settings.get("fixes", ())}
        yield from (each for each in leftovers if not _is_among(each[0], mended))
        yield from self._gate_fix(of_gate)

    def _remedy(self, fault: Fault, settings: Plain) -> Remedy:
        rules = [([self.builtin.name], settings)]
        return Remedy(fault.kind, fault.why, rules, standing=standing_of(fault))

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
        return replace(self._remedy(fault, settings), leaves=fault.known.defect.leaves)

    def _other_fix(self, fault: Fault) -> Remedy | Leftover | None:
        """None if it is for the gate to fix."""
        is_dead = not self.behaviour.works & self.release.targets
        if fault.kind is Kind.ATTRIBUTES:
            return self._remedy(fault, {"attributes": true_attributes(self.draft)})
        if fault.kind is Kind.UNCHECKED_CONSTANT and not self.builtin.is_checked:
            return self._remedy(fault, {"checked": "yes"})
        if fault.kind is Kind.EFFECT_LOST:
            return self._effect_fix(fault)
        if fault.kind is Kind.NEVER_LOWERED or (is_dead and fault.kind in _DEAD):
            if not self.may_remove:
                return leftover(fault, "or have --remove take the builtin out")
            return Remedy(fault.kind, fault.why, removes=[self.builtin.name])
        if fault.kind in TOO_WIDE and fault.where - self.behaviour.broken:
            if not list(value_gates(replace(self.builtin, is_checked=True), self.release)):
                return leftover(fault)
            if self.builtin.is_checked:
                return None
            return self._remedy(fault, {"checked": "yes"})
        is_of_gate = fault.kind in (*TOO_WIDE, Kind.TOO_TIGHT, Kind.VERSION_LEFT_OUT)
        return None if is_of_gate else leftover(fault)

    def _effect_fix(self, fault: Fault) -> Remedy | Leftover:
        edit = effect_properties(self.builtin)
        if not edit or (fault.known and fault.known.defect.place):
            return leftover(fault)
        if self.builtin.intrinsic_properties == edit:
            return leftover(fault, "an overlay has its properties right, so sync and rebuild")
        settings: Plain = {PROPERTIES: {"add": list(edit.added), "remove": list(edit.removed)}}
        if fault.known:
            settings["fixes"] = [str(fault.known.name)]
        return self._remedy(fault, settings)

    def _gate_fix(self, faults: Sequence[Fault]) -> Iterator[Remedy | tuple[Fault, Leftover]]:
        too_wide = [fault for fault in faults if fault.kind in TOO_WIDE]
        too_tight = [fault for fault in faults if fault.kind is Kind.TOO_TIGHT]
        whole = self._corrected_gate(too_wide, too_tight)
        if not whole:
            return
        gate, within = whole
        if not self.release.can_express(gate):
            hint = "or give this release's feature strings parentheses"
            yield from ((fault, leftover(fault, hint)) for fault in too_wide or too_tight)
        elif breaks_upstream(self.builtin, self.release.table_gate(gate), self.release):
            standing = Standing(self.builtin.no_chip)
            yield from ((f, leftover(f)._replace(standing=standing)) for f in too_wide or too_tight)
        else:
            yield self._gate_remedy(too_wide, too_tight, gate_setting(gate, within))
            return
        if too_wide:
            yield from self._gate_fix(too_tight)

    def _gate_remedy(
        self, too_wide: Sequence[Fault], too_tight: Sequence[Fault], settings: Plain
    ) -> Remedy:
        faults = [*too_wide, *too_tight]
        worst = min(faults, key=lambda fault: list(Kind).index(fault.kind))
        why = "; ".join(dict.fromkeys(fault.why for fault in faults))
        remedy = self._remedy(worst._replace(why=why), settings)
        if too_wide:
            openings = (each for each in self._gate_fix(too_tight) if isinstance(each, Remedy))
            remedy.harmless_part = next(openings, None)
        return remedy

    def _corrected_gate(
        self, too_wide: Sequence[Fault], too_tight: Sequence[Fault]
    ) -> tuple[Gate, Gate] | None:
        """With the targets on which its words must be exact. None if nothing would change."""
        release, builtin, nowhere = self.release, self.builtin, self.release.grid.nowhere
        is_overlaid = self.draft.is_overlaid("gate", "needs", "features")
        old = builtin.table_gate.accepts if is_overlaid else self.behaviour.accepts
        cut = reduce(or_, (fault.where for fault in too_wide), nowhere)
        cut &= old & self.behaviour.broken
        opened = reduce(or_, (fault.where for fault in too_tight), nowhere) - old
        if not builtin.is_custom:
            opened &= builtin.isa_gate  # What a compiler happens to take, the ISA may not promise.
        if not (cut | opened) & release.targets:
            return None
        wanted, judged = old - cut | opened, release.targets & release.listed_pairs
        # Of the gates that agree on real targets, the first reads best.
        shipped = builtin.table_gate.accepts - builtin.broken
        forms = [(builtin.safe_gate, release.grid.everywhere), (shipped, release.listed_pairs)]
        forms.append((wanted, judged))
        return next(form for form in forms if form[0] & judged == wanted & judged)


def _is_among(fault: Fault, defects: Container[str]) -> bool:
    return bool(fault.known and fault.known.name in defects)


def effect_properties(builtin: Builtin) -> PropertyEdit | None:
    """The edit that keeps each call, for an intrinsic that touches no memory of the program's."""
    variant = builtin.variants[0]
    has_pointer = any(param.type.is_pointer for param in builtin.params)
    if has_pointer or variant.has(Effect.BARRIER) or not calls_intrinsics(builtin):
        return None
    return PropertyEdit(("IntrInaccessibleMemOnly",), ("IntrNoMem", "IntrSpeculatable"))


def calls_intrinsics(entry: Builtin) -> bool:
    """Whether each variant is a call of one of NVVM's, whose properties are ours to edit."""
    return all(v.is_lowered and (v.intrinsic or "").startswith(NVVM_PREFIX) for v in entry.variants)
