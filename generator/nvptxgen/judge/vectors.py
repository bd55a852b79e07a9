"""Test vectors: the arguments on which an arithmetic instruction is likeliest to go wrong."""

from collections.abc import Iterator
from functools import cache

import gmpy2

from nvptxgen.judge.evaluator import Evaluator
from nvptxgen.judge.formats import Format, Number, exact

Vector = tuple[int, ...]
"""The bits of each argument."""


def _nearest(type_: Format, value: Number) -> int:
    lowest, highest = type_.limits
    if not type_.is_float:
        return type_.code(int(value))
    near = type_.rounded("rn", lambda context, a: context.mul(a, 1), exact(value))
    return type_.code(max(lowest, min(near, highest)))


def _edges(type_: Format) -> Iterator[int]:
    """The bits of 0, 1 and the type's limits, and a float's subnormals, infinities and NaN."""
    values = [0, 1, *type_.limits]
    if type_.is_float:
        least = type_.least_normal
        values += [-exact(0), least, -least / 2, least * gmpy2.exp2(-type_.encoding.mantissa)]
        if type_.encoding.has_infinity:
            values += [gmpy2.inf(), -gmpy2.inf()]
        if type_.has_nan:
            values.append(gmpy2.nan())
        return map(type_.code, map(exact, values))
    return map(type_.code, [*values, -1, -3])


def _near_ties(source: Format, result: Format) -> Iterator[int]:
    """Source values at or near a rounding tie of the result type, or beyond that type's limits."""
    values: list[Number] = [0.5, 1.5, 2.5, -2.5, -0.75]
    if result.is_float and result != source:
        top = 2 << result.encoding.mantissa
        scale = 1 if not source.is_float else gmpy2.mpq(1, top)
        values = [sign * step * scale for step in (top + 1, top + 3) for sign in (1, -1)]
        values += [(2 * top + 1) * scale, (2 * top + 3) * scale]
        if source.is_float:
            values.append(result.least_normal * 0.75)
    if source.is_float and result != source:
        lowest, highest = map(gmpy2.mpq, result.limits)
        values += [lowest - 1, highest + 1, highest * 4, lowest * 4]
    return (_nearest(source, value) for value in values if source.is_float or value == int(value))


def _combined(type_: Format, arity: int) -> Iterator[Vector]:
    edges = list(_edges(type_))
    for step in (1, 4):
        yield from (
            tuple(edges[(i + k * step) % len(edges)] for k in range(arity))
            for i in range(len(edges))
        )
    if not type_.is_float:
        yield from ((0x89ABCDEF, 0x1234567, third)[:arity] for third in (0x3210, 0x7654, 0xC5A0))
        return
    unit = gmpy2.mpq(1, 1 << type_.encoding.mantissa)
    odd, third = 1 + unit, gmpy2.mpq(1, 3)
    # Sums and products that tie, that are inexact, and that cancel; then the two zeros.
    rows: list[tuple[Number, ...]] = [
        (1, unit / 2, 0),
        (-odd, -unit / 2, 0),
        (odd, 1.5, 0),
        (-odd, odd, 1),
        (third, 3, -1),
    ]
    rows += [(1, -1, 1), (type_.least_normal, 0.5, 0), (0, -0.0, -0.0), (-0.0, 0, 0), (-1, 3, 0)]
    yield from (tuple(_nearest(type_, value) for value in row[:arity]) for row in rows)


@cache
def _for_types(source: Format, result: Format, arity: int) -> tuple[Vector, ...]:
    singles = list(dict.fromkeys([*_edges(source), *_near_ties(source, result)]))
    rows = list(zip(*(singles[k:] + singles[:k] for k in range(arity)), strict=True))
    if arity > 1 and source == result:
        rows = list(dict.fromkeys(_combined(source, arity)))
    room = 1 << source.bits
    # In a packed type, the upper element takes its value from the next row.
    return tuple(
        tuple(
            sum(rows[(i + lane) % len(rows)][k] % room * room**lane for lane in range(source.lanes))
            for k in range(arity)
        )
        for i in range(len(rows))
    )


def vectors(evaluator: Evaluator) -> tuple[Vector, ...]:
    return _for_types(evaluator.source, evaluator.result, evaluator.arity)
