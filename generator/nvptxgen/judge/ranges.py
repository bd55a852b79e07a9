"""Judges the range of values that the optimiser assumes for a special register.

The probe is a kernel that stores the register, and the code that is judged is its optimised IR. A
range that omits a legal value is a miscompile. If the range has only one value, the optimiser even
replaces the read by that constant.
"""

import math
import re
from collections.abc import Sequence

from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import Fault, NotApplicable, NotJudged
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.stages import Cause
from nvptxgen.probe.code import Code
from nvptxgen.ptx.isa import SpecialRegister, packaged_isa
from nvptxgen.ptx.signatures import numbers

_WORDS = 1 << 32
_STORED = re.compile(r"store volatile i32 (\S+),")
# LLVM states a range as an attribute or, in older releases, as metadata. Both exclude the upper
# bound.
_RANGE = re.compile(
    r"\brange\(i32 (-?[0-9]+), (-?[0-9]+)\)|!range !\{i32 (-?[0-9]+), i32 (-?[0-9]+)\}"
)


def register_of(reference: SpecReference) -> SpecialRegister | None:
    """The special register that a call reads, if the ISA's table says which values it can have."""
    found = map(packaged_isa().register, reference.wanted.registers)
    return next((each for each in found if each and each.values), None)


def wrong_range(
    bounds: Sequence[int], _: Judge, reference: SpecReference, code: Code
) -> Fault | None:
    """Finds an assumed range that omits a legal value, or includes an impossible one.

    `bounds` are the kernel's launch bounds. Only their product limits the size of a block.
    """
    register, stored = register_of(reference), _STORED.search(code.text)
    assert register, "no other callee gets this probe"
    if not stored:
        raise NotJudged("the optimised IR has no store of the register")
    possible = legal = numbers(register.values)
    if bounds and register.is_within_launch_bounds:
        legal = legal[: math.prod(bounds)]
    assumed, shows = _assumed(stored[1], code.text)
    actual = (
        f"{assumed[0]} to {assumed[-1]}"
        if len(assumed) > 1
        else f"only {min(assumed, default='poison')}"
    )
    if legal[0] not in assumed or legal[-1] not in assumed:
        expected = f"a range that holds {legal[0]} to {legal[-1]}"
        return Fault(Cause.VALUE, expected, actual, shows, shows)
    if assumed[0] < possible[0] or assumed[-1] > possible[-1]:
        expected = f"a range within {possible[0]} to {possible[-1]}"
        return Fault(Cause.TOO_WIDE, expected, actual, shows, shows)
    return None


def _assumed(stored: str, ir: str) -> tuple[range, str]:
    """The values that the optimiser takes the register to have, and the text that says so."""
    if stored.lstrip("-").isdecimal():
        return range(int(stored), int(stored) + 1), f"i32 {stored},"
    if not stored.startswith("%"):
        return range(0), stored  # The store is of poison, which follows from an empty range.
    stated = list(_RANGE.finditer(ir))
    if not stated:
        raise NotApplicable("the optimiser assumes no range for it")
    ends = [[int(each) % _WORDS for each in filter(None, found.groups())] for found in stated]
    # A range that wraps around includes negative numbers, which are read here as large unsigned
    # ones.
    low = max(start if start < end else 0 for start, end in ends)
    high = min(end if start < end else _WORDS for start, end in ends)
    return range(low, high), "range"
