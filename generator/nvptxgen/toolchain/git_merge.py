"""Gets the three versions of a file in a merge from git, and merges them with `git merge-file`."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from nvptxgen.files import lines_with_ends
from nvptxgen.toolchain.git import GitFailure, History
from nvptxgen.toolchain.process import run

_OTHER_HEADS = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")
_CONFLICT = re.compile(r"(?ms)^<{7}[^\n]*\n(.*?)^\|{7}[^\n]*\n(.*?)^={7}\n(.*?)^>{7}[^\n]*\n")
_MOST_CONFLICTS = 127
"""`git merge-file` exits with the number of conflicts, up to this. A higher status is a failure."""


class Versions(NamedTuple):
    """A file, or a part of one, on the two sides of a merge and in their merge base."""

    ours: str
    base: str
    theirs: str


def versions_in_merge(history: History, path: Path) -> Versions | None:
    """A file's versions in the merge in progress, or else in the merge that last changed it.

    Returns None if there is no such merge, or if the file was edited after the merge was committed.
    """
    if stages := history.unmerged(path):
        texts = dict(zip(stages, history.texts(list(stages.values())), strict=True))
        return Versions(ours=texts.get(2, ""), base=texts.get(1, ""), theirs=texts.get(3, ""))
    if not (heads := _heads_under_way(history)):
        last = history.last_changes([path], 1)
        if not last or history.text(last[0], path).split() != _words(path):
            return None
        heads = history.parents(last[0])
    if len(heads) < 2 or not (base := history.merge_base(heads[0], heads[1])):
        return None
    return Versions(*(history.text(revision, path) for revision in (heads[0], base, heads[1])))


def heads_of_merge(history: History) -> list[str]:
    """The sides of the merge in progress, or else HEAD's parents if HEAD is a merge, or else []."""
    if heads := _heads_under_way(history):
        return heads
    parents = history.parents("HEAD") if history.commit("HEAD") else []
    return parents if len(parents) > 1 else []


def _heads_under_way(history: History) -> list[str]:
    other = next(filter(None, map(history.commit, _OTHER_HEADS)), None)
    return ["HEAD", other] if other else []


def _words(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8", errors="replace").split() if path.exists() else []


def merged(versions: Versions) -> Iterator[str | Versions]:
    """Merges three versions by line, and yields the merged text and the conflicts in order."""
    lines = [lines_with_ends(text) for text in versions]
    # Replace each distinct line by a number before git merges them. Otherwise a line such as
    # `=======` in the user's file could not be told from one of git's conflict markers.
    distinct = list(dict.fromkeys(line for each in lines for line in each))
    numbers = {line: f"{number}\n" for number, line in enumerate(distinct)}
    parts = _CONFLICT.split(
        _merge_file(["".join(map(numbers.__getitem__, each)) for each in lines])
    )
    texts = ["".join(distinct[int(number)] for number in part.split()) for part in parts]
    for index in range(0, len(texts), 4):
        yield texts[index]
        if conflict := texts[index + 1 : index + 4]:
            yield Versions(*conflict)


def _merge_file(texts: Sequence[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in zip(Versions._fields, texts, strict=True):
            Path(folder, name).write_text(text)
        result = run(["git", "merge-file", "-p", "--diff3", *Versions._fields], cwd=Path(folder))
    if not 0 <= result.status <= _MOST_CONFLICTS:
        raise GitFailure(f"git merge-file failed: {result.complaint}")
    return result.output
