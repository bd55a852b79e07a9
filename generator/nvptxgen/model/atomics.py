"""LLVM's own atomic operations, which have no builtin and no intrinsic."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import ClassVar, NamedTuple

from nvptxgen.model.errors import Location
from nvptxgen.model.forms import GUARANTEES, SYNC_SCOPES
from nvptxgen.model.gate import Gate
from nvptxgen.model.stages import Defect
from nvptxgen.model.targets import Target

INSTRUCTIONS = ("atomicrmw", "cmpxchg", "load", "store", "fence")
# IR has no load that releases, no store that acquires, and no fence that does neither.
_ILLEGAL_ORDERS = {
    "load": ("release", "acq_rel"),
    "store": ("acquire", "acq_rel"),
    "fence": ("monotonic",),
}


class AddressSpace(NamedTuple):
    name: str
    number: int


@dataclass(frozen=True)
class AtomicOperation:
    name: str
    """One of `INSTRUCTIONS`. An `atomicrmw` also names its operation, as in `atomicrmw.add`."""
    means: tuple[str, ...]
    """Lines of PTX that return the same result and leave the same value in memory."""
    gate: Gate
    cluster_gate: Gate
    spaces: tuple[AddressSpace, ...]
    defects: tuple[Defect, ...]
    source: Location
    family: ClassVar[str] = "llvm-atomics"

    @property
    def instruction(self) -> str:
        return self.name.partition(".")[0]

    def cases(self, target: Target) -> Iterator["AtomicCase"]:
        """Each order and scope that a target has, in each address space."""
        orders = [o for o in GUARANTEES if o not in _ILLEGAL_ORDERS.get(self.instruction, ())]
        scopes = [s for s in SYNC_SCOPES if s != "cluster" or target in self.cluster_gate]
        spaces = self.spaces[:1] if self.instruction == "fence" else self.spaces
        for space, order, scope in product(spaces, orders, scopes):
            # No other thread can see local memory, so one order and scope are enough to test there.
            if space.name != "local" or (order, scope) == (orders[-1], scopes[-1]):
                yield AtomicCase(self, order, scope, space)


@dataclass(frozen=True)
class AtomicCase:
    operation: AtomicOperation
    order: str
    scope: str
    """The IR `syncscope`, which is empty for system scope."""
    space: AddressSpace

    @property
    def function(self) -> str:
        words = (self.operation.name, self.order, self.scope or "system", self.space.name)
        return "_".join(words).replace(".", "_")

    def __str__(self) -> str:
        words = f"{self.operation.name} {self.order} at {self.scope or 'system'} scope"
        is_fence = self.operation.instruction == "fence"
        return words if is_fence else f"{words} in {self.space.name} memory"
