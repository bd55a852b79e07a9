"""Compares the NVPTX sources of two trees, which say more than their tables and models do.

Only a compiler can tell what an edit to C++ does. What can be told here is whom it concerns: the
builtins that run an edited statement, and those that call an edited intrinsic. Any other edit to a
source is named as not compared, so that it is never taken for no change.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nvptxgen.fork.generated_file import digest, generated_cases
from nvptxgen.fork.macros import DIRECTIVE
from nvptxgen.fork.paths import Action, PathStep
from nvptxgen.fork.reading import Reading
from nvptxgen.fork.sites import CODEGEN, SEMA, Site
from nvptxgen.fork.source import Source
from nvptxgen.fork.syntax import find_function, tokens
from nvptxgen.fork.tree import CODEGEN_PATHS, SEMA_PATHS, Tree
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.review.difference import (
    BOTH_SIDES,
    Change,
    CodeDifference,
    NotCompared,
    OtherEntry,
    Status,
)
from nvptxgen.review.entries import field_changes
from nvptxgen.review.history import Present
from nvptxgen.review.records import is_same
from nvptxgen.toolchain.tablegen import NVVM
from nvptxgen.toolchain.tools import Tools

_DEFINITIONS = "definitions of intrinsics"
_NO_WORK = (Action.CALLS_GENERATED, Action.DECLINES)
_INTRINSICS = f"llvm/include/{NVVM}"
_FOLDERS = ("clang/lib", "llvm/lib", "llvm/include")
_OF_NVPTX = re.compile(r"(?i).*(nvptx|nvvm|cuda|offloadarch|gpuintrin).*\.(cpp|h|inc|def|td)")
_SITES = {CODEGEN: CODEGEN_PATHS, SEMA: SEMA_PATHS}
_ASK_COMPILERS = "'diff clang:OLD clang:NEW' tells what that does"


@dataclass(frozen=True, eq=False)
class TreeCode:
    tree: Tree
    """The tree of today. `files` has each of its paths as this side had it."""
    files: Present
    version: Tree
    """The tree as this side had it, with what TableGen reads."""

    @cached_property
    def sources(self) -> dict[str, Source]:
        """NVPTX's source files, by their paths in the monorepo."""
        names = [
            f"{folder}/{name}"
            for folder in _FOLDERS
            if self.tree.path(folder).is_dir()  # A sparse checkout may leave it out.
            for name in self.files.names_in(self.tree.path(folder))
            if _OF_NVPTX.fullmatch(name) or f"{folder}/{name}" in (*CODEGEN_PATHS, *SEMA_PATHS)
        ]
        paths = self.files.each_of([self.tree.path(name) for name in names])
        sources = {name: Source(path) for name, path in zip(names, paths, strict=True)}
        for places in _SITES.values():
            # Once NVPTX has a file of its own, the one that all targets share is not its code.
            for name in [name for name in places if name in sources][1:]:
                del sources[name]
        return sources

    def reading(self, site: Site) -> tuple[str, Reading] | None:
        """The name of a site's file and what is read from it, if the tree has that file."""
        if not (name := next((name for name in _SITES[site] if name in self.sources), None)):
            return None
        generated = self.sources.get(_generated_beside(name, site))
        cases = generated_cases(generated, site) if generated else {}
        return name, Reading(site, self.sources[name], cases)


def compare_trees(
    codes: tuple[TreeCode, TreeCode],
    models: tuple[Model, Model],
    builtins: Collection[str],
    tools: Tools,
) -> CodeDifference:
    """How the code of two trees differs. `builtins` are those that both tables have."""
    comparer = _Comparer(*codes, models, builtins, tools)
    try:
        comparer.compare()
    except UserError as error:
        cause = str(codes[0].files.as_named(codes[1].files.as_named(error)))
        comparer.found.not_compared.append(NotCompared("the sources", BOTH_SIDES, cause))
    return comparer.found


class _Comparer:
    def __init__(
        self,
        old: TreeCode,
        new: TreeCode,
        models: tuple[Model, Model],
        builtins: Collection[str],
        tools: Tools,
    ) -> None:
        self.old, self.new, self.models = old, new, models
        self.builtins, self.tools = builtins, tools
        self.found = CodeDifference()

    def compare(self) -> None:
        before, after = self.old.sources, self.new.sources
        edited = {
            name
            for name in before.keys() | after.keys()
            if not _is_same_code(before.get(name), after.get(name))
        }
        if edited and self.models[0].release.number != self.models[1].release.number:
            cause = f"they are of two releases; {_ASK_COMPILERS}"
            self.found.not_compared.append(NotCompared("the sources", BOTH_SIDES, cause))
            return
        explained = {name for site in _SITES for name in self._explained_at(site, edited)}
        if _INTRINSICS in edited and self._compare_intrinsics():
            explained.add(_INTRINSICS)
        for name in sorted(edited - explained):
            is_edited_by_hand = _by_hand(before.get(name)) != _by_hand(after.get(name))
            if is_edited_by_hand or not self._has_model_changed:
                cause = f"the code differs; {_ASK_COMPILERS}"
                self.found.not_compared.append(NotCompared(name, BOTH_SIDES, cause))

    @cached_property
    def _remodelled(self) -> set[str]:
        """The builtins whose generated code is meant to differ, for reasons told elsewhere."""
        before, after = ({b.name: b for b in model.builtins} for model in self.models)
        names = before.keys() | after.keys()
        return {name for name in names if not is_same(before.get(name), after.get(name))}

    @cached_property
    def _has_model_changed(self) -> bool:
        return bool(self._remodelled) or not is_same(*(model.release for model in self.models))

    def _explained_at(self, site: Site, edited: Collection[str]) -> Iterator[str]:
        """Records whose code differs, and gives the files whose edits that accounts for."""
        old, new = self.old.reading(site), self.new.reading(site)
        if not (old and new):
            return
        (_, before), (name, after) = old, new
        if name not in edited and _generated_beside(name, site) not in edited:
            return
        has_case_changed = False
        for builtin in self.builtins:
            is_edited = _steps(before, builtin) != _steps(after, builtin)
            cases = before.generated.get(builtin, ()), after.generated.get(builtin, ())
            is_regenerated = (
                digest(cases[0]) != digest(cases[1]) and builtin not in self._remodelled
            )
            if is_edited or is_regenerated:
                self.found.changes.setdefault(builtin, []).extend(
                    _code_changes(builtin, before, after)
                )
            has_case_changed |= is_edited
            if is_regenerated:
                yield _generated_beside(name, site)
        has_case_changed |= not (before.named ^ after.named).issubset(self.builtins)
        if has_case_changed and _around_function(before) == _around_function(after):
            yield name

    def _compare_intrinsics(self) -> bool:
        """Whether TableGen's records show a difference."""
        try:
            before, after = (code.version.intrinsics(self.tools) for code in (self.old, self.new))
        except UserError:
            return False
        callers: dict[str | None, set[str]] = {}
        for builtin in self.models[1].builtins:
            for variant in builtin.variants:
                callers.setdefault(variant.intrinsic, set()).add(builtin.name)
        entries = []
        for name in sorted(before.keys() | after.keys()):
            old, new = before.get(name), after.get(name)
            if old and new:
                changes = tuple(
                    change._replace(changes_results=True) for change in field_changes(old, new)
                )
                if not changes:
                    continue
                entry = OtherEntry(_DEFINITIONS, name, Status.CHANGED, changes)
            else:
                entry = OtherEntry(_DEFINITIONS, name, Status.ADDED if new else Status.REMOVED)
                changes = (Change("intrinsic", "Its intrinsic is gone", name, "none", True),)
            claims = (each.builtin for each in (old, new) if each and each.builtin)
            concerned = callers.get(name, set()).union(claims) if old else set()
            for caller in concerned:
                self.found.changes.setdefault(caller, []).extend(changes)
            # What its builtins say of it is not said again.
            entries.append(entry._replace(changes=()) if concerned else entry)
        self.found.others += entries
        return bool(entries)


def _generated_beside(name: str, site: Site) -> str:
    return Path(name).with_name(site.generated_file).as_posix()


def _is_same_code(old: Source | None, new: Source | None) -> bool:
    if not (old and new):
        return old is new
    return old.text == new.text or tokens(old.code) == tokens(new.code)


def _by_hand(source: Source | None, *more_gaps: tuple[int, int]) -> list[str]:
    """Its words, but for those in the regions that are as `sync` wrote them."""
    if not source:
        return []
    gaps = [(each.start, each.end) for each in source.regions().values() if each.is_intact]
    code = source.code
    for start, end in (*gaps, *more_gaps):
        code = code[:start] + " " * (end - start) + code[end:]
    return tokens(code)


def _around_function(reading: Reading) -> list[str]:
    """All of a file that following a builtin through the function does not read."""
    if not (found := find_function(reading.source, reading.site.function)):
        return _by_hand(reading.source)
    body = found[1]
    directives = tokens(" ".join(DIRECTIVE.findall(body.code)))
    return _by_hand(reading.source, (body.start, body.end)) + directives


def _steps(reading: Reading, builtin: str) -> list[PathStep]:
    """The statements that it runs, until generated code takes over."""
    return [step for step in reading.actual_steps(builtin) if step.action not in _NO_WORK]


def _statements(reading: Reading, builtin: str) -> list[str]:
    """The statements that a builtin runs, each on one line."""
    return [" ".join(step.code.split()) for step in _steps(reading, builtin)]


def _code_changes(builtin: str, old: Reading, new: Reading) -> Iterator[Change]:
    is_sema = new.site is SEMA
    place = "Sema" if is_sema else "CodeGen"

    def change(cause: str, before: str, after: str) -> Change:
        return Change("code", cause, before, after, breaking=is_sema, changes_results=not is_sema)

    if old.handler(builtin) is not new.handler(builtin):
        handlers = (reading.handler(builtin).in_words for reading in (old, new))
        yield change(f"Other code deals with it in {place}", *handlers)
        return
    for kind, code_of in (("hand-written", _statements), ("generated", _generated_lines)):
        before, after = code_of(old, builtin), code_of(new, builtin)
        if tokens(" ".join(before)) != tokens(" ".join(after)):
            yield change(f"Its {kind} code in {place} differs", *_excerpts(before, after))


def _generated_lines(reading: Reading, builtin: str) -> list[str]:
    return [line.strip() for line in reading.generated.get(builtin, ())]


def _excerpts(old: Sequence[str], new: Sequence[str]) -> tuple[str, str]:
    """The statements that only one side has, or all of them if only their order differs."""
    gone, come = [s for s in old if s not in new], [s for s in new if s not in old]
    before, after = (gone, come) if gone or come else (old, new)
    return " ".join(before) or "nothing", " ".join(after) or "nothing"
