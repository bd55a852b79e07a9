"""The part of a matrix that one lane of a warp holds in registers."""

import re
from dataclasses import dataclass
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
    def parse(text: str) -> "Shape":
        if not (match := re.fullmatch(r"m([0-9]{1,3})n([0-9]{1,3})(?:k([0-9]{1,3}))?", text)):
            raise UserError(f"{text!r} is not a shape; write it like m16n8k16")
        return Shape(int(match[1]), int(match[2]), int(match[3] or 0))

    def of(self, matrix: str) -> tuple[int, int]:
        """Rows and columns."""
        return {"a": (self.m, self.k), "b": (self.k, self.n)}.get(matrix, (self.m, self.n))

    def __str__(self) -> str:
        return f"m{self.m}n{self.n}" + (f"k{self.k}" if self.k else "")


@dataclass(frozen=True, slots=True)
class Fragment:
    matrix: str
    shape: Shape
    element: str
    bits: int
    """The room that one element takes in a register."""
    registers: int
    register: CType
    """A register as C code holds it."""
    ir_register: CType
    """A register as the intrinsic takes it."""
    is_output: bool


def register_count(matrix: str, shape: Shape, bits: int) -> int:
    """The matrix spread evenly over the lanes, packed in 32-bit registers or one 64-bit each."""
    rows, columns = shape.of(matrix)
    count, rest = divmod(rows * columns * bits, WARP_LANES * max(bits, 32))
    if rest or not count:
        raise UserError(
            f"matrix {matrix.upper()} of {shape}, at {bits} bits an element, "
            "does not fill a whole number of registers in each lane"
        )
    return count
