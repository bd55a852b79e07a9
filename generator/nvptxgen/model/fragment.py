"""The part of a matrix that one lane of a warp holds in registers."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError

WARP_LANES = 32
MATRICES = ("a", "b", "c", "d")


class Shape(NamedTuple):
    """D (m by n) = A (m by k) times B (k by n) plus C."""

    m: int
    n: int
    k: int

    @staticmethod
    @cache
    def parse(text: str) -> "Shape":
        if not (match := re.fullmatch(r"m([0-9]{1,3})n([0-9]{1,3})(?:k([0-9]{1,3}))?", text)):
            raise UserError(f"{text!r} is not a shape; write it like m16n8k16")
        return Shape(int(match[1]), int(match[2]), int(match[3] or 0))

    def of(self, matrix: str) -> tuple[int, int]:
        """The numbers of rows and columns of matrix a, b, c or d."""
        return {"a": (self.m, self.k), "b": (self.k, self.n)}.get(matrix, (self.m, self.n))

    def __str__(self) -> str:
        return f"m{self.m}n{self.n}" + (f"k{self.k}" if self.k else "")


class Encoding(NamedTuple):
    """The bit format of a matrix element. For an integer, `exponent` is 0."""

    is_signed: bool
    exponent: int = 0
    mantissa: int = 0
    has_infinity: bool = False

    @property
    def bias(self) -> int:
        return (1 << (self.exponent - 1)) - 1

    @staticmethod
    def parse(text: str) -> "Encoding":
        if text in ("signed", "unsigned"):
            return Encoding(text == "signed")
        if match := re.fullmatch(r"e([1-9][0-9]?)m([0-9]{1,2})(fn)?", text):
            return Encoding(True, int(match[1]), int(match[2]), not match[3])
        raise UserError(f"{text!r} is not an encoding; write signed, unsigned, or one like e5m10")


class Arrangement(StrEnum):
    """How the elements of a matrix are distributed over the lanes of a warp."""

    DENSE = "dense"
    SPARSE = "sparse"
    """Half of each row is zero, and only the other half is held."""
    QUADS_BY_ROW = "quads-row"
    QUADS_BY_COLUMN = "quads-col"
    """Four independent products, each on eight lanes."""
    TILES = "tiles"
    """The tiles that ldmatrix and stmatrix move."""
    OPAQUE = "opaque"
    """The PTX ISA does not say which lane holds which element."""

    @property
    def is_quads(self) -> bool:
        return self in (Arrangement.QUADS_BY_ROW, Arrangement.QUADS_BY_COLUMN)


@dataclass(frozen=True, slots=True)
class Fragment:
    matrix: str
    shape: Shape
    element: str
    bits: int
    """The number of bits that one element occupies in a register."""
    registers: int
    register: CType
    """The C type of one register."""
    ir_register: CType
    """The type of one register in the intrinsic's signature."""
    is_output: bool
    arrangement: Arrangement
    encoding: Encoding

    @property
    def register_bits(self) -> int:
        return max(self.bits, 32)

    @property
    def elements(self) -> int:
        """The number of elements that one lane holds."""
        return self.registers * self.register_bits // self.bits

    @property
    def size(self) -> tuple[int, int]:
        """The numbers of rows and columns that are held. A sparse matrix has half of each row."""
        rows, columns = self.shape.of(self.matrix)
        return rows, columns // 2 if self.arrangement is Arrangement.SPARSE else columns


def register_count(matrix: str, shape: Shape, bits: int, arrangement: Arrangement) -> int:
    """How many registers each lane needs for an even share of the matrix.

    Elements are packed in 32-bit registers, and a 64-bit element has a register of its own.
    """
    rows, columns = shape.of(matrix)
    if arrangement is Arrangement.SPARSE:
        columns //= 2
    lanes = WARP_LANES // 4 if arrangement.is_quads else WARP_LANES
    count, rest = divmod(rows * columns * bits, lanes * max(bits, 32))
    if rest or not count:
        raise UserError(
            f"matrix {matrix.upper()} of {shape}, at {bits} bits an element, "
            "does not fill a whole number of registers in each lane"
        )
    return count
