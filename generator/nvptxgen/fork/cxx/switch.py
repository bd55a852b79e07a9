"""Splits a function that switches on a builtin's ID into cases, and finds their helpers.

Each case and each helper becomes a `Piece`: a run of whole lines that can be fingerprinted and cut.
A case is safe to cut only if it stands apart from its neighbours, with no fall-through, `#if` or
macro between them. Edits are planned from these pieces. `paths.py` reads the same code in another
way, to check the edits.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from nvptxgen.fork.cxx import syntax
from nvptxgen.fork.cxx.macros import DIRECTIVE
from nvptxgen.fork.cxx.syntax import MENTION, Block, children, fingerprint, part, tokens
from nvptxgen.fork.source import Source

_MACRO = re.compile(r"\s*#\s*(?:define|undef)\s+(\w+)")
_JUMPS = ("return_statement", "break_statement", "goto_statement")


@dataclass(frozen=True)
class Piece:
    """The whole lines of one case or one helper's definition, with the comments above it."""

    start: int
    end: int
    names: tuple[str, ...]
    """The builtins that a case's labels name, or the name that a helper defines."""
    code: str
    body: str = ""
    is_apart: bool = True
    """Whether a case can be cut alone.

    It cannot if control falls through into it or out of it, if it is under an `#if`, or if a macro
    makes a label in it or beside it.
    """

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(tokens(self.code))


@dataclass(frozen=True)
class Function:
    name_offset: int
    body: Block

    @staticmethod
    def find(source: Source, name: str) -> "Function | None":
        """The function with this name, with its generated regions blanked out."""
        found = syntax.find_function(source.outside_regions(), name)
        return Function(*found) if found else None

    @property
    def source(self) -> Source:
        return self.body.source

    @cached_property
    def start(self) -> int:
        """The offset of the line on which the function, or the comment above it, begins."""
        source = self.source
        before = source.bare[: self.name_offset]
        previous = max(*map(before.rfind, ";{}"), before.rfind("\n#") + 1)
        start = source.line_end(previous) if previous > 0 else 0
        while source.text[start : source.line_end(start)].isspace():
            start = source.line_end(start)
        return start

    @cached_property
    def statements(self) -> list[Node]:
        return self.body.statements()

    @cached_property
    def switches(self) -> list[Node]:
        return [node for node in self.statements if syntax.is_switch_on_builtin(self.body, node)]

    @cached_property
    def cases(self) -> list[Piece]:
        return [case for switch in self.switches for case in self._cases_of(part(switch, "body"))]

    def _cases_of(self, braces: Node) -> Iterator[Piece]:
        source, runs = self.source, list(_label_runs(braces))
        limits = [*(run[0].start_byte for run in runs[1:]), braces.end_byte - 1]
        start, is_run_into = source.line_end(braces.start_byte), False
        for labels, limit in zip(runs, limits, strict=False):
            colon = next(child for child in labels[-1].children if child.type == ":").end_byte
            heading = source.code[labels[0].start_byte : colon]
            body = source.code[colon:limit].rstrip()
            end = min(source.line_end(colon + len(body) - 1), limit)
            runs_on = self.can_complete(syntax.case_statements(labels[-1]))
            is_doubtful = any(x.has_error or self.body.conditionals.around(x) for x in labels)
            macros = [use.start for use in self.body.label_macros if start <= use.start < limit]
            is_doubtful |= any(offset > colon for offset in macros)
            is_apart = not (is_run_into or runs_on or is_doubtful or macros)
            start = min(start, labels[0].start_byte)
            yield Piece(start, end, tuple(MENTION.findall(heading)), heading + body, body, is_apart)
            start, is_run_into = end, runs_on or is_doubtful

    def can_complete(self, statements: Sequence[Node]) -> bool:
        """Whether control may reach the end of these statements. True if that is uncertain."""
        is_reached = True
        for statement in statements:
            is_reached |= statement.type == "labeled_statement"
            if not self.body.conditionals.around(statement) and self._leaves(statement):
                is_reached = False
        return is_reached

    def _leaves(self, statement: Node) -> bool:
        if statement.type in ("compound_statement", "labeled_statement", "attributed_statement"):
            return not self.can_complete(children(statement))
        if statement.type == "if_statement":
            otherwise = statement.child_by_field_name("alternative")
            if not otherwise:
                return False
            branches = ([part(statement, "consequence")], children(otherwise))
            return not any(map(self.can_complete, branches))
        return statement.type in _JUMPS or syntax.never_returns(self.body, statement)

    @cached_property
    def namespaces(self) -> list[Block]:
        return list(syntax.unnamed_namespaces(self.source, self.name_offset))

    @cached_property
    def helpers(self) -> list[Piece]:
        return [helper for namespace in self.namespaces for helper in _definitions(namespace)]

    def used_by(self, code: str) -> list[Piece]:
        """The helpers that some code uses, directly or through other helpers."""
        words, found = set(tokens(code)), list[Piece]()
        while more := [h for h in self.helpers if words & set(h.names) and h not in found]:
            found += more
            words.update(*(helper.words for helper in more))
        return sorted(found, key=lambda helper: helper.start)

    def fingerprint(self, case: Piece) -> str:
        helpers = (helper.code for helper in self.used_by(case.code))
        return fingerprint(" ".join([case.code, *helpers]))


def _label_runs(braces: Node) -> Iterator[list[Node]]:
    """Each run of labels that share a body. The parser gives the body to the last label."""
    run: list[Node] = []
    for node in children(braces):
        if node.type == "case_statement":
            run.append(node)
            if syntax.case_statements(node):
                yield run
                run = []
    if run:
        yield run


def _definitions(namespace: Block) -> Iterator[Piece]:
    source = namespace.source
    spans = [
        (node.start_byte, node.end_byte, _defined_name(namespace, node))
        for node in namespace.declarations()
    ]
    for directive in DIRECTIVE.finditer(source.code, namespace.start, namespace.end):
        macro = _MACRO.match(directive[0])
        spans.append((directive.start(), directive.end(), macro[1] if macro else ""))
    start = source.line_end(namespace.start)
    for first, last, name in sorted(spans):
        if first >= start:  # Otherwise this span lies within the previous definition.
            end = min(source.line_end(last - 1), namespace.end - 1)
            yield Piece(start, end, (name,) if name else (), source.code[start:end].strip())
            start = end


def _defined_name(block: Block, node: Node) -> str:
    if node.type == "template_declaration":
        node = children(node)[-1]
    while inner := node.child_by_field_name("declarator") or node.child_by_field_name("name"):
        node = inner
    name = block.text(node)
    return name if name.isidentifier() else ""
