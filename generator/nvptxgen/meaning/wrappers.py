"""Experiments on the functions of clang's CUDA header that stand for one warp-wide builtin."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from nvptxgen.emit.calls import Call
from nvptxgen.emit.render import render_part
from nvptxgen.meaning.experiments import Experiment, Trial, compiled
from nvptxgen.meaning.instruction import Fault, wrong_instruction, wrong_operands
from nvptxgen.meaning.optimiser import OPTIMISED, TEMPLATE
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.gate import Gate
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.dataflow import flow
from nvptxgen.toolchain.tools import Tools

# The header includes this file of the SDK, and uses nothing from it.
_EMPTY_SDK_HEADER = ("-I/", "-remap-file", f"/crt/sm_70_rt.hpp;{os.devnull}")


def by_target(wrappers: Iterable[Builtin], targets: Gate) -> dict[Target, list[Builtin]]:
    """The older the target, the less of the SDK the header needs."""
    found: dict[Target, list[Builtin]] = {}
    for wrapper in wrappers:
        if target := (wrapper.isa_gate & targets).lowest():
            found.setdefault(target, []).append(wrapper)
    return found


def wrapper_trials(tools: Tools, target: Target, wrappers: Iterable[Builtin]) -> list[Trial]:
    return list(compiled(tools, target, _experiments(tools, wrappers)))


def _experiments(tools: Tools, wrappers: Iterable[Builtin]) -> Iterator[Experiment]:
    header = render_part(TEMPLATE, "cuda_header")
    flags = (*OPTIMISED.front_end, f"-I{tools.clang.headers}", *_EMPTY_SDK_HEADER)
    mode = replace(OPTIMISED, front_end=flags)
    for number, wrapper in enumerate(wrappers):
        call = Call.each(wrapper)[0]
        probe, name = call.probe(), f"{call.function}_{number}"
        source = probe.source.replace(call.function, name)
        probe = replace(probe, function=name, source=source, prelude=(*probe.prelude, header))
        variant, judge = wrapper.variants[0], partial(_wrong_code, wrapper)
        yield Experiment(wrapper, variant, wrapper.signature, Stage.WRAPPER, probe, mode, judge)


def _wrong_code(wrapper: Builtin, ptx: str) -> Fault | None:
    variant = wrapper.variants[0]
    opcode = variant.opcode or ""
    fault = wrong_instruction(opcode, ptx)
    if fault or variant.meaning.sources is None:
        return fault
    values = (value for operands in flow(ptx, opcode).operands for value in operands)
    reached = {(byte.parameter, byte.offset) for value in values for byte in value}
    for index, param in enumerate(wrapper.params):
        is_wide = not param.is_output and re.search(rf"\.b64 \w+_param_{index}\b", ptx)
        if is_wide and not {(index, 0), (index, 4)} <= reached:
            return Fault(f"{opcode} on each half of {param.name}", "on one half", opcode)
    return wrong_operands(variant, wrapper.params, opcode, ptx)
