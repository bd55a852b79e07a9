"""Small forks to work in: a standalone .def tree and a monorepo .td tree."""

import difflib
import functools
import re
import shutil
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from fingerprints import stock_text
from nvptxgen.emit.table.builtins import DEF_PATH, TD_PATH, table_files
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import load, packaged_spec
from nvptxgen.model.ctype import Prototype
from support import (
    ROOT,
    compile_with_llvm,
    execute,
    git,
    nvptxgen,
    overlay,
    rows,
    snapshot,
    succeed,
    write,
)

TREES = ROOT / "tests/data/trees"
NEW_GATE = "override: [{match: __nvvm_fns, gate: ptx63}]"
NEW_SM = "targets: {sm: {sm_80: ptx70}, ptx: 7.0}"
NEW_BUILTIN = "builtins: [{builtin: __nvvm_mul24_i, returns: s32, args: [s32, s32], needs: sm_70}]"
NEW_WMMA = """builtins:
  - builtin: __acme_mma_u4
    kind: wmma
    args: {d: out D of s32, a: in A of u4, b: in B of u4, c: in C of s32}
    immediates: {layout: [row.row, row.col, col.row, col.col], satf: [~, satfinite]}
    only: {layout: row.col}
    intrinsic: llvm.nvvm.wmma.m8n8k32.mma.{layout}.u4.{satf}
    variants: [{shape: m8n8k32, needs: [sm_75, ptx63]}]
  - builtin: __acme_ld_b
    kind: wmma
    args: {dst: out B of s8, src: const s32*, ldm: u32}
    immediates: {layout: [row, col]}
    intrinsic: llvm.nvvm.wmma.m16n16k16.load.b.{layout}.stride.s8
    enum: nvvm_wmma_m16n16k16_load_b_s8_{layout}_stride
    variants: [{shape: m16n16k16, needs: [sm_72, ptx63]}]
"""
STOCK = (
    "__nvvm_atom_add_gen_d",
    "__hmma_m16n16k16_ld_a",
    "__hmma_m16n16k16_st_c_f32",
    "__imma_m8n8k32_mma_s4",
)
"""The builtins that the small trees lower by hand."""
SMALL_RELEASES = {
    19: "{table: def, codegen: CGBuiltin.cpp}",
    20: "{codegen: CGBuiltin.cpp}",
    21: "{}",
}
_SMALL_RELEASE = """format: 1
style: {style}
remove: [{{unless: [__nvvm_(prmt|fns|shfl_up_i32|membar_gl), {stock}]}}]
override:
  - {{match: __nvvm_shfl_up_i32, gate: []}}
  - {{match: __nvvm_(prmt|fns|shfl_up_i32|membar_gl), clang-builtin: yes}}
defects:
  loose: {{match: __nvvm_shfl_up_i32, targets: unsupported, stage: back-end, symptom: x, why: it aborts}}
"""


@dataclass
class Fork:
    tree: Tree

    @property
    def table(self):
        return self.tree.table

    def sync(self, change="", *options):
        overlays = ("--overlay", "fork.yaml", "--overlay", overlay(change, "change.yaml"))
        return nvptxgen("sync", "tree", *overlays, *options)

    def changed_lines(self, change):
        before = self.table.read_text().splitlines()
        done = self.sync(change)
        assert done.status == 0, done.err
        lines = difflib.ndiff(before, self.table.read_text().splitlines())
        return [line for line in lines if line[0] in "+-"]

    def edit(self, old, new, path=None):
        text = (path or self.table).read_text()
        assert old in text
        write(path or self.table, text.replace(old, new))

    def refuses(self, change, *options):
        before = snapshot("tree")
        done = self.sync(change, *options)
        assert done.status == 1 and snapshot("tree") == before, done.out + done.err
        return done.err

    def lowered(self):
        """Build the tree's CodeGen and run it: what each builtin becomes, and whether by hand."""
        calls = ""
        for name, row in rows(self.table).items():
            kinds = (
                "1"
                if t.is_constant
                else "pq"[t.code == "d"]
                if t.is_pointer
                else "id"[t.code == "d"]
                for t in Prototype.parse(row.type).params
            )
            calls += f'CALL({name}, "{"".join(kinds)}")\n'
        write("generated/Calls.inc", calls)
        # The standalone tree is LLVM 9, whose spelling of the API the installed headers lack.
        for path in Path("tree").rglob("NVPTXBuiltinLowering.inc"):
            text = re.sub(r"unsigned A\(", "llvm::Align A(", path.read_text())
            text = re.sub(r"(Ptr|\(P\)), Bytes\)", r"\1, llvm::Align(Bytes))", text)
            text = re.sub(r"(V|New), Ordering,", r"\1, {}, Ordering,", text)
            write(f"generated/{path.name}", text.replace("CGF.getNatural", "CGF.CGM.getNatural"))
        source = write("generated/CodeGen.cpp", self.tree.codegen.read_text())
        flags = ("-Igenerated", f"-I{ROOT / 'templates/plugin'}", f'-DCODEGEN="{source.name}"')
        text = succeed(
            compile_with_llvm(ROOT / "tests/data/lower_each.cpp", *flags, "-Wno-deprecated")
        )
        parts = (part.split("\n", 1) for part in text.split("=== ")[1:])
        return {
            name: "hand " * ("@hand" in ir) + re.search(r"llvm\.[\w.]+|atomicrmw \w+", ir)[0]
            for name, ir in parts
        }

    def as_stock(self, spec):
        """Have a spec folder know this tree's code as its release's own."""
        write(spec.path / f"stock/{self.tree.release()}.txt", stock_text([self.tree]))
        return ("--spec", spec.path)


_IMPORTED = {}


def imported_fork(kind):
    """Many tests start from the same files, so they are made once."""
    if kind not in _IMPORTED:
        _import_fork(kind)
        made = snapshot(".").items()
        _IMPORTED[kind] = {n: data for n, data in made if n.startswith(("tree/", "fork.yaml"))}
    for name, data in _IMPORTED[kind].items():
        write(name, "").write_bytes(data)
    return Fork(Tree.at(Path("tree")))


def _import_fork(kind):
    shutil.copytree(TREES / kind, "tree")
    if kind == "monorepo":
        shutil.copytree(TREES / "standalone/lib", "tree/clang/lib", dirs_exist_ok=True)
        old = Path("tree/clang/lib/CodeGen/CGBuiltin.cpp")
        write(old.parent / "TargetBuiltins/NVPTX.cpp", old.read_text())
        write(old, "")
        rows(f"tree/{TD_PATH}")
    assert nvptxgen("import", "tree", "-o", "fork.yaml").status == 0


@functools.cache
def stock_tables(release):
    return table_files(load(llvm=release), "")


def take_upstream(release, *, with_code=False, spec=None):
    """Put a release's whole table in the tree, and small stand-ins for its other files."""
    model = load(spec, release)
    path = TD_PATH if model.release.style.tablegen else DEF_PATH
    for old in Path("tree").rglob("BuiltinsNVPTX.*"):
        old.unlink()
    table = table_files(model, "")[path]
    rows(write(f"tree/{path}", re.sub(r"// Generated by.*\n", "", table)))
    write("tree/cmake/Modules/LLVMVersion.cmake", f"set(LLVM_VERSION_MAJOR {release})\n")
    sema = "clang/lib/Sema/SemaNVPTX.cpp"
    write(f"tree/{sema}", (TREES / "monorepo" / sema).read_text())
    if with_code:
        Path("tree/clang/lib/CodeGen/TargetBuiltins/NVPTX.cpp").unlink(missing_ok=True)
        write("tree/clang/lib/CodeGen/CGBuiltin.cpp", "// Other targets.\n")
        code = (TREES / "standalone/lib/CodeGen/CGBuiltin.cpp").read_text()
        write(f"tree/clang/lib/CodeGen/{model.release.style.codegen}", code)


def stock_fork(release, *, with_code=False):
    take_upstream(release, with_code=with_code)
    return Fork(Tree.at(Path("tree")))


def small_spec():
    """A spec of a few builtins, all of which the small trees lower. It keeps each command quick."""
    spec = shutil.copytree(packaged_spec(), Path("spec"))
    kept = ("arithmetic", "atomics", "barriers", "warp", "wmma", "targets", "types")
    for path in [*spec.glob("*.yaml"), *spec.glob("releases/*.yaml")]:
        if path.stem not in kept:
            path.unlink()
    shutil.rmtree(spec / "intrinsics")
    shutil.rmtree(spec / "releases/intrinsics")
    for release, style in SMALL_RELEASES.items():
        write(
            spec / f"releases/{release}.yaml",
            _SMALL_RELEASE.format(style=style, stock=", ".join(STOCK)),
        )
    return spec.absolute()


def small_tree(release):
    """A tree that holds a small spec as `spec`, less the headers that only the whole spec fits."""
    spec = small_spec()
    shutil.rmtree(spec / "headers")
    take_upstream(release, with_code=True, spec=spec)
    spec.rename("tree/spec")


def tree(root="tree"):
    return Tree.at(Path(root))


def in_tree(*arguments):
    with chdir("tree"):
        return nvptxgen(*arguments)


def commit(folder="tree"):
    git("-C", folder, "add", "--all")
    git("-C", folder, "commit", "--allow-empty", "-m", "Work")


def merge_upstream(side="theirs"):
    """Merge the repository that the tree is a clone of. A file that upstream has deleted goes."""
    commit()
    identity = ("-c", "user.name=t", "-c", "user.email=t@t.invalid")
    execute("git", *identity, "-C", "tree", "pull", "--no-rebase", "--no-edit", f"-X{side}")
    if unmerged := git("-C", "tree", "diff", "--name-only", "--diff-filter=U").split():
        git("-C", "tree", "rm", *unmerged)
        commit()
    git("-C", "tree", "merge-base", "--is-ancestor", "FETCH_HEAD", "HEAD")


def merge(revision):
    """Merge a revision into the tree, and give the files that are left in conflict."""
    identity = ("-c", "user.name=t", "-c", "user.email=t@t.invalid")
    done = execute("git", *identity, "-C", "tree", "merge", "--no-edit", revision)
    unmerged = git("-C", "tree", "diff", "--name-only", "--diff-filter=U").split()
    assert bool(done.status) == bool(unmerged), done.out + done.err
    return unmerged


def settle_by_taking(side, name):
    """Keep `ours`, `theirs` or the `union` of each conflict in a file, as an editor would."""
    path = Path("tree", name)
    stages = re.findall(r" ([123])\t", git("-C", "tree", "ls-files", "--unmerged", name))
    if {"ours": "2", "theirs": "3"}.get(side, "3") not in stages:
        path.unlink(missing_ok=True)
    elif "2" in stages:
        kept = {"ours": r"\1", "theirs": r"\2", "union": r"\1\2"}[side]
        conflict = r"(?ms)^<{7} [^\n]*\n(.*?)^={7}\n(.*?)^>{7} [^\n]*\n"
        write(path, re.sub(conflict, kept, path.read_text()))
