"""The spec's true gates against ptxas, which judges the same PTX under each header."""

from nvptxgen.verify.listing import Listing
from support import tools
from true_gates import against_ptxas


def test_ptxas_agrees_on_both_sides_of_every_true_gate(model):
    judged, wrong = against_ptxas(tools(), model, model.entries)
    assert judged > 1400 and not wrong, "\n".join(wrong)


def test_ptxas_agrees_on_the_first_ptx_version_of_each_sm(model):
    found, grid = tools(), model.release.grid
    for sm, first in grid.first_ptx.items():
        for ptx in [*[p for p in grid.ptxs if p < first][-1:], first]:
            target = grid.box([sm], [ptx]).lowest()
            text = Listing.for_ptx(target, {"f": ".visible .func f() { ret; }\n"}).text(["f"])
            result = found.ptxas_for(target).assemble(text, target, 30, parse_only=False)
            assert result.ok == (ptx == first), (target, result.errors)
