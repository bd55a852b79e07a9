"""Whether the code of an atomic has the memory order and the scope that LLVM was asked for.

Some back ends silently drop both, and running a single warp cannot show the loss.

PTX can express a memory order in two ways. The access itself may say `.acquire` or `.release`. Or
the access may be relaxed, with a fence after it to acquire and a fence before it to release.
Sequential consistency needs a `fence.sc` before the access. Code with a stronger order or a wider
scope is also correct, and is not reported.
"""

from collections.abc import Sequence

from nvptxgen.judge.instruction import listed
from nvptxgen.judge.log import Sort, Strength, sort_of
from nvptxgen.judge.results import Fault
from nvptxgen.model.forms import GUARANTEES, SYNC_SCOPES, AtomicRmw, CmpXchg
from nvptxgen.model.stages import Cause
from nvptxgen.model.variant import Variant
from nvptxgen.ptx.module import Function
from nvptxgen.ptx.opcode import SCOPES, Opcode

_ACQUIRING, _RELEASING = ("acquire", "acq_rel", "sc"), ("release", "acq_rel", "sc")
# Only the blocks of one cluster can reach an address in shared memory.
_WIDEST_IN_SHARED_MEMORY = "cluster"


def scope_needed(sync_scope: str, *, is_shared: bool) -> str:
    """The narrowest of PTX's scopes that provides one of LLVM's."""
    scope = SCOPES[SYNC_SCOPES.index(sync_scope)]
    return min(scope, _WIDEST_IN_SHARED_MEMORY, key=SCOPES.index) if is_shared else scope


def is_ordered(opcodes: Sequence[Opcode], instruction: str, order: str, scope: str) -> bool:
    """Whether some accesses and fences provide what LLVM's `instruction` asks for."""

    def gives(some: Sequence[Opcode], orders: Sequence[str]) -> bool:
        strengths = map(_strength, some)
        return any(
            s.order in orders and SCOPES.index(s.scope) >= SCOPES.index(scope) for s in strengths
        )

    def fences(some: Sequence[Opcode]) -> list[Opcode]:
        return [each for each in some if sort_of(each) is Sort.FENCE]

    wanted = GUARANTEES[order]
    before = after = fences(opcodes)
    access: list[Opcode] = []
    if instruction != "fence":
        # A compare-and-swap loop starts with a plain load, so the last access is the atomic one.
        places = [index for index, each in enumerate(opcodes) if sort_of(each) is not Sort.FENCE]
        last = max(places, default=0)
        before, access, after = (
            fences(opcodes[:last]),
            [*opcodes[last : last + 1]],
            fences(opcodes[last + 1 :]),
        )
        if not gives(access, ("relaxed", *_ACQUIRING, *_RELEASING)):
            return False
    acquires = (
        "acquire" not in wanted or instruction == "store" or gives(access + after, _ACQUIRING)
    )
    releases = (
        "release" not in wanted or instruction == "load" or gives(before + access, _RELEASING)
    )
    return acquires and releases and (order != "seq_cst" or gives(before, ("sc",)))


def _strength(opcode: Opcode) -> Strength:
    """An opcode's order and scope, where a volatile access counts as relaxed at system scope."""
    return (
        Strength("relaxed", SCOPES[-1]) if "volatile" in opcode.modifiers else Strength.of(opcode)
    )


def weaker_than_its_lowering(variant: Variant, function: Function) -> Fault | None:
    """Judges a builtin by its `lower`, since its `ptx` may name no order and no scope."""
    form = variant.lowering.form
    if not (isinstance(form, AtomicRmw | CmpXchg) and variant.meaning.needs_its_ordering):
        return None
    code = [each for each in function.body if sort_of(each.opcode) in (Sort.ATOMIC, Sort.FENCE)]
    for atomic in (each for each in code if sort_of(each.opcode) is Sort.ATOMIC):
        opcodes = [i.opcode for i in code if i is atomic or sort_of(i.opcode) is Sort.FENCE]
        scope = scope_needed(form.scope, is_shared=atomic.opcode.spaces == ("shared",))
        if not is_ordered(opcodes, "atomicrmw", form.order, scope):
            order = "relaxed" if form.order == "monotonic" else form.order
            expected = f"the order {order} and the scope {form.scope or 'system'} of its 'lower'"
            found = listed(code)
            return Fault(Cause.OTHER_INSTRUCTION, expected, found, found, str(atomic.opcode))
    return None
