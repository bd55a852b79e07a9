"""A plugin gives a stock clang the corrections of an overlay, such as the one that `fix` writes."""

import pytest

from plugins import DEVICE, build
from support import cuda_sdk, execute, llvm_bin, llvm_file, nvptxgen, overlay, succeed, write

pytestmark = pytest.mark.xdist_group("plugin")

ONE_LANE_KEEPS = """D void f(int *out, const int *tile) {
  int fragment[8];
  __hmma_m16n16k16_ld_a(fragment, tile, 16, 0);
  if (__nvvm_read_ptx_sreg_laneid() == 5)
    *out = fragment[0];
}"""
THROUGH_MMA_H = """#include <mma.h>
using namespace nvcuda::wmma;
extern "C" __global__ void first(const float *tile, float *out) {
  fragment<accumulator, 16, 16, 16, float> c;
  load_matrix_sync(c, tile, 16, mem_row_major);
  if (threadIdx.x == 0)
    *out = c.x[0];
}"""
ROWS = """remove: [__nvvm_prmt]
override:
  - {match: __nvvm_fns, gate: sm_90}
  - {match: __nvvm_bar_warp_sync, gate: []}
  - {match: __nvvm_reflect, attributes: nothrow}
"""


@pytest.fixture(autouse=True)
def _clang_headers():
    llvm_file(22, "include/clang/Frontend/FrontendPluginRegistry.h")


def compiled(body, *, has_plugin, release=22, target=("sm_80", "ptx70"), action="-S"):
    flags = ("-O2", "-target-cpu", target[0], "-target-feature", f"+{target[1]}", action)
    plugin = ("-load", "./new.so") if has_plugin else ()
    source = f'#define D extern "C" __attribute__((device))\n{body}'
    clang = llvm_bin(release) / "clang"
    return execute(clang, *DEVICE, *flags, *plugin, "-o", "-", "-", input=source)


def loads_before_branching(ptx):
    return ptx.index("wmma.load") < ptx.index(" bra ")


def test_the_overlay_of_fix_keeps_a_load_and_a_read_in_place():
    patterns = ("__hmma_m16n16k16_ld_a", "__nvvm_read_ptx_sreg_smid")
    fixed = nvptxgen("fix", *patterns, "--llvm-bin", llvm_bin(22), "-o", "fixes.yaml")
    assert fixed.status == 0, fixed.err
    done = build(22, "--overlay", "fixes.yaml")
    assert done.status == 0 and "intrinsics convergent" in done.out, done.out + done.err
    write("k.cu", THROUGH_MMA_H)
    driver = ("--cuda-device-only", "--cuda-gpu-arch=sm_80", f"--cuda-path={cuda_sdk().root}")
    two_reads = "D int f() { return __nvvm_read_ptx_sreg_smid() - __nvvm_read_ptx_sreg_smid(); }"
    for has_plugin in (False, True):
        assert (
            loads_before_branching(compiled(ONE_LANE_KEEPS, has_plugin=has_plugin).out)
            == has_plugin
        )
        assert compiled(two_reads, has_plugin=has_plugin).out.count("%smid") == (
            2 if has_plugin else 0
        )
        plugin = ["-fplugin=./new.so"] if has_plugin else []
        ptx = succeed(llvm_bin(22) / "clang", *driver, *plugin, "-O2", "-S", "k.cu", "-o", "-")
        assert loads_before_branching(ptx) == has_plugin


@pytest.mark.parametrize("release", [19, 22])
def test_rows_of_the_stock_table_change_and_go(release):
    assert build(release, "--overlay", overlay(ROWS)).status == 0

    def both(body, **options):
        return [compiled(body, has_plugin=x, release=release, **options) for x in (False, True)]

    stock, ours = both("D int f(int a) { return __nvvm_fns(a, a, a); }")
    assert stock.status == 0 and "needs target feature sm_90" in ours.err
    stock, ours = both(
        "D void f(int a) { __nvvm_bar_warp_sync(a); }",
        target=("sm_35", "ptx42"),
        action="-emit-llvm",
    )
    assert "needs target feature" in stock.err and "llvm.nvvm.bar.warp.sync" in ours.out
    stock, ours = both("D int f(int a) { return __nvvm_prmt(a, a, a); }")
    assert stock.status == 0 and "undeclared identifier '__nvvm_prmt'" in ours.err
    stock, ours = both('D int f() { __nvvm_reflect("__CUDA_ARCH"); }')  # Stock says noreturn.
    assert stock.err == "" and "does not return a value" in ours.err
    stock, ours = both(
        "D int f(int *p) { return __nvvm_atom_add_gen_i(p, __nvvm_read_ptx_sreg_tid_x()); }"
    )
    assert stock.out == ours.out != ""


def test_what_a_plugin_cannot_correct_is_named():
    beyond = "  - {match: __nvvm_lohi_i2d, intrinsic-properties: {add: Commutative}}\n"
    done = build(22, "--overlay", overlay(ROWS + beyond))
    assert done.status == 1 and "failed to apply: the change to __nvvm_lohi_i2d" in done.out
    assert "a plugin cannot add Commutative" in done.out + done.err
    assert "undeclared" in compiled("D void f() { __nvvm_prmt(1, 2, 3); }", has_plugin=True).err
