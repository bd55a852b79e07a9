"""Judges of what the optimiser may not do to a call. Each runs a probe, and watches the call.

Each of these probes takes the call's inputs, a pointer `out_`, and a flag `mine_` that is set in
half of the lanes.
"""

from collections.abc import Callable

from nvptxgen.judge.harness import Code, Run, arguments_of, result_places, start
from nvptxgen.judge.inputs import input_sets
from nvptxgen.judge.instruction import wrong_instruction
from nvptxgen.judge.judge import Judge, OperandsNotGiven, meaning_for
from nvptxgen.judge.results import Fault, NotApplicable
from nvptxgen.judge.subject import Subject
from nvptxgen.model.stages import Cause
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, moved, uniform

_HALF_OF_THE_LANES = (0, 1) * (WARP_SIZE // 2)
_WORD = 4


def _ran(subject: Subject, code: Code, prepare: Callable[[Run], None] = lambda _: None) -> Run:
    try:
        meaning = meaning_for(subject, code)
    except (NotApplicable, OperandsNotGiven):  # The order of the operands does not matter here.
        meaning = []
    inputs = next(input_sets(subject, meaning))
    run = start(subject, code, inputs)
    prepare(run)
    given = zip(subject.parameters, arguments_of(subject, inputs), strict=True)
    arguments = [lanes for value, lanes in given if not (value.param and value.param.is_output)]
    run.warp.call(code.function, [*arguments, *result_places(subject, 1), _HALF_OF_THE_LANES])
    return run


def diverged(_: Judge, subject: Subject, code: Code) -> Fault | None:
    runs = _ran(subject, code).own
    if not runs:
        return wrong_instruction(subject.wanted, code.function)
    if all(event.lanes == ALL_LANES for event in runs):
        return None
    if len(runs) > 1:
        expected = "one instruction for the whole warp"
        actual = "its own copy on each side of a branch"
        return Fault(Cause.COPIED, expected, actual, shows=str(runs[0].opcode))
    actual = "by only the lanes that use its result"
    return Fault(Cause.SUNK, "a run by the whole warp", actual, shows="bra")


def merged(_: Judge, subject: Subject, code: Code) -> Fault | None:
    if len(runs := _ran(subject, code).own) >= 2:
        return None
    shows = min(subject.wanted.registers, default=str(runs[0].opcode)) if runs else "ret"
    expected = "an instruction for each of two calls"
    return Fault(Cause.MERGED, expected, f"{len(runs)} in all", shows=shows)


def removed(_: Judge, subject: Subject, code: Code) -> Fault | None:
    """Finds a call that was deleted. A `red` will do for an `atom`, and is logged as one."""
    run = _ran(subject, code)
    if run.own or any(event.opcode.mnemonic == "atom" for event in run.warp.machine.log):
        return None
    return Fault(
        Cause.REMOVED, "the instruction, though its result is unused", "nothing", shows="ret"
    )


def stale(_: Judge, subject: Subject, code: Code) -> Fault | None:
    """Finds a read moved across a barrier.

    At each call, other threads set a shared variable and `out_[1]`. The probe adds the two.
    """
    (out,), theirs = result_places(subject, 1), 1000

    def let_others_store(run: Run) -> None:
        def store(*_: object) -> None:
            warp, names = run.warp, {n for each in code.function.body for n in each.names}
            shared = (
                s for name, s in warp.symbols.items() if s.space == "shared" and name in names
            )
            for place in (moved(out, _WORD), *map(warp.generic, shared)):
                warp.memory.store(place, _WORD, uniform(theirs), ALL_LANES)

        run.warp.watch(subject.wanted.among(code.function.body), store)

    memory = _ran(subject, code, let_others_store).warp.memory
    if memory.load(out, _WORD, ALL_LANES) == uniform(2 * theirs):
        return None
    return Fault(
        Cause.STALE, "a new read of memory after it", "a value from before it", shows="st."
    )
