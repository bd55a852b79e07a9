"""Builds builtins into a plugin for a stock clang, and `check --suite plugin`."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from nvptxgen.emit.calls import Call
from nvptxgen.emit.lowering import lowering_headers, table_values
from nvptxgen.emit.render import render, verbatim
from nvptxgen.model.builtin import Builtin, Stage
from nvptxgen.model.edges import first_target, refusing_targets
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model, Release
from nvptxgen.model.targets import Target
from nvptxgen.toolchain.plugin import compile_plugin
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify import stages
from nvptxgen.verify.clang_suite import clang_suite
from nvptxgen.verify.listing import first_difference, statements
from nvptxgen.verify.outcome import Outcome, Task

_FIXED_PARTS = ("plugin.h", "declare_builtins.cpp", "lower_calls.cpp")


def additions(builtins: Sequence[Builtin]) -> list[Builtin]:
    return [b for b in builtins if b.is_addition and (b.is_table_driven or b.wmma_role)]


def build_plugin(tools: Tools, builtins: Sequence[Builtin]) -> bytes:
    fixed = lowering_headers("nvptxgen plugin") | {n: verbatim(f"plugin/{n}") for n in _FIXED_PARTS}
    return compile_plugin(tools, fixed, render("plugin/table.cpp", **table_values(builtins)))


def with_plugin(tools: Tools, library: bytes, folder: Path) -> Tools:
    path = Path(tempfile.mkdtemp(dir=folder), "plugin.so")
    path.write_bytes(library)
    return replace(tools, clang_flags=("-load", str(path)))


def _by_first_target(builtins: Sequence[Builtin], release: Release) -> dict[Target, list[Call]]:
    calls: dict[Target, list[Call]] = {}
    for builtin in filter(release.can_compile, builtins):
        calls.setdefault(first_target(builtin, release), []).extend(Call.each(builtin))
    return calls


def refuse_wrong_rows(tools: Tools, release: Release, builtins: Sequence[Builtin]) -> None:
    """Have the lowering hold every row against its intrinsic's type."""
    for target, calls in _by_first_target(builtins, release).items():
        for call, message in stages.refusals(tools, target, calls).items():
            raise UserError(message, call.builtin.source)


def plugin_suite(
    tools: Tools, model: Model, builtins: Sequence[Builtin], folder: Path
) -> list[Task]:
    release = model.release
    tasks: list[Task] = []
    if added := additions(builtins):
        loaded = with_plugin(tools, build_plugin(tools, added), folder)
        tasks += clang_suite(loaded, release, [replace(b, is_table_driven=True) for b in added])
    if left_out := [b for b in builtins if b.is_addition and b not in added]:
        cause = "it is not one intrinsic called on its arguments"
        tasks.append(
            [Outcome(b.name, b.source, Stage.FRONT_END).skipped(cause) for b in left_out].copy
        )
    if stock := [b for b in builtins if b.wmma_role and not b.is_addition]:
        shadowing = with_plugin(tools, build_plugin(tools, stock), folder)
        tasks += [
            partial(_same_as_stock, tools, shadowing, release, target, calls)
            for target, calls in _by_first_target(stock, release).items()
        ]
    return tasks


def _same_as_stock(
    stock: Tools, shadowing: Tools, release: Release, target: Target, calls: Sequence[Call]
) -> list[Outcome]:
    def ptx(tools: Tools) -> dict[str, list[str]]:
        ir = stages.front_end(tools, target, {call: call.definition for call in calls})
        names = {call.function for call in calls} - ir.failures.keys()
        code = stages.back_end(stages.clang_back_end(stock, target), ir.listings, names)
        failures = ir.failures | code.failures
        return {
            name: [failures[name]] if name in failures else statements(code.function(name) or "")
            for name in (call.function for call in calls)
        }

    theirs, ours = ptx(stock), ptx(shadowing)
    outcomes = []
    for call in calls:
        outcome = Outcome(call.builtin.name, call.builtin.source, "stock-ptx", target, str(call))
        difference = first_difference(theirs[call.function], ours[call.function])
        if len(theirs[call.function]) == 1:
            difference = "PTX from stock clang", theirs[call.function][0]
        outcomes.append(outcome.judged(*(difference or ("", None))))
    builtins = {call.builtin.name: call.builtin for call in calls}.values()
    outside = {t for b in builtins for t in refusing_targets(b.table_gate.accepts, release)}
    for other in outside:
        refused = [Call.each(b)[0] for b in builtins if other not in b.table_gate.accepts]
        expected, actual = (stages.refusals(tools, other, refused) for tools in (stock, shadowing))
        for call in refused:
            outcome = Outcome(
                call.builtin.name, call.builtin.source, "stock-gate", other, str(call)
            )
            messages = [errors.get(call, "accepted") for errors in (expected, actual)]
            outcomes.append(
                outcome.judged(*(first_difference(messages[:1], messages[1:]) or ("", None)))
            )
    return outcomes
