"""Follows one builtin's ID through a function, and lists every statement that it may run.

This is a small abstract interpreter. The only value that it knows is the ID, so a `switch` on the
ID or a comparison with it takes one branch, and any other condition takes both. Code under an `#if`
may run or not. The result is a list of steps, which can be compared before and after an edit, or
between two revisions of a tree.

`invariant.py` checks edits with this reading. It shares the parser with `switch.py`, which plans
those edits, and none of its reasoning, so that a mistake in one shows in the other.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

from tree_sitter import Node

from nvptxgen.fork.cxx import syntax
from nvptxgen.fork.cxx.macros import DIRECTIVE
from nvptxgen.fork.cxx.syntax import BUILTIN_ID, MENTION, Block, children, part

ANY_OTHER = ""
"""Stands for a builtin that the function does not name."""
_NOTHING = re.compile(r"return(nullptr|NULL|false|0|\{\}|std::nullopt|mlir::Value(\{\}|\(\)));")
_COMPARISON = re.compile(
    rf"{BUILTIN_ID}([=!]=)(?:\w*::)*BI(\w+)|(?:\w*::)*BI(\w+)([=!]=){BUILTIN_ID}"
)
_LABELS = ("case", "default", "statement_identifier", "attribute_declaration")
_LOOPS = ("while_statement", "for_statement", "for_range_loop", "do_statement")
_SEQUENCES = ("compound_statement", "else_clause", "labeled_statement", "attributed_statement")


class Action(Enum):
    RUNS = auto()
    RETURNS = auto()
    DECLINES = auto()
    """The statement gives up on the builtin: it returns null or false, or is unreachable."""
    CALLS_GENERATED = auto()


@dataclass(frozen=True)
class PathStep:
    action: Action
    text: str
    """The statement, without white space."""
    offset: int = field(compare=False)
    """Where the statement starts, once the file's own macros are expanded."""
    switch: int | None = field(default=None, compare=False)
    """The offset of the outermost switch on the ID that contains the statement, if any does."""
    code: str = field(default="", compare=False)
    """The statement, with its white space."""


class _Exit(Enum):
    NEXT = auto()
    BREAK = auto()
    CONTINUE = auto()


@dataclass(frozen=True)
class _Flow:
    """What running some statements can do: the steps taken, and how control leaves them."""

    steps: tuple[PathStep, ...] = ()
    exits: frozenset[_Exit] = frozenset([_Exit.NEXT])
    """The ways in which control may go on, other than by leaving the function."""

    def then(self, other: "_Flow") -> "_Flow":
        return _Flow(self.steps + other.steps, self.exits - {_Exit.NEXT} | other.exits)

    def otherwise(self, other: "_Flow") -> "_Flow":
        return _Flow(self.steps + other.steps, self.exits | other.exits)

    def caught(self, *exits: _Exit) -> "_Flow":
        """The flow as seen from outside the loop or the switch at which these jumps end."""
        return _Flow(self.steps, frozenset(_Exit.NEXT if e in exits else e for e in self.exits))


@dataclass(frozen=True)
class _Call:
    """The call that is being followed through the function."""

    builtin: str
    is_generated: bool
    branches: frozenset[int] = frozenset()
    """The branches of `#if` that must be taken for control to be here."""


class Paths:
    def __init__(self, body: Block, generated_function: str, *, generated_returns: bool) -> None:
        """`generated_returns` says whether running a generated case always ends the function."""
        self._body = body
        self._generated_call = generated_function and re.compile(rf"\b{generated_function}\s*\(")
        self._generated_returns = generated_returns
        self._statements = body.statements()
        self._switches: dict[int, tuple[list[Node], dict[str, list[int]]]] = {}
        self._found: dict[tuple[str, bool], tuple[PathStep, ...]] = {}
        self._unconditional: dict[tuple[int, bool], _Flow] = {}

    @cached_property
    def named(self) -> frozenset[str]:
        return frozenset(MENTION.findall(DIRECTIVE.sub("", self._body.code)))

    @cached_property
    def unparsed(self) -> frozenset[str]:
        """The builtins named in code that tree-sitter could not parse, such as around a macro."""
        pending, names = list(self._statements), set[str]()
        while pending:
            node = pending.pop()
            if node.is_error:
                names.update(MENTION.findall(self._body.text(node)))
            elif node.has_error:
                pending += node.children
        return frozenset(names)

    def steps(self, builtin: str, *, is_generated: bool) -> tuple[PathStep, ...]:
        """The statements that a builtin may run, in order.

        `is_generated` says whether the generated file has a case for the builtin. Only then is the
        call of the generated function one of the steps.
        """
        key = (builtin if builtin in self.named else ANY_OTHER, is_generated)
        if key not in self._found:
            self._found[key] = self._sequence(self._statements, _Call(*key)).steps
        return self._found[key]

    def _sequence(self, statements: Iterable[Node], call: _Call) -> _Flow:
        flow = _Flow()
        for statement in statements:
            if _Exit.NEXT not in flow.exits:
                break
            if statement.type in _LABELS:
                continue
            branches = self._body.conditionals.around(statement)
            if branches <= call.branches:
                flow = flow.then(self._statement(statement, call))
            else:
                taken = self._statement(statement, replace(call, branches=branches))
                flow = flow.then(taken.otherwise(_Flow()))
        return flow

    def _statement(self, node: Node, call: _Call) -> _Flow:
        if node.type == "switch_statement":
            return self._switch(node, call)
        key = (node.id, call.is_generated)
        if key in self._unconditional:
            return self._unconditional[key]
        flow = self._other_statement(node, call)
        if not MENTION.search(self._body.text(node)):
            self._unconditional[key] = flow
        return flow

    def _other_statement(self, node: Node, call: _Call) -> _Flow:
        if node.type in _SEQUENCES:
            return self._sequence(children(node), call)
        if node.type == "case_statement":
            return self._sequence(syntax.case_statements(node), call)
        if node.type == "if_statement":
            return self._if(node, call)
        if node.type in _LOOPS:
            return self._loop(node, call)
        if node.type == "break_statement":
            return _Flow(exits=frozenset([_Exit.BREAK]))
        if node.type == "continue_statement":
            return _Flow(exits=frozenset([_Exit.CONTINUE]))
        if node.type == "goto_statement":
            return self._goto(node, call)
        if node.type == "expression_statement" and not children(node):  # A stray semicolon.
            return _Flow()
        is_return = node.type == "return_statement"
        if self._calls_generated(node):
            flow = self._generated(node, call)
            return _Flow(flow.steps, frozenset()) if is_return else flow
        if is_return and not _NOTHING.fullmatch(self._plain(node)):
            return _Flow((self._step(Action.RETURNS, node),), frozenset())
        if is_return or syntax.never_returns(self._body, node):
            return _Flow((self._step(Action.DECLINES, node),), frozenset())
        return _Flow((self._step(Action.RUNS, node),))

    def _plain(self, node: Node) -> str:
        return "".join(self._body.text(node).split())

    def _step(self, action: Action, node: Node) -> PathStep:
        return PathStep(action, self._plain(node), node.start_byte, code=self._body.text(node))

    def _calls_generated(self, node: Node) -> bool:
        return bool(self._generated_call and self._generated_call.search(self._body.text(node)))

    def _generated(self, node: Node, call: _Call) -> _Flow:
        if not call.is_generated:
            return _Flow()
        steps = (PathStep(Action.CALLS_GENERATED, "", node.start_byte),)
        return _Flow(steps, frozenset()) if self._generated_returns else _Flow(steps)

    def _goto(self, node: Node, call: _Call) -> _Flow:
        """A `goto` is not followed, so assume that it may return or reach the generated call."""
        steps = (self._step(Action.RETURNS, node), *self._generated(node, call).steps)
        return _Flow(steps, frozenset())

    def _if(self, node: Node, call: _Call) -> _Flow:
        condition = part(node, "condition")
        if self._calls_generated(condition):
            return self._generated(node, call)
        consequence, alternative = map(node.child_by_field_name, ("consequence", "alternative"))
        taken = self._sequence(filter(None, [consequence]), call)
        skipped = self._sequence(filter(None, [alternative]), call)
        verdict = self._truth(condition, call.builtin)
        if verdict is None:
            return _Flow((self._step(Action.RUNS, condition),)).then(taken.otherwise(skipped))
        return taken if verdict else skipped

    def _loop(self, node: Node, call: _Call) -> _Flow:
        body, condition = part(node, "body"), node.child_by_field_name("condition")
        if body == node:
            return _Flow((self._step(Action.RUNS, node),))
        heading = self._plain(node).replace(self._plain(body), "")
        code = self._body.text(node).replace(self._body.text(body), "")
        flow = _Flow((PathStep(Action.RUNS, heading, node.start_byte, code=code),))
        once = self._statement(body, call).caught(_Exit.CONTINUE)
        if condition:
            is_endless = self._truth(condition, call.builtin) is True
        else:
            is_endless = node.type == "for_statement"
        if is_endless:
            once = _Flow(once.steps, once.exits - {_Exit.NEXT})
        elif node.type != "do_statement":
            once = once.otherwise(_Flow())
        return flow.then(once.caught(_Exit.BREAK))

    def _switch(self, node: Node, call: _Call) -> _Flow:
        sections, labels = self._sections(node)
        if not syntax.is_switch_on_builtin(self._body, node):
            flow = _Flow((self._step(Action.RUNS, part(node, "condition")),), frozenset())
            flow = flow.otherwise(self._entered(sections, range(len(sections)), call))
            if ANY_OTHER not in labels:
                flow = flow.otherwise(_Flow())
            return flow.caught(_Exit.BREAK)
        flow = _Flow(exits=frozenset())
        for label in dict.fromkeys((call.builtin, ANY_OTHER)):
            entries = labels.get(label, [])
            flow = flow.otherwise(self._entered(sections, entries, call))
            around = (self._body.conditionals.around(sections[entry]) for entry in entries)
            if any(branches <= call.branches for branches in around):
                break
        else:
            flow = flow.otherwise(_Flow())
        steps = tuple(
            PathStep(s.action, s.text, s.offset, node.start_byte, s.code) for s in flow.steps
        )
        return _Flow(steps, flow.exits).caught(_Exit.BREAK)

    def _entered(self, sections: Sequence[Node], entries: Iterable[int], call: _Call) -> _Flow:
        flow = _Flow(exits=frozenset())
        for entry in entries:
            branches = call.branches | self._body.conditionals.around(sections[entry])
            onward = (sections[index] for index in range(entry, len(sections)))
            flow = flow.otherwise(self._sequence(onward, replace(call, branches=branches)))
        return flow

    def _sections(self, switch: Node) -> tuple[list[Node], dict[str, list[int]]]:
        """A switch's labels and statements in order, and the indices of each builtin's labels."""
        if switch.id not in self._switches:
            statements: list[Node] = []
            labels: dict[str, list[int]] = {}
            for node in children(part(switch, "body")):
                if node.type != "case_statement":
                    statements.append(node)
                    continue
                value = node.child_by_field_name("value")
                names = MENTION.findall(self._body.text(value)) if value else [ANY_OTHER]
                for name in names:
                    labels.setdefault(name, []).append(len(statements))
                statements += [node.children[0], *syntax.case_statements(node)]
            self._switches[switch.id] = statements, labels
        return self._switches[switch.id]

    def _truth(self, node: Node, builtin: str) -> bool | None:
        """The value of a condition, if the builtin's ID alone settles it."""
        if node.type in ("condition_clause", "parenthesized_expression"):
            inner = children(node)
            return self._truth(inner[0], builtin) if len(inner) == 1 else None
        if node.type == "unary_expression" and self._plain(part(node, "operator")) == "!":
            verdict = self._truth(part(node, "argument"), builtin)
            return None if verdict is None else not verdict
        operator = self._plain(part(node, "operator"))
        if node.type == "binary_expression" and operator in ("&&", "||"):
            verdicts = {self._truth(part(node, side), builtin) for side in ("left", "right")}
            deciding = operator == "||"
            if deciding in verdicts:
                return deciding
            return None if None in verdicts else not deciding
        if match := _COMPARISON.fullmatch(self._plain(node)):
            is_same = builtin == (match[2] or match[3])
            return is_same == ((match[1] or match[4]) == "==")
        return {"true": True, "1": True, "false": False, "0": False}.get(self._plain(node))
