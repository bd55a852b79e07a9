"""Takes calls through clang, its back end and ptxas on one target, and records how far each got."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from nvptxgen.audit.kinds import Kind, kind_of
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import Result
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.probe import NEEDS_FEATURE, Probe, Widths
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.listing import Listing
from nvptxgen.probe.steps import Observation, Observations
from nvptxgen.toolchain.process import TIMED_OUT
from nvptxgen.toolchain.tools import Tools


class CompileResult(Enum):
    WORKS = auto()
    COMPILES = auto()
    """The call compiles to PTX, but no installed ptxas knows the target."""
    REFUSED = auto()
    REFUSED_UNJUDGED = auto()
    NEEDLESSLY_REFUSED = auto()
    FRONT_END_FAILS = auto()
    BACK_END_FAILS = auto()
    PTXAS_REFUSES = auto()
    FRONT_END_CRASHES = auto()
    WRONG_CODE = auto()
    HANGS = auto()
    TOOL_IS_BROKEN = auto()


class Answer(NamedTuple):
    compiled: CompileResult
    message: str = ""
    result: Result | None = None
    """If the code is wrong, the result of the check that failed."""

    @property
    def region(self) -> CompileResult | Kind:
        """The key by which answers are grouped into regions. Wrong code is grouped by its kind."""
        if self.result and self.result.fault:
            return kind_of(self.result.stage, self.result.fault.cause)
        return self.compiled


class Sample(NamedTuple):
    """A call's IR and PTX from a target on which no stage failed."""

    target: Target
    ir: Listing
    ptx: str


Answers = dict[Call, Answer]
_FAILURES = {
    Stage.FRONT_END: CompileResult.FRONT_END_FAILS,
    Stage.BACK_END: CompileResult.BACK_END_FAILS,
    Stage.PTXAS: CompileResult.PTXAS_REFUSES,
}


@dataclass
class Prober:
    tools: Tools
    judge: Judge
    widths: Widths
    unjudged: set[tuple[str, Result]] = field(default_factory=set)
    """Each check that could not be made, with the name of its builtin."""
    broken: dict[str, set[Target]] = field(default_factory=dict)
    """For each error that a tool gave even on an empty file, the targets on which it did so."""
    samples: dict[Call, tuple[Sample, Sample]] = field(default_factory=dict)
    """The code of each call on the oldest and on the newest target on which it worked."""
    hung: set[Call] = field(default_factory=set)
    _front_end_failed: set[Call] = field(default_factory=set)
    _history: dict[str, dict[Target, bool]] = field(default_factory=dict)
    """For each function that has aborted the back end, whether it did so on each target."""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    _probes: dict[Call, Probe] = field(default_factory=dict)

    def _probe(self, call: Call) -> Probe:
        return self._probes.get(call) or self._probes.setdefault(call, call.probe())

    def diagnostics(self, target: Target, calls: Sequence[Call]) -> dict[Call, str]:
        errors = Pipeline(self.tools, target).diagnostics(list(map(self._probe, calls)))
        return {call: errors[probe] for call in calls if (probe := self._probe(call)) in errors}

    def accepted(self, target: Target, calls: Sequence[Call]) -> Answers:
        """Compiles and judges calls that clang's gate should accept on this target."""
        calls = [call for call in calls if call not in self.hung]
        # Calls that the front end refused on another target are first tried separately, so that
        # they do not fail the whole batch.
        again = self.diagnostics(target, [call for call in calls if call in self._front_end_failed])
        probes = [self._probe(call) for call in calls if call not in again]
        alone = self._likely_to_fail(target, {probe.function for probe in probes})
        seen = Pipeline(self.tools, target, parse_only=True).from_cuda(probes, alone)
        self._remember(target, seen)
        for call, message in again.items():
            seen[call.function] = Observation(failed=Stage.FRONT_END, message=message)
        return {call: self._answer(call, target, seen[call.function]) for call in calls}

    def _answer(self, call: Call, target: Target, seen: Observation) -> Answer:
        if seen.tool_is_broken:
            return Answer(CompileResult.TOOL_IS_BROKEN, seen.message)
        if seen.message == TIMED_OUT:
            self.hung.add(call)
            return Answer(CompileResult.HANGS, seen.message)
        if seen.failed is Stage.FRONT_END:
            if seen.crashed:
                return Answer(CompileResult.FRONT_END_CRASHES, seen.message)
            self._front_end_failed.add(call)
            if NEEDS_FEATURE in seen.message:
                return Answer(CompileResult.REFUSED_UNJUDGED, seen.message)
        if seen.failed:
            return Answer(_FAILURES[seen.failed], seen.message)
        assert seen.module
        # Do not keep wrong code as a sample. The targets on which the wrong instruction assembles
        # say nothing about this builtin's gate.
        if wrong := self._wrong_code(call, target, seen):
            return Answer(CompileResult.WRONG_CODE, result=wrong)
        self._keep(call, Sample(target, seen.module, seen.ptx))
        return Answer(CompileResult.COMPILES if seen.unassembled else CompileResult.WORKS)

    def _remember(self, target: Target, observations: Observations) -> None:
        with self._lock:
            for name, seen in observations.items():
                if seen.tool_is_broken:
                    self.broken.setdefault(f"{seen.failed}: {seen.message}", set()).add(target)
                if (aborts := seen.failed is Stage.BACK_END) or name in self._history:
                    self._history.setdefault(name, {})[target] = aborts

    def _likely_to_fail(self, target: Target, names: set[str]) -> set[str]:
        """A guess: the functions that stopped the back end on the nearest target tried."""

        def distance(other: Target) -> int:
            return abs(other.sm.number - target.sm.number) + abs(
                other.ptx.number - target.ptx.number
            )

        with self._lock:
            return {n for n, h in self._history.items() if n in names and h[min(h, key=distance)]}

    def _wrong_code(self, call: Call, target: Target, seen: Observation) -> Result | None:
        """The result of the last check that the code fails, if any.

        The last is chosen because a wrong value matters more than a slow instruction.
        """
        if not call.variant or target not in call.variant.isa_gate:
            return None
        wrong = None
        for result in self.judge.of_plain_call(SpecReference.of(call, target, self.widths), seen):
            if result.unjudged:
                self.unjudged.add((call.entry.name, result))
            elif result.fault:
                wrong = result
        return wrong

    def _keep(self, call: Call, sample: Sample) -> None:
        with self._lock:
            oldest, newest = self.samples.get(call, (sample, sample))
            self.samples[call] = (
                min(oldest, sample, key=_age),
                max(newest, sample, key=_age),
            )

    def sample_for(self, call: Call, target: Target) -> Sample:
        """Whichever of the call's two samples is nearer to the target in PTX version.

        The spelling of an instruction can change between PTX versions.
        """
        return min(self.samples[call], key=lambda s: abs(s.target.ptx.number - target.ptx.number))

    def refused(self, target: Target, calls: Sequence[Call], plausible: set[Call]) -> Answers:
        """Finds whether the back end and ptxas would accept calls that clang's gate refuses.

        Most such calls would abort the back end, at the cost of one process each. So ptxas first
        filters them in one batch, using PTX that was compiled for another target. The back end then
        compiles the IR of the calls that remain. With no ptxas for the target, only the `plausible`
        calls go to the back end.
        """
        ptxas = self.tools.ptxas_for(target)
        answers = dict.fromkeys(
            calls, Answer(CompileResult.REFUSED if ptxas else CompileResult.REFUSED_UNJUDGED)
        )
        samples = {c: self.sample_for(c, target) for c in calls if c in self.samples}
        pipeline = Pipeline(self.tools, target, parse_only=True)
        if ptxas:
            seen = pipeline.from_ptx(
                {call.function: sample.ptx for call, sample in samples.items()}
            )
            self._remember(target, {n: each for n, each in seen.items() if each.tool_is_broken})
            hopeful = [call for call in samples if not seen[call.function].failed]
        else:
            hopeful = [call for call in samples if call in plausible]
        by_module: dict[int, list[Call]] = {}
        for call in hopeful:
            by_module.setdefault(id(samples[call].ir), []).append(call)
        modules = [samples[g[0]].ir.only(call.function for call in g) for g in by_module.values()]
        names = {call.function for call in hopeful}
        seen = pipeline.from_modules(modules, self._likely_to_fail(target, names))
        self._remember(target, seen)
        needless = (call for call in hopeful if not seen[call.function].failed)
        return answers | dict.fromkeys(needless, Answer(CompileResult.NEEDLESSLY_REFUSED))


def _age(sample: Sample) -> tuple[Ptx, Sm]:
    return sample.target.ptx, sample.target.sm
