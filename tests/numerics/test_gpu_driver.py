"""What `run --on gpu` makes of a driver's errors. A stand-in gives them, since no GPU will."""

import enum
import re
import sys
from collections import Counter
from types import SimpleNamespace

import pytest

from support import nvptxgen

Status = enum.Enum(
    "Status",
    "CUDA_SUCCESS CUDA_ERROR_ILLEGAL_ADDRESS CUDA_ERROR_DEVICE_UNAVAILABLE "
    "CUDA_ERROR_INVALID_PTX CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
)


class Driver:
    CUresult = Status
    CUdevice_attribute = SimpleNamespace(
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR=9,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR=0,
    )

    def __init__(self, failing, status):
        self.failing, self.status, self.calls = failing, status, Counter()

    def __getattr__(self, name):
        def call(*arguments):
            self.calls[name] += 1
            if name == "cuModuleLoadData":
                self.calls[re.search(rb"\.target (\w+)", bytes(arguments[0]))[1].decode()] += 1
            result = b"Stand-in" if name == "cuDeviceGetName" else 1
            result = arguments[0] if name == "cuDeviceGetAttribute" else result
            return (self.status if name == self.failing else Status.CUDA_SUCCESS), result

        return call


@pytest.fixture
def run_with(monkeypatch, clang):
    def run(failing, status):
        driver = Driver(failing, Status[f"CUDA_ERROR_{status}"])
        monkeypatch.setitem(sys.modules, "cuda.bindings", SimpleNamespace(driver=driver))
        options = ("--on=gpu", "--format=json", "--clang", clang)
        return nvptxgen("run", "*imma_m16n16k16_mma_s8*", *options), driver.calls

    return run


def test_nothing_is_launched_after_a_fault(run_with):
    done, calls = run_with("cuCtxSynchronize", "ILLEGAL_ADDRESS")
    assert (done.status, done.json["summary"]["failed"], calls["cuLaunchKernel"]) == (1, 1, 1)
    assert done.json["summary"]["skipped"] and "faulted" in done.json["cases"][-1]["cause"]


def test_code_is_built_for_the_cards_own_sm(run_with):
    _, calls = run_with("cuCtxSynchronize", "ILLEGAL_ADDRESS")
    assert [name for name in calls if name.startswith("sm_")] == ["sm_90"]


def test_a_busy_device_is_a_message(run_with):
    done, _ = run_with("cuDevicePrimaryCtxRetain", "DEVICE_UNAVAILABLE")
    assert done.status == 2 and "DEVICE_UNAVAILABLE" in done.err


def test_a_module_that_failed_is_not_loaded_again(run_with):
    done, calls = run_with("cuModuleLoadData", "INVALID_PTX")
    assert done.json["summary"]["failed"] > calls["cuModuleLoadData"] == 1


def test_an_old_driver_is_a_skip(run_with):
    done, _ = run_with("cuModuleLoadData", "UNSUPPORTED_PTX_VERSION")
    assert (
        not done.json["summary"]["failed"] and "driver is older" in done.json["cases"][0]["cause"]
    )
