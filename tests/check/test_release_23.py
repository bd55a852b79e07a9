"""LLVM 23 is packaged without its TableGen files, so its library is what the spec is held against."""

import re

from nvptxgen import load
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.selection import Selection
from nvptxgen.model.release import NVVM_PREFIX
from support import llvm_bin, need, nvptxgen


def test_the_spec_has_the_intrinsics_of_the_library_and_no_others():
    library = need(next(llvm_bin(23).parent.glob("lib/libLLVM.so.23*"), None), "LLVM 23's library")
    data = library.read_bytes()
    # The names of a target's intrinsics are one run of strings, in a table of all targets'.
    table = max(re.findall(rb"llvm\.nvvm\.(?:[\w.]+\0llvm\.nvvm\.)*[\w.]+\0", data), key=len)
    theirs = set(table.decode().split("\0")[:-1])
    model = load(llvm=23)
    called = {variant.intrinsic or "" for entry in model.entries for variant in entry.variants}
    ours = {name for name in called if name.startswith(NVVM_PREFIX)}
    assert ours <= theirs and theirs - ours <= model.library().unmodelled.keys()


def test_one_of_each_new_kind_passes_the_llvm_suite():
    names = ("*e2m1x2_to_bf16x2_rn_scale*", "*ff_to_s2f6x2_rn_sat*", "*movmatrix*", "*sreg_pm4")
    names += ("__nvvm_st_async_(i128|sys_i8)", "*tcgen05_ld_red_16x32bx2_x2_*", "*k64*mxf4nvf4_4x*")
    done = nvptxgen("check", "--suite=llvm", "--format=json", "--llvm-bin", llvm_bin(23), *names)
    assert (done.status, done.json["failures"], len(done.json["checked"])) == (0, [], 9)


def test_the_shipped_overlays_load_together():
    folder, both = SpecFolder(), ["__nvvm_st_async_i32", "__nvvm_st_async_b32"]
    overlays = list(map(folder.overlay, ["hopper", "blackwell", "mma-sync", "isa"]))
    model = folder.model(23, overlays, Selection(both))
    assert set(both) <= {each.name for each in model.builtins}
