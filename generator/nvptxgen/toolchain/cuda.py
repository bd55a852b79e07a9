"""Launches one warp on the first GPU, through NVIDIA's cuda-bindings."""

import ctypes
from typing import Any

from nvptxgen.model.errors import ToolAbsent
from nvptxgen.model.fragment import WARP_LANES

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
        self._driver: Any = driver
        self._modules: dict[str, Any] = {}
        """For each text of PTX, its module or the error with which it failed to load."""
        try:
            self._call("cuInit", 0)
            device = self._call("cuDeviceGet", 0)
            name = self._call("cuDeviceGetName", 256, device)
            attributes = self._driver.CUdevice_attribute
            major, minor = (
                self._call("cuDeviceGetAttribute", attribute, device)
                for attribute in (
                    attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                    attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                )
            )
            self._call("cuCtxSetCurrent", self._call("cuDevicePrimaryCtxRetain", device))
        except Exception as error:  # Without a driver, what is raised depends on the version.
            raise ToolAbsent(f"no GPU: {str(error).strip().splitlines()[0]}") from None
        self.name: str = name.partition(b"\0")[0].decode()
        self.sm: int = major * 10 + minor
        self.fault: str | None = None
        """The kernel whose fault has killed the context, for the rest of the process."""

    def _call(self, function: str, *arguments: object) -> Any:
        status, *results = getattr(self._driver, function)(*arguments)
        if status != self._driver.CUresult.CUDA_SUCCESS:
            raise LaunchError(f"{function}: {status.name}")
        return results[0] if results else None

    def launch(self, ptx: str, kernel: str, data: bytes, output_size: int) -> bytes:
        """Run `kernel(input, output)`."""
        if ptx not in self._modules:
            try:
                self._modules[ptx] = self._call("cuModuleLoadData", ptx.encode() + b"\0")
            except LaunchError as error:
                self._modules[ptx] = error
        if isinstance(self._modules[ptx], LaunchError):
            raise self._modules[ptx]
        function = self._call("cuModuleGetFunction", self._modules[ptx], kernel.encode())
        buffers = [self._call("cuMemAlloc", size) for size in (len(data), output_size)]
        output = bytearray(output_size)
        try:
            self._call("cuMemcpyHtoD", buffers[0], data, len(data))
            self._call("cuMemsetD8", buffers[1], 0xFF, output_size)
            arguments = (tuple(map(int, buffers)), (ctypes.c_void_p,) * 2)
            self._call("cuLaunchKernel", function, 1, 1, 1, WARP_LANES, 1, 1, 0, 0, arguments, 0)
            try:
                self._call("cuCtxSynchronize")
            except LaunchError:
                self.fault = kernel
                raise
            self._call("cuMemcpyDtoH", output, buffers[1], output_size)
        finally:
            for buffer in buffers:
                self._driver.cuMemFree(buffer)
        return bytes(output)
