"""Parses single functions and namespaces of a tree's C++, with tree-sitter.

A tree need not be configured, and its sources include headers that only a build makes, so no
compiler can read them. tree-sitter needs the text alone. It knows no preprocessor either: each
directive is blanked out, `Conditionals` says which `#if` holds a piece of code, and `macros.py`
expands the file's own macros.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Range

from nvptxgen.files import checksum
from nvptxgen.fork.cxx.macros import DIRECTIVE, Invocation, invocations
from nvptxgen.fork.source import Source

MENTION = re.compile(r"\bNVPTX::\s*BI(\w+)")
BUILTIN_ID = "[Bb]uiltinI[Dd]"
"""A pattern for the parameter that holds the builtin's ID. ClangIR spells it in lower case."""
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*"|\w+|[^\s\\]')
_CONDITIONAL = re.compile(r"\s*#\s*(if|el|endif)")
_DISABLED = re.compile(r"\s*#\s*if\s+0\s*")
_LABEL = re.compile(r"\bcase\b")
_NO_RETURN = ("llvm_unreachable", "report_fatal_error", "abort")


def tokens(code: str) -> list[str]:
    return _TOKEN.findall(code)


def fingerprint(code: str) -> str:
    """A checksum of some code that ignores its layout."""
    return checksum(" ".join(tokens(code)))


def blanked(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


class Conditionals:
    """The branches of `#if` in a stretch of source. A branch is known by its directive's offset."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        self._offsets = [start]
        self._branches: list[frozenset[int]] = [frozenset()]
        self.disabled: list[tuple[int, int]] = []
        """The stretches under `#if 0`."""
        open_branches: list[re.Match[str]] = []
        for directive in DIRECTIVE.finditer(source.code, start, end):
            if not (word := _CONDITIONAL.match(directive[0])):
                continue
            if word[1] != "if" and open_branches:
                closed = open_branches.pop()
                if _DISABLED.fullmatch(closed[0]):
                    self.disabled.append((closed.start(), directive.start()))
            if word[1] != "endif":
                open_branches.append(directive)
            self._offsets.append(directive.start())
            self._branches.append(frozenset(branch.start() for branch in open_branches))

    def around(self, node: Node) -> frozenset[int]:
        return self.at(node.start_byte)

    def at(self, offset: int) -> frozenset[int]:
        return self._branches[bisect_right(self._offsets, offset) - 1]


@dataclass(frozen=True)
class Block:
    """The braces of a function or a namespace, and what is between them."""

    source: Source
    start: int
    end: int

    @cached_property
    def conditionals(self) -> Conditionals:
        return Conditionals(self.source, self.start, self.end)

    @property
    def code(self) -> str:
        return self.source.code[self.start : self.end]

    @cached_property
    def label_macros(self) -> list[Invocation]:
        """The invocations of macros that make a case or name a builtin."""
        found = invocations(self.source, self.start, self.end)
        return [use for use in found if _LABEL.search(use.expansion) or "NVPTX::" in use.expansion]

    def text(self, node: Node) -> str:
        return self.source.code[node.start_byte : node.end_byte]

    def statements(self) -> list[Node]:
        """The statements of a function. Their offsets are those of the source."""
        return children(self._parsed(self.start, self.end)[0])

    def declarations(self) -> list[Node]:
        """The declarations of a namespace."""
        return self._parsed(self.start + 1, self.end - 1)

    def _parsed(self, start: int, end: int) -> list[Node]:
        code = DIRECTIVE.sub(lambda match: blanked(match[0]), self.source.code[start:end])
        labels = [use[:2] for use in self.label_macros if _LABEL.search(use.expansion)]
        for first, last in (*self.conditionals.disabled, *labels):
            first, last = first - start, last - start
            code = code[:first] + blanked(code[first:last]) + code[last:]
        # tree-sitter counts bytes. Use one byte for each character, and pad the front, so that a
        # node's offsets are those of the source.
        data = code.encode("ascii", "replace").rjust(end)
        parser = Parser(_language(), included_ranges=[Range((0, 0), (2**31, 0), start, end)])
        return children(parser.parse(data).root_node)


@cache
def _language() -> Language:
    return Language(tree_sitter_cpp.language())


def find_function(source: Source, name: str) -> tuple[int, Block] | None:
    """The offset of a function's name, and its body."""
    if name not in source.text:
        return None
    for match in re.finditer(rf"{name}\s*\([^;{{}}()]*\)\s*{{", source.bare):
        if not source.bare[match.start() - 1 : match.start()].isidentifier():
            opening = match.end() - 1
            return match.start(), Block(source, opening, source.closing(opening))
    return None


def unnamed_namespaces(source: Source, end: int) -> Iterator[Block]:
    for match in re.compile(r"(?m)^namespace\s*{").finditer(source.bare, 0, end):
        yield Block(source, match.end() - 1, source.closing(match.end() - 1))


def children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def part(node: Node, field: str) -> Node:
    """A named part of a node, or the node itself if a syntax error has left that part out."""
    return node.child_by_field_name(field) or node


def case_statements(case: Node) -> list[Node]:
    """The statements between a label and the next."""
    value = case.child_by_field_name("value")
    return [child for child in children(case) if child != value]


def is_switch_on_builtin(block: Block, node: Node) -> bool:
    if node.type != "switch_statement":
        return False
    return bool(re.fullmatch(rf"\(\s*{BUILTIN_ID}\s*\)", block.text(part(node, "condition"))))


def never_returns(block: Block, statement: Node) -> bool:
    callee = block.text(statement).partition("(")[0].strip().removeprefix("llvm::")
    return statement.type == "expression_statement" and callee in _NO_RETURN
