"""Saves the tests from asking a real compiler the same question twice in one run.

Many tests audit or check the same few builtins, and each call costs a process. The answer of an
installed compiler follows from its arguments and its input, so the workers share those answers. A
wrapper script, and a command that names any file, always runs.
"""

import functools
import hashlib
import os
import pickle
import re
import sys
from pathlib import Path

from nvptxgen.toolchain import process

CALLERS = ("nvptxgen.probe.compilers", "nvptxgen.toolchain.clang", "nvptxgen.toolchain.ptxas")
"""The modules whose calls of `run` are remembered."""
_INSTALLED = (
    "/usr/lib/llvm-",
    "/usr/bin/",
    str(Path(__file__).parent.parent / ".toolchains"),
    sys.prefix,
)
_NAMES_A_FILE = re.compile(r"/|\.(so|h|cu|ll|pch)$")

# Each unit of a plugin that depends on the spec spends most of its time on these headers.
_PRECOMPILING_CXX = r"""#!/bin/bash
case " $* " in
*" -c checks.cpp "*) header=clang/Sema/Sema.h ;;
*" -c lowering.cpp "*) header=llvm/IR/IRBuilder.h ;;
*) exec c++ "$@" ;;
esac
flags=("${@:1:$#-4}")
first=$(dirname "$0")/$(echo "$header ${flags[*]}" | sha256sum | cut -c-16).h
(
  flock 9
  if [ ! -e "$first.gch" ]; then
    echo "#include \"$header\"" >"$first"
    c++ "${flags[@]}" -x c++-header "$first" -o "$first.gch"
  fi
) 9>"$first.lock"
exec c++ -include "$first" "$@"
"""
_COMMAND = """#!{}
import importlib, pathlib, sys
sys.path.append({!r})
import tool_cache
from nvptxgen.cli.main import main
for name in tool_cache.CALLERS:
    importlib.import_module(name).run = tool_cache.remembering_run(pathlib.Path({!r}))
sys.exit(main())
"""


def remembering_run(folder):
    """A stand-in for `process.run` that keeps the installed compilers' answers in a folder."""
    folder.mkdir(parents=True, exist_ok=True)

    def run(command, text="", timeout=600, cwd=None):
        program, *arguments = map(str, command)
        names_a_file = any(_NAMES_A_FILE.search(each) for each in arguments if each != os.devnull)
        if (real := os.path.realpath(program)).startswith(_INSTALLED):
            program = f"{real} as {Path(program).name}"  # A test may reach it through a link.
        if cwd or names_a_file or not program.startswith(_INSTALLED) or "#include" in text:
            return process.run(command, text, timeout, cwd)
        path = folder / hashlib.sha256(repr((program, arguments, text)).encode()).hexdigest()
        if path.exists():
            return pickle.loads(path.read_bytes())
        result = process.run(command, text, timeout)
        if not result.timed_out and result.status >= 0:
            staged = path.with_suffix(f".{os.getpid()}.{id(result)}")
            staged.write_bytes(pickle.dumps(result))
            staged.replace(path)
        return result

    return run


@functools.cache
def precompiling_cxx(folder):
    """The host's C++ compiler, behind a script that precompiles the plugin's slowest headers."""
    return _script(folder / "c++", _PRECOMPILING_CXX)


@functools.cache
def remembering_command(folder):
    """An `nvptxgen` for scripts and Makefiles to run, which shares the answers in a folder."""
    text = _COMMAND.format(sys.executable, str(Path(__file__).parent), str(folder))
    return _script(folder / "bin/nvptxgen", text)


def _script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f"{path.name}.{os.getpid()}")
    staged.write_text(text)
    staged.chmod(0o755)
    return staged.replace(path)
