"""Accounts for each file that differs between two trees.

Only a compiler can tell what an edit to C++ does. This module can tell which builtins an edit
affects: those that run an edited statement, use an edited declaration, or call an edited intrinsic.
Any other edit that NVPTX's code depends on is reported as not compared. Each remaining changed file
is counted as not read, so that no edit is mistaken for "no change".
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from nvptxgen.authorship import case_checksum
from nvptxgen.diff.difference import BOTH_SIDES, CodeDifference, NotCompared
from nvptxgen.diff.records import is_same
from nvptxgen.diff.trees import cases
from nvptxgen.diff.trees.code import (
    SOURCE_FOLDERS,
    SOURCE_SUFFIXES,
    TreeCode,
    edited_files,
    generated_beside,
    is_of_nvptx,
)
from nvptxgen.diff.trees.declarations import CXX_SUFFIXES, Key
from nvptxgen.diff.trees.records import compare_intrinsics, edited_definitions
from nvptxgen.diff.trees.texts import (
    NAMES_NVPTX,
    by_hand,
    has_regions,
    is_same_code,
    names_nvptx,
    untold_words,
)
from nvptxgen.diff.trees.uses import Edit, Uses, library_of
from nvptxgen.fork.cxx.sites import CLANGIR, CODEGEN, SEMA, Site
from nvptxgen.fork.tree import TABLE_PATHS
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.release import Model
from nvptxgen.toolchain.git import GitFailure
from nvptxgen.toolchain.tablegen import NVVM, ROOT
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

_INTRINSICS, _ALL_INTRINSICS = f"llvm/include/{NVVM}", f"llvm/include/{ROOT}"
_LIBRARIES = {
    CODEGEN: ("clang/lib/CodeGen/",),
    SEMA: ("clang/lib/Sema/", "clang/include/clang/Sema/"),
    CLANGIR: ("clang/lib/CIR/CodeGen/",),
}
_OWNERS = {CODEGEN: "CodeGenFunction", SEMA: "SemaNVPTX", CLANGIR: "CIRGenFunction"}
_ASK_COMPILERS = "'diff clang:OLD clang:NEW' tells what that does"
_NAMES_SHOWN = 5
_SYNCED_SUFFIXES = (".cu", ".ll", ".rst")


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
    except GitFailure:
        raise
    except UserError as error:
        comparer.add_failure("the sources", error)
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
        self._told: set[Key] = set()
        """The edited declarations that are reported under the builtins which use them."""
        self._told_files: set[str] = set()
        """The files with an edited case that is reported under its builtins."""
        self._settled: set[str] = set()
        """The files that were compared whole, or that the report names as not compared."""

    def compare(self) -> None:
        own = self._differing({*self.old.nvptx_names, *self.new.nvptx_names})
        if own and self.models[0].release.number != self.models[1].release.number:
            self._give_up("the sources", "they are of two releases")
            return
        changed = edited_files(self.old, self.new).difference(TABLE_PATHS)
        sources = {
            n for n in changed if n.startswith(SOURCE_FOLDERS) and n.endswith(SOURCE_SUFFIXES)
        }
        edited = own | self._differing(sources)
        cxx = sorted(name for name in edited if name.endswith(CXX_SUFFIXES))
        edits = {key: edit for name in cxx for key, edit in self._edits_in(name)}
        for site in self.old.readings.keys() & self.new.readings.keys():
            self._compare_cases(site, edited)
        for site in self.new.readings:
            self._follow_cases(site, edits)
        self._follow_other_sources(edits)
        self._compare_records({name for name in edited if name.endswith(".td")})
        for name in sorted(edited - self._settled):
            self._account_for(name, {k: edit for k, edit in edits.items() if k.file == name})
        self.found.unread = sorted(
            [*self.found.unread, *self._outside_the_model(changed - sources)]
        )

    def add_failure(self, name: str, error: UserError) -> None:
        cause = str(self.old.files.as_named(self.new.files.as_named(error)))
        excuse = Excuse.TOOL_ABSENT if isinstance(error, ToolAbsent) else None
        self.found.not_compared.append(NotCompared(name, BOTH_SIDES, cause, excuse))
        self._settled.add(name)

    def _give_up(self, name: str, cause: str) -> None:
        cause = f"{cause}; {_ASK_COMPILERS}"
        self.found.not_compared.append(NotCompared(name, BOTH_SIDES, cause, Excuse.OUT_OF_SCOPE))
        self._settled.add(name)

    def _differing(self, names: Collection[str]) -> set[str]:
        before, after = self.old.read(names), self.new.read(names)
        return {name for name in names if not is_same_code(before.get(name), after.get(name))}

    def _outside_the_model(self, names: Iterable[str]) -> list[str]:
        codes = (self.old, self.new)
        read = [
            code.name_of(each)
            for code in codes
            for path in (*code.setup.paths, code.tree.record)
            for each in (path, path.resolve())
        ]
        folders = tuple(f"{name}/" for name in read)
        names = (name for name in names if not f"{name}/".startswith(folders))
        return [name for name in names if not self._follows_the_model(name)]

    def _follows_the_model(self, name: str) -> bool:
        """Whether a test or a manual differs only in what `sync` wrote for the model's changes."""
        if not (name.endswith(_SYNCED_SUFFIXES) and is_of_nvptx(name) and self._has_model_changed):
            return False
        old, new = self.old.source(name), self.new.source(name)
        if not has_regions(old, new):
            return False
        before, after = (each.outside_regions().text.split() if each else [] for each in (old, new))
        regions = (region for each in (old, new) if each for region in each.regions().values())
        return before == after and all(region.is_intact for region in regions)

    @cached_property
    def _remodelled(self) -> set[str]:
        """The builtins whose model changed, which explains any change of their generated code."""
        before, after = ({b.name: b for b in model.builtins} for model in self.models)
        names = before.keys() | after.keys()
        return {name for name in names if not is_same(before.get(name), after.get(name))}

    @cached_property
    def _has_model_changed(self) -> bool:
        return bool(self._remodelled) or not is_same(*(model.release for model in self.models))

    @cached_property
    def _site_files(self) -> dict[str, Site]:
        return {name: site for site, (name, _) in self.new.readings.items()}

    def _edits_in(self, name: str) -> Iterator[tuple[Key, Edit]]:
        """The edited declarations of a file, or none if NVPTX's code cannot depend on the file."""
        sources = self.old.source(name), self.new.source(name)
        if not (self._may_be_used(name) or any(s and NAMES_NVPTX.search(s.text) for s in sources)):
            return
        if has_regions(*sources) and by_hand(sources[0]) == by_hand(sources[1]):
            return
        before, after = self.old.declarations(name), self.new.declarations(name)
        for key in sorted(before.keys() | after.keys()):
            old, new = before.get(key), after.get(key)
            if not (old and new and old.is_same_as(new)):
                yield key, Edit(old, new)

    def _may_be_used(self, name: str) -> bool:
        """Whether NVPTX's code could use a file.

        A library's .cpp file counts only if the library is NVPTX's, holds a site, or has public
        headers in the tree.
        """
        if not (name.endswith(".cpp") and (library := library_of(name))) or is_of_nvptx(name):
            return True
        headers = "{0}/include/{0}/{1}".format(*library)
        return any(map(name.startswith, _LIBRARIES.values())) or any(
            code.tree.path(headers).is_dir() for code in (self.old, self.new)
        )

    def _compare_cases(self, site: Site, edited: Collection[str]) -> None:
        (_, before), (name, after) = self.old.readings[site], self.new.readings[site]
        generated = generated_beside(name, site)
        if name not in edited and generated not in edited:
            return
        for builtin in self.builtins:
            is_edited = cases.steps(before, builtin) != cases.steps(after, builtin)
            bodies = before.generated.get(builtin, ()), after.generated.get(builtin, ())
            is_regenerated = (
                case_checksum(bodies[0]) != case_checksum(bodies[1])
                and builtin not in self._remodelled
            )
            if is_edited or is_regenerated:
                changes = cases.case_changes(builtin, before, after)
                self.found.changes.setdefault(builtin, []).extend(changes)
            if is_regenerated:
                self._told_files.add(generated)
            if is_edited:
                self._told_files.add(name)
        if not (before.named ^ after.named).issubset(self.builtins):
            self._told_files.add(name)

    def _follow_cases(self, site: Site, edits: dict[Key, Edit]) -> None:
        """Reports each edited declaration for the builtins whose code uses it."""
        functions = (*(each.function for each in _LIBRARIES), site.generated_function)
        edits = {k: e for k, e in edits.items() if k.name not in functions}
        name, reading = self.new.readings[site]
        if not any(self._is_within_reach(key.file, site) for key in edits):
            return
        uses = Uses(self.old, self.new, edits, _LIBRARIES[site], name)
        generated = generated_beside(name, site)
        used: dict[tuple[str, str], set[Key]] = {}
        changes = {}
        for builtin in self.builtins:
            pieces = [(code, name) for code in cases.statements(reading, builtin)]
            pieces += ((code, generated) for code in cases.generated_lines(reading, builtin))
            for piece in pieces:
                if piece not in used:
                    used[piece] = uses.edits_used_by(*piece, _OWNERS[site])
            for key in sorted(set[Key]().union(*(used[piece] for piece in pieces))):
                if key not in changes:
                    changes[key] = cases.callee_change(site, edits[key])
                self.found.add(builtin, changes[key])
        self._told.update(changes)

    def _is_within_reach(self, file: str, site: Site) -> bool:
        """Whether a site's code can use a file. No site calls into another's library."""
        others = (folders[0] for other, folders in _LIBRARIES.items() if other is not site)
        return self._may_be_used(file) and not file.startswith((*others, "llvm/lib/Target/NVPTX/"))

    def _follow_other_sources(self, edits: dict[Key, Edit]) -> None:
        """Report as not compared each edit to shared code that another NVPTX source uses."""
        shared = {
            key: edit
            for key, edit in edits.items()
            if key not in self._told and not is_of_nvptx(key.file) and self._may_be_used(key.file)
        }
        if not shared:
            return
        uses, names = Uses(self.old, self.new, shared), {key.name for key in shared}
        users: dict[Key, str] = {}
        for name in self.new.nvptx_names:
            if name.endswith(CXX_SUFFIXES) and not names.isdisjoint(self.new.words(name)):
                for declaration in self.new.declarations(name).values():
                    used = uses.edits_used_by(declaration.code, name, declaration.key.owner)
                    users = dict.fromkeys(used, name) | users
        for file in sorted({key.file for key in users}):
            keys = sorted(key for key in users if key.file == file)
            self._name_as_used(file, keys, users[keys[0]])

    def _name_as_used(self, file: str, names: Iterable[Key | str], user: str) -> None:
        self._give_up(file, f"{posixpath.basename(user)} depends on its edit to {_listed(names)}")

    def _compare_records(self, edited: Collection[str]) -> None:
        """Compare the intrinsics, and report each edited class that NVPTX's .td files use."""
        if not edited:
            return
        if not {_INTRINSICS, _ALL_INTRINSICS, *self.new.headers_of(_ALL_INTRINSICS)}.isdisjoint(
            edited
        ):
            self._compare_intrinsics()
        users = [n for n in (*TABLE_PATHS, *self.new.nvptx_names) if n.endswith(".td")]
        for name in sorted(edited):
            if is_of_nvptx(name) and name != _INTRINSICS:
                continue
            names = edited_definitions(self.old.source(name), self.new.source(name))
            names = {each for each in names if not each.startswith("int_")}
            for user in users:
                # The back end's .td files are all included by one top-level file, which also
                # includes the shared files on their behalf.
                is_of_project = user != _INTRINSICS and user.split("/")[0] == name.split("/")[0]
                used = names & self.new.words(user)
                if is_of_project and used and name in self._included_with(user, users):
                    self._name_as_used(name, sorted(used), user)
                    break

    def _included_with(self, user: str, users: Iterable[str]) -> set[str]:
        wholes = (self.new.headers_of(each) | {each} for each in users)
        return set[str]().union(*(whole for whole in wholes if user in whole))

    def _compare_intrinsics(self) -> None:
        if not (self.old.source(_INTRINSICS) and self.new.source(_INTRINSICS)):
            return
        try:
            before, after = (code.version.intrinsics(self.tools) for code in (self.old, self.new))
        except UserError as error:
            self.add_failure(_INTRINSICS, error)
            return
        sources = self.new.read([*self.new.nvptx_names, *self._site_files]).values()
        named = re.findall(r"Intrinsic::\w+|int_\w+", " ".join(each.text for each in sources))
        words = {word.removeprefix("Intrinsic::") for word in named}
        compare_intrinsics(before, after, self.models[1], words, self.found)
        self._settled |= {_INTRINSICS, _ALL_INTRINSICS}

    def _account_for(self, name: str, edits: dict[Key, Edit]) -> None:
        """Lists an edited file as not compared or not read, unless all its edits are reported."""
        old, new = self.old.source(name), self.new.source(name)
        told = {key: edit for key, edit in edits.items() if key in self._told}
        function = self._function_in(name) if name in self._told_files else None
        untold = {k: e for k, e in edits.items() if k not in told and k.name != function}
        rests = (
            untold_words(source, [edit[side] for edit in told.values()], function)
            for side, source in enumerate((old, new))
        )
        if (told or function or has_regions(old, new)) and next(rests) == next(rests):
            # If no edit of the file was reported, only a region that `sync` wrote differs.
            if not (told or function or self._has_model_changed):
                self._give_up(name, "the code differs")
        elif is_of_nvptx(name):
            self._give_up(name, f"the code differs{f' in {_listed(untold)}' if untold else ''}")
        elif names_nvptx(untold.values(), () if function else (old, new)):
            self._give_up(name, "code that names NVPTX differs")
        else:
            self.found.unread.append(name)

    def _function_in(self, name: str) -> str:
        """The name of the site's function in this file, whether hand-written or generated."""
        for file, site in self._site_files.items():
            if name in (file, generated_beside(file, site)):
                return site.function if name == file else site.generated_function
        return ""


def _listed(names: Iterable[Key | str]) -> str:
    listed = list(map(str, names))
    return ", ".join(listed[:_NAMES_SHOWN]) + (" and more" if listed[_NAMES_SHOWN:] else "")
