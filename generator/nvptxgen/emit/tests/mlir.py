"""Tests of the NVVM dialect: round trips, forms that must be refused, and translation."""

from nvptxgen.model.release import Model
from nvptxgen.probe.mlir import INVALID, ROUND_TRIP, TRANSLATION, mlir_tests
from nvptxgen.render import render


def mlir_test_files(model: Model, command: str) -> dict[str, str]:
    if not model.release.style.has_mlir:
        return {}
    every_test = list(mlir_tests(model.near_entries, model.mlir_modules))
    tests = [test for test in every_test if not test.defects]
    left_out = dict.fromkeys(test.defects[0].why for test in every_test if test.defects)
    parts = {
        ROUND_TRIP: [test.probe(test.round_trip) for test in tests if not test.error],
        INVALID: [test.expecting_error() for test in tests if test.error],
        TRANSLATION: [test.probe(test.translation) for test in tests if test.is_translated],
    }
    runs = {
        ROUND_TRIP: "mlir-opt %s -split-input-file | mlir-opt -split-input-file | FileCheck %s",
        INVALID: "mlir-opt %s -split-input-file -verify-diagnostics",
        TRANSLATION: "mlir-opt %s -split-input-file -convert-nvvm-to-llvm "
        "| mlir-translate -split-input-file -mlir-to-llvmir | FileCheck %s",
    }
    return {
        path: render(ROUND_TRIP, command=command, run=runs[path], parts=probes, left_out=left_out)
        for path, probes in parts.items()
    }
