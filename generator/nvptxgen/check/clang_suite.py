"""`check --suite clang`: takes the generated CUDA tests through clang, its back end and ptxas.

Trying every call on every target would be too slow. Each call is checked in full on the oldest
target of each region in which the model expects different behaviour, and more cheaply on the newest
target that accepts the call.

The suite also checks prototypes, and the errors that clang must give for a call just outside a
builtin's gate or with an illegal constant.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from nvptxgen.check.judging import filechecked, judged
from nvptxgen.check.outcome import Outcome, Task
from nvptxgen.check.prototypes import check_constant_arguments, check_prototypes
from nvptxgen.check.signs import check_signs
from nvptxgen.emit.tests.cuda import (
    ExpectedError,
    accepted_targets,
    constant_errors,
    gate_error,
    lowering_test,
)
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import Fault, Result
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.edges import corners, refusing_targets
from nvptxgen.model.features import versions_in
from nvptxgen.model.probe import NEEDS_FEATURE, Probe
from nvptxgen.model.release import Model, Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.ir_checks import traces_registers
from nvptxgen.probe.listing import first_difference
from nvptxgen.probe.steps import Observation
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

PREFIX = "CHECK"
# The size of a batch, in the units of `_weight`. It is large enough to amortise the compiler's
# start-up time, and small enough to keep every core busy until the end of the run.
_BATCH_WEIGHT = 2000


def clang_suite(tools: Tools, model: Model, builtins: Sequence[Builtin]) -> list[Task]:
    release, judge = model.release, Judge(model.encodings)
    accepted: dict[tuple[Target, bool], list[list[Call]]] = {}
    refused: dict[Target, list[tuple[str, ExpectedError]]] = {}
    untestable = [
        Outcome.of(b.name, b.source, Stage.FRONT_END).skipped(
            "no known target satisfies its gate", Excuse.TOOL_ABSENT
        )
        for b in builtins
        if not release.can_compile(b)
    ]
    for builtin in filter(release.can_compile, builtins):
        calls_on: dict[tuple[Target, bool], list[Call]] = {}
        for call in Call.each(builtin):
            oldest = _oldest_targets(call, release)
            targets = accepted_targets(call, release)
            newest = {targets.highest()} if targets else set()
            for target in oldest | newest:
                calls_on.setdefault((target, target in oldest), []).append(call)
        for key, calls in calls_on.items():
            accepted.setdefault(key, []).append(calls)
        for target in refusing_targets(builtin.accepted.written, release):
            refused.setdefault(target, []).append(("gate", gate_error(builtin, release, target)))
        for target, error in constant_errors(builtin, release):
            refused.setdefault(target, []).append(("constant", error))
    batches = [(t, calls) for t, groups in accepted.items() for calls in _batched(groups)]
    return [
        partial(check_prototypes, tools, builtins),
        *(
            partial(
                check_calls,
                Pipeline(tools, target, parse_only=not is_whole),
                judge,
                release,
                calls,
            )
            for (target, is_whole), calls in sorted(batches, key=lambda batch: -_weight(batch[1]))
        ),
        *(
            partial(_check_diagnostics, Pipeline(tools, target), release, cases)
            for target, cases in refused.items()
        ),
        partial(check_constant_arguments, Pipeline(tools, max(release.targets)), builtins),
        partial(check_signs, builtins),
        untestable.copy,
    ]


def _oldest_targets(call: Call, release: Release) -> set[Target]:
    """The oldest targets of each region in which the model expects a call to behave differently."""
    assert call.variant
    gate, accepted = call.variant.isa_gate, accepted_targets(call, release)
    regions = [
        accepted - gate,
        gate,
        call.variant.native,
        *(d.targets for d in call.variant.defects if d.stage.is_plain),
    ]
    found = (target for region in regions for target in corners(accepted & region, release.targets))
    return {*filter(None, [accepted.lowest()]), *found}


def _weight(calls: Sequence[Call]) -> int:
    return sum(8 + sum(f.registers for f in call.entry.fragments) for call in calls)


def _batched(groups: Sequence[Sequence[Call]]) -> Iterator[list[Call]]:
    """Batches that keep the variants of a builtin together."""
    batch: list[Call] = []
    weight = 0
    for group in groups:
        if batch and weight >= _BATCH_WEIGHT:
            yield batch
            batch, weight = [], 0
        batch += group
        weight += _weight(group)
    yield batch


def outcome_of(call: Call, check: str, target: Target) -> Outcome:
    return Outcome.of(call.entry.name, call.entry.source, check, target, str(call))


def known_crashes(calls: Sequence[Call], target: Target) -> set[str]:
    return {call.function for call in calls if call.variant and call.variant.aborts_on(target)}


def check_calls(
    pipeline: Pipeline, judge: Judge, release: Release, calls: Sequence[Call]
) -> list[Outcome]:
    """Compiles calls for one target, and judges the result of each stage.

    A `parse_only` pipeline, which is used on a call's newest target, is cheaper: the IR is not
    checked, and ptxas only parses the PTX.
    """
    target, is_whole = pipeline.target, not pipeline.parse_only
    probes = [lowering_test(call, release, PREFIX) if is_whole else call.probe() for call in calls]
    observations = pipeline.from_cuda(probes, alone=known_crashes(calls, target))
    traced: dict[str, str] = {}
    outcomes: list[Outcome] = []
    for call, probe in zip(calls, probes, strict=True):
        variant, seen = call.variant, observations[probe.function]
        assert variant
        subject = outcome_of(call, Stage.IR, target)
        results = list(judge.of_plain_call(SpecReference.of(call, target), seen))
        if is_whole and seen.ir and (variant.is_lowered or variant.ir):
            results.append(_judged_ir(call, probe, seen, traced))
        elif is_whole and seen.ir:
            outcomes.append(subject.skipped("the spec gives no IR for it", Excuse.NOT_SPECIFIED))
        outcomes += judged(
            subject, seen, results, variant.defects, partial(pipeline.one_liner, probe)
        )
    return outcomes


def _judged_ir(call: Call, probe: Probe, seen: Observation, traced: dict[str, str]) -> Result:
    """Checks a call's IR against the CHECK lines of its test.

    The tests of some variants of a matrix builtin do not trace each register. The IR of such a
    variant must also equal the first variant's, apart from global names and attribute numbers.
    `traced` collects the IR of each builtin's first variant for that comparison.
    """
    checks, ir = (text.replace(probe.function, "f") for text in (probe.source, seen.ir))
    result = Result(Stage.IR)
    if not _matches_under_one_name(checks, ir):
        result = filechecked(Stage.IR, checks, ir)
    if traces_registers(call):
        traced.setdefault(call.entry.name, seen.ir)
    elif not result.fault and call.entry.name in traced:
        first, this = (
            re.sub(r"(?m)(?<=@)[\w.]+|#[0-9]+|^ +", "", text).splitlines()
            for text in (traced[call.entry.name], seen.ir)
        )
        if found := first_difference(first, this):
            return Result(
                Stage.IR, Fault.mismatch(f"{found[0]}, as in the first variant", found[1])
            )
    return result


def _matches_under_one_name(checks: str, ir: str) -> bool:
    """Whether IR passes its CHECK lines, once the expected intrinsic has a fixed name in both.

    Most of FileCheck's time goes to compiling patterns. Many builtins differ only in the name of
    their intrinsic, so the renaming lets them share one cached result. IR that calls the wrong
    intrinsic is not renamed, and so does not match.
    """
    checks = "".join(line for line in checks.splitlines(keepends=True) if line.startswith("//"))
    if expected := re.search(r"@llvm\.[\w.]+\(", checks):
        checks, ir = (text.replace(expected[0], "@the.intrinsic(") for text in (checks, ir))
    return _matches(checks, ir)


@lru_cache(maxsize=256)
def _matches(checks: str, ir: str) -> bool:
    return not filechecked(Stage.IR, checks, ir).fault


def _check_diagnostics(
    pipeline: Pipeline, release: Release, cases: Sequence[tuple[str, ExpectedError]]
) -> list[Outcome]:
    probes = [error.call.probe() for _, error in cases]
    errors = pipeline.diagnostics(probes)
    outcomes = []
    for (check, (call, messages)), probe in zip(cases, probes, strict=True):
        outcome = outcome_of(call, check, pipeline.target)
        expected, actual = messages[0], errors.get(probe, "accepted")
        if actual not in messages and not _same_gate(expected, actual, release):
            if check == "gate" and versions_in(actual):
                actual += _versions_apart(expected, actual)
            command = pipeline.one_liner(probe, Stage.FRONT_END)
            outcome = replace(outcome.failed(expected, actual), command=command)
        outcomes.append(outcome)
    return outcomes


def _same_gate(expected: str, actual: str, release: Release) -> bool:
    """Whether two diagnostics quote the same gate, perhaps with its versions in another order."""
    ours, theirs = (message.partition(f" {NEEDS_FEATURE} ")[2] for message in (expected, actual))
    if not ours or sorted(re.split(r"\b", ours)) != sorted(re.split(r"\b", theirs)):
        return False
    first, second = (release.verbatim_gate(text).accepts for text in (ours, theirs))
    return first.written == second.written


def _versions_apart(expected: str, actual: str) -> str:
    """Names the versions that only one of two quoted gates has, since those are hard to spot."""
    ours, theirs = versions_in(expected), versions_in(actual)
    sides = {"lacks": (ours, theirs), "adds": (theirs, ours)}
    apart = {verb: [str(v) for v in a if v not in b] for verb, (a, b) in sides.items()}
    return "".join(f" [{verb} {', '.join(found)}]" for verb, found in apart.items() if found)
