"""Chooses each builtin's lowering for one tree, from whichever known release fits that tree.

A tree that lies between two releases lowers some builtins as the older one does, and others as the
newer. Generating them all from one release would change the tree's behaviour, or call intrinsics
that it lacks. So where no overlay gives a builtin's lowering, the lowering is taken from the
nearest release whose case the tree had, and whose intrinsics the tree has.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from nvptxgen.emit.cxx.codegen import case_body
from nvptxgen.fork.source import Conflict
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.ctype import Prototype
from nvptxgen.model.errors import UserError
from nvptxgen.model.intrinsic import IntrinsicRecord, Intrinsics, fitted
from nvptxgen.model.lowering import plain_call
from nvptxgen.model.new_intrinsic import only_calls_its_intrinsic
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Stage


def body_of(builtin: Builtin | None) -> list[str] | None:
    return case_body(builtin) if builtin and builtin.is_lowerable else None


class Lowerings:
    def __init__(
        self,
        folder: SpecFolder,
        model: Model,
        rows: Mapping[str, TableRow],
        intrinsics: Intrinsics | None,
        origins: Mapping[str, int],
    ) -> None:
        self._folder, self._base, self._rows = folder, model.release.number, rows
        self.intrinsics = intrinsics
        self.of_model = {builtin.name: builtin for builtin in model.builtins}
        self.origins = {name: n for name, n in origins.items() if n in folder.releases}
        """For each builtin whose lowering is from another release than the base, that release."""
        self._releases: dict[int, dict[str, Builtin]] = {}

    @cached_property
    def claims(self) -> dict[str, IntrinsicRecord]:
        """For each builtin that a ClangBuiltin lowers, the intrinsic that names it."""
        return {each.builtin: each for each in (self.intrinsics or {}).values() if each.builtin}

    def chosen(self, name: str) -> Builtin | None:
        """A builtin's entry: the model's, or another release's if `origins` names one."""
        if name in self.origins and not self._is_spoken_for(name):
            return self._in_release(self.origins[name], name) or self.of_model.get(name)
        return self.of_model.get(name)

    def _is_spoken_for(self, name: str) -> bool:
        """Whether an overlay gives the builtin's lowering, or says that it is hand-written."""
        builtin = self.of_model.get(name)
        return bool(builtin and (builtin.is_overlaid or builtin.is_custom))

    def _in_release(self, number: int, name: str) -> Builtin | None:
        """A release's builtin of this name, if it can be lowered and has the tree's prototype."""
        if number not in self._releases:
            builtins = self._folder.model(number, (), BUILTINS).builtins
            self._releases[number] = {builtin.name: builtin for builtin in builtins}
        builtin = self._releases[number].get(name)
        return builtin if builtin and builtin.is_lowerable and self._has_row(builtin) else None

    def _has_row(self, builtin: Builtin) -> bool:
        row = self._rows.get(builtin.name)
        if not row or row.type == builtin.row.type:
            return bool(row)
        return Prototype.parse(row.type).tablegen == builtin.prototype.tablegen

    def _nearest_first(self, releases: Iterable[int]) -> list[int]:
        known = (number for number in releases if number in self._folder.releases)
        return sorted(known, key=lambda number: (abs(number - self._base), -number))

    def replacing(self, name: str, releases: Iterable[int]) -> tuple[Builtin, int | None] | None:
        """The entry from which to generate a builtin's case, in place of its hand-written one.

        `releases` are the releases whose stock code matches the hand-written case. The result is
        the entry with the release that it comes from, or with None if it is the model's own entry.
        The whole result is None if no entry fits the tree.
        """
        ours = self.of_model.get(name)
        is_usable = bool(ours and ours.is_lowerable and self._has_row(ours))
        if self._is_spoken_for(name):
            return (ours, None) if ours and is_usable else None
        for number in self._nearest_first(releases):
            if ours and is_usable and number == self._base and self.fits(ours):
                return ours, None
            theirs = self._in_release(number, name)
            if theirs and self.fits(theirs):
                if ours and is_usable and body_of(ours) == body_of(theirs):
                    return ours, None
                return theirs, number
        return None

    def fits(self, builtin: Builtin) -> bool:
        try:
            self._fitted(builtin)
        except UserError:
            return False
        return True

    def _fitted(self, builtin: Builtin) -> Builtin:
        is_known_misfit = any(defect.stage is Stage.IR for defect in builtin.variants[0].defects)
        if self.intrinsics is None or (is_known_misfit and not builtin.is_overlaid):
            return builtin
        return fitted(builtin, self.intrinsics)

    def fitted(self, builtin: Builtin) -> Builtin:
        """The builtin, checked against the tree's intrinsics and completed from them.

        If the model's entry does not fit them, the nearest release's entry that does is used.
        """
        try:
            return self._fitted(builtin)
        except UserError:
            for number, other in self._alternatives(builtin.name):
                self.origins[builtin.name] = number
                return self._fitted(other)
            raise

    def _alternatives(self, name: str) -> Iterator[tuple[int, Builtin]]:
        if self._is_spoken_for(name):
            return
        for number in self._nearest_first(self._folder.releases):
            if (other := self._in_release(number, name)) and self.fits(other):
                yield number, other

    def is_clang_builtin(self, builtin: Builtin, *, is_changed: bool) -> bool:
        """Whether a builtin is a ClangBuiltin, which clang looks for before it reaches any case.

        Raises if the ClangBuiltin would be called in place of the lowering that an overlay gives.
        """
        if self.intrinsics is None:
            if builtin.is_direct and is_changed:
                raise Conflict(
                    f"{builtin.name} is a ClangBuiltin in LLVM {self._base}, so this override "
                    "would have no effect; remove that from IntrinsicsNVVM.td, and add "
                    "'clang-builtin: no'",
                    builtin.variants[0].source or builtin.source,
                )
            return builtin.is_direct
        if not (claim := self.claims.get(builtin.name)):
            return False
        if builtin.is_overlaid:
            call = plain_call(builtin.params, builtin.returns)
            variants = self._fitted(builtin).variants
            is_plain = all(v.lowering == call for v in variants)
            is_plain = is_plain or only_calls_its_intrinsic(builtin)
            if not is_plain or any(v.intrinsic != claim.name for v in variants):
                cause = f"{builtin.name} is a ClangBuiltin of {claim.name}, which clang would call"
                remedy = "in place of what the model says; remove that here"
                raise Conflict(f"{cause} {remedy}", claim.source)
        return True
