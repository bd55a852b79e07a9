"""Judges of what the optimiser may and may not do to a call.

Each judge runs a probe and watches the callee's own instructions: how often they run, in which
lanes, and what memory holds when they do. The probe takes the call's inputs, a pointer `out_`, and
a flag `mine_` that is set in half of the lanes.
"""

from collections.abc import Callable
from contextlib import suppress

from nvptxgen.judge.compiled_reference import runs_as_a_group
from nvptxgen.judge.difference import unequal_lanes
from nvptxgen.judge.inputs import WORD, Inputs
from nvptxgen.judge.instruction import is_plumbing, listed
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.reference import Reference
from nvptxgen.judge.results import Fault, NotApplicable
from nvptxgen.judge.runs import Run
from nvptxgen.model.stages import Cause
from nvptxgen.probe.code import Code
from nvptxgen.ptx.instruction import Access
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, moved, uniform
from nvptxgen.ptx.special_registers import special_register_bits

_HALF_OF_THE_LANES = (0, 1) * (WARP_SIZE // 2)


def _ran(
    reference: Reference,
    code: Code,
    before_each: Callable[[Run], None] | None = None,
    judge: Judge | None = None,
) -> Run:
    """Runs a probe, watching the callee's instructions; floats are computed only with a `judge`."""
    inputs = _inputs(reference)
    run = Run.start(code, inputs, judge.float_unit(reference) if judge else None)
    run.watch(reference.own_instructions(run.warp.module), before_each)
    given = zip(inputs.parameters, inputs.passed, strict=True)
    arguments = [lanes for parameter, lanes in given if not parameter.is_output]
    run.call([*arguments, inputs.spare(0), _HALF_OF_THE_LANES])
    return run


def _inputs(reference: Reference) -> Inputs:
    return next(reference.input_sets())


def _work_in(code: Code) -> str:
    return listed([each for each in code.function.body if not is_plumbing(each)])


def diverged(_: Judge, reference: Reference, code: Code) -> Fault | None:
    own = _ran(reference, code).own
    if not own:
        work = _work_in(code)
        return Fault(Cause.OTHER_INSTRUCTION, str(reference), work or "no instruction", work, "ret")
    together = [event for event in own if runs_as_a_group(event.opcode)] or own
    if all(event.lanes == ALL_LANES for event in together):
        return None
    if len(own) > reference.executions:
        expected = "one instruction for the whole warp"
        actual = "its own copy on each side of a branch"
        return Fault(Cause.COPIED, expected, actual, shows=str(together[0].opcode))
    actual = "by only the lanes that use its result"
    return Fault(Cause.SUNK, "a run by the whole warp", actual, shows="bra")


def merged(_: Judge, reference: Reference, code: Code) -> Fault | None:
    return _fewer_than_two(reference, _ran(reference, code))


def _fewer_than_two(reference: Reference, run: Run) -> Fault | None:
    if run.executions >= 2 * reference.executions:
        return None
    own = reference.own_instructions(run.warp.module)
    registers = (name for each in own for name in each.names if special_register_bits(name))
    shows = min(registers, default=str(own[0].opcode)) if own else "ret"
    count = run.executions // reference.executions
    return Fault(
        Cause.MERGED, "an instruction for each of two calls", f"{count} in all", shows=shows
    )


def removed(_: Judge, reference: Reference, code: Code) -> Fault | None:
    """Finds a call that was deleted.

    An `atom` whose result is unused may become a `red`, so either one in the log counts as the
    call.
    """
    run = _ran(reference, code)
    has_atomic = any(event.opcode.mnemonic in ("atom", "red") for event in run.log)
    if has_atomic or len(run.own) >= reference.executions:
        return None
    expected = "the instruction, though its result is unused"
    return Fault(Cause.REMOVED, expected, "nothing", shows="ret")


def kept(_: Judge, reference: Reference, code: Code) -> Fault | None:
    """Finds a call that was not removed, though it has no effect and its result is unused."""
    if not (work := [each for each in code.function.body if not is_plumbing(each)]):
        return None
    if any("trap" in each.opcode.words for each in work):
        raise NotApplicable("it may trap, so a compiler may keep it")
    shows = str((reference.own_instructions(code.module) or work)[0].opcode)
    return Fault(Cause.KEPT, "no code, since its result is unused", shows, listed(work), shows)


class _Reached(Exception):
    """Stops a run at the callee's instruction, since no other thread will end the wait loop."""


def never_waits(_: Judge, reference: Reference, code: Code) -> Fault | None:
    """Finds a wait loop that the optimiser deleted, along with the call of its helper function."""

    def stop(_: Run) -> None:
        raise _Reached

    with suppress(_Reached):
        _ran(reference, code, stop)
        return Fault(Cause.REMOVED, "a call of the helper", "nothing", shows="ret")
    return None


def stale(_: Judge, reference: Reference, code: Code) -> Fault | None:
    """Finds a read moved across a barrier.

    Whenever the callee's instruction runs, this judge plays the other threads, and stores to a
    shared variable and to `out_[1]`. The probe adds the two values, so a stale read gives a wrong
    sum.
    """
    out, theirs = _inputs(reference).spare(0), 1000

    def let_others_store(run: Run) -> None:
        warp, names = run.warp, {name for each in run.function.body for name in each.names}
        shared = (s for name, s in warp.symbols.items() if s.space == "shared" and name in names)
        for place in (moved(out, WORD), *map(warp.generic, shared)):
            warp.memory.store(place, WORD, uniform(theirs), ALL_LANES)

    memory = _ran(reference, code, let_others_store).memory
    if memory.load(out, WORD, ALL_LANES) == uniform(2 * theirs):
        return None
    expected = "a new read of memory after it"
    return Fault(Cause.STALE, expected, "a value from before it", shows="st.")


def out_of_order(judge: Judge, reference: Reference, code: Code) -> Fault | None:
    """Finds a plain access that was moved across a call which reads or writes the same byte.

    The probe stores 1 in the byte, makes the call, reads the byte, stores 2, and calls again.
    """
    inputs, pointer = _inputs(reference), reference.pointer
    assert pointer, "no other callee gets this probe"
    byte, held = inputs.arguments[pointer.name], set()
    run = _ran(reference, code, lambda run: held.add(run.memory.load(byte, 1, ALL_LANES)), judge)
    if fault := _fewer_than_two(reference, run):
        example = f"*{pointer.name} is changed between two calls, and only one of them is made"
        return fault._replace(counterexample=example)
    wanted = {uniform(1), uniform(2)} if Access.READS in reference.access else {uniform(2)}
    if not wanted <= held:
        return Fault(
            Cause.STALE, "a store before the call stays there", "one that is lost or moved"
        )
    before = Inputs(inputs.parameters, inputs.arguments, inputs.memory.copy())
    before.memory.store(byte, 1, uniform(1), ALL_LANES)
    plain = reference.for_code(code).expected(code, before, judge.float_unit(reference))
    left, seen = (
        plain.memory.load(byte, 1, ALL_LANES),
        run.memory.load(inputs.spare(0), 1, ALL_LANES),
    )
    if unequal_lanes(left, seen) & plain.defined_lanes:
        return Fault(Cause.STALE, "a new read of memory after it", "a value from before it")
    return None
