"""A CUDA SDK: the folder that clang takes as --cuda-path, and the nvcc in it."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.targets import Sm
from nvptxgen.toolchain.process import run

INSTALL = "install one with pip install 'nvptxgen[cuda]', or name one with --cuda-path DIR"
# The files that an SDK must have. Clang's CUDA wrapper header includes the cuRAND header.
_PARTS = (
    *("bin/nvcc", "bin/ptxas", "nvvm/libdevice"),
    *("include/cuda_runtime.h", "include/curand_mtgp32_kernel.h"),
)
USUAL_PLACE = "/usr/local/cuda"
_TIMEOUT = 60


@dataclass(frozen=True)
class Sdk:
    root: Path
    version: str
    sms: frozenset[Sm]
    """The SMs that the SDK's nvcc compiles for."""

    @staticmethod
    def at(root: Path) -> "Sdk":
        if lacking := _lacking(root):
            raise UserError(f"{root} is not a CUDA SDK: it has no {lacking}; {INSTALL}")
        nvcc = root.absolute() / "bin/nvcc"
        about = run([nvcc, "--version"], timeout=_TIMEOUT)
        version = re.search(r", V([0-9.]+)", about.output)
        sms = re.findall(r"sm_[0-9]+", run([nvcc, "--list-gpu-code"], timeout=_TIMEOUT).output)
        if not (version and sms):
            raise UserError(f"{nvcc} does not answer as nvcc does")
        return Sdk(root.absolute(), version[1], frozenset(map(Sm.parse, sms)))

    @staticmethod
    def find(named: Path | None) -> "Sdk":
        """The SDK at `named`, or else the first complete one that is found.

        The search tries NVIDIA's wheels, $CUDA_PATH, the nvcc on PATH, and then `USUAL_PLACE`.
        """
        root = named or next((path for path in _candidates() if not _lacking(path)), None)
        if not root:
            raise ToolAbsent(f"no CUDA SDK was found; {INSTALL}")
        return Sdk.at(root)

    @property
    def nvcc(self) -> Path:
        return self.root / "bin/nvcc"

    @property
    def ptxas(self) -> Path:
        return self.root / "bin/ptxas"

    def has_header(self, file: Path) -> bool:
        """Whether a file is one of the SDK's headers, even if reached through a symbolic link."""
        if Path(os.path.normpath(file)).is_relative_to(os.path.normpath(self.root)):
            return True
        folders = (self.root, self.root / "include", self.root / "include/crt")
        return any(file.resolve().is_relative_to(folder.resolve()) for folder in folders)

    def nvcc_command(self, sm: Sm, *flags: str) -> list[str]:
        """An nvcc command line that reads CUDA source from standard input."""
        return [str(self.nvcc), f"-arch={sm}", "-w", *flags, "-x", "cu", "-"]

    @property
    def clang_flags(self) -> list[str]:
        """The flags with which clang's driver reads the same SDK and C++ library as nvcc."""
        flags = [f"--cuda-path={self.root}", "-Wno-unknown-cuda-version"]
        # From CUDA 13, <cuda/std/...> and CUB are in a folder that clang 22 does not search.
        if (cccl := self.root / "include/cccl").is_dir():
            flags.append(f"-isystem{cccl}")
        prefix = Path(shutil.which("gcc") or "/").resolve().parent.parent
        if (prefix / "lib/gcc").is_dir():
            flags.append(f"--gcc-toolchain={prefix}")
        return flags


def _lacking(root: Path) -> str | None:
    return next((part for part in _PARTS if not (root / part).exists()), None)


def _candidates() -> Iterator[Path]:
    for folder in filter(None, sys.path):
        yield from sorted(Path(folder).glob("nvidia/cu[0-9]*"), reverse=True)
    if named := os.environ.get("CUDA_PATH"):
        yield Path(named)
    if nvcc := shutil.which("nvcc"):
        yield Path(nvcc).resolve().parent.parent
    yield Path(USUAL_PLACE)
