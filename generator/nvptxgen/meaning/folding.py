"""Holds the constants that a compiler folds a call to against the instruction's own results."""

from collections.abc import Mapping

from nvptxgen.meaning.evaluator import Instruction
from nvptxgen.meaning.instruction import Fault
from nvptxgen.meaning.vectors import vectors
from nvptxgen.model.builtin import Builtin, Variant
from nvptxgen.model.ctype import CType
from nvptxgen.model.fragment import Encoding
from nvptxgen.pipeline.dataflow import flow, literal

_UNSIGNED = {1: "Uc", 2: "Us", 4: "Ui", 8: "ULLi"}


def unsigned(ctype: CType) -> CType:
    """The integer type that holds its bits."""
    return CType(_UNSIGNED[ctype.size])


def is_arithmetic(builtin: Builtin, variant: Variant) -> bool:
    """Whether its result depends on the values of its arguments, and on nothing else."""
    types = builtin.prototype.types
    is_pure = variant.opcode and not variant.meaning.effects and len(types) > 1
    return bool(is_pure) and not any(t.is_pointer or t.is_void or t.is_constant for t in types)


def instruction_of(
    builtin: Builtin, variant: Variant, encodings: Mapping[str, Encoding]
) -> Instruction | None:
    """What evaluates a builtin whose arguments are its instruction's sources, in order."""
    if not is_arithmetic(builtin, variant):
        return None
    instruction = Instruction.parse(variant.opcode or "", encodings)
    names = tuple(param.name for param in builtin.params)
    is_direct = len(names) == 1 or variant.meaning.sources == names
    fits = all(ctype.size in _UNSIGNED for ctype in builtin.prototype.types)
    return (
        instruction
        if instruction and instruction.arity == len(names) and is_direct and fits
        else None
    )


def wrong_value(instruction: Instruction, ptx: str) -> Fault | None:
    """Each call is stored in its turn. One that is not folded is the hardware's to get right."""
    rows, stores = vectors(instruction), flow(ptx).stores
    size = max((len(store.value) for store in stores), default=0) or 1
    by_row = {store.place.offset // size: store for store in stores}
    for index, row in enumerate(rows):
        store = by_row.get(index)
        if not (store and store.value):
            return Fault(instruction.show(row), "poison, for which nothing is stored", "ret")
        if (bits := literal(store.value)) is not None and not instruction.accepts(row, bits):
            return Fault(instruction.show(row), instruction.show(row, bits), "st.volatile")
    return None
