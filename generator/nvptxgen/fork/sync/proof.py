"""Assembles the instructions that `sync` is about to write, before anyone rebuilds clang."""

from collections.abc import Iterable, Iterator
from functools import cache

from nvptxgen.fork.sync.plan import Sync
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Gate
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.own_targets import Assembled, assembled, own_targets
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined, counted, such_as

_REFUSALS_SHOWN = 20


def prove_instructions(
    sync: Sync, tools: Tools, entries: Iterable[Entry], *, is_required: bool
) -> None:
    """Stops the sync if ptxas refuses an instruction, and reports those that no ptxas can try.

    With `is_required`, the sync also stops if no installed ptxas can try an instruction on any of
    its targets.
    """
    refused: dict[str, Assembled] = {}
    unjudged: dict[str, Assembled] = {}
    passed: set[str] = set()
    for result in assembled(tools, _cases(tools, entries)):
        name = result.call.entry.name
        if result.seen.unassembled:
            unjudged.setdefault(name, result)
        elif result.seen.failed:
            refused.setdefault(name, result)
        else:
            passed.add(name)
    obstacles = [_refusal(result, passes_elsewhere=n in passed) for n, result in refused.items()]
    names_by_cause: dict[str, list[str]] = {}
    for name, result in unjudged.items():
        names_by_cause.setdefault(result.seen.unassembled, []).append(name)
        if is_required and name not in passed and name not in refused:
            cause = f"ptxas is required, and cannot judge {name}: {result.seen.unassembled}"
            obstacles.append(UserError(cause, result.call.entry.source))
    for cause, names in names_by_cause.items():
        what = f"the instruction of {counted(names, 'builtins')}"
        sync.unexamined.append(Unexamined(what, cause + such_as(names), Excuse.TOOL_ABSENT))
    if obstacles:
        sync.obstacles += obstacles[:_REFUSALS_SHOWN]
        if more := obstacles[_REFUSALS_SHOWN:]:
            sync.obstacles.append(UserError(f"ptxas does not pass {len(more)} more builtins"))
        sync.edits, sync.upkeep, sync.changes = [], [], []


def _cases(tools: Tools, entries: Iterable[Entry]) -> Iterator[tuple[Call, Target]]:
    @cache
    def targets(gate: Gate) -> set[Target]:
        """The targets to try: those of `own_targets`, and the gate's newest that ptxas knows.

        The newest is tried because later versions of PTX sometimes drop an instruction.
        """
        newest = max(filter(tools.ptxas_for, gate), default=None)
        return {*own_targets(gate), *filter(None, [newest])}

    for entry in entries:
        if any(variant.operation for variant in entry.variants):
            for call in Call.each(entry):
                if call.variant and call.variant.operation:
                    yield from ((call, target) for target in sorted(targets(call.variant.sound)))


def _refusal(result: Assembled, *, passes_elsewhere: bool) -> UserError:
    call, variant = result.call, result.call.variant
    assert variant and variant.operation
    hint = "; check the entry's 'needs' and 'immediates'" if passes_elsewhere else ""
    return UserError(
        f"ptxas refuses '{variant.operation.instruction}' of {call.entry.name} on "
        f"{result.target}: {result.seen.message}{hint}",
        variant.source or call.entry.source,
    )
