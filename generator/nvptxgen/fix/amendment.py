"""Adds fixes to an existing overlay, or takes some builtins out of its rules.

The user may have edited the overlay, so it is changed as text, which keeps their rules and
comments. A rule is deleted only when `--drop` or `--remove` names all of its builtins. The result
is loaded again, and is written only if it gives the intended table.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nvptxgen.emit.overlay_editing import OverlayText, Position, position
from nvptxgen.files import display_path
from nvptxgen.fix.overlay import fixes_text, patterns
from nvptxgen.fix.remedies import Remedy
from nvptxgen.fork.patches.folders import Replacement
from nvptxgen.loader.decode import record_keys
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.nodes import Text
from nvptxgen.loader.schema import Document, Failure, Selector
from nvptxgen.model.errors import UserError
from nvptxgen.model.globs import alternatives, fold_names, glob_regex
from nvptxgen.model.release import Model

_THE_USERS_TO_SET = ("format", "llvm", "tests", *record_keys(Failure))
"""The keys whose existing values are never overwritten. A defect only gains more builtins."""


@dataclass(frozen=True)
class Amendment:
    folder: SpecFolder
    release: int
    overlays: Sequence[Document]
    """The overlays in use, including `own`, which is the one to change."""
    own: Document
    path: Path

    @cached_property
    def without_it(self) -> Model:
        return self.folder.model(self.release, self._beneath, is_partial=True)

    @property
    def _beneath(self) -> Sequence[Document]:
        return self.overlays[: self.overlays.index(self.own)]

    @cached_property
    def names(self) -> set[str]:
        """The names that the overlay's rules can match, including those that it removes."""
        with_it = self.folder.model(self.release, [*self._beneath, self.own], is_partial=True)
        return {*self.without_it.provenance.names, *with_it.provenance.names}

    def adding(self, remedies: Sequence[Remedy], fixed: Model) -> Replacement:
        """The overlay with the remedies added. Raises unless it gives the table of `fixed`."""
        # A file's `remove` is applied before its rules, so no rule may name a removed builtin.
        removed = {name for remedy in remedies for name in remedy.removes}
        kept, dropped = self._without(removed)
        text = kept.adding(OverlayText(fixes_text(self.release, remedies)), _THE_USERS_TO_SET)
        if self._loaded(text).table() != fixed.table():
            raise self._refusal("the result would be another table")
        return self._replacement(text, dropped)

    def dropping(self, names: Collection[str]) -> tuple[Replacement, set[str]]:
        """The file without its rules on these entries, and the entries that had such a rule."""
        text, dropped = self._without(names)
        model = self._loaded(text)
        for name in sorted(names):
            for rule in model.provenance.statements(name):
                if rule.is_override and rule.at.file == self.own.at.file:
                    cause = f"a rule of this file selects {name} other than by 'match'"
                    raise UserError(f"{cause}; edit that rule by hand", self.own.at)
        return (self._replacement(text, dropped) if dropped else Replacement()), dropped

    def _replacement(self, text: OverlayText, dropped: Collection[str]) -> Replacement:
        notes = [f"dropped the rules on {each}" for each in fold_names(sorted(dropped))]
        return Replacement({self.path: text.saved_like(self.path)}, notes)

    def _without(self, names: Collection[str]) -> tuple[OverlayText, set[str]]:
        words: dict[Position, Sequence[str]] = {}
        dropped: set[str] = set()
        for whole, globs, exceptions in self._selections():
            matched = {glob: self._matching(glob) for glob in (*globs, *exceptions)}
            selected = set[str]().union(*map(matched.__getitem__, globs))
            selected = selected.difference(*map(matched.__getitem__, exceptions))
            dropped |= selected.intersection(names)
            if selected and selected <= set(names):
                words[whole] = ()
            elif not selected.isdisjoint(names):
                for glob in (glob for glob in globs if not matched[glob].isdisjoint(names)):
                    words[position(glob.at)] = self._narrowed(glob, names)
        return OverlayText.read(self.path).replacing(words, comments=True), dropped

    def _selections(self) -> Iterator[tuple[Position, Sequence[Text], Sequence[Text]]]:
        """Each rule, removal and defect, with the patterns that it matches and that it excepts."""
        own = self.own
        for item in (*(own.remove or ()), *(own.override or ()), *(own.defects or {}).values()):
            if isinstance(item, Selector):
                yield position(item.at), item.match or (), item.unless or ()
            else:
                yield position(item.at), [item], ()

    def _matching(self, pattern: str) -> set[str]:
        return set(filter(glob_regex(pattern).fullmatch, self.names))

    def _narrowed(self, pattern: str, names: Collection[str]) -> list[str]:
        """Patterns for everything that `pattern` matches, except `names`."""
        left: list[str] = []
        for glob in alternatives(pattern):
            matched = self._matching(glob)
            left += [glob] if matched.isdisjoint(names) else sorted(matched.difference(names))
        return patterns(left)

    def _loaded(self, text: OverlayText) -> Model:
        try:
            new = parse_document(text.text, self.own.at.file)
            layers = [new if overlay is self.own else overlay for overlay in self.overlays]
            return self.folder.model(self.release, layers)
        except UserError as error:
            raise self._refusal(error.cause) from None

    def _refusal(self, cause: str) -> UserError:
        return UserError(
            f"{display_path(self.path)} cannot take this change, and is as it was: {cause}; "
            "edit it by hand, or name another file with -o"
        )
