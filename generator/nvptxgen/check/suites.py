"""The suites of `check`, and what the patterns select for each."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, assert_never

from nvptxgen.check.clang_suite import clang_suite
from nvptxgen.check.coverage import Named, named_by
from nvptxgen.check.cuda_header_suite import cuda_header_suite
from nvptxgen.check.definitions import check_definitions
from nvptxgen.check.header_suite import header_suite
from nvptxgen.check.llvm_suite import llvm_suite
from nvptxgen.check.meaning_suite import meaning_suite
from nvptxgen.check.mlir_suite import mlir_suite
from nvptxgen.check.outcome import Outcome, Status, Task
from nvptxgen.check.plugin_suite import plugin_suite
from nvptxgen.model.atomics import AtomicOperation
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.header_function import PublicName
from nvptxgen.model.programs import Checkable, MemoryAccess, MlirModule
from nvptxgen.model.release import Model, matches_any, select
from nvptxgen.model.stages import Stage, Suite
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Unexamined

_MEASURED = (Stage.OPCODE, Stage.OPERANDS, Stage.OPTIMISED, "gate")


SuiteOutcomes = tuple[Suite, list[Outcome]]


class CheckPlan(NamedTuple):
    tasks: Sequence[Callable[[], SuiteOutcomes]]
    named: Named
    suites: Sequence[Suite]
    """The suites in which the patterns match at least one entry."""


def check_plan(
    suites: Sequence[Suite],
    tools: Tools,
    model: Model,
    patterns: Sequence[str],
    among: Container[Checkable],
) -> CheckPlan:
    """The tasks of the suites, for the subjects that match the patterns and are in `among`."""
    observed = {entry.name for entry in model.near_entries if entry.is_observed}
    subjects = {suite: _subjects(suite, model) for suite in suites}
    chosen = _named([each for found in subjects.values() for each in found], patterns)
    matched = [s for s, found in subjects.items() if any(each.name in chosen for each in found)]
    tasks = []
    asked: list[Checkable] = []
    for suite, found in subjects.items():
        if kept := [each for each in found if each.name in chosen and each in among]:
            asked += kept
            for task in _tasks(suite, tools, model, kept, mlir="mlir" in suites):
                tasks.append(partial(_in_suite, suite, observed, task))
    return CheckPlan(tasks, named_by(patterns, asked), matched)


def idle_suites(
    suites: Sequence[Suite], results: Sequence[SuiteOutcomes], *, may_be_empty: bool
) -> Iterator[Unexamined]:
    """Reports each suite that judged nothing.

    With `may_be_empty`, a suite is reported only if it also skipped something.
    """
    for suite in dict.fromkeys(suites):
        outcomes = [outcome for own, found in results if own == suite for outcome in found]
        has_skipped = any(outcome.status is Status.SKIPPED for outcome in outcomes)
        if not any(outcome.is_judged for outcome in outcomes) and (has_skipped or not may_be_empty):
            yield Unexamined(f"the suite {suite}", "it could check none of these entries")


def _subjects(suite: Suite, model: Model) -> Sequence[Checkable]:
    """All that a suite can check."""
    match suite:
        case "meaning":
            return (*model.near_entries, *model.wrappers)
        case "header":
            return (*model.entries, *model.header_names)
        case "mlir":
            return (*model.entries, *model.mlir_modules)
        case "llvm":
            return (*model.entries, *model.memory_accesses, *model.atomic_operations)
        case "clang":
            return model.builtins
        case "plugin":
            return (*model.builtins, *model.without_target)
    assert_never(suite)


def _named(subjects: Sequence[Checkable], patterns: Sequence[str]) -> set[str]:
    """The names that the patterns match.

    Each pattern must match a subject of some suite, but need not match in every suite.
    """
    if not patterns:
        return {subject.name for subject in subjects}
    entries = [subject for subject in subjects if isinstance(subject, Entry)]
    cases = [subject.name for subject in subjects if not isinstance(subject, Entry)]
    names: set[str] = set()
    for pattern in patterns:
        matching = set(filter(glob_regex(pattern).fullmatch, cases))
        if not matching or matches_any(entries, pattern):
            matching |= {entry.name for entry in select(entries, [pattern])}
        names |= matching
    return names


def _in_suite(suite: Suite, observed: Container[str], task: Task) -> SuiteOutcomes:
    def labelled(outcome: Outcome) -> Outcome:
        if outcome.status is not Status.PASSED:
            return replace(outcome, suite=suite)
        if outcome.name in observed and outcome.check in _MEASURED:
            return replace(outcome, suite=suite, is_observed=True)
        return outcome

    return suite, list(map(labelled, task()))


def _tasks(
    suite: Suite,
    tools: Tools,
    model: Model,
    chosen: Sequence[Checkable],
    *,
    mlir: bool,
) -> list[Task]:
    entries = [each for each in chosen if isinstance(each, Entry)]
    builtins = [each for each in chosen if isinstance(each, Builtin)]
    match suite:
        case "meaning":
            return meaning_suite(tools, model, entries, mlir=mlir)
        case "plugin":
            return plugin_suite(tools, model, builtins)
        case "header":
            names = [each for each in chosen if isinstance(each, PublicName)]
            of_matrices = header_suite(tools, model, entries) if entries else []
            return [*of_matrices, *cuda_header_suite(tools, model, names)]
        case "clang":
            return clang_suite(tools, model, builtins)
        case "mlir":
            modules = [each for each in chosen if isinstance(each, MlirModule)]
            return mlir_suite(tools, model.release, entries, modules)
        case "llvm":
            accesses = [each for each in chosen if isinstance(each, MemoryAccess)]
            is_whole = len(entries) == len(model.entries)
            definitions = partial(check_definitions, tools, model, entries, whole=is_whole)
            atomics = [each for each in chosen if isinstance(each, AtomicOperation)]
            return [definitions, *llvm_suite(tools, model, entries, accesses, atomics)]
    assert_never(suite)
