"""`check --suite clang`: the generated CUDA tests, carried on through the back end and ptxas."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from nvptxgen.emit.calls import Call
from nvptxgen.emit.cuda_tests import (
    NEEDS_FEATURE,
    Refusal,
    constant_refusals,
    gate_refusal,
    lowering_test,
)
from nvptxgen.emit.ir_checks import traces_registers
from nvptxgen.model.builtin import Builtin, Stage
from nvptxgen.model.edges import corners, first_target, refusing_targets
from nvptxgen.model.features import versions_in
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Target
from nvptxgen.toolchain.filecheck import Mismatch, filecheck
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify import stages
from nvptxgen.verify.listing import first_difference, instead_of
from nvptxgen.verify.outcome import Outcome, Task
from nvptxgen.verify.prototypes import check_constant_arguments, check_prototypes
from nvptxgen.verify.reproducer import one_liner

PREFIX = "CHECK"
# Large enough to hide a compiler's start, small enough to keep every core busy to the end.
_BATCH_WEIGHT = 2000


def clang_suite(tools: Tools, release: Release, builtins: Sequence[Builtin]) -> list[Task]:
    accepted: dict[Target, list[list[Call]]] = {}
    refused: dict[Target, list[tuple[str, Refusal]]] = {}
    untestable = [
        Outcome(b.name, b.source, Stage.FRONT_END).skipped("no known target satisfies its gate")
        for b in builtins
        if not release.can_compile(b)
    ]
    for builtin in filter(release.can_compile, builtins):
        first = first_target(builtin, release)
        calls_on: dict[Target, list[Call]] = {}
        for call in Call.each(builtin):
            for target in _targets_to_compile(call, first, release):
                calls_on.setdefault(target, []).append(call)
        for target, calls in calls_on.items():
            accepted.setdefault(target, []).append(calls)
        for target in refusing_targets(builtin.table_gate.accepts, release):
            refused.setdefault(target, []).append(("gate", gate_refusal(builtin)))
        for refusal in constant_refusals(builtin):
            refused.setdefault(first, []).append(("constant", refusal))
    batches = [
        _Batch(tools, release, target, calls)
        for target, groups in accepted.items()
        for calls in _batched(groups)
    ]
    return [
        partial(check_prototypes, tools, builtins),
        *(batch.run for batch in sorted(batches, key=lambda batch: -_weight(batch.calls))),
        *(
            partial(_check_refusals, tools, release, target, cases)
            for target, cases in refused.items()
        ),
        partial(check_constant_arguments, tools, builtins),
        untestable.copy,
    ]


def _targets_to_compile(call: Call, first: Target, release: Release) -> set[Target]:
    """The oldest target in each region where the model expects something else of a call."""
    assert call.variant
    gate, accepted = call.variant.gate, call.builtin.table_gate.accepts & release.targets
    regions = [
        accepted - gate,
        gate,
        call.variant.native,
        *(d.targets for d in call.variant.defects if not d.stage.is_mlir),
    ]
    return {
        first,
        *(target for region in regions for target in corners(accepted & region, release.targets)),
    }


def _weight(calls: Sequence[Call]) -> int:
    return sum(8 + sum(f.registers for f in call.builtin.fragments) for call in calls)


def _batched(groups: Sequence[Sequence[Call]]) -> Iterator[list[Call]]:
    """Batches that keep the variants of a builtin together."""
    batch: list[Call] = []
    weight = 0
    for group in groups:
        if batch and weight >= _BATCH_WEIGHT:
            yield batch
            batch, weight = [], 0
        batch += group
        weight += _weight(group)
    yield batch


def _outcome(call: Call, check: str, target: Target) -> Outcome:
    return Outcome(call.builtin.name, call.builtin.source, check, target, str(call))


@dataclass
class _Batch:
    tools: Tools
    release: Release
    target: Target
    calls: Sequence[Call]

    def run(self) -> list[Outcome]:
        return list(self._outcomes())

    def _judge(self, call: Call, stage: Stage, expected: str, actual: str | None) -> Outcome:
        """`actual` is None if the stage did as expected."""
        outcome = _outcome(call, stage, self.target)
        if actual is not None:
            command = one_liner(self.tools, call, self.target, stage)
            outcome = replace(outcome.failed(expected, actual), command=command)
        return outcome.allowing_for(call.variant.defects if call.variant else ())

    def _outcomes(self) -> Iterator[Outcome]:
        tools, target = self.tools, self.target
        tests = {call: lowering_test(call, self.release, PREFIX) for call in self.calls}
        ir = stages.front_end(tools, target, tests)
        for call in self.calls:
            yield self._judge(call, Stage.FRONT_END, "it compiles", ir.failures.get(call.function))
        calls = [call for call in self.calls if call.function not in ir.failures]
        yield from self._check_ir(calls, tests, ir)

        ptx = stages.back_end(
            stages.clang_back_end(tools, target),
            ir.listings,
            {call.function for call in calls},
            alone={call.function for call in calls if self._is_known_to_crash(call)},
        )
        for call in calls:
            yield self._judge(call, Stage.BACK_END, "PTX", ptx.failures.get(call.function))
        calls = [call for call in calls if call.function not in ptx.failures]
        for call in calls:
            yield from self._check_opcode(call, ptx.function(call.function) or "")

        if ptxas := tools.ptxas_for(target):
            refused = stages.assemble(tools, ptxas, target, ptx.listings)
            for call in calls:
                yield self._judge(call, Stage.PTXAS, "it assembles", refused.get(call.function))
        else:
            cause = tools.why_no_ptxas(target)
            yield from (_outcome(call, Stage.PTXAS, target).skipped(cause) for call in calls)

    def _is_known_to_crash(self, call: Call) -> bool:
        defects = call.variant.defects if call.variant else ()
        return any(d.stage is Stage.BACK_END and self.target in d.targets for d in defects)

    def _check_ir(
        self, calls: Sequence[Call], tests: dict[Call, str], ir: stages.Compiled
    ) -> Iterator[Outcome]:
        traced: dict[str, str] = {}
        for call in calls:
            assert call.variant
            if not (call.variant.intrinsic or call.variant.ir):
                yield _outcome(call, Stage.IR, self.target).skipped("the spec gives no IR for it")
                continue
            text = ir.function(call.function) or ""
            mismatch = filecheck(tests[call], text, PREFIX)
            if traces_registers(call):
                traced[call.builtin.name] = text
            elif not mismatch and call.builtin.name in traced:
                mismatch = _difference(traced[call.builtin.name], text)
            expected, actual = mismatch or ("", None)
            yield self._judge(call, Stage.IR, expected, actual)

    def _check_opcode(self, call: Call, ptx: str) -> Iterator[Outcome]:
        assert call.variant
        if self.target in call.variant.native and (opcode := call.variant.opcode_on(self.target)):
            yield self._judge(call, Stage.OPCODE, opcode, instead_of(opcode, ptx))


def _difference(traced: str, other: str) -> Mismatch | None:
    """Where two variants' IR differs in more than the intrinsic's name."""
    first, this = (
        re.sub(r"(?m)(?<=@)[\w.]+|#[0-9]+|^ +", "", text).splitlines() for text in (traced, other)
    )
    found = first_difference(first, this)
    return found and Mismatch(f"{found[0]}, as in the first variant", found[1])


def _check_refusals(
    tools: Tools, release: Release, target: Target, cases: Sequence[tuple[str, Refusal]]
) -> list[Outcome]:
    errors = stages.refusals(tools, target, [refusal.call for _, refusal in cases])
    outcomes = []
    for check, (call, expected) in cases:
        outcome = _outcome(call, check, target)
        actual = errors.get(call, "accepted")
        if actual != expected and not _same_gate(expected, actual, release):
            if check == "gate" and versions_in(actual):
                actual += _versions_apart(expected, actual)
            command = one_liner(tools, call, target, Stage.FRONT_END)
            outcome = replace(outcome.failed(expected, actual), command=command)
        outcomes.append(outcome)
    return outcomes


def _same_gate(expected: str, actual: str, release: Release) -> bool:
    """Two refusals may list the same versions in another order."""
    ours, theirs = (message.partition(f" {NEEDS_FEATURE} ")[2] for message in (expected, actual))
    if not ours or sorted(re.split(r"\b", ours)) != sorted(re.split(r"\b", theirs)):
        return False
    return release.verbatim_gate(ours).accepts == release.verbatim_gate(theirs).accepts


def _versions_apart(expected: str, actual: str) -> str:
    """Two long lists are hard to tell apart by eye."""
    ours, theirs = versions_in(expected), versions_in(actual)
    sides = {"lacks": (ours, theirs), "adds": (theirs, ours)}
    apart = {verb: [str(v) for v in a if v not in b] for verb, (a, b) in sides.items()}
    return "".join(f" [{verb} {', '.join(found)}]" for verb, found in apart.items() if found)
