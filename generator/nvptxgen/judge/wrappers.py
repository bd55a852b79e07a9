"""Experiments on the functions of clang's CUDA header that stand for one warp-wide builtin."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from nvptxgen.judge.checks import BY_STAGE, OPTIMISED
from nvptxgen.judge.experiments import Experiment, Trial
from nvptxgen.judge.spec_experiments import Checker
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.builtin import Wrapper
from nvptxgen.model.gate import Gate
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.contexts import CUDA_CONTEXTS
from nvptxgen.render import render_part

# Clang's header includes this file of the SDK but uses nothing from it, so an empty file stands in.
_EMPTY_SDK_HEADER = ("-I/", "-remap-file", f"/crt/sm_70_rt.hpp;{os.devnull}")


def by_target(wrappers: Iterable[Wrapper], targets: Gate) -> dict[Target, list[Wrapper]]:
    """Groups the wrappers by their oldest target, where the header needs the least from the SDK."""
    found: dict[Target, list[Wrapper]] = {}
    for wrapper in wrappers:
        if target := (wrapper.isa_gate & targets).lowest():
            found.setdefault(target, []).append(wrapper)
    return found


def wrapper_trials(
    checker: Checker, model: Model, target: Target, wrappers: Sequence[Wrapper]
) -> list[Trial]:
    return checker.conduct(target, wrapper_experiments(checker, model, target, wrappers))


def wrapper_experiments(
    checker: Checker, model: Model, target: Target, wrappers: Sequence[Wrapper]
) -> list[Experiment]:
    header = render_part(CUDA_CONTEXTS, "cuda_header")
    flags = (*OPTIMISED.front_end, f"-I{checker.tools.clang.headers}", *_EMPTY_SDK_HEADER)
    check = replace(BY_STAGE[Stage.WRAPPER], mode=replace(OPTIMISED, front_end=flags))
    is_partial = Stage.WRAPPER in model.unstated_checks
    experiments = []
    for wrapper in wrappers:
        number = model.wrappers.index(wrapper)
        call = Call.each(wrapper)[0]
        probe, name = call.probe(), f"{call.function}_{number}"
        source = probe.source.replace(call.function, name)
        probe = replace(probe, function=name, source=source, prelude=(*probe.prelude, header))
        reference = SpecReference.of(call, target, checker.widths(OPTIMISED))
        reference = replace(reference, is_partial=is_partial)
        experiments.append(Experiment(call, check, reference, probe, wrapper.signature))
    return experiments
