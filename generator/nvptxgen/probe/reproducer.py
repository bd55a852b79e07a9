"""A few lines of shell that show a fault with nothing but the real compilers."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from nvptxgen.model.probe import Language, Probe

Command = list[str]


class _Pipe(NamedTuple):
    commands: Sequence[Command]
    comment: str = ""
    on_success: str = ""
    """What to print if the commands succeed, since a tool that accepts its input says nothing."""


@dataclass(frozen=True)
class Reproducer:
    """A probe, and the shell pipelines that each read its source on standard input."""

    probe: Probe
    pipes: tuple[_Pipe, ...]

    @staticmethod
    def of(probe: Probe, commands: Sequence[Command]) -> "Reproducer":
        return Reproducer(probe, (_Pipe(commands),))

    def then(self, comment: str, commands: Sequence[Command], on_success: str = "") -> "Reproducer":
        """This reproducer with one more pipe, such as that of the reference compiler."""
        return replace(self, pipes=(*self.pipes, _Pipe(commands, comment, on_success)))

    @property
    def script(self) -> str:
        lines = [f"src={shlex.quote(self._source)}"]
        for commands, comment, on_success in self.pipes:
            if comment:
                lines.append(f"# {comment}")
            ending = f" && {shlex.join(['echo', *on_success.split()])}" if on_success else ""
            lines.append(f'echo "$src" | {_piped(commands)}{ending}')
        return "\n".join([*lines, ""])

    @property
    def one_liner(self) -> str:
        """The first pipe alone, on one line."""
        lines = self._source.split("\n")
        has_directive = any(line.startswith("#") for line in lines)
        needs_lines = has_directive or self.probe.language is not Language.CUDA
        echo = ["printf", "%s\\n", *lines] if needs_lines else ["echo", " ".join(lines)]
        return _piped([echo, *self.pipes[0].commands])

    @property
    def _source(self) -> str:
        """The probe's source for people to read, without CHECK lines, macros or its long name."""
        probe = self.probe
        text = re.sub(r"(?m)^(//|;).*\n", "", "".join(probe.prelude) + probe.source)
        text = text.replace(probe.function, "f")
        if "#include" in text or "#define __device__" not in text:
            return text.strip()
        text = re.sub(r"(?m)^#define __device__.*\n", "", text)
        text = text.replace('extern "C" __device__', "__device__")
        text = re.sub(r"\{\n  (.*)\n\}", r"{ \1 }", text)
        return text.replace("__device__", "__attribute__((device))").strip()


def _piped(commands: Sequence[Command]) -> str:
    return " | ".join(map(shlex.join, commands))
