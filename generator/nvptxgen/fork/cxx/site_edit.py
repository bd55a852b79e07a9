"""One edit of a tree's CodeGen or Sema, with the generated file beside it.

A `SiteEdit` is used in three steps. The planner first asks which hand-written cases are a release's
unedited code, by their fingerprints. It then calls `cut` to remove those that generated cases will
replace. Last, `finish` writes the generated file and the hook that calls it, reads both files
again, and refuses the edit if any other builtin would run different code.
"""

import re
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from nvptxgen.authorship import CODE_FORMAT
from nvptxgen.fork.cxx import adoption, helpers, hooks, invariant
from nvptxgen.fork.cxx.callees import Callees
from nvptxgen.fork.cxx.generated_file import Body, generated_cases
from nvptxgen.fork.cxx.reading import Reading
from nvptxgen.fork.cxx.sites import Site
from nvptxgen.fork.cxx.stock import StockCode, shared_functions
from nvptxgen.fork.cxx.switch import Function, Piece
from nvptxgen.fork.cxx.syntax import MENTION, fingerprint
from nvptxgen.fork.source import Conflict, Source

TO_BE_REMOVED = "is to be removed; first"


class SiteEdit:
    def __init__(
        self,
        site: Site,
        source: Source,
        stock: StockCode,
        former_places: Iterable[Path] = (),
        shared_code: Sequence[Path] = (),
    ) -> None:
        """`former_places` are other folders that the generated file may have been left in.

        `shared_code` are the other files that define functions for the cases to call.
        """
        self.site, self.source, self._stock = site, source, stock
        self._shared_code = shared_code
        self.generated_path = source.path.with_name(site.generated_file)
        self._stranded = [folder / site.generated_file for folder in former_places]
        present = generated_cases(Source(self.generated_path), site)
        self.before = Reading(site, Source(source.path, source.text), present)
        self.after = self.before
        self.old_cases: dict[str, Body] = {}
        """The cases of the generated file before this edit, in its present or a former folder."""
        for path in self._stranded:
            self.old_cases |= generated_cases(Source(path), site)
        self.old_cases |= present
        self.adopted: set[str] = set()
        """The builtins whose hand-written cases this edit has cut."""
        self.bypassed: set[str] = set()
        """The functions that the cut cases called, and that other targets use too."""

    @property
    def has_generated_code(self) -> bool:
        paths = (self.generated_path, *self._stranded)
        return hooks.is_hooked(self.before.source) or any(map(Path.exists, paths))

    @property
    def is_changed(self) -> bool:
        return self.after is not self.before

    @property
    def is_discarded(self) -> bool:
        return Source(self.generated_path).is_discarded

    @cached_property
    def is_from_older_release(self) -> bool:
        """Whether an older nvptxgen wrote the generated file."""
        regions = (
            Source(path).regions().get("file") for path in (self.generated_path, *self._stranded)
        )
        return any(region and region.format != CODE_FORMAT for region in regions)

    @cached_property
    def function(self) -> Function | None:
        return Function.find(self.before.source, self.site.function)

    @property
    def cases(self) -> list[Piece]:
        return [case for case in self.function.cases if case.names] if self.function else []

    def releases_of(self, case: Piece) -> set[int]:
        """The releases that have exactly this case, and exactly the helpers that it uses."""
        assert self.function, "it has cases"
        if not case.is_apart:
            return set()
        return self._stock.releases_with(self.function.fingerprint(case))

    @cached_property
    def _callees(self) -> Callees:
        assert self.function, "it has cases"
        return Callees([self.function.source, *map(Source, self._shared_code)])

    def edited_callee(self, case: Piece) -> str | None:
        """The name of a function that a case shares with other targets, if the fork edited one.

        Generated code does not call such a function, so adopting the case would undo the edit.
        """
        assert self.function, "it has cases"
        for name, definition in shared_functions(self.function, case, self._callees).items():
            if definition and not self._stock.has(definition):
                return name
            if not definition and self._shared_code and self._stock.has_shared_function(name):
                return name  # The function has moved to a file that is not read.
        return None

    def why_not_stock(self, case: Piece) -> str | None:
        """Why a case cannot be treated as a release's unedited code, or None if it can."""
        if not case.is_apart:
            return "it adjoins an #if or a macro's label, or control runs into it or out of it"
        if not self.releases_of(case):
            return "it or a helper of it is not as in any release"
        if callee := self.edited_callee(case):
            return f"it calls {callee}, which is not as in any release"
        return None

    def releases_of_remnant(self, case: Piece) -> set[int]:
        """Like `releases_of`, for a case that a merge brought back without some of its helpers."""
        assert self.function, "it has cases"
        pieces = [case, *self.function.used_by(case.code)]
        present = {name for helper in pieces[1:] for name in helper.names}
        words = {word for piece in pieces for word in piece.words} - present
        lacking = [word for word in words if word.isidentifier() and self._stock.has_helper(word)]
        if not case.is_apart or not lacking or len(self._undefined(lacking)) < len(lacking):
            return set()
        return self._stock.releases_with(*(fingerprint(piece.code) for piece in pieces))

    def releases_of_body(self, case: Piece) -> set[int]:
        """Like `releases_of`, but ignores the labels, which nvptxgen's first release rewrote."""
        return self._stock.releases_with(fingerprint(case.body)) if case.is_apart else set()

    def cut(self, cases: Sequence[Piece]) -> None:
        """Cuts these cases out. Call it at most once, and before anything else edits the source."""
        if not self.function:
            return
        if pieces := [*cases, *adoption.unused_helpers(self.function, cases, self._stock)]:
            adoption.cut(self.source, self.site.function, pieces, self._stock)
            self.adopted = {name for case in cases for name in case.names}
            called = (shared_functions(self.function, case, self._callees) for case in cases)
            self.bypassed = {name for each in called for name in each if each[name]}

    def definition(self, name: str) -> str:
        """The code of a function that the cases may share with other targets."""
        return self._callees.definition(name) if self.function else ""

    def unused_edited_helpers(self) -> list[str]:
        """The release's helpers that someone has edited, and that no case calls any more."""
        if not (self.has_generated_code and self.function):
            return []
        edited = [
            name
            for helper in self.function.helpers
            for name in helper.names
            if self._stock.has_helper(name) and not self._stock.has(helper.code)
        ]
        return [name for name in edited if len(re.findall(rf"\b{name}\b", self.source.bare)) == 1]

    def unreached(self, builtins: Collection[str]) -> set[str]:
        """The builtins for which hand-written code always returns before a generated case runs."""
        if not (named := self.before.named.intersection(builtins) - self.adopted):
            return set()
        trial = Source(self.source.path, self.source.text)
        hooks.hook(trial, self.site, adopted=False)
        reading = Reading(self.site, trial, {})
        return {name for name in named if not reading.reaches_call(name)}

    def refuse_uses(self, removed: Container[str], why: str = TO_BE_REMOVED) -> None:
        if not removed:
            return
        for use in MENTION.finditer(self.site.expanded(self.source.outside_regions()).code):
            if use[1] in removed:
                cause = f"{use[1]} {why} remove its uses, such as this one"
                raise Conflict(cause, self.before.location(use[1]))

    def finish(
        self, cases: Mapping[str, Body], text: Callable[[], str], *, adopted: bool
    ) -> list[Source]:
        """Writes the generated file and its hook, and checks the result with `invariant.py`."""
        is_wanted = bool(cases) or adopted
        if not is_wanted and self.has_generated_code:
            is_wanted = hooks.needs_hook(self.source, self.site)
        if is_wanted:
            hooks.hook(self.source, self.site, adopted=adopted)
        else:
            hooks.unhook(self.source)
        generated = Source.generated(self.generated_path, text() if is_wanted else "")
        if generated.is_changed or self.source.text != self.before.source.text:
            self.after = Reading(self.site, self.source, generated_cases(generated, self.site))
            invariant.hold(self.before, self.after, self.adopted)
        return [self.source, generated, *(Source.generated(path, "") for path in self._stranded)]

    def refuse_undefined_helpers(self, known: Container[str]) -> None:
        """Refuses code that calls a helper which is no longer defined.

        Only a release's helpers are looked for, and those in `known`, which come from the lock.
        """
        used = helpers.names_in_use(self.after)
        names = [name for name in used if name in known or self._stock.has_helper(name)]
        for name in helpers.undefined(self.source, names, self._folder):
            use = re.search(rf"\b{name}\b", self.before.source.code)
            raise Conflict(
                f"{name} is in use, and is defined nowhere; restore it, or take upstream's whole "
                "file and run sync again",
                self.before.source.location(use.start() if use else 0),
            )

    @property
    def _folder(self) -> Path:
        folders = [self.generated_path.parent, *(path.parent for path in self._stranded)]
        return min(folders, key=lambda folder: len(folder.parts))

    def _undefined(self, names: Iterable[str]) -> list[str]:
        return helpers.undefined(self.before.source, names, self._folder)
