"""Upstream moves, and builtins are backported."""

import re
import shutil
from pathlib import Path

import pytest

from fingerprints import stock_text
from forks import in_tree, stock_fork, take_upstream
from nvptxgen import load
from support import llvm_file, nvptxgen, overlay, rows, snapshot, tools, write

MINE = "__nvvm_mulhi_s"
FORK = f"""# Our changes.
llvm: 19
builtins:
  - {{builtin: {MINE}, returns: s16, args: [s16, s16], ptx: mul.hi.s16, needs: [sm_75, ptx63]}}
override:
  - {{match: __nvvm_fns, gate: [sm_30, ptx60]}}
"""


def fork_of_19(text=FORK, *options):
    fork = stock_fork(19, with_code=True)
    overlay(text, "tree/fork.yaml")
    write("tree/nvptxgen.toml", 'llvm = 19\noverlays = ["fork.yaml"]\n')
    done = nvptxgen("sync", "tree", *options)
    assert done.status == 0, done.err
    return fork


@pytest.mark.parametrize("release", [20, 22])
def test_a_fork_follows_upstream(release):
    fork = fork_of_19()
    take_upstream(release, with_code=True)
    before = snapshot("tree")
    for options in ((), ("--check",)):
        done = in_tree("sync", *options)
        assert done.status == 1 and "run 'nvptxgen rebase'" in done.err
    assert f"+def {MINE}" in in_tree("rebase", "--dry-run").out and snapshot("tree") == before
    done = in_tree("rebase")
    assert done.status == in_tree("sync", "--check").status == 0, done.err
    table = rows(fork.table)
    assert MINE in table and table["__nvvm_fns"].features.startswith("(sm_30|")
    (lowering,) = Path("tree").rglob("NVPTXBuiltinLowering.inc")
    assert lowering.parent == fork.tree.codegen.parent and MINE in lowering.read_text()
    assert lowering.name in fork.tree.codegen.read_text()
    assert MINE in next(Path("tree").rglob("builtins-nvptxgen.cu")).read_text()
    assert Path("tree/fork.yaml").read_text().endswith(FORK.replace("19", str(release)))
    assert f"llvm = {release}" in Path("tree/nvptxgen.toml").read_text()
    assert "nothing to rebase" in in_tree("rebase").out


def test_an_adopted_tree_is_adopted_again(spec):
    for release in (21, 19):
        write(
            spec.path / f"stock/{release}.txt",
            stock_text([stock_fork(release, with_code=True).tree]),
        )
        shutil.rmtree("tree")
    fork = fork_of_19(FORK, "--adopt", "--spec", spec.path)
    take_upstream(21, with_code=True)
    done = in_tree("rebase", "--spec", spec.path)
    assert done.status == 0 and "deleted: clang/lib/CodeGen/NVPTXBuiltinLowering.inc" in done.out
    assert "NVPTX::BI" not in fork.tree.codegen.read_text()


def test_what_upstream_has_done_meanwhile_is_reported_and_no_line_is_deleted():
    text = """llvm: 19
take: [{llvm: 22, match: __nvvm_atom_cas_gen_us}]
builtins: [{builtin: __nvvm_read_ptx_sreg_warpsize, returns: s32}]
remove: __nvvm_bitcast_*
fixed: rz-becomes-rn
override: [{match: __nvvm_f2tf32_rna, returns: int32_t}]
"""
    fork = fork_of_19(text)
    take_upstream(20, with_code=True)
    done = in_tree("rebase")
    assert done.status == in_tree("sync", "--check").status == 0, done.err
    drops = " ".join(re.findall("fork.yaml can drop .*", done.out))
    assert all(word in drops for word in ("cas_gen_us", "warpsize", "bitcast", "rz-bec", "f2tf32"))
    assert text.partition("\n")[2] in Path("tree/fork.yaml").read_text()
    assert set(rows(fork.table).values()) == set(load(llvm=20).table())


def test_a_superseded_fix_no_longer_applies():
    fork = fork_of_19("")
    assert in_tree("fix", "__nvvm_bar_sync", "--breaking", "-o", "fork.yaml", "--force").status == 0
    assert in_tree("sync").status == 0 and rows(fork.table)["__nvvm_bar_sync"].type == "vIi"
    take_upstream(21, with_code=True)
    done = in_tree("rebase")
    assert done.status == 0 and "mended the defect: variable-barrier" in done.out, done.err
    assert rows(fork.table)["__nvvm_bar_sync"].type == "vi"
    assert not list(Path("tree").rglob("NVPTXBuiltinChecks.inc"))


@pytest.mark.parametrize(
    ("text", "upstream"),
    [
        (
            "builtins: [{builtin: __nvvm_pm_event_mask, args: [u64], kind: custom}]",
            r"NVPTX\.td:\d+",
        ),
        ("override: [{match: __nvvm_f2tf32_rna, returns: f32, kind: custom}]", r"NVPTX\.td:\d+"),
        ("override: [{match: __nvvm_bitcast_f2i, attributes: const}]", r"19\.yaml:\d+"),
    ],
)
def test_a_collision_names_both_places_and_nothing_is_written(text, upstream):
    fork_of_19(text)
    take_upstream(21, with_code=True)
    before = snapshot("tree")
    done = in_tree("rebase")
    assert done.status == 1 and snapshot("tree") == before
    assert re.match(rf"fork.yaml:2:\d+: error: collision: .*{upstream}", done.err), done.err


def test_rebase_does_not_leave_an_overlay_behind():
    fork_of_19()
    take_upstream(20, with_code=True)
    Path("tree/nvptxgen.toml").unlink()
    done = in_tree("rebase")
    assert done.status == 1 and "described by fork.yaml" in done.err


def test_an_unresolved_merge_is_named():
    fork = fork_of_19()
    fork.edit("// nvptxgen begin", "<<<<<<< ours\n// nvptxgen begin")
    assert re.search(r"def:\d+:1: error: a merge conflict", in_tree("sync").err)


def test_a_backport_has_its_gate_cut_to_this_releases_targets():
    fork = fork_of_19("take: [{llvm: 22, match: [__nvvm_atom_cas_gen_*, __nvvm_f2f16_rn]}]")
    table = rows(fork.table)
    assert (
        table["__nvvm_atom_cas_gen_us"].features
        == "sm_70|sm_72|sm_75|sm_80|sm_86|sm_87|sm_89|sm_90|sm_90a"
    )
    assert "__nvvm_atom_cas_gen_us" in next(Path("tree").rglob("*Lowering.inc")).read_text()
    source = llvm_file(19, "include/llvm/IR/IntrinsicsNVVM.td")
    write("tree/llvm/include/llvm/IR/IntrinsicsNVVM.td", source.read_text())
    done = nvptxgen("sync", "tree", "--llvm-bin", tools(19).llvm_bin)
    assert done.status == 2 and "llvm.nvvm.f2f16.rn, which is not an intrinsic" in done.err
    assert done.err.startswith("tree/fork.yaml:2:")


@pytest.mark.xdist_group("plugin")
def test_a_backport_works_in_the_older_clang():
    taken = overlay("take: [{llvm: 22, match: __nvvm_atom_cas_gen_us}]")
    options = ("--suite=plugin", "--llvm-bin", tools(19).llvm_bin, "--overlay", taken)
    done = nvptxgen("check", "__nvvm_atom_cas_gen_us", *options)
    assert done.status == 0, done.out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{llvm: 99, match: x}", "unknown release '99'"),
        ("{llvm: 22, match: __nvvm_redux_sync_fmin}", "has no target"),
    ],
)
def test_a_bad_backport(text, cause):
    done = nvptxgen("list", "--llvm=19", "--overlay", overlay(f"take: [{text}]"))
    assert done.status == 2 and done.err.startswith("overlay.yaml:2:") and cause in done.err
