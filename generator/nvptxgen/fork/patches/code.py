"""Adds the cases of one entry's builtins to the tree's own CodeGen and Sema."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.emit.cxx.api import Api
from nvptxgen.emit.cxx.plain_cases import plain_code
from nvptxgen.emit.cxx.plain_checks import CHECKER, plain_checks
from nvptxgen.emit.cxx.sema import diagnostics_in
from nvptxgen.fork.cxx.sites import CODEGEN, SEMA, Site
from nvptxgen.fork.cxx.switch import Function
from nvptxgen.fork.patches.drafts import Draft
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.diagnostics import declare_diagnostics
from nvptxgen.fork.sync.edits import Edits
from nvptxgen.fork.tree import CODEGEN_PATHS, SEMA_PATHS
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError
from nvptxgen.model.new_intrinsic import only_calls_its_intrinsic
from nvptxgen.model.release import Release

_ASM_HEADER = "llvm/IR/InlineAsm.h"
_TOO_OLD = "'sync --patches' writes such C++ only for LLVM 19 or later; plain 'sync' can do it here"


@dataclass
class CodeEdit:
    draft: Draft
    api: Api
    relatives: Sequence[Entry]
    """The release's entries, the closest first."""

    def codegen(self, builtins: Sequence[Builtin], subject: str) -> Source:
        """Adds the builtins' cases to CodeGen. Helpers are named after the word `subject`."""
        for builtin in builtins:
            if not (self.api.has_raw_pointers or only_calls_its_intrinsic(builtin)):
                cause = f"{builtin.name} needs more in CodeGen than a call on its arguments"
                raise UserError(f"{cause}, and {_TOO_OLD}", builtin.source)
        source = self._source(self.draft.tree.codegen, CODEGEN_PATHS[0], builtins[0])
        code = plain_code(builtins, subject, set(re.findall(r"\w+", source.bare)))
        function = self._add_cases(source, CODEGEN, builtins, code.cases, code.helpers)
        if code.helpers:
            self.draft.insert(source, function.start, code.helpers)
        if "InlineAsm::" in code.helpers + code.cases and _ASM_HEADER not in source.code:
            _include(source, _ASM_HEADER)
        return source

    def sema(self, builtins: Sequence[Builtin], release: Release) -> Edits:
        if not self.api.sema_counts_arguments:
            cause = f"{builtins[0].name} needs a check in Sema"
            raise UserError(f"{cause}, and {_TOO_OLD}", builtins[0].source)
        source = self._source(self.draft.tree.sema, SEMA_PATHS[0], builtins[0])
        checks = plain_checks(builtins, release, self.api)
        opening, closing = checks.checker
        whole = "".join(
            [opening, *(f"\n{text}" for text in checks.members.values()), closing, "\n"]
        )
        function = self._add_cases(
            source, SEMA, builtins, checks.cases, whole if checks.members else ""
        )
        if struct := re.search(rf"\bstruct {CHECKER} {{", source.bare):
            end = source.line_start(source.closing(struct.end() - 1) - 1)
            present = set(re.findall(r"(?m)^  \S.*?(\w+)\(", source.bare[struct.end() : end]))
            lacking = (text for name, text in checks.members.items() if name not in present)
            source.replace(end, end, "".join(f"\n{text}" for text in lacking))
        elif checks.members:
            source.replace(function.start, function.start, whole)
        edits = declare_diagnostics(self.draft.tree, diagnostics_in(whole))
        for declaring in edits.sources:
            for region in declaring.regions().values():
                declaring.replace(region.start, region.end, region.body)
        edits.sources.append(source)
        return edits

    @staticmethod
    def _source(path: Path | None, name: str, builtin: Builtin) -> Source:
        if not path:
            raise UserError(
                f"{builtin.name} needs a case in {name}, which this tree lacks", builtin.source
            )
        return Source(path)

    def _add_cases(
        self, source: Source, site: Site, builtins: Sequence[Builtin], cases: str, helpers: str
    ) -> Function:
        """Inserts `cases` after the closest relative's case, and returns the edited function."""
        for builtin in builtins:
            if mention := re.search(rf"\bBI{builtin.name}\b", source.bare):
                cause = f"this file already names {builtin.name}, which the table lacks"
                raise Conflict(f"{cause}; take that out first", source.location(mention.start()))
        function = Function.find(source, site.function)
        apart = [case for case in function.cases if case.is_apart] if function else []
        if not (function and apart):
            raise Conflict(
                f"sync finds no switch on the builtin in {site.function} that it can add to; by "
                f"hand, add these lines:\n{helpers}{cases.rstrip()}",
                source.location(function.start if function else 0),
            )
        ends = {name: case.end for case in apart for name in case.names}
        known = (ends[each.name] for each in self.relatives if each.name in ends)
        self.draft.insert(source, next(known, apart[-1].end), cases)
        return function


def _include(source: Source, header: str) -> None:
    """Adds an `#include` of an LLVM header, in alphabetical order among the others."""
    includes = list(re.finditer(r'(?m)^#include "([^"]+)".*\n', source.text))
    later = (each.start() for each in includes if each[1].startswith("llvm/") and each[1] > header)
    offset = next(later, includes[-1].end() if includes else 0)
    source.replace(offset, offset, f'#include "{header}"\n')
