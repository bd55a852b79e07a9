"""The surroundings in which a call is compiled. A back end has other patterns for many of them."""

from collections.abc import Iterator
from typing import NamedTuple

from nvptxgen.judge.subject import PTX_SPACES
from nvptxgen.model.lowering import Param
from nvptxgen.model.probe import Mode
from nvptxgen.probe.calls import Call

_O2 = ("-O2",)
_FLUSHING = "-fdenormal-fp-math=preserve-sign"
_SPACES = {name: number for number, name in PTX_SPACES.items()}


class Context(NamedTuple):
    words: str
    mode: Mode
    space: int = 0
    """The address space that its generic pointer is known to point into."""


PLAIN = Context("", Mode(front_end=_O2, back_end=_O2))
_UNOPTIMISED = Context("at -O0", Mode())
_FLUSHED = Context(f"with {_FLUSHING}", Mode(front_end=(*_O2, _FLUSHING), back_end=_O2))
_POINTERS = {
    name: Context(f"on a pointer into {name} memory", PLAIN.mode, _SPACES[name])
    for name in ("global", "shared")
}


def other_contexts(call: Call) -> Iterator[Context]:
    """The contexts besides the plain one that could matter to a call."""
    # Unoptimised, a matrix is hundreds of loads and stores, which are slow to run.
    if not call.entry.fragments:
        yield _UNOPTIMISED
    types = call.entry.prototype.types
    if any(not (each.is_pointer or each.is_integer or each.is_void) for each in types):
        yield _FLUSHED
    if generic_pointer(call):
        said = call.variant.meaning.points_to if call.variant else ()
        yield from (context for name, context in _POINTERS.items() if name in said or not said)


def generic_pointer(call: Call) -> Param | None:
    """The pointer that its instruction is given, rather than one to operands or results."""
    pointers = (p for p in call.variables if p.type.is_pointer and not (p.memory or p.is_output))
    return next((param for param in pointers if not param.type.address_space), None)
