"""What a plugin changes in a stock clang, beside the builtins that it lowers itself.

An overlay, such as the one that `fix` writes, can correct a builtin without touching its lowering.
A plugin has two ways to apply such a correction. It hands clang a copy of the builtin table, in
which a row may have another gate or other attributes, or be removed. And it runs an IR pass before
all others, which can give the calls of an intrinsic attributes that the intrinsic's definition
lacks.

The pass can only forbid optimisations. It cannot give an intrinsic a memory effect, because
instruction selection would then look for a pattern with a chain, and LLVM has only the pattern
without one. So if reads of a special register must not be merged, the pass replaces them with
volatile inline assembly.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.entry import Entry, PropertyEdit
from nvptxgen.model.release import NVVM_PREFIX, Model
from nvptxgen.model.variant import RESULT

_CALL_ATTRIBUTES = {
    "IntrConvergent": "convergent",
    "IntrNoDuplicate": "noduplicate",
    "IntrNoMerge": "nomerge",
}
"""The intrinsic properties that can also be set on a call, with the IR attribute for each."""
_VOLATILE = PropertyEdit(
    added=("IntrInaccessibleMemOnly", "IntrHasSideEffects"),
    removed=("IntrNoMem", "IntrSpeculatable"),
)
"""The property edits that mean "each call must run", which `asm sideeffect` also expresses."""
_CONSTRAINTS = {"i32": "=r", "i64": "=l"}


@dataclass(frozen=True)
class StockEdits:
    rows: Sequence[TableRow] = ()
    """The changed rows of clang's table, for builtins that clang itself still lowers."""
    removed: Sequence[str] = ()
    attributes: Sequence[tuple[str, str]] = ()
    """Pairs of an intrinsic, and an attribute for its calls."""
    assembly: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For each intrinsic that inline assembly replaces, the assembly's text and constraint."""
    entries: frozenset[str] = frozenset()
    """The names of the entries that these edits correct."""
    beyond_reach: Sequence[tuple[str, str]] = ()
    """Each entry with a change that a plugin cannot make, and why."""


def stock_edits(model: Model, stock: Model, lowered: Container[str]) -> StockEdits:
    """The edits that make a stock clang match `model`.

    `stock` is the model of the release without overlays. `lowered` names the builtins that the
    plugin lowers itself, whose rows need no edit.
    """
    before = {builtin.name: builtin.row for builtin in stock.builtins}
    removed = sorted(before.keys() - {builtin.name for builtin in model.builtins})
    rows, beyond_reach = [], []
    for builtin in model.builtins:
        old = before.get(builtin.name)
        if old and old != builtin.row and builtin.name not in lowered:
            if old.type == builtin.row.type:
                rows.append(builtin.row)
            else:
                cause = "clang's own lowering needs the old prototype, and the spec gives no other"
                beyond_reach.append((builtin.name, cause))
    entries = {*removed, *(row.name for row in rows)}
    attributes: set[tuple[str, str]] = set()
    assembly: dict[str, tuple[str, str]] = {}
    for entry in (each for each in model.near_entries if each.intrinsic_properties):
        edit, intrinsics = entry.intrinsic_properties, _intrinsics_of(entry)
        if not intrinsics:
            # A rule's glob may also match a builtin that another overlay adds as inline assembly.
            # That builtin has no intrinsic to edit, so it is not reported.
            if not (isinstance(entry, Builtin) and entry.is_addition):
                beyond_reach.append((entry.name, "it calls no intrinsic of NVVM's"))
            continue
        to_add = [word for word in edit.added if word not in _CALL_ATTRIBUTES]
        to_remove = list(edit.removed)
        on_calls = [_CALL_ATTRIBUTES[word] for word in edit.added if word in _CALL_ATTRIBUTES]
        attributes.update((name, attribute) for name in intrinsics for attribute in on_calls)
        is_volatile = {*to_add} & {*_VOLATILE.added} or {*to_remove} & {*_VOLATILE.removed}
        if is_volatile and (read := _register_read(entry)):
            assembly[intrinsics[0]] = read
            to_add = [word for word in to_add if word not in _VOLATILE.added]
            to_remove = [word for word in to_remove if word not in _VOLATILE.removed]
        if on_calls or intrinsics[0] in assembly:
            entries.add(entry.name)
        if left := [*(f"add {w}" for w in to_add), *(f"remove {w}" for w in to_remove)]:
            cause = f"a plugin cannot {' or '.join(left)}, since LLVM has its properties built in"
            beyond_reach.append((entry.name, cause))
    return StockEdits(rows, removed, sorted(attributes), assembly, frozenset(entries), beyond_reach)


def retyped_builtins(model: Model, stock: Model) -> list[Builtin]:
    """The builtins whose prototype an overlay changes, if generated code can lower them."""
    types = {builtin.name: builtin.row.type for builtin in stock.builtins}
    return [b for b in model.builtins if b.is_lowerable and types.get(b.name) != b.row.type]


def _intrinsics_of(entry: Entry) -> list[str]:
    names = {variant.intrinsic or "" for variant in entry.variants}
    return sorted(name for name in names if name.startswith(NVVM_PREFIX))


def _register_read(entry: Entry) -> tuple[str, str] | None:
    """The inline assembly for an entry that takes no argument and returns an integer."""
    instruction = entry.variants[0].opcode or ""
    if entry.params or not entry.returns.is_integer or RESULT not in instruction:
        return None
    constraint = _CONSTRAINTS.get(entry.returns.ir())
    return (f"{instruction.replace(RESULT, '$0')};", constraint) if constraint else None
