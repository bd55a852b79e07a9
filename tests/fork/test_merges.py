"""Whatever git does in a merge, the tree ends up with all that the overlays say."""

import json
import re
from pathlib import Path

import pytest

from cloned_fork import ATOMIC, OWN, clone, edit, move_upstream, refuses, servers, succeeds
from forks import STOCK, commit, in_tree, merge, settle_by_taking, tree
from nvptxgen.fork.sync.header import IN_TREE
from serving import GENERATED_FILE
from support import git, overlay, rows, snapshot, stock_header, write

MULHI, MUL24 = "__nvvm_mulhi_s", "__nvvm_mul24_i"
APPENDED = 'def __upstreams : NVPTXBuiltin<"int()">;\n'


def adding(name, more=""):
    return f"builtins: [{{builtin: {name}, returns: s32, args: [s32, s32]}}]\n{more}"


def use(*overlays):
    write("tree/nvptxgen.toml", f'spec = "../spec"\noverlays = {json.dumps(overlays)}\n')


def fork_with(text="", *options, release=21):
    clone(release)
    use("fork.yaml", "a.yaml", "b.yaml")
    overlay("", "tree/b.yaml")
    change("a.yaml", text, *options)


def change(name, text, *options):
    overlay(text, f"tree/{name}")
    succeeds("sync", *options)
    commit()


def two_branches(ours, theirs, first=""):
    """Starts the merge of a colleague's branch, which has changed another overlay."""
    fork_with(first)
    git("-C", "tree", "checkout", "-b", "colleague")
    change("b.yaml", theirs)
    git("-C", "tree", "checkout", "-")
    change("a.yaml", ours)
    return merge("colleague")


def pull():
    commit("upstream/tree")
    git("-C", "tree", "fetch")
    return merge("origin/HEAD")


def assert_in_line():
    assert "in line" in succeeds("sync", "--check")
    assert not any(b"<<<<<<<" in data for data in snapshot("tree").values())


@pytest.mark.parametrize(
    ("lock", "rest"),
    [("ours", "theirs"), ("theirs", "ours"), ("ours", "ours"), ("union", "union"), (None, None)],
)
def test_two_branches_that_each_add_a_builtin_keep_both(lock, rest):
    conflicts = two_branches(adding(MULHI), adding(MUL24))
    assert "nvptxgen.lock" in conflicts and len(conflicts) > 3
    if lock:
        for path in conflicts:
            settle_by_taking(lock if path == "nvptxgen.lock" else rest, path)
        commit()
    assert in_tree("sync", "--check").status == 1
    succeeds("sync")
    assert {MULHI, MUL24} <= rows(tree().table).keys() and servers(MULHI, MUL24) == {"generated"}
    tests = next(Path("tree").rglob("builtins-nvptxgen.cu")).read_text()
    assert MULHI in tests and MUL24 in tests
    assert_in_line()


@pytest.mark.parametrize("style", ["diff3", "zdiff3"])
def test_any_style_of_markers_is_settled_and_a_dry_run_writes_nothing(style, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'merge.conflictstyle={style}'")
    two_branches(adding(MULHI), adding(MUL24))
    before = snapshot("tree")
    assert any(b"\n||||||| " in data for data in before.values())
    patch = write("sync.patch", succeeds("sync", "--dry-run"))
    assert snapshot("tree") == before
    git("-C", "tree", "apply", patch.absolute())
    assert_in_line()


def test_gates_on_neighbouring_lines_are_both_set():
    gate = "override: [{{match: {}, gate: [sm_80, ptx70]}}]".format
    fork_with()
    write(tree().table, re.sub(r"\n +:", " :", tree().table.read_text()))
    commit()
    first, second = re.search(r"def (__\w+).*\ndef (__\w+)", tree().table.read_text()).groups()
    git("-C", "tree", "checkout", "-b", "colleague")
    change("b.yaml", gate(first))
    git("-C", "tree", "checkout", "-")
    change("a.yaml", gate(second))
    assert any("BuiltinsNVPTX" in path for path in merge("colleague"))
    succeeds("sync")
    assert all("(sm_80|" in rows(tree().table)[name].features for name in (first, second))


@pytest.mark.parametrize("release", [19, 21])
def test_a_line_that_upstream_appends_does_not_conflict(release):
    fork_with(adding(MULHI), release=release)
    table = tree("upstream/tree").table
    head, undef, tail = table.read_text().partition("#undef BUILTIN")
    write(table, head + ('BUILTIN(__upstreams, "i", "")\n' if undef else APPENDED) + undef + tail)
    assert pull() == []
    assert {MULHI, "__upstreams"} <= rows(tree().table).keys()


@pytest.mark.parametrize("side", ["theirs", None])
def test_a_region_that_an_earlier_release_left_at_the_end_survives_upstreams_line(side):
    fork_with(adding(MULHI))
    text = tree().table.read_text()
    region = re.search(r"(?s)// nvptxgen begin.*// nvptxgen end builtins\n", text)[0]
    write(tree().table, text.replace(f"{region}\n", "") + region)
    assert_in_line()
    commit()
    table = tree("upstream/tree").table
    write(table, table.read_text() + APPENDED)
    (conflict,) = pull()
    if side:
        settle_by_taking(side, conflict)
    assert in_tree("sync", "--check").status == 1
    assert "deleted" not in succeeds("sync")
    assert {MULHI, "__upstreams"} <= rows(tree().table).keys() and servers(MULHI) == {"generated"}
    assert_in_line()


@pytest.mark.parametrize(
    "text",
    [
        "override: [{match: __nvvm_fns, gate: ptx63}]",
        "remove: __nvvm_prmt",
        "targets: {sm: {sm_130: ptx88}}",
        f"override: [{{match: {ATOMIC}, lower: {{scope: block}}}}]",
    ],
)
def test_what_an_overlay_says_is_written_again_after_upstreams_files_come_back(text):
    fork_with(text)
    synced = snapshot("tree")
    git("-C", "tree", "checkout", "origin/HEAD", "--", "clang")
    assert snapshot("tree") != synced and in_tree("sync", "--check").status == 1
    succeeds("sync")
    assert snapshot("tree") == synced


def test_an_earlier_gate_of_ours_is_replaced_and_a_hand_edit_is_a_conflict():
    gate = "override: [{{match: __nvvm_fns, gate: {}}}]".format
    fork_with(gate("ptx63"))
    change("a.yaml", gate("ptx64"))
    git("-C", "tree", "checkout", "HEAD~", "--", "clang")
    succeeds("sync")
    assert rows(tree().table)["__nvvm_fns"].features.startswith("ptx64")
    write(tree().table, re.sub(r"(__nvvm_fns .*)PTX64", r"\1PTX70", tree().table.read_text()))
    assert "conflict: __nvvm_fns" in refuses("sync") and refuses("sync", "--check")


def test_upstreams_edit_of_code_that_adoption_removed_is_settled():
    fork_with("", "--adopt")
    edit(tree("upstream/tree").codegen, "Intrinsic::trap", "Intrinsic::trap + 0")
    assert pull() == ["clang/lib/CodeGen/TargetBuiltins/NVPTX.cpp"]
    assert "settled" in succeeds("sync")
    assert servers(ATOMIC) == {"stock"} and servers(*STOCK[1:]) == {"generated"}
    assert_in_line()


def test_a_conflict_in_hand_written_text_is_the_users_and_the_rest_is_settled_after_it():
    fork_with()
    git("-C", "tree", "checkout", "-b", "colleague")
    write(tree().table, "// Theirs.\n" + tree().table.read_text())
    change("b.yaml", adding(MUL24))
    git("-C", "tree", "checkout", "-")
    write(tree().table, "// Ours.\n" + tree().table.read_text())
    change("a.yaml", adding(MULHI))
    merge("colleague")
    before, done = snapshot("tree"), in_tree("sync")
    assert done.status == 2 and re.search(r"td:1:1: .*is in hand-written text", done.err)
    assert snapshot("tree") == before
    text = re.sub(r"(?s)<<<<<<<.*?>>>>>>>[^\n]*", "// Both.", tree().table.read_text(), count=1)
    write(tree().table, text)
    succeeds("sync")
    assert tree().table.read_text().startswith("// Both.\n")
    assert {MULHI, MUL24} <= rows(tree().table).keys()


def test_a_hand_edit_inside_a_conflicted_region_is_not_discarded():
    two_branches(adding(MULHI), adding(MUL24))
    edit(tree().table, "// nvptxgen end builtins", "// Mine.\n// nvptxgen end builtins")
    before = snapshot("tree")
    assert in_tree("sync").status == 2 and snapshot("tree") == before


def test_a_case_that_a_patch_gave_the_other_side_survives_the_merge(spec):
    name = "__nvvm_atom_cta_max_gen_ui"
    clone(rename=name)
    git("-C", "tree", "checkout", "-b", "colleague")
    succeeds("fix", name, "--patches=../series")
    git("-C", "tree", "am", *sorted(Path("series").resolve().glob("*.patch")))
    git("-C", "tree", "checkout", "-")
    overlay(adding(MULHI), "tree/fork.yaml")
    succeeds("sync")
    commit()
    assert any(path.endswith(GENERATED_FILE) for path in merge("colleague"))
    succeeds("sync")
    assert "UMax" in tree().codegen.with_name(GENERATED_FILE).read_text()
    assert servers(name, MULHI) == {"generated"}


@pytest.mark.parametrize(
    "text", [adding(MULHI), f"override: [{{match: {ATOMIC}, lower: {{scope: block}}}}]"]
)
def test_an_overlay_that_the_lock_names_is_dropped_only_on_purpose(text):
    fork_with(text)
    synced = snapshot("tree/clang")
    write("tree/nvptxgen.toml", 'spec = "../spec"\n')
    assert "run: nvptxgen sync --drop-overlay a.yaml" in refuses("sync")
    assert refuses("sync", "--check") and in_tree("sync", "--drop-overlay=b.yml").status == 2
    succeeds("sync", "--drop-overlay=a.yaml")
    assert snapshot("tree/clang") != synced and "in line" in succeeds("sync", "--check")


def test_a_deleted_override_does_not_come_back_with_one_sides_generated_file():
    override = f"override: [{{match: {ATOMIC}, lower: {{scope: block}}}}]"
    fork_with()
    change("b.yaml", override)
    git("-C", "tree", "checkout", "-b", "colleague")
    change("b.yaml", "")
    git("-C", "tree", "checkout", "-")
    change("a.yaml", adding(MULHI))
    generated = tree().codegen.with_name(GENERATED_FILE)
    assert '"block"' in generated.read_text() and merge("colleague")
    git("-C", "tree", "checkout", "HEAD", "--", "clang")
    git("-C", "tree", "checkout", "colleague", "--", "nvptxgen.lock")
    succeeds("sync")
    assert '"block"' not in generated.read_text() and servers(ATOMIC, MULHI) == {"generated"}


def test_rebase_names_an_edited_helper_and_not_the_stock_cases_that_call_it():
    clone(19)
    edit(tree().codegen, '"hand"', '"mine"')
    commit()
    move_upstream(21)
    commit("upstream/tree")
    git("-C", "tree", "fetch")
    git("-C", "tree", "merge", "--no-commit", "-s", "ours", "origin/HEAD")
    git("-C", "tree", "rm", "-rq", "clang")
    git("-C", "tree", "checkout", "origin/HEAD", "--", ".")
    dropped = re.findall("the merge dropped (.*): line", succeeds("rebase"))
    assert dropped == ["the fork's version of the helper byHand"]


def test_rebase_names_a_commit_whose_table_it_cannot_read():
    clone(19)
    write(tree().table, tree().table.read_text() + "#if\n")
    commit()
    broken = git("-C", "tree", "rev-parse", "--short", "HEAD").strip()
    move_upstream(21)
    commit("upstream/tree")
    git("-C", "tree", "fetch")
    git("-C", "tree", "merge", "--no-commit", "-s", "ours", "origin/HEAD")
    git("-C", "tree", "rm", "-rq", "clang")
    git("-C", "tree", "checkout", "origin/HEAD", "--", ".")
    done = in_tree("rebase")
    assert done.status == 1 and done.out.endswith(f"failed to check: commit {broken}\n")
    assert "its table cannot be read" in done.out and "wrote: nvptxgen.lock" in done.out


def test_an_overlay_may_be_renamed():
    fork_with(adding(MULHI))
    Path("tree/a.yaml").rename("tree/c.yaml")
    use("c.yaml")
    succeeds("sync")
    assert json.loads(tree().record.read_text())["overlays"] == ["c.yaml"]


def test_a_builtin_from_a_branch_whose_overlay_was_left_behind_is_not_removed():
    fork_with()
    git("-C", "tree", "checkout", "-b", "colleague")
    change("b.yaml", adding(MUL24))
    git("-C", "tree", "checkout", "-")
    git("-C", "tree", "checkout", "colleague", "--", "clang")
    assert f"{MUL24} was generated from an overlay that is neither in use" in refuses("sync")


def test_rebase_adopts_the_header_again_and_names_the_lost_hand_edits(spec):
    Path("upstream").mkdir()
    write(f"upstream/tree/{IN_TREE}", stock_header(19).read_text())
    clone(19)
    succeeds("sync", "--adopt-header")
    edit(tree().table, "#undef BUILTIN", f'BUILTIN({OWN}, "i", "")\n#undef BUILTIN')
    edit(tree().table, '(__nvvm_prmt, "UiUiUiUi", "")', '(__nvvm_prmt, "UiUiUiUi", "n")')
    commit()
    move_upstream(21)
    write(f"upstream/tree/{IN_TREE}", stock_header(22).read_text())
    for path in pull():
        settle_by_taking("theirs", path)
    commit()
    said = succeeds("rebase")
    assert "nvptxgen begin file" in Path("tree", IN_TREE).read_text()
    assert re.findall(r"the merge dropped the (.*): line \d+ of git show", said) == [
        "edit of the entry of __nvvm_prmt",
        f"hand-written entry of {OWN}",
    ]
    assert said.splitlines()[-1].startswith(".: from LLVM 19 to 21; the merge dropped")
    git("-C", "tree", "checkout", "origin/HEAD", "--", IN_TREE)
    assert "no longer adopted" in succeeds("sync")
