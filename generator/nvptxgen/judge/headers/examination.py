"""Takes a batch of overloads through both compilers, and judges each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, assert_never

from nvptxgen.judge.headers.code import HeaderCode
from nvptxgen.judge.headers.compilers import Clang, Compiled, Nvcc, Phase, Refusal
from nvptxgen.judge.headers.contexts import HeaderContext, contexts
from nvptxgen.judge.headers.inputs import input_sets
from nvptxgen.judge.headers.judge import BothCompiled, HeaderJudge
from nvptxgen.judge.headers.probes import HeaderProbe
from nvptxgen.judge.headers.values import HeaderRun
from nvptxgen.judge.results import Fault, Result
from nvptxgen.model.overload import Overload
from nvptxgen.model.signature import Element
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.verdict import Excuse

NVCC_REFUSES = "nvcc does not compile it on this target"


class HeaderResult(NamedTuple):
    probe: HeaderProbe
    clang: Clang
    nvcc: Nvcc | None
    """The nvcc that is the witness, or None where the spec is."""
    result: Result


@dataclass(frozen=True)
class Examination:
    judge: HeaderJudge
    clang: Clang
    witness: Nvcc | Mapping[Overload, HeaderCode]
    """nvcc, or what the spec says that each function means."""

    def of(self, overloads: Sequence[Overload]) -> list[HeaderResult]:
        nvcc = self.witness if isinstance(self.witness, Nvcc) else None
        return [HeaderResult(p, self.clang, nvcc, result) for p, result in self._results(overloads)]

    def _results(self, overloads: Sequence[Overload]) -> Iterator[tuple[HeaderProbe, Result]]:
        probes = []
        for probe in (probe for overload in overloads for probe in HeaderProbe.plain(overload)):
            if type_ := _unsupported_type(probe.overload):
                yield probe, Result(Stage.FRONT_END, None, f"device code has no {type_}", False)
            else:
                probes.append(probe)
        witnesses = self._witnesses(probes)
        for probe in (probe for probe in probes if probe not in witnesses):
            yield probe, Result(Stage.FRONT_END, None, NVCC_REFUSES, False)
        compiled = self.clang.compile(list(witnesses))
        further: list[HeaderContext] = []
        for probe, witness in witnesses.items():
            code = compiled.outcomes[probe]
            if isinstance(code, Refusal):
                yield probe, _refused(code)
                continue
            if signature := _other_signature(probe, compiled):
                yield probe, Result(Stage.DEFINITION, signature)
            if undefined := set(code.undefined) - set(witness.undefined):
                name = min(undefined)
                fault = Fault(Cause.UNDEFINED, "a definition", f"a call of {name}", shows=name)
                yield probe, Result(Stage.PTXAS, fault)
                continue
            result = Result.of(
                Stage.WRAPPER, partial(self.judge.plain_call, BothCompiled(probe, witness, code))
            )
            yield probe, result
            if self._deserves_contexts(probe, result):
                inputs = next(input_sets(probe, self.judge.rules))
                run = HeaderRun.of(probe, witness, inputs, self.judge.float_unit)
                further += contexts(probe, witness, run)
        yield from self._in_contexts(further)

    def _witnesses(self, probes: Sequence[HeaderProbe]) -> dict[HeaderProbe, HeaderCode]:
        if not isinstance(self.witness, Nvcc):
            return {probe: self.witness[probe.overload] for probe in probes}
        outcomes = self.witness.compile(probes).outcomes
        return {probe: code for probe in probes if isinstance(code := outcomes[probe], HeaderCode)}

    def _deserves_contexts(self, probe: HeaderProbe, result: Result) -> bool:
        is_right = not result.fault or result.fault.cause in (Cause.STRONGER, Cause.LOOP)
        is_whole_call = probe.arguments == probe.overload.parameters
        return isinstance(self.witness, Nvcc) and is_whole_call and is_right and not result.unjudged

    def _in_contexts(self, wanted: Sequence[HeaderContext]) -> Iterator[tuple[HeaderProbe, Result]]:
        witnesses = self._witnesses([context.probe for context in wanted])
        outcomes = self.clang.compile(list(witnesses)).outcomes
        for stage, probe, judge in wanted:
            if probe not in witnesses:
                yield probe, Result(stage, unjudged=NVCC_REFUSES, excuse=Excuse.TOOL_ABSENT)
            elif isinstance(code := outcomes[probe], Refusal):
                yield probe, _refused(code)
            else:
                pair = BothCompiled(probe, witnesses[probe], code)
                yield probe, Result.of(stage, partial(judge, self.judge, pair))


def _unsupported_type(overload: Overload) -> str | None:
    types = [overload.returns, *(parameter.type for parameter in overload.parameters)]
    types += [type_.pointee for type_ in types if type_.pointee]
    return next((type_.spelling for type_ in types if type_.element is Element.OTHER), None)


def _refused(refusal: Refusal) -> Result:
    match refusal.step:
        case Phase.DIAGNOSTIC:
            stage = Stage.FRONT_END
        case Phase.CRASH:
            stage = Stage.BACK_END
        case Phase.PTXAS:
            stage = Stage.PTXAS
        case _:
            assert_never(refusal.step)
    return Result(stage, Fault.stopped("code", refusal.message))


def _other_signature(probe: HeaderProbe, compiled: Compiled) -> Fault | None:
    if returned := compiled.other_results.get(probe):
        wanted = f"a result of type {probe.overload.returns.spelling}"
        return Fault(Cause.MISMATCH, wanted, returned, shows="due to requirement")
    if taken := compiled.other_parameters.get(probe):
        wanted = "parameters of the declared types"
        return Fault(Cause.MISMATCH, wanted, f"one of type {taken}", shows="implicit conversion")
    return None
