"""Turns what a sweep saw into one finding for each builtin and cause."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from nvptxgen.audit import scripts
from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.probe import Seen
from nvptxgen.audit.subjects import arguments_are_guessed
from nvptxgen.audit.sweep import Sweep, is_eventful
from nvptxgen.emit.calls import Call
from nvptxgen.model.builtin import Stage
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe, parse_condition
from nvptxgen.model.probe import NEEDS_FEATURE, NOT_LOWERED
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import Pipeline
from nvptxgen.toolchain.tools import Tools

ALL_BUILTINS = "*"
_WORKING = (Seen.WORKS, Seen.COMPILES, Seen.WRONG_INSTRUCTION)


class Kind(StrEnum):
    WRONG_INSTRUCTION = "wrong-instruction"
    CRASH = "front-end-crash"
    HANG = "hang"
    ABORT = "back-end-abort"
    NEVER_LOWERED = "never-lowered"
    TOO_LOOSE = "gate-too-loose"
    NO_UPPER_BOUND = "upper-bound-missing"
    PTXAS = "ptxas-refuses"
    VERSION_LEFT_OUT = "version-left-out"
    TARGET_LEFT_OUT = "target-left-out"
    TOO_TIGHT = "gate-too-tight"


@dataclass(frozen=True)
class Finding:
    builtin: str
    family: str
    kind: Kind
    cause: str
    """The same words for all builtins that share it."""
    where: Gate
    targets: str
    reproducer: str
    shows: str
    """Text that the reproducer prints."""
    expected: str
    calls: tuple[str, ...] = ()
    """The calls concerned, if only some of the builtin's constants are."""
    corrected_gate: Gate | None = None


def target_findings(tools: Tools, known: KnownVersions, nowhere: Gate) -> Iterator[Finding]:
    sides = {
        "the back end knows this SM and clang does not": (known.back_end_sms, "unknown target CPU"),
        "clang knows this SM and its back end does not": (known.front_end_sms, "not a recognized"),
    }
    for cause, (sms, shows) in sides.items():
        for sm in sorted(sms - known.sms):
            script = scripts.unknown_sm(tools, sm)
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
        self.unjudged: str | None = None
        self.calls = sweep.calls[name]
        if not any(is_eventful(sweep.verdicts[call].values()) for call in self.calls):
            self.calls = []
        self.regions = {call: sweep.regions(call) for call in self.calls}
        if self.calls and arguments_are_guessed(self.calls[0].builtin):
            legal = [call for call in self.calls if self._where(call, *_WORKING, Seen.HANGS)]
            self.calls = legal
            if not legal:
                self.unjudged = (
                    "no call built from its type string compiles; the arguments may be wrong"
                )

    def _where(self, call: Call, *verdicts: Seen) -> Gate:
        gate = self.nowhere
        for seen in verdicts:
            gate |= self.regions[call].get(seen, self.nowhere)
        return gate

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
            corrected |= self._where(call, *_WORKING, Seen.NEEDLESSLY_REFUSED)
        first = group[0][1]
        about_gate = first.kind not in (Kind.WRONG_INSTRUCTION, Kind.HANG, Kind.CRASH)
        some_constants = len(group) < len(self.calls) and first.kind is not Kind.HANG
        judged = self.sweep.targets
        if first.kind in (Kind.PTXAS, Kind.TOO_TIGHT):
            judged -= self._where(group[0][0], Seen.COMPILES, Seen.REFUSED_UNJUDGED)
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
        verdicts = self.sweep.verdicts[call]
        target = min(target for target in verdicts if target in where)
        shows, pipeline = _symptom(verdicts[target].message), Pipeline(self.tools, target)
        if kind in (Kind.TOO_TIGHT, Kind.VERSION_LEFT_OUT):
            home = self.sweep.prober.sample_for(call, target).target
            script, shows = scripts.needless_refusal(pipeline, call.probe(), home), NEEDS_FEATURE
        else:
            script = scripts.failure(pipeline, call.probe(), stage)
        if kind is Kind.WRONG_INSTRUCTION:
            shows = shows.partition(" ")[0]
            expected = (call.variant and call.variant.opcode_on(target)) or expected
            expected = f"{expected.replace('*', '')}, not {shows}"
        family = call.builtin.family
        return Finding(self.name, family, kind, cause or shows, where, "", script, shows, expected)

    def _of_call(self, call: Call) -> Iterator[tuple[str, Finding]]:
        """Each finding, with a key that tells causes of one kind apart."""
        works = self._where(call, *_WORKING)
        if where := self._where(call, Seen.HANGS):
            yield "", self._finding(call, Kind.HANG, where, Stage.PTXAS, "the compiler finishes")
        if where := self._where(call, Seen.FRONT_END_FAILS):
            yield from self._front_end(call, where)
        if where := self._where(call, Seen.WRONG_INSTRUCTION):
            cause = "the instruction is not the one that the builtin means"
            yield "", self._finding(call, Kind.WRONG_INSTRUCTION, where, Stage.OPCODE, "", cause)
        aborts = self._where(call, Seen.BACK_END_FAILS)
        if aborts and not works | self._where(call, Seen.PTXAS_REFUSES):
            expected = "code, or no such builtin"
            yield "", self._finding(call, Kind.ABORT, aborts, Stage.BACK_END, expected)
        else:
            kinds = (Kind.TOO_LOOSE, Kind.NO_UPPER_BOUND)
            for kind, where in zip(kinds, _before_and_after(aborts, works), strict=True):
                if where:
                    yield (
                        "",
                        self._finding(call, kind, where, Stage.BACK_END, "a diagnostic, or code"),
                    )
        refused = _before_and_after(self._where(call, Seen.PTXAS_REFUSES), works)
        for key, where in zip(("before", "after"), refused, strict=True):
            if where:
                expected = "a diagnostic from clang, or PTX that assembles"
                yield key, self._finding(call, Kind.PTXAS, where, Stage.PTXAS, expected)
        yield from self._needless_refusals(call)

    def _front_end(self, call: Call, where: Gate) -> Iterator[tuple[str, Finding]]:
        finding = self._finding(call, Kind.CRASH, where, Stage.FRONT_END, "a diagnostic, or code")
        if finding.shows == NOT_LOWERED:
            yield "", replace(finding, kind=Kind.NEVER_LOWERED, expected="lowered, or removed")
        elif re.match(
            r"crashed|exited|Assertion|error in backend|the compiler wrote", finding.shows
        ):
            yield "", finding
        elif not self._where(call, *_WORKING):
            self.unjudged = f"clang refuses the call: {finding.shows.replace(self.name, '...')}"

    def _needless_refusals(self, call: Call) -> Iterator[tuple[str, Finding]]:
        if not (tight := self._where(call, Seen.NEEDLESSLY_REFUSED)):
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


def _symptom(message: str) -> str:
    """A tool's message without what differs from one builtin or run to the next."""
    if "Cannot select" in message:
        return "Cannot select"
    return re.sub(r"^Argument -?[0-9]+ of .*(out of range).*", r"\1", message)


def _before_and_after(failing: Gate, working: Gate) -> tuple[Gate, Gate]:
    """The failing targets that come after one that works, in both SM and PTX, and the others."""
    after = failing.grid.nowhere
    for sm in working.sms if failing else ():
        oldest = Target(sm, working.ptxs_of(sm)[0])
        later_sms = (other for other in failing.grid.sms if other >= oldest.sm)
        after |= failing.grid.box(later_sms, (p for p in failing.grid.ptxs if p >= oldest.ptx))
    return failing - after, failing & after
