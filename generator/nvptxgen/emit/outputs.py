"""The one list of outputs. `generate` writes them all, and `sync` puts them in a tree."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from nvptxgen.emit.back_end.files import LLC_TESTS, back_end_files, llc_test_files
from nvptxgen.emit.cxx.codegen import codegen_files
from nvptxgen.emit.cxx.sema import sema_files
from nvptxgen.emit.headers.cuda_header import cuda_header_files
from nvptxgen.emit.headers.mma_header import header_files
from nvptxgen.emit.table.builtins import table_files
from nvptxgen.emit.tests.cuda import cuda_test_files
from nvptxgen.emit.tests.llvm import llvm_test_files
from nvptxgen.emit.tests.memory import memory_test_files
from nvptxgen.emit.tests.mlir import mlir_test_files
from nvptxgen.model.release import Model
from nvptxgen.render import render

_BUILD_RULES = tuple(f"clang/utils/nvptxgen/nvptxgen.{kind}" for kind in ("mk", "cmake", "yml"))


class Merged(Enum):
    """An output that `sync` merges with hand-written text, using a planner for that output."""

    TABLE = auto()
    CUDA_TESTS = auto()
    CODE = auto()
    BACK_END = auto()
    CUDA_HEADER = auto()


class Copied(NamedTuple):
    """An output whose files `sync` writes whole."""

    pattern: str
    """A glob that matches all the output's possible paths, so `sync` can delete obsolete files."""


class Output(NamedTuple):
    files: Callable[[Model, str], dict[str, str]]
    """Returns each file's text, keyed by its path in llvm-project.

    The arguments are the model and the command line to quote in the file's banner.
    """
    in_a_tree: Merged | Copied | None
    """How `sync` puts the output in a tree.

    None means that only `generate` writes the output.
    """
    is_bulky: bool = False
    """Whether `generate` writes the output only with --all."""


def _code_files(model: Model, command: str) -> dict[str, str]:
    return codegen_files(model, command) | sema_files(model, command)


def _build_rule_files(_: Model, command: str) -> dict[str, str]:
    return {name: render(name, command=command) for name in _BUILD_RULES}


OUTPUTS = (
    Output(table_files, Merged.TABLE),
    Output(cuda_test_files, Merged.CUDA_TESTS),
    Output(_code_files, Merged.CODE),
    Output(back_end_files, Merged.BACK_END),
    Output(llc_test_files, Copied(LLC_TESTS)),
    Output(cuda_header_files, Merged.CUDA_HEADER),
    Output(header_files, None),
    Output(_build_rule_files, None),
    Output(llvm_test_files, None, is_bulky=True),
    Output(mlir_test_files, None, is_bulky=True),
    Output(memory_test_files, None, is_bulky=True),
)


def outputs(model: Model, command: str, *, bulky: bool = False) -> dict[str, str]:
    files: dict[str, str] = {}
    for output in OUTPUTS:
        if bulky or not output.is_bulky:
            files |= output.files(model, command)
    return files
