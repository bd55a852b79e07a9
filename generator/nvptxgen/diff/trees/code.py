"""Reads one side's version of a tree's files, each named by its path in llvm-project."""

import filecmp
import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from nvptxgen.diff.history import INCLUDE, Present, Setup
from nvptxgen.diff.trees.declarations import Declaration, Key, declarations
from nvptxgen.fork.cxx.generated_file import generated_cases
from nvptxgen.fork.cxx.reading import Reading
from nvptxgen.fork.cxx.sites import CLANGIR, CODEGEN, SEMA, Site
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import CLANGIR_PATH, CODEGEN_PATHS, SEMA_PATHS, TABLE_PATHS, Tree

SITES = {CODEGEN: CODEGEN_PATHS, SEMA: SEMA_PATHS, CLANGIR: (CLANGIR_PATH,)}
SOURCE_FOLDERS = ("clang/lib/", "clang/include/", "llvm/lib/", "llvm/include/")
SOURCE_SUFFIXES = (".cpp", ".h", ".inc", ".def", ".td")
_OF_NVPTX = re.compile(r"(?i)nvptx|nvvm|cuda|offloadarch|gpuintrin")


def is_of_nvptx(name: str) -> bool:
    return bool(_OF_NVPTX.search(name))


def generated_beside(name: str, site: Site) -> str:
    """The name of a site's generated file, or "" for a site that has none."""
    return site.generated_file and posixpath.join(posixpath.dirname(name), site.generated_file)


@dataclass(frozen=True, eq=False)
class TreeCode:
    tree: Tree
    """The working tree. `files` maps each of its paths to the version that this side has."""
    files: Present
    version: Tree
    """This side's version of the tree, with the files that TableGen reads."""
    setup: Setup
    """What this side's model was loaded from."""
    _sources: dict[str, Source | None] = field(default_factory=dict)
    _declarations: dict[str, dict[Key, Declaration]] = field(default_factory=dict)
    _words: dict[str, frozenset[str]] = field(default_factory=dict)
    _includes: dict[str, list[str]] = field(default_factory=dict)
    _headers: dict[str, set[str]] = field(default_factory=dict)

    def name_of(self, path: Path) -> str:
        relative = os.path.relpath(path.parent.resolve() / path.name, self.tree.root.resolve())
        return posixpath.normpath(f"clang/{relative}") if self.tree.is_standalone else relative

    def names_in(self, folder: str) -> list[str]:
        return [f"{folder}{name}" for name in self.files.names_in(self.tree.path(folder))]

    @cached_property
    def _source_names(self) -> frozenset[str]:
        # A sparse checkout may leave a folder out.
        folders = (folder for folder in SOURCE_FOLDERS if self.tree.path(folder).is_dir())
        names = (name for folder in folders for name in self.names_in(folder))
        return frozenset(name for name in names if name.endswith(SOURCE_SUFFIXES))

    def read(self, names: Iterable[str]) -> dict[str, Source]:
        """The sources of the named files, leaving out any file that this side lacks."""
        names = list(names)
        unread = [name for name in names if name not in self._sources]
        for name, path in zip(
            unread, self.files.each_of([*map(self.tree.path, unread)]), strict=True
        ):
            self._sources[name] = Source(path) if path.is_file() else None
        return {name: source for name in names if (source := self._sources[name])}

    def source(self, name: str) -> Source | None:
        return self.read([name]).get(name)

    @cached_property
    def nvptx_names(self) -> list[str]:
        """NVPTX's own source files. The table is not among them, since it is compared by rows."""
        return sorted(n for n in self._source_names if is_of_nvptx(n) and n not in TABLE_PATHS)

    @cached_property
    def readings(self) -> dict[Site, tuple[str, Reading]]:
        """For each site that the tree has, the name of its file and the parsed code."""
        found = {}
        for site, places in SITES.items():
            name = next((name for name in places if name in self._source_names), None)
            if name and (source := self.source(name)):
                generated = site.generated_file and self.source(generated_beside(name, site))
                cases = generated_cases(generated, site) if generated else {}
                found[site] = name, Reading(site, source, cases)
        return found

    def declarations(self, name: str) -> dict[Key, Declaration]:
        if name not in self._declarations:
            source = self.source(name)
            self._declarations[name] = declarations(name, source) if source else {}
        return self._declarations[name]

    def words(self, name: str) -> frozenset[str]:
        if name not in self._words:
            source = self.source(name)
            self._words[name] = frozenset(re.findall(r"\w+", source.text if source else ""))
        return self._words[name]

    def headers_of(self, name: str) -> set[str]:
        """The files of the tree that a source includes, at any depth."""
        if name not in self._headers:
            found, pending = set[str](), {name}
            while pending:
                found |= pending
                for file, source in self.read(pending - self._includes.keys()).items():
                    self._includes[file] = self._included_by(file, source)
                pending = {each for f in pending for each in self._includes.get(f, ())} - found
            self._headers[name] = found - {name}
        return self._headers[name]

    def _included_by(self, file: str, source: Source) -> list[str]:
        # A library's top folder is on the include path of its subfolders.
        folder = posixpath.dirname(file)
        folders = (folder, posixpath.dirname(folder), "clang/include", "llvm/include")
        found = []
        for included in INCLUDE.findall(source.text):
            places = (posixpath.normpath(f"{each}/{included}") for each in folders)
            found += [place for place in places if place in self._source_names][:1]
        return found

    @cached_property
    def all_names(self) -> set[str]:
        """Every file that the tree has today, outside hidden folders and build folders."""
        found: set[str] = set()
        for folder, inner, files in os.walk(self.tree.root):
            is_build = "CMakeCache.txt" in files
            inner[:] = [name for name in inner if not (is_build or name.startswith("."))]
            start = self.name_of(Path(folder))
            found.update(posixpath.normpath(f"{start}/{name}") for name in files if not is_build)
        return found - {".git"}


def edited_files(old: TreeCode, new: TreeCode) -> set[str]:
    """The files whose bytes may differ between two trees."""
    if old.tree.root.resolve() == new.tree.root.resolve():
        return set(map(new.name_of, old.files.edited_towards(new.files)))
    today = Present()
    edited = {code.name_of(p) for code in (old, new) for p in code.files.edited_towards(today)}
    for name in old.all_names & new.all_names:
        paths = old.tree.path(name), new.tree.path(name)
        if all(map(Path.is_file, paths)) and not filecmp.cmp(*paths, shallow=False):
            edited.add(name)
    return edited | (old.all_names ^ new.all_names)
