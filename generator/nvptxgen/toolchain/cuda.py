"""Launches kernels on the first GPU, through NVIDIA's cuda-bindings."""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nvptxgen.model.errors import ToolAbsent
from nvptxgen.model.fragment import WARP_LANES

Argument = ctypes.c_void_p | ctypes.c_int

_OLD_DRIVER = "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"


class LaunchError(Exception):
    @property
    def needs_newer_driver(self) -> bool:
        return _OLD_DRIVER in str(self)


class Device:
    def __init__(self) -> None:
        try:
            from cuda.bindings import driver
        except ImportError:
            raise ToolAbsent(
                "no GPU can be reached without cuda-bindings; add the 'gpu' extra"
            ) from None
        self.driver: Any = driver
        self._modules: dict[bytes, Any] = {}
        """For each image, its module or the error with which it failed to load."""
        try:
            self.call("cuInit", 0)
            device = self.call("cuDeviceGet", 0)
            name = self.call("cuDeviceGetName", 256, device)
            attributes = self.driver.CUdevice_attribute
            major, minor = (
                self.call("cuDeviceGetAttribute", attribute, device)
                for attribute in (
                    attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                    attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                )
            )
            self.call("cuCtxSetCurrent", self.call("cuDevicePrimaryCtxRetain", device))
        except Exception as error:  # Without a driver, what is raised depends on the version.
            raise ToolAbsent(f"no GPU: {str(error).strip().splitlines()[0]}") from None
        self.name: str = name.partition(b"\0")[0].decode()
        self.sm: int = major * 10 + minor
        self.fault: str | None = None
        """The kernel that faulted, if any. A fault ruins the process's CUDA context for good."""

    def call(self, function: str, *arguments: object) -> Any:
        status, *results = getattr(self.driver, function)(*arguments)
        if status != self.driver.CUresult.CUDA_SUCCESS:
            raise LaunchError(f"{function}: {status.name}")
        return results[0] if results else None

    def _function(self, image: bytes, kernel: str) -> Any:
        if image not in self._modules:
            try:
                self._modules[image] = self.call("cuModuleLoadData", image + b"\0")
            except LaunchError as error:
                self._modules[image] = error
        if isinstance(self._modules[image], LaunchError):
            raise self._modules[image]
        return self.call("cuModuleGetFunction", self._modules[image], kernel.encode())

    @contextmanager
    def buffer(self, data: bytes) -> Iterator[ctypes.c_void_p]:
        """The address of a copy of `data` in the GPU's memory."""
        address = int(self.call("cuMemAlloc", len(data)))
        try:
            self.call("cuMemcpyHtoD", address, data, len(data))
            yield ctypes.c_void_p(address)
        finally:
            self.driver.cuMemFree(address)

    def read(self, address: ctypes.c_void_p, size: int) -> bytes:
        data = bytearray(size)
        self.call("cuMemcpyDtoH", data, address.value, size)
        return bytes(data)

    def run_block(
        self, image: bytes, kernel: str, threads: int, arguments: Sequence[Argument]
    ) -> None:
        """Runs one block of a kernel to its end. `image` is PTX or a cubin."""
        function = self._function(image, kernel)
        values = tuple(each.value for each in arguments), tuple(map(type, arguments))
        self.call("cuLaunchKernel", function, 1, 1, 1, threads, 1, 1, 0, 0, values, 0)
        try:
            self.call("cuCtxSynchronize")
        except LaunchError:
            self.fault = kernel
            raise

    def launch(self, ptx: str, kernel: str, data: bytes, output_size: int) -> bytes:
        """Runs `kernel(input, output)` on one warp."""
        with self.buffer(data) as source, self.buffer(b"\xff" * output_size) as output:
            self.run_block(ptx.encode(), kernel, WARP_LANES, [source, output])
            return self.read(output, output_size)
