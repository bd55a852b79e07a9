"""The registers that PTX predefines."""

import re
from functools import cache

from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, Lanes, noise, ones, seed_of, uniform

_WIDTHS = {
    1: r"%is_explicit_cluster",
    64: r"%(gridid|clock64|globaltimer|pm[0-7]_64|current_graph_exec)",
    32: r"%(n?(tid|ctaid|clusterid)|cluster_n?ctaid)\.[xyzw]|%(laneid|n?warpid|n?smid|envreg[0-9]+)"
    r"|%(cluster_n?ctarank|lanemask_[a-z]{2}|clock(_hi)?|pm[0-7]|globaltimer_(lo|hi))"
    r"|%((total|aggr|dynamic)_smem_size|reserved_smem_offset\w+)|WARP_SZ",
}
_CHANGING = re.compile(r"%(clock|globaltimer|pm[0-7]|smid|warpid)")
_EXACT = {
    "WARP_SZ": uniform(WARP_SIZE),
    "%laneid": tuple(range(WARP_SIZE)),
    "%lanemask_eq": tuple(1 << lane for lane in range(WARP_SIZE)),
    "%lanemask_lt": tuple(ones(lane) for lane in range(WARP_SIZE)),
    "%lanemask_le": tuple(ones(lane + 1) for lane in range(WARP_SIZE)),
    "%lanemask_ge": tuple(ALL_LANES - ones(lane) for lane in range(WARP_SIZE)),
    "%lanemask_gt": tuple(ALL_LANES - ones(lane + 1) for lane in range(WARP_SIZE)),
}


@cache
def special_register_bits(name: str) -> int | None:
    """The width of a special register, or None if there is no such register."""
    return next((bits for bits, names in _WIDTHS.items() if re.fullmatch(names, name)), None)


def special_register_value(name: str, earlier_reads: int) -> Lanes:
    """A special register's value. What a launch decides is a hash of the name, so none agree."""
    if name.endswith(".w"):  # The fourth element is unused, and always zero.
        return uniform(0)
    moment = earlier_reads if _CHANGING.match(name) else 0
    return _EXACT.get(name) or noise(seed_of(name) + moment, special_register_bits(name) or 0)


def launch_registers(first_thread: int, threads: int) -> dict[str, Lanes]:
    """The ids and sizes that a warp sees in a grid of one block, whose threads lie along x."""
    ids = {f"%{name}.{axis}": uniform(0) for name in ("tid", "ctaid") for axis in "xyz"}
    sizes = {f"%n{name[1:]}": uniform(1) for name in ids}
    own = {"%tid.x": tuple(range(first_thread, first_thread + WARP_SIZE))}
    return ids | sizes | own | {"%ntid.x": uniform(threads)}
