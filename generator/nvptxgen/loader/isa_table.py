"""Reads and checks a spec folder's table of the ISA. `ptx/isa.py` says what the table is for."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from nvptxgen.files import display_path, read_bytes
from nvptxgen.loader.decode import Record, decode_record
from nvptxgen.loader.nodes import MAX_FILE_BYTES, Mapping, Text, parse_yaml
from nvptxgen.loader.schema import FORMAT, Words
from nvptxgen.loader.vocabulary import answer
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.variant import Effect
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.isa import MEMORY_WORDS, NONE, PATH, Isa, packaged_isa
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.signatures import described, signatures

_REGISTER_TYPES = ("pred", *(f"{kind}{bits}" for kind in "bus" for bits in (16, 32, 64)))


class Behaviour(Record):
    effects: Words | None = None
    memory: Words | None = None
    by_sign: Text | None = None


class ModifierRow(Behaviour):
    unless: Words | None = None


class InstructionRow(Behaviour):
    operands: Words | None = None
    where: dict[Text, Text] | None = None


class RegisterRow(Record):
    type: Text
    effects: Words | None = None
    values: Text | None = None
    within_launch_bounds: Text | None = None


class IsaFile(Record):
    format: Text
    modifiers: dict[Text, ModifierRow]
    registers: dict[Text, RegisterRow]
    operands: dict[Text, Text]
    instructions: dict[Text, InstructionRow]


def isa_of(spec: Path) -> Isa:
    """The ISA table of a spec folder, or the packaged table if the folder has none."""
    if not (path := spec / PATH).exists():
        return packaged_isa()
    return _checked(read_bytes(path, MAX_FILE_BYTES), display_path(path))


@lru_cache(maxsize=8)
def _checked(data: bytes, name: str) -> Isa:
    node = parse_yaml(data, name)
    file = decode_record(node, IsaFile)
    assert isinstance(node, Mapping)
    if file.format != FORMAT:
        raise unknown("format", file.format, [FORMAT], file.format.at)
    for row in (*file.modifiers.values(), *file.instructions.values()):
        _refuse_unknown_words("effect", row.effects, (*Effect, NONE))
        _refuse_unknown_words("memory access", row.memory, (*MEMORY_WORDS, NONE))
        answer(row.by_sign, default=False)
    for pattern, register in file.registers.items():
        _refuse_unknown_words("effect", register.effects, (*Effect, NONE))
        _refuse_unknown_words("type", [register.type], _REGISTER_TYPES)
        answer(register.within_launch_bounds, default=False)
        if register.values and not re.fullmatch(r"[0-9]+(\.\.[0-9]+)?", register.values):
            raise UserError("expected a number, or a range such as 0..31", register.values.at)
        try:
            re.compile(pattern)
        except re.error as error:
            raise UserError(f"this is no regular expression: {error}", pattern.at) from None
    isa = Isa(lambda: node)
    _refuse_unreadable_operands(file, isa)
    return isa


def _refuse_unknown_words(what: str, words: Words | None, legal: tuple[str, ...]) -> None:
    for word in words or ():
        if word not in legal:
            raise unknown(what, word, legal, word.at)


def _descriptions(file: IsaFile) -> Iterator[tuple[Text, Text]]:
    yield from file.operands.items()
    for row in file.instructions.values():
        yield from (row.where or {}).items()


def _refuse_unreadable_operands(file: IsaFile, isa: Isa) -> None:
    for name, description in _descriptions(file):
        try:
            described(str(name), str(description))
        except PtxError as error:
            raise UserError(str(error), description.at) from None
    for key, row in file.instructions.items():
        for pattern in key.split():
            try:
                signatures(isa, opcode := Opcode.parse(pattern))
            except PtxError as error:
                raise UserError(str(error), row.at) from None
            if not isa.behaviour(opcode).is_known:
                raise UserError(f"no row gives the 'effects' of {pattern}", key.at)
