"""GPU trials that compare the kernels of the docs and of tools/kernels/ with NumPy.

Every element is a small integer, so each sum is exact in any order.
"""

import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gpu_launches import Launch, TensorMap, Trial, cubin, output_of
from nvptxgen.emit.headers.mma_header import header_texts
from nvptxgen.loader.load import load
from nvptxgen.toolchain.tools import Tools
from sass import KERNELS, ROOT, WGMMA_TWIN, plugin_for, wgmma_tile

Floats = NDArray[np.float32]

SM = "sm_90a"
_TO_PTX = (f"--cuda-gpu-arch={SM}", "--cuda-feature=+ptx83", "--cuda-device-only", "-S", "-o-")
# Calls the `step` of docs/new-builtins.md.
_STEPS = """
extern "C" __attribute__((global)) void steps(float *d, const short *a, const short *b, int k) {
  c_16x8_f32 sum = {};
  for (int start = 0; start < k; start += 16) {
    a_16x16_f16 part_of_a;
    b_16x8_f16 part_of_b;
    load_fragment(part_of_a, a + start, k);
    load_fragment(part_of_b, b + start, k, storage::column_major);
    step(sum, part_of_a, part_of_b);
  }
  store_fragment(d, sum, 8);
}
"""


def _examples(page: str) -> list[str]:
    return re.findall(r"(?s)```c\+\+\n(.*?)```", (ROOT / "docs" / page).read_text())


def _integers(*shape: int) -> Floats:
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(np.float32)


def _halves(values: Floats) -> bytes:
    return values.astype(np.float16).tobytes()


def _mismatch(expected: Floats, output: bytes, *_: bytes) -> str | None:
    wrong = np.count_nonzero(np.frombuffer(output, np.float32) != expected.ravel())
    return f"{wrong} of {expected.size} elements differ" if wrong else None


def _trial(name: str, launch: Launch, expected: Floats, place: int = 0) -> Trial:
    """A trial that passes an output buffer as argument number `place`, and compares its contents.

    The output must be the first buffer among the arguments.
    """
    arguments = list(launch.arguments)
    arguments.insert(place, b"\xff" * expected.nbytes)
    return Trial(name, [launch._replace(arguments=tuple(arguments))], partial(_mismatch, expected))


def _product(name: str, launch: Launch, rows: int, columns: int, k: int) -> Trial:
    """A trial of a matrix product whose kernel takes D, then A and B with K along rows, then K."""
    a, b = np.split(_integers(rows + columns, k), [rows])
    launch = launch._replace(arguments=(_halves(a), _halves(b), k))
    return _trial(f"{name}, k = {k}", launch, a @ b.T)


def _main_loop(name: str, image: bytes, steps: int) -> Trial:
    tiles = _integers(steps, 2, 64, 32)
    d = np.einsum("smk,snk->mn", tiles[:, 0], tiles[:, 1])
    # The kernel stores whole fragments: 4 by 8 tiles of 16 by 8, each by lane and register.
    by_lane = d.reshape(4, 2, 8, 8, 4, 2).transpose(0, 3, 2, 4, 1, 5)
    launch = Launch(image, "gemm", 32, (_halves(tiles), steps))
    return _trial(f"{name}, {steps} steps", launch, by_lane)


def _column_sums(name: str, image: bytes, tiles: int) -> Trial:
    matrix = _integers(tiles * 32, 32)
    launch = Launch(image, "column_sums", 32, (TensorMap(matrix.tobytes(), 32), tiles))
    return _trial(f"{name}, {tiles} tiles", launch, matrix.sum(axis=0), place=2)


def kernel_trials(tools: Tools) -> Iterator[Trial]:
    model = load(overlays=["mma-sync", "hopper", "isa"])
    tile, gemm = wgmma_tile(), (KERNELS / "mma_sync_gemm.cu").read_text()
    pipeline, _ = _examples("intrinsics.md")
    step = _examples("new-builtins.md")[-1].replace("__device__", "__attribute__((device))")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for header, text in header_texts(model, "").items():
            (folder / header).write_text(text)
        plugin = plugin_for(tools, model, tile + gemm + pipeline + step, folder)

        def built(source: str, *flags: str) -> bytes:
            command = [str(tools.clang.path), *_TO_PTX, "-nocudainc", "-nocudalib", "-I.", *flags]
            ptx = output_of([*command, "-xcuda", "-"], source, folder)
            return cubin(tools.assemblers[0].path, ptx, SM)

        for how, flag in (("builtins", plugin), ("inline PTX", f"-include{WGMMA_TWIN}")):
            launch = Launch(built(tile, "-O3", flag), "gemm_tile", 128, ())
            for k in (64, 128, 1024):
                yield _product(f"the wgmma tile with {how}", launch, 64, 64, k)
        for level in ("-O0", "-O2"):
            image = built(pipeline, level, plugin)
            for tiles in (1, 2, 5, 200):
                yield _column_sums(f"the tensor-copy pipeline at {level}", image, tiles)
        for how, flags in (("builtins", [plugin]), ("no plugin", [])):
            launch = Launch(built(step + _STEPS, "-O2", *flags), "steps", 32, ())
            yield _product(f"step with {how}", launch, 16, 8, 64)
            image = built(gemm, "-O3", *flags)
            yield from (_main_loop(f"the mma.sync GEMM with {how}", image, n) for n in (1, 7))
        image = built(gemm, "-O3", "-DINLINE_PTX")
        yield from (_main_loop("the mma.sync GEMM with inline PTX", image, n) for n in (1, 7))
    yield Trial("the tcgen05 tile", left_out="it needs a Blackwell GPU")
