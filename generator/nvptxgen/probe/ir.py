"""Spells a lowering as LLVM IR, both for the checks on clang's IR and for the llc tests."""

from collections.abc import Sequence
from typing import assert_never

from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import AtomicRmw, CmpXchg, InlineAsm, IntrinsicCall, InvariantLoad
from nvptxgen.model.lowering import Register
from nvptxgen.model.release import Style
from nvptxgen.model.variant import Variant
from nvptxgen.probe.inline_asm import expected_asm


def callee(variant: Variant, style: Style) -> str:
    """An intrinsic's name with the opening parenthesis, so that a longer name cannot match."""
    return f"@{variant.mangled_intrinsic(typed_pointers=style.typed_pointers)}("


def constant_of(entry: Entry, variant: Variant, register: Register) -> int:
    if register.operand.number is not None:
        return register.operand.number
    assert register.param
    return variant.constants[entry.constants.index(register.param)]


def constant(ctype: CType, value: int) -> str:
    if ctype.is_bool:
        return str(bool(value)).lower()
    half_range = 1 << (ctype.size * 8 - 1)  # IR prints every integer as signed.
    return str((value + half_range) % (2 * half_range) - half_range)


def operation(variant: Variant, style: Style, operands: Sequence[str], call_type: str) -> str:
    """The lowering's IR instruction, given its typed operands.

    `call_type` is the text between `call` and the callee.
    """
    lowering, arguments = variant.lowering, ", ".join(operands)
    form = lowering.form
    match form:
        case IntrinsicCall():
            return f"call {call_type}{callee(variant, style)}{arguments})"
        case InlineAsm():
            return f"call {call_type}{expected_asm(form.operation, lowering).callee}({arguments})"
        case InvariantLoad():
            loaded = lowering.results[0].type
            return f"load {loaded.ir()}, {arguments}, align {loaded.size}, !invariant.load"
        case AtomicRmw():
            return f"atomicrmw {form.operation} {arguments} {_ordering(form)}"
        case CmpXchg():
            return f"cmpxchg {arguments} {_ordering(form)} {order_on_failure(form.order)}"
    assert_never(form)


def _ordering(form: AtomicRmw | CmpXchg) -> str:
    return f'syncscope("{form.scope}") {form.order}' if form.scope else form.order


def order_on_failure(order: str) -> str:
    """The strongest failure order for a `cmpxchg` of this order: a failure stores nothing."""
    return {"release": "monotonic", "acq_rel": "acquire"}.get(order, order)
