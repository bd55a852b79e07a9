"""The files of LLVM IR tests: one for each target, and what upstream's wmma.py prints."""

from collections.abc import Iterator, Sequence

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model, Release, Style
from nvptxgen.model.targets import Sm, Target, Version
from nvptxgen.probe.ir_cases import IrCase, distinct, ir_cases, matrix_entries
from nvptxgen.probe.ir_functions import TEMPLATE, TEST_FOLDER, callee_of, ir_test
from nvptxgen.render import render


def ir_test_file(
    cases: Sequence[IrCase], target: Target, style: Style, command: str, **more: object
) -> str:
    tests = [ir_test(case, target, style) for case in cases]
    return render(
        TEMPLATE,
        command=command,
        target=target,
        declarations=dict.fromkeys(line for test in tests for line in test.prelude),
        tests=[test.source for test in tests],
        **more,
    )


def llvm_test_files(model: Model, command: str) -> dict[str, str]:
    """A test of each lowering, on the oldest target with its instruction and no known defect."""
    files: dict[tuple[str, Target], list[IrCase]] = {}
    for case in ir_cases(model.entries):
        sound = case.variant.sound & case.entry.accepted & model.release.back_end_targets
        if target := sound.lowest():
            stem = "builtins" if isinstance(case.entry, Builtin) else "intrinsics"
            if case.entry.fragments:
                stem = "matrix"
            files.setdefault((stem, target), []).append(case)
    return {
        f"{TEST_FOLDER}/{stem}-{target.ptx}-{target.sm}.ll": ir_test_file(
            distinct(cases), target, model.release.style, command, listed=[], self_checks=[]
        )
        for (stem, target), cases in sorted(files.items())
    }


def wmma_script(model: Model, target: Target, command: str) -> str:
    """What upstream's wmma.py prints: a target's intrinsics, then a list that checks itself."""
    every_case = distinct(ir_cases(matrix_entries(model.near_entries)))
    if not (cases := [case for case in every_case if target in case.variant.isa_gate]):
        raise UserError(f"LLVM {model.release.number} has no matrix intrinsic on {target}")
    style = model.release.style
    firsts = {
        callee_of(c, style): first for c in every_case if (first := c.variant.isa_gate.lowest())
    }
    listed = {callee_of(case, style): case.variant.opcode_on(target) for case in cases}
    rows = [(name, listed[name], firsts[name]) for name in sorted(listed)]
    checks = _self_checks(firsts, model.release)
    return ir_test_file(cases, target, style, command, listed=rows, self_checks=list(checks))


def _self_checks(firsts: dict[str, Target], release: Release) -> Iterator[tuple[str, str]]:
    """The FileCheck lines for the list that wmma.py prints, given each intrinsic's first target.

    For each SM or PTX version that introduces intrinsics, one of those intrinsics must be listed.
    Under the prefix that ends in `U`, no intrinsic from a later version may be listed.
    """
    for side, among in enumerate((release.grid.sms, release.grid.ptxs)):
        by_version: dict[Version, list[str]] = {}
        for name in sorted(firsts, key=lambda name: firsts[name][1 - side]):
            by_version.setdefault(firsts[name][side], []).append(name)
        for version in sorted(by_version):
            prefix = version.macro.replace("_", "").upper()
            first = firsts[by_version[version][0]]
            oldest = [name for name in by_version[version] if firsts[name] == first]
            # The matches of one CHECK-DAG group may not overlap, so the SM check and the PTX check
            # match different text.
            if isinstance(version, Sm):
                yield f"{prefix}-DAG", f"{oldest[0]} -> "
            elif len(oldest) > 1:
                yield f"{prefix}-DAG", f"{oldest[-1]} -> "
            else:
                yield f"{prefix}-DAG", f"{first})"
            for later in sorted(v for v in by_version if v > version):
                yield f"{prefix}U-NOT", f"{by_version[later][0]} ->"
            if later_versions := [str(v) for v in among if v > version]:
                yield f"{prefix}U-NOT", f"{{{{[(/]({'|'.join(later_versions)})[/)]}}}}"
