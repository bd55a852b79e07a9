"""Decides which builtins a tree's generated CodeGen has a case for, and plans the edit.

A builtin gets a generated case if an overlay adds it or changes its lowering, or if its
hand-written case was adopted. A ClangBuiltin gets none, since clang calls its intrinsic before it
reaches the switch.

Hand-written code runs before generated code, so an overlay's lowering takes effect only once the
hand-written case is gone. A release's unedited case is therefore cut. A case that the fork edited
is never cut, and is a conflict if it would defeat the overlay.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

from nvptxgen.authorship import case_checksum
from nvptxgen.emit.cxx import codegen
from nvptxgen.emit.cxx.layout import Case
from nvptxgen.fork.cxx import hooks
from nvptxgen.fork.cxx.generated_file import Body
from nvptxgen.fork.cxx.lowerings import body_of
from nvptxgen.fork.cxx.reading import Handler
from nvptxgen.fork.cxx.site_edit import SiteEdit
from nvptxgen.fork.cxx.sites import CODEGEN
from nvptxgen.fork.cxx.switch import Piece
from nvptxgen.fork.cxx.syntax import find_function
from nvptxgen.fork.cxx.upgrade import take_back
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.code_context import COMMAND, WHOLLY_ADOPTED_FROM, CodeContext
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import DEFAULT_FAMILY
from nvptxgen.model.release import Model
from nvptxgen.verdict import Excuse, Unexamined


class CodeGenPlan:
    def __init__(self, context: CodeContext) -> None:
        self._context, self._lowerings = context, context.lowerings
        self.edit: SiteEdit | None = None
        self.is_adopted = False
        self.digests: dict[str, str] = {}
        """The digest of each case that the model gives."""
        self._others: list[Source] = []
        self._from_first_release: set[str] = set()
        tree = context.tree
        if not (path := tree.codegen):
            return
        source, places = Source(path), tree.codegen_places
        for place in places:
            other = source if place == path else Source(place)
            obsolete, names = take_back(other)
            self._from_first_release |= names
            self._others += obsolete
            if other is not source:
                _refuse_second_function(other, source)
                hooks.unhook(other)
                self._others.append(other)
        folders = [place.parent for place in places if place != path]
        self.edit = SiteEdit(CODEGEN, source, context.stock_code, folders, tree.shared_codegen)

    @cached_property
    def was_adopted(self) -> bool:
        """Whether the tree was adopted before this run.

        The user ends adoption by restoring upstream's file, and deleting the generated one.
        """
        if not (self.edit and self.edit.has_generated_code):
            return False
        if self._context.memory:
            return self._context.memory.is_adopted
        # An older lock does not record adoption, so infer it from the generated cases. Their mere
        # presence proves nothing, since a patch or the first release of nvptxgen adopts only a few.
        model = self._context.former or self._context.model
        adoptable = [b for b in model.builtins if _is_adoptable(b, model) and not b.is_overlaid]
        generated = [builtin for builtin in adoptable if builtin.name in self.edit.old_cases]
        return 2 * len(generated) > len(adoptable) or (
            "adopted" in self.edit.source.regions() and any(b.wmma_role for b in generated)
        )

    def sources(self, *, adopting: bool, only: Collection[str] | None) -> list[Source]:
        context, edit = self._context, self.edit
        if not edit:
            if adopting:
                raise Conflict(f"{context.tree.root} has no lib/CodeGen/CGBuiltin.cpp to adopt")
            context.note_no_file("CodeGen", [builtin.name for builtin in self._asked_for()])
            return []
        is_whole = self.was_adopted or (adopting and only is None)
        self._adopt(edit, is_whole=is_whole, only=only if adopting else None, explains=adopting)
        self.is_adopted = is_whole and bool(edit.adopted or self._taken(edit) or not edit.cases)
        edit.refuse_uses(context.removed)
        cases = self._cases(edit, restoring=adopting)

        def text() -> str:
            return codegen.text_of_cases(context.model, cases.values(), context.api(), COMMAND)

        bodies = {name: case.body for name, case in cases.items()}
        return [*edit.finish(bodies, text, adopted=self.is_adopted), *self._others]

    def _taken(self, edit: SiteEdit) -> set[str]:
        """The builtins that had a generated case before this run."""
        taken = {*edit.old_cases, *self._from_first_release}
        if self._context.memory and edit.has_generated_code:
            taken.update(self._context.memory.cases)
        return taken

    def _adopt(
        self, edit: SiteEdit, *, is_whole: bool, only: Collection[str] | None, explains: bool
    ) -> None:
        """Cuts the hand-written cases that generated ones replace.

        Two kinds are cut without `--adopt`: the case of a builtin whose lowering an overlay
        changes, and a case that was adopted before and that a merge has brought back.
        """
        context = self._context
        taken = {name for name in self._taken(edit) if name in context.released}
        named = self._overridden.union(only or ())
        if not (is_whole or named or taken):
            return
        gone, kept = list[Piece](), list[Piece]()
        for case in edit.cases:
            present = [name for name in case.names if name not in context.removed]
            is_named = not named.isdisjoint(case.names)
            is_taken = bool(taken.intersection(case.names)) and all(
                name in taken or name not in context.released for name in present
            )
            if not (is_whole or is_named or is_taken):
                continue
            if self._replace(edit, case, present, is_taken):
                gone.append(case)
            else:
                kept.append(case)
        edit.cut(gone)
        if gone:
            context.changes.append(
                f"replace {len(edit.adopted)} hand-written cases of {CODEGEN.function}"
            )
        if explains:
            context.note_kept(edit, kept)

    def _replace(self, edit: SiteEdit, case: Piece, names: list[str], is_taken: bool) -> bool:
        """Whether a case is a release's unedited code, and generated code can replace it.

        If so, this also records the release from which each builtin's lowering is to be taken.
        """
        releases = edit.releases_of(case)
        if not releases and self._from_first_release.issuperset(case.names):
            releases = edit.releases_of_body(case)
        if not releases and is_taken:
            releases = edit.releases_of_remnant(case)
        if not releases or (edit.edited_callee(case) and not self._were_generated(names)):
            return False
        origins = {}
        is_overridden = self._overridden.issuperset(names)
        for name in names:
            found = self._lowerings.replacing(name, releases)
            if not found or not (is_overridden or _is_in_scope(found[0], self._context.model)):
                return False
            origins[name] = found[1]
        for name, origin in origins.items():
            self._lowerings.origins.pop(name, None)
            if origin:
                self._lowerings.origins[name] = origin
        return True

    def _were_generated(self, names: Collection[str]) -> bool:
        """Whether the lock says that generated cases alone lowered these, and so no helper did."""
        remembered = self._context.memory.lowerings if self._context.memory else {}
        return all(remembered.get(name) is Handler.GENERATED for name in names)

    def _is_changed(self, builtin: Builtin) -> bool:
        released = self._context.released.get(builtin.name)
        return builtin.is_overridden and body_of(builtin) != body_of(released)

    @cached_property
    def _overridden(self) -> set[str]:
        """The release's builtins to which an overlay gives a lowering that can be generated."""
        builtins = self._context.model.builtins
        return {each.name for each in builtins if each.is_lowerable and self._is_changed(each)}

    def _is_asked_for(self, builtin: Builtin) -> bool:
        """Whether an overlay adds a builtin, changes its lowering, or makes it need a case."""
        if builtin.name in self._context.added or self._is_changed(builtin):
            return True
        if builtin.is_addition:  # Its table entry is hand-written, and its case may be too.
            return bool(self.edit and builtin.name not in self.edit.before.named)
        released = self._context.released.get(builtin.name)
        if not released or released.needs_codegen or not builtin.needs_codegen:
            return False
        return not (builtin.is_overridden and builtin.is_direct)

    def _asked_for(self) -> Iterator[Builtin]:
        for builtin in self._context.model.builtins:
            if builtin.is_lowerable and self._is_asked_for(builtin):
                self._lowerings.fitted(builtin)
                is_changed = self._is_changed(builtin)
                if not self._lowerings.is_clang_builtin(builtin, is_changed=is_changed):
                    yield builtin

    def _wanted(self, edit: SiteEdit, *, restoring: bool) -> Iterator[Builtin]:
        """The builtins that should have a generated case, because of an overlay or adoption."""
        context, lowerings = self._context, self._lowerings
        taken = self._taken(edit) | edit.adopted
        for name in dict.fromkeys((*lowerings.of_model, *sorted(lowerings.origins))):
            if not (builtin := lowerings.chosen(name)):
                continue
            if not builtin.is_lowerable:
                if name in context.added and edit.before.handler(name) is not Handler.BY_HAND:
                    context.notes.append(f"lower {name} by hand; the spec gives it no lowering")
                continue
            if name in taken:
                is_wanted = builtin.needs_codegen or builtin.is_direct
            elif self.is_adopted and builtin.is_direct:
                is_wanted = restoring and _is_in_scope(builtin, context.model)
                is_wanted = is_wanted and name not in edit.before.named and lowerings.fits(builtin)
            else:
                is_wanted = self.is_adopted and _is_adoptable(builtin, context.model)
            if not (is_wanted or self._is_asked_for(builtin)):
                continue
            if not lowerings.is_clang_builtin(builtin, is_changed=self._is_changed(builtin)):
                yield builtin

    def _cases(self, edit: SiteEdit, *, restoring: bool) -> dict[str, Case]:
        context = self._context
        kept = context.cases_changed_in_tree(
            edit,
            context.memory.cases if context.memory else {},
            lambda builtin, _: body_of(builtin),
            lambda b: b.is_overridden or b.is_custom or b.name in context.added,
        )
        self._refuse_unknown_intrinsics(edit, kept)
        wanted = list(self._wanted(edit, restoring=restoring))
        unreached = edit.unreached([builtin.name for builtin in wanted])
        cases: dict[str, Case] = {}
        for builtin in wanted:
            if builtin.name in unreached and not self._is_worth_a_case(edit, builtin):
                continue
            body = codegen.case_body(self._lowerings.fitted(builtin))
            cases[builtin.name] = Case(builtin.name, builtin.family, body)
        self.digests = {name: case_checksum(case.body) for name, case in cases.items()}
        for name, kept_body in kept.items():
            family = cases[name].family if name in cases else DEFAULT_FAMILY
            cases[name] = Case(name, family, kept_body)
        return cases

    def _is_worth_a_case(self, edit: SiteEdit, builtin: Builtin) -> bool:
        """Whether to generate a case for a builtin whose hand-written code always returns first.

        Such a case never runs but must still compile, so it is generated only if it is known to fit
        the tree's intrinsics. Raises if the hand-written code defeats an overlay's lowering.
        """
        context, name = self._context, builtin.name
        remembered = context.memory.lowerings.get(name) if context.memory else None
        # The first release of nvptxgen deliberately lowered an added WMMA builtin through the
        # tree's hand-written case.
        was_by_hand = remembered is Handler.BY_HAND or name in self._from_first_release
        if self._is_changed(builtin) or (name in context.added and not was_by_hand):
            self._refuse_unless_described(edit, builtin)
        elif name in context.added:
            at = edit.before.location(name)
            cause = f"its hand-written case ({at.file}:{at.line}) wins over the overlay's lowering"
            context.unexamined.append(Unexamined(name, cause, Excuse.OUT_OF_SCOPE))
        is_proven = self.is_adopted and self._lowerings.intrinsics is not None
        return (is_proven or builtin.name in edit.old_cases) and self._lowerings.fits(builtin)

    def _refuse_unless_described(self, edit: SiteEdit, builtin: Builtin) -> None:
        """Refuses an overlay's lowering if a hand-written case would run in its place.

        The case is accepted if the overlay names new intrinsics, and the case uses all of them.
        """
        released = self._context.released.get(builtin.name)
        new = {variant.enum for variant in builtin.variants}
        if released:
            new -= {variant.enum for variant in released.variants}
        code = " ".join(step.text for step in edit.before.own_steps(builtin.name))
        if new and all(re.search(rf"::{enum}\b", code) for enum in new):
            return
        case = next((case for case in edit.cases if builtin.name in case.names), None)
        why = (case and edit.why_not_stock(case)) or "generated code cannot replace all of it"
        raise Conflict(
            f"an overlay gives {builtin.name} a lowering, and this case would win over it. The "
            f"case stays, since {why}; delete its label, or say 'kind: custom'",
            edit.before.location(builtin.name),
        )

    def _refuse_unknown_intrinsics(self, edit: SiteEdit, cases: Mapping[str, Body]) -> None:
        if not cases or self._lowerings.intrinsics is None:
            return
        known = {intrinsic.enum for intrinsic in self._lowerings.intrinsics.values()}
        for name, body in cases.items():
            for enum in set(re.findall(r"Intrinsic::\s*(\w+)", " ".join(body))) - known:
                raise Conflict(
                    f"the case of {name} in {CODEGEN.generated_file} calls {enum}, which this tree "
                    "no longer has; give its lowering in an overlay, or set that file's checksum "
                    "to 'none' to have the release's",
                    edit.source.location(0),
                )


def _refuse_second_function(other: Source, source: Source) -> None:
    if f"::{CODEGEN.function}" in other.text and (found := find_function(other, CODEGEN.function)):
        raise Conflict(
            f"{CODEGEN.function} is defined here and in {source.location(0).file}; "
            "move your own cases to the one that upstream now has, and delete the other",
            other.location(found[0]),
        )


def _is_in_scope(builtin: Builtin, model: Model) -> bool:
    return model.release.number >= WHOLLY_ADOPTED_FROM or bool(builtin.wmma_role)


def _is_adoptable(builtin: Builtin, model: Model) -> bool:
    return builtin.needs_codegen and _is_in_scope(builtin, model)
