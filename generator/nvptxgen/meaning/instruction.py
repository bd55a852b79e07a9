"""Judges a function's PTX: is it the builtin's instruction, on the right operands?"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from nvptxgen.model.builtin import Builtin, Variant
from nvptxgen.model.globs import alternatives
from nvptxgen.model.lowering import Param
from nvptxgen.model.probe import Widths
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.dataflow import Byte, Value, flow
from nvptxgen.pipeline.listing import (
    instructions,
    is_branch,
    is_instruction,
    mnemonic,
    own_instructions,
    statements,
)

_FENCES = ("fence", "membar")
_ORDERS = ("relaxed", "acquire", "release", "acq_rel")
_SCOPES = ("cta", "cluster", "gpu", "sys")
_HALVED = {"64": "32", "128": "64"}
LOOP = "a loop around "


class Fault(NamedTuple):
    expected: str
    actual: str
    shows: str = ""
    """A word of the output by which a reader finds it."""

    @property
    def words(self) -> str:
        """Without the registers, which say nothing to a reader."""
        actual = re.sub(r" [%\[{][^;]*", "", self.actual)
        return f"{alternatives(self.expected)[0].replace('*', '')}, not {actual}"


def opcode_for(builtin: Builtin, variant: Variant, target: Target, widths: Widths) -> str:
    """The spec speaks of a host whose `long` and pointers have 64 bits."""
    opcode = variant.opcode_on(target) or ""
    if widths == Widths():
        return opcode
    types = (builtin.returns, *(param.type for param in builtin.params))
    if widths.long == 32 and any(ctype.element.code in ("Li", "ULi") for ctype in types):
        return re.sub(r"(64|128)\b", lambda number: _HALVED[number[0]], opcode)
    pointer = next((param.type for param in builtin.params if param.type.is_pointer), None)
    is_address = all(ctype.element.size < 8 for ctype in types)
    if pointer and is_address and widths.pointer(pointer.address_space) == 32:
        return re.sub(r"\.u64$", ".u32", opcode)
    return opcode


def wrong_instruction(opcode: str, ptx: str) -> Fault | None:
    """What a function has in place of `opcode`, or around it."""
    # A wildcard leaves the order open, and so says nothing of fences.
    if is_atomic := mnemonic(opcode) == "atom" and "*" not in opcode:
        found = [line for line in statements(ptx) if mnemonic(line) in ("atom", *_FENCES)]
        if found and any(map(is_branch, statements(ptx))):
            return Fault(opcode, LOOP + "; ".join(found), found[-1].split()[0])
        if (found and mnemonic(found[0]) in _FENCES) or len(found) > 1:
            return Fault(opcode, "; ".join(found), found[0].split()[0])
    if own_instructions(opcode, ptx):
        return None
    others = found if is_atomic and found else instructions(ptx)
    alike = [line for line in others if mnemonic(line) == mnemonic(opcode)] or others
    return Fault(opcode, "; ".join(alike)[:500] or "no instruction", (*alike, "ret")[0].split()[0])


def unextended_load(opcode: str, ir: str, ptx: str) -> Fault | None:
    """A narrow load may have any type, if it or a conversion gives a signed result its sign."""
    narrow = re.search(r"(?m)^define .*signext i(8|16) @", ir)
    if not narrow or mnemonic(opcode) not in ("ld", "ldu"):
        return None
    opcodes = [line.split()[0] for line in statements(ptx)]
    if any(word.endswith(f".s{narrow[1]}") for word in opcodes):
        return None
    return Fault(f"{opcode}, extended as signed", "; ".join(own_instructions(opcode, ptx)))


def is_only_stronger(fault: Fault) -> bool:
    """Whether it is the right atomic with a stronger order, a wider scope or a fence."""
    atomics = [line for line in fault.actual.split("; ") if mnemonic(line) not in _FENCES]
    if mnemonic(fault.expected) != "atom" or len(atomics) != 1:
        return False
    first, *words = atomics[0].split()[0].split(".")
    scope = next((word for word in words if word in _SCOPES), "gpu")
    rest = [word for word in words if word not in (*_ORDERS, *_SCOPES)]
    narrower = _SCOPES[: _SCOPES.index(scope) + 1]
    return any(is_instruction(fault.expected, ".".join([first, s, *rest])) for s in narrower)


def has_operand_order(variant: Variant) -> bool:
    """Whether there is more than one way to give it its operands."""
    return sum(not register.is_constant for register in variant.lowering.inputs) > 1


def wrong_operands(
    variant: Variant, params: Sequence[Param | None], opcode: str, ptx: str
) -> Fault | None:
    """`params` gives the argument that each parameter of the function is, or is an element of."""
    meaning = variant.meaning
    assert meaning.sources is not None, "callers count a missing fact as not judged"
    legal = [list(meaning.sources)]
    legal += [[*meaning.sources[1::-1], *meaning.sources[2:]]] * meaning.commutes
    texts = own_instructions(opcode, ptx)
    for text, values in zip(texts, flow(ptx, opcode).operands, strict=False):
        if (actual := list(_arguments(values, params))) not in legal:
            head = text.split()[0]
            return Fault(f"{head} on {', '.join(legal[0])}", f"{head} on {', '.join(actual)}", head)
    return None


def source_order(params: Sequence[Param | None], opcode: str, ptx: str) -> tuple[str, ...]:
    return tuple(
        name for values in flow(ptx, opcode).operands for name in _arguments(values, params)
    )


def _arguments(values: Sequence[Value], params: Sequence[Param | None]) -> Iterator[str]:
    """The argument behind each operand. Those of a vector or a fragment are one, if in order."""

    def argument(byte: Byte) -> Param | None:
        return None if byte.parameter is None else params[byte.parameter]

    def name(value: Value) -> str:
        return " with ".join(dict.fromkeys(p.name for p in map(argument, value) if p))

    for label, run in groupby(filter(name, values), name):
        firsts = [next(filter(argument, value)) for value in run]
        places = [(byte.parameter or 0, byte.offset) for byte in firsts]
        param = argument(firsts[0])
        may_repeat = bool(param and not param.memory)
        in_order = all(a < b or (may_repeat and a == b) for a, b in pairwise(places))
        yield label if in_order else f"{label} out of order"
