"""`diff clang:OLD clang:NEW`, on real compilers and on one that a wrapper script has changed."""

import pytest

from nvptxgen.diff.compilers.code import (
    OTHER_INSTRUCTIONS,
    OTHER_OPERANDS,
    SAME_RESULTS,
    code_changes,
)
from nvptxgen.probe.calls import Call
from nvptxgen.probe.code import Code
from support import llvm_bin, nvptxgen, wrapper, write


def diff(old, new, *more):
    return nvptxgen("diff", f"clang:{old}", f"clang:{new}", *more, "--timeout=60", "--exit-code")


def changes(found):
    return {item["name"]: item["changes"] for item in found["changed"]}


def test_19_to_22_names_changes_and_no_spelling(clang):
    """22 has other registers for floats, other types on loads, and another way to test a bool."""
    spelt_otherwise = ("__nvvm_fma_rn_f", "__nvvm_vote_all_sync", "__hmma_m16n16k16_ld_a")
    others = ("__nvvm_i2f_rz", "__nvvm_ex2_approx_d", "__nvvm_f2tf32_rna", "__nvvm_bitcast_f2i")
    done = diff(llvm_bin(19), clang, *spelt_otherwise, *others, "--format=json")
    found = {
        name: [(each["old"], each["new"], each["breaking"]) for each in found]
        for name, found in changes(done.json).items()
    }
    assert found == {
        "__nvvm_i2f_rz": [("cvt.rn.f32.s32", "cvt.rz.f32.s32", False)],
        "__hmma_m16n16k16_ld_a": [
            (
                "passes",
                "fails: expected a run by the whole warp, not by only the lanes that use its result",
                False,
            )
        ],
        "__nvvm_f2tf32_rna": [("unsigned int(float)", "int32_t(float)", True)],
        "__nvvm_ex2_approx_d": [
            ("ex2.approx.f64", "Cannot select: intrinsic %llvm.nvvm.ex2.approx", True)
        ],
    }
    assert [item["name"] for item in done.json["removed"]] == ["__nvvm_bitcast_f2i"]
    assert (done.status, done.json["not_compared"]) == (1, [])


@pytest.mark.matrix
def test_22_to_23_corrects_a_sign(clang):
    done = diff(clang, llvm_bin(23), "__nvvm_atom_cta_max_gen_*i")
    # Of the signed one, 23 only infers the address space, which a plain call does not show.
    assert "2 changed" in done.out and "__nvvm_atom_cta_max_gen_i:" not in done.out
    assert "__nvvm_atom_cta_max_gen_ui: atom.cta.max.s32 -> atom.cta.max.u32" in done.out


@pytest.mark.matrix
def test_a_compiler_is_the_same_as_itself(clang):
    done = diff(clang, wrapper(clang, output=r"s/%rd/%wide/g"))
    assert (done.status, done.out.splitlines()[0].rpartition(": ")[2]) == (0, "no change")


def test_each_kind_of_change_in_a_compiler_is_found(clang):
    changed = wrapper(
        clang,
        before="""
if grep -q 'define.*test__nvvm_sad_ui' <<<"$input"; then kill -SEGV $$; fi
if [[ $* == *sm_80* ]]; then input=${input//nvvm.mulhi.i/nvvm.mul24.i}; fi
""",
        source=r"s/nvvm_prmt\((\w+), (\w+),/nvvm_prmt(\2, \1,/; s/(wait_group)\(-1\)/\1(no)/",
        output=r"s/%rd/%wide/g; s/^(attributes .*)convergent /\1/; s/fns\.b32/fns.b32 ?/;"
        r" s/atom.shared.inc/atom.shared.dec/",
        errors=r"s/(__nvvm_nanosleep. needs target feature \()sm_70\|/\1/",
    )
    names = (
        "sad_ui mulhi_i prmt cp_async_wait_group bar_warp_sync fns nanosleep ldg_i atom_inc_gen_ui"
    )
    done = diff(clang, changed, *(f"__nvvm_{name}" for name in names.split()), "--format=json")
    found = {n.removeprefix("__nvvm_"): each[0] for n, each in changes(done.json).items()}
    assert {name: (each["what"], each["breaking"]) for name, each in found.items()} == {
        "sad_ui": ("compiles", True),
        "mulhi_i": ("ptx", False),
        "atom_inc_gen_ui": ("ptx", False),
        "prmt": ("ptx", False),
        "cp_async_wait_group": ("sema", True),
        "bar_warp_sync": ("properties", False),
        "nanosleep": ("gate", True),
    }
    assert found["mulhi_i"]["where"] == "on sm_80"
    assert found["atom_inc_gen_ui"]["where"] == "on a pointer into shared memory"
    assert found["prmt"]["old"] == "prmt.b32 %0, a, b, c"
    assert found["prmt"]["new"] == "prmt.b32 %0, b, a, c"
    assert [each["name"] for each in done.json["not_compared"]] == ["__nvvm_fns"]


def test_what_crashes_both_is_not_compared(clang):
    crash = """if grep -q 'define.*test__nvvm_prmt' <<<"$input"; then kill -SEGV $$; fi"""
    crashing = wrapper(clang, before=crash)
    done = diff(crashing, crashing, "__nvvm_prmt")
    assert done.status == 1 and "no change" not in done.out
    assert "1 not compared" in done.out and "crashed: Segmentation fault" in " ".join(
        done.out.split()
    )


@pytest.mark.parametrize("side", ["", "nowhere", "true", "text", ".", "no-back-end"])
def test_a_side_that_is_no_working_compiler_is_named(clang, side):
    write("text", "hello")
    if side == "no-back-end":
        side = wrapper(clang, before='if [[ $* == *"-x ir"* ]]; then exit 1; fi')
    done = diff(side, clang)
    assert done.status == 2 and f"clang:{side} is not a working compiler: " in done.err


def test_a_compiler_against_a_model_compares_tables(clang):
    done = nvptxgen("diff", "llvm:22", f"clang:{clang}", "--exit-code")
    assert done.status == 0 and "only tables are compared" in done.err


def function(lines):
    return Code(
        ".visible .func f(.param .b32 p0, .param .b32 p1, .param .b64 p2) {\n"
        ".reg .b32 %a, %b, %c, %t; .reg .b64 %out; .reg .pred %p;\n"
        "ld.param.b32 %a, [p0]; ld.param.b32 %b, [p1]; ld.param.b64 %out, [p2];\n"
        f"{lines}; st.b32 [%out], %c; ret;\n}}\n"
    )


CHOICE = "setp.eq.b32 %p, %a, {}; selp.b32 %c, %a, %b, %p"
SHUFFLE = "shfl.sync.down.b32 %c, %a, {}, 31, %b"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("old", "new", "causes"),
    [
        ("add.s32 %c, %a, %b", "mov.b32 %t, %b; add.u32 %c, %t, %a", []),
        ("atom.add.u32 %c, [%out], %a", "atom.relaxed.gpu.add.s32 %c, [%out], %a", []),
        ("atom.add.u32 %c, [%out], %a", "atom.cta.add.u32 %c, [%out], %a", [OTHER_INSTRUCTIONS]),
        ("ld.volatile.b32 %c, [%out]", "ld.b32 %c, [%out]", [OTHER_INSTRUCTIONS]),
        ("mov.u32 %c, %tid.x", "mov.u32 %c, %tid.y", [OTHER_INSTRUCTIONS]),
        ("sub.s32 %c, %a, %b", "sub.s32 %c, %b, %a", [OTHER_OPERANDS]),
        (CHOICE.format(777), CHOICE.format(778), [OTHER_OPERANDS]),
        (SHUFFLE.format(1), SHUFFLE.format(2), [OTHER_OPERANDS]),
        ("sub.s32 %c, %a, %b", "neg.s32 %t, %b; add.s32 %c, %a, %t", [SAME_RESULTS]),
    ],
)
def test_spelling_is_told_from_change(model, old, new, causes):
    (call,) = Call.each(*model.select(["__nvvm_mulhi_i"]))
    assert [c.cause for c in code_changes((call, call), function(old), function(new))] == causes
