"""Computes the exact result of an arithmetic PTX instruction, from its opcode and modifiers.

MPFR does each floating-point operation exactly and rounds once, so no result depends on the host's
floating point. The evaluator checks constant folding, and is the interpreter's floating-point unit.

In this module a "lane" is one element of a packed type such as `f16x2`, not a thread of a warp.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import gmpy2

from nvptxgen.judge.formats import ROUNDINGS, Format, Number, exact
from nvptxgen.model.fragment import Encoding
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.integers import LaneFunction, integer_function
from nvptxgen.ptx.opcode import Opcode

ARITHMETIC: dict[str, Callable[..., Number]] = {
    "add": lambda context, a, b: context.add(a, b),
    "sub": lambda context, a, b: context.sub(a, b),
    "mul": lambda context, a, b: context.mul(a, b),
    "div": lambda context, a, b: context.div(a, b),
    "fma": lambda context, a, b, c: context.fma(a, b, c),
    "rcp": lambda context, a: context.div(1, a),
    "sqrt": lambda context, a: context.sqrt(a),
}
"""The instructions that round once, each as a function of a gmpy2 context and its operands."""
_ROUNDED: dict[str, Callable[..., Number]] = {
    **ARITHMETIC,
    "cvt": lambda context, a: context.mul(a, 1),
}
_TO_WHOLE = {
    "rni": gmpy2.rint,
    "rzi": gmpy2.rint_trunc,
    "rmi": gmpy2.rint_floor,
    "rpi": gmpy2.rint_ceil,
}
_ON_INTEGERS = ("mul", "mul24", "sad", "prmt")
_ARITY = {"fma": 3, "sad": 3, "prmt": 3, "rcp": 1, "sqrt": 1, "abs": 1, "neg": 1, "cvt": 1}
_MODIFIERS = {*ROUNDINGS, *_TO_WHOLE, "ftz", "sat", "relu", "satfinite", "NaN", "xorsign", "abs"}


@dataclass(frozen=True)
class Evaluator:
    opcode: Opcode
    result: Format
    source: Format

    @staticmethod
    def of(opcode: Opcode, encodings: Mapping[str, Encoding]) -> "Evaluator | None":
        """The evaluator of an opcode, or None unless the ISA defines its result exactly."""
        operation = opcode.mnemonic
        types = list(filter(None, (Format.named(word, encodings) for word in opcode.types)))
        if not len(types) == len(opcode.types) == (2 if operation == "cvt" else 1):
            return None
        if not any(type_.is_float for type_ in types):
            is_exact = operation in _ON_INTEGERS and bool(integer_function(opcode))
        elif set(opcode.modifiers) <= _MODIFIERS:
            is_rounded = operation in _ROUNDED and not ROUNDINGS.isdisjoint(opcode.modifiers)
            is_exact = is_rounded or operation in ("cvt", "min", "max", "abs", "neg")
        else:
            is_exact = False
        return Evaluator(opcode, types[0], types[-1]) if is_exact else None

    @cached_property
    def operation(self) -> str:
        return self.opcode.mnemonic

    @cached_property
    def modifiers(self) -> frozenset[str]:
        return frozenset(self.opcode.modifiers)

    @cached_property
    def arity(self) -> int:
        return _ARITY.get(self.operation, 2) * self.result.lanes // self.source.lanes

    def lanes(self, arguments: Sequence[int]) -> list[Number | None]:
        """Each element of the result, or None for an element that the ISA does not define."""
        source = self.source
        columns = [[bits >> source.bits * i for bits in arguments] for i in range(source.lanes)]
        if self.result.lanes > source.lanes:  # The first operand goes to the upper half.
            columns = [[bits] for bits in reversed(arguments)]
        return [self._lane([source.value(bits) for bits in column]) for column in columns]

    def bits(self, *arguments: int) -> int | None:
        """The bits of the result, or None if the ISA does not define all of them."""
        if len(arguments) != self.arity:
            raise PtxError(f"cannot run {self.opcode} on {len(arguments)} operands")
        if None in (lanes := self.lanes(arguments)):
            return None
        if not self.result.is_float:
            return int(lanes[0] or 0)
        return sum(self.result.code(lane) << self.result.bits * i for i, lane in enumerate(lanes))

    def accepts(self, arguments: Sequence[int], bits: int) -> bool:
        """Whether `bits` is a correct result for these arguments, with all NaNs counted equal."""
        result = self.result
        for index, wanted in enumerate(self.lanes(arguments)):
            actual = result.value(bits >> result.bits * index)
            if wanted is not None and result.code(actual) != result.code(wanted):
                return False
        return True

    def show(self, arguments: Sequence[int], bits: int | None = None) -> str:
        """The text `RESULT for ARGUMENTS`, where RESULT is `bits` or else the correct result."""

        def shown(type_: Format, word: int) -> str:
            return "/".join(str(type_.value(word >> type_.bits * i)) for i in range(type_.lanes))

        right = "/".join("any" if lane is None else str(lane) for lane in self.lanes(arguments))
        result = right if bits is None else shown(self.result, bits)
        return f"{result} for {', '.join(shown(self.source, word) for word in arguments)}"

    def _lane(self, values: list[Number]) -> Number | None:
        if function := integer_function(self.opcode):
            return function(*values)
        values = [self._flushed(exact(value), self.source) for value in values]
        rounding = min(self.modifiers & ROUNDINGS, default="")
        if self.operation in ("min", "max"):
            value = self._extreme(*values)
        elif self.operation in ("abs", "neg"):
            value = abs(values[0]) if self.operation == "abs" else -values[0]
        elif rounding:
            value = self.result.rounded(rounding, _ROUNDED[self.operation], *values)
            inwards = self.result.rounded("rz", _ROUNDED[self.operation], *values)
            # The ISA does not say whether a result is flushed before or after it is rounded.
            is_flushed = inwards and not self._flushed(inwards, self.result)
            if is_flushed and self._flushed(value, self.result):
                return None
        else:
            whole = next((_TO_WHOLE[word] for word in self.modifiers if word in _TO_WHOLE), exact)
            value = whole(values[0])
        return self._clamped(value) if self.result.is_float else self._to_integer(value)

    def _flushed(self, value: Number, type_: Format) -> Number:
        applies = "ftz" in self.modifiers and type_.is_float and type_.bits <= 32
        if self.operation == "cvt" and type_.bits != 32:
            applies = False
        return value * 0 if applies and abs(value) < type_.least_normal else value

    def _extreme(self, a: Number, b: Number) -> Number:
        is_negative = gmpy2.is_signed(a) != gmpy2.is_signed(b)
        pair = (abs(a), abs(b)) if "abs" in self.modifiers else (a, b)
        numbers = [value for value in pair if not gmpy2.is_nan(value)]
        if len(numbers) < (2 if "NaN" in self.modifiers else 1):
            return gmpy2.nan()
        choose = min if self.operation == "min" else max
        value = choose(numbers, key=lambda number: (number, not gmpy2.is_signed(number)))
        return gmpy2.set_sign(value, is_negative) if "xorsign" in self.modifiers else value

    def _clamped(self, value: Number) -> Number | None:
        value, (lowest, highest) = self._flushed(value, self.result), self.result.limits
        if gmpy2.is_nan(value):
            if "sat" in self.modifiers:
                return exact(0)
            return value if self.result.has_nan else highest
        if self.modifiers & {"sat", "relu"} and gmpy2.is_signed(value):
            return exact(0) if value or "sat" in self.modifiers else None
        if "sat" in self.modifiers:
            return min(value, exact(1))
        return max(lowest, min(value, highest)) if "satfinite" in self.modifiers else value

    def _to_integer(self, value: Number) -> Number:
        result = self.result
        if gmpy2.is_nan(value):
            # NaN converts to 0, or to a value with only the top bit set if either type has 64 bits.
            is_wide = 64 in (self.source.bits, result.bits)
            return result.value(1 << (result.bits - 1) if is_wide else 0)
        lowest, highest = result.limits
        return int(max(lowest, min(value, highest)))


def is_fusable(opcode: Opcode) -> bool:
    """Whether the opcode is a float add, sub or mul with no rounding mode, which ptxas may fuse."""
    on_floats = opcode.mnemonic in ("add", "sub", "mul") and not integer_function(opcode)
    return on_floats and ROUNDINGS.isdisjoint(opcode.modifiers)


class FloatUnit:
    """The evaluator, as the interpreter's floating-point unit."""

    def __init__(self, encodings: Mapping[str, Encoding]) -> None:
        self.encodings = encodings
        self._functions: dict[Opcode, LaneFunction | None] = {}

    def __call__(self, opcode: Opcode) -> LaneFunction | None:
        if (key := opcode.canonical) not in self._functions:
            words = ["fma" if key.mnemonic == "mad" else key.mnemonic, *key.words[1:]]
            if is_fusable(key):
                words.insert(1, "rn")
            evaluator = Evaluator.of(Opcode.of(*words), self.encodings)
            # Cache the results: the code and its reference compute the same values, and so do many
            # lanes.
            self._functions[key] = lru_cache(maxsize=256)(evaluator.bits) if evaluator else None
        return self._functions[key]
