"""Decides which builtins a tree's generated CodeGen and Sema serve, and plans those files."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from nvptxgen.emit import codegen, sema
from nvptxgen.files import display_path
from nvptxgen.fork import hooks
from nvptxgen.fork.adoption import adopt, read_fingerprints
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.switch import MENTION, Piece
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.upgrade import take_back
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.intrinsic import Intrinsic, Intrinsics, fitted
from nvptxgen.model.lowering import plain_call
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Stage
from nvptxgen.toolchain.tools import Tools

COMMAND = "nvptxgen sync"
WHOLLY_ADOPTED_FROM = 19
"""Before it, only the WMMA cases are adopted: no plugin can hold the others against stock."""


def _hand_written(source: Source) -> dict[str, int]:
    """The builtins that people's code names, each with its offset."""
    return {match[1]: match.start() for match in MENTION.finditer(source.outside_regions().code)}


def _cases(builtin: Builtin | None) -> list[str] | None:
    return codegen.case_body(builtin) if builtin and builtin.is_lowerable else None


@dataclass
class CodePlan:
    tree: Tree
    tools: Tools
    folder: SpecFolder
    model: Model
    """Its builtins are those that the tree's table is to have."""
    stock: Model
    release: int
    added: Collection[str]
    removed: Sequence[str]
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def _released(self) -> dict[str, Builtin]:
        return {builtin.name: builtin for builtin in self.stock.builtins}

    @cached_property
    def _intrinsics(self) -> Intrinsics | None:
        try:
            return self.tree.intrinsics(self.tools)
        except UserError as error:
            self.notes.append(f"the lowerings are not held against their intrinsics: {error.cause}")
            return None

    @cached_property
    def _claims(self) -> dict[str | None, Intrinsic]:
        return {intrinsic.builtin: intrinsic for intrinsic in (self._intrinsics or {}).values()}

    def sources(self, *, adopting: bool, only: Collection[str] | None = None) -> list[Source]:
        """`only` limits adoption to the CodeGen cases of some builtins."""
        if not (path := self.tree.codegen):
            if adopting:
                raise Conflict(f"{self.tree.root} has no lib/CodeGen/CGBuiltin.cpp to adopt")
            self._note_no_file("CodeGen", self._lowered(None, adopted=False))
            return self._sema(adopting=False)
        source = Source(path)
        obsolete, regenerated = take_back(source)
        adopting |= bool(regenerated)
        is_adopted = hooks.is_adopted(source)
        if adopting:
            is_adopted |= self._adopt(
                source, hooks.CODEGEN, partial(self._can_go, only), regenerated
            )
        self._refuse_uses_of_removed(source)
        builtins = self._lowered(source, adopted=is_adopted)
        text = codegen.codegen_text(self.model, builtins, self.release, COMMAND) if builtins else ""
        own = self._hooked(source, hooks.CODEGEN, text, adopted=is_adopted)
        return [*own, *obsolete, *self._sema(adopting=adopting and is_adopted and only is None)]

    def _sema(self, *, adopting: bool) -> list[Source]:
        release, source = self.model.release, Source(path) if (path := self.tree.sema) else None
        is_adopted = bool(source and hooks.is_adopted(source))
        if source and adopting and self.release >= WHOLLY_ADOPTED_FROM:
            self._adopt(source, hooks.SEMA, lambda case: True)
            is_adopted = True
        written = _hand_written(source) if source else {}
        builtins = [
            builtin
            for builtin in sema.checked(self.model.builtins, release)
            if builtin.name not in written
            and (
                is_adopted
                or builtin.name in self.added
                or (builtin.is_checked and not builtin.is_custom)
            )
        ]
        if not source:
            self._note_no_file("Sema", builtins)
            return []
        self._refuse_uses_of_removed(source)
        text = (
            sema.sema_text(builtins, release, self.release, COMMAND)
            if builtins or is_adopted
            else ""
        )
        return self._hooked(source, hooks.SEMA, text, adopted=is_adopted)

    def _note_no_file(self, part: str, builtins: Sequence[Builtin]) -> None:
        if builtins:
            self.notes.append(
                f"this tree has no lib/{part} for NVPTX, which {builtins[0].name} needs"
            )

    def _hooked(
        self, source: Source, site: hooks.Site, text: str, *, adopted: bool
    ) -> list[Source]:
        if text:
            hooks.hook(source, site, adopted=adopted)
        else:
            hooks.unhook(source)
        return [source, Source.generated(source.path.with_name(site.file), text)]

    def _adopt(
        self,
        source: Source,
        site: hooks.Site,
        can_go: Callable[[Piece], bool],
        regenerated: Collection[str] = (),
    ) -> bool:
        number, path = self.folder.stock_code(self.model.release.number)
        # Another release's case is as good as this one's where the two lower alike.
        theirs = self._released
        if number != self.model.release.number:
            theirs = {builtin.name: builtin for builtin in self.folder.model(number).builtins}

        def is_covered(case: Piece) -> bool:
            alike = (
                _cases(theirs.get(name)) == _cases(self._released.get(name)) for name in case.names
            )
            return all(alike) and can_go(case)

        saved = Source(source.path)
        hooks.unhook(source)
        gone, foreign = adopt(
            source, site.function, read_fingerprints(path), is_covered, regenerated
        )
        if gone:
            count = sum(len(case.names) for case in gone)
            self.changes.append(f"replace {count} hand-written cases of {site.function}")
        for case in foreign:
            at = saved.location(max(saved.code.rfind(f"BI{case.names[0]}:"), 0))
            more = f" and {len(case.names) - 1} more" * (len(case.names) > 1)
            cause = f"it or a helper of it is not as in LLVM {number}"
            self.notes.append(
                f"{at.file}:{at.line}: kept the case of {case.names[0]}{more}: {cause}"
            )
        named = {name for case in foreign for name in case.names}
        if rest := _hand_written(source).keys() - named:
            self.notes.append(
                f"{display_path(source.path)}: kept the code of {min(rest)} and "
                f"{len(rest) - 1} more builtins, since generated code cannot take its place"
            )
        return bool(gone)

    @cached_property
    def _present(self) -> dict[str, Builtin]:
        return {builtin.name: builtin for builtin in self.model.builtins}

    def _can_go(self, only: Collection[str] | None, case: Piece) -> bool:
        if only is not None and not any(name in only for name in case.names):
            return False
        builtins = [self._present.get(name) for name in case.names if name not in self.removed]
        is_early = self.release < WHOLLY_ADOPTED_FROM
        return all(b and b.is_lowerable and (b.wmma_role or not is_early) for b in builtins)

    def _refuse_uses_of_removed(self, source: Source) -> None:
        for name in _hand_written(source).keys() & set(self.removed):
            saved = Source(source.path)
            use = re.search(rf"\bBI{name}\b", saved.code)
            at = saved.location(use.start() if use else 0)
            raise Conflict(f"{name} is to be removed; first remove its uses, such as this one", at)

    def _lowered(self, source: Source | None, *, adopted: bool) -> list[Builtin]:
        """The builtins that need a generated case, each fitted to its intrinsic."""
        written, found = _hand_written(source) if source else {}, []
        for builtin in self.model.builtins:
            name, stock = builtin.name, self._released.get(builtin.name)
            is_new = name in self.added or bool(
                stock and builtin.needs_codegen > stock.needs_codegen
            )
            is_changed = builtin.is_overridden and _cases(builtin) != _cases(stock)
            is_new &= not builtin.is_overridden or is_changed or not builtin.is_direct
            if not builtin.is_lowerable:
                if is_new and name not in written:
                    self.notes.append(f"lower {name} by hand; the spec gives it no lowering")
            elif name in written:
                if source and is_changed:
                    self._refuse_unless_described(builtin, source, written[name])
            elif is_new or is_changed or (adopted and builtin.needs_codegen):
                builtin = self._fitted(builtin)
                found += [builtin] * (not self._is_direct(builtin, is_changed=is_changed))
        return found

    def _fitted(self, builtin: Builtin) -> Builtin:
        is_known_misfit = any(defect.stage is Stage.IR for defect in builtin.variants[0].defects)
        if self._intrinsics is None or (is_known_misfit and not builtin.is_overlaid):
            return builtin
        return fitted(builtin, self._intrinsics)

    def _is_direct(self, builtin: Builtin, *, is_changed: bool) -> bool:
        """Clang looks for a ClangBuiltin first, so a case for such a builtin is never reached."""
        if claim := self._claims.get(builtin.name):
            call = plain_call(builtin.params, builtin.returns)
            if all((v.intrinsic, v.lowering) == (claim.name, call) for v in builtin.variants):
                return True
            cause = f"{builtin.name} is a ClangBuiltin of {claim.name}, which clang would call"
            raise Conflict(
                f"{cause} in place of what the model says; remove that here", claim.source
            )
        if self._intrinsics is None and builtin.is_direct and is_changed:
            raise Conflict(
                f"{builtin.name} is a ClangBuiltin in LLVM {self.release}, so this override would "
                "have no effect; remove that from IntrinsicsNVVM.td, and add 'clang-builtin: no'",
                builtin.variants[0].source or builtin.source,
            )
        return self._intrinsics is None and builtin.is_direct

    def _refuse_unless_described(self, builtin: Builtin, source: Source, offset: int) -> None:
        """An override may describe an edit that the fork made by hand."""
        stock = self._released[builtin.name]
        new = {v.enum for v in builtin.variants} - {v.enum for v in stock.variants}
        case = re.compile(r"(?s).*?\breturn\b[^;]*").match(source.code, offset)
        if not (new and case and all(re.search(rf"::{enum}\b", case[0]) for enum in new)):
            raise Conflict(
                f"an overlay changes the lowering of {builtin.name}, and this case would win over "
                "it; run 'sync --adopt', or if the case is yours, delete it or say 'kind: custom'",
                source.location(offset),
            )
