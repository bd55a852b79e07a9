"""`audit --headers`: turns the comparison of clang and nvcc on each overload into findings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import assert_never

from nvptxgen.audit.baseline import Accepted, gate_of
from nvptxgen.audit.kinds import HEADER_KINDS, Finding, Kind, Severity, Standing
from nvptxgen.audit.run import Audit, PartlyJudged, partly_judged
from nvptxgen.audit.scope import Scope
from nvptxgen.audit.sweep import RunAll
from nvptxgen.check.coverage import idle_patterns, named_among
from nvptxgen.judge.checks import BY_STAGE
from nvptxgen.judge.experiments import Trial
from nvptxgen.judge.header_survey import HeaderSurvey
from nvptxgen.judge.results import Fault
from nvptxgen.model.errors import UserError, suggestion
from nvptxgen.model.gate import Grid
from nvptxgen.model.gate_words import describe
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.header_rules import Allowance, HeaderRules
from nvptxgen.model.overload import Overload
from nvptxgen.model.release import Release
from nvptxgen.model.stages import Cause, Intent, Stage
from nvptxgen.verdict import Excuse, Unexamined, counted

_NO_MEANING = "the spec gives it no meaning"
_LOST_EFFECTS = {
    Cause.MERGED: "two calls are merged into one",
    Cause.REMOVED: "a call whose result is unused is removed",
    Cause.STALE: "memory is not read again after it",
}


@dataclass(frozen=True)
class HeaderScope(Scope):
    @property
    def kinds(self) -> frozenset[Kind]:
        return HEADER_KINDS


@dataclass(frozen=True)
class HeaderAudit(Audit):
    """An audit of headers. Its `families` are the headers that declare the functions."""

    subjects = "functions"

    @property
    def tried(self) -> str:
        counts = self.counts
        return (
            f"{counts['overloads']} overloads of {counts['functions']} functions on "
            f"{', '.join(map(str, self.targets.sms))}; {counts['overloads_run']} of the "
            f"{counts['overloads_compiled']} that compile were judged by running"
        )

    def _words_for(self, part: PartlyJudged) -> str:
        return counted(part.names, "overloads")

    def was_judged(self, entry: Accepted) -> bool:
        is_elsewhere = bool(gate_of(entry, self.targets.grid) - self.targets)
        return not is_elsewhere and super().was_judged(entry)


def audit_headers(
    surveys: Sequence[HeaderSurvey], release: Release, patterns: Sequence[str], run_all: RunAll
) -> HeaderAudit:
    """Audits the device functions that the patterns name, with one survey for each target."""
    clang, rules = surveys[0].clang, surveys[0].rules
    listed = run_all("Reading declarations", [partial(getattr, each, "names") for each in surveys])
    declared = {name for found in listed for name in found}
    # A pattern may omit a function's namespace, unless the bare name belongs to another function.
    spellings = [(name, name) for name in declared]
    unqualified = ((name.rpartition("::")[2], name) for name in declared)
    spellings += (pair for pair in unqualified if pair[0] not in declared)
    names = _named(spellings, patterns)
    tasks = [task for each in surveys for task in each.tasks(lambda o: o.name in names)]
    tasks += (task for each in surveys for task in each.attribute_tasks(names))
    trials = [each for found in run_all("Running beside nvcc", tasks) for each in found]
    # Batches finish in any order, so sort the trials to make the report deterministic.
    trials.sort(key=lambda each: (each.target, each.title, each.probe.function))
    # The host-call check says nothing of what a function does, so it does not count as judging it.
    on_device = (each for each in trials if each.result.check is not Stage.HOST_CALL)
    judged = [each.header_call.overload for each in on_device if not each.result.unjudged]
    families = {overload.name: overload.file for overload in judged}
    unjudged = {
        name: Unexamined(name, _NO_MEANING, Excuse.NOT_SPECIFIED)
        for each in surveys
        for name in sorted(each.without_meaning & names)
    }
    in_part = []
    for trial in (each for each in trials if each.result.unjudged):
        overload, result = trial.header_call.overload, trial.result
        name = overload.name
        if name in families:
            in_part.append(("overloads", overload.signature, result))
            continue
        excuse = result.excuse if result.is_applicable else Excuse.OUT_OF_SCOPE
        if name not in unjudged or not excuse:
            unjudged[name] = Unexamined(name, result.unjudged, excuse)
    named = named_among(patterns, spellings)
    findings = _findings(trials, rules, release.grid)
    return HeaderAudit(
        toolchain=f"clang {clang.tools.clang.version} with CUDA {clang.sdk.version}",
        release=release,
        targets=release.grid.box(each.clang.sm for each in surveys),
        without_ptxas=release.grid.nowhere,
        families=families,
        findings=sorted(findings, key=lambda f: (f.rank, f.cause, f.builtin)),
        unjudged=unjudged,
        judged_in_part=partly_judged(in_part),
        broken=(),
        counts=_counts(trials),
        scope=HeaderScope((), (), (), None, {}, not patterns, False, surveys[0].exhaustive),
        behaviours={},
        left_out=frozenset(),
        other_gaps=list(idle_patterns(named, families)),
    )


def _named(spellings: Sequence[tuple[str, str]], patterns: Sequence[str]) -> set[str]:
    chosen = set() if patterns else {name for _, name in spellings}
    for pattern in patterns:
        matches = glob_regex(pattern).fullmatch
        if not (found := {name for word, name in spellings if matches(word)}):
            hint = suggestion(pattern, (word for word, _ in spellings))
            raise UserError(f"no device function on these targets matches {pattern!r}{hint}")
        chosen |= found
    return chosen


def _counts(trials: Sequence[Trial]) -> Counter[str]:
    """The counts for the summary.

    An overload counts as run only if it was run on every target where both compilers compile it.
    """
    compiled: set[Overload] = set()
    not_run: set[Overload] = set()
    for trial in trials:
        overload, result = trial.header_call.overload, trial.result
        is_undefined = bool(result.fault and result.fault.cause is Cause.UNDEFINED)
        if result.check is Stage.WRAPPER or is_undefined:
            compiled.add(overload)
            if result.unjudged or is_undefined:
                not_run.add(overload)
    overloads = {each.header_call.overload for each in trials}
    return Counter(
        builtins=0,
        wrappers=0,
        intrinsics=0,
        experiments=sum(each.probe.function != each.header_call.function for each in trials),
        functions=len({overload.name for overload in overloads}),
        overloads=len(overloads),
        overloads_compiled=len(compiled),
        overloads_run=len(compiled - not_run),
        targets=len({each.target.sm for each in trials}),
        judgements=sum(not each.result.unjudged for each in trials),
    )


def _findings(trials: Sequence[Trial], rules: HeaderRules, grid: Grid) -> Iterator[Finding]:
    """One finding for each function and cause, however many overloads and targets have it."""
    groups: dict[tuple[str, Kind, str, Allowance | None], list[tuple[Trial, Fault]]] = {}
    for each in trials:
        if fault := each.result.fault:
            overload = each.header_call.overload
            kind, cause = _classified(each, fault, rules)
            allowance = rules.allowance(overload, fault.cause, fault.expected)
            # Slow code is reported as slow, even where it is allowed.
            if allowance and kind.severity is not Severity.SLOW_CODE:
                kind, cause = Kind.HEADER_ALLOWED, f"{cause}, which is allowed: {allowance.why}"
            groups.setdefault((overload.name, kind, cause, allowance), []).append((each, fault))
    for (name, kind, cause, allowance), group in groups.items():
        intent = Intent(allowance.why, allowance.link) if allowance and allowance.link else None
        first, fault = min(group, key=lambda each: not each[1].counterexample)
        assert first.reproducer
        where = grid.box(each.target.sm for each, _ in group)
        yield Finding(
            builtin=name,
            family=first.header_call.overload.file,
            kind=kind,
            cause=cause,
            where=where,
            targets=describe(where),
            reproducer=first.reproducer.script,
            shows=fault.shows or "ret",
            expected=_expectation(fault),
            calls=tuple(dict.fromkeys(each.title for each, _ in group)),
            counterexample=fault.counterexample,
            standing=Standing(intent) if intent else None,
            is_known=allowance is not None,
        )


def _expectation(fault: Fault) -> str:
    if fault.cause is Cause.STOPS:
        return "the call compiles"
    return f"{fault.expected}, not {fault.actual}"


def _classified(trial: Trial, fault: Fault, rules: HeaderRules) -> tuple[Kind, str]:
    """The kind of finding for a header function's fault, and the words for its cause.

    The kind follows mainly from the fault's cause, whichever context exposed the fault.
    """
    summary = BY_STAGE[trial.result.stage].summary if trial.result.check in BY_STAGE else ""
    match fault.cause:
        case Cause.STOPS if trial.result.check is Stage.HOST_CALL:
            return Kind.HEADER_NOT_ON_HOST, summary
        case Cause.KEPT:
            return Kind.HEADER_CALL_KEPT, summary
        case Cause.STOPS if trial.result.check is Stage.FRONT_END:
            return Kind.HEADER_MISSING, re.sub(r"'[^']*'", "'...'", fault.actual)
        case Cause.STOPS:
            return Kind.HEADER_FAILS, fault.shows
        case Cause.UNDEFINED:
            return Kind.HEADER_UNDEFINED, "it calls a function that nothing defines"
        case Cause.MISMATCH:
            return Kind.HEADER_SIGNATURE, "its result or a parameter has another type"
        case Cause.VALUE | Cause.OPERAND_ORDER | Cause.POISON | Cause.TOO_WIDE:
            is_portable = trial.header_call.overload.file == rules.portable_header
            reference = "it means" if is_portable else "nvcc gives"
            return Kind.HEADER_VALUE, f"it gives another value than {reference}"
        case Cause.REMOVED if trial.result.check is Stage.WAIT:
            return Kind.HEADER_EFFECT_LOST, summary
        case Cause.MERGED | Cause.REMOVED | Cause.STALE:
            return Kind.HEADER_EFFECT_LOST, _LOST_EFFECTS[fault.cause]
        case Cause.SUNK | Cause.COPIED | Cause.NOT_CONVERGENT:
            return Kind.HEADER_NOT_CONVERGENT, "it is moved or copied into a branch"
        case Cause.LOOP:
            return Kind.HEADER_LOOP, f"{fault.actual} in place of one atomic instruction"
        case Cause.OTHER_INSTRUCTION | Cause.STRONGER | Cause.WEAKER_ORDER | Cause.NARROWER_SCOPE:
            return Kind.HEADER_INSTRUCTION, f"{fault.actual} in place of {fault.expected}"
        case Cause.ACCEPTED:
            return Kind.HEADER_SIGNATURE, "it takes a call that it should refuse"
    assert_never(fault.cause)
