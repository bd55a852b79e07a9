"""A product of matrices of floats, rounded as a chip rounds it.

This is the reference for nvptx_mma_host.h and for a GPU, so it shares no code with the header and
knows nothing of fragments. It handles only what the GEMMs need: normal inputs, and sums in f32 that
neither overflow nor underflow.
"""

import numpy as np

from nvptxgen.model.tensor_cores import Method, Summation
from nvptxgen.numerics.elements import Matrix


def _power(values: Matrix) -> Matrix:
    """The greatest power of two that is no larger than each value's magnitude, or 0 for a zero."""
    return np.where(values == 0, 0, np.ldexp(0.5, np.frexp(values)[1]))


def _cut(values: Matrix, unit: Matrix) -> Matrix:
    unit = np.where(unit == 0, 1, unit)
    return np.asarray(np.trunc(values / unit) * unit)


def _in_f32(values: Matrix) -> Matrix:
    return values.astype(np.float32).astype(np.float64)


def _aligned(a: Matrix, b: Matrix, c: Matrix, summation: Summation) -> Matrix:
    """C plus one block of products. A product is not normalised before it is aligned."""
    columns, rows = a.T[:, :, None], b[:, None, :]
    top = np.maximum((_power(columns) * _power(rows)).max(axis=0), _power(c))
    unit = top * 2.0**-summation.bits
    total = _cut(columns * rows, unit).sum(axis=0) + _cut(c, unit)
    if summation.truncate:
        total = _cut(total, _power(total) * 2.0**-summation.truncate)
    return _in_f32(total)


def _instruction(a: Matrix, b: Matrix, c: Matrix, summation: Summation) -> Matrix:
    length, zeros = len(b), np.zeros_like(c)
    if summation.method is Method.FUSED:
        return _in_f32(c + a @ b)
    if summation.method is Method.WIDENED:
        in_first = np.arange(length) % 4 < 2
        first = _aligned(a[:, in_first], b[in_first], zeros, summation)
        return _in_f32(c + _aligned(a[:, ~in_first], b[~in_first], first, summation))
    for start in range(0, length, summation.block):
        x, y = a[:, start : start + summation.block], b[start : start + summation.block]
        if summation.method is Method.ALIGNED:
            c = _aligned(x, y, c, summation)
            continue
        part = zeros
        for column, row in zip(x.T, y, strict=True):
            part = _in_f32(part + np.outer(column, row))
        c = _in_f32(c + part)
    return c


def rounded_product(a: Matrix, b: Matrix, c: Matrix, step: int, summation: Summation) -> Matrix:
    """C plus A times B. Each `step` along K is one instruction."""
    for start in range(0, len(b), step):
        c = _instruction(a[:, start : start + step], b[start : start + step], c, summation)
    return c
