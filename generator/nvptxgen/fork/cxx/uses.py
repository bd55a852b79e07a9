"""Finds the code in a tree that still needs a builtin, so that `sync` does not remove it."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from nvptxgen.authorship import has_banner
from nvptxgen.files import encoded, read_bytes
from nvptxgen.fork.cxx import macros
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.tree import Tree

_FOLDERS = ("clang/lib", "clang/include", "libc", "libclc", "libcxx", "offload", "openmp")
"""Where to look for uses: in clang, and in the runtime libraries that are compiled for NVPTX."""
_SUFFIXES = (".c", ".cl", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".inc", "")


def refuse_uses_in_tree(
    tree: Tree, removed: Collection[str], planned: Sequence[Source], why: str
) -> None:
    """Raises at the first use of a removed builtin. `planned` are the files with their edits."""
    if not removed:
        return
    use = re.compile(rf"\b(?:BI)?({'|'.join(sorted(removed))})\b")
    for source in _suspects(tree, removed, planned):
        bare = (macros.expanded(source) if "##" in source.text else source).bare
        guarded = re.findall(r"__has_builtin\s*\(\s*(\w+)", bare)
        for found in use.finditer(bare):
            if found[1] not in guarded:
                cause = f"{found[1]} {why} remove its uses, such as this one"
                raise Conflict(cause, Source(source.path, bare).location(found.start()))


def _suspects(tree: Tree, names: Collection[str], planned: Sequence[Source]) -> Iterator[Source]:
    """The files that contain one of the names, or that could make one by token pasting."""
    texts = {source.path: source for source in planned}
    beginnings = {re.sub(r"(?<=[a-z]_).*", "", name) for name in names}
    pattern = re.compile(encoded("|".join([*names, *(rf"{each}\w*\s*##" for each in beginnings)])))
    for folder in map(tree.path, _FOLDERS):
        for path in _sources_in(folder):
            data = encoded(texts[path].text) if path in texts else read_bytes(path)
            if any(encoded(each) in data for each in beginnings) and pattern.search(data):
                source = texts.get(path) or Source(path)
                # Skip the outputs of `generate`, whose next run drops the builtin from them.
                if path in texts or not has_banner(source.text):
                    yield source


def _sources_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if path.suffix in _SUFFIXES and path.is_file())
    return sorted(path for path in paths if "test" not in path.relative_to(folder).parts)
