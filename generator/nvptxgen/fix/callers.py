"""Finds the tests in a tree that call some builtins or intrinsics, for a reviewer to run."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from nvptxgen.fork.tree import Tree
from nvptxgen.model.release import NVVM_PREFIX

_WORD = re.compile(rb"llvm\.nvvm\.[\w.]+|\w+")
_ABOUT_THE_TARGET = re.compile("nvptx|nvvm", re.IGNORECASE)
_PREFIX_LENGTH = 6


def existing_tests(tree: Tree, names: Collection[str]) -> dict[str, set[str]]:
    """The names that each test mentions, by the test's path in the tree."""
    prefixes = {name[:_PREFIX_LENGTH].encode() for name in names}
    found = {}
    for path in _tests(tree, has_intrinsics=any(name.startswith(NVVM_PREFIX) for name in names)):
        data = path.read_bytes()
        if any(prefix in data for prefix in prefixes):
            words = {word.decode() for word in _WORD.findall(data)}
            if called := set(_with_stems(words)).intersection(names):
                found[path.relative_to(tree.root).as_posix()] = called
    return found


def _tests(tree: Tree, *, has_intrinsics: bool) -> Iterator[Path]:
    """The tests to search. Of LLVM's gigabyte of tests, only NVPTX and NVVM paths are taken."""
    paths = sorted(tree.path("clang/test").rglob("*"))
    if has_intrinsics:
        folder = tree.path("llvm/test")
        named = (
            p for p in folder.rglob("*") if _ABOUT_THE_TARGET.search(str(p.relative_to(folder)))
        )
        paths += sorted(named)
    return filter(Path.is_file, paths)


def _with_stems(words: Iterable[str]) -> Iterator[str]:
    """Each word, and each intrinsic's name without the types that an overload adds to it."""
    for word in words:
        yield word
        while word.startswith(NVVM_PREFIX):
            yield (word := word.rpartition(".")[0])
