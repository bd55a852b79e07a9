"""The kinds of IR operation that a builtin can become. Each is a type, so no match forgets one.

As text, a form is its words alone. `on` gives them with its operands, for `show`.

A form that accesses memory says all that the loader needs: its `word` after `as`, its number of
operands, and a field for each of `operation`, `order` and `scope` that the spec must give.
"""

from dataclasses import dataclass
from typing import ClassVar

from nvptxgen.ptx.instruction import Access, Instruction

SYNC_SCOPES = ("block", "cluster", "device", "")
"""The scopes of an atomic, from the narrowest. IR leaves that of the whole system unsaid."""
GUARANTEES = {
    "monotonic": set[str](),
    "acquire": {"acquire"},
    "release": {"release"},
    "acq_rel": {"acquire", "release"},
    "seq_cst": {"acquire", "release", "one total order"},
}
"""What each of LLVM's orders guarantees."""


@dataclass(frozen=True, slots=True)
class PtxOperation:
    """One PTX instruction that LLVM has no model of, with all that LLVM must be told about it."""

    instruction: Instruction
    """On `$NAME` for an argument, and `$result`. One that is several registers is in braces."""
    memory: Access
    touches_only_its_addresses: bool
    is_volatile: bool
    """Whether each call must run, in the order of the program, for more than what it stores."""
    is_convergent: bool

    @property
    def has_side_effects(self) -> bool:
        return self.is_volatile or Access.WRITES in self.memory

    def __str__(self) -> str:
        traits = {
            "sideeffect": self.has_side_effects,
            "convergent": self.is_convergent,
            "memory": bool(self.memory),
        }
        words = [word for word, holds in traits.items() if holds]
        return " ".join([*words, f'"{self.instruction}"'])


@dataclass(frozen=True, slots=True)
class IntrinsicCall:
    definition: PtxOperation | None = None
    """The instruction that `sync` defines the intrinsic as, if LLVM lacks the intrinsic."""
    is_marked_convergent: bool = False
    """Whether the call itself says that it is convergent, since the intrinsic fails to."""

    def __str__(self) -> str:
        if self.definition:
            return f"call of a new intrinsic, {self.definition}"
        return "convergent call" if self.is_marked_convergent else "call"


@dataclass(frozen=True, slots=True)
class AtomicRmw:
    """An atomicrmw, in the words of IR. The scope of the whole system is the empty string."""

    word: ClassVar[str] = "atomicrmw"
    operand_count: ClassVar[int] = 2

    operation: str
    order: str
    scope: str

    def __str__(self) -> str:
        return f"atomicrmw {self.operation} {self.scope or 'system'} {self.order}"

    def on(self, operands: str) -> str:
        words = ["atomicrmw", self.operation, operands, self.scope, self.order]
        return " ".join(filter(None, words))


@dataclass(frozen=True, slots=True)
class CmpXchg:
    """A cmpxchg, of which the builtin returns the old value."""

    word: ClassVar[str] = "cmpxchg"
    operand_count: ClassVar[int] = 3

    order: str
    scope: str

    def __str__(self) -> str:
        return f"cmpxchg {self.scope or 'system'} {self.order}"

    def on(self, operands: str) -> str:
        return " ".join(filter(None, ["cmpxchg", operands, self.scope, self.order]))


@dataclass(frozen=True, slots=True)
class InvariantLoad:
    word: ClassVar[str] = "invariant-load"
    operand_count: ClassVar[int] = 1

    def __str__(self) -> str:
        return self.word

    def on(self, operands: str) -> str:
        return f"{self} {operands}"


@dataclass(frozen=True, slots=True)
class InlineAsm:
    operation: PtxOperation

    def __str__(self) -> str:
        return f"asm {self.operation}"

    def on(self, operands: str) -> str:
        return f"{self}({operands})"


MemoryForm = AtomicRmw | CmpXchg | InvariantLoad
Form = IntrinsicCall | MemoryForm | InlineAsm
