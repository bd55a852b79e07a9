"""`check --suite llvm`: the generated IR tests, through llc and ptxas."""

from collections.abc import Iterator, Sequence
from functools import partial

from nvptxgen.emit.llvm_tests import IrCase, declaration, ir_cases, ir_test
from nvptxgen.emit.memory_tests import POINTER_PREFIXES, memory_target, memory_test
from nvptxgen.model.builtin import Builtin, Stage
from nvptxgen.model.edges import corners
from nvptxgen.model.programs import MemoryAccess
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Target
from nvptxgen.toolchain.filecheck import filecheck
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.listing import Listing, instead_of
from nvptxgen.verify.machine_code import assembled, through_llc
from nvptxgen.verify.outcome import Outcome, Task

_BATCH = 250


def llvm_suite(
    tools: Tools, release: Release, entries: Sequence[Builtin], accesses: Sequence[MemoryAccess]
) -> list[Task]:
    """Each intrinsic is traced on its oldest targets, and assembled on each family's first too."""
    tools.needed("llc")
    cases = list(ir_cases(entries))
    plan: dict[tuple[Target, bool], list[IrCase]] = {}
    targets = release.back_end_targets
    for case in cases:
        defects = (case.variant.gate & defect.targets for defect in case.variant.defects)
        for gate in (case.variant.gate, *defects):
            for target in corners(gate & targets, targets):
                if case not in plan.setdefault((target, True), [])[-1:]:
                    plan[target, True].append(case)
    for target in [target for target, _ in plan if target.sm.suffix]:
        traced = set(plan[target, True])
        plan[target, False] = [c for c in cases if target in c.variant.gate and c not in traced]
    tasks: list[Task] = [
        partial(_intrinsics, tools, release, target, batch[start : start + _BATCH], trace)
        for (target, trace), batch in plan.items()
        for start in range(0, len(batch), _BATCH)
    ]
    if accesses:
        tasks += [partial(_memory, tools, release, accesses, triple) for triple in POINTER_PREFIXES]
    return tasks


def _intrinsics(
    tools: Tools, release: Release, target: Target, batch: Sequence[IrCase], trace: bool
) -> list[Outcome]:
    cases = {case.function: case for case in batch}

    def judge(name: str, stage: Stage, expected: str, actual: str | None) -> Outcome:
        case = cases[name]
        outcome = Outcome(case.builtin.name, case.builtin.source, stage, target, name)
        return outcome.judged(expected, actual).allowing_for(case.variant.defects)

    def outcomes() -> Iterator[Outcome]:
        head = "".join(dict.fromkeys(declaration(case, release.style) for case in batch))
        tests = {name: ir_test(case, target, release.style) for name, case in cases.items()}
        ptx = through_llc(tools, target, [Listing(head, tests)])
        for name, case in cases.items():
            yield judge(name, Stage.BACK_END, "PTX", ptx.failures.get(name))
            if name not in ptx.failures:
                code, opcode = ptx.function(name) or "", case.variant.opcode_on(target) or ""
                expected, actual = opcode, instead_of(opcode, code)
                if trace and actual is None:
                    expected, actual = filecheck(tests[name], code, "CHECK") or (opcode, None)
                yield judge(name, Stage.OPCODE, expected, actual)
        yield from assembled(tools, target, ptx, judge)

    return list(outcomes())


def _memory(
    tools: Tools, release: Release, accesses: Sequence[MemoryAccess], triple: str
) -> list[Outcome]:
    target = memory_target(release)
    sources = {access.name: access.source for access in accesses}

    def judge(name: str, stage: Stage, expected: str, actual: str | None) -> Outcome:
        return Outcome(name, sources[name], stage, target, f"{name} for {triple}").judged(
            expected, actual
        )

    tests = {access.name: memory_test(access, release.style) for access in accesses}
    ptx = through_llc(tools, target, [Listing("", tests)], triple)
    outcomes = [judge(name, Stage.BACK_END, "PTX", ptx.failures.get(name)) for name in tests]
    for name in tests.keys() - ptx.failures.keys():
        mismatch = filecheck(
            tests[name], ptx.function(name) or "", "CHECK", POINTER_PREFIXES[triple]
        )
        outcomes.append(judge(name, Stage.OPCODE, *(mismatch or ("", None))))
    # ptxas no longer takes 32-bit PTX.
    return outcomes + list(assembled(tools, target, ptx, judge) if triple.endswith("64") else ())
