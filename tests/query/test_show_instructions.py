"""`show` of an opcode, and of a function of the CUDA header."""

import pytest

from support import nvptxgen


def names(*arguments):
    return [each["name"] for each in nvptxgen("show", "--format=json", *arguments).json]


@pytest.mark.parametrize(
    "spelling",
    [
        "atom.cta.max.u32",
        "atom.relaxed.cta.max.u32",
        "atom.max.cta.relaxed.u32",
        "ATOM.CTA.MAX.U32",
        "@%p1 atom.cta.max.u32 %0, [%1], %2;",
    ],
)
def test_an_opcode_is_found_in_any_spelling(spelling):
    assert [n for n in names(spelling) if "nvvm" in n] == ["__nvvm_atom_cta_max_gen_ui"]


def test_a_special_register_is_found_alone_or_in_a_move():
    assert names("%clock64")[0] == names("mov.u64 %0, %%clock64;")[0]
    assert names("%clock64")[0] == "__nvvm_read_ptx_sreg_clock64"


def test_only_the_variant_that_gives_the_opcode_is_shown():
    done = nvptxgen("show", "wmma.load.a.sync.aligned.col.m16n16k16.f16")
    assert "__hmma_m16n16k16_ld_a(" in done.out and "with layout = 1" in done.out
    assert ".row." not in done.out


def test_part_of_an_opcode_finds_the_whole_ones_and_says_so():
    done = nvptxgen("show", "redux.sync.min")
    assert done.status == 0 and "nothing gives exactly" in done.err
    assert "__nvvm_redux_sync_umin(" in done.out and "max" not in done.out


def test_a_builtin_of_a_shipped_overlay_is_named_with_that_overlay():
    done = nvptxgen("show", "ld.global.cg.u32")
    assert "__nvvm_ld_global_cg_b32(" in done.out and "only with --overlay isa" in done.out
    assert "In the generated CUDA header: __ldcg" in done.out


def test_a_header_function_is_shown_with_each_overload():
    done = nvptxgen("show", "__ldcg")
    assert "float4 __ldcg(const float4 *ptr)" in done.out and "ld.global.cg.v4.f32" in done.out
    assert set(names("__ldc[ag]")) == {"__ldca", "__ldcg"}
    assert "did you mean '__ldcg'" in nvptxgen("show", "__ldcgg").err


def test_an_opcode_that_nothing_gives_points_to_draft():
    done = nvptxgen("show", "vabsdiff4.u32.u32.u32.frobnicate")
    assert done.status == 2 and "nvptxgen draft --ptx vabsdiff4.u32" in done.err
