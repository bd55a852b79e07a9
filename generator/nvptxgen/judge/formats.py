"""PTX's number types: their bits, their values, and rounding into them through MPFR."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gmpy2

from nvptxgen.model.fragment import Encoding

Number = Any
"""An int, or a gmpy2 `mpfr`, which can hold signed zeros, infinities and NaN."""

MPFR_ROUNDINGS = {"rn": gmpy2.RoundToNearest, "rz": gmpy2.RoundToZero}
MPFR_ROUNDINGS |= {"rm": gmpy2.RoundDown, "rp": gmpy2.RoundUp}
ROUNDINGS = frozenset([*MPFR_ROUNDINGS, "rna"])
_EXACT = 128


def exact(value: Number) -> Number:
    return gmpy2.mpfr(value, _EXACT)


@dataclass(frozen=True)
class Format:
    bits: int
    """The bits that one value takes in a register."""
    encoding: Encoding
    lanes: int = 1

    @staticmethod
    def named(word: str, encodings: Mapping[str, Encoding]) -> "Format | None":
        if integer := re.fullmatch(r"([sub])(8|16|32|64)", word):
            return Format(int(integer[2]), Encoding(integer[1] == "s"))
        name, _, lanes = word.partition("x")
        if not ((encoding := encodings.get(name)) and encoding.exponent):
            return None
        bits = 1 << (encoding.exponent + encoding.mantissa).bit_length()
        return Format(bits, encoding, int(lanes or 1))

    @cached_property
    def is_float(self) -> bool:
        return bool(self.encoding.exponent)

    @cached_property
    def _padding(self) -> int:
        """The number of unused low bits; only types wider than a byte, such as tf32, have any."""
        if self.bits <= 8:
            return 0
        return self.bits - 1 - self.encoding.exponent - self.encoding.mantissa

    @cached_property
    def _bias(self) -> int:
        return (1 << (self.encoding.exponent - 1)) - 1

    @cached_property
    def _sign(self) -> int:
        return 1 << (self.encoding.exponent + self.encoding.mantissa)

    @cached_property
    def has_nan(self) -> bool:
        return self.encoding.has_infinity or self._sign == 128

    @cached_property
    def _largest_code(self) -> int:
        reserved = 1 << self.encoding.mantissa if self.encoding.has_infinity else int(self.has_nan)
        return self._sign - 1 - reserved

    @cached_property
    def limits(self) -> tuple[Number, Number]:
        if self.is_float:
            largest = self.value(self._largest_code << self._padding)
            return -largest, largest
        lowest = -(1 << (self.bits - 1)) if self.encoding.is_signed else 0
        return lowest, lowest + (1 << self.bits) - 1

    @cached_property
    def least_normal(self) -> Number:
        return gmpy2.exp2(1 - self._bias)

    def value(self, bits: int) -> Number:
        bits &= (1 << self.bits) - 1
        if not self.is_float:
            return bits - (1 << self.bits) if bits > self.limits[1] else bits
        sign, code = divmod((bits >> self._padding) % (2 * self._sign), self._sign)
        implicit_one = 1 << self.encoding.mantissa
        exponent, fraction = divmod(code, implicit_one)
        scale = max(exponent, 1) - self._bias - self.encoding.mantissa
        significand = implicit_one + fraction if exponent else fraction
        size = exact(significand) * gmpy2.exp2(scale)
        if code > self._largest_code:
            size = gmpy2.inf() if self.encoding.has_infinity and not fraction else gmpy2.nan()
        return -size if sign else size

    def code(self, value: Number) -> int:
        """The bits of a value, which must be representable in this type."""
        if not self.is_float:
            return int(value) % (1 << self.bits)
        if gmpy2.is_nan(value):
            return (self._sign - 1) << self._padding
        code = self._largest_code + 1
        if gmpy2.is_finite(value):
            exponent = max(gmpy2.get_exp(value) - 1 + self._bias, 1) if value else 1
            scale = exponent - self._bias - self.encoding.mantissa
            digits = gmpy2.mpq(abs(value)) / gmpy2.mpq(2) ** scale
            code = ((exponent - 1) << self.encoding.mantissa) + int(digits)
        if gmpy2.is_signed(value):
            code += self._sign
        return code << self._padding

    def rounded(self, rounding: str, operation: Callable[..., Number], *values: Number) -> Number:
        """The operation's exact result, rounded once, with IEEE 754 overflow and underflow."""
        if rounding == "rna":
            (value,) = values  # Only `cvt` has `.rna`. A nudge away from zero breaks each tie.
            nudged = gmpy2.context(precision=4 * _EXACT).fma(value, gmpy2.exp2(-_EXACT), value)
            return self.rounded("rn", operation, nudged)
        precision = self.encoding.mantissa + 1
        context = gmpy2.context(
            precision=precision,
            round=MPFR_ROUNDINGS[rounding],
            emax=gmpy2.get_exp(self.limits[1]),
            emin=3 - self._bias - precision,
            subnormalize=True,
        )
        return operation(context, *values)
