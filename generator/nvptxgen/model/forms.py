"""The kinds of IR operation that a builtin can become. Each is a type, so no match forgets one.

As text, a form is its words alone. `on` gives them with its operands, for `show`.
"""

from dataclasses import dataclass

from nvptxgen.ptx.instruction import Access, Instruction


@dataclass(frozen=True, slots=True)
class PtxOperation:
    """One instruction, with all that LLVM must be told of it, having no model of its own."""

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
    """Given if LLVM lacks the intrinsic, and `sync` defines it as this."""

    def __str__(self) -> str:
        return f"call of a new intrinsic, {self.definition}" if self.definition else "call"


@dataclass(frozen=True, slots=True)
class AtomicRmw:
    """Its words are IR's, in which the scope of the whole system is empty."""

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
    """It gives the old value."""

    order: str
    scope: str

    def __str__(self) -> str:
        return f"cmpxchg {self.scope or 'system'} {self.order}"

    def on(self, operands: str) -> str:
        return " ".join(filter(None, ["cmpxchg", operands, self.scope, self.order]))


@dataclass(frozen=True, slots=True)
class InvariantLoad:
    def __str__(self) -> str:
        return "invariant-load"

    def on(self, operands: str) -> str:
        return f"{self} {operands}"


@dataclass(frozen=True, slots=True)
class InlineAsm:
    operation: PtxOperation

    def __str__(self) -> str:
        return f"asm {self.operation}"

    def on(self, operands: str) -> str:
        return f"{self}({operands})"


Form = IntrinsicCall | AtomicRmw | CmpXchg | InvariantLoad | InlineAsm
