"""What an instruction does at each of its addresses, as far as its opcode shows."""

from nvptxgen.ptx.instruction import Access, Address, Instruction
from nvptxgen.ptx.opcode import Opcode

_SYNCHRONOUS = ("ld", "ldu", "st", "atom", "red", "ldmatrix", "stmatrix", "wmma", "multimem")
# The access at each address in turn, by the words that an opcode starts with. The first that fits
# holds. A later address, such as that of a barrier, is both read and written.
_IN_TURN: dict[tuple[str, ...], tuple[Access, ...]] = {
    ("cp.async.mbarrier",): (),
    ("cp.async.bulk.prefetch",): (Access.READS,),
    ("cp.reduce",): (Access.BOTH, Access.READS),
    # A tensor copy names a tensor map, which it only reads, in place of one of the two buffers.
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
    """Whether the hardware keeps none of the addresses once the instruction has run."""
    return opcode.mnemonic in _SYNCHRONOUS and not {"async", "cp"} & {*opcode.modifiers}
