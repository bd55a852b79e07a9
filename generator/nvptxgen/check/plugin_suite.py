"""`check --suite plugin`: tests the generated CodeGen and Sema as a plugin in a stock clang.

The plugin holds the same C++ that a source tree would get, so clang need not be rebuilt. A builtin
that an overlay adds or changes goes through the checks of the clang suite, and through
`unknown_targets.py` for the targets that this clang lacks. A stock builtin that clang lowers in C++
is also lowered by the plugin, and the two must give the same IR and the same errors.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from nvptxgen.check.clang_suite import clang_suite, outcome_of
from nvptxgen.check.outcome import Outcome, Task
from nvptxgen.check.plugin import NO_LOWERING, changed_builtins, with_plugin
from nvptxgen.check.unknown_targets import unknown_target_tasks
from nvptxgen.emit.tests.cuda import constant_errors
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.edges import first_target, refusing_targets
from nvptxgen.model.probe import Mode
from nvptxgen.model.release import Model, Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.listing import first_difference
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse

_OPTIMISED = Mode(front_end=("-O2", "-discard-value-names"))
_PROJECTION = re.compile(r"\s*(%[0-9]+) = ((?:extractvalue|getelementptr) .*)")


def plugin_suite(tools: Tools, model: Model, chosen: Sequence[Builtin]) -> list[Task]:
    release = model.release
    tasks = unknown_target_tasks(tools, model, [b for b in chosen if b.is_overlaid])
    uncallable = {builtin.name for builtin in model.without_target}
    builtins = [builtin for builtin in chosen if builtin.name not in uncallable]
    changed = changed_builtins(builtins)
    names = {builtin.name for builtin in changed}
    shadowed = [b for b in builtins if b.needs_codegen and b.name not in names]
    if changed:
        tasks += clang_suite(with_plugin(tools, model, changed), model, changed)
    if shadowed:
        both = (tools, with_plugin(tools, model, shadowed))
        accepted: dict[Target, list[Call]] = {}
        refused: dict[Target, list[tuple[Call, str | None]]] = {}
        for builtin in filter(release.can_compile, shadowed):
            accepted.setdefault(first_target(builtin, release), []).extend(Call.each(builtin))
            for target in refusing_targets(builtin.accepted.written, release):
                refused.setdefault(target, []).append((Call.each(builtin)[0], None))
            for target, (call, messages) in constant_errors(builtin, release):
                refused.setdefault(target, []).append((call, messages[0]))
        tasks += [partial(_same_ir, both, *item) for item in accepted.items()]
        tasks += [partial(_same_diagnostics, both, *item) for item in refused.items()]
    others = [b for b in builtins if b.name not in names and not b.needs_codegen]
    return [*tasks, partial(_not_built, others, release)]


def _not_built(builtins: Sequence[Builtin], release: Release) -> list[Outcome]:
    return [
        Outcome.of(b.name, b.source, Stage.FRONT_END).skipped(NO_LOWERING, Excuse.NOT_SPECIFIED)
        if b.is_addition
        else Outcome.of(b.name, b.source, "stock-ir").left_out(
            f"clang {release.number} has no C++ for it"
        )
        for b in builtins
    ]


def _same_ir(both: Sequence[Tools], target: Target, calls: Sequence[Call]) -> list[Outcome]:
    probes = [call.probe() for call in calls]
    theirs, ours = (_optimised(Pipeline(tools, target, _OPTIMISED), calls) for tools in both)
    outcomes = []
    for call, probe in zip(calls, probes, strict=True):
        difference = first_difference(theirs[probe.function], ours[probe.function])
        if len(theirs[probe.function]) == 1:
            difference = "IR from stock clang", theirs[probe.function][0]
        outcomes.append(outcome_of(call, "stock-ir", target).judged(*(difference or ("", None))))
    return outcomes


def _optimised(pipeline: Pipeline, calls: Sequence[Call]) -> dict[str, list[str]]:
    """The lines of each function's IR, with attributes and metadata written out in place.

    A function that did not compile has its error message instead.
    """
    lines = {}
    for name, seen in pipeline.to_ir([call.probe() for call in calls]).items():
        text = seen.module.spelt_out(name) if seen.module else seen.message
        lines[name] = list(_with_projections_in_place(text))
    return lines


def _with_projections_in_place(ir: str) -> Iterator[str]:
    """The IR with each extractvalue and getelementptr substituted into its uses.

    This hides the order of those instructions. Whether clang emits a stored value or its address
    first depends on the C++ compiler that built clang.
    """
    projections: dict[str, str] = {}
    for line in ir.splitlines():
        if projection := _PROJECTION.match(line):
            projections[projection[1]] = f"({_filled_in(projection[2], projections)})"
        else:
            yield _filled_in(line, projections)


def _filled_in(line: str, values: dict[str, str]) -> str:
    return re.sub(r"%[0-9]+", lambda name: values.get(name[0], name[0]), line)


def _same_diagnostics(
    both: Sequence[Tools], target: Target, cases: Sequence[tuple[Call, str | None]]
) -> list[Outcome]:
    """Checks that the plugin refuses the same calls as stock clang.

    The plugin's error for a gate must equal stock clang's. Its error for an illegal constant must
    equal the message that comes with the case.
    """
    probes = [call.probe() for call, _ in cases]
    theirs, ours = (Pipeline(tools, target).diagnostics(probes) for tools in both)
    outcomes = []
    for (call, message), probe in zip(cases, probes, strict=True):
        expected = (message or theirs[probe]) if probe in theirs else "an error from stock clang"
        actual = ours.get(probe, "accepted")
        outcome = outcome_of(call, "stock-constant" if message else "stock-gate", target)
        outcomes.append(outcome.judged(expected, None if actual == expected else actual))
    return outcomes
