"""Moves a fork's overlays to another release, and finds where upstream made the same changes.

While a fork stayed on one release, upstream may have added a builtin that the fork adds, fixed a
defect that the fork fixes, or changed a gate that the fork overrides. To find out, each overlay is
applied to both releases, which gives four models to compare. Where upstream now agrees with the
overlay, that is noted under `superseded`. Where it disagrees, that is a collision, and the user
must decide.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from nvptxgen.emit.cxx.codegen import case_body
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.nodes import Text
from nvptxgen.loader.rules import NoSuchBuiltin
from nvptxgen.loader.schema import GATE_KEYS, Document
from nvptxgen.loader.variants import LOWERING_KEYS
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.globs import alternatives, fold_names, glob_regex
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tables import Table

FACETS = {
    "prototype": ("returns", "args", "immediates", "without"),
    "attributes": ("attributes",),
    "gate": GATE_KEYS,
    "lowering": LOWERING_KEYS,
}


@dataclass
class _View:
    """The model of one release with some of the overlays, ready for comparing builtins."""

    model: Model

    @cached_property
    def builtins(self) -> dict[str, Builtin]:
        return {builtin.name: builtin for builtin in self.model.builtins}

    @cached_property
    def folded(self) -> FoldedTable:
        return FoldedTable.of(self.model.table())

    def facet(self, name: str, what: str) -> object:
        """One of the `FACETS` of a builtin, in a form that compares equal across releases."""
        builtin = self.builtins[name]
        if what == "gate":
            return re.sub("[()]", "", self.folded.rows[name].features)
        if what == "lowering":
            return builtin.is_lowerable and case_body(builtin)
        return builtin.prototype.tablegen if what == "prototype" else set(builtin.row.attributes)


@dataclass
class Carrier:
    folder: SpecFolder
    table: Table
    """Upstream's table, as the tree now has it."""
    old: int
    new: int
    overlays: list[Document] = field(default_factory=list)
    """The overlays that have been moved so far, as they read after the edits."""
    edits: list[Source] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    collisions: list[UserError] = field(default_factory=list)
    former: Model = field(init=False)
    """The model of the old release, with the overlays that were written for it."""

    def carry(self, overlays: Sequence[Document]) -> Model:
        """Moves each overlay in turn, and returns the model on the new release.

        `was` and `now` are the old and the new release with the overlays before this one.
        `was_with` and `now_with` have this overlay too. An overlay that already names the new
        release has been reviewed by its owner, and is taken as it is.
        """
        was, now = self._view(self.old, []), self._view(self.new, [])
        earlier: list[Document] = []
        self.former = was.model
        for overlay in overlays:
            was_with = None
            if overlay.llvm != str(self.new):
                earlier.append(overlay)
                was_with = self._view(self.old, earlier)
                overlay = self._rewritten(overlay, self._superseded(overlay, was, was_with, now))
            if self.collisions:
                break
            self.overlays.append(overlay)
            try:
                now_with = self._view(self.new, self.overlays)
            except NoSuchBuiltin as error:
                if dropped := was.builtins.get(error.glob):
                    error.cause = f"LLVM {self.new} has dropped {dropped.name} ({dropped.source})"
                self.collisions.append(Conflict(f"collision: {error.cause}", error.at))
                break
            if was_with:
                self._compare_overrides(overlay, was, was_with, now, now_with)
            was, now = was_with or was, now_with
            self.former = was.model
        return now.model

    def _view(self, release: int, overlays: Sequence[Document]) -> _View:
        return _View(self.folder.model(release, overlays, is_partial=True))

    def _superseded(self, overlay: Document, was: _View, was_with: _View, now: _View) -> list[str]:
        """The overlay's additions, removals and fixes that the new release has made too."""
        added = [
            b for n, b in was_with.builtins.items() if n not in was.builtins and n in now.builtins
        ]
        for ours in added:
            if difference := _difference(ours, now.builtins[ours.name], was_with.model, now.model):
                cause = f"LLVM {self.new} has its own {ours.name} ({self._upstream(ours.name)})"
                remedy = "rename yours, list it under 'superseded', or 'remove' theirs"
                cause = f"collision: {cause}, {difference}; {remedy}"
                if ours.name not in {*(overlay.superseded or ()), *(overlay.remove or ())}:
                    self.collisions.append(Conflict(cause, ours.source))
        replaced = [item for item in overlay.remove or () if isinstance(item, Text)]
        names = [builtin.name for builtin in added if builtin.name not in replaced]
        self._can_drop(overlay, "added", names)
        gone = [item for item in replaced if not _matches(item, now.model)]
        gone = [item for item in gone if _matches(item, was.model)]
        self._can_drop(overlay, "removed", gone)
        mended = [
            *(overlay.fixed or ()),
            *(n for r in overlay.override or () for n in r.fixes or ()),
        ]
        mended = [name for name in mended if not now.model.provenance.has_defect(name)]
        self._can_drop(overlay, "mended the defect", mended)
        return [name for name in (*names, *gone, *mended) if name not in (overlay.superseded or ())]

    def _upstream(self, name: str) -> str:
        at = self.table.location(name)
        return f"{at.file}:{at.line}"

    def _can_drop(self, overlay: Document, verb: str, names: Sequence[str]) -> None:
        if names:
            what = ", ".join(fold_names(names))
            self.notes.append(f"{overlay.at.file} can drop what LLVM {self.new} has {verb}: {what}")

    def _rewritten(self, overlay: Document, superseded: Sequence[str]) -> Document:
        """The overlay with its keys `llvm` and `superseded` updated. No rule is deleted."""
        path = Path(overlay.at.file)
        if path.resolve().is_relative_to(self.folder.path.resolve()):
            return overlay
        source = Source(path)
        source.text = re.sub(r"(?m)^(llvm: *[\"']?)[0-9]+", rf"\g<1>{self.new}", source.text)
        words = ", ".join(f'"{name}"' if "*" in name else name for name in superseded)
        if words and (listed := re.search(r"(?m)^superseded: *\[", source.text)):
            source.replace(listed.end(), listed.end(), f"{words}, ")
        elif words:
            end, comment = len(source.text), "# The release now does this itself."
            source.replace(end, end, f"\n{comment}\nsuperseded: [{words}]\n")
        try:
            result = parse_document(source.text, overlay.at.file)
        except (UserError, UnicodeError):
            result = None
        if not result or result.llvm not in (None, str(self.new)):
            cause = f"set 'llvm: {self.new}' here"
            if words:
                cause += f", and list under 'superseded': {words}"
            raise Conflict(cause, overlay.at)
        if source.is_changed:
            self.edits.append(source)
        return result

    def _compare_overrides(
        self, overlay: Document, was: _View, was_with: _View, now: _View, now_with: _View
    ) -> None:
        """Notes each override that upstream has made too, and each that upstream contradicts."""
        for what, keys in FACETS.items():
            adopted = []
            for name in now_with.builtins:
                rule = now_with.model.provenance.overlay_rule(name, *keys)
                views = (was, was_with, now, now_with)
                if (
                    rule
                    and rule.at.file == overlay.at.file
                    and all(name in v.builtins for v in views)
                ):
                    before, ours, theirs, after = (view.facet(name, what) for view in views)
                    if before != ours and theirs == after:
                        adopted.append(name)
                    elif before not in (ours, theirs):
                        self.collisions.append(self._both_changed(name, what, rule.at))
            self._can_drop(overlay, f"fixed, the {what} of", adopted)

    def _both_changed(self, name: str, what: str, at: Location) -> Conflict:
        return Conflict(
            f"collision: LLVM {self.new} changed the {what} of {name} too ({self._upstream(name)})"
            f"; drop this rule, or keep it by setting 'llvm: {self.new}' in this file",
            at,
        )


def _matches(pattern: str, model: Model) -> bool:
    """Whether each alternative of a pattern matches an entry, which `remove` requires."""
    regexes = map(glob_regex, alternatives(pattern))
    return all(any(map(regex.fullmatch, model.provenance.names)) for regex in regexes)


def _difference(ours: Builtin, theirs: Builtin, was: Model, now: Model) -> str | None:
    """Why a call of the fork's builtin would not work with upstream's, or None if it would."""
    if ours.prototype.tablegen != theirs.prototype.tablegen:
        return f"which is {theirs.prototype.tablegen} where yours is {ours.prototype.tablegen}"
    for target in ours.accepted & was.release.targets:
        still_exists = target in now.release.listed_targets
        if still_exists and target not in theirs.accepted:
            return f"which is refused on {target} where yours is not"
    return None
