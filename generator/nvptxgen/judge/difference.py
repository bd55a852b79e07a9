"""One way in which two runs differ, and how its values are put into words."""

from typing import NamedTuple

from nvptxgen.model.signature import Element, ValueType
from nvptxgen.model.stages import Cause
from nvptxgen.ptx.comparisons import float_value
from nvptxgen.ptx.lanes import Lanes, ones, signed, where


class Difference(NamedTuple):
    lanes: int
    """The mask of the lanes in which the runs differ."""
    what: str
    """The start of a sentence that the actual value would end, such as `the result is`."""
    expected: Lanes | str
    actual: Lanes | str
    type: ValueType | None = None
    """The type of the result or the value in memory, or None for a difference in the log."""
    cause: Cause = Cause.VALUE

    def words(self, lane: int) -> tuple[str, str]:
        def side(found: Lanes | str) -> str:
            return found if isinstance(found, str) else shown(self.type, found[lane])

        return side(self.expected), side(self.actual)


def numbers_in(type_: ValueType, whole: int) -> list[float]:
    """The elements of a value."""
    bits = 8 * type_.element_size
    elements = [(whole >> (bits * index)) & ones(bits) for index in range(type_.count)]
    if type_.float_format:
        return [float_value(type_.float_format, element) for element in elements]
    return [signed(each, bits) if type_.element is Element.SIGNED else each for each in elements]


def shown(type_: ValueType | None, value: int) -> str:
    # A narrow result that the ABI has widened may differ only in the bits beyond its type.
    if not type_ or value >> (8 * type_.size):
        return _bits(value)
    is_bits = not type_.float_format and type_.element is not Element.SIGNED
    words = [_bits(int(each)) if is_bits else repr(each) for each in numbers_in(type_, value)]
    return words[0] if len(words) == 1 else f"{{{', '.join(words)}}}"


def _bits(value: int) -> str:
    return str(value) if value < 10 else hex(value)


def unequal_lanes(one: Lanes, other: Lanes, type_: ValueType | None = None) -> int:
    """The mask of the lanes in which two values differ. Any NaN equals any other."""

    def differ(a: int, b: int) -> bool:
        if a != b and type_ and type_.float_format:
            return repr(numbers_in(type_, a)) != repr(numbers_in(type_, b))
        return a != b

    return 0 if one == other else where(map(differ, one, other))
