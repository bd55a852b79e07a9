"""Proves builtins on an SM or a PTX version that the clang at hand does not know.

NVIDIA's ptxas knows a new target months before any clang does, and an entry for that target should
not have to wait for a rebuilt compiler. Clang's check of a gate only looks for the features on its
command line, and its back end copies inline assembly without reading it. So a plugin compiles the
call for a stand-in, which is the nearest target that clang knows, with the new target's features
added. The PTX then goes to ptxas under the header of the new target.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from nvptxgen.check.clang_suite import check_calls, outcome_of
from nvptxgen.check.judging import judged
from nvptxgen.check.outcome import Outcome, Status, Task
from nvptxgen.check.plugin import NO_LOWERING, with_plugin
from nvptxgen.check.prototypes import check_prototypes
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.results import Result
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.forms import InlineAsm
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.intrinsic import fitted
from nvptxgen.model.probe import TRIPLE, Probe
from nvptxgen.model.reach import without_versions
from nvptxgen.model.release import Model, Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Sm, Target, Version
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.own_targets import assembled, own_targets
from nvptxgen.probe.steps import Observations
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined, counted, such_as

_MOST_NAMED = 20


def versions_unknown_to_clang(tools: Tools, release: Release, stock: Release) -> list[Version]:
    """The SMs and PTX versions that overlays add under `targets`, and that this clang lacks."""
    old = {*stock.known.sms, *stock.known.ptxs}
    known: list[Version] = [*release.known.sms, *release.known.ptxs]
    if not (added := [version for version in known if version not in old]):
        return []
    sms = tools.clang.front_end_sms(TRIPLE, tools.timeout)
    back_end = tools.clang.back_end_versions(TRIPLE, tools.timeout)
    return [v for v in added if v not in back_end or (isinstance(v, Sm) and v not in sms)]


def as_clang_knows_it(tools: Tools, model: Model, stock: Model) -> Model:
    """The model without the overlays' targets that this clang lacks, which no plugin can add."""
    return without_versions(model, versions_unknown_to_clang(tools, model.release, stock.release))


def uncallable_builtins(model: Model) -> Iterator[Unexamined]:
    """Reports each builtin that a plugin omits because clang has none of its targets.

    The omission is excused for a builtin marked `if-available`. There may be hundreds of those, so
    more than `_MOST_NAMED` of them are reported as one group.
    """
    never = f"clang {model.release.number} can never call"
    named = list(model.without_target)
    optional = [builtin.name for builtin in named if builtin.is_if_available]
    if len(optional) > _MOST_NAMED:
        named = [builtin for builtin in named if not builtin.is_if_available]
        cause = f"{never} them, as it has none of their targets{such_as(optional)}"
        hint = "; 'nvptxgen show NAME' says so of each"
        yield Unexamined(counted(optional, "builtins"), cause + hint, Excuse.TOOL_ABSENT)
    for builtin in named:
        excuse = Excuse.TOOL_ABSENT if builtin.is_if_available else None
        yield Unexamined(
            builtin.name, f"{never} it, as it needs {describe(builtin.accepted)}", excuse
        )


def stand_in_for(target: Target, known: Gate) -> Target:
    """The known target that is most like an unknown one.

    The stand-in has the same SM or the nearest older one, with that SM's newest PTX version.
    """
    older = [sm for sm in known.sms if sm.number <= target.sm.number] or known.sms[:1]
    alike = [sm for sm in older if bool(sm.suffix) == bool(target.sm.suffix)] or older
    sm = target.sm if target.sm in alike else alike[-1]
    return Target(sm, known.ptxs_of(sm)[-1])


@dataclass(frozen=True)
class _ThroughStandIn(Pipeline):
    """A pipeline whose clang compiles for `stand_in`, and whose ptxas assembles for `target`."""

    stand_in: Target = field(kw_only=True)

    @property
    def _compiler(self) -> Pipeline:
        new = [str(version) for version in self.target if version not in self.stand_in]
        features = [word for version in new for word in ("-target-feature", f"+{version}")]
        # The back end obeys a feature that it knows. Clang's front end needs only the names.
        tools = replace(self.tools, clang_flags=(*self.tools.clang_flags, *features))
        return Pipeline(tools, self.stand_in, self.mode)

    def from_cuda(self, probes: Sequence[Probe], alone: Collection[str] = ()) -> Observations:
        seen = self._compiler.to_ptx(probes, alone)
        compiled = {name: each.ptx for name, each in seen.items() if each.ptx}
        for name, last in self.from_ptx(compiled).items():
            seen[name] = replace(
                seen[name],
                code=seen[name].code | last.code,
                failed=last.failed,
                message=last.message,
                unassembled=last.unassembled,
            )
        return seen

    def commands(self, probe: Probe, stage: Stage) -> list[list[str]]:
        if stage is not Stage.PTXAS:
            return self._compiler.commands(probe, stage)
        sm, version = self.target.sm, self.target.ptx.dotted
        header = ["sed", rf"s/^\.version .*/.version {version}/; s/^\.target .*/.target {sm}/"]
        return [*self._compiler.commands(probe, Stage.BACK_END), header, *self.ptxas_commands()]


def unknown_target_tasks(tools: Tools, model: Model, builtins: Sequence[Builtin]) -> list[Task]:
    """Checks each of an overlay's builtins on those of its own targets that clang does not know."""
    known = model.release.targets
    uncallable = {builtin.name for builtin in model.without_target}
    compiled: list[Builtin] = []
    only_assembled: list[tuple[Call, Target]] = []
    unlowered: list[Outcome] = []
    for builtin in builtins:
        first = builtin.variants[0]
        if builtin.name in uncallable and not builtin.is_lowerable:
            outcome = Outcome.of(builtin.name, builtin.source, Stage.FRONT_END)
            unlowered.append(outcome.skipped(NO_LOWERING, Excuse.NOT_SPECIFIED))
        elif builtin.name in uncallable and not (first.operation and first.intrinsic):
            compiled.append(fitted(builtin, tools.intrinsics) if first.intrinsic else builtin)
        elif first.operation:
            # Only assemble the builtin's instruction. Its generated C++ is either tested by the
            # rest of the suite, or can be tested only by rebuilding clang.
            only_assembled += _cases(builtin, known)
    tasks: list[Task] = [partial(_assemble, tools, only_assembled), unlowered.copy]
    if not compiled:
        return tasks
    release = model.release.with_every_target
    whole = replace(model, release=release, builtins=tuple(compiled))
    tools, judge = with_plugin(tools, whole, compiled), Judge(model.encodings)
    calls_on: dict[tuple[Target, bool], list[Call]] = {}
    for builtin in compiled:
        oldest: dict[Call, Target] = {}
        for call, target in _cases(builtin, known):
            calls_on.setdefault((target, oldest.setdefault(call, target) == target), []).append(
                call
            )
    for (target, is_oldest), calls in calls_on.items():
        stand_in = stand_in_for(target, known)
        pipeline = _ThroughStandIn(tools, target, parse_only=not is_oldest, stand_in=stand_in)
        tasks.append(partial(_compile, pipeline, judge, release, calls))
    return [*tasks, partial(check_prototypes, tools, compiled)]


def _cases(builtin: Builtin, known: Gate) -> list[tuple[Call, Target]]:
    return [
        (call, target)
        for call in Call.each(builtin)
        if call.variant
        for target in own_targets(call.variant.sound)
        if target not in known
    ]


def _compile(
    pipeline: _ThroughStandIn, judge: Judge, release: Release, calls: Sequence[Call]
) -> list[Outcome]:
    """Checks the calls through a stand-in target.

    "Cannot select" is a skip and not a failure, since a back end that lacks the real target need
    not select an intrinsic for it. Inline assembly has no such excuse.
    """
    in_assembly = {
        call.entry.name
        for call in calls
        if call.variant and isinstance(call.variant.lowering.form, InlineAsm)
    }
    cause = f"this back end lacks {pipeline.target}, and does not select the intrinsic without it"

    def excused(outcome: Outcome) -> Outcome:
        is_unselected = outcome.status is Status.FAILED and "Cannot select" in outcome.actual
        if is_unselected and outcome.name not in in_assembly:
            return outcome.with_result(Result(Stage.BACK_END)).skipped(cause, Excuse.TOOL_ABSENT)
        return outcome

    return list(map(excused, check_calls(pipeline, judge, release, calls)))


def _assemble(tools: Tools, cases: Sequence[tuple[Call, Target]]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for result in assembled(tools, cases):
        subject = outcome_of(result.call, Stage.PTXAS, result.target)
        passed = [] if result.seen.failed or result.seen.unassembled else [Result(Stage.PTXAS)]
        for outcome in judged(subject, result.seen, passed):
            outcomes.append(
                replace(outcome, command=result.command) if outcome.result.fault else outcome
            )
    return outcomes
