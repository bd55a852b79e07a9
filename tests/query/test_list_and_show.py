import pytest

from support import nvptxgen

pytestmark = pytest.mark.quick


def names(*arguments):
    return [item["name"] for item in nvptxgen("list", "--format=json", *arguments).json]


def test_list_filters_by_target():
    assert len(names()) == 861
    assert len(names("__?mma*", "--sm", "sm_70", "--ptx", "60")) == 10
    assert "__nvvm_redux_sync_fmin" in names("--sm", "100a")
    assert "__nvvm_redux_sync_fmin" not in names("--sm", "120a")


def test_versions_may_be_spelt_in_several_ways():
    expected = names("--sm", "sm_80", "--ptx", "ptx70")
    assert names("--sm", "SM_80", "--ptx", "7.0") == names("--sm=sm80", "--ptx=70") == expected
    assert names("--sm", "80", "--ptx", "PTX70") == expected


def test_patterns_match_intrinsics_too():
    assert names("llvm.nvvm.wmma.m8n8k4.mma.row.col.f64") == ["__dmma_m8n8k4_mma_f64"]


def test_bad_queries():
    assert nvptxgen("list", "nothing*").status == 2
    assert "did you mean" in nvptxgen("list", "--sm", "81").err
    assert "did you mean '__nvvm_prmt'" in nvptxgen("show", "__nvvm_prnt").err


def test_show():
    text = nvptxgen("show", "__imma_m8n8k32_mma_s4").out
    assert text.startswith("void __imma_m8n8k32_mma_s4(int *d, const int *a, const int *b, const")
    for fact in (
        "sm_75+ with ptx63+",
        "layout = 1, satf = 1",
        "llvm.nvvm.wmma.m8n8k32.mma.row.col.s4.satfinite",
        "wmma.mma.sync.aligned.row.col.m8n8k32.s32.s4.s4.s32.satfinite",
        "wmma.yaml:",
    ):
        assert fact in text


def test_show_tells_the_shipped_gate_from_the_true_one():
    (facts,) = nvptxgen("show", "__nvvm_ff_to_e2m3x2_rn_satfinite", "--format=json").json
    assert facts["table_gate"] == "sm_100a|sm_101a|sm_120a with ptx86+"
    assert facts["isa_gate"] == "sm_100f|sm_101f|sm_120f with ptx86+"


def test_a_wgmma_wait_takes_any_count():
    (count,) = nvptxgen("show", "*wgmma*wait_group*", "--format=json").json[0]["arguments"]
    assert "7" not in count["meaning"].split()
