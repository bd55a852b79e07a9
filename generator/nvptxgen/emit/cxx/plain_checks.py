"""Cases for a tree's own CheckNVPTXBuiltinFunctionCall, which need no generated file.

A constant whose legal values are a simple range is checked by Sema's own functions, as on other
targets. Any other check calls a member of `NVPTXBuiltinChecker`. The patch then adds just the
members that it needs, copied from the text of the generated file.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nvptxgen.emit.cxx import layout as cxx
from nvptxgen.emit.cxx import sema
from nvptxgen.emit.cxx.api import Api
from nvptxgen.emit.cxx.plain_cases import case_text
from nvptxgen.emit.cxx.wrapping import wrapped_statement
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.cxx_text import without_comments
from nvptxgen.model.release import Release

CHECKER = "NVPTXBuiltinChecker"
_RANGE_CHECK = re.compile(r"Call\.check(Range|Multiple)\(([0-9]+), ([^()]*)\)")
_STRUCT = re.compile(rf"(?s)(namespace {{\n[^{{]*struct {CHECKER} {{\n.*?\n)\n(.*?\n)(}};\n.*?\n)")
_MEMBER = re.compile(r"(?ms)^  \S.*?^  }\n")
_DEPENDENT = """\
    if (llvm::any_of(TheCall->arguments(), [](const Expr *Arg) {
          return Arg->getType()->isIntegerType() && Arg->isValueDependent();
        }))
      return false;"""


class PlainChecks(NamedTuple):
    cases: str
    checker: tuple[str, str]
    """The lines that open the checker's definition, and those that close it."""
    members: dict[str, str]
    """The definitions of the checker's members that the cases need, by name."""


def _in_semas_words(builtin: Builtin, body: Sequence[str], owner: str) -> list[str] | None:
    """Rewrite a case to call Sema's own range checks, or return None if they are not enough."""
    text = "\n".join(body)
    checks = _RANGE_CHECK.findall(text)
    if len(checks) != text.count("Call."):
        return None
    for _, position, numbers in checks:
        # Sema compares a constant as a signed number of its own width, with bounds of type int.
        ctype = builtin.params[int(position)].type
        limit = 1 << (8 * min(ctype.size, 4) - 1)
        is_small = all(
            re.fullmatch("-?[0-9]+", n) and abs(int(n)) < limit for n in numbers.split(", ")
        )
        if not is_small or (ctype.size > 4 and not ctype.is_signed):
            return None
    calls = [f"{owner}BuiltinConstantArg{k}(TheCall, {i}, {numbers})" for k, i, numbers in checks]
    lines = [f"    return {calls[0]}", *(f"           {call}" for call in calls[1:])]
    ended = [*(f"{line} ||" for line in lines[:-1]), f"{lines[-1]};"]
    return [piece for line in ended for piece in wrapped_statement(line)]


def _needed(members: dict[str, str], code: str) -> Iterator[str]:
    """The names of the members that `code` calls, directly or indirectly."""
    needed: set[str] = set()
    while more := [n for n in members if n not in needed and re.search(rf"\b{n}\(", code)]:
        needed.update(more)
        code = "".join(members[name] for name in more)
    return (name for name in members if name in needed)


def plain_checks(builtins: Sequence[Builtin], release: Release, api: Api) -> PlainChecks:
    """The checks of these builtins, for a tree whose function is a member of SemaNVPTX."""
    generated = [cxx.Case(b.name, b.family, sema.case_body(b, release)) for b in builtins]
    sharing: dict[tuple[str, ...], list[str]] = {}
    for builtin, case in zip(builtins, generated, strict=True):
        if not (body := _in_semas_words(builtin, case.body, "SemaRef.")):
            guard = _DEPENDENT.split("\n") if builtin.immediates else []
            body = [*guard, f"    {CHECKER} Call{{SemaRef, TheCall}};", *case.body]
        sharing.setdefault(tuple(body), []).append(builtin.name)
    cases = "".join(case_text(names, body) for body, names in sharing.items())

    struct = _STRUCT.search(sema.text_of_cases(release, generated, api, ""))
    assert struct, "the template defines it"
    members: dict[str, str] = {}
    for definition in _MEMBER.findall(struct[2]):
        name = re.findall(r"(\w+)\(", without_comments(definition, keep_strings=False))[0]
        members[name] = "\n".join(filter(None, [members.get(name), definition]))
    needed = _needed(members, " ".join(re.findall(r"Call\.(\w+\()", cases)))
    return PlainChecks(cases, (struct[1], struct[3]), {name: members[name] for name in needed})
