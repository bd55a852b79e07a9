"""Marks the pointers of a checked builtin that may point to signed or unsigned integers alike.

A fragment's registers and an mbarrier's 64-bit word are only bits, and programs declare them as
both signed and unsigned. C++ does not convert implicitly between the two pointer types, so the
generated Sema code converts the arguments of such a builtin.
"""

from dataclasses import replace

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Attribute
from nvptxgen.model.lowering import Param

_BARRIER_SIZE = 8


def with_either_sign(builtin: Builtin, attribute: Attribute, *, may_add: bool) -> Builtin:
    """Marks a builtin's pointers, and gives it the attribute that has Sema convert them.

    Without `may_add`, the entry's own list of attributes is final, and its pointers are marked only
    if that list has `attribute`.
    """
    is_generated = builtin.is_checked and builtin.is_lowerable
    if not is_generated or builtin.wmma_role or builtin.variadic:
        return builtin
    if not (may_add or attribute in builtin.attributes):
        return builtin
    integers = [param for param in builtin.params if _points_to_integers(param)]
    chosen = [param.name for param in integers if param.memory and param.memory.is_array]
    # An instruction names its barrier last, after any data of the same type.
    if "mbarrier" in (builtin.variants[0].opcode or ""):
        words = [p.name for p in integers if not p.memory and p.type.pointee.size == _BARRIER_SIZE]
        if words:
            chosen.append("barrier" if "barrier" in words else words[-1])
    if not chosen:
        return builtin
    attributes = tuple(dict.fromkeys((*builtin.attributes, attribute)))
    return replace(builtin, attributes=attributes, either_sign=frozenset(chosen))


def _points_to_integers(param: Param) -> bool:
    pointee = param.type.pointee
    return param.type.is_pointer and pointee.is_integer and not pointee.is_bool
