"""The generated tables against the ones that real releases ship."""

import re
from pathlib import Path

import pytest

from nvptxgen.emit.table.builtins import DEF_PATH, TD_PATH
from nvptxgen.loader.load import load
from nvptxgen.model.features import parse_features
from support import (
    CI_RELEASES,
    nvptxgen,
    overlay,
    rows,
    shipped_table,
    succeed,
)


def generated(*options, form=DEF_PATH):
    done = nvptxgen("generate", *options)
    assert done.status == 0, done.err
    return rows(f"out/{form}")


@pytest.mark.parametrize("release", CI_RELEASES)
def test_def_equals_the_shipped_table(release):
    assert generated("--llvm", release) == rows(shipped_table(release))


def test_td_equals_the_shipped_table():
    assert generated(form=TD_PATH) == rows(shipped_table(22))


@pytest.mark.parametrize("options", [("--llvm", 20), ("--llvm", 21), ("--fix-gates",)])
def test_tablegen_and_the_preprocessor_agree(options):
    assert generated(*options, form=TD_PATH) == rows(f"out/{DEF_PATH}")


@pytest.mark.parametrize(
    ("release", "count", "wmma"),
    [(9, 514, 67), (14, 585, 87), (20, 764, 87), (21, 807, 87), (22, 861, 87)],
)
def test_size_of_each_release(release, count, wmma):
    builtins = load(llvm=release).builtins
    assert (len(builtins), sum(b.family == "wmma" for b in builtins)) == (count, wmma)


def test_release_9_has_no_parentheses_and_no_td():
    features = generated("--llvm", 9)["__imma_m8n8k32_mma_s4"].features
    assert features == "sm_75,ptx63|ptx64"
    assert not Path("out", TD_PATH).exists()


def test_def_restores_the_macros_of_its_includer(clang):
    nvptxgen("generate")
    source = f'#define SM_70 a\n#define AND b\n#define BUILTIN(...)\n#include "out/{DEF_PATH}"\n'
    text = succeed(clang, "-E", "-P", "-I.", "-xc", "-", input=source + "SM_70 AND PTX60 BUILTIN()")
    assert text.split() == ["a", "b", "PTX60", "BUILTIN()"]


@pytest.mark.parametrize("form", [DEF_PATH, TD_PATH])
@pytest.mark.parametrize("where", ["spec", "overlay"])
def test_a_new_sm_and_ptx_reach_every_gate_but_the_a_gates(spec, form, where):
    before = generated(form=form)
    if where == "spec":
        spec.edit("targets.yaml", "9.5,\n", "9.5,\n    9.9,\n")
        spec.edit("targets.yaml", "    sm_121f: ptx88\n", "    sm_121f: ptx88\n    sm_150: ptx99\n")
        after = generated("--spec", spec.path, form=form)
    else:
        added = overlay("targets:\n  ptx: 9.9\n  sm: {sm_150: ptx99}")
        after = generated("--overlay", added, form=form)
    assert sum("sm_150" in row.features for row in after.values()) > 350
    for name, row in before.items():
        expected = re.sub(r"\bsm_121a\b", "sm_121a|sm_150", row.features)
        assert after[name].features == expected.replace("ptx90", "ptx90|ptx99")
        if re.match(r"\(?sm_[0-9]+a", row.features):
            assert "sm_150" not in after[name].features


def test_family_gates_follow_the_renaming_of_sm_101():
    added = overlay("targets: {ptx: 9.4, sm: {sm_100f: ptx88, sm_107a: ptx94, sm_110f: ptx90}}")
    table = generated("--fix-gates", "--overlay", added)

    def sms(name):
        return re.findall(r"sm_(\w+)", table[name].features)

    assert sms("__nvvm_redux_sync_fmin") == ["100a", "100f", "103a", "107a"]
    assert {"101a", "110a", "110f", "121a"} <= set(sms("__nvvm_ff_to_ue8m0x2_rz"))
    assert sms("__nvvm_ff2f16x2_rs") == ["100a", "103a", "107a"]


def test_fix_gates_writes_the_true_gates_that_the_back_end_allows_and_lists_the_rest(model):
    listed = nvptxgen("generate", "--fix-gates").out
    table = rows(f"out/{DEF_PATH}")
    grid, targets = model.release.grid, model.release.targets
    for builtin in model.builtins:
        if builtin.isa_gate:
            written = parse_features(table[builtin.name].features, grid)
            lacks = ("__nvvm_vote_all", "__nvvm_vote_any", "__nvvm_vote_uni", "__nvvm_vote_ballot")
            lacks += ("__nvvm_f2f16_rn_satfinite", "__nvvm_f2f16_rz_satfinite")
            too_many = written & targets - builtin.isa_gate
            if builtin.name == "__nvvm_atom_cas_gen_us":  # The back end makes a loop of it.
                assert too_many and builtin.name in listed
            elif too_many:
                assert builtin.no_chip and too_many.sms[-1].number < 30, builtin.name
            assert bool(builtin.isa_gate & targets - written) == (builtin.name in lacks), (
                builtin.name
            )
    assert "ptx43|ptx50" in table["__nvvm_fma_rn_f16"].features
    assert "__hmma_m16n16k16_mma_f32f32" in listed and "__nvvm_fmin_ftz_bf16" in listed
    assert "shfl_down" not in listed and "gpuintrin.h calls it" in listed


def test_release_9_cannot_express_an_upper_bound():
    listed = nvptxgen("generate", "--fix-gates", "--llvm", 9).out
    assert "__nvvm_shfl_down_i32" in listed
    assert rows(f"out/{DEF_PATH}")["__nvvm_shfl_down_i32"].features == ""


@pytest.mark.parametrize(("asked", "used"), [(8, 9), (30, 23)])
def test_an_unknown_release_uses_the_nearest_and_says_so(asked, used):
    done = nvptxgen("list", "--llvm", asked)
    assert f"no LLVM {asked}; using the nearest, {used}" in done.err
    assert done.out == nvptxgen("list", "--llvm", used).out


def test_the_default_release_is_22_and_23_adds_16():
    assert load().release.number == 22
    assert "16 added, 0 removed" in nvptxgen("diff", "llvm:22", "llvm:23").out


@pytest.mark.parametrize("form", [DEF_PATH, TD_PATH])
def test_a_bound_or_a_family_is_one_named_gate_and_no_line_is_long(form):
    generated("--fix-gates", "--overlay", "blackwell", form=form)
    text = Path("out", form).read_text()
    assert max(map(len, text.splitlines())) <= 120
    entries = text[text.index("__nvvm_") :]
    assert "sm_" not in entries and "SM_30_UNTIL_SM_70_PTX64" in entries and "_FAMILY" in entries
