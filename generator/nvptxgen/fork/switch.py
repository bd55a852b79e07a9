"""Reads a hand-written function that switches on a builtin's ID, and the helpers before it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from nvptxgen.files import checksum
from nvptxgen.fork.source import Source

MENTION = re.compile(r"\bNVPTX::\s*BI(\w+)")
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|\w+|[^\s\\]')
_LABEL = r"(?:\bcase\s+[\w:\s]*\w|\bdefault)\s*:(?!:)"
_LABELS_OR_BRACE = re.compile(rf"{_LABEL}(?:\s*{_LABEL})*|[{{}}]")
_DIRECTIVE = r"#(?:.*\\\r?\n)*.*"
_ENDS_ITSELF = re.compile(r"\b(?:return|break|llvm_unreachable)\b[^;]*;[\s}]*$")
_DEFINED = re.compile(r"#\s*(?:define|undef)\s+(\w+)|(?:struct|class)\s+(\w+)|[^(]*?(\w+)\s*\(")


@dataclass(frozen=True)
class Piece:
    """Whole lines: some case labels with their body, or a definition; and the comments above."""

    start: int
    end: int
    names: tuple[str, ...]
    """The builtins of the labels, or the name defined."""
    code: str
    body: str = ""
    is_apart: bool = True
    """Whether no code runs on into it, and no #if holds it."""

    @cached_property
    def tokens(self) -> list[str]:
        return _TOKEN.findall(self.code)


def fingerprint(text: str) -> str:
    """Blind to layout."""
    return checksum(" ".join(_TOKEN.findall(text)))


@dataclass(frozen=True)
class Function:
    source: Source
    """With its regions blank."""
    start: int
    opening: int
    end: int

    @staticmethod
    def find(source: Source, name: str) -> "Function | None":
        source = source.outside_regions()
        if not (match := re.search(rf"\b{name}\([^;{{}}()]*\)\s*{{", source.bare)):
            return None
        before = source.bare[: match.start()]
        previous = max(*map(before.rfind, ";{}"), before.rfind("\n#") + 1)
        start = source.line_end(previous) if previous > 0 else 0
        while source.text[start : source.line_end(start)].isspace():
            start = source.line_end(start)
        return Function(source, start, match.end() - 1, source.closing(match.end() - 1))

    @cached_property
    def switch(self) -> tuple[int, int] | None:
        """Where the outermost switch on the ID starts, and its opening brace."""
        bare = self.source.bare
        for match in re.compile(r"switch\s*\(BuiltinID\)\s*{").finditer(
            bare, self.opening, self.end
        ):
            before = bare[self.opening : match.start()]
            if before.count("{") == before.count("}") + 1:
                return match.start(), match.end() - 1
        return None

    def _label_runs(self) -> Iterator[re.Match[str]]:
        """Then the switch's closing brace."""
        depth = 0
        for match in (
            _LABELS_OR_BRACE.finditer(self.source.bare, self.switch[1]) if self.switch else ()
        ):
            depth += (match[0] == "{") - (match[0] == "}")
            if depth == 0 or (depth == 1 and match[0] not in "{}"):
                yield match
            if depth == 0:
                return

    @cached_property
    def cases(self) -> list[Piece]:
        source, pieces = self.source, list[Piece]()
        runs = list(self._label_runs())
        start = source.line_end(self.switch[1]) if self.switch else 0
        for labels, following in pairwise(runs):
            body = source.code[labels.end() : following.start()].rstrip()
            end = min(source.line_end(labels.end() + len(body) - 1), following.start())
            directives = re.findall(r"(?m)^\s*#\s*(if|endif)", source.bare[self.opening : start])
            is_apart = directives.count("if") == directives.count("endif") and bool(
                not pieces or _ENDS_ITSELF.search(re.sub(_DIRECTIVE, "", pieces[-1].body))
            )
            names = tuple(MENTION.findall(labels[0]))
            pieces.append(Piece(start, end, names, labels[0] + body, body, is_apart))
            start = end
        return pieces

    @cached_property
    def default(self) -> int | None:
        """The line after a `default:` that stands alone on its own."""
        for labels in self._label_runs():
            end = self.source.line_end(labels.end())
            if labels[0].startswith("default") and self.source.code[labels.end() : end].isspace():
                return end
        return None

    @cached_property
    def namespace(self) -> tuple[int, int] | None:
        """The braces of the nearest unnamed namespace before the function."""
        found = list(re.finditer(r"(?m)^namespace\s*{", self.source.bare[: self.start]))
        return (found[-1].end() - 1, self.source.closing(found[-1].end() - 1)) if found else None

    @cached_property
    def helpers(self) -> list[Piece]:
        source, pieces = self.source, list[Piece]()
        opening, closing = self.namespace or (0, 0)
        start = source.line_end(opening)
        item = re.compile(rf"\s*(?:{_DIRECTIVE}|[^;{{]*[;{{])")
        while match := item.match(source.bare, start, closing - 1):
            end = source.closing(match.end() - 1) if match[0].endswith("{") else match.end()
            end = min(source.line_end(end - 1), closing - 1)
            defined = _DEFINED.match(code := source.code[start:end].strip())
            names = tuple(filter(None, defined.groups())) if defined else ()
            pieces.append(Piece(start, end, names, code))
            start = end
        return pieces

    def used_by(self, code: str) -> list[Piece]:
        """The helpers that some code names, and those that they name."""
        words, found = set(_TOKEN.findall(code)), list[Piece]()
        while more := [h for h in self.helpers if words & set(h.names) and h not in found]:
            found += more
            words.update(*(helper.tokens for helper in more))
        return sorted(found, key=lambda helper: helper.start)

    def fingerprint(self, case: Piece) -> str:
        return fingerprint(
            " ".join([case.code, *(helper.code for helper in self.used_by(case.code))])
        )
