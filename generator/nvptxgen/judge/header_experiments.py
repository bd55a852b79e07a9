"""Chooses the experiments that compare a batch of header functions in clang with nvcc.

Both compilers compile a plain call, and nvcc's code is the reference. A function that behaves the
same in both then goes through the contexts that its effects call for. A fault in a context counts
only if nvcc's code for that context has no fault, since CUDA programs are written for nvcc.
"""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from nvptxgen.judge.checks import OPTIMISED, Callees
from nvptxgen.judge.comparison import SLOW_BUT_RIGHT
from nvptxgen.judge.compiled_reference import CompiledReference
from nvptxgen.judge.experiments import (
    Experiment,
    Trial,
    conduct,
    cuda_experiments,
    judged,
    observed,
)
from nvptxgen.judge.inputs import WHEN_LANES_AGREE, InputKind, Inputs, inputs_for
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.reference import Floats, LogRule, Tolerance
from nvptxgen.judge.results import Fault, Result
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.overload import Overload
from nvptxgen.model.probe import CompiledTo, Probe
from nvptxgen.model.signature import Element, Signature, Values
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.probe.code import Code
from nvptxgen.probe.header_calls import HeaderCall
from nvptxgen.probe.reproducer import Reproducer
from nvptxgen.probe.sdk_compilers import CONVERSION_WARNINGS, Clang, FailsOnAnEmptyFile, Nvcc
from nvptxgen.probe.steps import Observation
from nvptxgen.verdict import Excuse

NVCC_REFUSES = "nvcc does not compile it on this target"
# One run makes 32 calls, one in each lane. Short code is cheap to run, so it gets more runs.
_FEW_RUNS = (InputKind.ORDINARY, InputKind.EDGES, InputKind.PATTERNS)
MANY_RUNS = 2 * (*_FEW_RUNS, InputKind.REPEATS)
_SHORT_CODE = 40
# Each use of this deprecated template gives a warning that names both types. Unlike a failed
# `static_assert`, a warning lets the same compilation still produce code.
_RESULT_CHECK = "template <class Clang, class Sdk> struct [[deprecated]] Returns {};\n"
_RESULTS = re.compile(r"'Returns<([^,]*), (.*)>' is deprecated")
_CONVERTED = re.compile(r"implicit conversion.*'.*' to (?:'[^']*' \(aka )?'([^']*)'")


def input_sets(call: HeaderCall, rules: HeaderRules, kinds: Sequence[InputKind]) -> list[Inputs]:
    parameters = tuple(
        replace(p, values=rules.domain(call.overload, p.name)) for p in call.arguments
    )
    return [inputs_for(parameters, kind, number) for number, kind in enumerate(kinds)]


def reference_for(
    judge: Judge, rules: HeaderRules, call: HeaderCall, expected: Code, code: Code
) -> CompiledReference:
    """The reference for clang's `code` for a plain call, made from the `expected` code."""
    overload, kinds = call.overload, list[InputKind](_FEW_RUNS)
    if overload.template_argument:
        kinds = kinds[:1]  # A template only passes its arguments on to one instruction.
    elif len(expected.module.instructions) <= _SHORT_CODE:
        kinds = list(MANY_RUNS)
    if any(rules.domain(overload, each.name) is Values.MEMBERS for each in call.arguments):
        kinds += WHEN_LANES_AGREE
    inputs = input_sets(call, rules, kinds)
    tolerance = Tolerance(LogRule.SAME_GUARANTEES, Floats.IDEAL, rules.is_inexact(overload))
    signature = Signature(overload.returns, inputs[0].parameters)
    return CompiledReference(expected, code, signature, inputs, tolerance, judge.ideal_floats)


@dataclass(frozen=True)
class HeaderExperiments:
    rules: HeaderRules
    encodings: Mapping[str, Encoding]
    clang: Clang
    nvcc: Nvcc | None
    """None for functions that nvcc lacks."""
    meanings: Mapping[Overload, Code]
    """For the functions that nvcc lacks, the PTX that the spec gives as their meaning."""

    def of(self, overloads: Sequence[Overload]) -> list[Trial]:
        trials = self._trials(overloads)
        # A batch leaves its runs in cycles, and the command makes the collector run seldom.
        gc.collect()
        return trials

    def _trials(self, overloads: Sequence[Overload]) -> list[Trial]:
        judge, trials = Judge(self.encodings), list[Trial]()
        calls = [call for overload in overloads for call in HeaderCall.each(overload)]
        expected = self._expected([call for call in calls if not _unsupported_type(call.overload)])
        probes = [_with_its_types_checked(call) for call in expected]
        try:
            seen = self.clang.observe(OPTIMISED, CompiledTo.PTX, probes)
        except FailsOnAnEmptyFile as error:
            if not (self.nvcc and self.clang.header):
                raise
            # The SDK's other headers can still be audited.
            why = f"clang cannot read {self.clang.header}: {error.complaint}"
            return [self._trial(call, Result(Stage.FRONT_END, unjudged=why)) for call in calls]
        further: list[Experiment] = []
        for call in calls:
            if call not in expected:
                why = _unsupported_type(call.overload) or NVCC_REFUSES
                trials.append(self._trial(call, Result(Stage.FRONT_END, None, why, False)))
                continue
            observation = seen[call.function]
            reference = reference_for(
                judge, self.rules, call, expected[call], Code.seen(observation)
            )
            results = list(_of_plain_call(judge, call, reference, observation))
            trials += (self._trial(call, result, observation) for result in results)
            if self.nvcc and results[-1].check is Stage.WRAPPER:
                further += cuda_experiments(judge, call, _kind(call, results[-1]), reference)
        return [*trials, *self._in_contexts(judge, further)]

    def _expected(self, calls: Sequence[HeaderCall]) -> dict[HeaderCall, Code]:
        if not self.nvcc:
            return {call: self.meanings[call.overload] for call in calls}
        seen = self.nvcc.observe(OPTIMISED, CompiledTo.PTX, [call.probe() for call in calls])
        return {c: Code.seen(seen[c.function]) for c in calls if not seen[c.function].failed}

    def _trial(self, call: HeaderCall, result: Result, seen: Observation | None = None) -> Trial:
        probe = call.probe()
        trial = Trial(call, str(call), self.clang.target, probe, result)
        if not (result.fault and seen):
            return trial
        reproducer = self.clang.reproducer(OPTIMISED, CompiledTo.PTX, probe, seen)
        if result.check is Stage.DEFINITION:
            is_same = (
                f"__is_same(decltype({call.bare_expression}), {call.overload.returns.spelling})"
            )
            command = self.clang.command("-fsyntax-only", *CONVERSION_WARNINGS)
            reproducer = Reproducer.of(call.probe(f'static_assert({is_same}, ""); '), [command])
        return self._beside_nvcc(trial.failed(result.fault, reproducer))

    def _beside_nvcc(self, trial: Trial) -> Trial:
        if not (self.nvcc and trial.reproducer):
            return trial
        both = trial.reproducer.then("The same from nvcc:", [self.nvcc.command()])
        return trial._replace(reproducer=both)

    def _in_contexts(self, judge: Judge, experiments: Sequence[Experiment]) -> Iterator[Trial]:
        if not self.nvcc:
            return iter(())
        trials = conduct(judge, self.clang, experiments)
        faulty = [each for each, trial in trials.items() if trial.result.fault]
        for each, seen in observed(self.nvcc, faulty).items():
            assert isinstance(each.reference, CompiledReference)
            stage, of_nvcc = each.check.stage, each.reference.for_its_own_compiler
            if seen.failed:
                result = Result(stage, unjudged=NVCC_REFUSES, excuse=Excuse.TOOL_ABSENT)
                trials[each] = trials[each]._replace(result=result)
            elif _same_cause(
                trials[each].result, judged(judge, replace(each, reference=of_nvcc), seen)
            ):
                trials[each] = trials[each]._replace(result=Result(stage))
        return map(self._beside_nvcc, trials.values())


def _same_cause(one: Result, other: Result) -> bool:
    return bool(one.fault and other.fault and one.fault.cause is other.fault.cause)


def _of_plain_call(
    judge: Judge, call: HeaderCall, reference: CompiledReference, seen: Observation
) -> Iterator[Result]:
    if seen.failed:
        yield Result(seen.failed, Fault.stopped("code", seen.message))
        return
    if fault := _other_signature(call.overload, seen.warnings):
        yield Result(Stage.DEFINITION, fault)
    code = reference.own_code
    if undefined := min(code.undefined - reference.code.undefined, default=None):
        fault = Fault(Cause.UNDEFINED, "a definition", f"a call of {undefined}", shows=undefined)
        yield Result(Stage.PTXAS, fault)
    else:
        yield Result.of(Stage.WRAPPER, partial(judge.beside_a_compiler, reference, code))


def _kind(call: HeaderCall, plain: Result) -> Callees:
    """The `Callees` flags that choose a call's further checks, given the plain call's result."""
    kind = Callees(0)
    if call.arguments == call.overload.parameters:
        if not plain.unjudged and (not plain.fault or plain.fault.cause in SLOW_BUT_RIGHT):
            kind |= Callees.HEADER
        if call.overload.is_host:
            kind |= Callees.ON_THE_HOST_TOO
    return kind


def _unsupported_type(overload: Overload) -> str | None:
    types = [overload.returns, *(parameter.type for parameter in overload.parameters)]
    types += [type_.pointee for type_ in types if type_.pointee]
    lacking = (type_.spelling for type_ in types if type_.element is Element.OTHER)
    return next((f"device code has no {spelling}" for spelling in lacking), None)


def _with_its_types_checked(call: HeaderCall) -> Probe:
    types = f"decltype({call.bare_expression}), {call.overload.returns.spelling}"
    probe = call.probe(f"(void)sizeof(Returns<{types}>); ")
    return replace(probe, prelude=(*probe.prelude, _RESULT_CHECK))


def _other_signature(overload: Overload, warnings: Sequence[str]) -> Fault | None:
    for found in filter(None, map(_RESULTS.match, warnings)):
        if found[1] != found[2]:
            wanted = f"a result of type {overload.returns.spelling}"
            return Fault(Cause.MISMATCH, wanted, found[1], shows="due to requirement")
    if taken := [found[1] for found in map(_CONVERTED.match, warnings) if found]:
        wanted = "parameters of the declared types"
        return Fault(
            Cause.MISMATCH, wanted, f"one of type {taken[-1]}", shows="implicit conversion"
        )
    return None
