"""Compiles the clang plugin.

Each translation unit is slow to compile, so its object file is cached under all of its inputs.
"""

import hashlib
import os
import shlex
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.toolchain.cache import cached, one_maker
from nvptxgen.toolchain.process import Argument, in_parallel, run
from nvptxgen.toolchain.tools import Tools

RELEASES = range(19, 23)


def refuse_other_release(tools: Tools) -> None:
    if (release := tools.clang.release) not in RELEASES:
        raise UserError(
            f"the plugin works with clang {RELEASES[0]} to {RELEASES[-1]}, not {release}"
        )


def _state_of_headers(include: Path) -> str:
    """A hash of the sizes and time stamps of LLVM's headers, for the cache's key.

    The headers assign the intrinsics' IDs. Rebuilding a fork can change those IDs without changing
    the version number.
    """
    states = []
    for library in ("llvm", "llvm-c", "clang"):
        for folder, _, names in os.walk(include / library):
            for path in filter(Path.is_file, (Path(folder, name) for name in names)):
                status = path.stat()
                states.append((str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return hashlib.sha256(repr(sorted(states)).encode(errors="replace")).hexdigest()


def compile_plugin(tools: Tools, headers: Mapping[str, str], units: Mapping[str, str]) -> bytes:
    refuse_other_release(tools)
    release, compiler = tools.clang.release, tools.host_compiler
    config = run([tools.needed("llvm-config"), "--includedir", "--cxxflags"])
    include, _, rest = config.output.partition("\n")
    cxxflags = rest.partition("\n")[0]
    if not Path(include, "clang/Frontend/FrontendPluginRegistry.h").exists():
        raise ToolAbsent(
            f"the plugin needs headers: apt install libclang-{release}-dev llvm-{release}-dev"
        )
    flags = ["-fPIC", "-w", f"-I{include}"]
    flags += (flag for flag in shlex.split(cxxflags) if flag.startswith(("-D", "-f", "-s")))
    installed = _state_of_headers(Path(include))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def build(output: str, *arguments: Argument) -> bytes:
            result = run([compiler, *flags, *arguments, "-o", output], cwd=folder)
            if not result.ok:
                raise UserError(f"cannot build the plugin with {compiler}: {result.complaint}")
            return (folder / output).read_bytes()

        def build_object(unit: str) -> None:
            key = (tools.clang.version, str(compiler), flags, installed, headers, units[unit])
            with one_maker(key):
                data = cached(key, ".o", partial(build, f"{unit}.o", "-c", unit))
            (folder / f"{unit}.o").write_bytes(data)

        for file, text in {**headers, **units}.items():
            (folder / file).write_text(text, encoding="utf-8")
        list(in_parallel([partial(build_object, unit) for unit in units], tools.jobs))
        return build("plugin.so", "-shared", *(f"{unit}.o" for unit in units))
