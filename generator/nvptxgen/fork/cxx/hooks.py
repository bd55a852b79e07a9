"""Places the hook: the `#include` and the calls by which a tree reaches its generated code.

Hand-written code runs first and may return, so a fork's own cases always win. The generated code is
called where a builtin with no hand-written case ends up: under `default:`, after the switch, or in
both places. Each part of the hook is a marked region.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from nvptxgen.fork.cxx.paths import ANY_OTHER, Action, Paths, PathStep
from nvptxgen.fork.cxx.sites import SEMA, Site
from nvptxgen.fork.cxx.switch import Function
from nvptxgen.fork.cxx.syntax import case_statements, children, part
from nvptxgen.fork.source import Conflict, Source

_INCLUDE, _ADOPTED = _INCLUDES = ("include", "adopted")
_CALLS = ("call", "last-call")
_TARGET_CHECKS = re.compile(r"(?m)^  if \(Context\.BuiltinInfo\.isTSBuiltin\(BuiltinID\)\)")
_EARLY_CALL = """\
  if (Context.getTargetInfo().getTriple().isNVPTX() &&
      !Context.BuiltinInfo.isAuxBuiltinID(BuiltinID) &&
      checkNVPTXBuiltin(*this, BuiltinID, TheCall))
    return ExprError();
"""
_BRANCHES = ("if_statement", "switch_statement", "for_statement", "while_statement")


class _Place(NamedTuple):
    offset: int
    margin: str
    is_last: bool = False
    """Whether this place is the end of the function's body."""


def is_hooked(source: Source) -> bool:
    return any(name in source.regions() for name in (*_INCLUDES, *_CALLS))


def unhook(source: Source) -> None:
    for name in (*_INCLUDES, *_CALLS):
        source.set_region(name, "")


def needs_hook(source: Source, site: Site) -> bool:
    """Whether the function would fail to compile without the hook.

    That is so if adoption has left it no `return`, or if hand-written code calls the generated
    function.
    """
    function = Function.find(source, site.function)
    if not function:
        return False
    return "return" not in function.body.code or site.generated_function in function.body.code


def hook(source: Source, site: Site, *, adopted: bool) -> None:
    function = Function.find(source, site.function)
    if function:
        _set_calls(source, site)
    elif site is SEMA and (checks := _TARGET_CHECKS.search(source.outside_regions().code)):
        # Before LLVM 17, Sema has no function for NVPTX.
        function = Function.find(source, "CheckBuiltinFunctionCall")
        source.set_region(_CALLS[0], _EARLY_CALL, checks.start())
    if not function:
        raise Conflict(f"cannot find the function {site.function}", source.location(0))
    directive = f'#include "{site.generated_file}"'
    present = [name for name in _INCLUDES if name in source.regions()]
    if present or directive not in function.source.code:
        name = _ADOPTED if adopted else _INCLUDE
        source.set_region(present[0] if present else name, f"{directive}\n", function.start)


def _set_calls(source: Source, site: Site) -> None:
    """Writes the calls of the generated function.

    Existing calls stay where they are, unless hand-written code has since been added that must run
    before them.
    """
    fresh = Source(source.path, source.text)
    for name in _CALLS:
        fresh.set_region(name, "")
    had_calls = fresh.is_changed
    function = Function.find(fresh, site.function)
    assert function, "only regions have gone"
    if site.generated_function not in function.body.code:
        is_apart = "SemaNVPTX::" in fresh.code[function.start : function.body.start]
        owner = "SemaRef" if is_apart else "*this"
        call = f"{site.generated_function}({owner}, BuiltinID, {site.last_argument})"
        places = list(zip(_CALLS, _places(function, site), strict=False))
        for name, place in reversed(places):
            statement = f"return {call};" if place.is_last else site.test.format(call=call)
            text = "".join(f"{place.margin}{line}\n" for line in statement.split("\n"))
            fresh.set_region(name, text, place.offset)
    if not had_calls or source.is_discarded or not _is_as_good(source, fresh, site):
        source.text = fresh.text


def _places(function: Function, site: Site) -> Iterator[_Place]:
    paths = Paths(function.body, site.generated_function, generated_returns=True)
    statements = function.statements
    end = _after_tests(function, statements, function.body.start + 1)
    if default := _returning_default(function, paths):
        colon = next(child for child in default.children if child.type == ":").end_byte
        yield _Place(_after_tests(function, case_statements(default), colon), "    ")
        if any(_gives_up_after(end, paths.steps(name, is_generated=False)) for name in paths.named):
            yield _Place(end, "  ")
    elif function.can_complete(statements):
        yield _Place(_line_before(function.source, function.body.end - 1), "  ", is_last=True)
    else:
        yield _Place(end, "  ")


def _returning_default(function: Function, paths: Paths) -> Node | None:
    """The `default:` label of a switch on the ID, if the function can return from there."""
    steps = paths.steps(ANY_OTHER, is_generated=False)
    for switch in function.switches:
        if any(step.switch == switch.start_byte and step.action != Action.RUNS for step in steps):
            labels = (n for n in children(part(switch, "body")) if n.type == "case_statement")
            return next((label for label in labels if label.children[0].type == "default"), None)
    return None


def _gives_up_after(offset: int, steps: Sequence[PathStep]) -> bool:
    return any(step.action is Action.DECLINES and step.offset >= offset for step in steps)


def _after_tests(function: Function, statements: Sequence[Node], start: int) -> int:
    """The offset after the last of these statements that branches on the builtin's ID.

    The code after that statement deals with unknown IDs, so the generated call must precede it.
    """
    for statement in statements:
        if statement.type in _BRANCHES and "BuiltinID" in function.body.text(statement):
            start = statement.end_byte
    source = function.source
    line_end = source.line_end(start)
    if source.code[start:line_end].strip():
        return start
    # Skip any #endif that follows, or the call would be compiled only under that #if.
    closers = re.compile(r"(?:\s*#\s*endif.*\n)*").match(source.code, line_end)
    return closers.end() if closers else line_end


def _line_before(source: Source, offset: int) -> int:
    start = source.line_start(offset)
    return offset if source.text[start:offset].strip() else start


def _is_as_good(source: Source, fresh: Source, site: Site) -> bool:
    """Whether the calls in `source` are placed as well as the newly placed ones in `fresh`.

    Each builtin must run the same hand-written code before the call, and must not return null on a
    path that would have reached it.
    """
    theirs, ours = (site.paths(each, is_final=True) for each in (source, fresh))
    assert theirs and ours, "both have the function"
    for name in (ANY_OTHER, *ours.named):
        present, wanted = (set(paths.steps(name, is_generated=True)) for paths in (theirs, ours))
        if any(step.action is Action.DECLINES for step in present - wanted):
            return False
        if any(step.action is not Action.DECLINES for step in wanted - present):
            return False
    return True
