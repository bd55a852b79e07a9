"""Everything that `generate` writes, by its path in llvm-project."""

from nvptxgen.emit.cuda_tests import cuda_test_files
from nvptxgen.emit.mapping import mapping_files
from nvptxgen.emit.render import render
from nvptxgen.emit.table import table_files
from nvptxgen.model.release import Model

_BUILD_RULES = ("clang/utils/nvptxgen/nvptxgen.mk", "clang/utils/nvptxgen/nvptxgen.cmake")


def outputs(model: Model, command: str) -> dict[str, str]:
    files = {name: render(name, command=command) for name in _BUILD_RULES}
    for emitter in (table_files, mapping_files, cuda_test_files):
        files |= emitter(model, command)
    return files
