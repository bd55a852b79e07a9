"""Finds, for `show`, the builtins, intrinsics and header functions that emit an instruction."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate_words import describe
from nvptxgen.model.header_function import BuiltinCall, HeaderFunction, InlinePtx
from nvptxgen.model.opcodes import comparable, opcodes_of
from nvptxgen.model.release import Model
from nvptxgen.model.variant import Variant
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Instruction, Name
from nvptxgen.ptx.isa import Isa
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.parser import parse_instruction


class Question(NamedTuple):
    """An instruction that the user asks about, in lower case."""

    opcode: Opcode | None
    """None if only a special register was named."""
    registers: frozenset[str]
    is_exact: bool = True
    """If false, an opcode matches if it has the same mnemonic and at least these modifiers."""

    @staticmethod
    def read(text: str, isa: Isa) -> "Question | None":
        """Parses an instruction pasted from PTX or from an asm statement, or returns None."""
        text = re.sub(r"%(?=[0-9])", "%r", text.strip().strip('"').replace("%%", "%")).lower()
        if isa.register(text):
            return Question(None, frozenset([text]))
        try:
            instruction = parse_instruction(text)
        except PtxError:
            return None
        return Question(instruction.opcode, frozenset(filter(isa.register, instruction.names)))

    @property
    def mnemonic(self) -> str:
        return self.opcode.mnemonic if self.opcode else "mov"

    def is_met_by(self, instruction: Instruction) -> bool:
        if not self.registers <= instruction.names:
            return False
        if not self.opcode:
            return True
        ours, theirs = (
            comparable(self.opcode),
            comparable(Opcode.parse(str(instruction.opcode).lower())),
        )
        if self.is_exact:
            # A question about `mov` alone must not match the reads of special registers.
            reads = any(name.startswith("%") for name in instruction.names)
            return ours is theirs and reads == bool(self.registers)
        words = {*theirs.words, *theirs.defaults, *str(instruction.opcode).lower().split(".")}
        has_all = any(words.issuperset(each.words) for each in (ours, self.opcode))
        return ours.mnemonic == theirs.mnemonic and has_all


class Match(NamedTuple):
    entry: Entry
    """The entry, with only the variants that give the instruction."""
    overlay: str = ""
    """The shipped overlay that adds the entry, if the model in use lacks the entry."""


def matches(entries: Iterable[Entry], question: Question, overlay: str = "") -> Iterator[Match]:
    for entry in entries:
        found = [variant for variant, each in opcodes_of(entry) if question.is_met_by(each)]
        if variants := tuple(each for each in entry.variants if any(each is v for v in found)):
            yield Match(replace(entry, variants=variants), overlay)


def header_functions(model: Model, question: Question, found: Sequence[Match]) -> list[str]:
    """The header functions that emit the instruction, as inline PTX or through a builtin."""
    builtins = {match.entry.name for match in found}

    def gives_it(function: HeaderFunction) -> bool:
        if isinstance(body := function.body, InlinePtx):
            return question.is_met_by(Instruction(body.opcode, (Name("d"),)))
        return isinstance(body, BuiltinCall) and not builtins.isdisjoint(body.builtins)

    return sorted({name.name for name in model.header_names if any(map(gives_it, name.functions))})


def _constants(entry: Entry, variant: Variant) -> list[str]:
    """Each constant argument of a variant, with its value."""
    pairs = zip(entry.constants, variant.constants, strict=True)
    return [f"{param.name} = {value}" for param, value in pairs]


def _lines(match: Match, model: Model) -> Iterator[str]:
    entry = match.entry
    yield entry.signature
    for text in dict.fromkeys(variant.opcode or "" for variant in entry.variants):
        same = [variant for variant in entry.variants if variant.opcode == text]
        always = set.intersection(*(set(_constants(entry, variant)) for variant in same))
        chosen = [each for each in _constants(entry, same[0]) if each in always]
        yield f"  {'PTX':12}{text}" + (f", with {', '.join(chosen)}" if chosen else "")
    if lines := entry.variants[0].meaning.lines:
        yield f"  {'means':12}{'; '.join(lines)}"
    yield f"  {'ISA gate':12}{describe(entry.isa_gate)}"
    if match.overlay:
        yield f"  {'table':12}only with --overlay {match.overlay}"
    elif not isinstance(entry, Builtin):
        yield f"  {'table':12}not in it; an overlay can expose it"
    elif not model.release.can_compile(entry):
        yield f"  {'table':12}not in it, since LLVM {model.release.number} has none of its targets"
    for defect in {d.name: d for variant in entry.variants for d in variant.defects}.values():
        targets = defect.targets & entry.accepted & model.release.targets
        if targets and not defect.stage.needs_operation:
            yield f"  {'defect':12}on {describe(targets, model.release.targets)}: {defect.why}"


def matches_text(found: Sequence[Match], functions: Sequence[str], model: Model) -> str:
    pages = ["\n".join(_lines(match, model)) + "\n" for match in found]
    if functions:
        pages.append(f"In the generated CUDA header: {', '.join(functions)}\n")
    return "\n".join(pages)
