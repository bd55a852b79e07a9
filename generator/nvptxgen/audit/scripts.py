"""Reproducers: a few lines of shell that show a finding with nothing but the real tools."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from nvptxgen.model.probe import TRIPLE, Probe
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Sm, Target
from nvptxgen.probe.compilers import Command, Pipeline, bare_source, piped_text
from nvptxgen.toolchain.tools import Tools


def _fed(commands: Sequence[Command]) -> str:
    return f'echo "$src" | {piped_text(commands)}'


def script(probe: Probe, commands: Sequence[Command]) -> str:
    return f"src={shlex.quote(bare_source(probe))}\n{_fed(commands)}\n"


def failure(pipeline: Pipeline, probe: Probe, stage: Stage) -> str:
    return script(probe, pipeline.commands(probe, stage))


def too_tight(pipeline: Pipeline, probe: Probe, accepting: Target) -> str:
    around_the_gate = [
        *replace(pipeline, target=accepting).commands(probe, Stage.IR),
        pipeline.back_end_command(),
        *pipeline.ptxas_commands(),
    ]
    return (
        f"{failure(pipeline, probe, Stage.FRONT_END)}"
        f"# The same call, taken to IR on {accepting} and on from there:\n"
        f"{_fed(around_the_gate)} && echo accepted on {pipeline.target}\n"
    )


def unknown_sm(tools: Tools, sm: Sm) -> str:
    flags = ("-triple", TRIPLE, "-target-cpu", str(sm), "-S", "-o", "-", "-")
    return f"echo | {shlex.join(tools.clang.cc1_command(*flags))}\n"
