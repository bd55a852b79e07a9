"""The legal values of a constant argument."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nvptxgen.model.ctype import CType

Values = range | tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Immediate:
    """An argument that must be a constant expression, with the values that it may have."""

    values: Values
    choices: tuple[str, ...] = ()
    """The name of each value, if they have names."""
    selects: bool = False
    """Whether the value selects the intrinsic or instruction, instead of being an operand."""
    is_boolean: bool = False
    """Whether every value but 0 counts as 1."""
    is_open: bool = False
    """Whether the spec lists no legal values. Any value may then be legal, and tests pass 0."""

    @property
    def is_range(self) -> bool:
        return isinstance(self.values, range) and not (self.choices or self.selects)

    @property
    def samples(self) -> tuple[int, ...]:
        """The values to test: both ends of a range, or else every value."""
        ends = (self.values[0], self.values[-1])
        return tuple(dict.fromkeys(ends if self.is_range else self.values))

    def word(self, value: int) -> str:
        """The word by which patterns and rules refer to a value."""
        return self.choices[self.values.index(value)] if self.choices else str(value)

    def neighbours(self, ctype: CType) -> Iterator[int]:
        """The illegal values next to each sample, if the argument's type can hold them."""
        if not (self.is_boolean or self.is_open):
            steps = (1, self.values.step) if isinstance(self.values, range) else (1,)
            near = {
                ctype.wrapped(value + sign * step)
                for value in self.samples
                for step in steps
                for sign in (-1, 1)
            }
            yield from sorted(value for value in near if value not in self.values)


def as_range(values: Sequence[int]) -> range | None:
    """The values as a range, or None if they are neither a range nor consecutive."""
    if isinstance(values, range):
        return values
    run = range(min(values), max(values) + 1) if values else range(0)
    return run if len(run) == len(values) else None


def describe_values(values: Sequence[int]) -> str:
    run = as_range(values)
    if run and len(run) > 2:
        steps = f" in steps of {run.step}" if run.step > 1 else ""
        return f"from {run[0]} to {run[-1]}{steps}"
    *others, last = map(str, values)
    return f"{', '.join(others)} or {last}" if others else last
