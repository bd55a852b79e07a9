"""An experiment is a probe, a way to compile it, and a judge of the result."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nvptxgen.meaning.instruction import Fault
from nvptxgen.model.builtin import Builtin, Variant
from nvptxgen.model.probe import Mode, Probe
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import Command, Pipeline
from nvptxgen.toolchain.tools import Tools


@dataclass(frozen=True, eq=False)
class Experiment:
    builtin: Builtin
    variant: Variant
    title: str
    check: Stage
    probe: Probe
    mode: Mode
    judge: Callable[[str], Fault | None]


class Trial(NamedTuple):
    experiment: Experiment
    target: Target
    commands: list[Command]
    """Fed the probe, they show the fault."""
    fault: Fault | None = None
    stopped: Stage | None = None
    """The step that failed, if the fault is that there is no code."""
    unjudged: str = ""


def compiled(tools: Tools, target: Target, experiments: Iterable[Experiment]) -> Iterator[Trial]:
    """Each mode's experiments go through clang and ptxas together."""
    by_mode: dict[Mode, list[Experiment]] = {}
    for experiment in experiments:
        by_mode.setdefault(experiment.mode, []).append(experiment)
    for mode, batch in by_mode.items():
        pipeline = Pipeline(tools, target, mode, parse_only=True)
        observations = pipeline.in_one_step([experiment.probe for experiment in batch])
        for experiment in batch:
            seen = observations[experiment.probe.function]
            fault = seen.ptx and experiment.judge(seen.ptx)
            stopped = None if fault else seen.failed
            if stopped:
                fault = Fault("code that assembles", seen.message, symptom(seen.message))
            if seen.tool_is_broken:
                yield Trial(experiment, target, [], unjudged=f"clang cannot do it: {seen.message}")
            else:
                stage = Stage.PTXAS if stopped is Stage.PTXAS else Stage.BACK_END
                commands = pipeline.commands(experiment.probe, stage) if fault else []
                yield Trial(experiment, target, commands, fault or None, stopped)


def symptom(message: str) -> str:
    """A tool's message without what differs from one builtin or run to the next."""
    for words in ("Cannot select", "out of range"):
        if words in message:
            return words
    return re.sub(r"^exited with status [0-9]+: ", "", message)
