"""Reproducers: a few lines of shell that show a finding with nothing but the real tools."""

import shlex

from nvptxgen.emit.calls import TRIPLE, Call
from nvptxgen.model.builtin import Stage
from nvptxgen.model.targets import Sm, Target
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.reproducer import pipeline, source_lines
from nvptxgen.verify.stages import back_end_flags


def _source(call: Call) -> str:
    return "src=" + shlex.quote("\n".join(source_lines(call)))


def _fed(commands: list[list[str]]) -> str:
    return " | ".join(['echo "$src"', *map(shlex.join, commands)])


def failure(tools: Tools, call: Call, target: Target, stage: Stage) -> str:
    return f"{_source(call)}\n{_fed(pipeline(tools, call, target, stage))}\n"


def needless_refusal(tools: Tools, call: Call, target: Target, home: Target) -> str:
    around_the_gate = [
        *pipeline(tools, call, home, Stage.IR),
        tools.clang.cc1_command(*back_end_flags(target), "-"),
        *pipeline(tools, call, target, Stage.PTXAS)[1:],
    ]
    return (
        f"{failure(tools, call, target, Stage.FRONT_END)}"
        f"# The same call, taken to IR on {home} and on from there:\n"
        f"{_fed(around_the_gate)} && echo accepted on {target}\n"
    )


def unknown_sm(tools: Tools, sm: Sm) -> str:
    flags = ("-triple", TRIPLE, "-target-cpu", str(sm), "-S", "-o", "-", "-")
    return f"echo | {shlex.join(tools.clang.cc1_command(*flags))}\n"
