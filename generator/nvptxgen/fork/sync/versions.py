"""The other places that must hear of a new SM or PTX version, and what each has to say."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.model.chains import alike, in_order, is_plain
from nvptxgen.model.gate import Grid
from nvptxgen.model.targets import Ptx, Sm, Version, parse_version

_NAMED = r'"\+?(sm_[0-9]{2,4}[af]?|ptx[0-9]{2,3})"'
_ENUM = r"(?<=case )\w+::(SM_[0-9]{2,4}[af]?):"
_BACK_END = "llvm/lib/Target/NVPTX/NVPTX.td"
# How each file names a version. The driver maps CUDA releases to PTX versions, and needs no SM.
_FILES = {
    (_BACK_END,): rf"{_NAMED}|FeaturePTX<([0-9]{{2,3}})>",
    ("clang/lib/Basic/Targets/NVPTX.cpp",): rf"{_NAMED}|{_ENUM}",
    ("clang/lib/Driver/ToolChains/Cuda.cpp",): (
        r'PtxFeature = "\+(ptx[0-9]{2,3})"|CASE_CUDA_VERSION\([0-9]+, *([0-9]{2,3})\)'
    ),
    ("clang/include/clang/Basic/Cuda.h", "clang/include/clang/Basic/OffloadArch.h"): (
        r"(?m)^ *(SM_[0-9]{2,4}[af]?),"
    ),
    ("clang/lib/Basic/Cuda.cpp", "clang/lib/Basic/OffloadArch.cpp"): (
        rf"\b(SM\([0-9]{{2,4}}[af]?\)),|{_ENUM}"
    ),
    (
        "clang/lib/CodeGen/CGOpenMPRuntimeGPU.cpp",
        "clang/lib/CodeGen/CGOpenMPRuntimeNVPTX.cpp",
    ): _ENUM,
}
# Only its body says what a list holds: LLVM 17 calls both of its loops' variables `version`.
_NUMBER_LIST = re.compile(r"foreach \w+ = \[([0-9,\s]+)\]\s*in[\s{]*def (SM|PTX) *#")
_RETURNED = re.compile(r"(?:\s*case [\w:]+:)*\s*?\n([ \t]*return [^;]*;)")


class Mention(NamedTuple):
    version: Version
    offset: int
    in_list: bool = False


def _mentions(source: Source, pattern: str) -> Iterator[Mention]:
    for match in re.finditer(pattern, source.code):
        word = re.sub("[()]", "", next(filter(None, match.groups())))
        yield Mention(Ptx.parse(word) if word.isdecimal() else parse_version(word), match.end() - 1)
    for match in _NUMBER_LIST.finditer(source.code):
        for number in re.compile("[0-9]{2,4}").finditer(source.code, *match.span(1)):
            version = Sm(int(number[0])) if match[2] == "SM" else Ptx(int(number[0]))
            yield Mention(version, number.start(), in_list=True)


def advice(
    tree: Tree, new: Sequence[Version], chain: frozenset[Version], grid: Grid
) -> Iterator[str]:
    """What each file lacks of the `new` versions, and what it has that the gates lack."""
    files = [(path, _FILES[names]) for names in _FILES for path in map(tree.first, names) if path]
    if new:
        for names in _FILES:
            if not tree.first(*names):
                versions = ", ".join(map(str, new))
                yield f"{names[0]} is not in this tree; see that it knows {versions}"
    for path, pattern in files:
        source = Source(path)
        mentions = list(_mentions(source, pattern))
        has = {mention.version for mention in mentions}
        for version in new:
            before = [v for v in alike(version, has) if v < version]
            # A file that names no version of a kind, because it parses the number, needs none.
            if version not in has and before:
                similar = [v for v in before if is_plain(v) == is_plain(version)] or before
                yield from _lines_to_add(source, mentions, similar[-1], version, grid)
        lacking = [v for v in in_order(has - chain) if any(c < v for c in alike(v, chain))]
        if lacking and (path.stem == "NVPTX" or "Driver" in path.parts):
            at = source.location(min(m.offset for m in mentions if m.version in lacking))
            yield f"{at.file}:{at.line}: has {', '.join(map(str, lacking))}, which the gates lack"


def _lines_to_add(
    source: Source, mentions: Sequence[Mention], old: Version, new: Version, grid: Grid
) -> Iterator[str]:
    """Each statement that names `old`, written again for `new`."""
    lines = {source.line_start(m.offset): m for m in mentions if m.version == old}
    for start, mention in sorted(lines.items()):
        end = source.line_end(start)
        while _is_open(source.code[start:end]) and end < len(source.text):
            end = source.line_end(end)
        text = source.code[start:end].rstrip()
        if text.endswith(":") and (returned := _RETURNED.match(source.code, start + len(text))):
            text += f"\n{returned[1]}"
        # Among labels, only above the first is it sure to cut none off from its code.
        while text.lstrip().startswith("case") and source.code[:start].rstrip().endswith(":"):
            start = source.line_start(len(source.code[:start].rstrip()))
        at = source.location(start)
        where = f"{at.file}:{at.line}: lacks {new}"
        if mention.in_list:
            yield f"{where}; add {new.number} to this list, after {old.number}"
            continue
        text = re.sub(r"SM\(.*", f"SM({old.version}),", text)
        text = _renumbered(text.replace("\r", ""), old, new)
        if isinstance(new, Sm):
            text = re.sub(r"\bPTX[0-9]+\b", grid.first_ptx[new].macro, text)
        text = re.sub(r"(?<=CASE_CUDA_VERSION\()[0-9]+", "<CUDA release>", text)
        proviso = ", under a case for its CUDA release" if "PtxFeature" in text else ""
        yield f"{where}; add{proviso}:\n{text}"


def _is_open(code: str) -> bool:
    return any(code.count(a) > code.count(b) for a, b in ("<>", "()"))


def _renumbered(text: str, old: Version, new: Version) -> str:
    spellings = {
        old.version: new.version,
        f"{old.number}0": f"{new.number}0",
        f"{old.number // 10}.{old.number % 10}": f"{new.number // 10}.{new.number % 10}",
    }
    return re.sub(r"[0-9]+\.[0-9]\b|[0-9]+[af]?\b", lambda m: spellings.get(m[0], m[0]), text)


def back_end_ptxs(tree: Tree) -> set[Ptx]:
    path = tree.first(_BACK_END)
    mentions = _mentions(Source(path), _FILES[_BACK_END,]) if path else ()
    return {mention.version for mention in mentions if isinstance(mention.version, Ptx)}
