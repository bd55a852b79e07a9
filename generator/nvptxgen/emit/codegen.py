"""The cases of clang's CodeGen, from each builtin's lowering."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from nvptxgen.emit import cxx
from nvptxgen.emit.api import Api
from nvptxgen.emit.render import render
from nvptxgen.model.builtin import Builtin, Variant
from nvptxgen.model.errors import UserError
from nvptxgen.model.lowering import Form, Operand, Param
from nvptxgen.model.release import Model

FOLDER = PurePosixPath("clang/lib/CodeGen")
NAME = "NVPTXBuiltinLowering.inc"
_ORDERINGS = {"monotonic": "Monotonic", "acquire": "Acquire", "release": "Release"}
_ORDERINGS |= {"acq_rel": "AcquireRelease", "seq_cst": "SequentiallyConsistent"}

Statement = tuple[str, str]
"""A method of NVPTXBuiltinEmitter, and its arguments."""


def statements(builtin: Builtin, variant: Variant) -> list[Statement]:
    """Those that lower one variant. The last emits it."""
    params, lowering = builtin.params + variant.optional, variant.lowering
    index = {param.name: str(position) for position, param in enumerate(params)}
    operands = [statement for each in lowering.operands for statement in _operand(each, index)]
    if operands == [("addArg", position) for position in index.values()]:
        operands = [("addArgs", "")]
    found = [*_alignment(params), *operands]
    if lowering.results not in ((), (Operand(None, builtin.returns),)):
        found += (_result(result, index) for result in lowering.results)
    found += (_overload(builtin, operand, index) for operand in variant.overload)
    if lowering.form is Form.CALL:
        intrinsic = f"Intrinsic::{variant.enum}"
        if found[:1] == [("addArgs", "")]:
            return [*found[1:], ("forwardTo", intrinsic)]
        return [*found, ("emitCall", intrinsic)]
    if lowering.form is Form.INVARIANT_LOAD:
        space = lowering.operands[0].type.address_space
        return [*found, ("emitInvariantLoad", f"/*AddrSpace=*/{space}")]
    found.append(("setOrdering", f"AtomicOrdering::{_ORDERINGS[lowering.order]}"))
    found += [("setScope", f'"{lowering.scope}"')] * bool(lowering.scope)
    if lowering.form is Form.CMPXCHG:
        return [*found, ("emitCmpXchg", "")]
    return [*found, ("emitAtomicRMW", f"AtomicRMWInst::{_bin_op(lowering.operation)}")]


def _bin_op(operation: str) -> str:
    """`umax` is UMax, and `uinc_wrap` UIncWrap."""
    prefix = operation[0] * (operation[0] in "uf")
    return prefix.upper() + operation.removeprefix(prefix).title().replace("_", "")


def _alignment(params: Sequence[Param]) -> Iterator[Statement]:
    lesser = [
        p.memory.alignment for p in params if p.memory and p.memory.alignment < p.type.pointee.size
    ]
    if lesser:
        yield "limitAlignment", str(min(lesser))


def _operand(operand: Operand, index: dict[str, str]) -> Iterator[Statement]:
    if not (param := operand.param):
        yield "addLiteral", cxx.integer(operand.number or 0)
    elif operand.number is not None:
        yield "addAlignmentOf", index[param.name]
    elif param.memory:
        yield "addRegisters", f"{index[param.name]}, /*Count=*/{param.memory.length}"
    else:
        yield "addArg", index[param.name]


def _result(result: Operand, index: dict[str, str]) -> Statement:
    if not (param := result.param):
        return "returnResult", ""
    if param.memory:
        return "storeRegisters", f"{index[param.name]}, /*Count=*/{param.memory.length}"
    return "storeResult", index[param.name]


def _overload(builtin: Builtin, operand: Operand, index: dict[str, str]) -> Statement:
    if operand.number is not None:
        raise UserError(f"a number cannot choose the overload of {builtin.name}", builtin.source)
    if not (param := operand.param):
        return "overloadOnReturnType", ""
    is_pointee = param.memory or param.is_output
    return "overloadOnPointee" if is_pointee else "overloadOnArg", index[param.name]


def _lines(indent: str, found: Sequence[Statement], *, returns: bool) -> list[str]:
    heads = ["Call."] * (len(found) - returns) + ["return Call."] * returns
    pairs = zip(heads, found, strict=True)
    return [line for head, (name, text) in pairs for line in cxx.call(indent, head + name, text)]


def case_body(builtin: Builtin) -> list[str]:
    """What all variants share, then a test of the selecting constants for each."""
    selectors = [(i, p) for i, p in enumerate(builtin.constants) if builtin.immediates[i].selects]
    counts = {len(variant.optional) for variant in builtin.variants}
    branches: dict[tuple[str, ...], list[Statement]] = {}
    for variant in builtin.variants:
        terms = [cxx.equals(param, variant.constants[position]) for position, param in selectors]
        count = len(builtin.params) + len(variant.optional)
        terms += [f"E->getNumArgs() == {count}"] * (len(counts) > 1)
        if tuple(terms) not in branches:
            branches[tuple(terms)] = statements(builtin, variant)
    first = next(iter(branches.values()))
    if () in branches:
        return _lines("    ", first, returns=True)
    shared = 0
    while all(len(b) > shared + 1 and b[shared] == first[shared] for b in branches.values()):
        shared += 1
    lines = cxx.declarations(builtin.params, (param for _, param in selectors))
    lines += _lines("    ", first[:shared], returns=False)
    are_flags = all(builtin.immediates[position].is_boolean for position, _ in selectors)
    is_exhaustive = are_flags and len(branches) == math.prod([len(counts), 2 ** len(selectors)])
    *tested, (last_terms, last) = branches.items()
    for terms_, branch in tested if is_exhaustive else [*tested, (last_terms, last)]:
        braces = len(branch) > shared + 1
        lines += cxx.condition("    ", terms_, brace=braces)
        lines += [*_lines("      ", branch[shared:], returns=True), *["    }"] * braces]
    if is_exhaustive:
        return lines + _lines("    ", last[shared:], returns=True)
    return [*lines, "    return nullptr;"]


def codegen_text(model: Model, builtins: Iterable[Builtin], llvm: int, command: str) -> str:
    """`llvm` is the release whose API it uses."""
    cases = [cxx.Case(builtin.name, builtin.family, case_body(builtin)) for builtin in builtins]
    return text_of_cases(model, cases, Api.of_release(llvm), command)


def text_of_cases(model: Model, cases: Iterable[cxx.Case], api: Api, command: str) -> str:
    by_family: dict[str, list[cxx.Case]] = {}
    for case in cases:
        by_family.setdefault(case.family, []).append(case)
    families = [
        (model.family_titles.get(family, family), cxx.cases(members))
        for family, members in by_family.items()
    ]
    return render(str(FOLDER / NAME), command=command, api=api, families=families)


def codegen_files(model: Model, command: str) -> dict[str, str]:
    path = (FOLDER / model.release.style.codegen).with_name(NAME)
    builtins = (builtin for builtin in model.builtins if builtin.needs_codegen)
    return {str(path): codegen_text(model, builtins, model.release.number, command)}
