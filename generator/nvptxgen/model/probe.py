"""What the pipeline is asked to compile, and the flags that say how."""

from dataclasses import dataclass

from nvptxgen.model.targets import Target

TRIPLE = "nvptx64-nvidia-cuda"
DEVICE_FLAGS = ("-triple", TRIPLE, "-fcuda-is-device")
NOT_LOWERED = "cannot compile this builtin function yet"
NEEDS_FEATURE = "needs target feature"


def target_flags(target: Target) -> tuple[str, ...]:
    return ("-target-cpu", str(target.sm), "-target-feature", f"+{target.ptx}")


@dataclass(frozen=True, eq=False)
class Probe:
    """One function, in CUDA, LLVM IR or MLIR."""

    function: str
    source: str
    """With its FileCheck lines, if it has any."""
    prelude: tuple[str, ...] = ()
    """Lines that must come first. Probes that have the same one share it."""
    flags: tuple[str, ...] = ()
    expression: str = ""
    """If it is one call, that call in a function whose parameters include `params`."""
    params: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mode:
    """A way to compile, apart from the target."""

    name: str = ""
    front_end: tuple[str, ...] = ()
    back_end: tuple[str, ...] = ()
    triple: str = TRIPLE
