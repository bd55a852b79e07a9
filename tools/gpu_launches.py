"""Launches of kernels as data, so that one machine can compile them and another can run them."""

import ctypes
import hashlib
import lzma
import pickle
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.cuda import Argument, Device, LaunchError

Outcome = list[bytes] | str
"""What a launch left in each of its buffers, or the driver's error."""


class TensorMap(NamedTuple):
    """A CUDA tensor map of a float matrix with `side` columns, copied in square tiles."""

    matrix: bytes
    side: int


class Launch(NamedTuple):
    cubin: bytes
    kernel: str
    threads: int
    arguments: tuple[bytes | int | TensorMap, ...]
    """Bytes are passed as a pointer to a buffer, and a number as an `int`."""

    @property
    def key(self) -> str:
        return _digest(f"{_digest(self.cubin)}{self[1:]!r}".encode())


class Trial(NamedTuple):
    name: str
    launches: Sequence[Launch] = ()
    mismatch: Callable[..., str | None] | None = None
    """Takes the buffers of all the launches, and says what is wrong with them."""
    left_out: str = ""
    """Why there is no launch."""


@cache
def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def output_of(command: Sequence[str | Path], source: str, folder: Path | None = None) -> str:
    done = subprocess.run(command, input=source, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"{command[0]} failed: {done.stderr[:2000]}")
    return done.stdout


def cubin(ptxas: Path, ptx: str, sm: str) -> bytes:
    """Assembles PTX ahead of time, because a driver refuses PTX that is newer than itself."""
    with tempfile.TemporaryDirectory() as folder:
        output_of([ptxas, f"-arch={sm}", "-o", "k.cubin", "-"], ptx, Path(folder))
        return Path(folder, "k.cubin").read_bytes()


def save(path: Path, values: Mapping[str, object]) -> None:
    path.write_bytes(lzma.compress(pickle.dumps(values), preset=1))


def saved(path: Path) -> dict[str, Any]:
    """What `save` wrote. It is a pickle, so read only a folder that you made yourself."""
    return dict(pickle.loads(lzma.decompress(path.read_bytes())))


def _encoded(device: Device, tensor: TensorMap, address: ctypes.c_void_p) -> bytes:
    driver, row_bytes = device.driver, 4 * tensor.side
    extents = [driver.cuuint64_t(n) for n in (tensor.side, len(tensor.matrix) // row_bytes)]
    encoded = device.call(
        "cuTensorMapEncodeTiled",
        driver.CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
        len(extents),
        address.value,
        extents,
        [driver.cuuint64_t(row_bytes)],
        [driver.cuuint32_t(tensor.side)] * 2,
        [driver.cuuint32_t(1)] * 2,
        driver.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
        driver.CUtensorMapSwizzle.CU_TENSOR_MAP_SWIZZLE_NONE,
        driver.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_NONE,
        driver.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
    )
    return ctypes.string_at(encoded.getPtr(), 128)


def _buffers_after(device: Device, launch: Launch) -> list[bytes]:
    with ExitStack() as stack:
        passed: list[Argument] = []
        buffers = []
        for argument in launch.arguments:
            if isinstance(argument, int):
                passed.append(ctypes.c_int(argument))
            elif isinstance(argument, TensorMap):
                matrix = stack.enter_context(device.buffer(argument.matrix))
                encoded = _encoded(device, argument, matrix)
                passed.append(stack.enter_context(device.buffer(encoded)))
            else:
                passed.append(address := stack.enter_context(device.buffer(argument)))
                buffers.append((address, len(argument)))
        device.run_block(launch.cubin, launch.kernel, launch.threads, passed)
        return [device.read(*buffer) for buffer in buffers]


def _until_a_fault(launches: Mapping[str, Launch]) -> dict[str, Outcome]:
    device = Device()
    outcomes: dict[str, Outcome] = {}
    for key, launch in launches.items():
        try:
            outcomes[key] = _buffers_after(device, launch)
        except LaunchError as error:
            outcomes[key] = str(error)
        if device.fault:
            break
    return outcomes


def launch_all(launches: Mapping[str, Launch]) -> dict[str, Outcome]:
    """Runs the launches on the local GPU.

    A kernel's fault ruins the CUDA context, so the remaining launches then run in a new process.
    """
    outcomes: dict[str, Outcome] = {}
    while left := {key: launch for key, launch in launches.items() if key not in outcomes}:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            outcomes |= pool.submit(_until_a_fault, left).result()
    return outcomes
