"""Which matrix element each lane holds, by the same formulas that nvptx_mma.h has in C++."""

from collections.abc import Iterator

from nvptxgen.model.fragment import WARP_LANES, Arrangement, Fragment

Position = tuple[int, int]


def position(fragment: Fragment, lane: int, index: int) -> Position:
    """The row and column of a lane's element, counted from the low bits of its first register."""
    group, member = divmod(lane, 4)
    if fragment.arrangement.is_quads:
        half = lane // 16 * 4
        if fragment.matrix in "cd" and fragment.bits == 32:
            return half + (lane & 1) + (index & 2), (index & 5) + (lane & 2)
        by_row = fragment.arrangement is Arrangement.QUADS_BY_ROW
        across, along = (member, index) if by_row else (index, member)
        return (across, half + along) if fragment.matrix == "b" else (half + across, along)
    if fragment.matrix in "cd":
        return group + index // 2 * 8, member * 2 + index % 2
    packed = fragment.register_bits // fragment.bits
    register, along = index // packed, member * packed + index % packed
    if fragment.matrix == "b":
        return register * 4 * packed + along, group
    column_block, row_block = divmod(register, fragment.size[0] // 8)
    return group + row_block * 8, column_block * 4 * packed + along


def tile_position(lane: int, index: int, *, transposed: bool) -> Position:
    """The row and column of a 16-bit element of ldmatrix or stmatrix, with the tiles stacked."""
    first_row, along = index // 2 * 8, lane % 4 * 2 + index % 2
    return (first_row + along, lane // 4) if transposed else (first_row + lane // 4, along)


def holders(fragment: Fragment, *, transposed: bool = False) -> Iterator[tuple[Position, int, int]]:
    """Each position of the matrix, with the lane and the index that hold it.

    Where a warp computes four independent products, only the first is given.
    """
    for lane in range(WARP_LANES):
        if fragment.arrangement.is_quads and lane // 4 % 4:
            continue
        for index in range(fragment.elements):
            if fragment.arrangement is Arrangement.TILES:
                yield tile_position(lane, index, transposed=transposed), lane, index
            else:
                yield position(fragment, lane, index), lane, index


def has_known_layout(fragment: Fragment) -> bool:
    if fragment.arrangement is Arrangement.TILES:
        return (fragment.shape.m, fragment.shape.n) == (8, 8)
    return fragment.arrangement is not Arrangement.OPAQUE
