"""Reads the `atomic-operations` section, and the known defects of those operations."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from nvptxgen.loader.nodes import Text
from nvptxgen.loader.schema import Document, KnownDefect
from nvptxgen.loader.variants import VariantBuilder
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.model.atomics import INSTRUCTIONS, AddressSpace, AtomicOperation
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.globs import glob_regex
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.parser import parse_instruction


def read_atomic_operations(
    documents: Sequence[Document],
    defects: Mapping[Text, KnownDefect],
    vocabulary: Vocabulary,
    builder: VariantBuilder,
) -> Iterator[AtomicOperation]:
    """The operations of the last `atomic-operations` section, which replaces any earlier one."""
    sections = [each.atomic_operations for each in documents if each.atomic_operations]
    means = sections[-1].means if sections else {}
    matchers = {name: _matcher(defect, list(means)) for name, defect in defects.items()}
    if not sections:
        return
    section = sections[-1]
    gate, cluster_gate = (
        builder.gate(each, section.at) for each in (section.needs, section.cluster_needs)
    )
    spaces = tuple(AddressSpace(str(name), vocabulary.space(name)) for name in section.spaces)
    for name, lines in means.items():
        instruction, _, operation = name.partition(".")
        if instruction not in INSTRUCTIONS:
            raise unknown("atomic instruction", instruction, INSTRUCTIONS, name.at)
        if (instruction == "atomicrmw") != operation.isidentifier():
            raise UserError("only an atomicrmw has an operation, as in atomicrmw.add", name.at)
        own = (
            builder.defect(each, defects[each], gate) for each in defects if matchers[each](name)
        )
        yield AtomicOperation(
            str(name), tuple(map(_line, lines)), gate, cluster_gate, spaces, tuple(own), name.at
        )


def _line(text: Text) -> str:
    try:
        parse_instruction(text)
    except PtxError as error:
        raise UserError(f"{text!r} is no PTX instruction: {error}", text.at) from None
    return str(text)


def _matcher(defect: KnownDefect, names: Sequence[str]) -> Callable[[str], bool]:
    if other := next(
        (defect.written[key] for key in ("when", "unless") if key in defect.written), None
    ):
        raise UserError(f"{other!r} has no effect on an atomic operation; use 'match'", other.at)
    patterns = defect.match or []
    for pattern in patterns:
        if not any(map(glob_regex(pattern).fullmatch, names)):
            raise unknown("atomic operation", pattern, names, pattern.at)
    return lambda name: not patterns or any(glob_regex(p).fullmatch(name) for p in patterns)
