"""Asks a clang for the types of the declarations that a CUDA file uses."""

import json
import re
import sys
from pathlib import Path

from nvptxgen.toolchain.clang import Clang
from nvptxgen.toolchain.process import run

_DRIVER_FLAGS = ("-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib")
_DECLARATION = re.compile(r"(?:Function|Var)Decl .* (\w+) '([^']*)'(?::'([^']*)')?")
_TIMEOUT = 120


def types_from_libclang(clang: Clang, source: str, *cc1_flags: str) -> dict[str, str]:
    """The type of each name that a source uses, or an empty dict if libclang cannot be used."""
    if not clang.libclang or clang.extra_flags:
        return {}
    query = Path(__file__).with_name("libclang_query.py")
    flags = [*_DRIVER_FLAGS, "-ferror-limit=0", "-fno-spell-checking"]
    flags += [word for flag in cc1_flags for word in ("-Xclang", flag)]
    # -P keeps this folder off the module path, where our clang.py would hide libclang's `clang`.
    result = run([sys.executable, "-P", query, clang.libclang, *flags], source, _TIMEOUT)
    return dict(json.loads(result.output)) if result.ok else {}


def types_from_ast_dump(clang: Clang, source: str, *cc1_flags: str) -> dict[str, str]:
    flags = [*cc1_flags, "-x", "cuda", "-fno-spell-checking", "-ast-dump"]
    dump = clang.cc1(flags, source, _TIMEOUT).output
    # From clang 22, a builtin's type keeps a name for size_t that no source can spell.
    dump = re.sub(r"\b__size_t\b", "unsigned long", dump)
    return {name: bare or sugared for name, sugared, bare in _DECLARATION.findall(dump)}
