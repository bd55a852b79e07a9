"""The memory of a warp, in which each state space is a window of one generic address space.

Memory is stored in rows. A row is 32 bytes, one for each lane, whose addresses lie `LANE_STRIDE`
apart. When each lane has its own buffer at that stride, the whole warp's access takes one step
instead of 32. The same holds for the stack, where one address names a different byte in each lane.
Any other pattern of addresses gives the same result, more slowly.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from nvptxgen.ptx.lanes import WARP_SIZE, Lanes, blend, members, noise, ones, truncated

LANE_STRIDE = 1 << 16
_LANE_BITS = LANE_STRIDE * (WARP_SIZE - 1)
# The top four bits of a generic address select its window. Any value that is not listed here is
# global memory. A function's parameters are on its stack.
_WINDOWS = {"shared": 12, "shared::cluster": 12, "const": 13, "local": 14, "param": 14}
OTHER_BLOCKS = "the shared memory of the cluster's other blocks"
_WINDOWS[OTHER_BLOCKS] = 11

_Cell = tuple[Lanes, int, int]
"""The contents of a row: a stored value, the index of the row's byte in it, and its size."""


@lru_cache(maxsize=4096)
def strided(first: int) -> Lanes:
    """The address of a buffer for each lane."""
    return tuple(range(first, first + LANE_STRIDE * WARP_SIZE, LANE_STRIDE))


def _unset(row: int) -> _Cell:
    return noise(row >> 3), row & 7, 8


def _value_of(cells: Sequence[_Cell]) -> Lanes:
    """Assembles consecutive rows into one little-endian value for each lane.

    Adjacent bytes that come from the same stored value are extracted in one step.
    """
    whole: Lanes = ()
    start, size = 0, len(cells)
    while start < size:
        values, index, width = cells[start]
        end = start + 1
        while end < size and cells[end][0] is values and cells[end][1] == index + end - start:
            end += 1
        if end - start != width:
            shift, mask = 8 * index, ones(8 * (end - start))
            values = tuple([(value >> shift) & mask for value in values])
        if start:
            shift = 8 * start
            values = tuple([a | (b << shift) for a, b in zip(whole, values, strict=True)])
        whole, start = values, end
    return whole


@lru_cache(maxsize=4096)
def _unset_value(row: int, size: int) -> Lanes:
    """The value of a load from uninitialised memory, cached since most probes use a few buffers."""
    return _value_of([_unset(each) for each in range(row, row + size)])


def _byte(cell: _Cell) -> Lanes:
    values, index, _ = cell
    return tuple([(value >> (8 * index)) & 255 for value in values])


class Memory:
    def __init__(self, address_bits: int = 64) -> None:
        self.address_bits = address_bits
        self._shift = address_bits - 4
        self._cells: dict[int, _Cell] = {}
        self._volatile: dict[int, list[_Cell]] = {}
        """For each row, every value that a volatile store has written there, in order."""

    def copy(self) -> "Memory":
        twin = Memory(self.address_bits)
        twin._cells = self._cells.copy()
        twin._volatile = {row: cells.copy() for row, cells in self._volatile.items()}
        return twin

    def forget_volatile_stores(self) -> None:
        """Drops the history of volatile stores, so that only final contents are compared."""
        self._volatile = {}

    def window(self, space: str) -> int:
        """The offset to add to an address in a state space to make it a generic address."""
        return _WINDOWS.get(space, 0) << self._shift

    def is_in(self, space: str, address: int) -> bool:
        window = address >> self._shift
        if space == "shared::cluster" and window == _WINDOWS[OTHER_BLOCKS]:
            return True
        if space in _WINDOWS:
            return window == _WINDOWS[space]
        return window not in _WINDOWS.values()

    def _common_row(self, addresses: Lanes) -> int | None:
        first = addresses[0]
        if first & _LANE_BITS:
            return None
        if self.is_in("local", first):
            return first if addresses.count(first) == WARP_SIZE else None
        return first if addresses == strided(first) else None

    def _place(self, address: int, lane: int) -> tuple[int, int]:
        """The row that holds a lane's address, and the position within that row."""
        if self.is_in("local", address):
            return address, lane
        return address & ~_LANE_BITS, (address & _LANE_BITS) // LANE_STRIDE

    def _load_rows(self, row: int, size: int) -> Lanes:
        rows = range(row, row + size)
        if self._cells.keys().isdisjoint(rows):
            return _unset_value(row, size)
        return _value_of([self._cells.get(each) or _unset(each) for each in rows])

    def _store_rows(self, row: int, size: int, values: Lanes, is_volatile: bool) -> None:
        for index in range(size):
            self._cells[row + index] = cell = (values, index, size)
            if is_volatile:
                self._volatile.setdefault(row + index, []).append(cell)

    def load(self, addresses: Lanes, size: int, lanes: int) -> Lanes:
        """The `size` bytes at each lane's address."""
        if (row := self._common_row(addresses)) is not None:
            return self._load_rows(row, size)
        loaded = [0] * WARP_SIZE
        for lane in members(lanes):
            row, position = self._place(addresses[lane], lane)
            loaded[lane] = self._load_rows(row, size)[position]
        return tuple(loaded)

    def store(
        self, addresses: Lanes, size: int, values: Lanes, lanes: int, *, is_volatile: bool = False
    ) -> None:
        """Writes `size` bytes for each lane. Of lanes that share an address, the highest wins."""
        values = truncated(values, 8 * size)
        if (row := self._common_row(addresses)) is not None:
            if len(members(lanes)) < WARP_SIZE:
                values = blend(lanes, values, self._load_rows(row, size))
            self._store_rows(row, size, values, is_volatile)
            return
        for lane in members(lanes):
            row, position = self._place(addresses[lane], lane)
            merged = list(self._load_rows(row, size))
            merged[position] = values[lane]
            self._store_rows(row, size, tuple(merged), is_volatile)

    def are_apart(self, addresses: Lanes) -> bool:
        """Whether the addresses are known not to overlap between lanes."""
        return self._common_row(addresses) is not None

    def differences(self, other: "Memory") -> Iterator[tuple[int, Lanes, Lanes]]:
        """Each row outside the stack whose final contents or volatile stores differ in `other`."""
        stack = _WINDOWS["local"]
        rows = [row for row in self._cells.keys() | other._cells if row >> self._shift != stack]
        for row in sorted(rows):
            ours, theirs = self._versions(row), other._versions(row)
            if ours == theirs:
                continue
            for index in range(max(len(ours), len(theirs))):
                one, two = (
                    _byte(v[index] if index < len(v) else _unset(row)) for v in (ours, theirs)
                )
                if one != two:
                    yield row, one, two

    def _versions(self, row: int) -> list[_Cell]:
        return [self._cells.get(row) or _unset(row), *self._volatile.get(row, ())]
