"""Finds the overlay rules that correct one builtin's problems.

A known defect may state its own `fix`, and that is used first. Wrong attributes, unchecked
constants and lost effects have standard remedies. All of a builtin's gate problems are solved
together, by one new gate. A problem that is left, such as a bug in instruction selection, becomes a
`Leftover` that names the file of LLVM to change.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import NamedTuple, assert_never

from nvptxgen.audit.kinds import MLIR_KINDS, Behaviour, Kind, Severity, Standing, severity_of
from nvptxgen.fix.evidence import Problem, has_true_attributes, true_attributes
from nvptxgen.fork.sync.code_context import WHOLLY_ADOPTED_FROM
from nvptxgen.loader.schema import GATE_KEYS
from nvptxgen.loader.stated_defects import Plain
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry, PropertyEdit
from nvptxgen.model.gate import BitMatrix, Gate
from nvptxgen.model.gate_words import gate_words
from nvptxgen.model.no_chip import breaks_upstream
from nvptxgen.model.release import NVVM_PREFIX, Model, Release
from nvptxgen.model.value_gates import value_gates
from nvptxgen.model.variant import Effect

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
    Kind.ATOMIC_FAILS: f"{_BACK_END}NVPTXISelLowering.cpp",
    Kind.REGISTER_RANGE: f"{_BACK_END}NVVMIntrRange.cpp",
    Kind.WIDE_RANGE: f"{_BACK_END}NVVMIntrRange.cpp",
    Kind.CALL_KEPT: _INTRINSICS,
    **dict.fromkeys(MLIR_KINDS, "mlir/include/mlir/Dialect/LLVMIR/NVVMOps.td"),
    Kind.WRAPPER: "clang/lib/Headers/__clang_cuda_intrinsics.h",
    Kind.TARGET_LEFT_OUT: "clang/lib/Basic/Targets/NVPTX.cpp, and the list of GPUs in clang/Basic",
    Kind.NEVER_LOWERED: "EmitNVPTXBuiltinExpr",
    Kind.CRASH: "EmitNVPTXBuiltinExpr",
}


@dataclass(eq=False)
class Remedy:
    """One cause of findings, and the overlay rules that correct it."""

    kind: Kind
    why: str
    rules: list[tuple[list[str], Plain]] = field(default_factory=list)
    """Each `override` rule, as the names that it matches and the settings that it gives them."""
    targets: Plain = field(default_factory=dict)
    """The overlay's `targets` section, if this is the remedy that lists omitted versions."""
    removes: list[str] = field(default_factory=list)
    leaves: Plain | None = None
    """The lesser defect that remains after the remedy, as the spec states it."""
    standing: Standing | None = None
    risks: list[str] = field(default_factory=list)
    """The ways in which the remedy could break a program that works today."""
    result: Builtin | None = None
    """The builtin after the remedy. It is set only before remedies are grouped."""
    harmless_part: "Remedy | None" = None
    """If the new gate both gains and loses targets, a remedy that only gains them."""
    patterns: list[str] = field(default_factory=list)
    """Globs to write in place of the rule's names, where those are too many to list."""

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
    """A cause of findings that no overlay can correct, and the `place` in LLVM to change."""

    kind: Kind
    why: str
    place: str
    hint: str = ""
    standing: Standing | None = None


def rank(kind: Kind, standing: Standing | None) -> tuple[int, int]:
    """A key that sorts the worst first."""
    return list(Severity).index(severity_of(kind, standing)), list(Kind).index(kind)


def standing_of(problem: Problem) -> Standing | None:
    """Upstream's position on a problem: deliberate, fixed in a later release, or None.

    Only an audit can tell that a later release has fixed the problem.
    """
    if problem.finding:
        return problem.finding.standing
    if problem.known and problem.known.intent:
        return Standing(problem.known.intent)
    return None


def leftover(problem: Problem, hint: str = "") -> Leftover:
    stated = problem.known and problem.known.place
    place = stated or _PLACES.get(problem.kind, f"{_BACK_END}NVPTXIntrinsics.td")
    return Leftover(problem.kind, problem.why, place, hint, standing_of(problem))


def gate_setting(gate: Gate, within: BitMatrix) -> Plain:
    words = gate_words(gate, within)
    return {TABLE_GATE: words[0] if len(words) == 1 else words}


@dataclass(frozen=True)
class RemedyFinder:
    """Finds the remedies of one builtin."""

    builtin: Builtin
    behaviour: Behaviour
    model: Model
    may_remove: bool

    @property
    def release(self) -> Release:
        return self.model.release

    def find(self, problems: Sequence[Problem]) -> Iterator[Remedy | tuple[Problem, Leftover]]:
        """Each remedy, and each problem that has none."""
        remedies: dict[str, Remedy] = {}
        leftovers, of_gate = [], []
        for problem in problems:
            match self._known_fix(problem) or self._other_fix(problem):
                case Remedy() as remedy:
                    remedies.setdefault(repr(remedy.rules), remedy)
                case Leftover() as left:
                    leftovers.append((problem, left))
                case None:
                    of_gate.append(problem)
                case other:
                    assert_never(other)
        yield from remedies.values()
        # One rule may mend several defects.
        rules = (settings for remedy in remedies.values() for _, settings in remedy.rules)
        mended = {name for settings in rules for name in settings.get("fixes", ())}
        yield from (each for each in leftovers if not _is_among(each[0], mended))
        yield from self._gate_fix(of_gate)

    def _remedy(self, problem: Problem, settings: Plain) -> Remedy:
        rules = [([self.builtin.name], settings)]
        return Remedy(problem.kind, problem.why, rules, standing=standing_of(problem))

    def _known_fix(self, problem: Problem) -> Remedy | Leftover | None:
        if not (problem.known and problem.known.has_fix):
            return None
        if not (settings := dict(problem.known.fix or {})):
            return leftover(problem)
        if "lower" in settings and self.release.number < WHOLLY_ADOPTED_FROM:
            return leftover(problem, f"before LLVM {WHOLLY_ADOPTED_FROM}, edit its case by hand")
        if has_true_attributes(self.builtin.name, self.model):
            settings.pop("attributes", None)
        settings["fixes"] = [problem.known.name, *settings.get("fixes", ())]
        return replace(self._remedy(problem, settings), leaves=problem.known.leaves)

    def _other_fix(self, problem: Problem) -> Remedy | Leftover | None:
        """The remedy where the spec states no `fix`, or None if a new gate is the remedy."""
        is_dead = not self.behaviour.works & self.release.targets
        if problem.kind is Kind.ATTRIBUTES:
            return self._remedy(
                problem, {"attributes": true_attributes(self.builtin.name, self.model)}
            )
        if problem.kind is Kind.UNCHECKED_CONSTANT and not self.builtin.is_checked:
            return self._remedy(problem, {"checked": "yes"})
        if problem.kind is Kind.EFFECT_LOST:
            return self._effect_fix(problem)
        if problem.kind is Kind.NEVER_LOWERED or (is_dead and problem.kind in _DEAD):
            if not self.may_remove:
                return leftover(problem, "or have --remove take the builtin out")
            return Remedy(problem.kind, problem.why, removes=[self.builtin.name])
        if problem.kind in TOO_WIDE and problem.where - self.behaviour.broken:
            if not list(value_gates(replace(self.builtin, is_checked=True), self.release)):
                return leftover(problem)
            if self.builtin.is_checked:
                return None
            return self._remedy(problem, {"checked": "yes"})
        is_of_gate = problem.kind in (*TOO_WIDE, Kind.TOO_TIGHT, Kind.VERSION_LEFT_OUT)
        return None if is_of_gate else leftover(problem)

    def _effect_fix(self, problem: Problem) -> Remedy | Leftover:
        edit = effect_properties(self.builtin)
        if not edit or (problem.known and problem.known.place):
            return leftover(problem)
        if self.builtin.intrinsic_properties == edit:
            return leftover(problem, "an overlay has its properties right, so sync and rebuild")
        settings: Plain = {PROPERTIES: {"add": list(edit.added), "remove": list(edit.removed)}}
        if problem.known:
            settings["fixes"] = [problem.known.name]
        return self._remedy(problem, settings)

    def _gate_fix(self, problems: Sequence[Problem]) -> Iterator[Remedy | tuple[Problem, Leftover]]:
        too_wide = [problem for problem in problems if problem.kind in TOO_WIDE]
        too_tight = [problem for problem in problems if problem.kind is Kind.TOO_TIGHT]
        whole = self._corrected_gate(too_wide, too_tight)
        if not whole:
            return
        gate, within = whole
        if not self.release.can_express(gate):
            hint = "or give this release's feature strings parentheses"
            yield from ((problem, leftover(problem, hint)) for problem in too_wide or too_tight)
        elif breaks_upstream(self.builtin, self.release.table_gate(gate), self.release):
            standing = Standing(self.builtin.no_chip)
            yield from ((f, leftover(f)._replace(standing=standing)) for f in too_wide or too_tight)
        else:
            yield self._gate_remedy(too_wide, too_tight, gate_setting(gate, within))
            return
        if too_wide:
            yield from self._gate_fix(too_tight)

    def _gate_remedy(
        self, too_wide: Sequence[Problem], too_tight: Sequence[Problem], settings: Plain
    ) -> Remedy:
        problems = [*too_wide, *too_tight]
        worst = min(problems, key=lambda problem: list(Kind).index(problem.kind))
        why = "; ".join(dict.fromkeys(problem.why for problem in problems))
        remedy = self._remedy(worst._replace(why=why), settings)
        if too_wide:
            openings = (each for each in self._gate_fix(too_tight) if isinstance(each, Remedy))
            remedy.harmless_part = next(openings, None)
        return remedy

    def _corrected_gate(
        self, too_wide: Sequence[Problem], too_tight: Sequence[Problem]
    ) -> tuple[Gate, BitMatrix] | None:
        """The corrected gate, or None if the present one is right.

        The gate comes with the targets on which its written form must be exact. Outside those
        targets, the shortest form will do.
        """
        release, builtin, nowhere = self.release, self.builtin, self.release.grid.nowhere
        is_overlaid = self.model.provenance.overlay_rule(builtin.name, *GATE_KEYS)
        old = builtin.accepted if is_overlaid else self.behaviour.accepts
        cut = reduce(or_, (problem.where for problem in too_wide), nowhere)
        cut &= old & self.behaviour.broken
        opened = reduce(or_, (problem.where for problem in too_tight), nowhere) - old
        if not builtin.is_custom:
            opened &= builtin.isa_gate  # Never open a gate past the ISA's, whatever compiles.
        if not (cut | opened) & release.targets:
            return None
        wanted = (old - cut) | opened
        judged = release.listed_targets
        # Take the first of these gates that equals `wanted` on every target that the release lists.
        # The earlier ones are simpler to write.
        shipped = builtin.accepted - builtin.broken
        forms: list[tuple[Gate, BitMatrix]] = [
            (builtin.safe_gate, release.grid.all_pairs),
            (shipped, release.listed_pairs),
            (wanted, judged),
        ]
        return next((gate, within) for gate, within in forms if gate & judged == wanted & judged)


def _is_among(problem: Problem, defects: Container[str]) -> bool:
    return bool(problem.known and problem.known.name in defects)


def effect_properties(builtin: Builtin) -> PropertyEdit | None:
    """The properties that stop LLVM from merging or deleting calls of a builtin's intrinsic.

    None if the intrinsic may touch the program's memory, since these properties say that it does
    not.
    """
    variant = builtin.variants[0]
    has_pointer = any(param.type.is_pointer for param in builtin.params)
    if has_pointer or variant.has(Effect.BARRIER) or not calls_intrinsics(builtin):
        return None
    return PropertyEdit(("IntrInaccessibleMemOnly",), ("IntrNoMem", "IntrSpeculatable"))


def calls_intrinsics(entry: Entry) -> bool:
    """Whether every variant calls an NVVM intrinsic, whose properties an overlay can edit."""
    return all(v.is_lowered and (v.intrinsic or "").startswith(NVVM_PREFIX) for v in entry.variants)
