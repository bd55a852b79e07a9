"""Everything that `generate` writes, by its path in llvm-project."""

from nvptxgen.emit import memory_tests
from nvptxgen.emit.back_end import back_end_files
from nvptxgen.emit.codegen import codegen_files
from nvptxgen.emit.cuda_header import cuda_header_files
from nvptxgen.emit.cuda_tests import cuda_test_files
from nvptxgen.emit.header import header_files
from nvptxgen.emit.llvm_tests import llvm_test_files
from nvptxgen.emit.mlir_tests import mlir_test_files
from nvptxgen.emit.sema import sema_files
from nvptxgen.emit.table import table_files
from nvptxgen.model.release import Model
from nvptxgen.render import render

_BUILD_RULES = ("clang/utils/nvptxgen/nvptxgen.mk", "clang/utils/nvptxgen/nvptxgen.cmake")


def outputs(model: Model, command: str, *, bulky: bool = False) -> dict[str, str]:
    files = {name: render(name, command=command) for name in _BUILD_RULES}
    for emitter in (table_files, codegen_files, sema_files, cuda_test_files, header_files):
        files |= emitter(model, command)
    files |= back_end_files(model, command) | cuda_header_files(model, command)
    if bulky:
        files |= llvm_test_files(model, command) | mlir_test_files(model, command)
        files[memory_tests.PATH] = memory_tests.memory_test_text(model, command)
    return files
