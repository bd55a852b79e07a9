"""Judges of clang's front end, whose `code` is LLVM IR instead of PTX."""

import re

from nvptxgen.judge.judge import Judge
from nvptxgen.judge.reference import Reference
from nvptxgen.judge.results import Fault, NotApplicable
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.stages import Cause
from nvptxgen.probe.code import Code
from nvptxgen.ptx.lanes import uniform
from nvptxgen.ptx.special_registers import special_register_value

_DECLARATION = re.compile(r"^declare .*@(llvm\.nvvm\.[\w.]+)\(.*", re.MULTILINE)
_CONSTANT_RESULT = re.compile(r"^  ret i[0-9]+ (-?[0-9]+|true|false)$", re.MULTILINE)


def not_convergent(_: Judge, reference: SpecReference, code: Code) -> Fault | None:
    """Finds an intrinsic whose declaration, as LLVM prints it, lacks `convergent`."""
    declarations = list(_DECLARATION.finditer(code.text))
    if not declarations:
        raise NotApplicable("it calls no NVVM intrinsic")
    if any(re.search(r"\bconvergent\b", declaration[0]) for declaration in declarations):
        return None
    name = declarations[0][1]
    return Fault(
        Cause.NOT_CONVERGENT,
        "a convergent intrinsic",
        f"{name}, which is not convergent",
        shows=name,
    )


def decided_early(_: Judge, reference: SpecReference, code: Code) -> Fault | None:
    """Finds a call that was folded to a constant although no SM was set.

    IR that is compiled with no SM must work on any chip. So a constant is allowed only for a
    special register that always has that value, such as the warp size.
    """
    if not (constant := _CONSTANT_RESULT.search(code.text)):
        return None
    values = [special_register_value(name, 0) for name in reference.wanted.registers]
    if constant[1].isdecimal() and values == [uniform(int(constant[1]))]:
        return None
    result = constant[0].strip()
    return Fault(Cause.VALUE, "a call that stays until the chip is known", result, result, result)


def compiles(_: Judge, reference: Reference, code: Code) -> None:
    """Finds no fault, for probes such as a `static_assert` that pass just by compiling."""
