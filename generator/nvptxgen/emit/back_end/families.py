"""Groups new intrinsics by the overlay entry that defines them, and gives each group a title."""

import re
from collections.abc import Iterable, Sequence

from nvptxgen.model.affixes import common_start
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location
from nvptxgen.model.new_intrinsic import NewIntrinsic
from nvptxgen.model.release import NVVM_PREFIX


def place_of(entry: Entry) -> Location:
    """Where the entry was written.

    All entries expanded from one YAML entry have the same place.
    """
    return entry.origin.at or entry.source


def by_entry(intrinsics: Iterable[NewIntrinsic]) -> list[list[NewIntrinsic]]:
    groups: dict[Location, list[NewIntrinsic]] = {}
    for intrinsic in intrinsics:
        groups.setdefault(place_of(intrinsic.entry), []).append(intrinsic)
    return list(groups.values())


def common_words(names: Iterable[str], separator: str) -> str:
    return separator.join(common_start(name.split(separator) for name in names))


def subject_of(entries: Sequence[Entry]) -> str:
    """A short name for a group of entries: the common prefix of their opcodes, or else names."""
    opcodes = [(v.opcode or "").partition(" ")[0] for each in entries for v in each.variants]
    shared = common_words(opcodes, ".").split(".")
    if re.fullmatch(r"\w+", shared[0]):
        modifiers = [word for word in shared[1:2] if word.isalpha() and word != "sync"]
        return ".".join([shared[0], *modifiers])
    names = [re.sub(r"^_*(nvvm_)?", "", entry.name) for entry in entries]
    return common_words(names, "_") or names[0]


def title_of(intrinsics: Sequence[NewIntrinsic]) -> str:
    """The heading for the intrinsics of one entry."""
    if title := " ".join(intrinsics[0].entry.origin.title.split()):
        is_word = title.partition(" ")[0].isalpha()  # An opcode keeps its case.
        return title[0].upper() + title[1:] if is_word else title
    noun = "intrinsic" if len({each.name for each in intrinsics}) == 1 else "intrinsics"
    return f"{subject_of([each.entry for each in intrinsics])} {noun}"


def glob_of(intrinsics: Sequence[NewIntrinsic]) -> str | None:
    """The name of these intrinsics, or a glob that matches all their names.

    Returns None if the names share nothing beyond `llvm.nvvm.`.
    """
    names = {each.name for each in intrinsics}
    if len(names) == 1:
        return names.pop()
    start = common_words(names, ".")
    if f"{start}." == NVVM_PREFIX:
        return None
    return f"{start}*" if start in names else f"{start}.*"
