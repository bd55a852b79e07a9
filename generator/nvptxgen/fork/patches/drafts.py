"""Holds a tree's files in memory, as they are after the patches made so far."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from nvptxgen.files import read_text, reading_as
from nvptxgen.fork.patches.diffs import diff_in_series
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree


@dataclass
class Draft:
    tree: Tree
    texts: dict[Path, str] = field(default_factory=dict)
    """The text of each file that differs from the one on disk."""
    _originals: dict[Path, str] = field(default_factory=dict)
    _inserted: set[str] = field(default_factory=set)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Within the block, a `Source` of one of the tree's files has the draft's text."""
        with reading_as(self.texts):
            yield

    def insert(self, source: Source, offset: int, text: str) -> None:
        """Inserts `text` at `offset`, or after the text that earlier patches inserted there."""
        starts = ((source.text.find(earlier), len(earlier)) for earlier in self._inserted)
        for start, size in sorted(each for each in starts if each[0] >= 0):
            if start <= offset < start + size:
                offset = start + size
        length = len(source.text)
        source.replace(offset, offset, text)
        self._inserted.add(source.text[offset : offset + len(source.text) - length])

    def new_file(self, stem: str, suffix: str, text: str) -> Source:
        """A new file for the tree. If the name is taken, a number is added to it."""
        path, number = self.tree.path(stem + suffix), 1
        while path in self.texts or (path.exists() and read_text(path)):
            number += 1
            path = self.tree.path(f"{stem}-{number}{suffix}")
        source = Source(path, "")
        source.replace(0, 0, text)
        return source

    def commit(self, sources: Iterable[Source]) -> str:
        """Applies these edits to the draft, and returns their diff."""
        diffs = []
        for source in sorted((s for s in sources if s.is_changed), key=lambda each: each.path):
            before = source.original or ""
            texts = (self._originals.setdefault(source.path, before), before, source.text)
            name = source.path.relative_to(self.tree.root).as_posix()
            diffs.append(diff_in_series(name, *map(source.as_stored, texts)))
            self.texts[source.path] = source.text
        return "".join(diffs)
