"""What an opcode itself says about where a compiler may move it."""

from nvptxgen.ptx.opcode import Opcode

# These pass a carry from one to the next, in a flag that is no operand.
_USES_THE_CARRY = ("addc", "subc", "madc")
_PLAIN_ACCESSES = ("ld", "ldu", "st", "atom", "red", "ldmatrix", "stmatrix", "wmma")


def is_convergent(opcode: Opcode) -> bool:
    """Whether the lanes that reach it together must stay together."""
    return opcode.mnemonic in ("bar", "activemask") or bool({"sync", "aligned"} & {*opcode.words})


def is_volatile(opcode: Opcode) -> bool:
    """Whether two runs on the same operands may differ, though this thread changes nothing."""
    if opcode.mnemonic in _USES_THE_CARRY or {"cc", "volatile", "cv"} & {*opcode.modifiers}:
        return True
    return opcode.order not in (None, "weak")


def touches_only_its_addresses(opcode: Opcode) -> bool:
    """Whether it is done when it returns, and neither reaches nor orders any other memory."""
    if opcode.mnemonic not in _PLAIN_ACCESSES or {"async", "mmio"} & {*opcode.modifiers}:
        return False
    return opcode.order in (None, "weak", "relaxed")
