"""Whether an instruction reads or writes at each of its address operands, by its opcode."""

from nvptxgen.ptx.instruction import Access, Address, Instruction
from nvptxgen.ptx.opcode import Opcode

_SYNCHRONOUS = ("ld", "ldu", "st", "atom", "red", "ldmatrix", "stmatrix", "wmma", "multimem")
# The access at each address operand in order, keyed by opcode prefixes. The first matching row
# applies. An address beyond those listed, such as that of a barrier, counts as both read and
# written.
_IN_TURN: dict[tuple[str, ...], tuple[Access, ...]] = {
    ("cp.async.mbarrier",): (),
    ("cp.async.bulk.prefetch",): (Access.READS,),
    ("cp.reduce",): (Access.BOTH, Access.READS),
    # In a tensor copy, a tensor map, which is only read, replaces one of the two buffers.
    ("cp.async.bulk.tensor",): (Access.BOTH, Access.READS),
    ("cp.async",): (Access.WRITES, Access.READS),
    ("st", "stmatrix", "wmma.store", "multimem.st"): (Access.WRITES,),
}


def address_accesses(instruction: Instruction) -> dict[str, Access]:
    """For each register that is the base of an address, what the instruction may do there."""
    opcode = instruction.opcode
    known = next((row for starts, row in _IN_TURN.items() if opcode.starts_with(*starts)), ())
    addresses = (each for each in instruction.operands if isinstance(each, Address))
    accesses: dict[str, Access] = {}
    for position, address in enumerate(addresses):
        access = known[position] if position < len(known) else Access.BOTH
        accesses[str(address.base)] = accesses.get(str(address.base), Access.NONE) | access
    return accesses


def is_done_with_its_addresses(opcode: Opcode) -> bool:
    """Whether the instruction is synchronous, and so uses none of its addresses after it ends."""
    return opcode.mnemonic in _SYNCHRONOUS and not {"async", "cp"} & {*opcode.modifiers}
