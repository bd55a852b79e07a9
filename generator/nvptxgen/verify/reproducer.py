"""Shell commands that show one call going through the real tools."""

import shlex

from nvptxgen.emit.calls import Call, typedefs
from nvptxgen.model.builtin import Stage
from nvptxgen.model.targets import Target
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.stages import cuda_flags


def source_lines(call: Call) -> list[str]:
    declarator = call.declarator.replace(call.function, "f", 1)
    return [*typedefs([call]), f"__attribute__((device)) {declarator} {{ {call.statement} }}"]


def pipeline(tools: Tools, call: Call, target: Target, stage: Stage) -> list[list[str]]:
    """The commands that take the source, on standard input, as far as `stage`."""
    action = "-emit-llvm" if stage in (Stage.FRONT_END, Stage.IR) else "-S"
    commands = [tools.clang.cc1_command(*cuda_flags([call], target, action, "-o", "-", "-"))]
    if stage is Stage.PTXAS and (ptxas := tools.ptxas_for(target)):
        commands.append([str(ptxas.path), *ptxas.flags(target), "-"])
    return commands


def one_liner(tools: Tools, call: Call, target: Target, stage: Stage) -> str:
    echo = ["echo", " ".join(source_lines(call))]
    return " | ".join(map(shlex.join, [echo, *pipeline(tools, call, target, stage)]))
