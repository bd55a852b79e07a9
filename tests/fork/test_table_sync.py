"""Each promise of `sync`, on a standalone .def tree and a monorepo .td tree."""

import re
import shutil
from pathlib import Path

import pytest

from forks import NEW_BUILTIN, NEW_GATE, NEW_SM, NEW_WMMA, Fork
from nvptxgen.emit.table.builtins import DEF_PATH, TD_PATH
from nvptxgen.fork.tree import Tree
from support import (
    ROOT,
    execute,
    nvptxgen,
    overlay,
    program,
    rows,
    run_lit,
    shipped_table,
    snapshot,
    write,
)


def test_the_release_is_found(fork):
    assert f"llvm: {9 if fork.tree.is_standalone else 21}" in Path("fork.yaml").read_text()


def test_where_tree_and_model_agree_nothing_is_written(fork):
    before = snapshot("tree")
    assert fork.sync().status == fork.sync("", "--check").status == 0
    assert snapshot("tree") == before


def test_a_changed_gate_edits_only_its_entry(fork):
    changed = fork.changed_lines(NEW_GATE)
    assert len(changed) <= 3 and all("PTX6" in line or "__nvvm_fns" in line for line in changed)
    assert rows(fork.table)["__nvvm_fns"].features == "ptx63|ptx64"


def test_a_new_sm_edits_only_the_chain(fork):
    before = rows(fork.table)
    assert not [line for line in fork.changed_lines(NEW_SM) if "__" in line]
    for name, row in rows(fork.table).items():
        expected = before[name].features.replace("sm_75", "sm_75|sm_80")
        assert row.features == expected.replace("ptx64", "ptx64|ptx70")


def test_a_version_in_the_middle_of_the_chain(fork):
    fork.changed_lines("targets: {sm: {sm_71: ptx60, sm_75a: ptx63}, ptx: 6.2}")
    features = rows(fork.table)["__hmma_m16n16k16_ld_a"].features
    assert "sm_70|sm_71|sm_72|sm_75|sm_75a" in features and "ptx61|ptx62|ptx63" in features


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ("targets: {sm: {sm_89: ptx78}}", "SM_Instantiate<[120, 100, 90, 89, 86, 80]>;"),
        ("targets: {sm: {sm_130: ptx88, sm_130a: ptx88, sm_130f: ptx88}}", "<[130, 120, 100, "),
        ("targets: {ptx: 9.0}", "PTX_InstantiateLoop<[90, 88, 86, 78, 70]>;"),
        ("override: [{match: __nvvm_mapa, gate: [sm_100, ptx86]}]", 'int)", SM_100, PTX86>;'),
        ("override: [{match: __nvvm_mapa, gate: [sm_90a, ptx86]}]", 'int)", SM_90a, PTX86>;'),
        ("override: [{match: __nvvm_mapa, gate: [sm_100f, ptx86]}]", 'int)", SM_100f, PTX86>;'),
        (
            "override: [{match: __nvvm_mapa, gate: [sm_90a|sm_120a, ptx86]}]",
            "SMa<[90, 120]>, PTX86>;",
        ),
        (
            "override: [{match: __nvvm_mapa, gate: [sm_100f|sm_120f, ptx86]}]",
            "SM_100_120_FAMILY, PTX86>;",
        ),
        ("override: [{match: __nvvm_mapa, gate: [sm_75, ptx78]}]", "90, 86, 80, 75]>;"),
    ],
)
def test_a_list_driven_table_is_edited_in_its_own_words(change, line):
    table = write(f"tree/{TD_PATH}", (ROOT / "tests/data/list-driven.td").read_text())
    rows(table)
    nvptxgen("import", "tree", "-o", "fork.yaml", "--llvm", 22)
    fork = Fork(Tree.at(Path("tree")))
    assert any(line in changed for changed in fork.changed_lines(change) if changed[0] == "+")
    assert fork.sync(change, "--check").status == 0


@pytest.mark.parametrize("has_own_family", [False, True])
def test_a_name_that_means_more_in_the_table_is_not_used_for_less(has_own_family):
    text = (ROOT / "tests/data/list-driven.td").read_text().replace("120, 100,", "120, 101, 100,")
    if has_own_family:
        text += """def SM_100_FAMILY : SMFeatures { let Features = "sm_100a"; }
def __nvvm_redux_sync_fmax : NVPTXBuiltinSMAndPTX<"float(float, int)", SM_100_FAMILY, PTX86>;
"""
    table = write(f"tree/{TD_PATH}", text.replace("SMa<[100, 120]>", "SMa<[100]>"))
    others = {name: row for name, row in rows(table).items() if name != "__nvvm_redux_sync_fmin"}
    nvptxgen("import", "tree", "-o", "fork.yaml", "--llvm", 22)
    fork = Fork(Tree.at(Path("tree")))
    change = """override: [{match: __nvvm_redux_sync_fmin, gate: [sm_100f, ptx86]}]
builtins: [{builtin: __nvvm_mul24_i, returns: s32, args: [s32, s32], needs: [sm_100f, ptx86]}]"""
    done = fork.sync(change)
    assert done.status == fork.sync(change, "--check").status == 0, done.err
    assert others.items() <= rows(table).items()
    for name in ("__nvvm_redux_sync_fmin", "__nvvm_mul24_i"):
        assert rows(table)[name].features == "(sm_100f|sm_100a),(ptx86|ptx88)"


def test_a_new_builtin_arrives_with_its_test_and_leaves_with_it(fork):
    before = snapshot("tree")
    assert all(line.startswith("+") for line in fork.changed_lines(NEW_BUILTIN))
    assert rows(fork.table)["__nvvm_mul24_i"].features == "sm_70|sm_72|sm_75"
    (test,) = Path("tree").rglob("builtins-nvptxgen.cu")
    assert run_lit(write("one/new.cu", test.read_text()).parent, 22).status == 0
    assert fork.sync().status == 0
    assert snapshot("tree") == before


def test_a_second_run_changes_nothing(fork):
    change = f"{NEW_SM}\n{NEW_GATE}\n{NEW_WMMA}"
    assert fork.sync(change, "--check").status == 1
    assert fork.sync(change).status == 0
    after = snapshot("tree")
    assert fork.sync(change).status == fork.sync(change, "--check").status == 0
    assert snapshot("tree") == after


def test_an_entry_changed_only_in_the_tree_is_kept_every_time(fork):
    fork.edit(
        "SM_60)" if fork.tree.is_standalone else "SM_60>",
        "SM_70)" if fork.tree.is_standalone else "SM_70>",
    )
    fork.edit("__nvvm_membar_gl", "__acme_membar")
    for change in (NEW_GATE, NEW_SM, NEW_SM):
        done = fork.sync(change)
        assert done.status == 0, done.err
        assert "kept __nvvm_atom_add_gen_d, changed only" in done.out
        assert (
            "kept __acme_membar, added" in done.out and "kept __nvvm_membar_gl, removed" in done.out
        )
    table = rows(fork.table)
    assert table["__nvvm_atom_add_gen_d"].features == "sm_70|sm_72|sm_75|sm_80"
    assert "__acme_membar" in table and "__nvvm_membar_gl" not in table


def test_an_entry_changed_on_both_sides_is_a_conflict(fork):
    fork.edit("  PTX60", "  PTX63")
    message = fork.refuses(f"{NEW_SM}\noverride: [{{match: __nvvm_fns, attributes: const}}]")
    assert re.match(rf"{fork.table}:[0-9]+:1: error: conflict: __nvvm_fns", message)
    assert fork.sync(NEW_GATE).status == 0


def test_without_a_record_the_base_is_the_release():
    table = write(f"tree/{DEF_PATH}", shipped_table(19).read_text())
    write("tree/llvm/CMakeLists.txt", "  set(LLVM_VERSION_MAJOR 19)")
    assert "import" not in nvptxgen("sync", "tree").out and len(snapshot("tree")) == 2
    write(table, table.read_text().replace("__nvvm_prmt", "__acme_prmt"))
    done = nvptxgen("sync", "tree", "--overlay", overlay(NEW_GATE))
    assert done.status == 0 and "nvptxgen import tree" in done.out
    assert rows(table)["__nvvm_fns"].features.startswith("ptx63|") and "__acme_prmt" in rows(table)


def test_removing_a_builtin(fork):
    entry, comment = fork.changed_lines("remove: __nvvm_prmt")
    assert "__nvvm_prmt" in entry and comment.startswith("+ ") and entry.endswith(comment[2:])
    assert re.search(
        r"cpp:46:1: .* first remove its uses", fork.refuses("remove: __nvvm_atom_add_gen_d")
    )


def test_an_entry_that_a_macro_makes_is_left_to_a_person(fork):
    message = fork.refuses(f"{NEW_GATE[:-1]}, {{match: __acme_tanh_f, gate: sm_75}}]")
    line = int(re.match(rf"{fork.table}:([0-9]+):", message)[1])
    assert "tanh" in "".join(fork.table.read_text().splitlines()[line - 4 : line])
    assert re.search(r"make it the same as: .*__acme_tanh_f.*SM_75", message)


def test_an_edit_that_reads_back_wrong_is_undone(fork):
    trap = (
        '#undef PTX63\n#define PTX63 "ptx63|ptx64|acme"\n'
        if fork.tree.is_standalone
        else 'let Features = "ptx60|ptx61|ptx63|ptx64" in {\n'
    )
    if fork.tree.is_standalone:
        fork.edit(
            "// Out of", f'{trap}#undef PTX60\n#define PTX60 "ptx60|ptx61|ptx63|ptx64"\n// Out of'
        )
        fork.edit("ACME_PAIR(tanh)", '#undef PTX63\n#define PTX63 "ptx63|ptx64"\nACME_PAIR(tanh)')
    else:
        (line,) = re.findall(r"(?s)  def __nvvm_fns.*?;\n", fork.table.read_text())
        fork.edit(line, f"{trap}{line}}}\n")
    assert "does not read back as meant" in fork.refuses(f"{NEW_GATE}\n{NEW_BUILTIN}")


def test_a_failure_halfway_leaves_the_tree_as_it_was(fork, monkeypatch):
    before, moves, replace = snapshot("tree"), [], Path.replace

    def third_move_fails(self, target):
        moves.append(target)
        if len(moves) == 3:
            raise OSError(28, "No space left on device", str(target))
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", third_move_fails)
    done = fork.sync(f"{NEW_GATE}\n{NEW_WMMA}")
    assert done.status == 2 and "No space left" in done.err
    assert snapshot("tree") == before


@pytest.mark.parametrize("where", ["table", "test"])
def test_a_hand_edit_in_a_region_is_never_overwritten(fork, where):
    fork.sync(NEW_BUILTIN)
    path = fork.table if where == "table" else next(Path("tree").rglob("builtins-nvptxgen.cu"))
    fork.edit("// nvptxgen end", "// mine\n// nvptxgen end", path)
    assert "was edited by hand" in fork.refuses(NEW_BUILTIN.replace("sm_70", "sm_75"))
    write(path, re.sub(r"checksum \w+", "checksum none", path.read_text()))
    assert fork.sync(NEW_BUILTIN).status == 0 and "// mine" not in path.read_text()


def test_line_ends_a_bom_and_other_encodings_are_kept(fork):
    start = b"\xef\xbb\xbf// caf\xe9\r\n"
    fork.table.write_bytes(start + fork.table.read_bytes().replace(b"\n", b"\r\n").rstrip())
    change = f"{NEW_SM}\n{NEW_GATE}\n{NEW_BUILTIN}"
    assert fork.sync(change).status == fork.sync(change, "--check").status == 0
    data = fork.table.read_bytes()
    assert data.startswith(start) and data.count(b"\n") == data.count(b"\r\n")


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_dry_run_prints_a_patch_that_git_takes(fork, spec, newline):
    adopt = ("--adopt", *fork.as_stock(spec))
    fork.table.write_bytes(fork.table.read_bytes().replace(b"\n", newline).rstrip())
    shutil.copytree("tree", "patched")
    change = f"{NEW_SM}\n{NEW_WMMA}"
    patch = fork.sync(change, "--dry-run", *adopt).out
    assert snapshot("tree") == snapshot("patched")
    Path("p.diff").write_bytes(patch.encode())
    done = execute(program("git"), "apply", "../p.diff", cwd="patched")
    assert done.status == 0, done.err
    fork.sync(change, *adopt)
    assert snapshot("tree") == snapshot("patched")


def test_a_folder_that_is_no_tree():
    done = nvptxgen("sync", ".")
    assert done.status == 2 and "not a clang source tree" in done.err
