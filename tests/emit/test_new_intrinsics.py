"""`new-intrinsic`: the records, instructions, tests and docs that LLVM gets, read by TableGen."""

import json
import re
from pathlib import Path

import pytest

from forks import in_tree, stock_fork
from nvptxgen import load
from nvptxgen.emit.back_end import INSTRUCTIONS, RECORDS, USAGES, files
from nvptxgen.emit.back_end.idioms import Idioms
from nvptxgen.model.new_intrinsic import new_intrinsics
from nvptxgen.toolchain.tablegen import ROOT as INTRINSICS
from support import ROOT, llvm_bin, llvm_file, nvptxgen, overlay, snapshot, succeed, tools, write

AS_ASM = (ROOT / "tests/data/instructions.yaml").read_text()
AS_INTRINSICS = AS_ASM.replace("lower: {as: asm}, operands", "new-intrinsic: yes, operands")
USAGE = "Title\n=====\n\nText.\n\nOther Intrinsics\n----------------\n\nMore.\n"


def tablegen(*arguments, **options):
    include = llvm_file(22, f"include/{INTRINSICS}").parents[2]
    return succeed(tools().tablegen("llvm-tblgen"), *arguments, f"-I{include}", **options)


def stock_records():
    return llvm_file(22, "include/llvm/IR/IntrinsicsNVVM.td").read_text()


def records(nvvm):
    """Each intrinsic's types, its properties, and whether it has the default attributes."""
    write("own/llvm/IR/IntrinsicsNVVM.td", nvvm)
    text = llvm_file(22, f"include/{INTRINSICS}").read_text()
    text = re.sub(r'include "llvm/IR/Intrinsics(?!NVVM)\w+\.td"', "", text)
    dump = json.loads(tablegen("--dump-json", "-Iown", "-", input=text))

    def spelt(item):
        record = dump[item["def"]]
        if "Sig" in record:
            return tuple(record["Sig"])
        numbers = [record.get(key) for key in ("ArgNo", "Lower", "Upper")]
        return (record["!superclasses"][-1], *numbers) if record["!anonymous"] else item["def"]

    return {
        name: (
            [list(map(spelt, dump[name][side])) for side in ("RetTypes", "ParamTypes")],
            set(map(spelt, dump[name]["IntrProperties"])),
            not dump[name]["DisableDefaultAttributes"],
        )
        for name in dump["!instanceof"]["Intrinsic"]
        if name.startswith("int_nvvm_")
    }


def test_records_for_llvms_own_intrinsics_are_llvms_own(model):
    """Whole families are written again from their instructions. Some of LLVM's promise less."""
    families = ("arithmetic", "conversions", "fma", "minmax", "warp", "barriers")
    names = {
        builtin.variants[0].intrinsic: builtin.name
        for builtin in model.builtins
        if builtin.family in families and builtin.is_direct and len(builtin.variants) == 1
        if not builtin.variants[0].meaning.lines and not builtin.variants[0].overload
        if all(defect.stage.is_plain for defect in builtin.variants[0].defects)
        if builtin.variants[0].opcode and all(t.size < 16 for t in builtin.prototype.types)
    }
    rules = [
        f"  - {{match: {name}, new-intrinsic: yes, intrinsic: {intrinsic}}}\n"
        for intrinsic, name in names.items()
    ]
    again = new_intrinsics(load(overlays=[overlay(f"override:\n{''.join(rules)}")]).builtins)
    ours, theirs = (
        records(files.records_text(again, Idioms(has_nvvm_builtin=False))),
        records(stock_records()),
    )
    assert len(ours) == len(names)
    assert [name for name in ours if ours[name][0] != theirs[name][0]] == []
    different = [name for name in ours if ours[name] != theirs[name]]
    print(f"{len(ours) - len(different)} of {len(ours)} are equal")
    assert len(ours) - len(different) >= 200
    # What would let LLVM delete, merge or move a call must never be more than LLVM's own says.
    for name in different:
        gained, lost = ours[name][1] - theirs[name][1], theirs[name][1] - ours[name][1]
        assert gained <= {"IntrSpeculatable", "Commutative", "IntrNoCallback", *UNSEEN}, name
        assert "IntrConvergent" not in lost, name


UNSEEN = ("IntrInaccessibleMemOnly", "IntrConvergent")


@pytest.mark.quick
def test_memory_properties_follow_from_the_instruction():
    model = load(overlays=[write("new.yaml", AS_INTRINSICS)])
    found = {each.entry.name: set(each.properties) for each in new_intrinsics(model.builtins)}
    assert {"IntrNoMem", "Range<ArgIndex<3>, 0, 256>"} <= found["__nvvm_lop3"]
    assert {"IntrReadMem", "IntrArgMemOnly"} <= found["__acme_load_four"]
    assert {"IntrWriteMem", "IntrArgMemOnly"} <= found["__acme_store_pair"]
    assert found["__acme_load_acquire"] == {"IntrNoCallback", "NoCapture<ArgIndex<0>>"}
    assert found["__nvvm_red_async_add"] == {"IntrNoCallback"}
    assert "IntrConvergent" in found["__acme_transpose"]
    assert "IntrInaccessibleMemOnly" in found["__acme_clock_hi"]
    assert model.table() == load(overlays=[write("asm.yaml", AS_ASM)]).table()


@pytest.fixture
def tree():
    stock_fork(22, with_code=True)
    write(f"tree/{RECORDS}", stock_records())
    write(f"tree/{INSTRUCTIONS}", (ROOT / "tests/data/back-end.td").read_text())
    write(f"tree/{USAGES[0]}", USAGE)
    write("new.yaml", AS_INTRINSICS)


def sync(*options):
    return in_tree("sync", "--overlay=../new.yaml", "--llvm-bin", llvm_bin(22), *options)


def test_sync_writes_what_tablegen_takes_and_takes_it_away_again(tree):
    before = snapshot("tree/llvm")
    done = sync()
    assert done.status == 0 and "define llvm.nvvm.lop3" in done.out, done.err
    assert sync("--check").status == 0

    instructions = ("-Itree/llvm/include", f"tree/{INSTRUCTIONS}")
    matcher = tablegen("-gen-dag-isel", *instructions)
    assert "NVPTX::INT_NVVM_ACME_WGMMA" in matcher and "hasArchAccelFeatures" in matcher
    assert re.search(r"getSmVersion\(\) >= 50.*43|43.*getSmVersion\(\) >= 50", matcher)
    assert "ld.shared.v4.f32 {" in tablegen("-gen-asm-writer", *instructions)
    lowering = next(Path("tree").rglob("*Lowering.inc")).read_text()
    assert "nvvm_acme_load_four" in lowering and "BI__nvvm_lop3" not in lowering
    records = Path(f"tree/{RECORDS}").read_text()
    assert "def int_nvvm_lop3 : NVVMBuiltin,\n    NVVMPureIntrinsic<" in records
    assert 'def int_nvvm_acme_transpose : ClangBuiltin<"__acme_transpose">,' in records
    (test,) = Path("tree/llvm/test").rglob("*ptx43-sm_50.ll")
    assert "@llvm.nvvm.lop3(i32 %a, i32 %b, i32 %c, i32 255)" in test.read_text()
    usage = Path(f"tree/{USAGES[0]}").read_text()
    assert usage.index("declare i32 @llvm.nvvm.lop3(") < usage.index("\n\nOther Intrinsics")

    write("new.yaml", AS_ASM)
    assert sync().status == 0
    assert snapshot("tree/llvm") == before
    assert '"lop3.b32 $result' in next(Path("tree").rglob("*Lowering.inc")).read_text()


def test_a_tree_with_no_manual_is_told_so(tree):
    Path(f"tree/{USAGES[0]}").unlink()
    done = sync()
    assert done.status == 0 and f"this tree has no {USAGES[0]}" in done.out + done.err


def test_sync_refuses_a_name_that_llvm_has(tree):
    write("new.yaml", AS_INTRINSICS.replace("__acme_transpose", "__nvvm_prmt_rc8"))
    before = snapshot("tree")
    done = sync()
    assert done.status == 1 and "already has llvm.nvvm.prmt.rc8" in done.err
    assert snapshot("tree") == before


def test_an_older_tree_and_the_plugin_say_to_use_asm():
    stock_fork(19, with_code=True)
    write("new.yaml", AS_INTRINSICS)
    options = ("--overlay=new.yaml", "--llvm-bin", llvm_bin(22))
    for done in (sync(), nvptxgen("plugin", "-o", "new.so", *options)):
        assert done.status == 2 and re.search(r"new\.yaml:\d+.*'lower: {as: asm}'", done.err)


@pytest.mark.quick
def test_what_the_back_end_has_no_register_for_says_to_use_asm():
    text = (ROOT / "tests/data/only-asm.yaml").read_text()
    done = nvptxgen(
        "list", "--overlay", write("x.yaml", text.replace("lower: {as: asm}", "new-intrinsic: yes"))
    )
    assert done.status == 2 and "use 'lower: {as: asm}'" in done.err
