"""Tests of llc for new intrinsics, with the CHECK lines that update_llc_test_checks.py would write.

That script copies llc's whole output for each function, but no llc has the intrinsic until the tree
is rebuilt. So this module predicts the output. Each test function is kept so simple that the back
end has no choice to make: the function loads each parameter in turn, runs the one instruction, and
returns or stores the results. Registers are numbered by class, in the order in which they are first
written.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import ne
from typing import NamedTuple

from nvptxgen.emit.back_end.idioms import Idioms
from nvptxgen.emit.back_end.usage import TEMPLATE
from nvptxgen.model.ctype import CType
from nvptxgen.model.lowering import Register
from nvptxgen.model.new_intrinsic import NewIntrinsic
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Target
from nvptxgen.model.variant import RESULT, Variant
from nvptxgen.probe import ir
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.render import render_part

# The prefix of each class of register by its width, in the order in which llc declares them.
_PREFIXES = {1: "p", 16: "rs", 32: "r", 64: "rd"}
_OUT = "out.ptr"


class LlcTest(NamedTuple):
    function: str
    signature: str
    """What follows `define`."""
    output: list[str]
    """The lines that llc prints after the function's opening brace."""
    body: list[str]


def _bits(ctype: CType) -> int:
    return 1 if ctype.is_bool else 8 * ctype.size


class _Output:
    """The PTX of one function, as it is being written."""

    def __init__(self, function: str) -> None:
        self._function = function
        self._counts = Counter[int]()
        self.code: list[str] = []

    def new(self, bits: int) -> str:
        self._counts[bits] += 1
        return f"%{_PREFIXES[bits]}{self._counts[bits]}"

    def add(self, opcode: str, bits: int, *sources: str) -> str:
        register = self.new(bits)
        self.code.append(f"{opcode} {', '.join([register, *sources])};")
        return register

    def load(self, position: int, bits: int) -> str:
        place = f"[{self._function}_param_{position}]"
        if bits > 1:
            return self.add(f"ld.param.b{bits}", bits, place)
        masked = self.add("and.b16", 16, self.add("ld.param.b8", 16, place), "1")
        return self.add("setp.ne.b16", 1, masked, "0")

    def rename(self, old: str, new: str) -> None:
        """Rename a register, since llc loads a tied operand straight into the result's register."""
        self.code = [re.sub(rf"{old}\b", new, line) for line in self.code]

    def give_back(self, register: str, ctype: CType) -> None:
        bits = _bits(ctype)
        if ctype.is_bool:
            register, bits = self.add("selp.b32", 32, "-1", "0", register), 32
        elif ctype.is_integer and bits < 32:
            register, bits = self.add("cvt.u32.u16", 32, register), 32
        self.code.append(f"st.param.b{bits} [func_retval0], {register};")

    def store(self, pointer: str, register: str, ctype: CType) -> None:
        if ctype.is_bool:
            register = self.add("selp.b16", 16, "1", "0", register)
        self.code.append(f"st.volatile.b{8 * ctype.size} [{pointer}], {register};")

    @property
    def lines(self) -> list[str]:
        declared = [
            f"  .reg .{'pred' if bits == 1 else f'b{bits}'} %{prefix}<{self._counts[bits] + 1}>;"
            for bits, prefix in _PREFIXES.items()
            if self._counts[bits]
        ]
        return [*(declared or [""]), "", "// %bb.0:", *(f"  {x}" for x in (*self.code, "ret;"))]


def _instruction(intrinsic: NewIntrinsic, registers: Sequence[tuple[Register, str]]) -> str:
    """The instruction's PTX, with the given register or constant for each operand.

    If an operand is listed twice, as a tied operand is, its first text is used.
    """
    operands: dict[str, dict[int, str]] = {}
    for register, text in registers:
        name = f"${register.param.name}" if register.param else RESULT
        operands.setdefault(name, {}).setdefault(register.element, text)
    text = f"{intrinsic.operation.instruction};"
    return re.sub(r"\$\w+", lambda name: ", ".join(operands[name[0]].values()), text)


def llc_test(intrinsic: NewIntrinsic, variant: Variant) -> LlcTest:
    case = IrCase(intrinsic.entry, variant)
    results, output = case.results, _Output(case.function)
    # The back end materialises predicate operands first, from the last to the first. The parameters
    # are declared in that order, so that llc loads them in turn.
    predicates = [each for each in reversed(case.inputs) if each.type.is_bool]
    params = [*predicates, *(each for each in case.inputs if not each.type.is_bool)]
    values = {each: output.load(index, _bits(each.type)) for index, each in enumerate(params)}
    written = [(each, output.new(_bits(each.type))) for each in results]
    for each, register in written:
        for tied in (r for r in params if (r.param, r.element) == (each.param, each.element)):
            output.rename(values[tied], register)
    constants = {
        r: ir.constant(r.type, case.constants[r.name]) for r in case.arguments if r.is_constant
    }
    output.code.append(_instruction(intrinsic, [*written, *values.items(), *constants.items()]))

    returned = variant.lowering.result_type()
    arguments = (f"{r.type.ir()} {constants.get(r, f'%{r.name}')}" for r in case.arguments)
    call = f"call {returned} @{intrinsic.mangled_name}({', '.join(arguments)})"
    declared = [f"{each.type.ir()} %{each.name}" for each in params]
    if len(results) == 1:
        output.give_back(written[0][1], results[0].type)
        body = [f"%ret.val = {call}", f"ret {returned} %ret.val"]
    elif results:
        pointer, body = output.load(len(params), 64), [f"%ret.val = {call}"]
        for index, (each, register) in enumerate(written):
            output.store(pointer, register, each.type)
            body.append(f"%val.{index} = extractvalue {returned} %ret.val, {index}")
            body.append(f"store volatile {each.type.ir()} %val.{index}, ptr %{_OUT}")
        returned, declared, body = "void", [*declared, f"ptr %{_OUT}"], [*body, "ret void"]
    else:
        body = [call, "ret void"]
    signature = f"{returned} @{case.function}({', '.join(declared)})"
    return LlcTest(case.function, signature, output.lines, body)


def _tested_variants(intrinsic: NewIntrinsic) -> Iterator[Variant]:
    """The first variant, and each variant that differs from it in one constant.

    The back end only prints the constants, so their combinations need no test.
    """
    first = intrinsic.variants[0].constants
    return (each for each in intrinsic.variants if sum(map(ne, first, each.constants)) <= 1)


def _is_for_any_sm(target: Target, release: Release) -> bool:
    """Whether a test leaves out ptxas's `-arch` option, so that lit chooses the SM.

    That is done for the back end's oldest SM, which no current ptxas supports.
    """
    return target.sm == release.back_end_targets.sms[0]


def _ptxas_features(target: Target, release: Release, idioms: Idioms) -> str:
    """The lit feature expression that holds if the installed ptxas supports the target."""
    if idioms.lit_knows_targets:
        isa = f"ptxas-isa-{target.ptx.dotted}"
        return isa if _is_for_any_sm(target, release) else f"ptxas-{target.sm} && {isa}"
    having = (cuda for cuda, newest in release.cuda_releases.items() if newest >= target.ptx)
    return f"ptxas-{first}" if (first := min(having, default=None)) else "ptxas"


def llc_tests_of(
    intrinsics: Sequence[NewIntrinsic], release: Release, idioms: Idioms
) -> dict[Target, str]:
    """The text of each test file, by target.

    Each variant is tested on the oldest target that supports it.
    """
    tests: dict[Target, list[LlcTest]] = {}
    for intrinsic in intrinsics:
        for variant in _tested_variants(intrinsic):
            if target := (variant.isa_gate & release.back_end_targets).lowest():
                tests.setdefault(target, []).append(llc_test(intrinsic, variant))
    return {
        target: render_part(
            TEMPLATE,
            "llc_test",
            llc=f"llc < %s -mtriple=nvptx64 -mcpu={target.sm} -mattr=+{target.ptx}",
            features=_ptxas_features(target, release, idioms),
            arch="" if _is_for_any_sm(target, release) else f" -arch={target.sm}",
            tests=tests[target],
        )
        for target in sorted(tests)
    }
