"""Puts a call of any callee in a context, which is a `<%def>` of `probes/contexts.cu`.

A context is written once, in CUDA, around a `CallSite`. A builtin or a header function is then
simply called there. An intrinsic or an MLIR operation cannot be called from CUDA, so it takes two
more steps. Clang first compiles the context to IR around a call of an undefined function, which the
optimiser can neither move nor remove. That function is then defined to make the real call, and
marked `alwaysinline`, so that the optimiser sees the real call inside the context.

The few contexts that CUDA cannot express are in `probes/contexts.ll`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError
from nvptxgen.model.lowering import Param
from nvptxgen.model.probe import Language, Mode, Probe
from nvptxgen.model.release import Style
from nvptxgen.probe import ir
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.header_calls import HeaderCall, declaration, first_word
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.probe.ir_functions import declarations
from nvptxgen.render import render_part

CUDA_CONTEXTS = "probes/contexts.cu"
IR_CONTEXTS = "probes/contexts.ll"
_PLACEHOLDER = "probe_"
_PLACEHOLDER_ARGUMENTS = re.compile(r"double(?: \w+)* %arguments_(, )?")
_AROUND_AN_OPAQUE_CALL = Mode(front_end=("-std=c++14", "-O2"))


class Argument(NamedTuple):
    name: str
    declaration: str
    is_output: bool = False


@dataclass(frozen=True)
class CallSite:
    """A call in C++, in the pieces from which a context is built."""

    arguments: Sequence[Argument]
    call: str
    returns_value: bool
    locals: Sequence[str] = ()
    """Statements that give each output a local array, and copy each input array into one."""
    call_on_locals: str = ""
    first_output: str = ""
    """An expression for the call's first result, if that result is stored rather than returned."""

    @staticmethod
    def of(callee: Call | HeaderCall) -> "CallSite":
        if isinstance(callee, HeaderCall):
            return CallSite(
                [
                    Argument(p.name, declaration(p.type, p.name), p.is_output)
                    for p in callee.arguments
                ],
                callee.expression,
                bool(callee.overload.returns.size),
                [f"{type_.declaring(name)}[1];" for name, type_ in callee.outputs],
                first_output=first_word(callee.outputs[0][0]) if callee.outputs else "",
            )
        results = callee.variant.lowering.results if callee.variant else ()
        first = results[0].param if results else None
        return CallSite(
            [Argument(p.c_name, p.type.cxx(p.c_name), p.is_output) for p in callee.variables],
            str(callee),
            not callee.entry.returns.is_void,
            [line for param in callee.variables for line in _local_array(param)],
            callee.expression(_local_name),
            f"{first.c_name}[0]" if first else "",
        )

    @property
    def inputs(self) -> list[Argument]:
        return [each for each in self.arguments if not each.is_output]

    @property
    def has_result(self) -> bool:
        return self.returns_value or bool(self.first_output)

    @property
    def result(self) -> str:
        """An expression that makes the call after `locals`, and gives its first result."""
        call = self.call_on_locals or self.call
        return f"({call}, {self.first_output})" if self.first_output else call


def _local_name(param: Param) -> str:
    return f"held_{param.c_name}" if param.memory and not param.is_output else param.c_name


def _local_array(param: Param) -> list[str]:
    name, length = _local_name(param), param.memory.length if param.memory else 1
    array = f"{param.type.pointee.cxx(name)}[{length}]"
    if param.is_output:
        return [f"{array} = {{}};" if param.is_updated else f"{array};"]
    if param.memory:
        return [f"{array};", f"__builtin_memcpy({name}, {param.c_name}, sizeof {name});"]
    return []


def cuda_probe(callee: Call | HeaderCall, context: str, **values: Any) -> Probe:
    """The probe of a call in a context, or of a plain call if `context` is empty."""
    probe = callee.probe()
    if context:
        name, site = f"{context}_{callee.function}", CallSite.of(callee)
        source = render_part(CUDA_CONTEXTS, context, name=name, site=site, call=callee, **values)
        probe = replace(probe, function=name, source=source)
    if isinstance(callee, Call) and callee.variant:
        # A back-end abort names the intrinsic. This comment in the probe's source lets `steps.py`
        # find the probes that use that intrinsic.
        return replace(probe, source=f"// @{callee.variant.intrinsic}(\n{probe.source}")
    return probe


@dataclass(frozen=True)
class IrCall:
    """A call in LLVM IR, on the values `%arg0`, `%arg1` and so on."""

    function: str
    """The base name of this call's probes, which is unique within a batch."""
    types: Sequence[str]
    call: str
    returns: str
    first_result: CType | None
    prelude: tuple[str, ...]
    typed_pointers: bool = False
    definition: str = ""
    """The definition of `@operation_`, if `call` goes through that function (see `through`)."""

    @staticmethod
    def of(case: IrCase, style: Style) -> "IrCall":
        typed = style.typed_pointers
        values = {register.name: f"%arg{index}" for index, register in enumerate(case.inputs)}
        for register in (each for each in case.arguments if each.is_constant):
            values[register.name] = ir.constant(register.type, case.constants[register.name])
        operands = [f"{r.type.ir(typed_pointers=typed)} {values[r.name]}" for r in case.arguments]
        returns = case.variant.lowering.result_type(typed_pointers=typed)
        return IrCall(
            case.function,
            [register.type.ir(typed_pointers=typed) for register in case.inputs],
            ir.operation(case.variant, style, operands, f"{returns} "),
            returns,
            case.results[0].type if case.results else None,
            declarations(case, style),
            typed,
        )

    def through(self, function: str, definition: str, declared: tuple[str, ...]) -> "IrCall":
        """The same call, made by an IR function that takes the same arguments."""
        returns, _, rest = definition.removeprefix("define ").partition(f" @{function}(")
        inlined = rest.replace(") {", ") alwaysinline {", 1)
        return replace(
            self,
            function=function,
            call=f"call {returns} @operation_({', '.join(self.parameters)})",
            returns=returns,
            prelude=declared,
            definition=f"define internal {returns} @operation_({inlined}",
        )

    @property
    def parameters(self) -> list[str]:
        return [f"{type_} %arg{index}" for index, type_ in enumerate(self.types)]

    def probe(self, context: str = "", **values: Any) -> Probe:
        """The call in a context of `probes/contexts.ll`, or a plain call if `context` is empty."""
        name = f"{context or 'plain'}_{self.function}"
        source = render_part(IR_CONTEXTS, context or "plain", name=name, site=self, **values)
        return Probe(name, source, self.prelude, language=Language.IR)


class IrContexts:
    """The CUDA contexts as IR, each compiled once and then reused for every callee."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = replace(pipeline, mode=_AROUND_AN_OPAQUE_CALL)
        self._compiled = cache(self._compile)

    def probe(self, call: IrCall, context: str) -> Probe:
        name, parameters = f"{context}_{call.function}", ", ".join(call.parameters)
        text = self._compiled(context, bool(call.first_result)).replace(_PLACEHOLDER, name)
        text = _PLACEHOLDER_ARGUMENTS.sub(lambda m: parameters and parameters + (m[1] or ""), text)
        callee = render_part(IR_CONTEXTS, "inlined", name=f"{name}_callee", site=call)
        callee = (callee + call.definition).replace("@operation_(", f"@{name}_operation(")
        # Inlining a callee that lacks `mustprogress` would remove that attribute from the caller,
        # and so from the context's loops.
        if "mustprogress" in text:
            callee = callee.replace(" alwaysinline ", " alwaysinline mustprogress ")
        text += callee
        return Probe(name, text, call.prelude, language=Language.IR)

    def _compile(self, context: str, has_result: bool) -> str:
        callee, returns = f"{_PLACEHOLDER}_callee", "int" if has_result else "void"
        site = CallSite(
            [Argument("arguments_", "double arguments_")], f"{callee}(arguments_)", has_result
        )
        declaration = f'extern "C" __attribute__((device)) {returns} {callee}(double);\n'
        source = render_part(CUDA_CONTEXTS, context, name=_PLACEHOLDER, site=site)
        seen = self._pipeline.to_ir([Probe(_PLACEHOLDER, source, (declaration,))])[_PLACEHOLDER]
        if not seen.module:
            clang = self._pipeline.tools.clang.path
            raise UserError(f"{clang} cannot compile a call of a plain function: {seen.message}")
        return seen.module.portable(_PLACEHOLDER)
