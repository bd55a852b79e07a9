"""Checks single-instruction entries with ptxas alone, on the targets that their gates claim.

If an entry becomes inline assembly or a new intrinsic, its `ptx` is copied into the compiler
verbatim, and the compiler never checks that text. A mistake in the text would show only after a
rebuild, when ptxas rejects a user's program. But the spec gives everything that the text depends
on, so this module writes each call's PTX itself. That also works for an SM or a PTX version that no
clang knows.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from nvptxgen.model.edges import corners
from nvptxgen.model.gate import Gate
from nvptxgen.model.probe import Mode
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.inline_asm import ptx_function
from nvptxgen.probe.listing import Listing
from nvptxgen.probe.steps import Observation
from nvptxgen.toolchain.tools import Tools


class Assembled(NamedTuple):
    call: Call
    target: Target
    seen: Observation
    source: str
    """The whole PTX file for this call alone."""
    ptxas_commands: Sequence[list[str]]

    @property
    def command(self) -> str:
        """A shell command that reproduces ptxas's diagnostics."""
        printf = ["printf", "%s\\n", *self.source.splitlines()]
        return " | ".join(map(shlex.join, [printf, *self.ptxas_commands]))


@lru_cache(maxsize=1024)
def own_targets(gate: Gate) -> tuple[Target, ...]:
    """The targets on which a gate is most likely to claim too much.

    These are the gate's oldest targets. An instruction of an `a` or `f` SM need not exist on any
    later SM. So each such SM is tried too, unless the gate also has the same SM without a suffix.
    """
    grid = gate.grid
    plain = {sm.number for sm in gate.sms if not sm.suffix}
    specific = (Target(sm, gate.ptxs_of(sm)[0]) for sm in gate.sms if sm.number not in plain)
    return tuple(sorted({*corners(gate, grid.valid), *specific}))


def assembled(tools: Tools, cases: Iterable[tuple[Call, Target]]) -> Iterator[Assembled]:
    """Runs ptxas on each call for its target; each call's variant must have an `operation`."""
    batches: dict[tuple[Target, str], list[Call]] = {}
    for call, target in cases:
        batches.setdefault((target, call.entry.target_option), []).append(call)
    for (target, option), calls in batches.items():
        pipeline = Pipeline(tools, target, Mode(target_option=option), parse_only=True)
        functions = {
            call.function: ptx_function(call.function, call.entry, call.variant)
            for call in calls
            if call.variant
        }
        seen, listing = pipeline.from_ptx(functions), Listing.for_ptx(target, functions)
        commands = pipeline.ptxas_commands()
        for call in calls:
            name = call.function
            yield Assembled(call, target, seen[name], listing.text([name]), commands)
