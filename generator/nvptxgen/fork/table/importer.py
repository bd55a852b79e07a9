"""Describes a fork's builtin table as a small overlay on a release.

The overlay is built in stages, and the model is loaded again after each. First come the removals,
the table's style and its versions. Then builtins that a later release has are taken from that
release, so that they keep their meaning. Each row that still differs becomes an override or a new
entry. At the end the model must give exactly the fork's table, or the import fails.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from nvptxgen.emit.overlay import BLANK, Comment, Items, KeyOrComment, one_or_items, overlay_text
from nvptxgen.fork.base import outline
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.nodes import located
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.ctype import Prototype
from nvptxgen.model.errors import UserError
from nvptxgen.model.features import versions_in
from nvptxgen.model.gate_words import gate_yaml
from nvptxgen.model.intrinsic import Intrinsics
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Ptx, Sm
from nvptxgen.toolchain.tables import Table

Settings = tuple[tuple[str, str], ...]
"""Pairs of an overlay's key and its value, which is already written as YAML."""

_OF_ADDITIONS = (
    "A table does not say what a builtin compiles to. Give `intrinsic` and `ptx`, and `check` will "
    "test those too."
)


@dataclass
class Overlay:
    source: str
    release: int
    style: dict[str, str] = field(default_factory=dict)
    targets: dict[str, str] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    taken: dict[int, list[str]] = field(default_factory=dict)
    """The builtins to take from later releases, by release."""
    added: dict[Settings, list[str]] = field(default_factory=dict)
    overridden: dict[Settings, list[str]] = field(default_factory=dict)

    @property
    def text(self) -> str:
        banner = (
            f"How {self.source} departs from the release. "
            "Written by nvptxgen import, and yours to edit."
        )
        return overlay_text(banner, list(self._sections()))

    def _sections(self) -> Iterator[KeyOrComment]:
        yield "llvm", str(self.release)
        for section, settings in (("style", self.style), ("targets", self.targets)):
            if settings:
                yield from (BLANK, (section, list(settings.items())))
        if self.removed:
            yield from (BLANK, ("remove", one_or_items(self.removed)))
        if self.taken:
            takes = [
                [("llvm", str(release)), ("match", one_or_items(names))]
                for release, names in self.taken.items()
            ]
            yield from (BLANK, Comment("Upstream added these after the release."))
            yield "take", Items(takes)
        if self.added:
            yield from (BLANK, Comment(_OF_ADDITIONS), ("family", "fork"))
            yield "builtins", Items([_addition(*item) for item in self.added.items()])
        if self.overridden:
            rules = [
                [("match", one_or_items(names)), *settings]
                for settings, names in self.overridden.items()
            ]
            yield from (BLANK, ("override", Items(rules)))

    @property
    def is_empty(self) -> bool:
        return not (self.style or self.targets or self.names)

    @property
    def names(self) -> set[str]:
        groups = (
            self.removed,
            *self.taken.values(),
            *self.added.values(),
            *self.overridden.values(),
        )
        return {name for names in groups for name in names}


def _addition(settings: Settings, names: Sequence[str]) -> list[KeyOrComment]:
    if len(names) == 1:
        return [("name", names[0]), *settings]
    return [("name", '"{name}"'), *settings, ("variants", Items([[("name", Items(names))]]))]


def import_table(
    folder: SpecFolder,
    table: Table,
    release: int,
    beneath: Sequence[Document] = (),
    intrinsics: Intrinsics | None = None,
) -> Overlay:
    overlay = Overlay(table.name.rpartition("/")[2], folder.nearest_release(release))

    @lru_cache(maxsize=1)
    def model_with(text: str) -> Model:
        layers = [*beneath, parse_document(text, "overlay")]
        return folder.model(overlay.release, layers, is_partial=True)

    def model() -> Model:
        return model_with(overlay.text)

    stock = model()
    overlay.removed = [b.name for b in stock.builtins if b.name not in table.rows]
    overlay.style = _style(table, stock)
    overlay.targets = _targets(table, stock)
    _take_from_other_releases(overlay, folder, table, model(), intrinsics)
    retargeted = model()
    speller = _Speller(retargeted, Vocabulary([*folder.layers(overlay.release), *beneath]))
    ours = {builtin.name: builtin for builtin in retargeted.builtins}
    for name, row in table.rows.items():
        with located(table.location(name)):
            changes = speller.changes(ours[name], row) if name in ours else None
            if changes is None:
                if name in ours:
                    overlay.removed.append(name)
                overlay.added.setdefault(speller.entry(row), []).append(name)
            for change in changes or ():
                overlay.overridden.setdefault(change, []).append(name)
    result = {row.name: row for row in model().table()}
    for name in result.keys() | table.rows.keys():
        if result.get(name) != table.rows.get(name):
            raise UserError(f"no overlay reproduces {name} exactly", table.location(name))
    return overlay


def _take_from_other_releases(
    overlay: Overlay, folder: SpecFolder, table: Table, base: Model, intrinsics: Intrinsics | None
) -> None:
    """Takes the builtins that upstream added after the base release from the spec.

    Such builtins then have a lowering and a meaning, which a table alone cannot give.
    """
    unknown = table.rows.keys() - {builtin.name for builtin in base.builtins}
    for number in sorted(n for n in folder.releases if n > overlay.release):
        if not unknown or not unknown & outline(folder, number).table.rows.keys():
            continue
        for builtin in folder.model(number, (), BUILTINS).builtins:
            name = builtin.name
            if name in unknown and _is_the_same(builtin, table.rows[name], base, intrinsics):
                unknown.remove(name)
                overlay.taken.setdefault(number, []).append(name)
                for change in _as_in_its_release(builtin, intrinsics):
                    overlay.overridden.setdefault(change, []).append(name)


def _is_the_same(
    builtin: Builtin, row: TableRow, base: Model, intrinsics: Intrinsics | None
) -> bool:
    """Whether a table's row is a later release's `builtin`, and not a fork's own of that name."""
    if builtin.prototype.tablegen != Prototype.parse(row.type).tablegen:
        return False
    called = (variant.intrinsic for variant in builtin.variants if variant.intrinsic)
    if intrinsics is not None and not all(name in intrinsics for name in called):
        return False
    gate = base.release.verbatim_gate(builtin.row.features).accepts
    return bool(gate & base.release.targets) and base.release.can_express(gate)


def _as_in_its_release(builtin: Builtin, intrinsics: Intrinsics | None) -> Iterator[Settings]:
    """Overrides that leave a backported builtin as the tree has it.

    Without them, `take` would give the builtin a generated case and checks in Sema.
    """
    is_direct = builtin.is_direct
    if intrinsics is not None:
        is_direct = any(intrinsic.builtin == builtin.name for intrinsic in intrinsics.values())
    if is_direct:
        yield (("clang-builtin", "yes"),)
    if builtin.immediates and not builtin.is_checked:
        yield (("checked", "no"),)


def _flow(words: Iterable[object]) -> str:
    return f"[{', '.join(map(str, words))}]"


def _pointers(prototype: Prototype) -> list[bool]:
    """Which parameters are pointers. A change to these makes the old lowering unusable."""
    return [each.is_pointer for each in prototype.params]


def _style(table: Table, stock: Model) -> dict[str, str]:
    features = " ".join({row.features for row in table.rows.values()})
    ours, style = stock.release.style, {}
    if "," in features and ("),(" in features) != ours.parentheses:
        style["and"] = "bare" if ours.parentheses else "parentheses"
    grouped = bool(re.search(r"sm_[0-9]+\|sm_[0-9]+f", features))
    if grouped != ours.suffixes_last:
        style["lists"] = "suffixes-last" if grouped else "by-number"
    return style


def _targets(table: Table, stock: Model) -> dict[str, str]:
    release = stock.release
    theirs, ours = FoldedTable.of(table.rows.values()), FoldedTable.of(stock.table())
    mentioned = {v for f in {row.features for row in table.rows.values()} for v in versions_in(f)}
    new = in_order(mentioned - {*release.known.sms, *release.known.ptxs})
    ptxs = [version for version in new if isinstance(version, Ptx)]
    newest = max([*ptxs, *release.known.ptxs])
    first = {v: release.grid.first_ptx.get(v, newest) for v in new if isinstance(v, Sm)}
    lists: dict[str, Sequence[object]] = {
        "ptx": ptxs,
        "listed": in_order(theirs.chain & release.unlisted),
        "unlisted": in_order({*ours.gained_over(theirs), *(set(new) - theirs.chain)}),
    }
    targets = {key: _flow(versions) for key, versions in lists.items() if versions}
    if first:
        targets["sm"] = f"{{{', '.join(f'{sm}: {ptx}' for sm, ptx in first.items())}}}"
    return targets


@dataclass
class _Speller:
    """Writes the columns of a table's row as settings of the spec language."""

    model: Model
    vocabulary: Vocabulary

    def entry(self, row: TableRow) -> Settings:
        """The settings of a new entry, for a builtin of which only its row is known."""
        prototype = Prototype.parse(row.type)
        settings = {
            "returns": self.vocabulary.expression(prototype.returns),
            "args": self._arguments(prototype),
            "attributes": self._attributes(row),
            **self._gate(row, "needs"),
        }
        given = {key: value for key, value in settings.items() if value not in ("void", "[]")}
        return (*given.items(), ("kind", "custom"), ("intrinsic", "~"))

    def changes(self, builtin: Builtin, row: TableRow) -> list[Settings] | None:
        """The overrides that give a builtin this row, or None if it needs a new entry."""
        changes: dict[str, str] = {}
        if builtin.row.type != row.type:
            ours, theirs = builtin.prototype, Prototype.parse(row.type)
            if ours.returns != theirs.returns:
                changes["returns"] = self.vocabulary.expression(theirs.returns)
            if (ours.params, ours.variadic) != (theirs.params, theirs.variadic):
                is_plain = not any(p.memory or p.is_output or p.immediate for p in builtin.params)
                special = not is_plain or ours.variadic or theirs.variadic
                if special or _pointers(ours) != _pointers(theirs):
                    return None
                types = map(self.vocabulary.expression, theirs.params)
                named = (f"{p.name}: {t}" for p, t in zip(builtin.params, types, strict=True))
                changes["args"] = f"{{{', '.join(named)}}}"
        if builtin.row.attributes != row.attributes:
            changes["attributes"] = self._attributes(row)
        if builtin.row.features != row.features:
            changes |= self._gate(row, "table-gate")
        return [(change,) for change in changes.items()]

    def _arguments(self, prototype: Prototype) -> str:
        types = list(map(self.vocabulary.expression, prototype.params))
        return _flow([*types, "..."] if prototype.variadic else types)

    def _attributes(self, row: TableRow) -> str:
        words = {attribute.letter: word for word, attribute in self.vocabulary.attributes.items()}
        if strange := [letter for letter in row.attributes if letter not in words]:
            raise UserError(
                f"{row.name} has the unknown attribute {strange[0]!r}; "
                "declare it under 'attribute-letters' in an overlay, and pass that with --overlay"
            )
        return _flow(words[letter] for letter in row.attributes)

    def _gate(self, row: TableRow, key: str) -> dict[str, str]:
        """A row's gate in the spec language, or as `raw(...)` if only that reproduces the row."""
        release = self.model.release
        gate = release.verbatim_gate(row.features).accepts
        all_valid = all(
            release.grid.box(*box) & release.targets for box in gate.boxes(release.known)
        )
        if (
            gate & release.targets
            and all_valid
            and release.table_gate(gate).features == row.features
        ):
            return {key: gate_yaml(gate, release.listed_pairs)}
        return {"table-gate": json.dumps(f"raw({row.features})")}
