"""Calls in surroundings where an optimiser can lose an effect: repeated, unused, or in a branch.

Nothing here lists which function has which effect. What the witness's plain call does decides which
contexts apply, and what the witness does in a context is the least that clang must do there.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from nvptxgen.judge.headers.code import HeaderCode
from nvptxgen.judge.headers.effects import Sort, hinted_bits, of_sort, sort_of
from nvptxgen.judge.headers.judge import BothCompiled, HeaderJudge, mismatched
from nvptxgen.judge.headers.probes import BOOL, INT, VOID, HeaderProbe, pointer_to
from nvptxgen.judge.headers.values import HeaderRun, mismatches
from nvptxgen.judge.results import Fault
from nvptxgen.model.signature import Parameter
from nvptxgen.model.stages import Cause, Stage
from nvptxgen.ptx.instruction import Access, Instruction
from nvptxgen.ptx.lanes import ALL_LANES
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.special_registers import special_register_value

_COUNTED = (Sort.ATOMIC, Sort.FENCE, Sort.OTHER)


class HeaderContext(NamedTuple):
    stage: Stage
    probe: HeaderProbe
    judge: Callable[[HeaderJudge, BothCompiled], Fault | None]


def contexts(plain: HeaderProbe, witness: HeaderCode, run: HeaderRun) -> Iterator[HeaderContext]:
    """The contexts that apply to a call. `run` is a run of the witness's plain call."""
    opcodes = {event.opcode for event in run.log if _has_effect(event.opcode)}
    if run.warp.exited:
        return
    if _changing_reads(witness) or any(sort_of(each) is not Sort.COLLECTIVE for each in opcodes):
        yield HeaderContext(Stage.VOLATILE, _twice(plain), _merged)
    if plain.returns.size and any(map(_outlasts_its_result, opcodes)):
        yield HeaderContext(Stage.SIDE_EFFECT, _unused(plain), _removed)
    if any(sort_of(opcode) is Sort.FENCE or _is_barrier(opcode) for opcode in opcodes):
        yield HeaderContext(Stage.BARRIER, _between_reads(plain), _not_read_again)
    if any(map(_is_convergent, opcodes)):
        yield HeaderContext(Stage.CONVERGENCE, _beside_a_branch(plain), _diverged)


def _has_effect(opcode: Opcode) -> bool:
    """Whether it has an effect. A texture, or what `.nc` reads, is constant in a kernel."""
    is_read_only = opcode.mnemonic in ("tex", "tld4") or "nc" in opcode.modifiers
    return sort_of(opcode) is not Sort.OPAQUE and not is_read_only


def _outlasts_its_result(opcode: Opcode) -> bool:
    return sort_of(opcode) is Sort.ATOMIC or Access.WRITES in Instruction(opcode).memory


def _is_barrier(opcode: Opcode) -> bool:
    return opcode.mnemonic in ("bar", "barrier")


def _is_convergent(opcode: Opcode) -> bool:
    return sort_of(opcode) is Sort.COLLECTIVE or _is_barrier(opcode)


def _changing_reads(code: HeaderCode) -> Counter[str]:
    """The reads of each register that gives another value each time, such as the clock."""
    names = (name for line in code.instructions for name in line.names if name[0] == "%")
    return Counter(n for n in names if special_register_value(n, 0) != special_register_value(n, 1))


def _in_context(plain: HeaderProbe, statements: list[str], *extra: Parameter) -> HeaderProbe:
    return replace(plain, returns=VOID, body=" ".join(statements), extra=extra)


def _twice(plain: HeaderProbe) -> HeaderProbe:
    """Two calls. Between them, what the first argument points at is read and changed."""
    calls, between, results, extra = ["CALL;", "CALL;"], [], [], []
    if plain.returns.size:
        calls = ["auto one_ = CALL;", "auto two_ = CALL;"]
        results = ["*first_ = one_;", "*second_ = two_;"]
        extra = [Parameter(name, pointer_to(plain.returns)) for name in ("first_", "second_")]
    if plain.arguments and (pointee := plain.arguments[0].type.pointee) and pointee.size:
        place = f"*({pointer_to(pointee).spelling}){plain.arguments[0].name}"
        between = [f"auto held_ = {place};", f"{place} = fresh_;"]
        results.append("*seen_ = held_;")
        extra += [Parameter("fresh_", pointee), Parameter("seen_", pointer_to(pointee))]
    return _in_context(plain, [calls[0], *between, calls[1], *results], *extra)


def _unused(plain: HeaderProbe) -> HeaderProbe:
    return _in_context(plain, ["(void)CALL;"])


def _between_reads(plain: HeaderProbe) -> HeaderProbe:
    statements = ["int before_ = *flag_;", "(void)CALL;", "*out_ = before_ - *flag_;"]
    return _in_context(
        plain, statements, *(Parameter(n, pointer_to(INT)) for n in ("flag_", "out_"))
    )


def _beside_a_branch(plain: HeaderProbe) -> HeaderProbe:
    """A call that could sink into the branch that uses it, or be copied into the arms around it."""
    mine = Parameter("mine_", BOOL)
    if plain.returns.size:
        statements = ["auto result_ = CALL;", "if (mine_) *out_ = result_;"]
        return _in_context(plain, statements, mine, Parameter("out_", pointer_to(plain.returns)))
    statements = ["if (mine_) out_[0] = 1;", "CALL;", "if (mine_) out_[1] = 2;"]
    return _in_context(plain, statements, mine, Parameter("out_", pointer_to(INT)))


def _work(code: HeaderCode, run: HeaderRun) -> Counter[str]:
    """How much of each effect a run had."""
    work = Counter({str(opcode): bits for opcode, bits in hinted_bits(run.log).items()})
    for event in of_sort(run.log, *_COUNTED):
        is_fence = sort_of(event.opcode) is Sort.FENCE
        work["fence" if is_fence else event.opcode.mnemonic] += event.lanes.bit_count()
    return work + _changing_reads(code)


def _merged(judge: HeaderJudge, pair: BothCompiled) -> Fault | None:
    ((inputs, expected, actual),) = judge.runs(pair, 1)
    ours, theirs = _work(pair.witness, expected), _work(pair.code, actual)
    mismatch = next(mismatches(pair.probe, inputs, expected, actual), None)
    if lost := ours - theirs:
        fault = Fault(Cause.MERGED, f"{min(lost)} for each of two calls", "for one")
        # The results of an instruction that the interpreter does not run are only hashes.
        if not (mismatch and of_sort(expected.log, Sort.HINTED)):
            return fault
        stale = mismatched(Cause.MERGED, pair, inputs, mismatch)
        return fault._replace(counterexample=stale.counterexample)
    # Where the witness itself does less, its values are no measure.
    return mismatched(Cause.STALE, pair, inputs, mismatch) if mismatch and ours == theirs else None


def _removed(judge: HeaderJudge, pair: BothCompiled) -> Fault | None:
    ((_, expected, actual),) = judge.runs(pair, 1)
    if lost := _work(pair.witness, expected) - _work(pair.code, actual):
        return Fault(Cause.REMOVED, f"{min(lost)}, though its result is unused", "nothing")
    return None


def _not_read_again(_: HeaderJudge, pair: BothCompiled) -> Fault | None:
    def loads(code: HeaderCode) -> int:
        opcodes = (line.opcode for line in code.instructions)
        return sum(opcode.mnemonic == "ld" and "param" not in opcode.spaces for opcode in opcodes)

    if loads(pair.code) < 2:
        return Fault(Cause.STALE, "a load on each side of the call", "the value from before it")
    return None


def _diverged(judge: HeaderJudge, pair: BothCompiled) -> Fault | None:
    ((_, expected, actual),) = judge.runs(pair, 1)
    ours, theirs = (
        [event for event in run.log if _is_convergent(event.opcode) and event.lanes != ALL_LANES]
        for run in (expected, actual)
    )
    if theirs and not ours:
        return Fault(Cause.SUNK, f"{theirs[0].opcode} in all lanes at once", "inside a branch")
    return None
