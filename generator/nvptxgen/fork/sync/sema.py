"""Decides which builtins a tree's generated Sema checks, and plans the edit."""

from collections.abc import Mapping, Sequence

from nvptxgen.authorship import case_checksum
from nvptxgen.emit.cxx import sema
from nvptxgen.emit.cxx.layout import Case
from nvptxgen.fork.cxx.generated_file import Body
from nvptxgen.fork.cxx.site_edit import SiteEdit
from nvptxgen.fork.cxx.sites import SEMA
from nvptxgen.fork.cxx.switch import Piece
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.code_context import COMMAND, WHOLLY_ADOPTED_FROM, CodeContext
from nvptxgen.fork.sync.diagnostics import declare_diagnostics
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.release import Model


def _body_of(builtin: Builtin, model: Model) -> Body | None:
    return sema.case_body(builtin, model.release)


class SemaPlan:
    def __init__(self, context: CodeContext) -> None:
        self._context, path = context, context.tree.sema
        self.edit = SiteEdit(SEMA, Source(path), context.stock_code) if path else None
        self.digests: dict[str, str] = {}
        """The digest of each case that the model gives."""

    def sources(self, *, adopting: bool, is_adopted: bool) -> list[Source]:
        """The edited files. `is_adopted` says whether the tree's CodeGen is adopted."""
        context, edit, release = self._context, self.edit, self._context.model.release
        checked = {b.name: b for b in sema.checked(context.model.builtins, release)}
        if not edit:
            context.note_no_file("Sema", [n for n, b in checked.items() if self._is_asked_for(b)])
            return []
        is_adopted = (
            is_adopted
            and release.number >= WHOLLY_ADOPTED_FROM
            and (adopting or edit.has_generated_code)
        )
        if is_adopted:
            self._adopt(edit, edit.cases, checked, explains=adopting)
        elif asked := {name for name, builtin in checked.items() if self._is_asked_for(builtin)}:
            in_the_way = [case for case in edit.cases if not asked.isdisjoint(case.names)]
            self._adopt(edit, in_the_way, checked, explains=False)
        edit.refuse_uses(context.removed)
        cases = self._cases(edit, checked, is_adopted=is_adopted)

        def text() -> str:
            return sema.text_of_cases(release, cases.values(), context.api(), COMMAND)

        sources = edit.finish({n: case.body for n, case in cases.items()}, text, adopted=is_adopted)
        checks = next(source for source in sources if source.path == edit.generated_path)
        declared = declare_diagnostics(context.tree, sema.diagnostics_in(checks.text))
        context.unexamined.extend(declared.unexamined)
        return [*sources, *declared.sources]

    def _adopt(
        self,
        edit: SiteEdit,
        cases: Sequence[Piece],
        checked: Mapping[str, Builtin],
        *,
        explains: bool,
    ) -> None:
        gone, kept = list[Piece](), list[Piece]()
        for case in cases:
            is_covered = all(n in checked or n not in self._context.rows for n in case.names)
            if is_covered and not edit.why_not_stock(case):
                gone.append(case)
            else:
                kept.append(case)
        edit.cut(gone)
        if gone:
            self._context.changes.append(
                f"replace {len(edit.adopted)} hand-written cases of {SEMA.function}"
            )
        if explains:
            self._context.note_kept(edit, kept)

    def _is_asked_for(self, builtin: Builtin) -> bool:
        return builtin.name in self._context.added or (builtin.is_checked and not builtin.is_custom)

    def _cases(
        self, edit: SiteEdit, checked: Mapping[str, Builtin], *, is_adopted: bool
    ) -> dict[str, Case]:
        context = self._context
        wanted = [
            builtin
            for name, builtin in checked.items()
            if is_adopted or self._is_asked_for(builtin) or self._was_adopted_alone(edit, name)
        ]
        unreached = edit.unreached([builtin.name for builtin in wanted])
        cases: dict[str, Case] = {}
        for builtin in wanted:
            name = builtin.name
            if name in unreached:
                at = edit.before.location(name)
                cause = f"this case of {name} returns before its generated check"
                if self._is_asked_for(builtin):
                    remedy = "end the case with 'break', or say 'checked: no'"
                    raise Conflict(f"{cause}, which an overlay asks for; {remedy}", at)
                context.notes.append(f"{at.file}:{at.line}: {cause}")
            if is_adopted or name not in unreached or name in edit.old_cases:
                body = sema.case_body(builtin, context.model.release)
                cases[name] = Case(name, builtin.family, body)
        self.digests = {name: case_checksum(case.body) for name, case in cases.items()}
        remembered = context.memory.checks if context.memory else {}
        kept = context.cases_changed_in_tree(edit, remembered, _body_of, self._is_asked_for)
        return cases | {name: Case(name, "", body) for name, body in kept.items()}

    def _was_adopted_alone(self, edit: SiteEdit, name: str) -> bool:
        """Whether a builtin's check was adopted on its own, in a tree that is not adopted whole."""
        return name in edit.adopted or (name in edit.old_cases and name not in edit.before.named)
