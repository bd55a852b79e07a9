"""Splits a C++ file into what it declares by name: functions, members, constants and macros.

A shared file such as CGBuiltin.cpp changes in most commits, and nearly always for other targets.
Comparing declaration by declaration tells which names were edited, so that `uses.py` can ask
whether NVPTX's code reaches any of them. Parsing is slow, so the result is cached by the file's
text.
"""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from nvptxgen.fork.cxx.macros import DIRECTIVE
from nvptxgen.fork.cxx.syntax import Block, blanked, children, part, tokens
from nvptxgen.fork.source import Source
from nvptxgen.toolchain.cache import cached

CXX_SUFFIXES = (".cpp", ".h", ".inc")
_SPANS_FORMAT = 2
_OPENING, _CLOSING = "{\n", "\n}"
# The parser would mistake an attribute macro, such as LLVM_ABI, for a name.
_ATTRIBUTE = re.compile(r"\b(?:LLVM|CLANG)_[A-Z_]+\b(?:\([^()]*\))?")
_MACRO = re.compile(r"\s*#\s*define\s+(\w+)")
_NAMESPACE = re.compile(r"\bnamespace\s+([\w:]+)")
_CLASSES = ("class_specifier", "struct_specifier", "union_specifier")
_NAMES = ("identifier", "field_identifier", "type_identifier", "qualified_identifier")


class Key(NamedTuple):
    file: str
    owner: str
    """The class that the declaration is a member of, or ""."""
    name: str

    def __str__(self) -> str:
        return f"{self.owner}::{self.name}" if self.owner else self.name


@dataclass(frozen=True)
class Declaration:
    """Everything that one file declares under one name. A function's overloads count as one."""

    key: Key
    is_private: bool
    """Whether it is visible only in its own file, and in files that include that file."""
    spans: tuple[tuple[int, int], ...]
    source: Source

    @cached_property
    def code(self) -> str:
        text = "\n".join(self.source.text[start:end] for start, end in self.spans)
        return Source(self.source.path, text).code

    def is_same_as(self, other: "Declaration") -> bool:
        return self.code == other.code or tokens(self.code) == tokens(other.code)


class _Span(NamedTuple):
    owner: str
    name: str
    is_private: bool
    start: int
    end: int


def declarations(file: str, source: Source) -> dict[Key, Declaration]:
    def split() -> bytes:
        return json.dumps(_Splitter(source).spans()).encode()

    grouped: dict[Key, list[_Span]] = {}
    for span in map(_Span._make, json.loads(cached((_SPANS_FORMAT, source.text), ".json", split))):
        grouped.setdefault(Key(file, span.owner, span.name), []).append(span)
    return {
        key: Declaration(
            key, all(s.is_private for s in spans), tuple((s.start, s.end) for s in spans), source
        )
        for key, spans in grouped.items()
    }


class _Splitter:
    def __init__(self, source: Source) -> None:
        text = _ATTRIBUTE.sub(lambda macro: blanked(macro[0]), source.code)
        text = f"{_OPENING}{text}{_CLOSING}"
        self._directives = {each.start(): each for each in DIRECTIVE.finditer(text)}
        # Blank out the macro definitions, so that the parser spends no time expanding macros.
        plain = DIRECTIVE.sub(lambda d: blanked(d[0]) if _MACRO.match(d[0]) else d[0], text)
        braced = Source(source.path, plain)
        self._block = Block(braced, 0, len(braced.text))
        self._namespaces = set("::".join(_NAMESPACE.findall(text)).split("::"))

    def spans(self) -> list[_Span]:
        """The span of each declaration.

        The `#if` lines around a declaration count as part of it.
        """
        found = list(self._each_of(self._block.declarations(), "", is_private=False))
        for directive in self._directives.values():
            if macro := _MACRO.match(directive[0]):
                found.append(_Span("", macro[1], True, *directive.span()))
        found += [
            span._replace(start=branch, end=self._directives[branch].end())
            for span in found
            for branch in sorted(self._block.conditionals.at(span.start))
        ]
        shift = len(_OPENING)
        return [span._replace(start=span.start - shift, end=span.end - shift) for span in found]

    def _each_of(self, nodes: Iterable[Node], owner: str, *, is_private: bool) -> Iterator[_Span]:
        for node in nodes:
            if node.type in ("namespace_definition", "linkage_specification"):
                is_unnamed = bool(re.match(r"namespace\s*{", self._block.text(node)))
                inner = part(node, "body")
                yield from self._each_of([inner], owner, is_private=is_private or is_unnamed)
            elif node.type in ("declaration_list", "field_declaration_list", "ERROR"):
                yield from self._each_of(children(node), owner, is_private=is_private)
            else:
                yield from self._declared_by(node, owner, is_private=is_private)

    def _declared_by(self, whole: Node, owner: str, *, is_private: bool) -> Iterator[_Span]:
        node = whole
        while node.type == "template_declaration":
            node = children(node)[-1]
        kind = part(node, "type")
        body, name = kind.child_by_field_name("body"), kind.child_by_field_name("name")
        if body and kind.type in _CLASSES:
            inner = self._qualified(name)[-1] if name else owner
            yield _Span(owner, inner, is_private, whole.start_byte, body.start_byte)
            yield from self._each_of([body], inner, is_private=True)
        elif body and kind.type == "enum_specifier":
            for each in children(body):
                constant = self._block.text(part(each, "name"))
                yield _Span(owner, constant, is_private, each.start_byte, each.end_byte)
        is_static = not owner and any(self._block.text(c) == "static" for c in children(node)[:3])
        field = "name" if node.type == "alias_declaration" else "declarator"
        for declarator in node.children_by_field_name(field):
            *scopes, last = self._qualified(declarator)
            of = scopes[-1] if scopes and scopes[-1] not in self._namespaces else owner
            yield _Span(of, last, is_private or is_static, whole.start_byte, whole.end_byte)

    def _qualified(self, declarator: Node) -> list[str]:
        """The parts of the name that a declarator declares, without template arguments."""
        while declarator.type not in _NAMES and (inner := children(declarator)):
            declarator = declarator.child_by_field_name("declarator") or inner[0]
        return re.sub(r"\s|<.*>", "", self._block.text(declarator), flags=re.DOTALL).split("::")
