"""Experiments on what the optimiser, and the modes of the compiler, may not do to a builtin."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from nvptxgen.emit.calls import Call
from nvptxgen.emit.render import render_part
from nvptxgen.meaning.evaluator import Instruction
from nvptxgen.meaning.experiments import Experiment, Trial, compiled
from nvptxgen.meaning.folding import instruction_of, is_arithmetic, unsigned, wrong_value
from nvptxgen.meaning.instruction import (
    Fault,
    has_operand_order,
    opcode_for,
    wrong_instruction,
    wrong_operands,
)
from nvptxgen.meaning.vectors import are_equivalent, vectors
from nvptxgen.model.builtin import Builtin, Effect, Variant
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.probe import Mode, Widths
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import Pipeline
from nvptxgen.pipeline.listing import (
    instructions,
    is_branch,
    is_instruction,
    mnemonic,
    own_instructions,
    statements,
)
from nvptxgen.toolchain.tools import Tools

TEMPLATE = "probes/meaning.cu"
_O2 = ("-std=c++14", "-O2")
OPTIMISED = Mode(front_end=_O2)
_HOSTS = {
    Stage.SHORT_POINTERS: Mode(front_end=(*_O2, "-fcuda-short-ptr", "-mllvm", "-nvptx-short-ptr")),
    Stage.HOST_32: Mode(front_end=_O2, triple="nvptx-nvidia-cuda"),
    Stage.WINDOWS: Mode(front_end=(*_O2, "-aux-triple", "x86_64-pc-windows-msvc")),
}
_FLOAT_MODES = {
    Stage.FAST_MATH: Mode(front_end=(*_O2, "-ffast-math")),
    Stage.FLUSH_TO_ZERO: Mode(front_end=(*_O2, "-fdenormal-fp-math-f32=preserve-sign")),
}
MODES = _HOSTS | _FLOAT_MODES


def calls_to_try(builtin: Builtin) -> list[Call]:
    """The layouts of a matrix are one intrinsic's to the optimiser, so the first stands for all."""
    return Call.each(builtin)[: 1 if builtin.fragments else None]


def unjudged_respects(
    builtin: Builtin, encodings: Mapping[str, Encoding]
) -> Iterator[tuple[Stage, str, bool]]:
    """Each with its cause, and whether that is a fact which the spec could give."""
    variant = builtin.variants[0]
    if variant.meaning.effects is None:
        yield Stage.SIDE_EFFECT, "the spec gives it no 'effects'", True
    elif is_arithmetic(builtin, variant) and not instruction_of(builtin, variant, encodings):
        is_approximate = ".approx" in (variant.opcode or "")
        cause = (
            "an .approx form has no exact value"
            if is_approximate
            else "the evaluator lacks its instruction"
        )
        yield Stage.FOLDING, cause, False


@dataclass
class Laboratory:
    tools: Tools
    encodings: Mapping[str, Encoding]
    anywhere: Target
    """Any target will do to ask for the widths of types."""

    @cached_property
    def widths(self) -> dict[Mode, Widths]:
        return {
            m: Pipeline(self.tools, self.anywhere, m).widths()
            for m in (OPTIMISED, *_HOSTS.values())
        }

    def trials(self, target: Target, calls: Sequence[Call]) -> list[Trial]:
        """Where -O2 alone loses the instruction, what else looks for it would only say so again."""
        subjects = (_Subject(self, call, call.variant, target) for call in calls if call.variant)
        found = list(compiled(self.tools, target, (e for s in subjects for e in s.experiments())))
        lost = {
            t.experiment.title for t in found if t.fault and t.experiment.check is Stage.OPTIMISED
        }
        apart = (Stage.OPTIMISED, Stage.FOLDING)
        return [t for t in found if t.experiment.check in apart or t.experiment.title not in lost]


@dataclass(frozen=True)
class _Subject:
    laboratory: Laboratory
    call: Call
    variant: Variant
    target: Target

    def _opcode(self, mode: Mode = OPTIMISED) -> str:
        widths = self.laboratory.widths.get(mode) or self.laboratory.widths[OPTIMISED]
        return opcode_for(self.call.builtin, self.variant, self.target, widths)

    def _experiment(
        self, check: Stage, part: str, judge: Callable[[str], Fault | None], **values: object
    ) -> Experiment:
        call, probe = self.call, self.call.probe()
        # The pipeline finds the function that stopped the back end by its intrinsic.
        hint = f"// @{self.variant.intrinsic}(\n"
        if part:
            name = f"{part}_{call.function}"
            params = [p.type.cxx(p.c_name) for p in call.variables]
            source = render_part(TEMPLATE, part, name=name, call=call, params=params, **values)
            probe = replace(probe, function=name, source=source)
        probe, mode = replace(probe, source=hint + probe.source), MODES.get(check, OPTIMISED)
        return Experiment(call.builtin, self.variant, str(call), check, probe, mode, judge)

    def experiments(self) -> Iterator[Experiment]:
        builtin, variant, opcode = self.call.builtin, self.variant, self._opcode()
        if not opcode:
            return
        types = [builtin.returns, *(p.type for p in self.call.variables)]
        checks = [Stage.OPTIMISED]
        if any(ctype.is_pointer or ctype.element.code in ("Li", "ULi") for ctype in types):
            checks += _HOSTS
        if any(not (ctype.is_pointer or ctype.is_integer or ctype.is_void) for ctype in types):
            checks += _FLOAT_MODES
        yield from (self._experiment(c, "", partial(self._changed, c)) for c in checks)
        if instruction := instruction_of(builtin, variant, self.laboratory.encodings):
            judge = partial(wrong_value, instruction)
            rows = vectors(instruction)
            yield self._experiment(Stage.FOLDING, "folded", judge, rows=rows, unsigned=unsigned)
            if instruction.operation in ("add", "sub", "mul") and instruction.result.is_float:
                judge = partial(self._changed, Stage.FUSION)
                yield self._experiment(
                    Stage.FUSION, "fused", judge, operation=instruction.operation
                )
        has_result = bool(variant.lowering.results)
        if variant.has(Effect.CONVERGENT):
            part, judge_ = ("sunk", sunk) if has_result else ("threaded", _copied)
            yield self._experiment(Stage.CONVERGENCE, part, partial(judge_, opcode))
        if variant.has(Effect.VOLATILE) and not builtin.returns.is_void:
            yield self._experiment(Stage.VOLATILE, "twice", partial(_merged, opcode))
        if variant.has(Effect.SIDE_EFFECT) and has_result:
            yield self._experiment(Stage.SIDE_EFFECT, "unused", partial(_removed, opcode))
        if variant.has(Effect.BARRIER):
            yield self._experiment(Stage.BARRIER, "shared", partial(_forwarded, opcode))

    def _changed(self, check: Stage, ptx: str) -> Fault | None:
        opcode = self._opcode(MODES.get(check, OPTIMISED))
        if fault := wrong_instruction(opcode, ptx):
            # A move only copies bits, which the optimiser may do in any way.
            is_excused = mnemonic(opcode) == "mov" and not self.variant.has(Effect.VOLATILE)
            others = (line.split()[0] for line in instructions(ptx))
            if is_excused or any(self._means_the_same(opcode, other, check) for other in others):
                return None
            return fault
        is_traced = has_operand_order(self.variant) and self.variant.meaning.sources is not None
        if is_traced and check is not Stage.FUSION:
            return wrong_operands(self.variant, self.call.variables, opcode, ptx)
        return None

    def _means_the_same(self, opcode: str, other: str, check: Stage) -> bool:
        if check in _FLOAT_MODES and is_instruction(opcode, other.replace(".ftz", "")):
            return True  # The user asked for it.
        ours, theirs = (Instruction.parse(o, self.laboratory.encodings) for o in (opcode, other))
        return bool(ours and theirs and are_equivalent(ours, theirs))


def sunk(opcode: str, ptx: str) -> Fault | None:
    order = (s for s in statements(ptx) if is_branch(s) or is_instruction(opcode, s))
    if is_branch(first := next(order, "")) or not first:
        return Fault("a run by the whole warp", "by only the lanes that use its result", "bra")
    return None


def _copied(opcode: str, ptx: str) -> Fault | None:
    if len(found := own_instructions(opcode, ptx)) > 1:
        actual = "its own copy on each side of a branch"
        return Fault("one instruction for the whole warp", actual, found[0].split()[0])
    return None


def _merged(opcode: str, ptx: str) -> Fault | None:
    if len(found := own_instructions(opcode, ptx)) < 2:
        shows = found[0].split()[-1] if found else "ret"
        return Fault("an instruction for each of two calls", f"{len(found)} in all", shows)
    return None


def _removed(opcode: str, ptx: str) -> Fault | None:
    """`red` is `atom` with no result."""
    if own_instructions(opcode, re.sub(r"\bred(?=\.(?!popc|and\.pred|or\.pred))", "atom", ptx)):
        return None
    return Fault("the instruction, though its result is unused", "nothing", "ret")


def _forwarded(opcode: str, ptx: str) -> Fault | None:
    lines = statements(ptx)
    last = max((i for i, line in enumerate(lines) if is_instruction(opcode, line)), default=0)
    loads = [line for line in lines[last:] if re.match(r"ld\.(?!param)", line)]
    if len(loads) < 2:
        return Fault("a new read of memory after it", "a value from before it", "st.")
    return None
