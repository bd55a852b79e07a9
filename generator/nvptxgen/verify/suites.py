"""The suites of `check`, and what the patterns select for each."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.programs import MemoryAccess, MlirModule, Subject
from nvptxgen.model.release import Model, matches_any, select
from nvptxgen.model.stages import Stage
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.clang_suite import clang_suite
from nvptxgen.verify.definitions import check_definitions
from nvptxgen.verify.header_suite import header_suite
from nvptxgen.verify.llvm_suite import llvm_suite
from nvptxgen.verify.mlir_suite import mlir_suite
from nvptxgen.verify.outcome import Outcome, Status, Task
from nvptxgen.verify.plugin_suite import plugin_suite

_MEASURED = (Stage.OPCODE, Stage.OPERANDS, Stage.OPTIMISED, "gate")
Case = TypeVar("Case", MemoryAccess, MlirModule)
Kept = TypeVar("Kept", bound=Subject)


def check_tasks(
    suites: Sequence[str],
    tools: Tools,
    model: Model,
    patterns: Sequence[str],
    among: Container[Subject],
    folder: Path,
) -> list[Task]:
    """`folder` is for files that must last until the tasks have run."""
    observed = {entry.name for entry in model.near_entries if entry.is_observed}
    return [
        partial(_in_suite, suite, observed, task)
        for suite in dict.fromkeys(suites)
        for task in _tasks(suite, tools, model, patterns, among, folder, mlir="mlir" in suites)
    ]


def _in_suite(suite: str, observed: Container[str], task: Task) -> list[Outcome]:
    def labelled(outcome: Outcome) -> Outcome:
        if outcome.status is not Status.PASSED:
            return replace(outcome, suite=suite)
        if outcome.name in observed and outcome.check in _MEASURED:
            return replace(outcome, suite=suite, status=Status.OBSERVED)
        return outcome

    return list(map(labelled, task()))


def _tasks(
    suite: str,
    tools: Tools,
    model: Model,
    patterns: Sequence[str],
    among: Container[Subject],
    folder: Path,
    *,
    mlir: bool,
) -> list[Task]:
    def kept(subjects: Sequence[Kept]) -> list[Kept]:
        return [subject for subject in subjects if subject in among]

    if suite == "meaning":
        from nvptxgen.verify.meaning_suite import meaning_suite  # A plain check needs no MPFR.

        chosen = kept(select((*model.near_entries, *model.wrappers), patterns))
        return meaning_suite(tools, model, chosen, mlir=mlir) if chosen else []
    if suite == "plugin":
        chosen = kept(model.select(patterns))
        return plugin_suite(tools, model, chosen, folder) if chosen else []
    if suite == "header":
        chosen = kept(select(model.entries, patterns))
        return header_suite(tools, model, chosen, folder) if chosen else []
    if suite == "clang":
        chosen = kept(model.select(patterns))
        return clang_suite(tools, model.release, chosen) if chosen else []
    if suite == "mlir":
        entries, modules = _selected(model, model.mlir_modules, patterns)
        return mlir_suite(tools, model.release, kept(entries), kept(modules))
    entries, accesses = _selected(model, model.memory_accesses, patterns)
    chosen = kept(entries)
    is_whole = len(chosen) == len(model.entries) and not patterns
    definitions = partial(check_definitions, tools, model, chosen, whole=is_whole)
    return [definitions, *llvm_suite(tools, model.release, chosen, kept(accesses))]


def _selected(
    model: Model, cases: Sequence[Case], patterns: Sequence[str]
) -> tuple[Sequence[Builtin], Sequence[Case]]:
    """The entries, and a suite's other cases, that the patterns name."""
    if not patterns:
        return model.entries, cases
    matching = {p: {c.name for c in cases if glob_regex(p).fullmatch(c.name)} for p in patterns}
    for_entries = [p for p in patterns if not matching[p] or matches_any(model.entries, p)]
    chosen = [case for case in cases if any(case.name in names for names in matching.values())]
    return select(model.entries, for_entries) if for_entries else (), chosen
