"""A few lines of shell that show an observation with nothing but the real compilers."""

import shlex

from nvptxgen.judge.headers.examination import HeaderResult
from nvptxgen.model.stages import Cause, Stage

_NAME = "probe"


def reproducer(observation: HeaderResult) -> str:
    probe, clang, nvcc, result = observation
    source, commands = probe.source(_NAME), [clang.command()]
    if result.check is Stage.DEFINITION:
        check = f'static_assert(__is_same(decltype(CALL), {probe.returns.spelling}), ""); '
        source = probe.source(_NAME, check)
        commands = [clang.command("-fsyntax-only", "-Wconversion", "-Wdouble-promotion")]
    elif result.check is Stage.PTXAS and result.fault and result.fault.cause is Cause.STOPS:
        commands.append(clang.ptxas_command())
    lines = [f"src={shlex.quote(source)}", _fed(*commands)]
    if nvcc:
        lines += ["# The same from nvcc:", _fed(nvcc.command())]
    return "\n".join([*lines, ""])


def _fed(*commands: list[str]) -> str:
    return " | ".join(['echo "$src"', *map(shlex.join, commands)])
