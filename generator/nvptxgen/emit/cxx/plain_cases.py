"""Cases for a tree's own EmitNVPTXBuiltinExpr, which need no generated file.

Builtins whose statements differ only in their intrinsic or their assembly share a static helper,
which takes that as a parameter. That is how upstream's own cases are written.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from nvptxgen.emit.cxx import layout as cxx
from nvptxgen.emit.cxx.plain_statements import (
    CALLEE,
    OWNER,
    callee_of,
    constant_argument,
    statements,
)
from nvptxgen.emit.cxx.wrapping import wrapped_statement
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.cxx_names import variable

_Body = tuple[str, ...]


class PlainCode(NamedTuple):
    helpers: str
    """Static functions, each followed by a blank line, to go before EmitNVPTXBuiltinExpr."""
    cases: str


class _Branch(NamedTuple):
    conditions: tuple[str, ...]
    """The C++ tests, of the constants and the number of arguments, that select this branch."""
    body: _Body
    callee: str


def _branches(builtin: Builtin) -> list[_Branch]:
    selectors = [(i, p) for i, p in enumerate(builtin.constants) if builtin.immediates[i].selects]
    found: dict[tuple[str, ...], _Branch] = {}
    for variant in builtin.variants:
        tests = [cxx.equals(param, variant.constants[index]) for index, param in selectors]
        if builtin.variadic and any(each.optional for each in builtin.variants):
            tests.append(f"E->getNumArgs() == {len(builtin.params) + len(variant.optional)}")
        if (conditions := tuple(tests)) not in found:
            body = tuple(statements(builtin, variant))
            found[conditions] = _Branch(conditions, body, callee_of(variant))
    return list(found.values())


def _laid_out(lines: Sequence[str], margin: str, owner: str, callee: str) -> Iterator[str]:
    for line in lines:
        yield from wrapped_statement(margin + line.replace(OWNER, owner).replace(CALLEE, callee))


def _helper(name: str, branch: _Branch) -> str:
    params = ["CodeGenFunction &CGF", "const CallExpr *E"]
    parameter = "Text" if branch.callee.startswith('"') else "IntrinsicID"
    if branch.callee:
        params.insert(0, f"{'StringRef' if parameter == 'Text' else 'unsigned'} {parameter}")
    head = wrapped_statement(f"static Value *{name}({', '.join(params)}) {{")
    return "\n".join([*head, *_laid_out(branch.body, "  ", "CGF.", parameter), "}", "", ""])


def _case_body(
    builtin: Builtin, branches: Sequence[_Branch], helpers: dict[_Body, str]
) -> list[str]:
    lines = []
    for position, param in enumerate(builtin.params):
        if param.immediate and param.immediate.selects:
            kind, getter = (
                ("bool", "getBoolValue")
                if param.immediate.is_boolean
                else ("int64_t", "getExtValue")
            )
            lines.append(f"{kind} {variable(param)} = {constant_argument(position)}.{getter}();")
    for branch in branches:
        body = [line.replace(CALLEE, branch.callee) for line in branch.body]
        if helper := helpers.get(branch.body):
            body = [f"return {helper}({', '.join(filter(None, [branch.callee, '*this, E']))});"]
        if not branch.conditions:
            lines += body
        elif len(body) == 1:
            lines += [f"if ({' && '.join(branch.conditions)})", f"  {body[0]}"]
        else:
            lines += [f"if ({' && '.join(branch.conditions)}) {{", *(f"  {x}" for x in body), "}"]
    if branches[0].conditions:
        lines.append("return nullptr;")
    return lines


def plain_code(builtins: Sequence[Builtin], subject: str, taken: Container[str]) -> PlainCode:
    """The helpers and cases that lower these builtins.

    `subject` is a capitalised word to use in the helpers' names, which avoid the names in `taken`.
    """
    branches = {builtin.name: _branches(builtin) for builtin in builtins}
    uses = Counter(branch.body for each in branches.values() for branch in each)
    names = (f"Make{subject}{number if number > 1 else ''}" for number in count(1))
    helpers: dict[_Body, str] = {}
    definitions = []
    for branch in (branch for each in branches.values() for branch in each):
        if uses[branch.body] > 1 and len(branch.body) > 1 and branch.body not in helpers:
            helpers[branch.body] = next(name for name in names if name not in taken)
            definitions.append(_helper(helpers[branch.body], branch))
    sharing: dict[_Body, list[str]] = {}
    for builtin in builtins:
        body = _case_body(builtin, branches[builtin.name], helpers)
        sharing.setdefault(tuple(body), []).append(builtin.name)
    cases = (
        case_text(labels, list(_laid_out(body, "    ", "", ""))) for body, labels in sharing.items()
    )
    return PlainCode("".join(definitions), "".join(cases))


def case_text(builtins: Sequence[str], body: Sequence[str]) -> str:
    """A case for some builtins, in braces if it declares a variable."""
    declares = any(
        re.match(r"    (?!return\b|if\b)\w[\w:<>* ]* \*?\w+(?: =|;|\(|\{)", x) for x in body
    )
    lines = []
    for name in builtins:
        lines += cxx.case_label(name, brace=declares and name == builtins[-1])
    lines += [*body, "  }"] if declares else body
    return "".join(f"{line}\n" for line in lines)
