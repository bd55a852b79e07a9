import shutil
from pathlib import Path

import pytest

from forks import NEW_BUILTIN, stock_fork
from nvptxgen.diff.diff_report import BREAKS, CHANGES_RESULTS, fold_names
from nvptxgen.emit.table.builtins import DEF_PATH
from support import commit_all, git, nvptxgen, overlay, shipped_table, succeed, write


def diff(*arguments):
    return nvptxgen("diff", "--format=json", *arguments).json


def changes(found):
    return {(i["name"], c["what"], c["breaking"]) for i in found["changed"] for c in i["changes"]}


def test_21_to_22_fits_a_screen():
    found = diff("llvm:21", "llvm:22")
    assert (len(found["added"]), found["removed"]) == (54, [])
    assert [c for c in changes(found) if c[1] in ("gate", "prototype") or c[2]] == [
        ("__nvvm_f2tf32_rna_satfinite", "gate", False)
    ]
    text = nvptxgen("diff", "llvm:21", "llvm:22").out
    assert len(text.splitlines()) < 60 and text.count("sm_88") == text.count("ptx90") == 1
    assert "sm_89+ with ptx81+ -> sm_80+ with ptx81+" in text and BREAKS not in text


def test_folded_names_expand_to_the_names(model):
    names = [builtin.name for builtin in model.builtins]
    assert sorted(succeed("bash", input=f"echo {' '.join(fold_names(names))}").split()) == sorted(
        names
    )


def test_changes_that_break_callers_are_marked():
    mine = overlay("""
remove: __nvvm_prmt
override:
  - {match: __nvvm_nanosleep, gate: [sm_75, ptx63]}
  - {match: __nvvm_mapa, gate: [sm_89, ptx78]}
  - {match: __nvvm_getctarank, args: {ptr: const void*}}
  - {match: __nvvm_fns, returns: u64, attributes: const}
  - {match: __nvvm_exit, intrinsic: llvm.trap, ptx: trap}
  - {match: __dmma_m8n8k4_ld_a, only: {layout: row}}
""")
    found = diff("llvm:22", mine)
    assert [(item["name"], item["breaking"]) for item in found["removed"]] == [
        ("__nvvm_prmt", True)
    ]
    no_longer_stated = ("sources", "effects", "points-to", "lowered-by")
    assert {c for c in changes(found) if c[1] not in no_longer_stated} == {
        ("__nvvm_nanosleep", "gate", True),
        ("__nvvm_mapa", "gate", False),
        ("__nvvm_getctarank", "prototype", False),
        ("__nvvm_fns", "prototype", True),
        ("__nvvm_fns", "attributes", False),
        ("__nvvm_exit", "intrinsic", False),
        ("__nvvm_exit", "opcode", False),
        ("__dmma_m8n8k4_ld_a", "constants", True),
        ("__dmma_m8n8k4_ld_a", "sema", True),
    }
    markdown = nvptxgen("diff", "llvm:22", mine, "--format=markdown").out
    assert (
        "**The gate is narrower (1)**\n\n- `__nvvm_nanosleep`: `sm_70+ with ptx63+` ->" in markdown
    )
    marks = (BREAKS, "__nvvm_prmt", "nanosleep", CHANGES_RESULTS, "llvm.trap", "Other", "mapa")
    assert sorted(marks, key=markdown.index) == list(marks) and "<details>" not in markdown


def test_a_hole_in_one_list_is_not_folded_away():
    hole = overlay("override: [{match: __nvvm_mapa, gate: [sm_90..sm_101a|sm_110, ptx78]}]")
    assert ("__nvvm_mapa", "gate", True) in changes(diff("llvm:21", hole)) | changes(
        diff("llvm:22", hole)
    )


def test_other_spellings_of_one_meaning_are_no_change():
    gates = {c for c in changes(diff("llvm:9", "llvm:14")) if c[1] in ("gate", "prototype")}
    assert gates == set()


def test_exit_status():
    assert nvptxgen("diff", "llvm:21", "llvm:22").status == 0
    assert nvptxgen("diff", "llvm:21", "llvm:22", "--exit-code").status == 1
    assert nvptxgen("diff", "llvm:22", shipped_table(22), "--exit-code").status == 0
    for bad in ("nowhere", "llvm:x", "git:HEAD"):
        assert nvptxgen("diff", bad, "llvm:22").status == 2


def test_a_spec_folder_against_its_past(spec):
    commit_all(".")
    spec.edit("fma.yaml", "[sm_53, ptx42]", "[sm_60, ptx42]")
    assert {what for _, what, _ in changes(diff("git:HEAD", "spec"))} == {"gate"}
    assert nvptxgen("diff", "git:--output=x", "spec").status == 2


def test_a_tree_against_its_past():
    table = write(DEF_PATH, "")
    shutil.copy(shipped_table(16), table)
    commit_all(".")
    shutil.copy(shipped_table(19), table)
    assert len(diff("git:HEAD", ".")["added"]) == 752 - 668


ADDITIONS = """builtins:
  - {builtin: __a_call, returns: u32, args: {a: u32, b: u32}, lower: {operands: [a, b, 0]}}
  - {builtin: __a_range, intrinsic: llvm.nvvm.range, args: {n: immediate s32}, immediates: {n: 0..16}}
  - {builtin: __a_mode, immediates: {mode: [x, y]}, intrinsic: "llvm.nvvm.m.{mode}"}
  - {builtin: __a_atom, returns: s32, args: [s32*, s32], effects: side-effect, needs: ptx60,
     lower: {as: atomicrmw, op: add, order: acq_rel, scope: system}}
"""


@pytest.fixture
def bare_spec(spec):
    """With no builtins of its own, it loads at once."""
    for path in spec.path.rglob("*.yaml"):
        if path.name not in ("types.yaml", "targets.yaml"):
            path.unlink()
    overlay("", spec.path / "releases/22.yaml")
    return spec.path


@pytest.mark.parametrize(
    ("old", "new", "cause", "shows", "breaking", "changes_results"),
    [
        ("scope: system", "scope: block", "The scope is narrower", "add block acq_rel", False, True),
        ("acq_rel", "acquire", "The memory order is weaker", "system acquire", False, True),
        ("acq_rel", "seq_cst", "The memory order is stronger", "seq_cst", False, True),
        ("op: add", "op: sub", "It is lowered to another operation", "atomicrmw sub", False, True),
        ("[a, b, 0]", "[b, a, 0]", "The operands are in another order", "b, a", False, True),
        ("{a: u32, b: u32}", "{b: u32, a: u32}", "The operands are in another order", "a, b", False, True),
        ("b, 0]", "b, 1]", "The operands differ", "1 as i32", False, True),
        ("0..16", "0..16 step 4", "A constant loses values", "in steps of 4", True, False),
        ("0..16", "0..16 step 4", "Sema refuses more", "n must be from 0 to 16 in", True, False),
        ("0..16", "0..32", "A constant gains values", "n: from 0 to 32", False, False),
        ("0..16}", "0..16}, checked: no", "Sema checks differently, and refuses no more", "no such", False, False),
        ("[x, y]}", "[y, x]}", "It calls another intrinsic", "llvm.nvvm.m.", False, True),
        ("[x, y]}", "[x, y]}, rules: [{when: {mode: y}, needs: sm_90}]", "Sema refuses more", "mode = 1 needs sm_90+", True, False),
        ("side-effect", "convergent", "Its effects differ", "convergent", False, True),
        ("needs: ptx60", "needs: ptx60, attributes: const", "The attributes differ", "c", False, True),
        ("needs: ptx60", "needs: [sm_21, ptx60]", "It has its first SM gate, which breaks builds with no chip", "sm_21+", True, False),
        ("0..16}", "0..16}, intrinsic-properties: {add: IntrConvergent}", "Its intrinsic's properties differ", "with IntrConvergent", False, True),
    ],
)  # fmt: skip
def test_each_change_is_said_and_marked(
    bare_spec, old, new, cause, shows, breaking, changes_results
):
    sides = overlay(ADDITIONS, "old.yaml"), overlay(ADDITIONS.replace(old, new), "new.yaml")
    (item,) = diff(*sides, "--spec", bare_spec)["changed"]
    change = next(change for change in item["changes"] if change["cause"] == cause)
    assert shows in change["new"]
    assert (change["breaking"], change["changes_results"]) == (breaking, changes_results)
    assert (item["breaking"], item["changes_results"]) == (breaking, changes_results)


def test_a_gate_that_lists_every_sm_still_breaks_builds_with_no_chip(model):
    every = "|".join(map(str, model.release.grid.sms))
    old, new = (
        write(name, f'TARGET_BUILTIN(a, "v", "", "{features}")')
        for name, features in (("old.def", ""), ("new.def", every))
    )
    assert changes(diff(old, new)) == {("a", "gate", True)}
    assert changes(diff(new, old)) == {("a", "gate", False)}


def test_parentheses_that_move_are_a_change():
    wider = write("w.def", 'TARGET_BUILTIN(a, "v", "", "(sm_80,ptx80)|sm_75")')
    narrower = write("x.def", 'TARGET_BUILTIN(a, "v", "", "sm_80,(ptx80|sm_75)")')
    assert changes(diff(wider, narrower)) == {("a", "gate", True)}


SYSTEM_SCOPE = (
    "override: [{match: __nvvm_atom_sys_add_gen_i, "
    "lower: {as: atomicrmw, op: add, order: relaxed, scope: system}}]"
)


def test_a_tree_has_its_overlays_as_they_were(monkeypatch):
    stock_fork(19)
    monkeypatch.chdir("tree")
    write("nvptxgen.toml", 'format = 1\noverlays = ["mine.yaml"]')
    overlay(SYSTEM_SCOPE, "mine.yaml")
    commit_all(".")
    overlay(f"# A comment.\n{SYSTEM_SCOPE}", "mine.yaml")
    assert nvptxgen("diff", "git:HEAD", ".", "--exit-code").out == "git:HEAD to .: no change\n"
    git("mv", "mine.yaml", "moved.yaml")
    write("nvptxgen.toml", 'format = 1\noverlays = ["moved.yaml", "unsynced.yaml"]')
    overlay(SYSTEM_SCOPE.replace("system", "block"), "moved.yaml")
    overlay(
        "remove: __nvvm_prmt\nbuiltins: [{builtin: __a}]\noverride: [{match: __nvvm_fns, gate: ptx70}]",
        "unsynced.yaml",
    )
    monkeypatch.chdir("..")
    found = diff("git:HEAD", "tree")
    assert changes(found) == {
        ("__nvvm_atom_sys_add_gen_i", "lowering", False),
        ("__nvvm_fns", "gate", True),
    }
    assert [[item["name"] for item in found[key]] for key in ("added", "removed")] == [
        ["__a"],
        ["__nvvm_prmt"],
    ]


def test_an_edit_to_hand_written_code_is_never_no_change(fork, monkeypatch):
    header = write(fork.tree.path("clang/lib/Headers/__clang_cuda_math.h"), "int min(int);\n")
    commit_all("tree")
    fork.edit(";\n", ";\n// A comment.\n", fork.tree.codegen)
    assert nvptxgen("diff", "git:HEAD", "tree", "--exit-code").status == 0
    fork.edit("Intrinsic::trap);", "Intrinsic::debugtrap);", fork.tree.codegen)
    write(header, "int min(unsigned);\n")
    git("-C", "tree", "commit", "-qam", "Edit")
    git("-C", "tree", "checkout", "-q", "HEAD~")
    monkeypatch.chdir("tree")
    found = diff("git:HEAD", "git:@{-1}")
    assert changes(found) == {("__nvvm_atom_add_gen_d", "code", False)}
    assert [each["name"] for each in found["not_compared"]] == [
        "clang/lib/Headers/__clang_cuda_math.h"
    ]


def test_generated_code_that_catches_up_with_its_overlay_is_a_change(fork):
    assert fork.sync(NEW_BUILTIN.replace("needs", "lower: {operands: [b, a]}, needs")).status == 0
    write("nvptxgen.toml", 'format = 1\noverlays = ["fork.yaml", "change.yaml"]')
    overlay(NEW_BUILTIN, "change.yaml")
    commit_all(".")
    assert fork.sync(NEW_BUILTIN).status == 0
    assert changes(diff("git:HEAD", "tree")) == {("__nvvm_mul24_i", "code", False)}


def test_a_file_that_the_table_includes_is_read_as_it_was():
    fork = stock_fork(19)
    fork.edit("#undef BUILTIN", '#include "Acme.def"\n#undef BUILTIN')
    included = write(fork.table.with_name("Acme.def"), 'BUILTIN(__acme, "ii", "")\n')
    commit_all("tree")
    write(included, 'BUILTIN(__acme, "ff", "")\n')
    assert changes(diff("git:HEAD", "tree")) == {("__acme", "prototype", True)}


def test_a_link_is_followed_to_where_it_led_then():
    overlay(SYSTEM_SCOPE, "fork/system/mine.yaml")
    overlay(SYSTEM_SCOPE.replace("system", "block"), "fork/block/mine.yaml")
    write("fork/nvptxgen.toml", 'format = 1\noverlays = ["current/mine.yaml"]')
    Path("fork/current").symlink_to("system")
    commit_all("fork")
    Path("fork/current").unlink()
    Path("fork/current").symlink_to("block")
    assert changes(diff("git:HEAD", "fork")) == {("__nvvm_atom_sys_add_gen_i", "lowering", False)}


def test_an_overlay_is_compared_with_its_own_past(bare_spec):
    write("nvptxgen.toml", "format = 1")
    overlay("builtins: [{builtin: __a}]")
    commit_all(".")
    found = diff("git:HEAD", overlay(""), "--spec", bare_spec)
    assert [item["name"] for item in found["removed"]] == ["__a"]


def test_a_release_that_the_spec_lacks_is_not_compared():
    done = nvptxgen("diff", "llvm:998", "llvm:999", "--exit-code")
    assert done.status == 1 and "2 not compared" in done.out


def test_an_overlay_that_did_not_load_then_is_named_as_git_names_it(bare_spec):
    overlay("\nbultins: []")
    commit_all(".")
    done = nvptxgen("diff", "git:HEAD", overlay(ADDITIONS), "--spec", bare_spec)
    assert done.status == 2 and done.err.startswith("HEAD:overlay.yaml:3:1: error: unknown key")


def test_what_is_outside_the_table_is_compared(spec):
    commit_all(".")
    spec.edit("gemms.yaml", "128x128x8", "64x128x8")
    spec.edit("headers/intrinsics.yaml", "shl.b32 segments", "shr.b32 segments")
    found = diff("git:HEAD", "spec")
    assert {entry["kind"] for entry in found["outside_table"]} == {"gemms", "wrappers"}
    assert not found["changed"]


def test_changes_to_header_functions_come_first(spec):
    commit_all(".")
    spec.edit("warp.yaml", "up: {last: 0}", "up: {last: 1}")
    spec.edit("headers/intrinsics.yaml", "then-includes: ", "then-includes: other_")
    report = nvptxgen("diff", "git:HEAD", "spec").out
    breaks, results = report.split(BREAKS)[1].split(CHANGES_RESULTS)
    assert "It includes other headers" in breaks
    assert "__shfl_up_sync (__shfl_up_sync(" in results and "0 -> 1" in results


def test_an_edit_to_another_release_is_not_no_change(spec):
    commit_all(".")
    spec.edit("releases/14.yaml", "\n", "\n# A comment.\n")
    spec.edit("releases/20.yaml", "  - __nvvm_pm_event_mask\n", "")
    (found,) = diff("git:HEAD", "spec")["not_compared"]
    assert found["name"] == "releases/20.yaml" and found["cause"].endswith("pass --llvm 20")


def test_patterns_limit_the_report():
    found = nvptxgen("diff", "llvm:21", "llvm:22", "llvm.nvvm.barrier0.*", "--format=json").json
    assert {item["name"] for item in found["changed"]} == {
        f"__nvvm_bar0_{operation}" for operation in ("and", "or", "popc")
    }
    assert not (found["added"] or found["outside_table"] or found["versions"]["added"])
    done = nvptxgen("diff", "llvm:22", "llvm:22", "__nvvm_prnt")
    assert done.status == 2 and "did you mean '__nvvm_prmt'" in done.err


def test_a_long_report_is_folded_and_fits_a_comment():
    old, new = (
        write(name, "".join(f'BUILTIN(name{n}, "{type_}V{n}i", "")\n' for n in range(1, 2000)))
        for name, type_ in (("old.def", "i"), ("new.def", "f"))
    )
    report = nvptxgen("diff", old, new, "--format=markdown").out
    assert "<details><summary><b>The prototype differs (1999)</b></summary>" in report
    assert 30_000 < len(report) <= 65_536 and "more; `--format text` has all" in report
