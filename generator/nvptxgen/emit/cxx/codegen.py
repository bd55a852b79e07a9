"""Writes the cases of clang's CodeGen, from each builtin's lowering.

A case is a series of calls on `NVPTXBuiltinEmitter`, which the template defines. The calls say
where the operands come from and where the results go, and the last call emits the operation. If
constant arguments choose between variants, the case indexes a list of intrinsics where it can, and
otherwise has an `if` for each variant.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import PurePosixPath
from typing import NamedTuple, assert_never

from nvptxgen.emit.cxx import layout as cxx
from nvptxgen.emit.cxx.api import Api
from nvptxgen.emit.cxx.shared_cases import FORWARD, SELECT_VARIANT, share, switch_cases
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.forms import (
    AtomicRmw,
    CmpXchg,
    InlineAsm,
    IntrinsicCall,
    InvariantLoad,
    PtxOperation,
)
from nvptxgen.model.lowering import Lowering, Operand, Param
from nvptxgen.model.release import Model
from nvptxgen.model.variant import Variant
from nvptxgen.probe import inline_asm
from nvptxgen.render import render

FOLDER = PurePosixPath("clang/lib/CodeGen")
NAME = "NVPTXBuiltinLowering.inc"
_NO_INTRINSIC = "Intrinsic::not_intrinsic"
ORDERINGS = {"monotonic": "Monotonic", "acquire": "Acquire", "release": "Release"}
ORDERINGS |= {"acq_rel": "AcquireRelease", "seq_cst": "SequentiallyConsistent"}
_EMIT_ASM = "emitAsm"
_SET_CONVERGENT = "setConvergent"

EmitterCall = tuple[str, str]
"""A method of NVPTXBuiltinEmitter, and its arguments."""


class _Choice(NamedTuple):
    """What tells one variant of a builtin from the others."""

    constants: tuple[int, ...]
    argument_count: int


def statements(builtin: Builtin, variant: Variant) -> list[EmitterCall]:
    """The statements that lower one variant. The last one emits the operation."""
    form = variant.lowering.form
    match form:
        case InlineAsm():
            return list(_asm(builtin, variant.lowering, form.operation))
        case IntrinsicCall():
            found, intrinsic = _parts(builtin, variant), f"Intrinsic::{variant.enum}"
            if form.is_marked_convergent:
                found.append((_SET_CONVERGENT, ""))
            if found[:1] == [("addArgs", "")]:
                return [*found[1:], ("forwardTo", intrinsic)]
            return [*found, ("emitCall", intrinsic)]
        case InvariantLoad():
            space = variant.lowering.operands[0].type.address_space
            return [*_parts(builtin, variant), ("emitInvariantLoad", f"/*AddrSpace=*/{space}")]
        case AtomicRmw():
            emit = ("emitAtomicRMW", f"AtomicRMWInst::{bin_op(form.operation)}")
            return [*_parts(builtin, variant), *_ordering(form), emit]
        case CmpXchg():
            return [*_parts(builtin, variant), *_ordering(form), ("emitCmpXchg", "")]
    assert_never(form)


def _parts(builtin: Builtin, variant: Variant) -> list[EmitterCall]:
    """The statements that say where the operands come from, and where the results go."""
    params, lowering = builtin.params + variant.optional, variant.lowering
    index = {param.name: str(position) for position, param in enumerate(params)}
    operands = [statement for each in lowering.operands for statement in _operand(each, index)]
    if operands == [("addArg", position) for position in index.values()]:
        operands = [("addArgs", "")]
    found = [*_alignment(params), *_signs(lowering, builtin, index), *operands]
    if lowering.results not in ((), (Operand(None, builtin.returns),)):
        found += (_result(result, index) for result in lowering.results)
    return found + [_overload(builtin, operand, index) for operand in variant.overload]


def _ordering(form: AtomicRmw | CmpXchg) -> Iterator[EmitterCall]:
    yield "setOrdering", f"AtomicOrdering::{ORDERINGS[form.order]}"
    if form.scope:
        yield "setScope", f'"{form.scope}"'


def _asm(builtin: Builtin, lowering: Lowering, operation: PtxOperation) -> Iterator[EmitterCall]:
    """The statements for inline assembly.

    The assembly text refers to the arguments directly, so most arguments need no statement.
    """
    index = {param.name: str(position) for position, param in enumerate(builtin.params)}
    yield from _alignment(builtin.params)
    yield from _signs(lowering, builtin, index)
    for operand in lowering.operands:
        if (param := operand.param) and param.memory:
            yield from _operand(operand, index)
        elif param and param.type != operand.type:
            yield "castToAddrSpace", f"{index[param.name]}, /*AS=*/{operand.type.address_space}"
    if any(result.param for result in lowering.results):
        for result in lowering.results:
            if result.param and result.type.is_bool:
                yield "storePredicate", index[result.param.name]
            else:
                yield _result(result, index)
    text = inline_asm.codegen_text(operation, lowering, builtin.params)
    yield _EMIT_ASM, f'"{text}", {inline_asm.codegen_flags(operation)}'


def bin_op(operation: str) -> str:
    """The name of an operation in AtomicRMWInst::BinOp: `umax` is UMax, `uinc_wrap` UIncWrap."""
    prefix = operation[0] if operation[0] in "uf" else ""
    return prefix.upper() + operation.removeprefix(prefix).title().replace("_", "")


def _alignment(params: Sequence[Param]) -> Iterator[EmitterCall]:
    lesser = [
        p.memory.alignment for p in params if p.memory and p.memory.alignment < p.type.pointee.size
    ]
    if lesser:
        yield "limitAlignment", str(min(lesser))


def _signs(lowering: Lowering, builtin: Builtin, index: dict[str, str]) -> Iterator[EmitterCall]:
    for param in lowering.sign_extended_arguments:
        yield "signExtendArg", index[param.name]
    for position in lowering.sign_extended_results(builtin.returns):
        yield "signExtendResult", str(position)


def _operand(operand: Operand, index: dict[str, str]) -> Iterator[EmitterCall]:
    if not (param := operand.param):
        yield "addLiteral", cxx.integer(operand.number or 0)
    elif operand.number is not None:
        yield "addAlignmentOf", index[param.name]
    elif param.memory:
        yield "addRegisters", f"{index[param.name]}, /*Count=*/{param.memory.length}"
    else:
        yield "addArg", index[param.name]


def _result(result: Operand, index: dict[str, str]) -> EmitterCall:
    if not (param := result.param):
        return "returnResult", ""
    if param.memory:
        return "storeRegisters", f"{index[param.name]}, /*Count=*/{param.memory.length}"
    return "storeResult", index[param.name]


def _overload(builtin: Builtin, operand: Operand, index: dict[str, str]) -> EmitterCall:
    if operand.number is not None:
        raise UserError(f"a number cannot choose the overload of {builtin.name}", builtin.source)
    if not (param := operand.param):
        return "overloadOnReturnType", ""
    is_pointee = param.memory or param.is_output
    return "overloadOnPointee" if is_pointee else "overloadOnArg", index[param.name]


def _lines(indent: str, found: Sequence[EmitterCall], *, returns: bool) -> list[str]:
    """Statements as lines of C++. With `returns`, the last one gives the builtin's value."""
    lines = []
    for position, (method, arguments) in enumerate(found, 1):
        head = "return Call." if returns and position == len(found) else "Call."
        lines += cxx.call(indent, head + method, arguments)
    return lines


def case_body(builtin: Builtin) -> list[str]:
    """The lines of a builtin's case, without its label."""
    selecting = [i for i, immediate in enumerate(builtin.immediates) if immediate.selects]
    branches: dict[_Choice, list[EmitterCall]] = {}
    for variant in builtin.variants:
        values = tuple(variant.constants[position] for position in selecting)
        choice = _Choice(values, len(builtin.params) + len(variant.optional))
        if choice not in branches:
            branches[choice] = statements(builtin, variant)
    selectors = [builtin.constants[position] for position in selecting]
    if not selectors and len(branches) == 1:
        return _lines("    ", *branches.values(), returns=True)
    if looked_up := _lookup(builtin, selectors, branches):
        return _lines("    ", looked_up, returns=True)
    return _ladder(builtin, selectors, branches)


def _lookup(
    builtin: Builtin, selectors: Sequence[Param], branches: Mapping[_Choice, list[EmitterCall]]
) -> list[EmitterCall] | None:
    """Statements that use the constants as an index into a list of intrinsics.

    Returns None if the variants differ in more than their intrinsic, or if a constant's values do
    not count up from 0.
    """
    *shared, _ = next(iter(branches.values()))
    if any(each[:-1] != shared or each[-1][0] != "emitCall" for each in branches.values()):
        return None
    if len({choice.argument_count for choice in branches}) > 1:
        return None
    selections, ranges = [], []
    for param in selectors:
        assert param.immediate
        values, position = param.immediate.values, builtin.params.index(param)
        if list(values) != list(range(len(values))):
            return None
        if param.immediate.is_boolean:
            selections.append(("selectByFlag", str(position)))
        else:
            selections.append(("selectBy", f"{position}, /*NumValues=*/{len(values)}"))
        ranges.append(values)
    intrinsics = {choice.constants: each[-1][1] for choice, each in branches.items()}
    listed = [intrinsics.get(values, _NO_INTRINSIC) for values in product(*ranges)]
    while listed[-1] == _NO_INTRINSIC:
        listed.pop()
    return [*shared, *selections, (SELECT_VARIANT, f"{{{', '.join(listed)}}}")]


def _ladder(
    builtin: Builtin, selectors: Sequence[Param], branches: Mapping[_Choice, list[EmitterCall]]
) -> list[str]:
    """The statements that all variants share, and then an `if` for each variant."""
    first = next(iter(branches.values()))
    shared = 0
    while all(len(b) > shared + 1 and b[shared] == first[shared] for b in branches.values()):
        shared += 1
    lines = cxx.declarations(builtin.params, selectors)
    lines += _lines("    ", first[:shared], returns=False)

    counts = {choice.argument_count for choice in branches}
    are_flags = all(param.immediate and param.immediate.is_boolean for param in selectors)
    is_exhaustive = are_flags and len(branches) == len(counts) * 2 ** len(selectors)
    tested = list(branches.items())
    if is_exhaustive:
        otherwise = _lines("    ", tested.pop()[1][shared:], returns=True)
    else:
        otherwise = ["    return nullptr;"]
    for choice, branch in tested:
        terms = list(map(cxx.equals, selectors, choice.constants))
        if len(counts) > 1:
            terms.append(f"E->getNumArgs() == {choice.argument_count}")
        has_braces = len(branch) > shared + 1
        lines += cxx.condition("    ", terms, brace=has_braces)
        lines += _lines("      ", branch[shared:], returns=True)
        if has_braces:
            lines.append("    }")
    return lines + otherwise


def codegen_text(model: Model, builtins: Iterable[Builtin], llvm: int, command: str) -> str:
    """The file that lowers these builtins, written for the API of release `llvm`."""
    cases = [cxx.Case(builtin.name, builtin.family, case_body(builtin)) for builtin in builtins]
    return text_of_cases(model, cases, Api.of_release(llvm), command)


def text_of_cases(model: Model, cases: Iterable[cxx.Case], api: Api, command: str) -> str:
    params = {builtin.name: builtin.params for builtin in model.builtins}

    def argument_name(builtin: str, position: int) -> str:
        known = params.get(builtin, ())
        return known[position].name if position < len(known) else f"arg{position}"

    cases = list(cases)
    helpers, calls = share(cases, argument_name)
    by_family: dict[str, list[cxx.Case]] = {}
    for case in cases:
        by_family.setdefault(case.family, []).append(case)
    families = []
    for family, members in by_family.items():
        text = switch_cases((c.builtin, calls[c.builtin]) for c in members if c.builtin in calls)
        text += cxx.cases(case for case in members if case.builtin not in calls)
        families.append((model.family_titles.get(family, family), text))
    methods = set(re.findall(r"Call\.(\w+)\(", " ".join(line for c in cases for line in c.body)))
    return render(
        str(FOLDER / NAME),
        command=command,
        api=api,
        helpers=helpers,
        families=families,
        methods=methods,
        is_compact=bool(calls),
        forwards=any(f"  {FORWARD}(" in text for _, text in families),
        has_asm=_EMIT_ASM in methods,
        has_convergent=_SET_CONVERGENT in methods,
    )


def codegen_files(model: Model, command: str) -> dict[str, str]:
    path = (FOLDER / model.release.style.codegen).with_name(NAME)
    builtins = (builtin for builtin in model.builtins if builtin.needs_codegen)
    return {str(path): codegen_text(model, builtins, model.release.number, command)}
