"""Says in words how two versions of one entry differ.

Each function here describes the changes to some fields, and knows whether such a change can break a
build or alter a result. `_SAID` lists the fields that are described. Any other field that differs
is reported by its name and values, and is assumed to alter results. So a field that the model gains
later cannot be missed.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from typing import Any

from nvptxgen.diff.constants import combination_changes, sema_changes, value_changes
from nvptxgen.diff.difference import Change
from nvptxgen.diff.pairs import Pair
from nvptxgen.diff.records import Mismatch, is_same, label, mismatches, spelt
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry, PropertyEdit
from nvptxgen.model.forms import GUARANTEES, SYNC_SCOPES, AtomicRmw, CmpXchg, Form
from nvptxgen.model.gate import Gate
from nvptxgen.model.lowering import RETURNS, Operand, Param, operand_of, plain_call
from nvptxgen.model.stages import Defect, Stage
from nvptxgen.model.variant import Variant


def _fields(**by_type: str) -> frozenset[str]:
    return frozenset(f"{type_}.{name}" for type_, text in by_type.items() for name in text.split())


_SAID = _fields(
    Entry="family returns variadic attributes variants target_option is_overridden is_observed",
    Builtin="table_gate wmma_role is_addition is_direct is_custom is_checked no_chip",
    OutsideTable="release_gate",
    PropertyEdit="added removed",
    Param="name type literal is_output",
    Immediate="values choices selects is_boolean is_open",
    Fragment="registers",
    Memory="length",
    Variant="constants isa_gate native intrinsic enum overload ir folds_to opcode "
    "omitted_modifiers defects spaces mlir",
    Lowering="form",
    Operand="param type number",
    Meaning="sources operands commutes effects lines points_to",
)
_SAID_OF_SHAPE = _fields(
    Entry="params",
    Param="immediate fragment memory",
    Variant="optional",
    Lowering="operands results",
)
"""The fields whose length alone is described.

Their members are compared field by field.
"""

_STAGES_THAT_STOP = (Stage.FRONT_END, Stage.BACK_END, Stage.PTXAS)


def entry_changes(pair: Pair, of_row: Sequence[Change]) -> list[Change]:
    """The changes to an entry.

    `of_row` holds the changes already found in its table row.
    """
    if is_same(pair.old, pair.new):
        return list(of_row)
    changes = list(of_row)
    for compare in (_arguments, value_changes, combination_changes, _settings):
        changes += compare(pair)
    if isinstance(pair.old, Builtin) and isinstance(pair.new, Builtin):
        changes += sema_changes(pair, pair.old, pair.new)
        changes += _builtin_settings(pair.old, pair.new)
    for compare_variants in (_lowering, _operands, _instruction, _gates, _defects, _unsaid):
        changes += pair.by_variant(compare_variants)
    changes += _unsaid(pair, pair.old, pair.new)
    # Report mere respellings only within one release. Two releases differ in spellings and versions
    # throughout, to no effect.
    if not changes and pair.releases.are_same:
        cause = "It is written differently, to the same effect"
        changes += (
            Change("spelling", cause, spelt(each.old), spelt(each.new), where=label(each.field))
            for each in mismatches(pair.old, pair.new)
        )
    return list(dict.fromkeys(changes))


def field_changes(old: Any, new: Any, skip: Container[str] = (), field: str = "") -> list[Change]:
    """How two records differ, field by field, for a type that has no description of its own."""
    return list(dict.fromkeys(map(_by_its_name, mismatches(old, new, skip, field))))


def _by_its_name(mismatch: Mismatch) -> Change:
    field, old, new = mismatch
    what = field.rpartition(".")[2].replace("_", "-")
    if isinstance(old, frozenset) and isinstance(new, frozenset):
        old, new = old - new, new - old
    return Change(what, f"It differs in its {label(field)}", spelt(old), spelt(new))


def _unsaid(_: Pair, old: Any, new: Any) -> Iterator[Change]:
    """The changes in fields that no other function here describes."""
    for mismatch in mismatches(old, new, _SAID):
        if mismatch.field not in _SAID_OF_SHAPE:
            yield _by_its_name(mismatch)._replace(changes_results=True)


def _if_different(
    what: str, cause: str, old: Any, new: Any, *, breaking: bool = False, results: bool = False
) -> Iterator[Change]:
    if not is_same(old, new):
        yield Change(what, cause, spelt(old), spelt(new), breaking, results)


def _arguments(pair: Pair) -> Iterator[Change]:
    old, new = pair.old, pair.new
    if len(old.params) == len(new.params):
        names = ([param.name for param in side.params] for side in (old, new))
        yield from _if_different("names", "The arguments have other names", *names)
    uses = ([*filter(None, map(_use, side.params))] for side in (old, new))
    yield from _if_different(
        "arguments", "An argument is used differently", *uses, breaking=True, results=True
    )
    registers = ([fragment.registers for fragment in side.fragments] for side in (old, new))
    yield from _if_different(
        "registers", "A fragment has another size", *registers, breaking=True, results=True
    )
    before, after = (
        [param.type for param in max((v.optional for v in side.variants), key=len)]
        for side in (old, new)
    )
    keeps_all = after[: len(before)] == before
    cause = "The optional arguments differ"
    yield from _if_different("optional", cause, before, after, breaking=not keeps_all)


def _use(param: Param) -> str:
    verb = "writes" if param.is_output else "reads"
    if param.fragment:
        return f"{verb} a fragment"
    if param.memory:
        return f"{verb} an array of {param.memory.length}"
    if param.literal:
        return f"takes a string such as {param.literal}"
    return "writes a result" if param.is_output else ""


def _settings(pair: Pair) -> Iterator[Change]:
    old, new = pair.old, pair.new
    yield from _if_different("family", "It is in another family", old.family, new.family)
    yield from _if_different(
        "target-option",
        "It needs another option on PTX's .target line",
        old.target_option,
        new.target_option,
        results=True,
    )
    cause = "Whether its facts were only observed in a compiler differs"
    yield from _if_different("observed", cause, old.is_observed, new.is_observed)
    edits = (_property_edits(side.intrinsic_properties) for side in (old, new))
    yield from _if_different(
        "properties", "Its intrinsic's properties differ", *edits, results=True
    )


def _builtin_settings(old: Builtin, new: Builtin) -> Iterator[Change]:
    yield from _if_different(
        "lowered-by",
        "Other code lowers it",
        _lowered_by(old),
        _lowered_by(new),
        results=old.is_custom != new.is_custom,
    )
    yield from _if_different(
        "kind", "Its part in the WMMA interface differs", old.wmma_role, new.wmma_role, results=True
    )
    cause = "Whether upstream is known to call it with no chip differs"
    yield from _if_different("no-chip", cause, bool(old.no_chip), bool(new.no_chip))


def _property_edits(edit: PropertyEdit) -> str:
    words = [f"with {name}" for name in sorted(edit.added)]
    words += [f"without {name}" for name in sorted(edit.removed)]
    return ", ".join(words) or "as the release has them"


def _lowered_by(builtin: Builtin) -> str:
    if builtin.is_custom:
        return "hand-written code"
    if builtin.is_table_driven:
        return "code generated from an overlay"
    return "a ClangBuiltin" if builtin.is_direct else "the release's C++"


def _lowering(pair: Pair, old: Variant, new: Variant) -> Iterator[Change]:
    before, after = str(old.lowering.form), str(new.lowering.form)
    if before != after:
        cause = _how_operations_differ(old.lowering.form, new.lowering.form)
        yield Change("lowering", cause, before, after, changes_results=True)
    else:
        # A form may have a field that its `str` leaves out.
        yield from _unsaid(pair, old.lowering.form, new.lowering.form)
    if old.intrinsic != new.intrinsic:
        cause = "It calls another intrinsic"
        yield from _if_different("intrinsic", cause, old.intrinsic, new.intrinsic, results=True)
    else:
        cause = "The intrinsic's C++ name differs"
        yield from _if_different("enum", cause, old.enum, new.enum, results=True)
        types = ([operand.type.ir() for operand in side.overload] for side in (old, new))
        cause = "The intrinsic is overloaded on other types"
        yield from _if_different("overload", cause, *types, results=True)
    yield from _if_different("ir", "Its IR differs", old.ir, new.ir, results=True)
    cause = "It folds to another number"
    yield from _if_different("folds-to", cause, old.folds_to, new.folds_to, results=True)
    yield from field_changes(old.mlir, new.mlir, field="MLIR.operation")


def _how_operations_differ(old: Form, new: Form) -> str:
    if not (
        isinstance(old, AtomicRmw | CmpXchg)
        and isinstance(new, AtomicRmw | CmpXchg)
        and replace(old, scope=new.scope, order=new.order) == new
    ):
        return "It is lowered to another operation"
    ways = []
    if old.scope != new.scope:
        is_narrower = SYNC_SCOPES.index(new.scope) < SYNC_SCOPES.index(old.scope)
        ways.append(f"the scope is {'narrower' if is_narrower else 'wider'}")
    if old.order != new.order:
        is_weaker = GUARANTEES[old.order] - GUARANTEES[new.order]
        ways.append(f"the memory order is {'weaker' if is_weaker else 'stronger'}")
    return ", and ".join(ways).capitalize()


def _operands(pair: Pair, old: Variant, new: Variant) -> Iterator[Change]:
    if _is_plain(pair.old, old) and _is_plain(pair.new, new):
        return  # The operands are just the arguments, whose changes are reported elsewhere.
    for what, ours, theirs in (
        ("operands", old.lowering.operands, new.lowering.operands),
        ("results", old.lowering.results, new.lowering.results),
    ):
        before = [_operand(each, pair.old, pair.renamed) for each in ours]
        after = [_operand(each, pair.new, str) for each in theirs]
        how = "are in another order" if sorted(before) == sorted(after) else "differ"
        yield from _if_different(what, f"The {what} {how}", before, after, results=True)


def _is_plain(entry: Entry, variant: Variant) -> bool:
    plain = plain_call((*entry.params, *variant.optional), entry.returns)
    lowering = variant.lowering
    return (lowering.operands, lowering.results) == (plain.operands, plain.results)


def _operand(operand: Operand, entry: Entry, name: Callable[[str], str]) -> str:
    """An operand as the spec's `lower` writes it."""
    if not operand.param:
        if operand.number is not None:
            return f"{operand.number} as {operand.type.ir()}"
        text, own_type = RETURNS, entry.returns
    elif operand.number is not None:
        return f"alignof({name(operand.param.name)}) = {operand.number} as {operand.type.ir()}"
    else:
        text, own_type = name(operand.param.name), operand_of(operand.param).type
    return text if operand.type.ir() == own_type.ir() else f"{text} as {operand.type.ir()}"


def _instruction(pair: Pair, old: Variant, new: Variant) -> Iterator[Change]:
    """Changes to a variant's meaning.

    A fact that only one side states is not counted as changing results.
    """
    sources = _sources(old, pair.renamed), _sources(new, str)
    lines = ["; ".join(side.meaning.lines) or None for side in (old, new)]
    for what, cause, before, after in (
        ("opcode", "It stands for another instruction", old.opcode, new.opcode),
        ("sources", "The instruction takes other operands", *sources),
        ("meaning", "It means other lines of PTX", lines[0], lines[1]),
        ("effects", "Its effects differ", old.meaning.effects, new.meaning.effects),
    ):
        if before is not None and after is not None:
            yield from _if_different(what, cause, before, after, results=True)
        elif before is not None or after is not None:
            texts = ("not stated" if each is None else spelt(each) for each in (before, after))
            yield from _if_different(what, f"Only one side states its {what}", *texts)
    if old.meaning.sources is not None and new.meaning.sources is not None:
        cause = "Whether its operands may change places differs"
        yield from _if_different("commutes", cause, old.meaning.commutes, new.meaning.commutes)
    cause = "Its pointer is said to point into other spaces"
    yield from _if_different("points-to", cause, old.meaning.points_to, new.meaning.points_to)
    cause = "Some targets leave out other modifiers"
    yield from _if_different("omits", cause, old.omitted_modifiers, new.omitted_modifiers)
    cause = "Its address spaces, or its instruction in one, differ"
    yield from _if_different("spaces", cause, dict(old.spaces), dict(new.spaces))


def _sources(variant: Variant, name: Callable[[str], str]) -> tuple[str, ...] | None:
    """The instruction's operands, with constants and numbers, or None if they are not stated."""
    meaning = variant.meaning
    return None if meaning.sources is None else tuple(map(name, meaning.operands))


def _gates(pair: Pair, old: Variant, new: Variant) -> Iterator[Change]:
    shared, describe = pair.releases.shared, pair.releases.describe
    before, after = shared(old.isa_gate), shared(new.isa_gate)
    listed = shared(pair.releases.old.listed_targets) & shared(pair.releases.new.listed_targets)
    tables = [shared(side.accepted) & listed for side in (pair.old, pair.new)]
    is_as_tables = tables[0] != tables[1] and tables == [before & listed, after & listed]
    if before != after and not (isinstance(pair.new, Builtin) and is_as_tables):
        cause = "The ISA is said to allow it on other targets"
        yield Change("isa-gate", cause, describe(before), describe(after))
    if not isinstance(pair.new, Builtin) and tables[0] != tables[1] and not is_as_tables:
        old_text, new_text = map(describe, tables)
        yield Change("gate", "The back end takes it on other targets", old_text, new_text)
    emulated = [(before & after) - shared(side.native) for side in (old, new)]
    if emulated[0] != emulated[1]:
        cause = "The back end emulates it on other targets"
        yield Change("native", cause, describe(emulated[0]), describe(emulated[1]))


def _defects(pair: Pair, old: Variant, new: Variant) -> Iterator[Change]:
    """Changes to the known defects, on the targets that both sides accept.

    On any other target, the cause is the change of gate, which is reported separately.
    """

    def showing(variant: Variant) -> dict[str, tuple[Defect, Gate]]:
        found = ((d, pair.releases.shared(d.targets) & pair.accepted) for d in variant.defects)
        return {defect.name: (defect, gate) for defect, gate in found if gate}

    def in_words(defect: Defect, gate: Gate) -> str:
        return f"{defect.name} on {pair.releases.describe(gate)}"

    before, after = showing(old), showing(new)
    for name, (defect, gate) in before.items():
        if name not in after:
            cause, is_wrong_code = "A known defect is gone", _gives_wrong_code(defect)
            yield Change("defect", cause, in_words(defect, gate), "none", False, is_wrong_code)
    for name, (defect, gate) in after.items():
        earlier = before.get(name)
        if earlier and earlier[1] == gate:
            yield from field_changes(earlier[0], defect, {"Defect.targets"})
            continue
        has_spread = not earlier or bool(gate - earlier[1])
        yield Change(
            "defect",
            "A known defect shows on other targets" if earlier else "It has a new known defect",
            in_words(*earlier) if earlier else "none",
            in_words(defect, gate),
            breaking=has_spread and defect.stage in _STAGES_THAT_STOP,
            changes_results=_gives_wrong_code(defect),
        )


def _gives_wrong_code(defect: Defect) -> bool:
    return defect.stage not in _STAGES_THAT_STOP and not defect.stage.is_mlir
