"""Selects the builtins whose result is exactly defined, so that the evaluator can compute it."""

from collections.abc import Mapping

from nvptxgen.judge.evaluator import Evaluator
from nvptxgen.judge.instruction import Wanted
from nvptxgen.model.ctype import CType
from nvptxgen.model.entry import Entry
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.variant import Variant

_UNSIGNED = {1: "Uc", 2: "Us", 4: "Ui", 8: "ULLi"}


def unsigned(ctype: CType) -> CType:
    """The unsigned integer type of the same size."""
    return CType(_UNSIGNED[ctype.size])


def is_arithmetic(entry: Entry, variant: Variant) -> bool:
    """Whether an entry's result depends on the values of its arguments, and on nothing else."""
    types = entry.prototype.types
    is_pure = variant.opcode and not variant.meaning.effects and len(types) > 1
    fits = all(ctype.size in _UNSIGNED for ctype in types)
    return bool(is_pure) and fits and not any(t.is_pointer or t.is_constant for t in types)


def evaluator_of(
    entry: Entry, variant: Variant, encodings: Mapping[str, Encoding]
) -> Evaluator | None:
    """The evaluator of a builtin, if its arguments are its instruction's sources in order."""
    instruction = Wanted.of(variant.opcode or "").instruction
    if not (instruction and is_arithmetic(entry, variant)) or variant.meaning.lines:
        return None
    evaluator = Evaluator.of(instruction.opcode, encodings)
    names = tuple(param.name for param in entry.params)
    is_direct = len(names) == 1 or variant.meaning.sources == names
    return evaluator if evaluator and evaluator.arity == len(names) and is_direct else None
