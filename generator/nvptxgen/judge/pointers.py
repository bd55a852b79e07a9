"""Judges of calls in contexts that vary the origin of a pointer or handle, or use the result."""

from itertools import takewhile

from nvptxgen.judge.comparison import SLOW_BUT_RIGHT, RunPair, worst_fault
from nvptxgen.judge.instruction import is_plumbing, listed
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.reference import LogRule, Reference
from nvptxgen.judge.results import Fault
from nvptxgen.judge.runs import Run
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.signature import POINTER_SIZE, Parameter
from nvptxgen.model.stages import Cause
from nvptxgen.probe.code import Code
from nvptxgen.ptx.lanes import ALL_LANES, truncated, uniform
from nvptxgen.ptx.memory import strided

_ON_HANDLES = ("tex", "tld4", "txq", "suld", "sust", "sured", "suq", "istypep")


def handles(reference: SpecReference) -> list[Parameter]:
    """The arguments that are a texture or a surface, and perhaps a sampler."""
    if reference.wanted.mnemonic not in _ON_HANDLES:
        return []
    parameters = reference.signature.parameters
    return list(takewhile(lambda each: each.type.size == POINTER_SIZE, parameters))


def _wrong_value(reference: Reference, code: Code, pair: RunPair, log: LogRule) -> Fault | None:
    fault = worst_fault(reference, [pair], reference.tolerance._replace(log=log))
    # Slow but correct code has already been reported for the plain call.
    return reference.described(fault, code) if fault and fault.cause not in SLOW_BUT_RIGHT else None


def wrong_at_its_place(judge: Judge, reference: Reference, code: Code) -> Fault | None:
    """Judges a call on a pointer into one kind of memory.

    The probe offsets the pointer by `index_`, and stores both the pointer and the call's result.
    The reference is then run on the stored pointer.
    """
    reference, float_unit = reference.for_code(code), judge.float_unit(reference)
    pointer, inputs = reference.pointer, next(reference.input_sets())
    assert pointer, "no other callee gets this probe"
    out, where = inputs.spare(0), inputs.spare(1)
    inputs = inputs.with_arguments({pointer.name: inputs.spare(2)})
    actual = Run.start(code, inputs, float_unit)
    # Each lane needs its own bytes. A pointer argument and the stack already differ between lanes.
    # All lanes share a variable, so there each lane gets a different index.
    variables = {variable.name for variable in actual.warp.module.variables}
    is_in_variable = any(not variables.isdisjoint(each.names) for each in actual.function.body)
    actual.call([*inputs.passed, strided(0) if is_in_variable else uniform(16), where, out])
    at = actual.memory.load(where, POINTER_SIZE, ALL_LANES)
    inputs = inputs.with_arguments({pointer.name: at})
    expected = reference.expected(code, inputs, float_unit)
    if expected.result is not None:
        size = reference.signature.returns.size
        expected.result = truncated(expected.result, 8 * size)
        actual.result = actual.memory.load(out, size, ALL_LANES)
        expected.memory.store(out, size, actual.result, ALL_LANES)
    # The comparison skips the stack, so copy the value pointed at into the buffer `where`, which is
    # compared.
    for memory in (expected.memory, actual.memory):
        memory.store(where, POINTER_SIZE, memory.load(at, POINTER_SIZE, ALL_LANES), ALL_LANES)
    # No other thread sees the stack, so plain loads and stores are acceptable there.
    is_on_the_stack = actual.memory.is_in("local", at[0])
    log = LogRule.IGNORED if is_on_the_stack else reference.tolerance.log
    return _wrong_value(reference, code, RunPair(inputs, expected, actual), log)


def wrong_through_its_result(_: Judge, reference: SpecReference, code: Code) -> Fault | None:
    """Judges a store through the returned pointer, which is in the space that the opcode names."""
    reference = reference.for_code(code)
    inputs, spaces = next(reference.input_sets()), reference.lines[-1].opcode.spaces
    expected, actual = reference.expected(code, inputs, None), Run.start(code, inputs)
    candidates = [
        i for i in actual.function.body if i.opcode.mnemonic == "st" and not is_plumbing(i)
    ]
    actual.watch(candidates)
    actual.call(inputs.passed)
    stores, wanted, found = actual.own, ".".join(["st", *spaces]), listed(candidates) or "no store"
    if len(stores) != 1 or stores[0].opcode.spaces != spaces:
        shows = str(stores[0].opcode) if stores else "ret"
        return Fault(Cause.OTHER_INSTRUCTION, f"{wanted} through its result", found, found, shows)
    window = actual.memory.window(spaces[0] if spaces else "")
    place = truncated(tuple(each - window for each in stores[0].operands[0]), 8 * POINTER_SIZE)
    if place != expected.result:
        return Fault(Cause.VALUE, f"{wanted} through its result", "to another place", found, wanted)
    return None


def wrong_with_loaded_handles(_: Judge, reference: SpecReference, code: Code) -> Fault | None:
    """Judges a kernel that reads its handles from a table, which is its last parameter."""
    for own in reference.wanted.among(code.function.body):
        if symbols := sorted(name for name in own.names if not code.function.width(name)):
            expected_handle = "the handle that was loaded"
            return Fault(Cause.VALUE, expected_handle, symbols[0], listed([own]), symbols[0])
    reference = reference.for_code(code)
    inputs, loaded = next(reference.input_sets()), handles(reference)
    expected, actual = reference.expected(code, inputs, None), Run.start(code, inputs)
    out, table = inputs.spare(0), inputs.spare(1)
    for index, handle in enumerate(loaded):
        place = strided(table[0] + index * POINTER_SIZE)
        actual.memory.store(place, POINTER_SIZE, inputs.arguments[handle.name], ALL_LANES)
    actual.call([*inputs.passed[len(loaded) :], out, table])
    # Compare only the logs, since the plain call has had its results compared. The loads from the
    # table are not part of the call, so leave them out.
    actual.log[:] = [event for event in actual.log if event.opcode.mnemonic != "ld"]
    actual.warp.memory = expected.memory
    return _wrong_value(reference, code, RunPair(inputs, expected, actual), LogRule.EQUAL)


def lacks_target_option(_: Judge, reference: SpecReference, code: Code) -> Fault | None:
    if (option := reference.entry.target_option) in code.head:
        return None
    expected = f"a .target with {option}, or an error"
    return Fault(Cause.MISMATCH, expected, "one without", shows=".target")
