"""Judges of a call whose pointer or handle comes from somewhere, or whose result goes somewhere."""

from itertools import takewhile

from nvptxgen.judge.comparison import counterexample, differences
from nvptxgen.judge.harness import Code, Run, arguments_of, result_places, run_meaning, start
from nvptxgen.judge.inputs import Inputs, input_sets
from nvptxgen.judge.instruction import is_plumbing, listed
from nvptxgen.judge.judge import Judge, meaning_for
from nvptxgen.judge.results import Fault, NotJudged
from nvptxgen.judge.subject import Subject, Value
from nvptxgen.model.stages import Cause
from nvptxgen.ptx.lanes import ALL_LANES, truncated, uniform
from nvptxgen.ptx.machine import Event
from nvptxgen.ptx.memory import strided
from nvptxgen.verdict import Excuse

_ON_HANDLES = ("tex", "tld4", "txq", "suld", "sust", "sured", "suq", "istypep")
_POINTER = 8


def generic_pointer(subject: Subject) -> Value | None:
    """The generic pointer that a builtin's instruction is given, if there is one."""
    pointers = (v for v in subject.parameters if v.type.is_pointer and not subject.is_buffer(v))
    return next((value for value in pointers if not value.type.address_space), None)


def handles(subject: Subject) -> list[Value]:
    """The arguments that are a texture or a surface, and perhaps a sampler."""
    if subject.wanted.mnemonic not in _ON_HANDLES:
        return []
    return list(takewhile(lambda value: value.size == _POINTER, subject.parameters))


def _fault(
    subject: Subject, code: Code, inputs: Inputs, runs: tuple[Run, Run], *, with_log: bool
) -> Fault | None:
    defined = ALL_LANES & ~runs[0].warp.machine.open_lanes
    if not defined:
        raise NotJudged("the ISA leaves its result open", Excuse.NOT_SPECIFIED)
    for found in differences(subject, inputs, *runs, with_log=with_log):
        if lanes := found.lanes & defined:
            body = [each for each in code.function.body if not is_plumbing(each)]
            example = counterexample(subject, inputs, found, lanes)
            expected = f"what {subject.wanted} does"
            return Fault(Cause.VALUE, expected, "something else", listed(body), "ret", example)
    return None


def wrong_at_its_place(judge: Judge, subject: Subject, code: Code) -> Fault | None:
    """Judges a call on a pointer into one kind of memory.

    The probe moves the pointer by `index_`, and stores it and the result for us to read.
    """
    pointer, meaning = generic_pointer(subject), meaning_for(subject, code)
    assert pointer, "no other builtin gets this probe"
    inputs = {n: lanes for n, lanes in next(input_sets(subject, meaning)).items() if n[0] != "*"}
    inputs[pointer.name], where, out = result_places(subject, 3)
    on_the_stack = any(variable.space == "local" for variable in code.function.variables)
    # Each lane needs its own bytes, which only a variable does not give it already.
    variables = {variable.name for variable in code.module.variables}
    is_one_for_all = any(not variables.isdisjoint(each.names) for each in code.function.body)
    index = strided(0) if is_one_for_all else uniform(16)
    actual = start(subject, code, inputs, judge.float_unit)
    actual.warp.call(code.function, [*arguments_of(subject, inputs), index, where, out])
    inputs[pointer.name] = at = actual.warp.memory.load(where, _POINTER, ALL_LANES)
    expected = run_meaning(subject, code, meaning, inputs, judge.float_unit)
    if expected.returned is not None:
        size = subject.results[0].size
        expected.returned = truncated(expected.returned, 8 * size)
        actual.returned = actual.warp.memory.load(out, size, ALL_LANES)
        expected.warp.memory.store(out, size, actual.returned, ALL_LANES)
    # Stacks are not compared, so what is pointed to takes the place of the pointer.
    for memory in (expected.warp.memory, actual.warp.memory):
        memory.store(where, _POINTER, memory.load(at, _POINTER, ALL_LANES), ALL_LANES)
    # No other thread sees the stack, so plain loads and stores will do there.
    with_log = subject.is_native and not on_the_stack
    return _fault(subject, code, inputs, (expected, actual), with_log=with_log)


def wrong_through_its_result(_: Judge, subject: Subject, code: Code) -> Fault | None:
    """Judges a store through the returned pointer, which is in the space that the opcode names."""
    meaning = meaning_for(subject, code)
    inputs, spaces = next(input_sets(subject, meaning)), meaning[-1].opcode.spaces
    expected = run_meaning(subject, code, meaning, inputs, None)
    actual = start(subject, code, inputs)
    stores: list[Event] = []
    candidates = [i for i in code.function.body if i.opcode.mnemonic == "st" and not is_plumbing(i)]
    actual.warp.watch(candidates, lambda _, event: stores.append(event))
    actual.warp.call(code.function, arguments_of(subject, inputs))
    wanted, found = ".".join(["st", *spaces]), listed(candidates) or "no store"
    if len(stores) != 1 or stores[0].opcode.spaces != spaces:
        shows = str(stores[0].opcode) if stores else "ret"
        return Fault(Cause.OTHER_INSTRUCTION, f"{wanted} through its result", found, found, shows)
    window = actual.warp.memory.window(spaces[0] if spaces else "")
    place = truncated(tuple(each - window for each in stores[0].operands[0]), 8 * _POINTER)
    if place != expected.returned:
        return Fault(Cause.VALUE, f"{wanted} through its result", "to another place", found, wanted)
    return None


def wrong_with_loaded_handles(_: Judge, subject: Subject, code: Code) -> Fault | None:
    """Judges a kernel that reads its handles from a table, which is its last parameter."""
    for own in subject.wanted.among(code.function.body):
        if symbols := sorted(name for name in own.names if not code.function.width(name)):
            return Fault(
                Cause.VALUE, "the handle that was loaded", symbols[0], listed([own]), symbols[0]
            )
    meaning = meaning_for(subject, code)
    inputs = next(input_sets(subject, meaning))
    expected = run_meaning(subject, code, meaning, inputs, None)
    actual = start(subject, code, inputs)
    out, table = result_places(subject, 2)
    loaded = handles(subject)
    for index, value in enumerate(loaded):
        place = strided(table[0] + index * _POINTER)
        actual.warp.memory.store(place, _POINTER, inputs[value.name], ALL_LANES)
    actual.warp.call(code.function, [*arguments_of(subject, inputs)[len(loaded) :], out, table])
    # What a plain call does with its results has been compared, and the table's loads are not its.
    log = actual.warp.machine.log
    log[:] = [event for event in log if event.opcode.mnemonic != "ld"]
    actual.warp.machine.memory = expected.warp.memory
    return _fault(subject, code, inputs, (expected, actual), with_log=True)


def lacks_target_option(_: Judge, subject: Subject, code: Code) -> Fault | None:
    option = subject.entry.target_option
    if option in code.head:
        return None
    return Fault(
        Cause.MISMATCH, f"a .target with {option}, or an error", "one without", shows=".target"
    )
