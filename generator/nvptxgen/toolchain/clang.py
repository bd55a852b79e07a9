"""A clang binary, and what it says about itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nvptxgen.model.errors import UserError
from nvptxgen.model.targets import Ptx, Sm, Version, parse_version
from nvptxgen.toolchain.process import Argument, ProcessResult, run

_RESERVED = re.compile(rb"\0(__[a-z]\w{2,200})(?=\0)")


@dataclass(frozen=True)
class Clang:
    path: Path
    version: str
    extra_flags: tuple[str, ...] = ()

    @staticmethod
    def at(path: Path, timeout: float, extra_flags: tuple[str, ...] = ()) -> "Clang":
        result = run([path, "--version"], timeout=timeout)
        if not (match := re.search(r"(?:clang|LLVM) version ([0-9]+[0-9.]*)", result.output)):
            cause = "it names no clang version" if result.ok else result.complaint
            raise UserError(f"{path} --version: {cause}")
        return Clang(path, match[1], extra_flags)

    @property
    def release(self) -> int:
        return int(self.version.partition(".")[0])

    def cc1_command(self, *flags: Argument) -> list[str]:
        return [str(self.path), "-cc1", *self.extra_flags, *map(str, flags)]

    def cc1(self, flags: Sequence[Argument], source: str, timeout: float) -> ProcessResult:
        # As the driver does, leave the freeing of memory to the end of the process.
        return run(self.cc1_command("-disable-free", *flags, "-"), source, timeout)

    def cc1_to_the_end(
        self, flags: Sequence[Argument], source: str, timeout: float
    ) -> ProcessResult:
        """Like `cc1`, for a caller that draws conclusions from what the output lacks."""
        result = self.cc1(flags, source, timeout)
        if result.status not in (0, 1):
            raise UserError(f"{self.path} stopped before the end of its input: {result.complaint}")
        return result

    def front_end_sms(self, triple: str, timeout: float) -> set[Sm]:
        flags = ["-triple", triple, "-target-cpu", "help", "-fsyntax-only"]
        return set(
            map(Sm.parse, re.findall(r"\bsm_[0-9]+[af]?\b", self.cc1(flags, "", timeout).errors))
        )

    def back_end_versions(self, triple: str, timeout: float) -> set[Version]:
        flags = ["-triple", triple, "-target-feature", "+help", "-S", "-o", "-"]
        names = re.findall(
            r"(?m)^  (sm_[0-9]+[af]?|ptx[0-9]+) ", self.cc1(flags, "", timeout).errors
        )
        return set(map(parse_version, names))

    def default_ptx(self, triple: str, sm: Sm, timeout: float) -> Ptx | None:
        """The PTX version that the back end emits for an SM when none is requested."""
        ptx = self.cc1(["-triple", triple, "-target-cpu", str(sm), "-S", "-o", "-"], "", timeout)
        match = re.search(r"(?m)^\.version (\S+)", ptx.output)
        return Ptx.parse(match[1]) if match else None

    def reserved_names(self) -> set[str]:
        """The strings that start with two underscores in clang's binary and its libraries."""
        # `path` may be a wrapper script, so ask the driver which binary it runs for -cc1.
        jobs = run([self.path, "-###", "-fsyntax-only", "-x", "c", "-"], timeout=30).errors
        programs = map(Path, re.findall(r'(?m)^ "([^"]+)" "-cc1"', jobs))
        binary = next(filter(Path.is_file, programs), self.path).resolve()
        libraries = re.findall(r"=> (\S*clang\S*)", run(["ldd", binary], timeout=30).output)
        found = (_RESERVED.findall(path.read_bytes()) for path in (binary, *map(Path, libraries)))
        return {name.decode() for names in found for name in names}

    @cached_property
    def headers(self) -> Path:
        return Path(run([self.path, "-print-resource-dir"], timeout=30).output.strip(), "include")

    @cached_property
    def libclang(self) -> Path | None:
        """The libclang that was built with this binary. A wrapper script has none."""
        binary = self.path.resolve()
        with binary.open("rb") as stream:
            if stream.read(2) == b"#!":
                return None
        folder = binary.parent.parent / "lib"
        patterns = (f"libclang-{self.release}.so*", f"libclang.so.{self.release}*", "libclang.so")
        found = next((path for glob in patterns for path in sorted(folder.glob(glob))), None)
        # In a build folder, clang may have been rebuilt without libclang, which is then stale.
        is_build = (folder.parent / "CMakeCache.txt").exists()
        is_stale = found and is_build and found.stat().st_mtime < binary.stat().st_mtime
        return None if is_stale else found
