"""Builds and runs a C++ program on the host mode of the generated nvptx_mma.h."""

from support import ROOT, execute, program

INCLUDE = f"-I{ROOT / 'out/clang/lib/Headers'}"


def host_program(body, declarations="", flags=()):
    source = f'#include "nvptx_mma.h"\n#include <cstdio>\nusing namespace nvptx_mma;\n{declarations}\nint main() {{{body}}}'
    built = execute(
        program("c++"),
        "-std=c++14",
        "-Wall",
        "-Werror",
        INCLUDE,
        *flags,
        "-xc++",
        "-",
        input=source,
    )
    return execute("./a.out", timeout=60) if built.status == 0 else built
