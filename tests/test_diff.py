import shutil

from nvptxgen.emit.table import DEF_PATH
from nvptxgen.review.diff_report import fold_names
from support import commit_all, nvptxgen, overlay, shipped_table, succeed, write


def diff(*arguments):
    return nvptxgen("diff", "--format=json", *arguments).json


def changes(found):
    return {(i["name"], c["what"], c["breaking"]) for i in found["changed"] for c in i["changes"]}


def test_21_to_22_fits_a_screen():
    found = diff("llvm:21", "llvm:22")
    assert (len(found["added"]), found["removed"]) == (54, [])
    assert [c for c in changes(found) if c[1] not in ("intrinsic", "lowering")] == [
        ("__nvvm_f2tf32_rna_satfinite", "gate", False)
    ]
    text = nvptxgen("diff", "llvm:21", "llvm:22").out
    assert len(text.splitlines()) < 40 and text.count("sm_88") == text.count("ptx90") == 1
    assert "sm_89+ with ptx81+ -> sm_80+ with ptx81+" in text and "breaks" not in text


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
    assert changes(found) == {
        ("__nvvm_nanosleep", "gate", True),
        ("__nvvm_mapa", "gate", False),
        ("__nvvm_getctarank", "prototype", False),
        ("__nvvm_fns", "prototype", True),
        ("__nvvm_fns", "attributes", False),
        ("__nvvm_exit", "intrinsic", False),
        ("__nvvm_exit", "opcode", False),
        ("__dmma_m8n8k4_ld_a", "constants", True),
    }
    markdown = nvptxgen("diff", "llvm:22", mine, "--format=markdown").out
    assert "- **Breaks callers:** gate of `__nvvm_nanosleep`: `sm_70+ with ptx63+` ->" in markdown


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
