"""Turns what a sweep saw into one finding for each builtin and cause."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import and_, or_

from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.kinds import ALL_BUILTINS, GATE_KINDS, Behaviour, Finding, Kind
from nvptxgen.audit.probe import CompileResult
from nvptxgen.audit.subjects import UNKNOWN_FAMILY, arguments_are_guessed
from nvptxgen.audit.sweep import Sweep, is_eventful
from nvptxgen.judge.checks import classified
from nvptxgen.judge.results import symptom
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe, parse_condition
from nvptxgen.model.probe import NEEDS_FEATURE, NOT_LOWERED, TRIPLE, Probe
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.reproducer import Reproducer
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined

_LACKS_THE_BUILTIN = re.compile("use of (undeclared identifier|unknown builtin)")
# The results that count as working when a gate is judged. Wrong code counts too, and its region is
# keyed by the finding's `Kind`.
_WORKING = (CompileResult.WORKS, CompileResult.COMPILES, *Kind)


def target_findings(tools: Tools, known: KnownVersions, nowhere: Gate) -> Iterator[Finding]:
    sides = {
        "the back end knows this SM and clang does not": (known.back_end_sms, "unknown target CPU"),
        "clang knows this SM and its back end does not": (known.front_end_sms, "not a recognized"),
    }
    for cause, (sms, shows) in sides.items():
        for sm in sorted(sms - known.sms):
            flags = ("-triple", TRIPLE, "-target-cpu", str(sm), "-S", "-o", "-", "-")
            script = Reproducer.of(Probe("f", ""), [tools.clang.cc1_command(*flags)]).script
            expected = "both know it"
            kind = Kind.TARGET_LEFT_OUT
            yield Finding(ALL_BUILTINS, "", kind, cause, nowhere, str(sm), script, shows, expected)


class Diagnosis:
    """The findings about one builtin."""

    def __init__(self, sweep: Sweep, name: str) -> None:
        self.sweep = sweep
        self.name = name
        self.tools = sweep.prober.tools
        self.nowhere = sweep.grid.nowhere
        self.unjudged: Unexamined | None = None
        self.calls = sweep.calls[name]
        if not any(is_eventful(sweep.answers[call].values()) for call in self.calls):
            self.calls = []
        self.regions = {call: sweep.regions(call) for call in self.calls}
        if self.calls and arguments_are_guessed(self.calls[0].builtin):
            legal = [
                call for call in self.calls if self._where(call, *_WORKING, CompileResult.HANGS)
            ]
            self.calls = legal
            if not legal:
                why = "no call built from its type string compiles; the arguments may be wrong"
                self.unjudged = Unexamined(name, why, Excuse.NOT_SPECIFIED)

    def _where(self, call: Call, *wanted: CompileResult | Kind) -> Gate:
        regions = (gate for region, gate in self.regions[call].items() if region in wanted)
        return reduce(or_, regions, self.nowhere)

    @property
    def behaviour(self) -> Behaviour:
        accepts = self.sweep.gate(self.name)
        if not self.calls:
            return Behaviour(accepts, accepts, self.nowhere)
        works = (
            self._where(call, *_WORKING, CompileResult.NEEDLESSLY_REFUSED) for call in self.calls
        )
        stops = (
            self._where(call, CompileResult.BACK_END_FAILS, CompileResult.PTXAS_REFUSES)
            for call in self.calls
        )
        return Behaviour(accepts, reduce(or_, works), reduce(and_, stops))

    def findings(self) -> list[Finding]:
        groups: dict[tuple[Kind, str], list[tuple[Call, Finding]]] = {}
        for call in self.calls:
            for key, finding in self._of_call(call):
                groups.setdefault((finding.kind, key), []).append((call, finding))
        return [self._merged(group) for group in groups.values()]

    def _merged(self, group: list[tuple[Call, Finding]]) -> Finding:
        where = corrected = self.nowhere
        for call, finding in group:
            where |= finding.where
            corrected |= self._where(call, *_WORKING, CompileResult.NEEDLESSLY_REFUSED)
        first = group[0][1]
        about_gate = first.kind in (*GATE_KINDS, Kind.ABORT, Kind.NEVER_LOWERED)
        some_constants = len(group) < len(self.calls) and first.kind is not Kind.HANG
        judged = self.sweep.targets
        if first.kind in (Kind.PTXAS, Kind.TOO_TIGHT):
            judged -= self._where(
                group[0][0], CompileResult.COMPILES, CompileResult.REFUSED_UNJUDGED
            )
        return replace(
            first,
            where=where,
            targets=describe(where, judged),
            calls=tuple(str(call) for call, _ in group) if some_constants else (),
            corrected_gate=corrected if about_gate and corrected else None,
        )

    def _finding(
        self, call: Call, kind: Kind, where: Gate, stage: Stage, expected: str, cause: str = ""
    ) -> Finding:
        answers = self.sweep.answers[call]
        target = min(target for target in answers if target in where)
        shows, pipeline = symptom(answers[target].message), Pipeline(self.tools, target)
        if kind in (Kind.TOO_TIGHT, Kind.VERSION_LEFT_OUT):
            accepting = self.sweep.prober.sample_for(call, target).target
            script, shows = (
                _around_the_gate(pipeline, call.probe(), accepting).script,
                NEEDS_FEATURE,
            )
        else:
            script = pipeline.reproducer(call.probe(), stage).script
        family = call.entry.family
        finding = Finding(
            self.name, family, kind, cause or shows, where, "", script, shows, expected
        )
        if (result := answers[target].result) and (fault := result.fault):
            _, cause = classified(result.stage, fault.cause)
            return replace(finding, cause=cause).showing(fault)
        return finding

    def _of_call(self, call: Call) -> Iterator[tuple[str, Finding]]:
        """Each finding about one call, with a key that separates different causes of one kind."""
        works = self._where(call, *_WORKING)
        if where := self._where(call, CompileResult.HANGS):
            yield "", self._finding(call, Kind.HANG, where, Stage.PTXAS, "the compiler finishes")
        if where := self._where(call, CompileResult.FRONT_END_FAILS):
            yield from self._front_end(call, where)
        if where := self._where(call, CompileResult.FRONT_END_CRASHES):
            expected = "a diagnostic, or code"
            yield "", self._finding(call, Kind.CRASH, where, Stage.FRONT_END, expected)
        for region, where in self.regions[call].items():
            if isinstance(region, Kind):
                yield "", self._finding(call, region, where, Stage.OPCODE, "")
        aborts = self._where(call, CompileResult.BACK_END_FAILS)
        if aborts and not works | self._where(call, CompileResult.PTXAS_REFUSES):
            kind, expected = Kind.ABORT, "code, or no such builtin"
            if self._takes_constants(call, aborts.highest()):
                kind = Kind.NEEDS_CONSTANT
                expected = "code, or a diagnostic unless it is a constant"
            yield "", self._finding(call, kind, aborts, Stage.BACK_END, expected)
        else:
            kinds, expected = (Kind.TOO_LOOSE, Kind.NO_UPPER_BOUND), "a diagnostic, or code"
            for kind, where in zip(kinds, before_and_after(aborts, works), strict=True):
                if where:
                    yield "", self._finding(call, kind, where, Stage.BACK_END, expected)
        refused = before_and_after(self._where(call, CompileResult.PTXAS_REFUSES), works)
        for key, where in zip(("before", "after"), refused, strict=True):
            if where:
                expected = "a diagnostic from clang, or PTX that assembles"
                yield key, self._finding(call, Kind.PTXAS, where, Stage.PTXAS, expected)
        yield from self._too_tight(call)

    def _front_end(self, call: Call, where: Gate) -> Iterator[tuple[str, Finding]]:
        finding = self._finding(call, Kind.CRASH, where, Stage.FRONT_END, "a diagnostic, or code")
        if finding.shows == NOT_LOWERED:
            yield "", replace(finding, kind=Kind.NEVER_LOWERED, expected="lowered, or removed")
        else:
            why = f"clang refuses the call: {finding.shows.replace(self.name, '...')}"
            self.unjudged = Unexamined(self.name, why, _excuse_for_refusal(call, finding.shows))

    def _takes_constants(self, call: Call, target: Target) -> bool:
        """Whether the call compiles once each of its integer arguments is made a constant."""
        if not any(param.type.is_integer for param in call.variables):
            return False
        probe = call.probe()
        constant = call.expression(lambda param: "1" if param.type.is_integer else param.c_name)
        probe = replace(probe, source=probe.source.replace(str(call), constant))
        return not Pipeline(self.tools, target).from_cuda([probe])[probe.function].failed

    def _too_tight(self, call: Call) -> Iterator[tuple[str, Finding]]:
        if not (tight := self._where(call, CompileResult.NEEDLESSLY_REFUSED)):
            return
        rest = tight
        for version in sorted(self.sweep.left_out_of(self.name), key=str):
            if where := tight & parse_condition(self.sweep.grid, f"={version}"):
                cause = f"no gate lists {version}, though the back end knows it"
                kind = Kind.VERSION_LEFT_OUT
                yield cause, self._finding(call, kind, where, Stage.PTXAS, "allowed", cause)
                rest -= where
        if rest:
            cause = "clang refuses it where the back end and ptxas take it"
            yield "", self._finding(call, Kind.TOO_TIGHT, rest, Stage.PTXAS, "allowed", cause)


def _around_the_gate(pipeline: Pipeline, probe: Probe, accepting: Target) -> Reproducer:
    """A reproducer for a gate that is too tight.

    It shows clang refusing the call. It then compiles the call to IR on the `accepting` target, and
    shows the back end and ptxas accepting that IR on the refused target.
    """
    commands = [
        *replace(pipeline, target=accepting).commands(probe, Stage.IR),
        pipeline.back_end_command(),
        *pipeline.ptxas_commands(),
    ]
    comment = f"The same call, taken to IR on {accepting} and on from there:"
    refusal = pipeline.reproducer(probe, Stage.FRONT_END)
    return refusal.then(comment, commands, f"accepted on {pipeline.target}")


def _excuse_for_refusal(call: Call, message: str) -> Excuse | None:
    """The excuse that lets an audit exit 0 although clang refused a call, if there is one.

    There is none if clang has the builtin and the call was built from the spec.
    """
    if _LACKS_THE_BUILTIN.search(message):
        return Excuse.PART_ABSENT
    return Excuse.NOT_SPECIFIED if call.entry.family == UNKNOWN_FAMILY else None


def before_and_after(failing: Gate, working: Gate) -> tuple[Gate, Gate]:
    """Splits the failing targets into those before the working targets, and those after.

    A target is "after" if both its SM and its PTX version are at least those of some working
    target. A failure there means that the gate lacks an upper bound.
    """
    if not failing:
        return failing, failing
    after = failing.grid.nowhere
    for sm in working.sms:
        oldest = Target(sm, working.ptxs_of(sm)[0])
        later_sms = (other for other in failing.grid.sms if other >= oldest.sm)
        after |= failing.grid.box(later_sms, (p for p in failing.grid.ptxs if p >= oldest.ptx))
    return failing - after, failing & after
