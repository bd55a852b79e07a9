"""A clang binary, and what it says about itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.process import Argument, Result, run


@dataclass(frozen=True)
class Clang:
    path: Path
    version: str
    extra_flags: tuple[str, ...] = ()

    @staticmethod
    def at(path: Path, timeout: float) -> "Clang":
        result = run([path, "--version"], timeout=timeout)
        if not (match := re.search(r"(?:clang|LLVM) version ([0-9]+[0-9.]*)", result.output)):
            cause = "it names no clang version" if result.ok else result.complaint
            raise UserError(f"{path} --version: {cause}")
        return Clang(path, match[1])

    @property
    def release(self) -> int:
        return int(self.version.partition(".")[0])

    def cc1_command(self, *flags: Argument) -> list[str]:
        return [str(self.path), "-cc1", *self.extra_flags, *map(str, flags)]

    def cc1(self, flags: Sequence[Argument], source: str, timeout: float) -> Result:
        return run(self.cc1_command(*flags, "-"), source, timeout)

    @cached_property
    def libclang(self) -> Path | None:
        """The libclang that was built with this binary. A wrapper script has none."""
        binary = self.path.resolve()
        with binary.open("rb") as stream:
            if stream.read(2) == b"#!":
                return None
        folder = binary.parent.parent / "lib"
        patterns = (f"libclang-{self.release}.so*", f"libclang.so.{self.release}*", "libclang.so")
        return next((path for glob in patterns for path in sorted(folder.glob(glob))), None)
