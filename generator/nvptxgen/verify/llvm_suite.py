"""`check --suite llvm`: the generated IR tests, through llc and ptxas."""

from collections.abc import Sequence
from functools import partial

from nvptxgen.emit.ir_cases import IrCase, distinct, ir_cases, why_no_ir_case
from nvptxgen.emit.llvm_tests import ir_test
from nvptxgen.emit.memory_tests import POINTER_PREFIXES, memory_target, memory_test
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.edges import corners
from nvptxgen.model.probe import Mode, Probe
from nvptxgen.model.programs import MemoryAccess
from nvptxgen.model.release import Release
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import Pipeline
from nvptxgen.toolchain.filecheck import filecheck
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.judging import Difference, instruction_judges, judged, wrong_opcode
from nvptxgen.verify.outcome import Outcome, Task

_BATCH = 250


def llvm_suite(
    tools: Tools, release: Release, entries: Sequence[Builtin], accesses: Sequence[MemoryAccess]
) -> list[Task]:
    """Each lowering is traced on its oldest targets. Matrices go to each family's first too."""
    tools.needed("llc")
    cases, targets = list(ir_cases(entries)), release.back_end_targets
    plan: dict[tuple[Target, str, bool], list[IrCase]] = {}
    for case in cases:
        gate = case.variant.isa_gate & targets
        # Whether the back end takes more than the table admits is for `audit` to find.
        admitted = case.builtin.table_gate.accepts
        regions = [admitted, admitted & case.variant.native]
        regions += (defect.targets for defect in case.variant.defects if defect.stage.is_plain)
        for target in {t for region in regions for t in corners(gate & region, targets)}:
            plan.setdefault((target, case.builtin.target_option, True), []).append(case)
    planned = {case.builtin.name for batch in plan.values() for case in batch}
    left_out = [
        Outcome(entry.name, entry.source, Stage.BACK_END).left_out(
            why_no_ir_case(entry) or "this llc has no target for it"
        )
        for entry in entries
        if entry.name not in planned
    ]
    matrices = [case for case in cases if case.builtin.fragments]
    for target in {target for target, _, _ in plan if target.sm.suffix}:
        traced = set(plan.get((target, "", True), ()))
        plan[target, "", False] = [
            c for c in matrices if target in c.variant.isa_gate and c not in traced
        ]
    tasks: list[Task] = [
        partial(
            _lowerings,
            Pipeline(tools, target, Mode(target_option=option)),
            release,
            batch[start : start + _BATCH],
            trace,
        )
        for (target, option, trace), batch in plan.items()
        for start in range(0, len(batch), _BATCH)
    ]
    for triple in POINTER_PREFIXES if accesses else ():
        pipeline = Pipeline(tools, memory_target(release), Mode(triple=triple))
        tasks.append(partial(_memory, pipeline, release, accesses))
    return [*tasks, left_out.copy]


def _lowerings(
    pipeline: Pipeline, release: Release, cases: Sequence[IrCase], trace: bool
) -> list[Outcome]:
    target = pipeline.target
    probes = {case.function: ir_test(case, target, release.style) for case in distinct(cases)}
    alone = {case.function for case in cases if case.variant.aborts_on(target)}
    observations = pipeline.from_ir(list(probes.values()), alone)

    def wrong_code(case: IrCase, ptx: str) -> Difference:
        found = wrong_opcode(case.variant.opcode_on(target) or "", ptx)
        return found or filecheck(probes[case.function].source, ptx, "CHECK")

    outcomes: list[Outcome] = []
    for case in cases:
        seen = observations[case.function]
        subject = Outcome(case.builtin.name, case.builtin.source, "", target, case.function)
        judges = instruction_judges(case.variant, case.parameters, target, seen.ptx)
        if not trace:
            judges.pop(Stage.OPERANDS, None)
        elif judges and case.builtin.fragments:
            judges = {Stage.OPCODE: partial(wrong_code, case, seen.ptx)}
        outcomes += judged(subject, seen, judges, case.variant.defects)
    return outcomes


def _memory(
    pipeline: Pipeline, release: Release, accesses: Sequence[MemoryAccess]
) -> list[Outcome]:
    triple = pipeline.mode.triple
    probes = [Probe(access.name, memory_test(access, release.style)) for access in accesses]
    observations = pipeline.from_ir(probes)
    outcomes: list[Outcome] = []
    for access, probe in zip(accesses, probes, strict=True):
        seen, title = observations[access.name], f"{access.name} for {triple}"
        check = partial(filecheck, probe.source, seen.ptx, "CHECK", POINTER_PREFIXES[triple])
        subject = Outcome(access.name, access.source, "", pipeline.target, title)
        outcomes += judged(subject, seen, {Stage.OPCODE: check})
    return outcomes
