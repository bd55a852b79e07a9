"""Stacks the spec, a release and overlays into one list of drafts.

The spec states each fact once, for one release. Every other release is a file of departures from
its neighbour, and a fork is an overlay on a release. All of these have one shape, so one operation,
`Stack.push`, applies any of them.

A layer can name, change or remove what any layer beneath it wrote, even for one value of one
constant. So nothing is built until the last layer is in: a layer only adds drafts, removes them, or
appends settings to them. Each draft also notes where the release's settings end and the overlays'
begin, because `sync` must rewrite only what an overlay changed.

The library, the intrinsics that only the back end has, is a second stack. It is large and few
commands need it, so it is read only when asked for. When an overlay names one of its entries, that
draft is "borrowed": it moves to the main stack, and from then on is like any other.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from nvptxgen.loader.drafts import (
    AppliedDefect,
    Draft,
    expand_entry,
    refuse_unused_axes,
)
from nvptxgen.loader.nodes import ABSENT, Text, located
from nvptxgen.loader.rules import Index, NoSuchBuiltin, apply_rules, named, selected
from nvptxgen.loader.schema import Backport, Document, Entry, Generation, MlirCase, Rule, Selector
from nvptxgen.loader.vocabulary import Vocabulary, identifier
from nvptxgen.model.builtin import DEFAULT_FAMILY
from nvptxgen.model.errors import Location, UserError, unknown
from nvptxgen.model.globs import alternatives, glob_regex

MAX_BUILTINS = 50_000


class Stack:
    def __init__(
        self,
        vocabulary: Vocabulary,
        library: "Callable[[], Stack] | None" = None,
        is_of: Callable[[Draft, Generation], bool] = lambda *_: False,
        release: Callable[[Text], Sequence[Draft]] = lambda _: (),
    ) -> None:
        """Starts with no layer.

        `library` reads the library, `is_of` says whether a draft belongs to a generation of GPUs,
        and `release` gives the drafts of another release, for `take`.
        """
        self.vocabulary = vocabulary
        self._library = library
        self._is_of = is_of
        self._release = release
        self.unmodelled: dict[str, str] = {}
        self.drafts: list[Draft] = []
        self.titles: dict[str, str] = {}
        self.removed: dict[str, Location] = {}
        self.removed_by_overlays: set[str] = set()
        self.defect_names: set[str] = set()
        self._fixed: set[str] = set()
        self._has_overlay = False

    @cached_property
    def library(self) -> "Stack":
        """The intrinsics that only the back end has. They are many, so they are read on demand."""
        return self._library() if self._library else Stack(self.vocabulary)

    @cached_property
    def names_in_release(self) -> set[str]:
        """The names of all entries but those that overlays have added."""
        return {d.name for d in self.drafts if d.released} | {d.name for d in self.library.drafts}

    def _borrow(self, drafts: Sequence[Draft]) -> None:
        """Moves drafts from the library to this stack, unless it has their names already."""
        taken = {draft.name for draft in drafts}
        self.library.drafts = [draft for draft in self.library.drafts if draft.name not in taken]
        taken -= {draft.name for draft in self.drafts}
        for draft in drafts:
            draft.released = len(draft.applied)
            if draft.name in taken:
                self.drafts.append(draft)

    def _borrow_named(self, patterns: Iterable[Text], *, hidden: bool = False) -> None:
        """Borrows what these patterns name. A glob reaches the library only if it matches nothing
        here.

        With `hidden`, a match counts only if it is in no table.
        """
        if not (patterns := list(patterns)):
            return
        index = Index([draft for draft in self.drafts if not (hidden and draft.is_exposed)])
        for pattern in patterns:
            if pattern in self.titles:
                continue
            with located(pattern.at):
                globs = alternatives(pattern)
            for glob in globs:
                if glob not in index.places and not any(index.globbed(glob)):
                    matches = glob_regex(glob).fullmatch
                    self._borrow(
                        [d for d in self.library.drafts if matches(d.name) or d.family == glob]
                    )
                    if glob in self.library.titles:
                        self.titles[glob] = self.library.titles[glob]

    def push(self, document: Document, *, is_overlay: bool = False) -> None:
        """Applies one layer, in this order: remove, take, add, expose, override, defects."""
        if is_overlay and not self._has_overlay:
            self._has_overlay = True
            for draft in self.drafts:
                draft.released = len(draft.applied)
        self.unmodelled |= {str(name): why for name, why in (document.unmodelled or {}).items()}
        superseded = document.superseded or []
        overrides = [rule for rule in document.override or () if not _is_spent(rule, superseded)]
        try:
            if is_overlay:
                self._borrow_named(_names(document.remove))
            for item in document.remove or ():
                if item in superseded:
                    continue
                names = self._remove(item)
                if is_overlay:
                    self.removed_by_overlays |= names
            exposed = [draft for item in document.take or () for draft in self._take(item)]
            exposed += self._add(document, is_overlay)
            if is_overlay:
                selectors = [*overrides, *(document.defects or {}).values()]
                self._borrow_named(_names(selectors))
            exposed += self._expose(document.expose or [])
            for draft in exposed:
                draft.is_addition = is_overlay
            apply_rules(overrides, self.drafts, self.vocabulary, overrides=True)
            self._record_defects(document)
        except NoSuchBuiltin as error:
            for name in filter(glob_regex(error.glob).fullmatch, self.removed):
                error.cause = f"{error.glob!r} matches nothing: {self.removed[name]} removes {name}"
            raise
        if (
            document.builtins
            or document.intrinsics
            or document.mlir_cases
            or any(rule.builtin for rule in document.override or ())
        ):
            _refuse_duplicates(self.drafts)

    def _remove(self, item: Text | Selector) -> set[str]:
        if isinstance(item, Text):
            doomed = named([item], self.drafts)
        else:
            found = selected(item, Index(self.drafts))
            if any(condition for _, condition in found):
                raise UserError(
                    "'remove' takes whole builtins; exclude constants by 'only'", item.at
                )
            doomed = [draft for draft, _ in found]
        self.removed |= {draft.name: item.at for draft in doomed}
        names = {draft.name for draft in doomed}
        self.drafts = [draft for draft in self.drafts if draft.name not in names]
        return names

    def _take(self, item: Backport) -> list[Draft]:
        """Backports builtins from another release. Those that this release has stay as they are."""
        theirs = [draft for draft in self._release(item.llvm) if draft.is_exposed]
        present = {draft.name for draft in self.drafts if draft.is_exposed}
        taken = [draft for draft, _ in selected(item, Index(theirs)) if draft.name not in present]
        for draft in taken:
            # This release has no such builtin, so its intrinsic has no ClangBuiltin for it.
            draft.give(item.at, clang_builtin="no")
            draft.source, draft.is_backport = item.at, True
            draft.defects = [each for each in draft.defects if each.name not in self._fixed]
        names = {draft.name for draft in taken}
        self.drafts = [*(draft for draft in self.drafts if draft.name not in names), *taken]
        return taken

    def _add(self, document: Document, is_overlay: bool) -> list[Draft]:
        family = identifier(document.family) if document.family else DEFAULT_FAMILY
        if document.title:
            self.titles[family] = document.title
        added: list[Draft] = []
        sections = (document.builtins, document.intrinsics, document.wrappers)
        for section, entry in ((each, entry) for each in sections for entry in each or ()):
            refuse_unused_axes(entry, document.rules or ())
            drafts = expand_entry(entry, family, self.vocabulary, document.defaults)
            apply_rules(entry.rules, drafts, self.vocabulary)
            for draft in drafts:
                draft.is_exposed_by_default = section is document.builtins
                draft.is_wrapper = section is document.wrappers
            added += drafts
            if len(self.drafts) + len(added) > MAX_BUILTINS:
                raise UserError(f"the spec is over the limit of {MAX_BUILTINS} builtins", entry.at)
        apply_rules(document.rules, added, self.vocabulary)
        added += (
            _module_draft(case, family, self.vocabulary) for case in document.mlir_cases or ()
        )
        for draft in added:
            draft.rename(self.vocabulary)
        added = [draft for draft in added if draft.name not in (document.superseded or ())]
        if is_overlay:  # Its builtin takes the place of an entry that is in no table.
            names = {draft.name for draft in added if draft.is_exposed}
            self.drafts = [d for d in self.drafts if d.is_exposed or d.name not in names]
        self.drafts += added
        return added

    def _expose(self, items: Sequence[Text | Generation]) -> list[Draft]:
        """Puts intrinsics in the builtin table, passing over those that cannot be there."""
        patterns = [item for item in items if isinstance(item, Text)]
        self._borrow_named(patterns, hidden=True)
        families = [pattern for pattern in patterns if pattern in self.titles]
        chosen = named([pattern for pattern in patterns if pattern not in families], self.drafts)
        chosen += [draft for draft in self.drafts if draft.family in families]
        for item in items:
            if isinstance(item, Generation):
                chosen += self._of_generation(item)
        drafts = list(filter(_can_be_exposed, chosen))
        for draft in drafts:
            draft.give(items[0].at, exposed="yes")
        return drafts

    def _of_generation(self, item: Generation) -> list[Draft]:
        self.titles = self.library.titles | self.titles
        but = item.but or []

        def is_chosen(draft: Draft) -> bool:
            return draft.family not in but and _can_be_exposed(draft) and self._is_of(draft, item)

        for family in but:
            if family not in self.titles:
                raise unknown("family", family, self.titles, family.at)
        own = list(filter(is_chosen, self.drafts))
        borrowed = list(filter(is_chosen, self.library.drafts))
        self._borrow(borrowed)
        return own + borrowed

    def _record_defects(self, document: Document) -> None:
        """Drops the defects that a layer restates or says are gone, and adds its new ones."""
        self._fixed.update(document.fixed or ())
        mended = (name for rule in document.override or () for name in rule.fixes or ())
        for name in (*(document.fixed or ()), *mended):
            if name in self.defect_names or name in (document.superseded or ()):
                continue
            if name not in self.library.defect_names:
                raise unknown("defect", name, self.defect_names, name.at)
            self._borrow([d for d in self.library.drafts if any(name == x.name for x in d.defects)])
            self.defect_names.add(name)
        defects = document.defects or {}
        if dropped := {*(document.fixed or ()), *defects} & self.defect_names:
            for draft in self.drafts:
                draft.defects = [d for d in draft.defects if d.name not in dropped]
        index = Index(self.drafts)
        for name, defect in defects.items():
            self.defect_names.add(name)
            for draft, condition in selected(defect, index):
                draft.defects.append(AppliedDefect(name, defect, condition))


def _is_spent(rule: Rule, superseded: Sequence[Text]) -> bool:
    """Whether a rule exists to fix defects, and the release has since mended all of them."""
    return bool(rule.fixes) and all(name in superseded for name in rule.fixes or ())


def _can_be_exposed(draft: Draft) -> bool:
    """Whether it is an intrinsic in no table. An MLIR form that must be refused is none."""
    is_other = (
        draft.is_exposed or draft.is_module or draft.is_wrapper or draft.setting("mlir_error")
    )
    return not is_other and draft.setting("intrinsic") != ABSENT


def _names(items: Sequence[Text | Selector] | None) -> Iterator[Text]:
    for item in items or ():
        if isinstance(item, Text):
            yield item
        else:
            yield from item.match or ()


def _module_draft(case: MlirCase, family: str, vocabulary: Vocabulary) -> Draft:
    """An MLIR module as a draft, so that a layer can remove it or give it a defect by its name."""
    entry = Entry()
    entry.at, entry.builtin, entry.mlir_module = case.at, case.name, case.module
    entry.mlir_error, entry.needs, entry.ptx = case.error, case.needs, case.ptx
    (draft,) = expand_entry(entry, family, vocabulary)
    draft.is_exposed_by_default = False
    return draft


def _refuse_duplicates(drafts: Sequence[Draft]) -> None:
    seen: dict[str, Draft] = {}
    for draft in drafts:
        first = seen.setdefault(draft.name, draft)
        if first is draft or (first.is_wrapper and draft.is_wrapper):
            continue
        if first.source == draft.source:
            axes = [axis for axis, value in draft.axes.items() if first.axes[axis] != value]
            cause = f"its name does not use {axes[0]!r}" if axes else "a list repeats a value"
            raise UserError(f"this row gives {draft.name} twice: {cause}", draft.source)
        raise UserError(f"{draft.name} is already defined at {first.source}", draft.source)
