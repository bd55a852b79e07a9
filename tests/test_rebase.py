"""A fork's life: upstream moves, builtins are backported, and no hand-written line is ever lost."""

import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from fingerprints import stock_text
from forks import stock_fork, take_upstream
from nvptxgen import load
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import packaged_spec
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


def in_tree(*arguments):
    with chdir("tree"):
        return nvptxgen(*arguments)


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


FEW = "__nvvm_(prmt|fns|shfl_up_i32|atom_add_gen_d|membar_gl)"


class Life(RuleBasedStateMachine):
    """A small spec keeps each step quick. What a move of upstream overwrites is not nvptxgen's loss."""

    releases = (19, 20, 21)

    @initialize()
    def start(self):
        self.folder, self.count, self.release = tempfile.TemporaryDirectory(), 0, 19
        self.written, self.place = set(), chdir(self.folder.name)
        self.place.__enter__()
        spec = shutil.copytree(packaged_spec(), Path("spec"))
        kept = ("arithmetic", "atomics", "barriers", "warp", "wmma", "targets", "types")
        for path in [*spec.glob("*.yaml"), *spec.glob("releases/*.yaml")]:
            if path.stem not in kept:
                path.unlink()
        shutil.rmtree(spec / "intrinsics")
        styles = ("{table: def, codegen: CGBuiltin.cpp}", "{codegen: CGBuiltin.cpp}", "{}")
        for release, style in zip(self.releases, styles, strict=True):
            write(spec / f"releases/{release}.yaml", RELEASE.format(style=style, few=FEW))
        self.spec = spec.absolute()
        take_upstream(19, with_code=True, spec=self.spec)
        for release in self.releases:
            write(spec / f"stock/{release}.txt", stock_text([Tree.at(Path("tree"))]))
        write(
            "tree/nvptxgen.toml",
            'spec = "../spec"\noverlays = ["fork.yaml", "mine.yaml", "fixes.yaml"]\n',
        )
        for name in ("fork", "mine", "fixes"):
            overlay("", f"tree/{name}.yaml")
        self.run("import", ".", "-o", "fork.yaml", "--force")

    def teardown(self):
        if hasattr(self, "place"):
            self.place.__exit__()
            self.folder.cleanup()

    def run(self, *arguments):
        done = in_tree(*arguments)
        assert done.status in (0, 1, 2)
        return done

    def append(self, path, line):
        self.count += 1
        line = line.replace("@", f"mine{self.count}")
        text = Path(path).read_text() if Path(path).exists() else ""
        head, undef, tail = text.partition("#undef BUILTIN")
        write(path, f"{head}{line}\n{undef}{tail}")
        self.written.add(f"mine{self.count}")

    @rule(where=st.sampled_from(["table", "codegen", "sema"]))
    def comment_by_hand(self, where):
        self.append(getattr(Tree.at(Path("tree")), where), "// @ was here")

    @rule()
    def builtin_by_hand(self):
        table = Tree.at(Path("tree")).table
        forms = {".def": 'BUILTIN(__@, "i", "")', ".td": 'def __@ : NVPTXBuiltin<"int()">;'}
        self.append(table, forms[table.suffix])

    @rule()
    def copy_a_generated_file(self):
        for path in list(Path("tree").rglob("builtins-*.cu"))[:1]:
            self.append(shutil.copy(path, path.with_stem(f"copy{self.count}")), "// @")

    @rule(gate=st.sampled_from(["ptx63", "sm_70", "[sm_30..sm_62]"]), adds=st.booleans())
    def edit_the_overlay(self, gate, adds):
        path = Path("tree/mine.yaml")
        comments = re.findall(r"(?m)^#.*\n", path.read_text())
        text = f"override: [{{match: __nvvm_fns, gate: {gate}}}]\n"
        text += f"builtins: [{{builtin: {MINE}, returns: s16, args: [s16, s16]}}]\n" * adds
        self.append(overlay(text + "".join(comments), path), "# @")

    @rule(options=st.sampled_from([(), ("--adopt",)]))
    def sync(self, options):
        if self.run("sync", *options).status == 0:
            assert self.run("sync", "--check").status == 0

    @rule()
    def import_(self):
        self.run("import", ".", "-o", "fork.yaml", "--force")

    @rule()
    def fix(self):
        self.run("fix", "-o", "fixes.yaml", "--force")

    @rule(folder=st.sampled_from([".", "generated"]))
    def generate(self, folder):
        self.run("generate", "-o", folder)

    @precondition(lambda self: self.release < self.releases[-1])
    @rule()
    def move_upstream(self):
        tree, self.release = Tree.at(Path("tree")), self.release + 1
        text = "".join(path.read_text() for path in (tree.table, tree.codegen, tree.sema))
        self.written -= set(re.findall(r"mine\d+", text))
        take_upstream(self.release, with_code=True, spec=self.spec)
        before = snapshot("tree")
        if self.run("rebase").status == 0:
            assert self.run("sync", "--check").status == 0
        else:
            assert snapshot("tree") == before

    @invariant()
    def nothing_is_lost(self):
        files = {n: d for n, d in snapshot("tree").items() if not n.endswith(("lock", "fork.yaml"))}
        assert self.written <= set(re.findall(r"mine\d+", b"".join(files.values()).decode()))


RELEASE = """format: 1
style: {style}
remove: [{{unless: [{few}, __hmma_m16n16k16_(ld_a|st_c_f32), __imma_m8n8k32_mma_s4]}}]
override: [{{match: __nvvm_shfl_up_i32, gate: []}}]
defects:
  loose: {{match: __nvvm_shfl_up_i32, targets: unsupported, stage: back-end, symptom: x, why: it aborts}}
"""
TestLife = Life.TestCase
TestLife.settings = settings(max_examples=12, stateful_step_count=14)
