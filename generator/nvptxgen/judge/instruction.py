"""Checks that a function has the instruction that the spec names.

An atomic must also have no loop or fence around it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from nvptxgen.judge.results import Fault
from nvptxgen.model.globs import alternatives
from nvptxgen.model.stages import Cause
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import SINK, Instruction
from nvptxgen.ptx.module import Function
from nvptxgen.ptx.opcode import ORDERS, SCOPES, Opcode
from nvptxgen.ptx.parser import parse_instruction

_FENCES = ("fence", "membar")


@dataclass(frozen=True)
class Wanted:
    """An entry's `ptx`, which is an instruction or a glob on the text of one."""

    text: str

    @staticmethod
    @cache
    def of(text: str) -> "Wanted":
        return Wanted(text)

    @cached_property
    def instruction(self) -> Instruction | None:
        """The instruction, or None if the text is a pattern."""
        try:
            return None if "(" in self.text else parse_instruction(self.text)
        except PtxError:
            return None

    @cached_property
    def mnemonic(self) -> str:
        return re.split(r"\W", self.text, maxsplit=1)[0]

    @cached_property
    def registers(self) -> frozenset[str]:
        """The special registers that the instruction reads."""
        names = self.instruction.names if self.instruction else ()
        return frozenset(name for name in names if name != SINK and not name.startswith("$"))

    @property
    def is_copy(self) -> bool:
        """Whether the instruction only copies registers, which a compiler may do in any way."""
        if not self.instruction:
            return self.mnemonic == "mov" and not re.search(r", (%\w[\w.]*|[A-Z_]+)$", self.text)
        return self.mnemonic == "mov" and not self.registers

    def __str__(self) -> str:
        if not self.instruction:
            return alternatives(self.text)[0].replace("*", "")
        if self.registers:
            return f"{self.instruction.opcode} from {', '.join(sorted(self.registers))}"
        return str(self.instruction.opcode)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        globs = (
            re.escape(glob).replace(r"\*", ".*").replace(r"\?", ".").replace(r"\ ", " ?")
            for glob in alternatives(self.text)
        )
        return re.compile(rf"(?:@!?%\w+ )?(?:{'|'.join(globs)})(?![\w.:])")

    def fits(self, found: Instruction) -> bool:
        if not self.instruction:
            is_same = bool(self.pattern.match(re.sub(r"\$[0-9]+\b", "", str(found))))
        else:
            is_same = found.opcode.access is self.instruction.opcode.access
        return is_same and self.registers <= found.names and not is_plumbing(found)

    def among(self, instructions: Sequence[Instruction]) -> list[Instruction]:
        return list(filter(self.fits, instructions))


def is_plumbing(instruction: Instruction) -> bool:
    """Whether an instruction only passes arguments, returns, or spills to the stack as at -O0."""
    opcode = instruction.opcode
    if opcode.mnemonic == "ret" or opcode.starts_with("ld.param", "st.param"):
        return True
    return not instruction.names.isdisjoint(("%SP", "%SPL"))


def listed(instructions: Sequence[Instruction]) -> str:
    return "; ".join(map(str, instructions))[:500]


def wrong_instruction(wanted: Wanted, function: Function) -> Fault | None:
    """The fault if a function lacks the wanted instruction, or an atomic has a loop or fence."""
    body = function.body
    # A glob with a wildcard does not fix the memory order, so fences are not checked for it.
    if wanted.mnemonic == "atom" and "*" not in wanted.text:
        found = [each for each in body if each.opcode.mnemonic in ("atom", *_FENCES)]
        if found:
            return _wrong_atomic(wanted, found, loops=any(map(_chooses_a_path, body)))
    if wanted.among(body):
        return None
    others = [each for each in body if not is_plumbing(each)]
    alike = [each for each in others if each.opcode.mnemonic == wanted.mnemonic] or others
    shows = str(alike[0].opcode) if alike else "ret"
    code = listed(alike)
    return Fault(Cause.OTHER_INSTRUCTION, str(wanted), code or "no instruction", code, shows)


def _chooses_a_path(instruction: Instruction) -> bool:
    return instruction.opcode.mnemonic == "bra" and bool(instruction.guard)


def _wrong_atomic(wanted: Wanted, found: Sequence[Instruction], *, loops: bool) -> Fault | None:
    code = listed(found)
    if loops:
        return Fault(Cause.LOOP, str(wanted), f"a loop around {code}", code, str(found[-1].opcode))
    if len(found) == 1 and wanted.fits(found[0]):
        return None
    atomics = [each for each in found if each.opcode.mnemonic == "atom"]
    is_stronger = len(atomics) == 1 and any(
        wanted.fits(Instruction(weaker, atomics[0].operands))
        for weaker in _no_stronger_than(atomics[0].opcode)
    )
    cause = Cause.STRONGER if is_stronger else Cause.OTHER_INSTRUCTION
    return Fault(cause, str(wanted), code, code, str(found[0].opcode))


def _no_stronger_than(opcode: Opcode) -> list[Opcode]:
    mnemonic, *rest = opcode.without(*ORDERS, *SCOPES).words
    scopes = SCOPES[: SCOPES.index(opcode.scope or SCOPES[-1]) + 1]
    return [Opcode.parse(".".join([mnemonic, scope, *rest])) for scope in scopes]
