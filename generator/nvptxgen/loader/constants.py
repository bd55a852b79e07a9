"""Reads the values that `immediates` gives to a constant argument."""

import re
from functools import lru_cache

from nvptxgen.loader.nodes import Text, located
from nvptxgen.loader.schema import ConstantValues
from nvptxgen.loader.vocabulary import integer
from nvptxgen.model.constants import Immediate
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError

FLAG = Immediate(range(2), is_boolean=True)
OPEN = Immediate(range(1), is_open=True)
_LOWEST, _HIGHEST = -(2**63), 2**64 - 1


def read_immediate(name: Text, values: ConstantValues) -> Immediate:
    if isinstance(values, Text):
        with located(values.at):
            return _numbers(str(values))
    if isinstance(values, dict):
        numbers = tuple(integer(number, _LOWEST, _HIGHEST) for number in values.values())
        if len(set(numbers)) != len(numbers) or not numbers:
            raise UserError(f"{name!r} needs a different number for each name", name.at)
        return Immediate(numbers, tuple(values))
    if len(set(values)) != len(values) or not values:
        raise UserError(f"{name!r} needs a list of different choices", name.at)
    return Immediate(range(len(values)), tuple(values), selects=True, is_boolean=len(values) == 2)


@lru_cache(maxsize=1024)
def _numbers(text: str) -> Immediate:
    if "|" in text:
        members = {integer(word.strip(), _LOWEST, _HIGHEST) for word in text.split("|")}
        return Immediate(tuple(sorted(members)))
    span, *steps = re.split(r"\s+step\s+", text, maxsplit=1)
    first, is_range, last = span.partition("..")
    if is_range and not (first and last):
        raise UserError(f"the range {span!r} needs both of its ends")
    low = integer(first, -(2**31), 2**32 - 1)
    high = integer(last or first, low, 2**32 - 1)
    step = integer(steps[0], 1, 2**32) if steps else 1
    if (high - low) % step:
        raise UserError(f"steps of {step} from {low} do not reach {high}")
    return Immediate(range(low, high + 1, step))


def can_hold(ctype: CType, number: int) -> bool:
    """Whether a number fits the type's width as signed or unsigned, which IR treats alike."""
    if ctype.is_bool:
        return number in (0, 1)
    bits = 8 * ctype.size
    return -(1 << bits - 1) <= number < 1 << bits
