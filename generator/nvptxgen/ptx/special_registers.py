"""The values that the interpreter gives to the registers that PTX predefines."""

from nvptxgen.ptx.isa import packaged_isa
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, Lanes, noise, ones, seed_of, uniform
from nvptxgen.ptx.opcode import type_bits

_EXACT = {
    "WARP_SZ": uniform(WARP_SIZE),
    "%laneid": tuple(range(WARP_SIZE)),
    "%lanemask_eq": tuple(1 << lane for lane in range(WARP_SIZE)),
    "%lanemask_lt": tuple(ones(lane) for lane in range(WARP_SIZE)),
    "%lanemask_le": tuple(ones(lane + 1) for lane in range(WARP_SIZE)),
    "%lanemask_ge": tuple(ALL_LANES - ones(lane) for lane in range(WARP_SIZE)),
    "%lanemask_gt": tuple(ALL_LANES - ones(lane + 1) for lane in range(WARP_SIZE)),
}


def special_register_bits(name: str) -> int | None:
    """The width of a special register, or None if there is no such register."""
    register = packaged_isa().register(name)
    return type_bits(register.type) if register else None


def special_register_value(name: str, earlier_reads: int) -> Lanes:
    """The value of a special register in each lane.

    A value that depends on the launch is a hash of the register's name, so that no two registers
    are equal. A register with effects, such as a clock, also changes with each read.
    """
    if name.endswith(".w"):  # The fourth element is unused, and always zero.
        return uniform(0)
    register = packaged_isa().register(name)
    moment = earlier_reads if register and register.effects else 0
    return _EXACT.get(name) or noise(seed_of(name) + moment, special_register_bits(name) or 0)


def launch_registers(first_thread: int, threads: int) -> dict[str, Lanes]:
    """The ids and sizes that a warp sees in a grid of one block, whose threads lie along x."""
    ids = {f"%{name}.{axis}": uniform(0) for name in ("tid", "ctaid") for axis in "xyz"}
    sizes = {f"%n{name[1:]}": uniform(1) for name in ids}
    own = {"%tid.x": tuple(range(first_thread, first_thread + WARP_SIZE))}
    return ids | sizes | own | {"%ntid.x": uniform(threads)}
