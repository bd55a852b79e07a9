"""A reference that is a whole PTX function: nvcc's, another clang's, or one from the spec.

No table lists the effects of such a callee, so they are inferred from a run of the reference: a
callee that logs a fence is a barrier, one that shuffles is convergent, and so on.

The two compilers may use different instructions for the callee. So to find the callee's
instructions within a context, this module looks for those that the compiler being judged wrote for
a plain call.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_

from nvptxgen.judge.evaluator import is_fusable
from nvptxgen.judge.ideal_floats import is_approximate
from nvptxgen.judge.inputs import Inputs
from nvptxgen.judge.log import Sort, sort_of
from nvptxgen.judge.reference import Reference, Tolerance, access_to_changing_memory
from nvptxgen.judge.results import Fault, NotJudged
from nvptxgen.judge.runs import Run
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.signature import Parameter, Signature
from nvptxgen.model.stages import Cause
from nvptxgen.model.variant import Effect
from nvptxgen.probe.code import Code
from nvptxgen.ptx.errors import RunTooLong
from nvptxgen.ptx.instruction import Access, Instruction
from nvptxgen.ptx.isa import packaged_isa
from nvptxgen.ptx.lanes import truncated
from nvptxgen.ptx.machine import FloatUnit
from nvptxgen.ptx.module import Module
from nvptxgen.ptx.opcode import SPACES, Opcode
from nvptxgen.ptx.special_registers import special_register_value
from nvptxgen.verdict import Excuse

_OF_ATOMICS = ("global", "shared")
_FETCHES = ("tex", "tld4")


@dataclass(frozen=True, eq=False)
class CompiledReference(Reference):
    code: Code
    own_code: Code
    """The plain call as the compiler that is being judged wrote it."""
    declared: Signature
    inputs: Sequence[Inputs]
    allowed: Tolerance
    float_unit: FloatUnit | None = None
    stated_spaces: tuple[str, ...] = ()
    """The address spaces that the pointer may point into, if known without reading the code."""

    def __str__(self) -> str:
        return " and ".join(sorted(self._own_work)) or "its code"

    @property
    def signature(self) -> Signature:
        return self.declared

    @property
    def tolerance(self) -> Tolerance:
        return self.allowed

    @property
    def for_its_own_compiler(self) -> "CompiledReference":
        """The reference by which to judge the reference compiler's code in a context."""
        return replace(self, own_code=self.code)

    def input_sets(self, encodings: Mapping[str, Encoding] | None = None) -> Iterator[Inputs]:
        return iter(self.inputs)

    def expected(self, code: Code, inputs: Inputs, float_unit: FloatUnit | None) -> Run:
        if inputs is self.inputs[0] and float_unit is self.float_unit:
            return self._first_run
        return self._run_of_the_reference(inputs, float_unit)

    @cached_property
    def _first_run(self) -> Run:
        return self._run_of_the_reference(self.inputs[0], self.float_unit)

    def _run_of_the_reference(self, inputs: Inputs, float_unit: FloatUnit | None) -> Run:
        try:
            return self.actual(self.code, inputs, float_unit)
        except RunTooLong as error:  # The function itself is too long, whoever compiles it.
            raise NotJudged(str(error), Excuse.OUT_OF_SCOPE) from None

    def actual(self, code: Code, inputs: Inputs, float_unit: FloatUnit | None) -> Run:
        return self._called(Run.start(code, inputs, float_unit), inputs)

    def _called(self, run: Run, inputs: Inputs) -> Run:
        # A probe that stores its result has one more parameter: the address to store it at.
        stores_result = len(run.function.params) > len(inputs.passed)
        results = run.call([*inputs.passed, inputs.spare(0)] if stores_result else inputs.passed)
        run.result = truncated(results[0], 8 * self.declared.returns.size) if results else None
        return run

    @cached_property
    def _opcodes(self) -> set[Opcode]:
        """The opcodes with an effect that the reference executes."""
        return {event.opcode for event in self._first_run.log if _has_effect(event.opcode)}

    @cached_property
    def effects(self) -> Set[Effect] | None:
        if self._first_run.warp.exited:
            return None  # No code runs after the call, so no context can show anything.
        sorts = set(map(sort_of, self._opcodes))
        has_barrier = any(each.mnemonic == "barrier" for each in self._opcodes)
        must_repeat = not all(map(_may_be_merged, self._opcodes))
        holds = {
            Effect.VOLATILE: must_repeat or _changing_registers(self.code.module),
            Effect.SIDE_EFFECT: Access.WRITES in self._logged_access,
            Effect.BARRIER: Sort.FENCE in sorts or has_barrier,
            Effect.CONVERGENT: any(map(runs_as_a_group, self._opcodes)),
        }
        return {effect for effect, is_so in holds.items() if is_so}

    @property
    def _logged_access(self) -> Access:
        return reduce(or_, map(_access_of, self._opcodes), Access.NONE)

    @property
    def access(self) -> Access:
        pointers = (each.type for each in self.declared.parameters if each.type.pointee)
        may_store = any("const " not in each.spelling for each in pointers)
        return self._logged_access | Access.WRITES if may_store else self._logged_access

    @property
    def has_result(self) -> bool:
        outputs = (each.is_output for each in self.declared.parameters)
        return bool(self.declared.returns.size) or any(outputs)

    @cached_property
    def pointer(self) -> Parameter | None:
        addresses = {event.operands[0] for event in self._first_run.log if event.operands}
        generic = (
            p for p in self.declared.parameters if p.type.pointee and not p.type.address_space
        )
        return next((p for p in generic if self.inputs[0].arguments[p.name] in addresses), None)

    @property
    def points_to(self) -> tuple[str, ...]:
        is_atomic = any(sort_of(each) is Sort.ATOMIC for each in self._opcodes)
        return self.stated_spaces or (_OF_ATOMICS if is_atomic else ())

    @cached_property
    def _own_work(self) -> set[str]:
        log = self.actual(self.own_code, self.inputs[0], self.float_unit).log
        return {_work(event.opcode) for event in log} | _changing_registers(self.own_code.module)

    def own_instructions(self, module: Module) -> list[Instruction]:
        work = self._own_work
        return [i for i in module.instructions if _work(i.opcode) in work or i.names & work]

    @cached_property
    def executions(self) -> int:
        run = Run.start(self.own_code, self.inputs[0], self.float_unit)
        run.watch(self.own_instructions(run.warp.module))
        return max(self._called(run, self.inputs[0]).executions, 1)

    def wrong_instruction(self, code: Code) -> Fault | None:
        """Finds an approximate or fusable instruction where the reference has an exact one.

        Runs cannot show this, since the interpreter rounds approximations correctly and never fuses
        instructions.
        """
        ours, theirs = ({i.opcode for i in each.module.instructions} for each in (self.code, code))
        for opcode in sorted(theirs, key=str):
            twins = {o for o in ours if (o.mnemonic, o.types) == (opcode.mnemonic, opcode.types)}
            approximates = is_approximate(opcode) and not any(map(is_approximate, twins))
            may_fuse = is_fusable(opcode) and twins and not any(map(is_fusable, twins))
            if approximates or (may_fuse and opcode.types[0][0] == "f"):
                expected = min(map(str, twins), default="a correctly rounded result")
                return Fault(Cause.OTHER_INSTRUCTION, expected, str(opcode), shows=str(opcode))
        return None


def runs_as_a_group(opcode: Opcode) -> bool:
    """Whether lanes that reach an instruction together must run it together."""
    return Effect.CONVERGENT in packaged_isa().behaviour(opcode).effects


def _has_effect(opcode: Opcode) -> bool:
    """Whether a logged opcode has an effect that limits the optimiser.

    Textures and the memory that `.nc` loads are constant during a kernel, so reading them is not an
    effect.
    """
    is_read_only = opcode.mnemonic in _FETCHES or "nc" in opcode.modifiers
    return runs_as_a_group(opcode) or (sort_of(opcode) is not Sort.OPAQUE and not is_read_only)


def _may_be_merged(opcode: Opcode) -> bool:
    """Whether two executions in a row may be merged, as with a shuffle or a matrix load."""
    if sort_of(opcode) in (Sort.COLLECTIVE, Sort.OPAQUE):
        return True
    return runs_as_a_group(opcode) and _access_of(opcode) is Access.READS


def _access_of(opcode: Opcode) -> Access:
    is_atomic = sort_of(opcode) is Sort.ATOMIC
    return Access.BOTH if is_atomic else access_to_changing_memory(Instruction(opcode))


def _work(opcode: Opcode) -> str:
    """A name for an opcode's operation, without the modifiers that a context may change."""
    match sort_of(opcode):
        case Sort.ATOMIC:
            return "atom"
        case Sort.FENCE:
            return "fence"
        case Sort.HINTED | Sort.ORDERED:
            plain = opcode.canonical
            return str(plain.without(*plain.types, *SPACES, f"v{opcode.vector}"))
    return opcode.canonical.mnemonic


def _changing_registers(module: Module) -> set[str]:
    """The special registers in the code whose value changes with each read, such as the clock."""
    names = {name for each in module.instructions for name in each.names if name[0] == "%"}
    return {n for n in names if special_register_value(n, 0) != special_register_value(n, 1)}
