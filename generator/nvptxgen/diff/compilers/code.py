"""Distinguishes a real change in a call's PTX from a change in spelling.

Releases differ in nearly every line: in the names and types of registers, in how a value is loaded,
packed and stored, and in which of an opcode's equivalent spellings they choose. So identical text
proves that nothing changed, but different text proves nothing.

When the text differs, two things are compared. The *work*, which is every instruction that does
more than move arguments and results, must have the same opcodes in their canonical forms. And both
functions are run on the same inputs, which shows any difference in the operands of those
instructions or in where their results go.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from nvptxgen.diff.compilers.reference import reference_from
from nvptxgen.diff.difference import Change
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import NotJudged
from nvptxgen.probe.calls import Call
from nvptxgen.probe.code import Code
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Address, Instruction, Name, Number
from nvptxgen.ptx.module import Function
from nvptxgen.ptx.special_registers import special_register_bits

OTHER_INSTRUCTIONS = "It compiles to other instructions"
OTHER_OPERANDS = "Its instructions get other operands, or their results go elsewhere"
SAME_RESULTS = "It compiles to other instructions, which gave the same results"

_PLAIN_ACCESS = frozenset(["param", "param::func", "v2", "v4", "v8"])
_CONVERTERS = ("cvt", "cvta", "setp", "selp", "and", "shl", "shr", "bfe", "prmt")
_TARGET_OPTIONS = re.compile(r"(?m)^\.target \w+, *(.*)")


def code_changes(calls: tuple[Call, Call], old: Code, new: Code) -> Iterator[Change]:
    """How the code of a call differs. Raises PtxError if the two cannot be compared.

    `calls` holds the old compiler's version of the call, then the new one's.
    """
    if old == new:
        return
    options = ["".join(_TARGET_OPTIONS.findall(code.head)) or "none" for code in (old, new)]
    if options[0] != options[1]:
        cause = "It has other options on PTX's .target line"
        yield Change("target-option", cause, options[0], options[1], changes_results=True)
    before, after = _work(old.function), _work(new.function)
    if opcodes(before) == opcodes(after):
        if not _run_alike(calls, old, new):
            yield Change("ptx", OTHER_OPERANDS, *_listings(calls, old, new), changes_results=True)
        return
    gone, come = _only_in(before, after), _only_in(after, before)
    try:
        # Running the code would not show every change to a memory access, such as a load that
        # became volatile.
        is_alike = not any(each.memory for each in gone + come) and _run_alike(calls, old, new)
    except PtxError:
        is_alike = False
    texts = in_brief(before), in_brief(after)
    if not is_alike:
        yield Change("ptx", OTHER_INSTRUCTIONS, *texts, changes_results=True)
    elif not all(map(_only_converts, gone + come)):
        yield Change("ptx", SAME_RESULTS, *texts)


def summary(code: Code) -> str:
    try:
        return in_brief(_work(code.function))
    except PtxError:
        return "it compiles"


def _work(function: Function) -> list[Instruction]:
    return [each for each in function.body if not _only_carries(each)]


def _only_carries(instruction: Instruction) -> bool:
    """Whether an instruction only moves an argument or a result."""
    opcode = instruction.opcode
    if opcode.mnemonic in ("ld", "st"):
        return _PLAIN_ACCESS.issuperset(opcode.modifiers)
    return opcode.mnemonic in ("mov", "ret") and not _special_registers(instruction)


def _only_converts(instruction: Instruction) -> bool:
    """Whether an instruction only converts one value, as from a bool to a predicate."""
    registers = [source for source in instruction.sources if not isinstance(source, Number)]
    return instruction.opcode.mnemonic in _CONVERTERS and len(registers) == 1


def _special_registers(instruction: Instruction) -> list[str]:
    return sorted(filter(special_register_bits, instruction.names))


def _operation(instruction: Instruction) -> tuple[str, ...]:
    return str(instruction.opcode.access), *_special_registers(instruction)


def opcodes(work: Sequence[Instruction]) -> Counter[tuple[str, ...]]:
    return Counter(map(_operation, work))


def _only_in(work: Sequence[Instruction], other: Sequence[Instruction]) -> list[Instruction]:
    surplus = opcodes(work) - opcodes(other)
    return [each for each in work if _operation(each) in surplus]


def in_brief(work: Sequence[Instruction]) -> str:
    """The opcodes without their default modifiers, which only some targets write."""
    lines = (
        " ".join([str(each.opcode.without(*each.opcode.defaults)), *_special_registers(each)])
        for each in work
    )
    return "; ".join(lines) or "no instruction"


def _run_alike(calls: tuple[Call, Call], old: Code, new: Code) -> bool:
    try:
        return not Judge({}).ran(reference_from(calls[1], old, new), new)
    except NotJudged as error:
        raise PtxError(str(error)) from None


def _listings(calls: tuple[Call, Call], old: Code, new: Code) -> tuple[str, str]:
    """The two listings to show: the work alone if it differs, or else each whole function."""
    before, after = _named(calls[0], old.function), _named(calls[1], new.function)
    work = [[each for each in body if not _only_carries(each)] for body in (before, after)]
    if [each.operands for each in work[0]] != [each.operands for each in work[1]]:
        before, after = work
    return "; ".join(map(str, before)), "; ".join(map(str, after))


def _named(call: Call, function: Function) -> list[Instruction]:
    """A function's body, with arguments' names in place of the registers that hold them."""
    own = [*(param.name for param in call.variables), "result"]
    names = dict(zip((param.name for param in function.params), own, strict=False))
    temporaries: dict[str, str] = {}

    def name_of(register: str) -> str:
        if register in names or not function.width(register):
            return names.get(register, register)
        return temporaries.setdefault(register, f"%{len(temporaries)}")

    body = []
    for instruction in function.body:
        match instruction.operands:
            case (Name(register), Address(Name(base), 0)) if (
                instruction.opcode.starts_with("ld.param") and base in names
            ):
                names[register] = names[base]
            case _:
                body.append(instruction.renamed(name_of))
    return body
