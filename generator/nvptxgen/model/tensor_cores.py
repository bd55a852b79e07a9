"""How each chip adds up the products of a floating-point mma. See docs/numerics.md."""

from dataclasses import dataclass
from enum import StrEnum

from nvptxgen.model.fragment import Arrangement, Fragment, Shape
from nvptxgen.model.targets import Sm


class Method(StrEnum):
    ALIGNED = "aligned"
    """A block's products and the running sum are aligned to their largest exponent, and cut off."""
    WIDENED = "widened"
    """The inputs become f16, alternate pairs of them form two aligned blocks, and C comes last."""
    SCALAR = "scalar"
    """Each block is a chain of f32 fused multiply-adds, and is then added to the sum so far."""
    FUSED = "fused"
    """One chain of f64 fused multiply-adds starts from C."""


@dataclass(frozen=True)
class Summation:
    """The fields are those of spec/headers/tensor_cores.yaml, which explains them."""

    method: Method = Method.FUSED
    block: int = 0
    bits: int = 0
    floor: int | None = None
    truncate: int | None = None


@dataclass(frozen=True)
class SumRule:
    first_sm: Sm
    inputs: tuple[str, ...]
    results: tuple[str, ...]
    shapes: tuple[Shape, ...]
    summation: Summation
    recorded: tuple[Sm, ...]
    recorded_sparse: tuple[Sm, ...]

    def fits(self, d: Fragment, a: Fragment) -> bool:
        is_of_result = not self.results or d.element in self.results
        is_of_shape = not self.shapes or a.shape in self.shapes
        return a.element in self.inputs and is_of_result and is_of_shape


@dataclass(frozen=True)
class TensorCores:
    default_sm: Sm
    """The chip that the host mode emulates unless it is told another."""
    rules: tuple[SumRule, ...]

    def _rule(self, d: Fragment, a: Fragment, sm: Sm) -> SumRule | None:
        return next((r for r in self.rules[::-1] if r.first_sm <= sm and r.fits(d, a)), None)

    def summation(self, d: Fragment, a: Fragment, sm: Sm) -> Summation:
        rule = self._rule(d, a, sm)
        return rule.summation if rule else Summation()

    def history(self, d: Fragment, a: Fragment) -> dict[Sm, Summation]:
        """Each chip at which an instruction's summation changes, from the oldest."""
        changes: dict[Sm, Summation] = {}
        for sm in sorted({rule.first_sm for rule in self.rules if rule.fits(d, a)}):
            if [summation := self.summation(d, a, sm)] != list(changes.values())[-1:]:
                changes[sm] = summation
        return changes

    def borrowing(self, d: Fragment, a: Fragment, sm: Sm) -> str | None:
        """Words for the unconfirmed rule that a chip falls back on for an instruction.

        Returns None if recordings from that chip confirm the rule, or if the result is an integer.
        """
        rule, chip = self._rule(d, a, sm), Sm(sm.number)
        is_sparse = a.arrangement is Arrangement.SPARSE
        if not d.encoding.exponent:
            return None
        if rule and chip in (rule.recorded_sparse if is_sparse else rule.recorded):
            return None
        kind = f"{'sparse ' if is_sparse else ''}{a.element} to {d.element}"
        if a.arrangement.is_quads:
            kind += f" in {a.shape}"
        start = f"{chip} has no recording of {kind}, and"
        if not rule:
            return f"{start} no rule for it, so the sum is taken in f64"
        if not rule.recorded:
            return f"{start} borrows a rule for {rule.first_sm} that no recording confirms"
        if is_sparse and not rule.recorded_sparse:
            return f"{start} borrows the rule for the dense form on {_nearest(rule.recorded, chip)}"
        lenders = rule.recorded_sparse if is_sparse else rule.recorded
        return f"{start} borrows the rule of {_nearest(lenders, chip)}"


def _nearest(sms: tuple[Sm, ...], chip: Sm) -> Sm:
    return min(sms, key=lambda sm: abs(sm.number - chip.number))
