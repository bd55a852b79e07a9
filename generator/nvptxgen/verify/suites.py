"""The suites of `check`, and what the patterns select for each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from nvptxgen.model.globs import glob_regex
from nvptxgen.model.release import Model, select
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.clang_suite import clang_suite
from nvptxgen.verify.header_suite import header_suite
from nvptxgen.verify.llvm_suite import llvm_suite
from nvptxgen.verify.mlir_suite import mlir_suite
from nvptxgen.verify.outcome import Outcome, Status, Task
from nvptxgen.verify.plugin import plugin_suite


def check_tasks(
    suites: Sequence[str], tools: Tools, model: Model, patterns: Sequence[str], folder: Path
) -> list[Task]:
    """`folder` is for files that must last until the tasks have run."""
    return [
        partial(_in_suite, suite, task)
        for suite in dict.fromkeys(suites)
        for task in _tasks(suite, tools, model, patterns, folder)
    ]


def _in_suite(suite: str, task: Task) -> list[Outcome]:
    return [o if o.status is Status.PASSED else replace(o, suite=suite) for o in task()]


def _tasks(
    suite: str, tools: Tools, model: Model, patterns: Sequence[str], folder: Path
) -> list[Task]:
    if suite == "plugin":
        return plugin_suite(tools, model, model.select(patterns), folder)
    if suite == "header":
        return header_suite(tools, model, select(model.entries, patterns), folder)
    if suite == "clang":
        return clang_suite(tools, model.release, model.select(patterns))
    if suite == "mlir":
        return mlir_suite(tools, model.release, select(model.entries, patterns))
    matching = {
        p: [a for a in model.memory_accesses if glob_regex(p).fullmatch(a.name)] for p in patterns
    }
    accesses = [
        a for a in model.memory_accesses if not patterns or any(a in m for m in matching.values())
    ]
    others = [pattern for pattern in patterns if not matching[pattern]]
    entries = select(model.entries, others) if others or not patterns else ()
    return llvm_suite(tools, model.release, entries, accesses)
