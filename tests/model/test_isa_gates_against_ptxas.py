"""The spec's true gates against ptxas, which judges the same PTX under each header."""

from nvptxgen.model.targets import Target
from nvptxgen.probe.compilers import Pipeline
from support import tools
from true_gates import against_ptxas


def test_ptxas_agrees_on_both_sides_of_every_true_gate(model):
    judged, wrong = against_ptxas(tools(), model, model.entries)
    assert judged > 1400 and not wrong, "\n".join(wrong)


def test_ptxas_agrees_on_the_first_ptx_version_of_each_sm(model):
    found, grid = tools(), model.release.grid
    for sm, first in grid.first_ptx.items():
        for ptx in [*[p for p in grid.ptxs if p < first][-1:], first]:
            target = Target(sm, ptx)
            seen = Pipeline(found, target).from_ptx({"f": ".visible .func f() { ret; }\n"})["f"]
            assert not seen.unassembled and (not seen.failed) == (ptx == first), (target, seen)
