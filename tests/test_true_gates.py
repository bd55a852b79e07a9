"""The spec's true gates against ptxas, which judges the same PTX under each header."""

from collections import defaultdict

from nvptxgen.emit.calls import Call
from nvptxgen.emit.llvm_tests import declaration, ir_cases, ir_test
from nvptxgen.model.edges import corners, refusing_targets
from nvptxgen.model.release import Release
from nvptxgen.verify import stages
from nvptxgen.verify.listing import Listing
from nvptxgen.verify.machine_code import through_llc
from support import tools

# LLVM writes other code for these than the instruction that the gate is about. And ptxas takes
# nanosleep one version before the ISA introduces it.
NOT_COMPARABLE = ("__nvvm_atom_(add|sub|xchg)_gen_l*", "__nvvm_atom_cas_gen_us", "__nvvm_nanosleep")


def test_ptxas_agrees_on_both_sides_of_every_true_gate(model):
    found, release, grid = tools(), model.release, model.release.grid
    every_target = Release(0, release.style, grid, grid.everywhere, grid.everywhere, frozenset())
    excused = {builtin.name for builtin in model.select(NOT_COMPARABLE)}
    homes = defaultdict(list)
    for builtin in model.builtins:
        for call in Call.each(builtin) if builtin.name not in excused else ():
            sound = call.variant.native & builtin.table_gate.accepts & release.targets
            for defect in call.variant.defects:
                sound -= grid.nowhere if defect.stage.is_mlir else defect.targets
            for _, without_modifier in call.variant.omitted_modifiers:
                sound -= without_modifier
            if sound:
                homes[sound.lowest()].append(call)

    functions, gates = {}, {}
    for home, calls in homes.items():
        ir = stages.front_end(found, home, {call: call.definition for call in calls})
        names = {call.function for call in calls}
        (ptx,) = stages.back_end(stages.clang_back_end(found, home), ir.listings, names).listings
        functions |= ptx.functions
        gates |= {call.function: call.variant for call in calls}

    # Intrinsics without a builtin come from llc, on a target that has them all.
    cases = [
        c
        for c in ir_cases(model.intrinsics)
        if not (c.space or c.offset or c.variant.omitted_modifiers)
    ]
    home = max(target for target in release.back_end_targets if target.sm.suffix == "a")
    head = "".join({declaration(case, release.style) for case in cases})
    tests = {case.function: ir_test(case, home, release.style) for case in cases}
    (ptx,) = through_llc(found, home, [Listing(head, tests)]).listings
    functions |= ptx.functions
    gates |= {case.function: case.variant for case in cases}

    expectations = defaultdict(dict)
    families = {t for t in grid.valid if t.sm.suffix and t.ptx.number in (88, 94)}
    for name, variant in gates.items():
        gate = variant.native
        for target in {
            *corners(gate, grid.valid),
            *refusing_targets(gate, every_target),
            *families,
        }:
            if target in grid.valid and variant.opcode_on(target) == variant.opcode:
                expectations[target][name] = target in gate

    wrong = []
    for target, expected in expectations.items():
        listings = [Listing.for_ptx(target, {name: functions[name] for name in expected})]
        refused = stages.assemble(found, found.ptxas_for(target), target, listings, parse_only=True)
        wrong += [(n, target, refused.get(n)) for n in expected if expected[n] == (n in refused)]
    assert len(functions) > 1400 and not wrong, "\n".join(map(str, wrong))


def test_ptxas_agrees_on_the_first_ptx_version_of_each_sm(model):
    found, grid = tools(), model.release.grid
    for sm, first in grid.first_ptx.items():
        for ptx in [*[p for p in grid.ptxs if p < first][-1:], first]:
            target = grid.box([sm], [ptx]).lowest()
            text = Listing.for_ptx(target, {"f": ".visible .func f() { ret; }\n"}).text(["f"])
            result = found.ptxas_for(target).assemble(text, target, 30, parse_only=False)
            assert result.ok == (ptx == first), (target, result.errors)
