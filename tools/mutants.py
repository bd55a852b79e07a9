"""The small wrong edits that can be made to a spec."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from nvptxgen.loader.nodes import Mapping, Node, Text, read_yaml
from nvptxgen.model.release import Release

Rewrite = tuple[str, str]
"""A kind of mistake, and a value with that mistake in it."""

_OTHER_TYPE = {"s32": "u32", "u32": "s32", "s16": "s32", "u16": "s16", "s64": "s32", "u64": "s64"}
_OTHER_TYPE |= {"f32": "f64", "f64": "f32", "f16": "bf16", "pred": "s32", "<type>": "u64"}
_QUALIFIERS = {
    "const ": "",
    "volatile ": "",
    "shared ": "global ",
    "global ": "",
    "in ": "in mutable ",
}
_SEGMENT = re.compile(r"\.(\{[^{}]*\}|\w+)")


@dataclass(frozen=True)
class Mutant:
    kind: str
    file: Path
    """Relative to the spec folder."""
    line: int
    column: int
    old: str
    new: str

    def applied_to(self, text: str) -> str:
        lines = text.split("\n")
        line, start = lines[self.line - 1], self.column - 1
        lines[self.line - 1] = line[:start] + line[start:].replace(self.old, self.new, 1)
        return "\n".join(lines)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.kind}: {self.old} -> {self.new}"


def all_mutants(spec: Path, release: Release) -> Iterator[Mutant]:
    for path in [*sorted(spec.glob("*.yaml")), spec / f"releases/{release.number}.yaml"]:
        for keys, value in _scalars(read_yaml(path), ()):
            for kind, new in _rewrites(keys, value, release):
                if new != value:
                    yield Mutant(kind, path.relative_to(spec), *value.at[1:], str(value), new)
        for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
            if match := re.search(r"\b(?:args|operands|results): [\[{](.*?)[\]}]", line):
                for a, b in pairwise(match[1].split(", ")):
                    if a.rpartition(": ")[2] != b.rpartition(": ")[2]:
                        place = (path.relative_to(spec), number, match.start(1) + 1)
                        yield Mutant("operand order", *place, f"{a}, {b}", f"{b}, {a}")


def _scalars(node: Node, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Text]]:
    if isinstance(node, Text):
        yield keys, node
    elif isinstance(node, Mapping):
        for key, value in node.items():
            yield from _scalars(value, (*keys, key))
    else:
        for item in node:
            yield from _scalars(item, keys)


def _rewrites(keys: tuple[str, ...], value: str, release: Release) -> Iterator[Rewrite]:
    if keys[-1] in ("needs", "isa-gate", "until", "table-gate"):
        yield from (("gate", new) for new in _one_step_away(value, release))
    elif keys[-1] == "returns" or "args" in keys[-2:]:
        for match in re.finditer(r"<type>|(?<![\w.<])\w+(?![\w.>])", value):
            yield "type", _spliced(match, _OTHER_TYPE.get(match[0], match[0]))
        yield from (("qualifier", value.replace(*swap)) for swap in _QUALIFIERS.items())
        if value.endswith("*") and "const" not in value:
            yield "qualifier", f"const {value}"
    elif "registers" in keys[-2:-1] or keys[-1] in ("element-bits", "bits"):
        counts = (int(value) // 2, int(value) * 2) if value.isdecimal() else (1, 2, 4)
        yield from (("register count", str(count)) for count in counts)
    elif keys[-1] in ("intrinsic", "ptx") and keys[0] not in ("targets", "words", "types"):
        kind = "opcode" if keys[-1] == "ptx" else "intrinsic"
        for match in _SEGMENT.finditer(value):
            # Do not mutate inside `(a|b)`. A compiler prints only one alternative, so it could not
            # expose a mistake in another.
            if value.count("(", 0, match.start()) == value.count(")", 0, match.start()):
                yield kind, _spliced(match, "")


def _one_step_away(condition: str, release: Release) -> Iterator[str]:
    ladders = [[str(v) for v in release.known.ptxs]]
    ladders += [[str(sm) for sm in release.grid.sms if sm.suffix == s] for s in ("", "a", "f")]
    neighbours = [pair for ladder in ladders for pair in pairwise(ladder)]
    for match in re.finditer(r"\w+", condition):
        for older, newer in neighbours:
            if match[0] == older:
                yield _spliced(match, newer)
            elif match[0] == newer:
                yield _spliced(match, older)


def _spliced(match: re.Match[str], new: str) -> str:
    return match.string[: match.start()] + new + match.string[match.end() :]
