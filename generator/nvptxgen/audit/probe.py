"""Takes calls through every layer on one target, and says what each layer made of them."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from nvptxgen.emit.calls import Call
from nvptxgen.emit.cuda_tests import NEEDS_FEATURE
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.toolchain.process import TIMED_OUT
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify import stages
from nvptxgen.verify.listing import Listing, branches, instead_of, mnemonic


class Seen(Enum):
    WORKS = auto()
    COMPILES = auto()
    """As far as PTX, which no ptxas here can judge."""
    REFUSED = auto()
    REFUSED_UNJUDGED = auto()
    NEEDLESSLY_REFUSED = auto()
    FRONT_END_FAILS = auto()
    BACK_END_FAILS = auto()
    PTXAS_REFUSES = auto()
    WRONG_INSTRUCTION = auto()
    HANGS = auto()


class Verdict(NamedTuple):
    seen: Seen
    message: str = ""


class Sample(NamedTuple):
    """A call's code on a target where all went well."""

    target: Target
    ir: Listing
    ptx: str


Verdicts = dict[Call, Verdict]


@dataclass
class Prober:
    tools: Tools
    exact_release: bool
    """If not, other code than the spec's may be a newer way to do the same thing."""
    samples: dict[Call, tuple[Sample, Sample]] = field(default_factory=dict)
    """From the oldest and the newest target on which each call worked."""
    hung: set[Call] = field(default_factory=set)
    _front_end_failed: set[Call] = field(default_factory=set)
    _history: dict[str, dict[Target, bool]] = field(default_factory=dict)
    """For each function that has ever stopped the back end, whether it did on each target."""
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def accepted(self, target: Target, calls: Sequence[Call]) -> Verdicts:
        """Calls that clang's gate should let through."""
        verdicts: Verdicts = {}

        def survivors(calls: Sequence[Call], failures: dict[str, str], seen: Seen) -> list[Call]:
            for call in calls:
                if (message := failures.get(call.function)) == TIMED_OUT:
                    self.hung.add(call)
                    verdicts[call] = Verdict(Seen.HANGS, message)
                elif message is not None:
                    is_gate = seen is Seen.FRONT_END_FAILS and NEEDS_FEATURE in message
                    verdicts[call] = Verdict(Seen.REFUSED_UNJUDGED if is_gate else seen, message)
            return [call for call in calls if call not in verdicts]

        calls = [call for call in calls if call not in self.hung]
        # Those that failed before are tried apart, so that they do not stop the big batch.
        again = stages.refusals(
            self.tools, target, [c for c in calls if c in self._front_end_failed]
        )
        calls = survivors(calls, {c.function: m for c, m in again.items()}, Seen.FRONT_END_FAILS)
        ir = stages.front_end(self.tools, target, {call: call.definition for call in calls})
        self._front_end_failed.update([call for call in calls if call.function in ir.failures])
        calls = survivors(calls, ir.failures, Seen.FRONT_END_FAILS)
        ptx = self._back_end(target, ir.listings, calls)
        calls = survivors(calls, ptx.failures, Seen.BACK_END_FAILS)
        if ptxas := self.tools.ptxas_for(target):
            refused = stages.assemble(self.tools, ptxas, target, ptx.listings, parse_only=True)
            calls = survivors(calls, refused, Seen.PTXAS_REFUSES)
        for call in calls:
            code = ptx.function(call.function) or ""
            if actual := self._wrong_instruction(call, target, code):
                verdicts[call] = Verdict(Seen.WRONG_INSTRUCTION, actual)
            else:
                verdicts[call] = Verdict(Seen.WORKS if ptxas else Seen.COMPILES)
            listing = next(x for x in ir.listings if call.function in x.functions)
            self._keep(call, Sample(target, listing, code))
        return verdicts

    def _back_end(
        self, target: Target, ir: Sequence[Listing], calls: Sequence[Call]
    ) -> stages.Compiled:
        compile_ir = stages.clang_back_end(self.tools, target)
        names = {call.function for call in calls}
        ptx = stages.back_end(compile_ir, ir, names, alone=self._likely_to_fail(target, names))
        with self._lock:
            for name in names & (ptx.failures.keys() | self._history.keys()):
                self._history.setdefault(name, {})[target] = name in ptx.failures
        return ptx

    def _likely_to_fail(self, target: Target, names: set[str]) -> set[str]:
        """A guess, from the nearest target tried. A wrong one costs only time."""

        def distance(other: Target) -> int:
            return abs(other.sm.number - target.sm.number) + abs(
                other.ptx.number - target.ptx.number
            )

        with self._lock:
            return {n for n, h in self._history.items() if n in names and h[min(h, key=distance)]}

    def _wrong_instruction(self, call: Call, target: Target, code: str) -> str | None:
        variant = call.variant
        if not variant or target not in variant.native or not (opcode := variant.opcode_on(target)):
            return None
        actual = instead_of(opcode, code)
        if not actual or self.exact_release:
            return actual
        is_expansion = mnemonic(actual) != mnemonic(opcode) or branches(code)
        return None if is_expansion else actual

    def _keep(self, call: Call, sample: Sample) -> None:
        with self._lock:
            oldest, newest = self.samples.get(call, (sample, sample))
            self.samples[call] = (
                min(oldest, sample, key=_age),
                max(newest, sample, key=_age),
            )

    def sample_for(self, call: Call, target: Target) -> Sample:
        """The one nearer in PTX version, since spellings change between versions."""
        return min(self.samples[call], key=lambda s: abs(s.target.ptx.number - target.ptx.number))

    def refused(self, target: Target, calls: Sequence[Call], plausible: set[Call]) -> Verdicts:
        """Calls that clang's gate refuses. Would the back end and ptxas have taken them?

        Most would abort the back end, one process each, so ptxas first sees them all at once as
        compiled for another target. Without a ptxas, only the `plausible` ones are tried.
        """
        ptxas = self.tools.ptxas_for(target)
        verdicts = dict.fromkeys(calls, Verdict(Seen.REFUSED if ptxas else Seen.REFUSED_UNJUDGED))
        samples = {c: self.sample_for(c, target) for c in calls if c in self.samples}
        if ptxas and samples:
            listing = Listing.for_ptx(target, {c.function: s.ptx for c, s in samples.items()})
            refused = stages.assemble(self.tools, ptxas, target, [listing], parse_only=True)
            hopeful = [call for call in samples if call.function not in refused]
        else:
            hopeful = [call for call in samples if call in plausible]
        by_module: dict[int, list[Call]] = {}
        for call in hopeful:
            by_module.setdefault(id(samples[call].ir), []).append(call)
        for group in by_module.values():
            ptx = self._back_end(target, [samples[group[0]].ir], group)
            failures = ptx.failures
            if ptxas:
                failures |= stages.assemble(
                    self.tools, ptxas, target, ptx.listings, parse_only=True
                )
            for call in group:
                if call.function not in failures:
                    verdicts[call] = Verdict(Seen.NEEDLESSLY_REFUSED)
        return verdicts


def _age(sample: Sample) -> tuple[Ptx, Sm]:
    return sample.target.ptx, sample.target.sm
