"""The spec's true gates against ptxas, which judges the same PTX under each header."""

from collections import defaultdict

from nvptxgen.emit.calls import Call
from nvptxgen.model.edges import corners, refusing_targets
from nvptxgen.model.release import Release
from nvptxgen.verify import stages
from nvptxgen.verify.listing import Listing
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
                sound -= defect.targets
            for _, without_modifier in call.variant.omitted_modifiers:
                sound -= without_modifier
            if sound:
                homes[sound.lowest()].append(call)

    functions, expectations = {}, defaultdict(dict)
    for home, calls in homes.items():
        ir = stages.front_end(found, home, {c: c.definition for c in calls})
        names = {call.function for call in calls}
        (ptx,) = stages.back_end(stages.clang_back_end(found, home), ir.listings, names).listings
        functions |= ptx.functions
        for call in calls:
            gate = call.variant.native
            edges = {*corners(gate, every_target), *refusing_targets(gate, every_target)}
            for target in edges | {
                t for t in grid.valid if t.sm.suffix and t.ptx.number in (88, 94)
            }:
                if target in grid.valid and call.variant.opcode_on(target) == call.variant.opcode:
                    expectations[target][call.function] = target in gate

    wrong = []
    for target, expected in expectations.items():
        listings = [Listing.for_ptx(target, {name: functions[name] for name in expected})]
        refused = stages.assemble(found, found.ptxas_for(target), target, listings, parse_only=True)
        wrong += [(n, target, refused.get(n)) for n in expected if expected[n] == (n in refused)]
    assert len(functions) > 1000 and not wrong


def test_ptxas_agrees_on_the_first_ptx_version_of_each_sm(model):
    found, grid = tools(), model.release.grid
    for sm, first in grid.first_ptx.items():
        for ptx in [*[p for p in grid.ptxs if p < first][-1:], first]:
            target = grid.box([sm], [ptx]).lowest()
            text = Listing.for_ptx(target, {"f": ".visible .func f() { ret; }\n"}).text(["f"])
            result = found.ptxas_for(target).assemble(text, target, 30, parse_only=False)
            assert result.ok == (ptx == first), (target, result.errors)
