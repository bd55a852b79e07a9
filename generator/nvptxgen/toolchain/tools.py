"""Finds the programs of one toolchain."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.intrinsic import Intrinsics
from nvptxgen.model.targets import Ptx, Target
from nvptxgen.toolchain.clang import Clang
from nvptxgen.toolchain.process import available_cores, run
from nvptxgen.toolchain.ptxas import Ptxas
from nvptxgen.toolchain.tablegen import NVVM, read_intrinsics

_PTXAS_IN_WHEELS = ("nvidia/cu[0-9]*/bin/ptxas", "nvidia/cuda_nvcc/bin/ptxas")
DEFAULT_TIMEOUT = 5.0


class Nvcc(NamedTuple):
    path: Path
    help: str
    """What `nvcc --help` prints, which lists the architectures."""
    ptx: Ptx | None
    """The PTX version that it writes, or None if it cannot compile an empty file."""


@dataclass(frozen=True)
class Tools:
    """The programs of one toolchain.

    The fields hold what the user specified. Every other program is looked for when first needed.
    """

    named_clang: Path | None = None
    llvm_bin: Path | None = None
    named_ptxas: Path | None = None
    wanted_release: int | None = None
    jobs: int = field(default_factory=available_cores)
    timeout: float = DEFAULT_TIMEOUT
    clang_flags: tuple[str, ...] = ()
    cuda_path: Path | None = None
    _found: dict[str, Path | None] = field(default_factory=dict, init=False, compare=False)

    def time_limit(self, functions: int) -> float:
        return self.timeout * (1 + functions / 200)

    @cached_property
    def clang(self) -> Clang:
        if self.named_clang:
            return Clang.at(_executable(self.named_clang), self.timeout, self.clang_flags)
        for path in self._candidates("clang", self.wanted_release):
            return Clang.at(path, self.timeout, self.clang_flags)
        raise ToolAbsent(
            f"no clang {f'in {self.llvm_bin}' if self.llvm_bin else 'on PATH'}; install one "
            "(apt install clang-22) or name one with --clang PATH or --llvm-bin DIR"
        )

    def _candidates(self, name: str, release: int | None) -> Iterator[Path]:
        """The programs on the path called `name-RELEASE`, `name`, then `name-N`, newest first."""
        folders = [str(self.llvm_bin)] if self.llvm_bin else os.get_exec_path()
        numbers = {
            int(match[1])
            for folder in folders
            for path in Path(folder).glob(f"{name}-[0-9]*")
            if (match := re.fullmatch(rf"{name}-([0-9]+)", path.name))
        }
        suffixes = [f"-{release}", "", *(f"-{n}" for n in sorted(numbers, reverse=True))]
        for suffix in suffixes:
            if found := shutil.which(name + suffix, path=os.pathsep.join(folders)):
                yield Path(found)

    def found(self, name: str) -> Path | None:
        """An LLVM program of the same release as clang."""
        if name not in self._found:
            self._found[name] = self._llvm_tool(name)
        return self._found[name]

    def needed(self, name: str) -> Path:
        if path := self.found(name):
            return path
        release = self.clang.release
        package = f"mlir-{release}-tools" if name.startswith("mlir") else f"llvm-{release}"
        raise ToolAbsent(
            f"no {name} {release}; install it (apt install {package}) or pass --llvm-bin DIR"
        )

    def _llvm_tool(self, name: str) -> Path | None:
        release = self.clang.release
        beside = self.clang.path.resolve().parent
        nearby = [beside / name, beside.parent / "libexec/llvm" / name]
        for path in (*filter(Path.is_file, nearby), *self._candidates(name, release)):
            if re.search(rf"(^|version ){release}\.", run([path, "--version"], timeout=30).output):
                return path
        return None

    @cached_property
    def host_compiler(self) -> Path:
        """The C++ compiler for the plugin and for CPU runs: $CXX, or else c++, clang++ or g++."""
        names = (os.environ.get("CXX", ""), "c++", "clang++", "g++")
        for path in filter(
            None, chain(map(shutil.which, names), self._candidates("clang++", None))
        ):
            return Path(path).absolute()
        raise ToolAbsent("no C++ compiler on PATH; install one (apt install g++) or set CXX")

    @cached_property
    def nvcc(self) -> Nvcc | None:
        if not (path := shutil.which("nvcc")):
            return None
        empty = run([path, "-ptx", "-x", "cu", "-o", "-", os.devnull]).output
        version = re.search(r"(?m)^\.version (\S+)", empty)
        return Nvcc(Path(path), run([path, "--help"]).output, version and Ptx.parse(version[1]))

    @cached_property
    def preprocessor(self) -> Path:
        compilers = (self._candidates("clang", None), map(shutil.which, ("clang", "cc", "gcc")))
        for path in filter(None, chain(*compilers)):
            return Path(path)
        raise ToolAbsent("reading a .def needs a C preprocessor; install clang or gcc")

    def tablegen(self, name: str) -> Path | None:
        """A TableGen of any release: the one with the user's clang, or else the newest on PATH."""
        beside = [_executable(self.named_clang).resolve().parent] if self.named_clang else []
        for folder in (*beside, self.llvm_bin, None):
            found = list(replace(self, llvm_bin=folder)._candidates(name, None))
            # On PATH, prefer a versioned name. The unversioned one is the distribution's old
            # default.
            if found:
                return found[0] if folder else min(found, key=lambda path: path.name == name)
        return None

    @cached_property
    def clang_tblgen(self) -> Path:
        if path := self.tablegen("clang-tblgen"):
            return path
        raise ToolAbsent(
            "reading a .td needs clang-tblgen; install it (apt install clang-tools-22) "
            "or name your build's bin folder with --llvm-bin DIR"
        )

    @cached_property
    def llvm_include(self) -> Path | None:
        """The LLVM include folder that belongs to this clang, if it is installed.

        Another installation's headers would not do, since they may lack a fork's changes.
        """
        beside = self.clang.path.resolve().parent
        folder = beside.parent / "include"
        if not (folder / NVVM).is_file() and (beside / "llvm-config").is_file():
            folder = Path(run([beside / "llvm-config", "--includedir"]).output.strip())
        return folder if (folder / NVVM).is_file() else None

    @cached_property
    def intrinsics(self) -> Intrinsics:
        """The intrinsics of this clang's LLVM."""
        if not self.llvm_include:
            raise ToolAbsent(
                f"no {NVVM} was found for {self.clang.path}; "
                f"install LLVM's headers (apt install llvm-{self.clang.release}-dev)"
            )
        return read_intrinsics(self.needed("llvm-tblgen"), [self.llvm_include])

    @cached_property
    def assemblers(self) -> tuple[Ptxas, ...]:
        """The ptxas that the user named, or else those on PATH and in wheels, newest first."""
        if self.named_ptxas:
            return (Ptxas.at(_executable(self.named_ptxas), self.timeout),)
        paths = [p for d in sys.path if d for glob in _PTXAS_IN_WHEELS for p in Path(d).glob(glob)]
        paths += map(Path, filter(None, [shutil.which("ptxas")]))
        found = [Ptxas.at(path, self.timeout) for path in dict.fromkeys(paths)]
        return tuple(sorted(found, key=lambda ptxas: ptxas.newest_ptx, reverse=True))

    def ptxas_for(self, target: Target) -> Ptxas | None:
        return next((ptxas for ptxas in self.assemblers if ptxas.architecture(target)), None)

    def why_no_ptxas(self, target: Target) -> str:
        if self.assemblers:
            return f"no ptxas here knows {target}"
        return "ptxas is not installed; add the 'ptxas' extra or pass --ptxas"

    def require(self, name: str) -> None:
        finders: dict[str, Callable[[], object]] = {
            "clang": lambda: self.clang,
            "libclang": lambda: self.clang.libclang,
            "ptxas": lambda: self.assemblers,
        }
        if not (finders[name]() if name in finders else self.needed(name)):
            raise UserError(f"{name} is required, and was not found for clang {self.clang.release}")


def _executable(name: Path) -> Path:
    if not (found := shutil.which(name.absolute()) or shutil.which(name)):
        raise UserError(f"{name} is not an executable file, nor a program on PATH")
    return Path(found)
