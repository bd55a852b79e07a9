"""Makes random matrices, converts them to and from a GPU's bits, and computes exact products."""

import numpy as np
from numpy.typing import NDArray

from nvptxgen.model.fragment import Fragment

Matrix = NDArray[np.float64]
"""A matrix of doubles. A double holds every value in these tests exactly."""

_INT32 = np.iinfo(np.int32)
_NEAR_LIMIT = 200
_SPREAD = 6


def random_operand(rng: np.random.Generator, fragment: Fragment, shape: tuple[int, ...]) -> Matrix:
    """A random matrix for a fragment.

    Floats are small integers, so that no sum rounds. Half the elements of an integer C are near the
    limits of int32, to test overflow.
    """
    code = fragment.encoding
    if code.exponent:
        return rng.integers(-4, 5, shape).astype(np.float64)
    if fragment.matrix in "ab":
        low = -(2 ** (fragment.bits - 1)) if code.is_signed else 0
        return rng.integers(low, low + 2**fragment.bits, shape).astype(np.float64)
    offsets = rng.integers(0, _NEAR_LIMIT, shape)
    choices = [offsets, -offsets, _INT32.max - offsets, _INT32.min + offsets]
    return np.asarray(np.choose(rng.integers(0, 4, shape), choices), dtype=np.float64)


def rounding_operand(
    rng: np.random.Generator, fragment: Fragment, shape: tuple[int, ...]
) -> Matrix:
    """A random matrix of normal floats that use their whole mantissa, so that most sums round."""
    code = fragment.encoding
    unit, spread = 1 << code.mantissa, min(code.bias - 1, _SPREAD)
    mantissas = rng.integers(unit, 2 * unit, shape) * rng.choice([-1, 1], shape) / unit
    return np.asarray(np.ldexp(mantissas, rng.integers(-spread, spread + 1, shape)))


def pack(values: Matrix, fragment: Fragment) -> bytes:
    """A matrix as bytes, row after row. Narrow elements fill each byte from its low bits."""
    code, bits = fragment.encoding, fragment.bits
    flat = values.ravel()
    raw = flat.astype(np.int64).astype(np.uint64)
    if code.exponent:
        fraction, exponent = np.frexp(np.abs(flat))
        biased = np.where(flat == 0, 0, exponent + code.bias - 1).astype(np.uint64)
        mantissa = np.where(flat == 0, 0, (2 * fraction - 1) * 2**code.mantissa).astype(np.uint64)
        sign = (flat < 0).astype(np.uint64)
        raw = (sign << np.uint64(code.exponent)) | biased
        raw = (raw << np.uint64(code.mantissa)) | mantissa
        raw = raw << np.uint64(bits - 1 - code.exponent - code.mantissa)
    return pack_codes(raw, fragment)


def pack_codes(codes: NDArray[np.uint64], fragment: Fragment) -> bytes:
    """Pack elements, each given as its bit pattern, into consecutive bits."""
    every_bit = np.unpackbits(
        codes.astype("<u8").view(np.uint8).reshape(-1, 8), axis=1, bitorder="little"
    )
    return np.packbits(every_bit[:, : fragment.bits], bitorder="little").tobytes()


def unpack_result(data: bytes, fragment: Fragment) -> Matrix:
    kind = "f" if fragment.encoding.exponent else "i"
    return np.frombuffer(data, f"<{kind}{fragment.bits // 8}").astype(np.float64)


def _product(a: Matrix, b: Matrix, opcode: str) -> Matrix:
    if ".xor" in opcode:  # The elements are bits, and the sum counts those that differ.
        return a @ (1 - b) + (1 - a) @ b
    return a @ b


def reference(a: Matrix, b: Matrix, c: Matrix, opcode: str, step: int, is_integer: bool) -> Matrix:
    """C plus A times B.

    Each `step` along K is one instruction, and `.satfinite` saturates the sums after each.
    """
    d = c
    for start in range(0, a.shape[1], step):
        x, y = a[:, start : start + step], b[start : start + step]
        d = d + _product(x, y, opcode)
        if is_integer and ".satfinite" in opcode:
            d = np.clip(d, _INT32.min, _INT32.max)
    return (d - _INT32.min) % 2**32 + _INT32.min if is_integer else d


def first_mismatch(expected: Matrix, actual: Matrix) -> tuple[int, int, str] | None:
    """The row and the column of the first wrong element, and a description of the difference."""
    if not len(wrong := np.argwhere(expected != actual)):
        return None
    row, column = map(int, wrong[0])
    values = f"expected {expected[row, column]:.17g}, got {actual[row, column]:.17g}"
    return row, column, f"{values}; {len(wrong)} of {expected.size} elements differ"
