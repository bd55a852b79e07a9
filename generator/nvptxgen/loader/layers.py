"""Stacks the spec, a release and overlays into one list of instances.

The spec states each fact once, for one release. Every other release is a file of differences from a
neighbouring release, and a fork is an overlay on a release. All of these files, called layers, have
the same schema, so `Stack.push` applies any of them.

A layer can refer to, change or remove anything that an earlier layer wrote, even for one value of
one constant. So no entry is built until the last layer has been applied: a layer only adds
instances, removes them, or appends settings to them. Each instance also records where the release's
settings end and the overlays' begin, because `sync` must rewrite only what an overlay changed.

The intrinsics that only the back end has form a second stack, called the library. The library is
large and few commands need it, so it is read on demand. When an overlay names one of the library's
entries, that instance is "borrowed": it moves to the main stack, and from then on is like any other
instance.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from nvptxgen.loader.instances import (
    AppliedDefect,
    Instance,
    expand_entry,
    refuse_unused_axes,
)
from nvptxgen.loader.nodes import Text, located
from nvptxgen.loader.rules import Index, NoSuchBuiltin, apply_rules, named, selected
from nvptxgen.loader.schema import (
    Backport,
    Document,
    Generation,
    KnownDefect,
    MlirCase,
    Rule,
    Selector,
    WrittenEntry,
)
from nvptxgen.loader.vocabulary import Vocabulary, identifier
from nvptxgen.model.entry import DEFAULT_FAMILY
from nvptxgen.model.errors import Location, UserError, unknown
from nvptxgen.model.globs import alternatives, glob_regex
from nvptxgen.model.stages import Stage

MAX_BUILTINS = 50_000


class Stack:
    def __init__(
        self,
        vocabulary: Vocabulary,
        library: "Callable[[], Stack] | None" = None,
        is_of: Callable[[Instance, Generation], bool] = lambda *_: False,
        release: Callable[[Text], Sequence[Instance]] = lambda _: (),
    ) -> None:
        """Starts with no layer.

        `library` reads the library's stack. `is_of` says whether an instance belongs to a
        generation of GPUs, for `expose`. `release` gives the instances of another release, for
        `take`.
        """
        self.vocabulary = vocabulary
        self._library = library
        self._is_of = is_of
        self._release = release
        self.unmodelled: dict[str, str] = {}
        self.instances: list[Instance] = []
        self.dropped: list[Instance] = []
        """The instances that a layer has removed or replaced."""
        self.titles: dict[str, str] = {}
        self.removed: dict[str, Location] = {}
        self.removed_by_overlays: set[str] = set()
        self.defect_names: set[str] = set()
        self.atomic_defects: dict[Text, KnownDefect] = {}
        """The defects of LLVM's atomic operations, kept here because those have no instances."""
        self._fixed: set[str] = set()
        self._has_overlay = False

    @cached_property
    def library(self) -> "Stack":
        """The intrinsics that only the back end has. They are many, so they are read on demand."""
        return self._library() if self._library else Stack(self.vocabulary)

    @cached_property
    def names_in_release(self) -> set[str]:
        """The names of all entries but those that overlays have added."""
        released = [each for each in self.instances if each.released]
        return {each.name for each in (*released, *self.library.instances)}

    @property
    def has_read_library(self) -> bool:
        return "library" in vars(self)

    def take_layers_of(self, other: "Stack") -> None:
        """Makes this empty stack a copy of another, which has not read its library."""
        for name, value in vars(other).items():
            if isinstance(value, list | dict | set):
                setattr(self, name, value.copy())
        self.instances = [instance.copy() for instance in other.instances]

    def _borrow(self, instances: Sequence[Instance]) -> None:
        """Moves instances from the library to this stack, dropping any whose name is taken here."""
        taken = {instance.name for instance in instances}
        self.library.instances = [
            instance for instance in self.library.instances if instance.name not in taken
        ]
        taken -= {instance.name for instance in self.instances}
        for instance in instances:
            instance.released = len(instance.applied)
            if instance.name in taken:
                self.instances.append(instance)

    def _borrow_named(self, patterns: Iterable[Text], *, hidden: bool = False) -> None:
        """Borrows the library's instances that these patterns name, by entry or by family.

        A glob is tried on the library only if it matches nothing in this stack. With `hidden`, a
        match in this stack counts only if that instance is not in the builtin table.
        """
        if not (patterns := list(patterns)):
            return
        index = Index(
            [instance for instance in self.instances if not (hidden and instance.is_exposed)]
        )
        for pattern in patterns:
            if pattern in self.titles:
                continue
            with located(pattern.at):
                globs = alternatives(pattern)
            for glob in globs:
                if glob not in index.places and not any(index.globbed(glob)):
                    matches = glob_regex(glob).fullmatch
                    self._borrow(
                        [i for i in self.library.instances if matches(i.name) or i.family == glob]
                    )
                    if glob in self.library.titles:
                        self.titles[glob] = self.library.titles[glob]

    def push(self, document: Document, *, is_overlay: bool = False) -> None:
        """Applies one layer, in this order: remove, take, add, expose, override, defects."""
        if is_overlay and not self._has_overlay:
            self._has_overlay = True
            for instance in self.instances:
                instance.released = len(instance.applied)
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
            exposed = [instance for item in document.take or () for instance in self._take(item)]
            exposed += self._add(document, is_overlay)
            if is_overlay:
                defects = (document.defects or {}).values()
                selectors = [
                    *overrides,
                    *(d for d in defects if d.stage != str(Stage.MEMORY_ORDER)),
                ]
                self._borrow_named(_names(selectors))
            exposed += self._expose(document.expose or [])
            for instance in exposed:
                instance.is_addition = is_overlay
            apply_rules(overrides, self.instances, self.vocabulary, overrides=True)
            self._record_defects(document)
        except NoSuchBuiltin as error:
            for name in filter(glob_regex(error.glob).fullmatch, self.removed):
                error.cause = f"{error.glob!r} matches nothing: {self.removed[name]} removes {name}"
            raise
        if (
            document.builtins
            or document.intrinsics
            or document.mlir_cases
            or any(rule.name for rule in document.override or ())
        ):
            _refuse_duplicates(self.instances)

    def _remove(self, item: Text | Selector) -> set[str]:
        if isinstance(item, Text):
            doomed = named([item], self.instances)
        else:
            found = selected(item, Index(self.instances))
            if any(condition for _, condition in found):
                raise UserError(
                    "'remove' takes whole builtins; exclude constants by 'only'", item.at
                )
            doomed = [instance for instance, _ in found]
        self.removed |= {instance.name: item.at for instance in doomed}
        self.dropped += doomed
        names = {instance.name for instance in doomed}
        self.instances = [instance for instance in self.instances if instance.name not in names]
        return names

    def _take(self, item: Backport) -> list[Instance]:
        """Backports builtins from another release, skipping those that this release has."""
        theirs = [instance for instance in self._release(item.llvm) if instance.is_exposed]
        present = {instance.name for instance in self.instances if instance.is_exposed}
        taken = [
            instance
            for instance, _ in selected(item, Index(theirs))
            if instance.name not in present
        ]
        for instance in taken:
            # This release has no such builtin, so its intrinsic has no ClangBuiltin for it.
            instance.give(item.at, clang_builtin="no")
            instance.source, instance.is_backport = item.at, True
            instance.defects = [each for each in instance.defects if each.name not in self._fixed]
        names = {instance.name for instance in taken}
        self.dropped += (instance for instance in self.instances if instance.name in names)
        self.instances = [
            *(instance for instance in self.instances if instance.name not in names),
            *taken,
        ]
        return taken

    def _add(self, document: Document, is_overlay: bool) -> list[Instance]:
        family = identifier(document.family) if document.family else DEFAULT_FAMILY
        if document.title:
            self.titles[family] = document.title
        added: list[Instance] = []
        refuse_unused_axes(document)
        sections = (document.builtins, document.intrinsics, document.wrappers)
        for section, entry in ((each, entry) for each in sections for entry in each or ()):
            instances = expand_entry(entry, family, self.vocabulary, document.defaults)
            apply_rules(entry.rules, instances, self.vocabulary)
            for instance in instances:
                instance.is_exposed_by_default = section is document.builtins
                instance.is_wrapper = section is document.wrappers
            added += instances
            if len(self.instances) + len(added) > MAX_BUILTINS:
                raise UserError(f"the spec is over the limit of {MAX_BUILTINS} builtins", entry.at)
        axis_values: dict[str, set[str]] = {}
        for instance in added:
            instance.axis_values = axis_values
            for axis, value in instance.axes.items():
                axis_values.setdefault(axis, set()).add(value)
        apply_rules(document.rules, added, self.vocabulary)
        added += (
            _module_instance(case, family, self.vocabulary) for case in document.mlir_cases or ()
        )
        for instance in added:
            instance.rename(self.vocabulary)
        self.dropped += (each for each in added if each.name in (document.superseded or ()))
        added = [instance for instance in added if instance.name not in (document.superseded or ())]
        if is_overlay:  # An overlay's builtin replaces an unexposed entry of the same name.
            names = {instance.name for instance in added if instance.is_exposed}
            self.dropped += (i for i in self.instances if not i.is_exposed and i.name in names)
            self.instances = [i for i in self.instances if i.is_exposed or i.name not in names]
        self.instances += added
        return added

    def _expose(self, items: Sequence[Text | Generation]) -> list[Instance]:
        """Adds intrinsics to the builtin table, skipping those that cannot be exposed."""
        patterns = [item for item in items if isinstance(item, Text)]
        self._borrow_named(patterns, hidden=True)
        families = [pattern for pattern in patterns if pattern in self.titles]
        globs = [pattern for pattern in patterns if pattern not in families]
        chosen = named(globs, self.instances)
        chosen += [instance for instance in self.instances if instance.family in families]
        for pattern in patterns:
            own = (
                named([pattern], chosen)
                if pattern in globs
                else [i for i in chosen if i.family == pattern]
            )
            if own and not any(each.is_exposed or each.can_be_exposed for each in own):
                cause = f"{pattern!r} names no intrinsic, so 'expose' has no effect on it"
                raise UserError(cause, pattern.at)
        for item in items:
            if isinstance(item, Generation):
                chosen += self._of_generation(item)
        instances = [instance for instance in chosen if instance.can_be_exposed]
        for instance in instances:
            instance.give(items[0].at, exposed="yes")
        return instances

    def _of_generation(self, item: Generation) -> list[Instance]:
        self.titles = self.library.titles | self.titles
        but = item.but or []

        def is_chosen(instance: Instance) -> bool:
            return (
                instance.family not in but
                and instance.can_be_exposed
                and self._is_of(instance, item)
            )

        for family in but:
            if family not in self.titles:
                raise unknown("family", family, self.titles, family.at)
        own = list(filter(is_chosen, self.instances))
        borrowed = list(filter(is_chosen, self.library.instances))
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
            self._borrow(
                [i for i in self.library.instances if any(name == d.name for d in i.defects)]
            )
            self.defect_names.add(name)
        defects = document.defects or {}
        if dropped := {*(document.fixed or ()), *defects} & self.defect_names:
            for instance in self.instances:
                instance.defects = [d for d in instance.defects if d.name not in dropped]
        self.atomic_defects = {n: d for n, d in self.atomic_defects.items() if n not in dropped}
        index = Index(self.instances)
        for name, defect in defects.items():
            self.defect_names.add(name)
            if defect.stage == str(Stage.MEMORY_ORDER):
                self.atomic_defects[name] = defect
                continue
            for instance, condition in selected(defect, index):
                instance.defects.append(AppliedDefect(name, defect, condition))


def _is_spent(rule: Rule, superseded: Sequence[Text]) -> bool:
    """Whether a rule exists to fix defects, and the overlay lists all of them as `superseded`."""
    return bool(rule.fixes) and all(name in superseded for name in rule.fixes or ())


def _names(items: Sequence[Text | Selector] | None) -> Iterator[Text]:
    for item in items or ():
        if isinstance(item, Text):
            yield item
        else:
            yield from item.match or ()


def _module_instance(case: MlirCase, family: str, vocabulary: Vocabulary) -> Instance:
    """An MLIR module as an instance, so that a layer can remove it or give it a defect by name."""
    entry = WrittenEntry()
    entry.at, entry.name, entry.mlir_module = case.at, case.name, case.module
    entry.mlir_error, entry.needs, entry.ptx = case.error, case.needs, case.ptx
    (instance,) = expand_entry(entry, family, vocabulary)
    instance.is_exposed_by_default = False
    return instance


def _refuse_duplicates(instances: Sequence[Instance]) -> None:
    seen: dict[str, Instance] = {}
    for instance in instances:
        first = seen.setdefault(instance.name, instance)
        if first is instance or (first.is_wrapper and instance.is_wrapper):
            continue
        if first.source == instance.source:
            axes = [axis for axis, value in instance.axes.items() if first.axes[axis] != value]
            cause = f"its name does not use {axes[0]!r}" if axes else "a list repeats a value"
            raise UserError(f"this row gives {instance.name} twice: {cause}", instance.source)
        raise UserError(f"{instance.name} is already defined at {first.source}", instance.source)
