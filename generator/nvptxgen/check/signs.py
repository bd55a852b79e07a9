"""Checks that the types of an overlay's builtins have the signedness of their instructions.

No other check would notice a mistake here. `int` and `unsigned` use the same registers, so ptxas
accepts either, and running the code gives the same bits. But a caller of `unsigned f(unsigned,
unsigned)` gets the wrong minimum if `f` is `min.s32`.
"""

from collections.abc import Sequence

from nvptxgen.check.outcome import Outcome
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.isa_calls import wrong_signs
from nvptxgen.model.stages import Stage
from nvptxgen.ptx.isa import packaged_isa


def _is_the_users_own(builtin: Builtin) -> bool:
    """Whether an overlay's author chose the builtin's types.

    A builtin that `draft` made from an intrinsic has LLVM's types, which carry no sign.
    """
    is_from_llvm = builtin.is_observed and not builtin.variants[0].operation
    return builtin.has_overlays_types and not is_from_llvm


def check_signs(builtins: Sequence[Builtin]) -> list[Outcome]:
    """A failure for each builtin whose signedness is wrong. A correct builtin gets no outcome."""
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
