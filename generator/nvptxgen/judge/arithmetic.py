"""Judges of optimised arithmetic: constant folding, fusion, and floating-point modes."""

from collections.abc import Callable
from dataclasses import replace

from nvptxgen.judge.folding import evaluator_of
from nvptxgen.judge.inputs import buffer
from nvptxgen.judge.instruction import wrong_instruction
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import Fault, NotApplicable
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.judge.vectors import vectors
from nvptxgen.model.stages import Cause
from nvptxgen.probe.code import Code
from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, moved
from nvptxgen.ptx.warp import Warp


def misfolded(judge: Judge, reference: SpecReference, code: Code) -> Fault | None:
    """Finds a wrongly folded constant.

    The probe makes one call on the constants of each test vector, and stores each result.
    """
    evaluator = evaluator_of(reference.entry, reference.variant, judge.encodings)
    assert evaluator, "no other builtin gets this probe"
    rows, size = vectors(evaluator), reference.entry.returns.size
    if len(reference.wanted.among(code.function.body)) >= len(rows):
        raise NotApplicable("the compiler folds no call of it")
    warp, out = Warp(code.module, float_unit=judge.float_unit(reference)), buffer(0)
    warp.call(code.function, [out])
    for index, row in enumerate(rows):
        stored = warp.memory.load(moved(out, index * size), size, ALL_LANES)
        # Uninitialised memory differs between lanes, so unequal lanes mean that nothing was stored.
        if stored.count(stored[0]) < WARP_SIZE:
            actual = "poison, for which nothing is stored"
            return Fault(Cause.POISON, evaluator.show(row), actual, shows="ret")
        if not evaluator.accepts(row, stored[0]):
            actual = evaluator.show(row, stored[0])
            return Fault(Cause.VALUE, evaluator.show(row), actual, shows="st.volatile")
    return None


def fused(_: Judge, reference: SpecReference, code: Code) -> Fault | None:
    return wrong_instruction(reference.wanted, code.function)


def changed_by_float_mode(
    flushes: Callable[[str], bool], judge: Judge, reference: SpecReference, code: Code
) -> Fault | None:
    """Judges a call compiled in a floating-point mode, such as `-ffast-math`.

    The instruction may gain `.ftz` if the mode flushes subnormals of the instruction's type.
    """
    for found in code.function.body:
        opcode = found.opcode
        may_gain = "ftz" in opcode.modifiers and any(map(flushes, opcode.types))
        if may_gain and reference.wanted.fits(Instruction(opcode.without("ftz"), found.operands)):
            reference = replace(reference, ptx=str(opcode))
    return judge.optimised(reference, code)
