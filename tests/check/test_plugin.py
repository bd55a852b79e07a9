"""New builtins from the spec alone: the plugin, the lowering in a fork, and the header."""

import ctypes
import re
from pathlib import Path

import pytest

from nvptxgen.emit.headers.mma_header import MmaFunction, mma_functions
from nvptxgen.emit.table.builtins import DEF_PATH
from nvptxgen.loader.load import SpecFolder
from nvptxgen.toolchain.plugin import compile_plugin
from nvptxgen.toolchain.tools import Tools
from plugins import build, check, compile_
from support import (
    ROOT,
    llvm_bin,
    llvm_file,
    nvptxgen,
    overlay,
    rows,
    shell,
    shipped_table,
    succeed,
    tools,
    write,
)

pytestmark = pytest.mark.xdist_group("plugin")
SPARSE = "__nvvm_mma_sp_m16n8k16_row_col_f32_f32"
TEN_LINES = """builtins:
  - builtin: __nvvm_mulhi_s
    intrinsic: llvm.nvvm.mulhi.s
    returns: s16
    args: [s16, s16]
    ptx: mul.hi.s16
    needs: [sm_75, ptx63]
"""


@pytest.fixture(autouse=True)
def _clang_headers():
    llvm_file(22, "include/clang/Frontend/FrontendPluginRegistry.h")


def test_the_plugin_is_built_again_when_llvms_headers_change():
    """A new intrinsic renumbers the others, and LLVM's version stays as it was."""
    header = write("llvm/include/llvm/IR/IntrinsicsNVPTX.h", "#define NUMBER 1\n")
    write("llvm/include/clang/Frontend/FrontendPluginRegistry.h", "")
    answer = f"case $1 in --version) echo 22.1.0;; *) echo '{Path.cwd()}/llvm/include';; esac"
    config = write("llvm/bin/llvm-config", f"#!/bin/sh\n{answer}\n")
    clang = write("llvm/bin/clang", f'#!/bin/sh\nexec {llvm_bin(22) / "clang"} "$@"\n')
    for script in (config, clang):
        script.chmod(0o755)
    unit = '#include "llvm/IR/IntrinsicsNVPTX.h"\nextern "C" int number() { return NUMBER; }'
    for number in (1, 2):
        write(header, f"#define NUMBER {number}\n")
        built = compile_plugin(Tools(llvm_bin=config.parent), {}, {"unit.cpp": unit})
        Path(f"{number}.so").write_bytes(built)
        assert ctypes.CDLL(f"./{number}.so").number() == number


@pytest.mark.parametrize("release", [19, 22])
def test_a_short_overlay_makes_a_builtin_in_stock_clang(release):
    added = overlay(TEN_LINES)
    assert len(added.read_text().splitlines()) <= 10
    assert "__nvvm_mulhi_s" not in rows(shipped_table(release))
    assert build(release, "--overlay", added).status == 0
    write("k.cu", "__attribute__((global)) void k(short *p) { p[0] = __nvvm_mulhi_s(p[1], p[2]); }")
    driver = (
        "--cuda-device-only",
        "--cuda-gpu-arch=sm_75",
        "--cuda-feature=+ptx63",
        "-nocudainc",
        "-nocudalib",
    )
    succeed(
        llvm_bin(release) / "clang",
        *driver,
        "-fplugin=./new.so",
        "-O2",
        "-S",
        "k.cu",
        "-o",
        "k.ptx",
    )
    assert "mul.hi.s16" in Path("k.ptx").read_text()
    succeed(tools().assemblers[0].path, "-arch=sm_75", "k.ptx")


@pytest.mark.parametrize(("release", "count"), [(19, 81 + 344), (22, 309 + 365)])
def test_plugin_suite(release, count):
    """It also shadows every builtin that stock clang lowers in C++, and compares their IR."""
    done = check("plugin", release, "--overlay", "mma-sync")
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])
    assert len(done.json["checked"]) == count


@pytest.mark.parametrize(
    ("file", "old", "new", "pattern"),
    [
        ("wmma.yaml", "[row.row, row.col, col.row,", "[row.row, col.row, row.col,", "__dmma*"),
        ("releases/22.yaml", "order: seq_cst", "order: acq_rel", "__nvvm_atom_cas_gen_i"),
        ("wmma.yaml", "kind: wmma\n    needs", "needs", "__dmma_m8n8k4_ld_c"),  # Its alignment.
    ],
)
def test_a_lowering_made_wrong_does_not_give_stock_ir(spec, file, old, new, pattern):
    spec.edit(file, old, new)
    done = check("plugin", 22, pattern, "--spec", spec.path)
    assert done.status == 1 and {f["check"] for f in done.json["failures"]} == {"stock-ir"}


def test_the_command_of_a_failure_still_finds_its_plugin_after_the_run():
    wrong = overlay(TEN_LINES.replace("mul.hi.s16", "mul.lo.s16"))
    (failure, *_) = check("plugin", 22, "__nvvm_mulhi_s", "--overlay", wrong).json["failures"]
    assert "-load" in failure["command"] and "mul.hi.s16" in shell(failure["command"]).out


def test_errors_are_clangs_own_and_name_legal_values():
    assert build(22, "--overlay", "mma-sync").status == 0

    def call(arguments, **target):
        return compile_(
            f"D void f(float *d, int *a, int n) {{ {SPARSE}({arguments}); }}", **target
        ).err

    assert call("d, a, a, d, 0, 3") == ""
    assert "too few arguments" in call("d, a, a, d, 0")
    assert "must be a constant integer" in call("d, a, a, d, 0, n")
    assert f"'{SPARSE}' needs target feature (sm_80|" in call("d, a, a, d, 0, 3", sm="sm_75")
    assert ":2:37: error: argument value 4 is outside the valid range [0, 3]" in call(
        "d, a, a, d, 0, 4"
    )


def test_constants_fold_in_templates_lambdas_and_constructors():
    assert build(22, "--overlay", "mma-sync").status == 0
    done = compile_(f"""constexpr int two() {{ return 2; }}
#define CALL(n) {SPARSE}(d, a, a, d, 0, n)
struct S {{ int x; D S(float *d, int *a) : x((CALL(two()), 0)) {{}} }};
template <int N> D void g(float *d, int *a) {{ [&] {{ CALL(N + two()); }}(); }}
D void f(float *d, int *a) {{ S s(d, a); g<1>(d, a); }}""")
    assert done.status == 0, done.err
    assert sorted(re.findall(r"(?s)mma\.sp\.sync.*?\s([0-9]);", done.out)) == ["2", "3"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[s16, s16]", "[s16]", "not its type, i16 (i16, i16): operand 1 is missing"),
        ("returns: s16", "returns: f32", "result 0 (the value returned) is float, and must be i16"),
        ("mulhi.s\n", "mulhy.s\n", "is not an intrinsic of this LLVM"),
        (
            "llvm.nvvm.mulhi.s\n    returns: s16\n    args: [s16, s16]",
            "llvm.nvvm.cp.async.wait.group\n    args: [s32]",
            "declared a constant",
        ),
    ],
)
def test_a_row_that_does_not_fit_its_intrinsic_is_refused(old, new, cause):
    done = build(22, "--overlay", overlay(TEN_LINES.replace(old, new)))
    assert (
        done.status == 2 and done.err.startswith("overlay.yaml:3:5: error:") and cause in done.err
    )
    assert check("clang", 22, "--overlay", "overlay.yaml").err == done.err
    assert not Path("new.so").exists()


def test_nothing_to_build_and_an_unsupported_clang():
    assert "change nothing that a plugin can" in build().err
    assert "works with clang 19 to 22" in build(16, "--overlay", "mma-sync").err


def test_the_overlay_restates_nothing_and_follows_upstreams_names():
    text = nvptxgen("show", "__nvvm_mma_m16n8k16_row_col_f32_f32", "--overlay", "mma-sync").out
    signature = "(float *d, const int *a, const int *b, const float *c)"
    assert text.startswith(f"void __nvvm_mma_m16n8k16_row_col_f32_f32{signature}\n")
    nvptxgen("generate", "--overlay", "mma-sync")
    stock, extended = rows(shipped_table(22)), rows(f"out/{DEF_PATH}")
    assert len(extended) == 861 + 309 and stock.items() <= extended.items()


@pytest.mark.parametrize(("release", "options"), [(22, ("--overlay", "mma-sync")), (14, ())])
def test_header_suite(release, options):
    done = check("header", release, "*mma*", "*matrix*", *options)
    assert (done.status, done.json["failures"]) == (0, [])
    assert {skip["check"] for skip in done.json["skipped"]} <= {"nvcc"}
    assert len(done.json["checked"]) == (417 if release == 22 else 81)


def test_the_header_suite_sees_swapped_operands(monkeypatch):
    right = MmaFunction.asm

    def swapped(*arguments):
        operands, *rest = right(*arguments)
        return operands.replace("%4, %5", "%5, %4"), *rest

    monkeypatch.setattr(MmaFunction, "asm", swapped)
    done = check("header", 22, "__nvvm_mma_m16n8k8_row_col_f32_f32")
    assert "inline-ptx operands" in {failure["check"] for failure in done.json["failures"]}


@pytest.mark.parametrize(
    ("file", "old", "new", "pattern"),
    [
        ("matrix_moves.yaml", "row: const void*", "row: void*", "*ldmatrix*m8n8_x1_b16"),
        ("mma_scaled.yaml", "byte_a: u16", "byte_a: s16", "*mma_block*m16n8k64*mxf4_f32*"),
    ],
)
def test_the_header_suite_sees_a_signature_that_callers_would_not_expect(
    spec, file, old, new, pattern
):
    assert check("header", 22, pattern).status == 0
    spec.edit(file, old, new)
    assert check("header", 22, pattern, "--spec", spec.path).status == 1


def test_a_function_of_the_mma_header_uses_the_builtin_where_there_is_one():
    assert build(22, "--overlay", "mma-sync").status == 0
    source = """#include "nvptx_mma.h"
using namespace nvptx_mma;
D void f(c_16x8_f32 &d, a_16x8_f16 a, b_8x8_f16 b) { mma_m16n8k8_row_col_f32_f32(d, a, b, d); }"""
    include = f"-I{ROOT / 'out/clang/lib/Headers'}"
    ir = compile_(source, "sm_75", "ptx65", "-emit-llvm", include).out
    assert ir.count("@llvm.nvvm.mma.m16n8k8") == 2 and "asm" not in ir and ir.count("define ") == 1
    assert "needs sm_75+ with ptx65+" in compile_(source, "sm_70", "ptx65", "-S", include).err


@pytest.mark.parametrize("release", [14, 22])
def test_exposing_the_matrix_intrinsics_takes_no_function_from_the_header(release):
    folder = SpecFolder()
    stock, exposed = (
        {each.name for each in mma_functions(folder.model(release, overlays).near_entries)}
        for overlays in ([], [folder.overlay("mma-sync")])
    )
    assert stock and stock == exposed
