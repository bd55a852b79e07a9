"""Runs a batch of functions through a chain of tools, and records what happens to each function.

Each tool is a `Step`. Its output is cut into functions again, and only the functions that passed go
on to the next tool. So a function that fails or crashes a tool does not fail the rest of its batch.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from nvptxgen.model.errors import UserError
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.isolate import Attempt, isolate
from nvptxgen.probe.listing import Listing
from nvptxgen.toolchain.process import TIMED_OUT, ProcessResult

CLANG_ERROR = re.compile(r"^<stdin>:([0-9]+):[0-9]+: (?:fatal )?error: (.*)", re.MULTILINE)
# After a syntax error, ptxas may also blame lines of its own prelude, as `<macro util>, line 7`.
PTXAS_ERROR = re.compile(r"(?<!<macro util>), line ([0-9]+); (?:error|fatal) *: (.*)")
NO_CODE = "the compiler wrote no code for it"
_NAMED_IN_CRASH = re.compile(r"In function: (\w+)|function '@?(\w+)'|declaration '(\w+)'")
_UNSELECTED = re.compile(r"Cannot select: intrinsic %([\w.]+)")


@dataclass(slots=True)
class Observation:
    """What became of one function."""

    code: dict[Stage, str] = field(default_factory=dict)
    """The function's text after each step that it passed, in order."""
    failed: Stage | None = None
    message: str = ""
    crashed: bool = False
    """Whether the tool ended without a diagnostic on any line of the function."""
    tool_is_broken: bool = False
    """Whether the tool fails on an empty file too."""
    module: Listing | None = None
    """The IR module of the function's batch."""
    ptx_head: str = ""
    """The directives, variables and callees of the PTX file of the function's batch."""
    ptx_callees: tuple[str, ...] = ()
    """In place of `ptx_head`, only the functions and variables that the function refers to."""
    warnings: tuple[str, ...] = ()
    unassembled: str = ""
    """The reason why ptxas was not run on the function, if no suitable ptxas was found."""

    @property
    def ir(self) -> str:
        return self.code.get(Stage.FRONT_END) or self.code.get(Stage.TRANSLATION, "")

    @property
    def ptx(self) -> str:
        return self.code.get(Stage.BACK_END, "")


Observations = dict[str, Observation]


@dataclass(frozen=True)
class Step:
    stage: Stage
    run: Callable[[str, int], ProcessResult]
    """Runs the tool, given a text and the number of functions in it."""
    read: Callable[[str], Listing] | None = None
    """Cuts the tool's output into functions; None for a tool that only accepts or rejects."""
    names_all: Callable[[ProcessResult], bool] = lambda _: False
    """Whether a failed run has pointed at every function that is at fault."""
    blame_more: Callable[[Sequence[str]], dict[str, str]] = lambda _: {}
    """Finds the other bad functions quickly, for a tool that stops at the first one."""
    line_errors: re.Pattern[str] | None = None
    alone: Collection[str] = ()
    """Functions that are expected to fail in this tool, and so are each run alone."""


def ptxas_read_to_the_end(result: ProcessResult) -> bool:
    """Whether a failed run of ptxas has looked at every line. A syntax error stops it."""
    return result.status > 0 and not re.search(r", line [0-9]+; fatal", result.errors)


def observe(steps: Iterable[Step], listings: Sequence[Listing]) -> Observations:
    seen = {name: Observation() for listing in listings for name in listing.functions}
    for step in steps:
        listings = [out for listing in listings for out in _take_step(step, listing, seen)]
    return seen


def refuse_missing_answers(seen: Observations, target: Target) -> None:
    """Raises UserError if a tool timed out or is broken.

    This is for callers that read a failure as "the call is illegal", which neither of those shows.
    """
    for each in seen.values():
        tool = "ptxas" if each.failed is Stage.PTXAS else "the compiler"
        if each.message == TIMED_OUT:
            raise UserError(f"{tool} gave no answer for {target}; raise the limit with --timeout")
        if each.tool_is_broken:
            raise UserError(f"{tool} fails on an empty file for {target}: {each.message}")


def _take_step(step: Step, listing: Listing, seen: Observations) -> list[Listing]:
    def attempt(batch: Sequence[str]) -> Attempt[str]:
        result = step.run(listing.text(batch), len(batch))
        if result.ok:
            return Attempt(result)
        blamed = _blamed(step, result, listing, batch)
        if blamed and len(batch) > 1:
            blamed |= step.blame_more(batch)
        return Attempt(result, blamed, _suspects(result, listing, batch), step.names_all(result))

    names = list(listing.functions)
    found = isolate(names, attempt, [name for name in names if name in step.alone])
    outputs = [step.read(output).keeping(seen) for output in found.outputs if step.read]
    written = {name: output for output in outputs for name in output.functions}
    for name in names:
        observation = seen[name]
        if name in found.failures or (step.read and name not in written):
            observation.failed = step.stage
            observation.message = found.failures.get(name, NO_CODE)
            observation.crashed = name in found.crashes or name not in found.failures
            observation.tool_is_broken = found.is_broken
            # When one step goes from CUDA to PTX, only the front end gives diagnostics on source
            # lines, so the failure is the front end's.
            if step.read is Listing.of_ptx and not observation.crashed:
                observation.failed = Stage.FRONT_END
        else:
            observation.code[step.stage] = written[name].functions[name] if step.read else ""
            if step.read is Listing.of_ir:
                observation.module = written[name]
            elif step.read is Listing.of_ptx:
                observation.ptx_head = written[name].head
    return outputs


def _blamed(
    step: Step, result: ProcessResult, listing: Listing, batch: Sequence[str]
) -> dict[str, str]:
    """The first error that falls on a line of each function."""
    if not step.line_errors:
        return {}
    lengths = (listing.functions[name].count("\n") for name in batch)
    starts = list(accumulate(lengths, initial=listing.head.count("\n") + 1))
    blamed: dict[str, str] = {}
    for line, message in step.line_errors.findall(result.errors):
        if 0 <= (index := bisect_right(starts, int(line)) - 1) < len(batch):
            blamed.setdefault(batch[index], message)
    return blamed


def _suspects(result: ProcessResult, listing: Listing, batch: Sequence[str]) -> list[str]:
    """The functions that a crash message names, or that call the intrinsic which it names."""
    if unselected := _UNSELECTED.search(result.errors):
        overload = r"(\.(v[0-9]+)?(p|i|f|bf)[0-9]\w*)*"
        call = re.compile(rf"@{re.escape(unselected[1])}{overload}\(")
        return [name for name in batch if call.search(listing.functions[name])]
    named = {name for names in _NAMED_IN_CRASH.findall(result.errors) for name in names}
    return [name for name in batch if name in named]
