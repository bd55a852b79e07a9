"""Whether the code of an atomic has the order and the scope that its lowering asks LLVM for.

Some back ends silently drop both from an `atomicrmw`. The code then still matches an entry whose
`ptx` names neither, and running a single warp cannot show the loss.
"""

from collections.abc import Sequence

from nvptxgen.judge.instruction import listed
from nvptxgen.judge.results import Fault
from nvptxgen.model.forms import GUARANTEES, SYNC_SCOPES, AtomicRmw, CmpXchg
from nvptxgen.model.stages import Cause
from nvptxgen.model.variant import Variant
from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.module import Function
from nvptxgen.ptx.opcode import SCOPES

_FENCES = ("fence", "membar")


def _guarantees(code: Sequence[Instruction], place: int) -> set[str]:
    """The ordering that the atomic at index `place` guarantees, counting the fences around it."""
    found = set(GUARANTEES.get(code[place].opcode.order or "", ()))
    for index, opcode in enumerate(each.opcode for each in code):
        if opcode.mnemonic in _FENCES and index > place:
            found |= GUARANTEES["acquire"]
        elif opcode.mnemonic == "membar" or opcode.order == "sc":
            found |= GUARANTEES["seq_cst"] - GUARANTEES["acquire"]
        elif opcode.mnemonic in _FENCES:
            found |= GUARANTEES["release"]
    return found


def weaker_than_its_lowering(variant: Variant, function: Function) -> Fault | None:
    form = variant.lowering.form
    if not (isinstance(form, AtomicRmw | CmpXchg) and variant.meaning.needs_its_ordering):
        return None
    code = [each for each in function.body if each.opcode.mnemonic in ("atom", *_FENCES)]
    for place, opcode in enumerate(each.opcode for each in code):
        if opcode.mnemonic in _FENCES:
            continue
        is_narrower = SCOPES.index(opcode.scope or "") < SYNC_SCOPES.index(form.scope)
        is_weaker = not GUARANTEES[form.order] <= _guarantees(code, place)
        # No thread of another device can reach shared memory, so any scope is enough there.
        if is_weaker or (is_narrower and opcode.spaces != ("shared",)):
            order = "relaxed" if form.order == "monotonic" else form.order
            expected = f"the order {order} and the scope {form.scope or 'system'} of its 'lower'"
            return Fault(Cause.OTHER_INSTRUCTION, expected, listed(code), listed(code), str(opcode))
    return None
