"""Follows C++ into the declarations that it uses, to find the edited ones.

No compiler can read a tree that is not configured, so names are resolved approximately: a name
refers to every visible declaration of that name. That may be too many, and then an edit is reported
needlessly.

Within one library, such as clang/lib/CodeGen, calls are followed to any depth. A declaration in
another library is compared, but its callees are not. Nor are the callees of a function that
dispatches on the kind of an expression, a type or a target: such a function reaches all of clang,
and none of that code depends on the builtin.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from nvptxgen.diff.trees.code import TreeCode
from nvptxgen.diff.trees.declarations import CXX_SUFFIXES, Declaration, Key

_USE = re.compile(
    r'"(?:[^"\\\n]|\\.)*"'
    r"|(?:(\.|->)\s*|(\w+)\s*::\s*)?\b([A-Za-z_]\w*)\b(?!\s*::)(?=(?:\s+\w+)?\s*([({])|)"
)
_DEFINED_AT_MARGIN = re.compile(r"\n(?=[A-Za-z])[^\n(=]*?(\w+)(?:\(|\[\w*\] =| =)")
_DISPATCHES = re.compile(r"\b(?:getStmtClass|getTypeClass|getCastKind|Visit)\(|switch \(.*getArch")
_LIBRARY = re.compile(r"(clang|llvm)/(?:lib|include/\1)/(.*)/[^/]*")


class Edit(NamedTuple):
    """A declaration that differs. One side may lack it."""

    old: Declaration | None
    new: Declaration | None

    @property
    def latest(self) -> Declaration:
        declaration = self.new or self.old
        assert declaration
        return declaration


class _Use(NamedTuple):
    access: str
    """`.` or `->` if the name is a member of an object."""
    qualifier: str
    name: str
    bracket: str
    """The bracket that follows, if the name is called or may construct an object."""


def library_of(file: str) -> tuple[str, str] | None:
    """The project and library of a source or header, such as ("clang", "Sema")."""
    found = _LIBRARY.fullmatch(file)
    return (found[1], found[2]) if found else None


class Uses:
    def __init__(
        self,
        former: TreeCode,
        code: TreeCode,
        edits: Mapping[Key, Edit],
        followed: Sequence[str] = (),
        start: str = "",
    ) -> None:
        """`followed` are the folders of the library within which calls are followed.

        `start` is the file that the search begins in. The .inc files that it includes can see its
        headers too.
        """
        self._former, self._code = former, code
        self._followed, self._start = tuple(followed), start
        self._edits: dict[str, list[Declaration]] = {}
        for key, edit in edits.items():
            self._edits.setdefault(key.name, []).append(edit.latest)
        self._edited = edits.keys()
        self._by_file: dict[str, dict[str, list[Declaration]]] = {}
        self._resolved: dict[tuple[str, str, _Use], list[Declaration]] = {}
        self._callees: dict[Key, list[Declaration]] = {}
        self._reached: dict[Key, set[Key]] = {}

    def edits_used_by(self, code: str, file: str, owner: str = "") -> set[Key]:
        """The edited declarations that `code`, which is in `file`, uses at any depth.

        `owner` is the class that the code is a member of.
        """
        return set().union(*map(self._edits_reached_from, self._used_by(code, file, owner)))

    def _edits_reached_from(self, start: Declaration) -> set[Key]:
        if start.key not in self._reached:
            pending, seen = [start], {start.key}
            while pending:
                for callee in self._callees_of(pending.pop()):
                    if callee.key not in seen:
                        seen.add(callee.key)
                        pending.append(callee)
            self._reached[start.key] = seen & self._edited
        return self._reached[start.key]

    def _callees_of(self, caller: Declaration) -> list[Declaration]:
        key = caller.key
        if key not in self._callees:
            is_followed = self._is_followed(key.file) and not _DISPATCHES.search(caller.code)
            used = self._used_by(caller.code, key.file, key.owner) if is_followed else ()
            self._callees[key] = list(used)
        return self._callees[key]

    def _is_followed(self, file: str) -> bool:
        return file.startswith(self._followed)

    def _used_by(self, code: str, file: str, owner: str) -> Iterator[Declaration]:
        for use in map(_Use._make, set(_USE.findall(code))):
            if (file, owner, use) not in self._resolved:
                self._resolved[file, owner, use] = self._meant_by(use, file, owner)
            yield from self._resolved[file, owner, use]

    def _meant_by(self, use: _Use, file: str, owner: str) -> list[Declaration]:
        named = {each.key: each for each in self._named(use.name, file)}.values()
        members = [each for each in named if each.key.owner not in ("", use.name)]
        if use.access:
            # The object's type is unknown, so prefer members of classes that the file mentions.
            words = self._code.words(file)
            fitting = [each for each in members if each.key.owner in words] or members
        else:
            # A constructor is a member that has its class's name.
            owners = ("", use.qualifier or owner, use.name if use.bracket else "")
            fitting = [each for each in named if each.key.owner in owners]
            if not fitting and (use.qualifier or owner):  # It may be a member of a base class.
                bases = self._bases(use.qualifier or owner, file)
                fitting = [each for each in members if each.key.owner in bases]
        return [each for each in fitting if self._is_visible(each, file)]

    def _bases(self, name: str, file: str) -> set[str]:
        """All the words in the head of a class's definition, which include its base classes."""
        headings = (each.code for each in self._named(name, file) if each.key.owner != name)
        return set(re.findall(r"\w+", " ".join(headings)))

    def _named(self, name: str, user: str) -> Iterator[Declaration]:
        yield from self._edits.get(name, ())
        if self._followed:
            for file in dict.fromkeys([user, *self._files_by_name.get(name, ())]):
                yield from self._in_file(file).get(name, ())

    def _in_file(self, file: str) -> dict[str, list[Declaration]]:
        if file not in self._by_file:
            self._by_file[file] = {}
            for key, declaration in self._code.declarations(file).items():
                self._by_file[file].setdefault(key.name, []).append(declaration)
        return self._by_file[file]

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        """The files of the library that may declare each name, so that few need to be parsed."""
        listed = (name for folder in self._followed for name in self._code.names_in(folder))
        files = [name for name in listed if name.endswith(CXX_SUFFIXES)]
        found: dict[str, list[str]] = {}
        for file, source in self._code.read(files).items():
            is_header = not file.endswith(".cpp")
            names = self._in_file(file) if is_header else _DEFINED_AT_MARGIN.findall(source.text)
            for name in dict.fromkeys(names):
                found.setdefault(name, []).append(file)
        return found

    def _is_visible(self, declaration: Declaration, user: str) -> bool:
        file, owner, name = declaration.key
        if file == user:
            return True
        if user.endswith(".inc") and self._start and self._is_visible(declaration, self._start):
            return True
        if not file.endswith(".cpp"):
            # A deleted header is visible to the files that included it in the old tree.
            side = self._code if self._code.source(file) else self._former
            return file in side.headers_of(user)
        if declaration.is_private:
            return False
        if self._is_followed(file) and not owner:
            return True
        headers = _beside(file, self._code.headers_of(user))
        return any({name, owner or name} <= self._code.words(header) for header in headers)


def _beside(file: str, headers: Iterable[str]) -> Iterator[str]:
    """The `headers` that could declare what a source file defines."""
    library, folder = library_of(file), posixpath.dirname(file)
    for header in headers:
        if library_of(header) == library or folder.startswith(posixpath.dirname(header)):
            yield header
