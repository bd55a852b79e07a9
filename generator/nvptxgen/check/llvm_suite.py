"""`check --suite llvm`: the generated IR tests, through llc (or clang) and ptxas."""

from collections.abc import Sequence
from functools import partial

from nvptxgen.check.judging import filechecked, judged
from nvptxgen.check.meaning_suite import trial_outcomes
from nvptxgen.check.outcome import Outcome, Task
from nvptxgen.emit.tests.memory import POINTER_PREFIXES, memory_target, memory_test
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.spec_experiments import Checker
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.atomics import AtomicOperation
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.edges import corners
from nvptxgen.model.entry import Entry
from nvptxgen.model.probe import Mode, Probe
from nvptxgen.model.programs import MemoryAccess
from nvptxgen.model.release import Model, Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.probe.compilers import Pipeline, targets_for_ir
from nvptxgen.probe.ir_cases import IrCase, distinct, ir_cases, why_no_ir_case
from nvptxgen.probe.ir_functions import ir_test
from nvptxgen.toolchain.tools import Tools

_BATCH = 250
# Unlike llc, clang reads IR before it knows the target, and would align an i64 to four bytes.
_LAYOUT = 'target datalayout = "e-i64:64"\n'


def llvm_suite(
    tools: Tools,
    model: Model,
    entries: Sequence[Entry],
    accesses: Sequence[MemoryAccess],
    atomics: Sequence[AtomicOperation],
) -> list[Task]:
    """Tasks that compile each lowering as IR on its oldest targets.

    A matrix operation is also compiled on each planned target with an `a` or `f` suffix that the
    ISA allows it on.
    """
    release = model.release
    checker = Checker(tools, model, release.targets)
    cases, targets = list(ir_cases(entries)), targets_for_ir(tools, release)
    plan: dict[tuple[Target, str, bool], list[IrCase]] = {}
    for case in cases:
        gate = case.variant.isa_gate & targets
        # Stay within the table's gate. Finding targets that only the back end accepts is the job of
        # `audit`.
        admitted = case.entry.accepted
        regions = [admitted, admitted & case.variant.native]
        regions += (defect.targets for defect in case.variant.defects if defect.stage.is_plain)
        for target in {t for region in regions for t in corners(gate & region, targets)}:
            plan.setdefault((target, case.entry.target_option, True), []).append(case)
    planned = {case.entry.name for batch in plan.values() for case in batch}
    left_out = [
        Outcome.of(entry.name, entry.source, Stage.BACK_END).left_out(
            why_no_ir_case(entry) or "this llc has no target for it"
        )
        for entry in entries
        if entry.name not in planned
    ]
    matrices = [case for case in cases if case.entry.fragments]
    for target in {target for target, _, _ in plan if target.sm.suffix}:
        traced = set(plan.get((target, "", True), ()))
        plan[target, "", False] = [
            c for c in matrices if target in c.variant.isa_gate and c not in traced
        ]
    tasks: list[Task] = [
        partial(
            _lowerings,
            Pipeline(tools, target, Mode(target_option=option)),
            checker.judge,
            release,
            batch[start : start + _BATCH],
            is_emitted,
        )
        for (target, option, is_emitted), batch in plan.items()
        for start in range(0, len(batch), _BATCH)
    ]
    if accesses:
        for triple in POINTER_PREFIXES:
            pipeline = Pipeline(tools, memory_target(release), Mode(triple=triple))
            tasks.append(partial(_memory, pipeline, release, accesses))
    runs = checker.intrinsic_runs(
        (case, case.variant.sound & case.entry.accepted)
        for case in cases
        if not isinstance(case.entry, Builtin)
    )
    runs += checker.atomic_runs(atomics)
    return [*tasks, *(partial(trial_outcomes, run) for run in runs), left_out.copy]


def _lowerings(
    pipeline: Pipeline, judge: Judge, release: Release, cases: Sequence[IrCase], is_emitted: bool
) -> list[Outcome]:
    target = pipeline.target
    probes = {case.function: ir_test(case, target, release.style) for case in distinct(cases)}
    alone = {case.function for case in cases if case.variant.aborts_on(target)}
    observations = pipeline.from_ir(list(probes.values()), alone)
    outcomes: list[Outcome] = []
    for case in cases:
        seen = observations[case.function]
        subject = Outcome.of(case.entry.name, case.entry.source, "", target, case.function)
        results = list(judge.of_plain_call(SpecReference.of(case, target), seen))
        if is_emitted and case.entry.fragments and results and not results[0].fault:
            # The generated test's CHECK lines must pass too, since users run that test with lit.
            results[0] = filechecked(results[0].check, probes[case.function].source, seen.ptx)
        command = partial(pipeline.one_liner, probes[case.function])
        defects = [defect for defect in case.variant.defects if not defect.is_in_clang]
        outcomes += judged(subject, seen, results, defects, command)
    return outcomes


def _memory(
    pipeline: Pipeline, release: Release, accesses: Sequence[MemoryAccess]
) -> list[Outcome]:
    triple = pipeline.mode.triple
    probes = [
        Probe(access.name, memory_test(access, release.style), (_LAYOUT,)) for access in accesses
    ]
    observations = pipeline.from_ir(probes)
    outcomes: list[Outcome] = []
    for access, probe in zip(accesses, probes, strict=True):
        seen, title = observations[access.name], f"{access.name} for {triple}"
        check = partial(filechecked, Stage.OPCODE, probe.source, seen.ptx, POINTER_PREFIXES[triple])
        subject = Outcome.of(access.name, access.source, "", pipeline.target, title)
        outcomes += judged(subject, seen, [check()] if seen.ptx else [])
    return outcomes
