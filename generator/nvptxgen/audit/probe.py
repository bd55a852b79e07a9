"""Takes calls through every layer on one target, and says what each layer made of them."""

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
    """It compiles as far as PTX, which no ptxas here can judge."""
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
    """A call's code on a target where all went well."""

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
    """Each builtin with a check that could not be made."""
    broken: dict[str, set[Target]] = field(default_factory=dict)
    """How a tool failed where it did so on an empty file too."""
    samples: dict[Call, tuple[Sample, Sample]] = field(default_factory=dict)
    """The code of each call on the oldest and on the newest target on which it worked."""
    hung: set[Call] = field(default_factory=set)
    _front_end_failed: set[Call] = field(default_factory=set)
    _history: dict[str, dict[Target, bool]] = field(default_factory=dict)
    """For each function that has ever stopped the back end, whether it did on each target."""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    _probes: dict[Call, Probe] = field(default_factory=dict)

    def _probe(self, call: Call) -> Probe:
        return self._probes.get(call) or self._probes.setdefault(call, call.probe())

    def diagnostics(self, target: Target, calls: Sequence[Call]) -> dict[Call, str]:
        errors = Pipeline(self.tools, target).diagnostics(list(map(self._probe, calls)))
        return {call: errors[probe] for call in calls if (probe := self._probe(call)) in errors}

    def accepted(self, target: Target, calls: Sequence[Call]) -> Answers:
        """The answers on calls that clang's gate should let through."""
        calls = [call for call in calls if call not in self.hung]
        # Calls that the front end refused before are tried apart, so that they do not stop the
        # batch.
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
        # Wrong code is not kept as a sample: where another instruction assembles says nothing here.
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
        """The last check that the code fails, since a wrong value matters more than a slow one."""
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
        """The call's sample that is nearer in PTX version, since spellings change with it."""
        return min(self.samples[call], key=lambda s: abs(s.target.ptx.number - target.ptx.number))

    def refused(self, target: Target, calls: Sequence[Call], plausible: set[Call]) -> Answers:
        """Calls that clang's gate refuses. Would the back end and ptxas have taken them?

        Most would abort the back end, one process each, so ptxas first sees them all at once as
        compiled for another target. Without a ptxas, only the `plausible` ones are tried.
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
