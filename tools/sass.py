"""Compares the SASS instruction counts of two GEMMs with those of their twins in inline PTX."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from install_llvm import install
from nvptxgen.check.plugin import build_plugin, changed_builtins
from nvptxgen.emit.headers.mma_header import header_texts
from nvptxgen.loader.load import load
from nvptxgen.model.release import Model
from nvptxgen.toolchain.tools import Tools

ROOT = Path(__file__).resolve().parent.parent
KERNELS = ROOT / "tools/kernels"
WGMMA_TWIN = KERNELS / "wgmma_inline.h"
MOST = 1.03
_INSTRUCTION = re.compile(r"(?m)^\s*/\*[0-9a-f]+\*/\s+(?!NOP)")
_LOOP = re.compile(r"(?ms)^(\.L_x_[0-9]+):$(?=(.*BRA[^\n]*`\(\1\)))")


class Sass(NamedTuple):
    instructions: int
    """The number of instructions, without padding."""
    in_main_loop: int
    notes: str
    """What ptxas said."""


def wgmma_tile() -> str:
    source, *_ = re.findall(r"(?s)```c\+\+\n(.*?)```", (ROOT / "docs/isa.md").read_text())
    return str(source)


def assembled(tools: Tools, source: str, sm: str, flags: Sequence[str], folder: Path) -> Sass:
    def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command[0]} failed: {done.stderr}")
        return done

    (folder / "k.cu").write_text(source)
    target = (f"--cuda-gpu-arch={sm}", "--cuda-feature=+ptx80", "--cuda-device-only")
    run(
        tools.clang.path,
        *target,
        "-nocudainc",
        "-nocudalib",
        "-I.",
        "-O3",
        "-S",
        "k.cu",
        "-ok.ptx",
        *flags,
    )
    ptxas = tools.assemblers[0].path
    notes = run(ptxas, f"-arch={sm}", "-v", "k.ptx", "-o", "k.cubin").stderr
    text = run(ptxas.with_name("nvdisasm"), "-c", "k.cubin").stdout
    loops = [len(_INSTRUCTION.findall(body)) for _, body in _LOOP.findall(text)]
    return Sass(len(_INSTRUCTION.findall(text)), max(loops), notes)


def plugin_for(tools: Tools, model: Model, source: str, folder: Path) -> str:
    """Builds a plugin with the builtins that a source mentions, and returns the flag that loads it.

    A builtin counts as mentioned if its name, without `__nvvm_`, occurs in the source.
    """
    builtins = changed_builtins(model.builtins)
    used = [builtin for builtin in builtins if builtin.name.removeprefix("__nvvm_") in source]
    (folder / "used.so").write_bytes(build_plugin(tools, model, used))
    return "-fplugin=./used.so"


def comparisons(tools: Tools, folder: Path) -> Iterator[tuple[str, Sass, Sass]]:
    """For each kernel, a title, the SASS of ours, and that of its twin."""
    model = load(overlays=["mma-sync", "hopper", "isa"])
    for name, text in header_texts(model, "").items():
        (folder / name).write_text(text)
    gemm, tile = (KERNELS / "mma_sync_gemm.cu").read_text(), wgmma_tile()
    plugin = plugin_for(tools, model, gemm + tile, folder)
    twin = assembled(tools, gemm, "sm_80", ["-DINLINE_PTX"], folder)
    yield "`mma.sync` GEMM on `nvptx_mma.h`", assembled(tools, gemm, "sm_80", [], folder), twin
    yield "The same, with builtins", assembled(tools, gemm, "sm_80", [plugin], folder), twin
    twin = assembled(tools, tile, "sm_90a", [f"-include{WGMMA_TWIN}"], folder)
    yield "`wgmma` tile", assembled(tools, tile, "sm_90a", [plugin], folder), twin


def main() -> None:
    """Prints the counts, and fails if a kernel has over `MOST` times its twin's instructions."""
    tools = Tools(llvm_bin=install(load().release.number, for_tests=True))
    with tempfile.TemporaryDirectory() as folder:
        rows = list(comparisons(tools, Path(folder)))
    print("| Kernel | Instructions | In inline PTX | In the main loop | In inline PTX |")
    print("|---|--:|--:|--:|--:|")
    for name, ours, twin in rows:
        counts = (ours.instructions, twin.instructions, ours.in_main_loop, twin.in_main_loop)
        print(f"| {name} | {' | '.join(map(str, counts))} |")
    for name, ours, twin in rows:
        if max(ours.instructions / twin.instructions, ours.in_main_loop / twin.in_main_loop) > MOST:
            sys.exit(f"{name} costs more than inline PTX")


if __name__ == "__main__":
    main()
