"""Compiles the plugin. Its fixed parts are slow to compile, so they are cached."""

import hashlib
import os
import shlex
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.process import Argument, in_parallel, run
from nvptxgen.toolchain.tools import Tools
from nvptxgen.transaction import write_file

RELEASES = range(19, 23)


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nvptxgen")


def compile_plugin(tools: Tools, fixed: Mapping[str, str], table: str) -> bytes:
    """`fixed` are the sources, by name, that do not depend on the model."""
    release = tools.clang.release
    if release not in RELEASES:
        raise UserError(
            f"the plugin works with clang {RELEASES[0]} to {RELEASES[-1]}, not {release}"
        )
    answers = run([tools.needed("llvm-config"), "--includedir", "--cxxflags"]).output.split("\n")
    if not Path(answers[0], "clang/Frontend/FrontendPluginRegistry.h").exists():
        raise UserError(
            f"the plugin needs headers: apt install libclang-{release}-dev llvm-{release}-dev"
        )
    compiler = tools.host_compiler
    flags = [
        "-fPIC",
        "-w",
        f"-I{answers[0]}",
        *(f for f in shlex.split(answers[1]) if f[:2] in ("-D", "-f", "-s")),
    ]
    key = repr((tools.clang.version, str(compiler), flags, sorted(fixed.items())))
    cache = _cache_folder() / hashlib.sha256(key.encode(errors="replace")).hexdigest()[:20]
    objects = {name: cache / f"{name}.o" for name in fixed if name.endswith(".cpp")}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def build(output: str, *arguments: Argument) -> bytes:
            result = run([compiler, *flags, *arguments, "-o", output], cwd=folder)
            if not result.ok:
                raise UserError(f"cannot build the plugin with {compiler}: {result.complaint}")
            return (folder / output).read_bytes()

        def build_object(source: str) -> None:
            write_file(objects[source].absolute(), build(f"{source}.o", "-c", source))

        for file, text in {**fixed, "table.cpp": table}.items():
            (folder / file).write_text(text, encoding="utf-8")
        missing = [source for source, path in objects.items() if not path.exists()]
        list(in_parallel([partial(build_object, source) for source in missing], tools.jobs))
        return build(
            "plugin.so", "-shared", "table.cpp", *(path.absolute() for path in objects.values())
        )
