"""Compares what clang and nvcc make of a kernel's attributes, such as `__cluster_dims__`.

An attribute is not a call, so there is nothing to run. An attribute of the kernel becomes
directives between the `.entry` and its body, and the two compilers must write the same ones. An
attribute of a parameter decides which state space the parameter's address is in, which shows in the
`cvta` that makes the address generic.
"""

import re
from collections.abc import Sequence

from nvptxgen.judge.checks import OPTIMISED
from nvptxgen.judge.experiments import Trial
from nvptxgen.judge.header_experiments import NVCC_REFUSES
from nvptxgen.judge.results import Fault, Result
from nvptxgen.model.header_rules import AttributeUse
from nvptxgen.model.overload import Overload
from nvptxgen.model.probe import CompiledTo, Probe
from nvptxgen.model.signature import VOID
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.probe.header_calls import HeaderCall
from nvptxgen.probe.sdk_compilers import Clang, Nvcc
from nvptxgen.probe.steps import Observation

_DECLARED_IN = "host_defines.h"
_DIRECTIVE = re.compile(r"(\.[a-z]\w*)([0-9,\s]*)")
_TO_GENERIC = re.compile(r"\bcvta\.(?!to\b)\w+")


def attribute_trials(clang: Clang, nvcc: Nvcc, uses: Sequence[AttributeUse]) -> list[Trial]:
    probes = [_probe(use, f"kernel_{number}") for number, use in enumerate(uses)]
    expected = nvcc.observe(OPTIMISED, CompiledTo.PTX, probes)
    taken = [probe for probe in probes if not expected[probe.function].failed]
    seen = clang.observe(OPTIMISED, CompiledTo.PTX, taken)
    trials = []
    for use, probe in zip(uses, probes, strict=True):
        result = Result(Stage.FRONT_END, None, NVCC_REFUSES, False)
        if observation := seen.get(probe.function):
            result = _judged(expected[probe.function], observation)
        callee = HeaderCall(Overload(use.name, VOID, (), _DECLARED_IN, use.text), ())
        trial = Trial(callee, use.text, clang.target, probe, result)
        if observation and result.fault:
            reproducer = clang.reproducer(OPTIMISED, CompiledTo.PTX, probe, observation)
            both = reproducer.then("The same from nvcc:", [nvcc.command()])
            trial = trial.failed(result.fault, both)
        trials.append(trial)
    return trials


def _probe(use: AttributeUse, name: str) -> Probe:
    if use.is_on_a_parameter:
        kernel = f"{name}(const {use.text} value, const void **out) {{ *out = &value; }}"
    else:
        kernel = f"{use.text} {name}(int *out) {{ *out = 1; }}"
    return Probe(name, f'extern "C" __global__ void {kernel}\n')


def _judged(expected: Observation, seen: Observation) -> Result:
    if seen.failed:
        return Result(seen.failed, Fault.stopped("code", seen.message))
    wanted, found = _marks(expected.ptx), _marks(seen.ptx)
    if not wanted:
        return Result(Stage.BACK_END, unjudged="it leaves no mark in nvcc's PTX to compare")
    if wanted == found:
        return Result(Stage.BACK_END)
    lost, gained = wanted - found, found - wanted
    if not gained:  # Omit the numbers, so that all uses of a dropped attribute are one finding.
        lost = {mark.partition(" ")[0] for mark in lost}
    one, other = (" and ".join(sorted(marks)) or "no directive" for marks in (lost, gained))
    shows = min(gained, default=".entry").partition(" ")[0]
    return Result(Stage.BACK_END, Fault(Cause.OTHER_INSTRUCTION, one, other, shows=shows))


def _marks(ptx: str) -> set[str]:
    """A kernel's directives, and the conversions with which it makes a generic address."""
    head, _, body = ptx.partition("{")
    marks = set(_TO_GENERIC.findall(body))
    for name, operands in _DIRECTIVE.findall(head.rpartition(")")[2]):
        # A dimension that is left out is 1.
        numbers = re.sub(r"(, 1)+$", "", ", ".join(re.findall(r"[0-9]+", operands)))
        marks.add(f"{name} {numbers}".rstrip())
    return marks
