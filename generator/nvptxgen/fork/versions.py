"""The other places that must hear of a new SM or PTX version, and what each has to say."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.model.chains import alike, in_order, is_plain
from nvptxgen.model.targets import Ptx, Sm, Version, parse_version

BACK_END = "llvm/lib/Target/NVPTX/NVPTX.td"
_FILES = {
    BACK_END: "",
    "clang/lib/Basic/Targets/NVPTX.cpp": "",
    "clang/lib/Driver/ToolChains/Cuda.cpp": ", under the CUDA release that brings it",
}
_NAMED = re.compile(r'"\+?(sm_[0-9]{2,4}[af]?|ptx[0-9]{2,3})"|::(SM_[0-9]{2,4}[af]?)\b')
_PTX_NUMBER = re.compile(r"CASE_CUDA_VERSION\([0-9]+, *([0-9]{2,3})\)|FeaturePTX<([0-9]{2,3})>")
_NUMBER_LIST = re.compile(r"foreach (sm|version) = \[([0-9,\s]+)\]")


class Mention(NamedTuple):
    version: Version
    offset: int
    in_list: bool = False


def _mentions(source: Source) -> Iterator[Mention]:
    for match in _NAMED.finditer(source.code):
        yield Mention(parse_version(match[1] or match[2]), match.start())
    for match in _PTX_NUMBER.finditer(source.code):
        yield Mention(Ptx.parse(match[1] or match[2]), match.start())
    for match in _NUMBER_LIST.finditer(source.code):
        for number in re.compile("[0-9]{2,4}").finditer(source.code, *match.span(2)):
            version = Sm(int(number[0])) if match[1] == "sm" else Ptx(int(number[0]))
            yield Mention(version, number.start(), in_list=True)


def advice(tree: Tree, new: Sequence[Version], chain: frozenset[Version]) -> Iterator[str]:
    """What each file lacks of the `new` versions, and what it has that the gates lack."""
    for name, proviso in _FILES.items():
        if not (path := tree.first(name)):
            if new:
                yield f"{name} is not in this tree; see that it knows {', '.join(map(str, new))}"
            continue
        source = Source(path)
        mentions = list(_mentions(source))
        has = {mention.version for mention in mentions}
        for version in new:
            # A file that names no version of a kind, as the driver names no SM, needs none.
            if version not in has and (before := [v for v in alike(version, has) if v < version]):
                similar = [v for v in before if is_plain(v) == is_plain(version)] or before
                yield from _lines_to_add(source, mentions, similar[-1], version, proviso)
        lacking = [v for v in in_order(has - chain) if any(c < v for c in alike(v, chain))]
        if lacking:
            at = source.location(min(m.offset for m in mentions if m.version in lacking))
            yield f"{at.file}:{at.line}: has {', '.join(map(str, lacking))}, which the gates lack"


def _lines_to_add(
    source: Source, mentions: Sequence[Mention], old: Version, new: Version, proviso: str
) -> Iterator[str]:
    lines = {source.line_start(m.offset): m for m in mentions if m.version == old}
    for start, mention in sorted(lines.items()):
        at = source.location(start)
        where = f"{at.file}:{at.line}: lacks {new}"
        if mention.in_list:
            yield f"{where}; add {new.number} to this list, after {old.number}"
            continue
        end = source.line_end(start)
        # A statement may run on, and a case label is nothing without what it returns.
        following = source.code[end : source.line_end(end)].strip()
        if source.code[start:end].rstrip().endswith(",") or following.startswith("return"):
            end = source.line_end(end)
        text = source.text[start:end].replace("\r", "").rstrip()
        yield f"{where}; add the like of this{proviso}:\n{_renumbered(text, old, new)}"


def _renumbered(text: str, old: Version, new: Version) -> str:
    spellings = {
        old.version: new.version,
        f"{old.number}0": f"{new.number}0",
        f"{old.number // 10}.{old.number % 10}": f"{new.number // 10}.{new.number % 10}",
    }

    def renumber(match: re.Match[str]) -> str:
        return (
            match[0]
            if isinstance(old, Sm) and match[1]
            else (match[1] or "") + spellings.get(match[2], match[2])
        )

    return re.sub(r"(PTX)?([0-9]+\.[0-9]|[0-9]+[af]?)\b", renumber, text)
