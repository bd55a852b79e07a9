"""Probes, the small functions that are compiled to test a callee, and their compiler flags."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from nvptxgen.model.targets import Target

TRIPLE = "nvptx64-nvidia-cuda"
HOST_TRIPLE = "x86_64-unknown-linux-gnu"
DEVICE_FLAGS = ("-triple", TRIPLE, "-fcuda-is-device")
NOT_LOWERED = "cannot compile this builtin function yet"
NEEDS_FEATURE = "needs target feature"


def target_flags(target: Target) -> tuple[str, ...]:
    return ("-target-cpu", str(target.sm), "-target-feature", f"+{target.ptx}")


class Language(Enum):
    CUDA = auto()
    IR = auto()
    MLIR = auto()


class CompiledTo(Enum):
    """How far a probe is compiled, and so what its judge is given."""

    DIAGNOSTICS = auto()
    IR = auto()
    PTX = auto()


@dataclass(frozen=True, eq=False)
class Probe:
    """One function, in CUDA, LLVM IR or MLIR."""

    function: str
    source: str
    """The function's text, with its FileCheck lines if it has any."""
    prelude: tuple[str, ...] = ()
    """Lines that must precede the function. Probes with the same prelude share one copy."""
    flags: tuple[str, ...] = ()
    expression: str = ""
    """If the function is one call, that call as an expression over `params`."""
    params: tuple[str, ...] = ()
    language: Language = Language.CUDA


@dataclass(frozen=True)
class Mode:
    """The options of a compilation, other than the target."""

    name: str = ""
    front_end: tuple[str, ...] = ()
    back_end: tuple[str, ...] = ()
    triple: str = TRIPLE
    target_option: str = ""
    """An option that is added to the .target line for ptxas, since LLVM does not write it."""
    has_chip: bool = True
    """Whether an SM is set. If not, clang is given only the PTX version, as for portable IR."""
    is_host_pass: bool = False


class Widths(NamedTuple):
    """The widths of `long` and of pointers in bits, which depend on the host and the options."""

    long: int = 64
    pointers: tuple[tuple[int, int], ...] = ()
    """(address space, width) for each pointer width that the data layout specifies."""

    def pointer(self, space: int) -> int:
        widths = dict(self.pointers)
        return widths.get(space, widths.get(0, 64))
