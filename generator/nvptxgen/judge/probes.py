"""The source of the function in which a check tries a call: CUDA, or IR for an intrinsic."""

from dataclasses import replace

from nvptxgen.judge import contexts, isa_types
from nvptxgen.judge.folding import evaluator_of, unsigned
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.subject import Subject
from nvptxgen.judge.vectors import vectors
from nvptxgen.model.ctype import CType
from nvptxgen.model.probe import Language, Probe
from nvptxgen.model.release import Style
from nvptxgen.probe import ir
from nvptxgen.probe.calls import Call
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.probe.ir_functions import declarations
from nvptxgen.render import render_part

CUDA_PROBES = "probes/meaning.cu"
_IR_PROBES = "probes/intrinsic.ll"


def cuda_probe(judge: Judge, subject: Subject, call: Call, part: str) -> Probe:
    probe = call.probe()
    if part:
        name, pointer = f"{part}_{call.function}", contexts.generic_pointer(subject)
        evaluator = evaluator_of(call.entry, subject.variant, judge.encodings)
        source = render_part(
            CUDA_PROBES,
            part,
            name=name,
            call=call,
            pointer=pointer and pointer.param,
            rows=evaluator and vectors(evaluator),
            operation=subject.wanted.mnemonic,
            unsigned=unsigned,
            subject=subject,
            isa=isa_types,
        )
        prelude = (*probe.prelude, render_part(CUDA_PROBES, "variables"))
        probe = replace(
            probe, function=name, source=source, prelude=prelude if pointer else probe.prelude
        )
    # The pipeline finds the function that stopped the back end by its intrinsic.
    return replace(probe, source=f"// @{subject.variant.intrinsic}(\n{probe.source}")


def ir_probe(subject: Subject, case: IrCase, part: str, style: Style) -> Probe:
    def typed(ctype: CType) -> str:
        return ctype.ir(typed_pointers=style.typed_pointers)

    def pointer_to(type_: str, space: str = "") -> str:
        return f"{type_}{space}*" if style.typed_pointers else f"ptr{space}"

    values = {register.name: f"%{register.name}" for register in case.inputs}
    values |= {
        r.name: ir.constant(r.type, case.constants[r.name]) for r in case.arguments if r.is_constant
    }
    operands = [f"{typed(register.type)} {values[register.name]}" for register in case.arguments]
    returns = case.variant.lowering.result_type(typed_pointers=style.typed_pointers)
    name = f"{part}_{case.function}"
    source = render_part(
        _IR_PROBES,
        part,
        name=name,
        params=[f"{typed(r.type)} %{r.name}" for r in case.inputs],
        handles=[r.name for r in case.inputs[: len(contexts.handles(subject))]],
        call=ir.operation(case.variant, style, operands, f"{returns} "),
        returns=returns,
        first=typed(case.results[0].type) if case.results else None,
        pointer_to=pointer_to,
    )
    return Probe(name, source, declarations(case, style), language=Language.IR)
