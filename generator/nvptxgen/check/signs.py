"""Holds the signs of an overlay's builtins against their instructions.

`int` and `unsigned` share a register, so ptxas takes either, and a run gives the same bits. But a
caller of `unsigned f(unsigned, unsigned)` that is `min.s32` gets the wrong minimum.
"""

from collections.abc import Sequence

from nvptxgen.check.outcome import Outcome
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.isa_calls import wrong_signs
from nvptxgen.model.stages import Stage
from nvptxgen.ptx.isa import packaged_isa


def _is_the_users_own(builtin: Builtin) -> bool:
    """Whether an overlay's author chose its types. `draft` takes an intrinsic's from LLVM."""
    is_from_llvm = builtin.is_observed and not builtin.variants[0].operation
    return builtin.has_overlays_types and not is_from_llvm


def check_signs(builtins: Sequence[Builtin]) -> list[Outcome]:
    """A failure for each builtin that has the wrong sign. The others have no outcome here."""
    outcomes = []
    for builtin in filter(_is_the_users_own, builtins):
        for variant in builtin.variants:
            if wrong := next(wrong_signs(packaged_isa(), builtin, variant), None):
                sign = "a signed" if wrong.isa_type[0] == "s" else "an unsigned"
                expected = f"{sign} type for {wrong.what}, as {variant.opcode} has {wrong.isa_type}"
                outcome = Outcome.of(builtin.name, builtin.source, Stage.ISA_TYPES)
                outcomes.append(outcome.failed(expected, wrong.ctype.cxx()))
                break
    return outcomes
