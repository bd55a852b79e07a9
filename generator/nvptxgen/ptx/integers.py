"""The result, in one lane, of each instruction on integers, bits and predicates."""

import operator
from collections.abc import Callable
from functools import cache, partial

from nvptxgen.ptx.lanes import ones, signed
from nvptxgen.ptx.opcode import Opcode, is_integer_type, type_bits

LaneFunction = Callable[..., int | None]
"""Maps the bits of each source operand to the result, or to None if the ISA does not define it."""

_WORD = 32
# For each mode of `prmt`, indexed by the selector's low two bits: the equivalent selector for
# `prmt` with no mode.
_PERMUTATIONS = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


@cache
def reader_of(type_: str) -> Callable[[int], int]:
    """A function that reads the low bits of a register as a number of this type."""
    mask = ones(type_bits(type_))
    sign = (mask + 1) >> 1
    if type_[0] == "s":
        return lambda bits: ((bits & mask) ^ sign) - sign
    return partial(operator.and_, mask)


def value_of(type_: str, bits: int) -> int:
    return reader_of(type_)(bits)


def _clamped(type_: str, value: int) -> int:
    width = type_bits(type_)
    lowest = -(1 << (width - 1)) if type_[0] == "s" else 0
    return max(lowest, min(value, lowest + ones(width)))


def _product(opcode: Opcode, a: int, b: int, c: int = 0) -> int:
    shift = opcode.bits
    if opcode.mnemonic.endswith("24"):
        a, b = (value_of(f"{opcode.types[0][0]}24", value) for value in (a, b))
        shift = 16
    product = a * b
    if "hi" in opcode.modifiers:
        product >>= shift
    return product + c


def _quotient(opcode: Opcode, a: int, b: int) -> int | None:
    if not b:
        return None
    quotient = abs(a) // abs(b) if (a < 0) == (b < 0) else -(abs(a) // abs(b))
    return quotient if opcode.mnemonic == "div" else a - quotient * b


def _extreme(opcode: Opcode, a: int, b: int) -> int:
    value = min(a, b) if opcode.mnemonic == "min" else max(a, b)
    return max(value, 0) if "relu" in opcode.modifiers else value


def _is_out_of_range(opcode: Opcode, position: int, length: int) -> bool:
    """Whether a bit field's position or length is too large for the result to be defined.

    The ISA restricts both to 0..255. Only the 32-bit forms ignore the higher bits.
    """
    return opcode.bits > _WORD and (position | length) & ones(_WORD) > 255


def _extracted(opcode: Opcode, a: int, position: int, length: int) -> int | None:
    if _is_out_of_range(opcode, position, length):
        return None
    length &= 255
    return value_of(f"{opcode.types[0][0]}{length}", a >> (position & 255)) if length else 0


def _inserted(opcode: Opcode, a: int, b: int, position: int, length: int) -> int | None:
    if _is_out_of_range(opcode, position, length):
        return None
    field = ones(length & 255) << (position & 255)
    return (b & ~field) | ((a << (position & 255)) & field)


def _highest_bit(opcode: Opcode, a: int) -> int:
    position = (~a if a < 0 else a).bit_length() - 1
    is_shift = "shiftamt" in opcode.modifiers and position >= 0
    return opcode.bits - 1 - position if is_shift else position


def _nth_set_bit(_: Opcode, mask: int, base: int, offset: int) -> int | None:
    if base >= _WORD:
        return None
    offset = signed(offset, _WORD)
    if offset > 0:
        searched = range(base, _WORD)
    elif offset < 0:
        searched = range(base, -1, -1)
    else:
        searched = range(base, base + 1)
    found = [bit for bit in searched if (mask >> bit) & 1]
    index = max(abs(offset) - 1, 0)
    return found[index] if index < len(found) else -1


def _amount(opcode: Opcode, count: int) -> int:
    return min(count & ones(_WORD), _WORD) if "clamp" in opcode.modifiers else count % _WORD


def _funnel_shift(opcode: Opcode, low: int, high: int, count: int) -> int:
    count = _amount(opcode, count)
    return ((high << _WORD) | low) >> (_WORD - count if "l" in opcode.modifiers else count)


def _permuted(opcode: Opcode, a: int, b: int, selector: int) -> int:
    if opcode.modifiers:
        selector = _PERMUTATIONS[opcode.modifiers[0]][selector & 3]
    both = (b << _WORD) | a
    result = 0
    for index in range(4):
        nibble = selector >> (4 * index)
        byte = (both >> (8 * (nibble & 7))) & 255
        if nibble & 8:  # Replicate the byte's sign bit.
            byte = 255 if byte & 128 else 0
        result |= byte << (8 * index)
    return result


def _by_table(_: Opcode, a: int, b: int, c: int, table: int) -> int:
    result = 0
    for row in range(8):
        if (table >> row) & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


def _dot_product(opcode: Opcode, a: int, b: int, c: int) -> int:
    count = int(opcode.mnemonic[2])
    width = _WORD // count
    left, right = f"{opcode.types[0][0]}{width}", f"{opcode.types[1][0]}8"
    if "hi" in opcode.modifiers:
        b >>= 16
    terms = (value_of(left, a >> (width * i)) * value_of(right, b >> (8 * i)) for i in range(count))
    return c + sum(terms)


def _packed(opcode: Opcode, a: int, b: int, c: int = 0) -> int:
    """`cvt.pack`: two saturated values in the low bits, and above them the low bits of `c`."""
    type_ = opcode.types[0]
    width = type_bits(type_)
    high, low = (_clamped(type_, signed(value, _WORD)) & ones(width) for value in (a, b))
    return ((c << width | high) << width | low) & ones(_WORD)


def _plain(function: Callable[..., int]) -> LaneFunction:
    return lambda _, *values: function(*values)


_OPERATIONS: dict[str, LaneFunction] = {
    "add": _plain(operator.add),
    "sub": _plain(operator.sub),
    "neg": _plain(operator.neg),
    "abs": _plain(abs),
    "and": _plain(operator.and_),
    "or": _plain(operator.or_),
    "xor": _plain(operator.xor),
    "not": _plain(operator.invert),
    "cnot": _plain(operator.not_),
    "cvt": _plain(int),
    "popc": _plain(int.bit_count),
    "sad": lambda _, a, b, c: c + abs(a - b),
    "shl": lambda opcode, a, count: a << min(count, opcode.bits),
    "shr": lambda opcode, a, count: a >> min(count, opcode.bits),
    "clz": lambda opcode, a: opcode.bits - a.bit_length(),
    "brev": lambda opcode, a: int(f"{a:0{opcode.bits}b}"[::-1], 2),
    "szext": lambda opcode, a, length: _extracted(opcode, a, 0, _amount(opcode, length)),
    "bmsk": lambda opcode, a, length: ones(_amount(opcode, length)) << _amount(opcode, a),
    "bfe": _extracted,
    "bfi": _inserted,
    "bfind": _highest_bit,
    "fns": _nth_set_bit,
    "shf": _funnel_shift,
    "prmt": _permuted,
    "lop3": _by_table,
    **dict.fromkeys(("mul", "mad", "mul24", "mad24"), _product),
    **dict.fromkeys(("div", "rem"), _quotient),
    **dict.fromkeys(("min", "max"), _extreme),
    **dict.fromkeys(("dp2a", "dp4a"), _dot_product),
}
_KNOWN_MODIFIERS = {"lo", "hi", "wide", "sat", "relu", "shiftamt", "clamp", "wrap", "l", "r"}
_KNOWN_MODIFIERS |= _PERMUTATIONS.keys()


def result_type(opcode: Opcode) -> str:
    if "wide" in opcode.modifiers:
        return f"{opcode.types[0][0]}{2 * opcode.bits}"
    return "u32" if opcode.starts_with("popc", "clz", "bfind", "cvt.pack") else opcode.types[0]


@cache
def integer_function(opcode: Opcode) -> LaneFunction | None:
    """The function that an integer opcode computes, or None for any other opcode.

    A signed result may be negative.
    """
    on_integers = opcode.types and all(is_integer_type(t) or t == "pred" for t in opcode.types)
    if not (on_integers and opcode.mnemonic in _OPERATIONS):
        return None
    if opcode.modifiers == ("pack", "sat"):
        return partial(_packed, opcode)
    if not set(opcode.modifiers) <= _KNOWN_MODIFIERS:
        return None
    operation, result = partial(_OPERATIONS[opcode.mnemonic], opcode), result_type(opcode)
    source = opcode.types[-1]
    second = "u32" if opcode.mnemonic in ("shl", "shr") else source
    readers = [reader_of(type_) for type_ in (source, second, result, result)]
    fitted = partial(_clamped, result) if "sat" in opcode.modifiers else reader_of(result)

    def function(*sources: int) -> int | None:
        value = operation(*map(operator.call, readers, sources))
        return None if value is None else fitted(value)

    return function


def with_carry(opcode: Opcode, carry: int, *sources: int) -> tuple[int, int]:
    """The result and the carry-out of `add.cc`, `addc` and the other carry instructions."""
    mask = ones(opcode.bits)
    a, b, *rest = (source & mask for source in sources)
    if rest:  # `mad` adds its third source to the product of the first two.
        type_ = opcode.types[0]
        product = _product(opcode, value_of(type_, a), value_of(type_, b))
        a, b = product & mask, rest[0]
    # The hardware subtracts by adding the complement, so its carry is the opposite of a borrow.
    is_subtraction = opcode.mnemonic.startswith("sub")
    carry = carry if opcode.mnemonic.endswith("c") else int(is_subtraction)
    total = a + (b ^ mask if is_subtraction else b) + carry
    return total & mask, int(total > mask)


def combined(operation: str, type_: str, old: int, value: int) -> int:
    """One step of an atomic operation or a reduction."""
    old, value = value_of(type_, old), value_of(type_, value)
    if operation == "inc":
        return 0 if old >= value else old + 1
    if operation == "dec":
        return value if old == 0 or old > value else old - 1
    return COMBINERS[operation](old, value)


COMBINERS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": min,
    "max": max,
}
