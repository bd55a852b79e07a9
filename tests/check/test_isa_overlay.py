"""The shipped overlay `isa`, whole. These take minutes, so `make matrix` runs them."""

import pytest

import cccl_forms
from nvptxgen import load
from support import llvm_bin, need, nvptxgen, tools
from true_gates import against_ptxas

pytestmark = pytest.mark.matrix


@pytest.mark.parametrize("release", [19, 20, 21, 22, 23])
def test_it_loads_alone_and_with_the_others(release):
    for overlays in (["isa"], cccl_forms.OVERLAYS, cccl_forms.OVERLAYS[::-1]):
        assert load(llvm=release, overlays=overlays).select(["__nvvm_wgmma_mma_async_sp_*"])


def test_every_builtin_of_the_four_overlays_passes_check():
    overlays = [f"--overlay={name}" for name in cccl_forms.OVERLAYS]
    options = ("--suite=plugin", "--require=ptxas", "--format=json", "--llvm-bin", llvm_bin(22))
    done = nvptxgen("check", *overlays, *options)
    assert done.status == 0 and not done.json["summary"]["skipped"], done.json["failures"][:5]


def test_ptxas_agrees_on_both_sides_of_each_gate():
    model = load(overlays=["isa"])
    written = [each for each in (*model.builtins, *model.without_target) if each.family == "isa"]
    judged, wrong = against_ptxas(tools(), model, written)
    assert judged >= len(written) > 7000 and not wrong, "\n".join(wrong[:50])
    assert len(model.without_target) > 700


def test_builtins_reach_what_cccl_wraps(capsys):
    need(cccl_forms.installed_headers(), "CCCL's headers")
    assert cccl_forms.main() == 0, capsys.readouterr().out
