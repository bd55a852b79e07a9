"""Reads the `memory` and `gemms` sections."""

from collections.abc import Iterator, Sequence
from itertools import product

from nvptxgen.loader.nodes import Text, located
from nvptxgen.loader.schema import Document
from nvptxgen.loader.vocabulary import Vocabulary, identifier, integer
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.fragment import Shape
from nvptxgen.model.programs import Gemm, MemoryAccess, OperandLayout


def read_memory_accesses(
    documents: Sequence[Document], vocabulary: Vocabulary
) -> Iterator[MemoryAccess]:
    """The accesses of the last `memory` section, which replaces any earlier one."""
    sections = [document.memory for document in documents if document.memory]
    if not sections:
        return
    memory = sections[-1]
    for name in (*memory.volatile, *memory.read_only):
        vocabulary.space(name)  # Refuses an unknown address space.
    for is_store, name, space, is_volatile in product(
        (False, True), memory.types, memory.spaces, (False, True)
    ):
        if is_store and space in memory.read_only:
            continue
        with located(name.at):
            ctype = vocabulary.named_type(name)
        space_name = identifier(Text(vocabulary.spell(space, "ptx"), space.at))
        yield MemoryAccess(
            is_store=is_store,
            is_volatile=is_volatile,
            type=ctype,
            type_name=name,
            space=vocabulary.space(space),
            space_name=space_name,
            keeps_volatile=space in memory.volatile,
            source=name.at,
        )


def read_gemms(documents: Sequence[Document]) -> Iterator[Gemm]:
    for row in (row for document in documents for row in document.gemms or ()):
        if row.layout not in map(str, OperandLayout):
            raise unknown("layout", row.layout, map(str, OperandLayout), row.layout.at)
        block, panel = Shape(*_sizes(row.block, 3)), integer(row.panel, 1, 4096)
        for warp in row.warps:
            rows, columns = _sizes(warp, 2)
            yield Gemm(row.mma, OperandLayout(row.layout), block, (rows, columns), panel, warp.at)


def _sizes(text: Text, count: int) -> list[int]:
    if len(sizes := text.split("x")) != count:
        raise UserError(f"expected {count} sizes, like {'x'.join(['64'] * count)}", text.at)
    return [integer(Text(size, text.at), 1, 4096) for size in sizes]
