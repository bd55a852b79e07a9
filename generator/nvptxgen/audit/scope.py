"""Which entries an audit looks at."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from nvptxgen.audit.kinds import HEADER_KINDS, MLIR_KINDS, Kind
from nvptxgen.audit.subjects import table_builtins
from nvptxgen.check.coverage import Named, named_among, named_by
from nvptxgen.model.atomics import AtomicOperation
from nvptxgen.model.builtin import Builtin, Intrinsic, Wrapper
from nvptxgen.model.entry import Entry
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.programs import EVERYTHING, Checkable
from nvptxgen.model.release import Model, matches_any, select
from nvptxgen.toolchain.tables import Table


@dataclass(frozen=True)
class Scope:
    """What one run looks at."""

    builtins: Sequence[Builtin]
    wrappers: Sequence[Wrapper]
    intrinsics: Sequence[Intrinsic]
    operations: Sequence[Entry] | None
    """The entries whose MLIR operations are tried, or None without `--mlir`."""
    unreadable: Mapping[str, str]
    whole_table: bool
    is_unchanged: bool
    """Whether the scope is empty because nothing has changed since the revision of --changed."""
    exhaustive: bool
    named: Named = field(default_factory=dict)
    wants_intrinsics: bool = False
    """Whether `--intrinsics` was given, in which case some intrinsic must be judged."""
    atomics: Sequence[AtomicOperation] = ()
    is_complete: bool = True
    """False under `--changed`, where an option may rightly have nothing to examine."""

    @property
    def kinds(self) -> frozenset[Kind]:
        kinds = frozenset(Kind) - HEADER_KINDS
        return kinds - MLIR_KINDS if self.operations is None else kinds


def choose_scope(
    model: Model,
    patterns: Sequence[str],
    changed: Container[Checkable] | None,
    table: Table | None,
    *,
    with_intrinsics: bool,
    with_mlir: bool,
    with_atomics: bool,
    exhaustive: bool,
) -> Scope:
    """The entries that the patterns match, limited to those in `changed` if that is given.

    `table` is the compiler's own builtin table. If given, it replaces the model's builtins.
    """
    builtins, unreadable = list(model.builtins), dict[str, str]()
    if table:
        builtins, unreadable = table_builtins(model, table)
    atomics = model.atomic_operations if with_atomics else ()
    by_pattern = {p: [a for a in atomics if glob_regex(p).fullmatch(a.name)] for p in patterns}
    if patterns:
        atomics = tuple(
            each for each in atomics if any(each in found for found in by_pattern.values())
        )
    elif table:
        atomics = ()  # The user has asked about the builtins of one table.
    own: list[Entry] = [*builtins, *model.wrappers]
    if with_mlir:
        own += model.unexposed
    # The patterns that match atomic operations and no entry.
    spent = {p for p in patterns if by_pattern[p] and not matches_any(own, p)}
    of_entries = [pattern for pattern in patterns if pattern not in spent]
    # Without --intrinsics, a pattern selects intrinsics only if it starts with `llvm.` or matches
    # no other entry.
    beyond = [
        pattern
        for pattern in of_entries
        if with_intrinsics or pattern.startswith("llvm.") or not matches_any(own, pattern)
    ]
    intrinsics = model.intrinsics if beyond or with_intrinsics else ()
    among = EVERYTHING if changed is None else changed
    rows = named_among(patterns, [(name, name) for name in unreadable])
    if patterns:
        unreadable = {name: unreadable[name] for names in rows.values() for name in sorted(names)}
    matching = select([*own, *intrinsics], of_entries) if of_entries or not patterns else ()
    asked = [entry for entry in matching if entry in among]
    atomics = tuple(each for each in atomics if each in among)
    chosen = {entry.name for entry in asked}
    if patterns:
        intrinsics = tuple(e for e in intrinsics if any(matches_any([e], p) for p in beyond))
    is_whole = not patterns and changed is None
    return Scope(
        builtins=[builtin for builtin in builtins if builtin.name in chosen],
        wrappers=[wrapper for wrapper in model.wrappers if wrapper.name in chosen],
        intrinsics=[
            entry for entry in intrinsics if entry.variants[0].is_lowered and entry.name in chosen
        ],
        operations=[e for e in model.near_entries if e.name in chosen] if with_mlir else None,
        unreadable=unreadable,
        whole_table=is_whole,
        is_unchanged=changed is not None and not (chosen or atomics),
        exhaustive=exhaustive,
        named=named_by(patterns, [*asked, *atomics]),
        atomics=atomics,
        is_complete=changed is None,
        wants_intrinsics=with_intrinsics,
    )
