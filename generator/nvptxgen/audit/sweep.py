"""Chooses the targets on which to try each call, and infers the results on the targets between.

There are hundreds of targets and over a thousand calls, which is too many pairs to try. So the
sweep first reads each builtin's gate from clang's "needs target feature" error. It then tries the
edges of that gate and of the SM and PTX grid. Where two tried targets give different results,
`probe/bisect.py` finds the boundary between them. `--exhaustive` tries every pair instead.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

from nvptxgen.audit.kinds import Kind
from nvptxgen.audit.probe import Answer, Answers, CompileResult, Prober
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.features import parse_features, versions_in
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import NEEDS_FEATURE
from nvptxgen.model.targets import Ptx, Sm, Target, Version
from nvptxgen.probe.bisect import Plan, midpoints, plan_of, regions, row_ends
from nvptxgen.probe.calls import Call
from nvptxgen.toolchain.process import TIMED_OUT

RunAll = Callable[[str, Sequence[Callable[[], Any]]], list[Any]]


class Sweep:
    def __init__(
        self,
        prober: Prober,
        builtins: Sequence[Builtin],
        targets: Gate,
        parentheses: bool,
        run_all: RunAll,
    ) -> None:
        self.parentheses = parentheses
        self.prober = prober
        self.targets = targets
        self.grid = targets.grid
        self.calls = {builtin.name: Call.each(builtin) for builtin in builtins}
        self.features: dict[str, str] = {}
        """Each gated builtin's feature string, as clang's errors quote it."""
        self.answers: dict[Call, dict[Target, Answer]] = {
            call: {} for calls in self.calls.values() for call in calls
        }
        self._run_all = run_all
        self._rows = {sm: targets.ptxs_of(sm) for sm in targets.sms}

    def run(self, *, exhaustive: bool) -> None:
        self._measure_gates()
        edges = set(self.targets) if exhaustive else self._grid_edges()
        gates = set(map(self.gate, self.calls))
        by_gate = {gate: edges | self._gate_edges(gate) for gate in gates}
        plan: Plan[Call] = {}
        for name, calls in self.calls.items():
            for target in by_gate[self.gate(name)]:
                plan.setdefault(target, []).extend(calls)
        title = "Sweeping"
        while plan:
            self._probe(title, plan)
            title, plan = "Finding the edges", self._midpoints()

    def gate(self, name: str) -> Gate:
        """Where clang accepts a builtin."""
        features = self.features.get(name, "")
        return (
            parse_features(features, self.grid, self.parentheses or "(" in features) & self.targets
        )

    def _measure_gates(self) -> None:
        """Reads each builtin's gate from the error with which clang refuses a call.

        Nearly every gate refuses at least one of the four corners of the grid.
        """
        sms = self.targets.sms
        corners = {Target(sm, self._rows[sm][end]) for sm in (sms[0], sms[-1]) for end in (0, -1)}
        calls = [calls[0] for calls in self.calls.values()]
        for target in sorted(corners):
            calls = [call for call in calls if call not in self.prober.hung]
            for call, message in self.prober.diagnostics(target, calls).items():
                self._note_gate(call, message)
                if message == TIMED_OUT:
                    self.prober.hung.update(self.calls[call.entry.name])
                    self.answers[call][target] = Answer(CompileResult.HANGS, message)

    def _note_gate(self, call: Call, message: str) -> None:
        features = message.partition(f" {NEEDS_FEATURE} ")[2]
        if features and message.startswith("'"):
            self.features[call.entry.name] = features

    def _grid_edges(self) -> set[Target]:
        """Each SM with its first and last PTX version, and each version with its newest SM."""
        newest = {ptx: sm for sm, row in self._rows.items() for ptx in row}
        return row_ends(self.targets) | {Target(sm, ptx) for ptx, sm in newest.items()}

    def _gate_edges(self, gate: Gate) -> set[Target]:
        """The targets on both sides of each point where a gate opens or closes as PTX advances."""
        pairs = (
            (Target(sm, before), Target(sm, after))
            for sm, row in self._rows.items()
            for before, after in pairwise(row)
        )
        return {target for a, b in pairs if (a in gate) != (b in gate) for target in (a, b)}

    def _probe(self, title: str, plan: Plan[Call]) -> None:
        gates = {name: self.gate(name) for name in self.calls}
        accepted: Plan[Call] = {}
        refused: Plan[Call] = {}
        for target, calls in sorted(plan.items()):
            inside = {gate: target in gate for gate in set(gates.values())}
            for call in calls:
                side = accepted if inside[gates[call.entry.name]] else refused
                side.setdefault(target, []).append(call)
        self._record(title, self.prober.accepted, accepted)
        self._record(f"{title} outside the gates", self._probe_refused, refused)

    def _record(
        self, title: str, probe: Callable[[Target, Sequence[Call]], Answers], plan: Plan[Call]
    ) -> None:
        def task(target: Target) -> tuple[Target, Answers]:
            return target, probe(target, plan[target])

        for target, answers in self._run_all(title, [partial(task, target) for target in plan]):
            for call, answer in answers.items():
                self.answers[call][target] = answer
                if answer.compiled is CompileResult.REFUSED_UNJUDGED:
                    self._note_gate(call, answer.message)

    def _probe_refused(self, target: Target, calls: Sequence[Call]) -> Answers:
        # A call is plausible if its gate may only have forgotten to list this SM or PTX version.
        # The sign of that is that the gate accepts the nearest earlier target with listed versions.
        sms = [s for s in self.targets.sms if s <= target.sm and s not in self.left_out]
        ptxs = [p for p in self.targets.ptxs if p <= target.ptx and p not in self.left_out]
        before = Target(sms[-1], ptxs[-1]) if sms and ptxs else target
        plausible = {
            call for call in calls if before != target and before in self.gate(call.entry.name)
        }
        return self.prober.refused(target, calls, plausible)

    def left_out_of(self, name: str) -> set[Version]:
        """The versions in `left_out` that this builtin's feature string should also list."""
        listed = versions_in(self.features.get(name, ""))
        starts = [v for v in listed if not (isinstance(v, Sm) and v.suffix)]
        return {v for v in self.left_out if any(type(s) is type(v) and s < v for s in starts)}

    @cached_property
    def left_out(self) -> set[Version]:
        """Versions that no gate lists, although some gate lists an earlier one with no suffix."""
        listed = {v for features in set(self.features.values()) for v in versions_in(features)}
        sms = [v for v in listed if isinstance(v, Sm) and not v.suffix]
        ptxs = [v for v in listed if isinstance(v, Ptx)]
        later: set[Version] = {sm for sm in self.targets.sms if sms and sm > min(sms)}
        later |= {ptx for ptx in self.targets.ptxs if ptxs and ptx > min(ptxs)}
        return later - listed

    def _region_keys(self, call: Call) -> dict[Target, CompileResult | Kind]:
        return {target: answer.region for target, answer in self.answers[call].items()}

    def _midpoints(self) -> Plan[Call]:
        return plan_of(
            (call, midpoints(self._region_keys(call), self.targets))
            for call, answers in self.answers.items()
            if call not in self.prober.hung and is_eventful(answers.values())
        )

    def regions(self, call: Call) -> dict[CompileResult | Kind, Gate]:
        """For each result of a call, the targets on which the call has that result."""
        return regions(self._region_keys(call), self.targets)


_QUIET = (
    CompileResult.WORKS,
    CompileResult.COMPILES,
    CompileResult.REFUSED,
    CompileResult.REFUSED_UNJUDGED,
    CompileResult.TOOL_IS_BROKEN,
)


def is_eventful(answers: Iterable[Answer]) -> bool:
    return any(answer.compiled not in _QUIET for answer in answers)
