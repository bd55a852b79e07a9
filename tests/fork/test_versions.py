"""A new SM or PTX version reaches every list of a tree, in each shape that the lists have had."""

import re
import shutil
from pathlib import Path

import pytest

from forks import TREES, stock_fork
from nvptxgen.fork.source import Conflict
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions import back_end, clang
from nvptxgen.fork.versions.plan import DRIVER_TEST, VersionPlan, driver_test, new_versions
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.selection import NO_ENTRIES
from nvptxgen.model.errors import UserError
from nvptxgen.model.targets import CudaRelease, Ptx
from support import ROOT, cuda_sdk, llvm_bin, nvptxgen, overlay, run_lit, snapshot, write

SM_110 = "targets: {sm: {sm_110: ptx90, sm_110a: ptx90}, ptx: 9.0}"
LISTS = TREES / "versions"


def versions(change, release=21, spec=None):
    folder = SpecFolder(spec)
    changed = [parse_document(f"format: 2\n{change}", "change.yaml")]
    ours, stock = (folder.model(release, each, NO_ENTRIES).release for each in (changed, ()))
    return new_versions(ours, stock, ())


def planned(change, release=21, files=None):
    """The edits of a tree that has only these files."""
    for name, text in (files or {}).items():
        write(f"tree/{name}", text)
    new = versions(change, release)
    return VersionPlan(Tree(Path("tree"), is_standalone=False), new, new.in_clang).edits(())


def edited(name, text, change, release=21):
    return planned(change, release, {name: text}).sources[0].text


def marked_lists(*, is_edited):
    """Each file of lists. A line marked `+` is there only after the edit, and `-` only before."""
    dropped = "-" if is_edited else "+"
    for path in filter(Path.is_file, LISTS.rglob("*")):
        lines = path.read_text().splitlines(keepends=True)
        kept = (line[1:] or "\n" for line in lines if line[0] != dropped)
        yield str(path.relative_to(LISTS)), "".join(kept)


def fork_with_lists():
    fork = stock_fork(21)
    for name, text in marked_lists(is_edited=False):
        write(f"tree/{name}", text)
    return fork


def sync(change, *options):
    return nvptxgen("sync", "tree", "--overlay", overlay(change), *options)


def test_sync_writes_every_list_once():
    fork_with_lists()
    assert sync(SM_110, "--check").status == 1
    done = sync(SM_110)
    assert done.status == 0, done.err
    assert "add CUDA 12.9, CUDA 13.0 to tree/clang/include/clang/Basic/Cuda.h" in done.out
    for name, text in marked_lists(is_edited=True):
        assert Path("tree", name).read_text() == text
    assert "--cuda-gpu-arch=sm_110a" in Path("tree", DRIVER_TEST).read_text()
    assert sync(SM_110, "--check").status == 0
    assert re.search(r"NVPTX.td:\d+: has ptx88, which the gates lack", done.out)


def test_a_new_name_is_told_what_only_the_old_one_has():
    fork_with_lists()
    text = "bool hasTcgen05() {\n  // 1013\n  switch (FullSmVersion) {\n  case 1013:\n}}\n"
    write("tree/llvm/lib/Target/NVPTX/NVPTXSubtarget.h", text)
    said = sync(SM_110).out
    assert re.search(r"the gates of \d+ builtins .* have sm_101a and not sm_110a", said)
    assert "NVPTXSubtarget.h:4: has predicates for sm_101a and none for sm_110a" in said
    assert "sm_101a" not in sync(SM_110).out


def test_a_list_of_an_unknown_shape_stops_every_write_until_it_is_edited_by_hand():
    fork_with_lists()
    names = write("tree/clang/lib/Basic/OffloadArch.cpp", 'Names[] = {{SM_101, "sm_101"}};\n')
    before = snapshot("tree")
    done = sync(SM_110)
    assert done.status == 1 and snapshot("tree") == before
    assert re.search(r"OffloadArch.cpp:1:.* by hand:\nSM\(110\),\nSM\(110a\),\n", done.err)
    write(names, 'Names[] = {{SM_110, "sm_110"}, {SM_110a, "sm_110a"}};\n')
    assert sync(SM_110).status == 0


@pytest.mark.quick
def test_line_ends_are_kept():
    before = {name: text.replace("\n", "\r\n") for name, text in marked_lists(is_edited=False)}
    for name, text in before.items():
        write(f"tree/{name}", "").write_bytes(text.encode())
    after = {str(each.path.relative_to("tree")): each.text for each in planned(SM_110).sources}
    for name, text in marked_lists(is_edited=True):
        assert after[name] == text.replace("\n", "\r\n")


@pytest.mark.quick
def test_a_fork_that_has_every_list_gets_no_file():
    assert planned(SM_110, files=dict(marked_lists(is_edited=True))).sources == []


@pytest.mark.quick
def test_a_file_that_the_checkout_lacks_is_named_with_its_lines():
    gaps = {gap.what: gap.cause for gap in planned(SM_110).unexamined}
    assert "CASE_CUDA_VERSION(129, 87);\nCASE_CUDA_VERSION(130, 90);" in gaps[clang.DRIVER]
    assert back_end.TARGET in gaps


RECORDS = """def SM86 : SubtargetFeature<"sm_86", "SmVersion", "86",
                            "Target SM 8.6">;
def PTX75 : SubtargetFeature<"ptx75", "PTXVersion", "75", "Use PTX version 7.5">;
"""
ONE_A_TARGET = """foreach sm = [89, 90] in
  def SM#sm: FeatureSM<""#sm, !mul(sm, 10)>;
def SM90a: FeatureSM<"90a", 901>;
foreach sm = [84, 85] in
  def PTX#sm: FeaturePTX<sm>;
"""
ARCH_CODES = """switch (GPU) {
case CudaArch::SM_90:
case CudaArch::SM_90a:
  return "900";
}
Builder.defineMacro("__CUDA_ARCH__", Code);
if (GPU == CudaArch::SM_90a)
  Builder.defineMacro("__CUDA_ARCH_FEAT_SM90_ALL", "1");
"""
FIRST_PTX = """unsigned getMinPTXVersionForSM(unsigned V) {
  switch (V) {
  case SM(88):
  case SMA(110):
    return 90;
  default:
    return 0;
  }
}
"""
OLD_DRIVER = """  case CudaVersion::CUDA_110:
    PtxFeature = "+ptx70";
    break;
"""
SM_100A = "targets: {sm: {sm_100: ptx86, sm_100a: ptx86}, ptx: 8.6}"
SM_107 = "targets: {sm: {sm_107: ptx94, sm_107a: ptx94}, ptx: 9.4}"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("release", "change", "name", "text", "expected"),
    [
        (
            15,
            "targets: {sm: {sm_89: ptx78}, ptx: 7.8}",
            back_end.TARGET,
            RECORDS,
            ('<"sm_89", "SmVersion", "89",\n', '"Target SM 8.9">', '"78", "Use PTX version 7.8">'),
        ),
        (
            19,
            SM_100A,
            back_end.TARGET,
            ONE_A_TARGET,
            ("[89, 90, 100]", 'def SM100a: FeatureSM<"100a", 1001>;', "[84, 85, 86]"),
        ),
        (
            19,
            SM_100A,
            clang.TARGET_INFO,
            ARCH_CODES,
            (
                'SM_100:\ncase CudaArch::SM_100a:\n  return "1000";\n}',
                'SM_100a)\n  Builder.defineMacro("__CUDA_ARCH_FEAT_SM100_ALL", "1");',
            ),
        ),
        (
            22,
            SM_107,
            back_end.SUBTARGET,
            FIRST_PTX,
            ("SM(107):\n  case SMA(107):\n    return 94;",),
        ),
        (
            12,
            "targets: {ptx: 7.2}",
            clang.DRIVER,
            OLD_DRIVER,
            ('CUDA_112:\n    PtxFeature = "+ptx72";', 'CUDA_111:\n    PtxFeature = "+ptx70";'),
        ),
        (
            18,
            "targets: {ptx: 6.2}",
            clang.DRIVER,
            "CASE_CUDA_VERSION(100, 63);\nCASE_CUDA_VERSION(92, 61);\nCASE_CUDA_VERSION(91, 61);\n",
            ("(100, 63)", "(92, 62)", "(91, 61)"),
        ),
    ],
)
def test_the_shapes_of_other_releases(release, change, name, text, expected):
    result = edited(name, text, change, release)
    assert [part for part in expected if part not in result] == []


@pytest.mark.quick
@pytest.mark.parametrize(
    ("change", "name", "text", "words"),
    [
        (
            "targets: {sm: {sm_100f: ptx88}, ptx: 8.8}",
            back_end.TARGET,
            ONE_A_TARGET,
            r"NVPTX.td:3:.* no 'f' target.*\ndef SM100f",
        ),
        (
            SM_100A,
            "clang/lib/CodeGen/CGOpenMPRuntimeGPU.cpp",
            "case A::SM_89:\n#ifdef ACME\ncase A::SM_95:\n#endif\n",
            r"GPU.cpp:3:.* under an #if.*\ncase OffloadArch::SM_100:",
        ),
        ("targets: {sm: {sm_100: ptx86}}", "clang/x", "", "sm_100 needs PTX 8.6.*'ptx: 8.6'"),
    ],
)
def test_what_cannot_be_written_is_refused(change, name, text, words):
    write("tree/clang/include/clang/Basic/BuiltinsNVPTX.def", "")
    with pytest.raises(Conflict) as caught:
        planned(change, 19, {name: text})
    assert re.search(words, str(caught.value))


@pytest.mark.quick
def test_a_version_that_no_cuda_release_has_is_left_to_later_ones():
    files = dict(marked_lists(is_edited=False))
    future = "targets: {sm: {sm_130: ptx99}, ptx: 9.9"
    edits = planned(future + "}", files=files)
    text = "".join(source.text for source in edits.sources)
    assert (
        "SM_130:\n    return CudaVersion::NEW;" in text
        and 'NEW:\n    PtxFeature = "+ptx99"' in text
    )
    assert "CASE_CUDA_VERSION(135, 87)" in text
    assert any("no CUDA release is known to have sm_130" in note for note in edits.notes)
    edits = planned(future + ", cuda: {14.0: 9.9}}", files=files)
    assert "CASE_CUDA_VERSION(140, 99)" in "".join(source.text for source in edits.sources)


@pytest.mark.quick
def test_a_misspelt_cuda_release_is_an_error():
    with pytest.raises(UserError, match="'13' is not a CUDA release"):
        versions("targets: {cuda: {13: 9.0}}")


@pytest.mark.quick
def test_a_spec_folder_with_no_cuda_releases_gets_the_packaged_ones():
    spec = shutil.copytree(ROOT / "tests/data/released/third/spec", Path("spec"))
    assert versions("", spec=spec).first_release(Ptx(90)) == CudaRelease(13, 0)


def test_the_cuda_releases_are_those_of_cccl():
    (header,) = Path(cuda_sdk().root).rglob("__cccl/ptx_isa.h")
    pairs = r"AT_LEAST\((\d+), (\d)\).*\n#\s*define __cccl_ptx_isa (\d+)0ULL"
    brought = {}
    for major, minor, ptx in re.findall(pairs, header.read_text()):
        brought[Ptx(int(ptx))] = CudaRelease(int(major), int(minor))
    new = versions("")
    shared = brought.keys() & set(new.release.grid.ptxs)
    assert len(shared) > 15
    assert {ptx: new.first_release(ptx) for ptx in shared} == {ptx: brought[ptx] for ptx in shared}


def test_the_driver_test_passes_only_on_a_clang_that_has_the_versions():
    change = "targets: {sm: {sm_100: ptx86, sm_120a: ptx87}, ptx: [8.6, 8.7]}"
    write("lit/driver.cu", driver_test(versions(change, 19)))
    for release, status in ((22, 0), (19, 1)):
        done = run_lit(Path("lit"), release, clang=str(llvm_bin(release) / "clang"))
        assert done.status == status, done.out
