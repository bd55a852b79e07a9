"""Operands of a floating-point mma that show how the hardware rounds its sums.

Each row of A and each column of B draws its elements from its own distribution, a `_Line`. So one
execution tries many pairs of distributions: products that cancel, that underflow, that overflow,
and that are far apart in magnitude.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nvptxgen.model.fragment import WARP_LANES, Encoding, Fragment
from nvptxgen.model.layout import position

Codes = NDArray[np.uint64]
"""The bits of each element that each lane holds."""


class _Line(NamedTuple):
    """The distribution of the elements in one row or column."""

    exponent: int = 0
    spread: int = 2
    """How far an element's exponent may be from `exponent`."""
    zeros: float = 0
    """The share of elements that are zero, of either sign."""
    specials: float = 0
    """The share of elements that are infinite or NaN."""
    negatives: float = 0.5
    """The share of elements whose sign bit is set."""


def _lines(rng: np.random.Generator, count: int, own: Encoding, sums: Encoding) -> list[_Line]:
    kinds = [
        _Line(),
        _Line(spread=0, negatives=0),
        _Line(spread=12),
        _Line(-min((sums.bias + sums.mantissa // 2) // 2, own.bias), spread=4),
        _Line(-own.bias, zeros=0.2),
        _Line(min(sums.bias // 2, own.bias)),
        _Line(spread=8, zeros=rng.choice([0.7, 1]), negatives=rng.choice([0.5, 1])),
        _Line(zeros=0.1, specials=0.1),
    ]
    return [kinds[index % len(kinds)] for index in rng.permutation(count)]


def _codes(rng: np.random.Generator, fragment: Fragment, lines: list[_Line]) -> Codes:
    """One random element from each of `lines`.

    An exponent below the type's range gives a subnormal.
    """
    code, count = fragment.encoding, len(lines)
    centres, spreads, zeros, specials, negatives = map(np.array, zip(*lines, strict=True))
    exponents = centres + rng.integers(-spreads, spreads + 1) + code.bias
    unit, top = 1 << code.mantissa, (1 << code.exponent) - 1
    mantissas = rng.integers(0, unit, count)
    mantissas >>= np.clip(-exponents, 0, code.mantissa)
    infinity, nan = top * unit, top * unit + unit - 1
    first_special = infinity if code.has_infinity else nan
    sizes = np.minimum(np.clip(exponents, 0, top) * unit + mantissas, first_special - 1)
    sizes = np.where(rng.random(count) < zeros, 0, sizes)
    odd = np.maximum(infinity + np.where(rng.random(count) < 0.7, 0, mantissas), first_special)
    sizes = np.where(rng.random(count) < specials, odd, sizes).astype(np.uint64)
    signs = (rng.random(count) < negatives).astype(np.uint64) << np.uint64(
        code.exponent + code.mantissa
    )
    # The low bits of a tf32 are set at random, to show that the hardware ignores them.
    padding = fragment.bits - 1 - code.exponent - code.mantissa
    ignored = rng.integers(0, 1 << padding, count, np.uint64)
    return np.asarray((signs | sizes) << np.uint64(padding) | ignored).reshape(WARP_LANES, -1)


def hard_floats(rng: np.random.Generator, a: Fragment, b: Fragment, c: Fragment) -> list[Codes]:
    """The elements of A, B and C.

    Most elements of C are about as large as the products that are added to them.
    """

    def places(fragment: Fragment) -> list[tuple[int, int]]:
        indices = range(fragment.elements)
        return [position(fragment, lane, i) for lane in range(WARP_LANES) for i in indices]

    rows = _lines(rng, a.shape.m, a.encoding, c.encoding)
    columns = _lines(rng, a.shape.n, b.encoding, c.encoding)
    sums = [
        _Line(rows[row].exponent + columns[column].exponent, spread, zeros=0.25, specials=0.02)
        for (row, column), spread in zip(
            places(c), rng.choice([2, 2, 10, 30], WARP_LANES * c.elements), strict=True
        )
    ]
    return [
        _codes(rng, a, [rows[row] for row, _ in places(a)]),
        _codes(rng, b, [columns[column] for _, column in places(b)]),
        _codes(rng, c, sums),
    ]
