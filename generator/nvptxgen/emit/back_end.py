"""What LLVM needs for a new intrinsic: its record, its instruction, its llc test and its docs."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from nvptxgen.emit.cxx.layout import CONTINUATION, WIDTH, filled
from nvptxgen.emit.tests.llvm import ir_test_file
from nvptxgen.model.constants import describe_values
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Box, Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.lowering import Register
from nvptxgen.model.new_intrinsic import NewIntrinsic, new_intrinsics
from nvptxgen.model.release import Model, Release
from nvptxgen.model.targets import Sm, Target
from nvptxgen.model.variant import RESULT
from nvptxgen.probe.ir_cases import IrCase, distinct
from nvptxgen.probe.ir_functions import TEST_FOLDER
from nvptxgen.render import render_part

FIRST_RELEASE = 21
"""Before it, the back end had a register class for each type, and no operand for an address."""
RECORDS = "llvm/include/llvm/IR/IntrinsicsNVVM.td"
INSTRUCTIONS = "llvm/lib/Target/NVPTX/NVPTXIntrinsics.td"
USAGE = "llvm/docs/NVPTXUsage.rst"
TEST_STEM = "nvptxgen-intrinsics"
LLC_TESTS = f"{TEST_FOLDER}/{TEST_STEM}-*.ll"

_TEMPLATE = "llvm/new_intrinsics"
_SM, _PTX = "Subtarget->getSmVersion()", "Subtarget->getPTXVersion()"
_HAS_ARCH, _HAS_FAMILY = "hasArchAccelFeatures()", "hasFamilySpecificFeatures()"
# For each kind of target of one SM, the C++ that holds for it alone.
_KINDS = {
    "": f"!Subtarget->{_HAS_FAMILY}",
    "f": f"(Subtarget->{_HAS_FAMILY} && !Subtarget->{_HAS_ARCH})",
    "a": f"Subtarget->{_HAS_ARCH}",
}


def _bracketed(indent: str, opener: str, items: Sequence[str], closer: str) -> str:
    """A list wrapped to the width of a line, with each line aligned under its first item."""
    words = [f"{item}, " for item in items[:-1]]
    words.append(items[-1] + closer if items else closer)
    lines = filled(words, WIDTH + 1 - len(indent + opener))
    margin = "\n" + " " * len(indent + opener)
    return indent + opener + margin.join(line.rstrip() for line in lines)


def _string(indent: str, text: str) -> str:
    """A string in pieces that each fit a line. TableGen joins strings that follow each other."""
    pieces = filled(re.findall(r"[^ .]*[ .]?", text), WIDTH - len(f'{indent}"",'))
    return "\n".join(f'{indent}"{piece}"' for piece in pieces)


class IntrinsicDef(NamedTuple):
    name: str
    base: str
    arguments: list[str]


def _intrinsic_type(ctype: CType) -> str:
    if ctype.is_pointer:
        space = ctype.address_space
        return f"LLVMQualPointerType<{space}>" if space else "llvm_ptr_ty"
    return f"llvm_{ctype.mangled() if ctype.lanes else ctype.ir()}_ty"


def _record(intrinsic: NewIntrinsic) -> IntrinsicDef:
    indent, lowering = 2 * CONTINUATION, intrinsic.lowering
    lists = (
        [_intrinsic_type(register.type) for register in lowering.outputs],
        [_intrinsic_type(register.type) for register in lowering.inputs],
        intrinsic.properties,
    )
    arguments = [_bracketed(indent, "[", items, "]") for items in lists]
    if intrinsic.name != f"llvm.{intrinsic.enum.replace('_', '.')}":
        arguments.append(f'{indent}"{intrinsic.name}"')
    base = "DefaultAttrsIntrinsic" if intrinsic.is_pure else "Intrinsic"
    return IntrinsicDef(f"int_{intrinsic.enum}", base, arguments)


def records_text(intrinsics: Sequence[NewIntrinsic]) -> str:
    if not intrinsics:
        return ""
    return render_part(_TEMPLATE, "records", records=list(map(_record, intrinsics)))


class InstructionDef(NamedTuple):
    name: str
    arguments: list[str]
    requires: str
    settings: list[str]
    """Fields of the record that its pattern does not imply."""


def _variable(register: Register, *, is_result: bool) -> str:
    """A register's name in TableGen. One that is read and written has a name for each side."""
    name = f"${register.param.name}" if register.param else RESULT
    if register.param and register.param.memory:
        name += f"_{register.element}"
    is_tied = register.param and register.param.is_updated and not is_result
    return f"{name}_in" if is_tied else name


def _operand_class(register: Register) -> str:
    ctype = register.type
    if ctype.is_pointer:
        return "ADDR"
    if register.is_constant:
        return f"{ctype.mangled()}imm"
    return "B1" if ctype.is_bool else f"B{8 * ctype.size}"


def _pattern_leaf(register: Register) -> str:
    if register.type.is_pointer:
        return "addr"
    return "timm" if register.is_constant else register.type.mangled()


def _assembly(intrinsic: NewIntrinsic) -> str:
    """The instruction's assembly string, with braces escaped, as TableGen would see variants."""
    names: dict[str, list[str]] = {}
    for register in (*intrinsic.lowering.outputs, *intrinsic.lowering.inputs):
        whole = f"${register.param.name}" if register.param else RESULT
        members = names.setdefault(whole, [])
        if (name := _variable(register, is_result=True)) not in members:
            members.append(name)
    text = re.sub(r"[{|}]", r"\\\\\g<0>", f"{intrinsic.operation.instruction};")
    return re.sub(r"\$\w+", lambda name: ", ".join(names[name[0]]), text)


def instruction_name(intrinsic: NewIntrinsic) -> str:
    return f"INT_{intrinsic.enum.upper()}"


def _instruction(intrinsic: NewIntrinsic, release: Release) -> InstructionDef:
    indent, lowering = 2 * CONTINUATION, intrinsic.lowering
    outputs = [(each, _variable(each, is_result=True)) for each in lowering.outputs]
    inputs = [(each, _variable(each, is_result=False)) for each in lowering.inputs]
    outs, ins = ([f"{_operand_class(r)}:{name}" for r, name in side] for side in (outputs, inputs))
    results, sources = (
        [f"{_pattern_leaf(r)}:{name}" for r, name in side] for side in (outputs, inputs)
    )
    pattern = _dag(indent, "[(", f"int_{intrinsic.enum}", sources, ")]")
    if results:
        call = _dag(f"{indent}      ", "(", f"int_{intrinsic.enum}", sources, "))]")
        pattern = f"{_dag(indent, '[(', 'set', results, ',')}\n{call}"
    settings = ["let isConvergent = true;"] if intrinsic.operation.is_convergent else []
    ties = [
        f"{name} = {_variable(register, is_result=True)}"
        for register, name in inputs
        if register.param and register.param.is_updated
    ]
    if ties:
        settings.append(f"let Constraints =\n{_string('      ', ', '.join(ties))};")
    return InstructionDef(
        name=instruction_name(intrinsic),
        arguments=[
            _dag(indent, "(", "outs", outs, ")"),
            _dag(indent, "(", "ins", ins, ")"),
            _string(indent, _assembly(intrinsic)),
            pattern,
        ],
        requires=_requires(intrinsic.gate, release),
        settings=settings,
    )


def _dag(indent: str, opener: str, operator: str, items: Sequence[str], closer: str) -> str:
    if not items:
        return f"{indent}{opener}{operator}{closer}"
    return _bracketed(indent, opener, [f"{operator} {items[0]}", *items[1:]], closer)


def _requires(gate: Gate, release: Release) -> str:
    """A gate as `Requires`: with hasSM and hasPTX where they can say it, and else in C++."""
    indent = "      "
    boxes = gate.boxes(release.back_end_targets)
    conditions = [list(_conditions(box, release)) for box in boxes]
    if len(conditions) == 1:
        predicates = [_predicate(condition) for condition in conditions[0]]
    else:
        either = " || ".join(f"({' && '.join(each)})" for each in conditions)
        predicates = [_predicate(either or "false")]
    if not predicates:
        return ""
    if any("\n" in predicate for predicate in predicates):
        return f"{indent}Requires<[" + f",\n{indent}          ".join(predicates) + "]>"
    return _bracketed(indent, "Requires<[", predicates, "]>")


def _predicate(condition: str) -> str:
    for getter, name in ((_SM, "hasSM"), (_PTX, "hasPTX")):
        if at_least := re.fullmatch(rf"{re.escape(getter)} >= ([0-9]+)", condition):
            return f"{name}<{at_least[1]}>"
    return f"Predicate<\n{_string(5 * CONTINUATION, condition)}>"


def _conditions(box: Box, release: Release) -> Iterator[str]:
    """The C++ conditions on the subtarget that together say a box."""
    known = release.back_end_targets
    if box.sms:
        first = box.sms[0].number
        if set(box.sms) == {sm for sm in known.sms if sm.number >= first}:
            yield f"{_SM} >= {first}"
        else:
            groups = groupby(sorted(box.sms), lambda sm: sm.number)
            terms = [_one_sm(list(sms), known) for _, sms in groups]
            yield terms[0] if len(terms) == 1 else f"({' || '.join(terms)})"
    if box.ptxs:
        ptxs = [ptx for ptx in known.ptxs if box.ptxs[0] <= ptx <= box.ptxs[-1]]
        if ptxs[0] != known.ptxs[0]:
            yield f"{_PTX} >= {ptxs[0].number}"
        if ptxs[-1] != known.ptxs[-1]:
            yield f"{_PTX} <= {ptxs[-1].number}"
        yield from (f"{_PTX} != {ptx.number}" for ptx in ptxs if ptx not in box.ptxs)


def _one_sm(sms: Sequence[Sm], known: Gate) -> str:
    """The C++ condition for some of the plain, `f` and `a` targets of one SM number."""
    number, suffixes = sms[0].number, {sm.suffix for sm in sms}
    if suffixes == {sm.suffix for sm in known.sms if sm.number == number}:
        return f"{_SM} == {number}"
    if suffixes == {"a", "f"}:
        return f"({_SM} == {number} && Subtarget->{_HAS_FAMILY})"
    kinds = " || ".join(_KINDS[suffix] for suffix in sorted(suffixes))
    if len(suffixes) > 1:
        kinds = f"({kinds})"
    return f"({_SM} == {number} && {kinds})"


def instructions_text(intrinsics: Sequence[NewIntrinsic], release: Release) -> str:
    if not intrinsics:
        return ""
    instructions = [_instruction(intrinsic, release) for intrinsic in intrinsics]
    return render_part(_TEMPLATE, "instructions", instructions=instructions)


def llc_test_files(model: Model, command: str) -> dict[str, str]:
    """The llc tests of new intrinsics, each on the oldest target that has it."""
    release = model.release
    cases: dict[Target, list[IrCase]] = {}
    for intrinsic in new_intrinsics(model.builtins):
        for variant in intrinsic.variants:
            if target := (variant.isa_gate & release.back_end_targets).lowest():
                cases.setdefault(target, []).append(IrCase(intrinsic.builtin, variant))
    return {
        f"{TEST_FOLDER}/{TEST_STEM}-{target.ptx}-{target.sm}.ll": ir_test_file(
            distinct(found), target, release.style, command, listed=[], self_checks=[]
        )
        for target, found in sorted(cases.items())
    }


class Section(NamedTuple):
    name: str
    declaration: str
    instruction: str
    gate: str
    sentences: list[str]


def _section(intrinsic: NewIntrinsic) -> Section:
    lowering, operation = intrinsic.lowering, intrinsic.operation
    params, sentences = [], []
    for register in lowering.inputs:
        immediate = register.param.immediate if register.param else None
        params.append(f"{register.type.ir()} {'immarg ' if immediate else ''}%{register.name}")
        if immediate and not immediate.is_open:
            legal = describe_values(immediate.values)
            sentences.append(f"The constant ``%{register.name}`` must be {legal}.")
    if len(lowering.outputs) > 1:
        results = dict.fromkeys(r.param.name if r.param else "result" for r in lowering.outputs)
        sentences.append(f"It returns, in order, {', '.join(f'``{n}``' for n in results)}.")
    if operation.is_convergent:
        sentences.append("It is convergent.")
    return Section(
        intrinsic.name,
        f"declare {lowering.result_type()} @{intrinsic.name}({', '.join(params)})",
        str(operation.instruction).replace("$", ""),
        describe(intrinsic.gate),
        sentences,
    )


def usage_text(intrinsics: Sequence[NewIntrinsic]) -> str:
    if not intrinsics:
        return ""
    return render_part(_TEMPLATE, "usage", sections=list(map(_section, intrinsics)))


def back_end_files(model: Model, command: str) -> dict[str, str]:
    """For `generate`: the text that `sync` would add to each of LLVM's files, as FILE.inc."""
    if not (intrinsics := new_intrinsics(model.builtins)):
        return {}
    refuse_older_release(intrinsics, model.release.number)
    banner = {
        lead: render_part(_TEMPLATE, "head", command=command, lead=lead) for lead in ("// ", ".. ")
    }
    return {
        f"{RECORDS}.inc": banner["// "] + records_text(intrinsics),
        f"{INSTRUCTIONS}.inc": banner["// "] + instructions_text(intrinsics, model.release),
        f"{USAGE}.inc": banner[".. "] + usage_text(intrinsics),
    }


def refuse_older_release(intrinsics: Sequence[NewIntrinsic], release: int) -> None:
    if intrinsics and release < FIRST_RELEASE:
        raise UserError(
            f"'new-intrinsic' needs LLVM {FIRST_RELEASE} or later, and this is {release}; "
            f"use 'lower: {{as: asm}}' for {intrinsics[0].builtin.name}",
            intrinsics[0].builtin.source,
        )
