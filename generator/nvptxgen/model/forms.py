"""The kinds of IR operation that a builtin can be lowered to.

Each form is a type of its own, so mypy reports a `match` that misses one. `str` describes a form
without operands, and `on` describes it with operands, for `show`.

The loader reads a `MemoryForm` from its class alone. The class gives the `word` that follows `as`
in the spec, the number of operands, and a field for each of `operation`, `order` and `scope` that
the spec must supply.
"""

from dataclasses import dataclass
from typing import ClassVar

from nvptxgen.ptx.instruction import Access, Instruction

SYNC_SCOPES = ("block", "cluster", "device", "")
"""The syncscopes of an atomic, from the narrowest. System scope has no name in IR."""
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
    """The instruction, with `$NAME` for an argument and `$result` for the returned value.

    An operand that takes several registers is in braces.
    """
    memory: Access
    touches_only_its_addresses: bool
    is_volatile: bool
    """Whether every call must run, in program order, for a reason other than its stores."""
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
    """If LLVM lacks the intrinsic, the instruction for which `sync` adds it."""
    is_marked_convergent: bool = False
    """Whether the call site is marked `convergent`, since the intrinsic's definition is not."""

    def __str__(self) -> str:
        if self.definition:
            return f"call of a new intrinsic, {self.definition}"
        return "convergent call" if self.is_marked_convergent else "call"


@dataclass(frozen=True, slots=True)
class AtomicRmw:
    """An atomicrmw, with its fields spelt as in IR. System scope is the empty string."""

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
