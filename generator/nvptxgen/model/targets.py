"""SM and PTX versions, and the pair of them that a compiler is run for."""

import re
from typing import NamedTuple

from nvptxgen.model.errors import UserError

_SM = re.compile(r"(?:sm_?)?([1-9][0-9]{1,3})([af]?)", re.IGNORECASE)
_PTX = re.compile(r"(?:ptx_?)?([1-9][0-9]?)\.?([0-9])", re.IGNORECASE)


class Sm(NamedTuple):
    """A GPU architecture. Sorts as clang lists them: plain, then `a`, then `f`."""

    number: int
    suffix: str = ""

    @staticmethod
    def parse(text: str) -> "Sm":
        if not (match := _SM.fullmatch(text.strip())):
            raise UserError(f"{text!r} is not an SM; write it like sm_80 or sm_90a")
        return Sm(int(match[1]), match[2].lower())

    @property
    def version(self) -> str:
        return f"{self.number}{self.suffix}"

    @property
    def macro(self) -> str:
        return f"SM_{self.version}"

    def __str__(self) -> str:
        return f"sm_{self.version}"


class Ptx(NamedTuple):
    """A PTX ISA version, as ten times its number."""

    number: int

    @staticmethod
    def parse(text: str) -> "Ptx":
        if not (match := _PTX.fullmatch(text.strip())):
            raise UserError(f"{text!r} is not a PTX version; write it like ptx70 or 7.0")
        return Ptx(int(match[1] + match[2]))

    @property
    def version(self) -> str:
        return str(self.number)

    @property
    def dotted(self) -> str:
        return f"{self.number // 10}.{self.number % 10}"

    @property
    def macro(self) -> str:
        return f"PTX{self.number}"

    def __str__(self) -> str:
        return f"ptx{self.number}"


Version = Sm | Ptx


def parse_version(text: str) -> Version:
    """An SM or a PTX version, whichever the spelling shows it to be."""
    word = text.strip().lower()
    if word.isdecimal():
        raise UserError(f"{text!r} could be an SM or a PTX version; write sm_{word} or ptx{word}")
    return Ptx.parse(text) if word.startswith("p") or "." in word else Sm.parse(text)


class CudaRelease(NamedTuple):
    major: int
    minor: int

    @staticmethod
    def parse(text: str) -> "CudaRelease":
        if not (match := re.fullmatch(r"([1-9][0-9]?)\.([0-9])", text.strip())):
            raise UserError(f"{text!r} is not a CUDA release; write it like 12.8")
        return CudaRelease(int(match[1]), int(match[2]))

    @property
    def digits(self) -> str:
        return f"{self.major}{self.minor}"

    @property
    def enumerator(self) -> str:
        return f"CUDA_{self.digits}"

    @property
    def macro_value(self) -> int:
        """The value of `CUDA_VERSION` in the release's cuda.h."""
        return self.major * 1000 + self.minor * 10

    @property
    def next_minor(self) -> "CudaRelease":
        return CudaRelease(*divmod(int(self.digits) + 1, 10))

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


class Target(NamedTuple):
    sm: Sm
    ptx: Ptx

    def __str__(self) -> str:
        return f"{self.sm}/{self.ptx}"
