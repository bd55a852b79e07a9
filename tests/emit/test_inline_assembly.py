"""Builtins that are one instruction of inline assembly, and what makes any builtin easy to call."""

import re
from pathlib import Path

import pytest

import sass
from nvptxgen import load
from nvptxgen.check.plugin import build_plugin, changed_builtins
from nvptxgen.emit.cxx.codegen import case_body
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.declarations import types_from_libclang
from support import ROOT, execute, llvm_bin, llvm_file, need, nvptxgen, overlay, tools, write

pytestmark = pytest.mark.xdist_group("instructions")
DATA = ROOT / "tests/data"
OVERLAYS = ("hopper", "isa", DATA / "instructions.yaml", DATA / "only-asm.yaml")
# One plugin serves every test here, since each takes seconds to build.
CHOSEN = (
    *("__acme_*", "__nvvm_lop3", "__nvvm_red_async_add", "__nvvm_mbarrier_init_shared"),
    *(
        "__nvvm_wgmma_(fence|commit_group|wait_group|pin_f32)",
        "__nvvm_fence_proxy_async_shared_cta",
    ),
    *("__nvvm_wgmma_mma_async_m64n64k16_f32_f16_f16_ss", "__nvvm_wgmma_*sp_m64n8k16_*_rs"),
    *("__nvvm_tcgen05_ld_red_16x32bx2_x2_max_abs_f32", "__nvvm_multimem_st_weak_v2_f32"),
    "__nvvm_mbarrier_arrive_expect_tx_scope_cta_space_cta",
    *("__nvvm_wgmma_pin_s32", "__nvvm_wgmma_mma_async_m64n64k16_f32_f16_f16_rs"),
)
DEVICE = ("-triple", "nvptx64-nvidia-cuda", "-fcuda-is-device", "-x", "cuda")
PRELUDE = """#define D extern "C" __attribute__((device))
#define SPACE(n) __attribute__((address_space(n)))
"""


@pytest.fixture(scope="module")
def builtins():
    model = load(overlays=OVERLAYS)
    return model, changed_builtins(model.select(CHOSEN))


@pytest.fixture
def compile_(builtins):
    llvm_file(22, "include/clang/Frontend/FrontendPluginRegistry.h")
    Path("new.so").write_bytes(build_plugin(tools(), *builtins))

    def run(source, *flags):
        target = ("-target-cpu", "sm_90a", "-target-feature", "+ptx83", "-load", "./new.so")
        clang = llvm_bin(22) / "clang"
        options = (*DEVICE, *target, "-O2", "-S", "-o", "-", *flags, "-")
        return execute(clang, "-cc1", *options, input=PRELUDE + source)

    return run


def test_each_kind_of_operand_passes_check(compile_):
    overlays = [f"--overlay={each}" for each in OVERLAYS]
    options = ("--suite=plugin", "--require=ptxas", "--format=json", "--llvm-bin", llvm_bin(22))
    done = nvptxgen("check", *overlays, *options, *CHOSEN)
    assert done.status == 0, done.out
    assert done.json["summary"]["passed"] > 250 and not done.json["summary"]["skipped"]


def test_the_optimiser_does_what_the_effects_allow_and_no_more(compile_):
    done = compile_("""
        D unsigned pure(unsigned a) {
          __nvvm_lop3(a, a, a, 1);
          return __nvvm_lop3(a, a, a, 2) + __nvvm_lop3(a, a, a, 2);
        }
        D unsigned load(char *p, char *q) {
          unsigned sum = __acme_load_byte(p, 0) + __acme_load_byte(p, 0);
          *q = 1;
          return sum + __acme_load_byte(p, 0);
        }
        D void store(SPACE(1) unsigned *p) { __acme_store_pair(p, 1); __acme_store_pair(p, 1); }
        D unsigned clock() { return __acme_clock_hi() - __acme_clock_hi(); }
        D unsigned acquire(unsigned *flag, volatile unsigned *out, unsigned *data) {
          *out = *data;
          __acme_load_acquire(flag);
          return *data;
        }
        D void together(unsigned a, bool mine, unsigned *out) {
          unsigned moved = __acme_transpose(a);
          if (mine) *out = moved;
        }""")
    code = dict(re.findall(r"(?s)\.func [^\n]*?(\w+)\((.*?)End function", done.out))
    assert re.findall(r"lop3.* (\d);", code["pure"]) == ["2"]
    assert re.findall(r"ld\.global\.ca|st\.b8", code["load"]) == [
        *("ld.global.ca", "st.b8", "ld.global.ca")
    ]
    assert code["store"].count("st.global.v2") == code["clock"].count("%clock_hi") == 2
    assert re.search(r"(?s)ld\.acquire.*ld\.b32", code["acquire"])
    assert code["together"].index("movmatrix") < code["together"].index("bra")


def test_a_pointer_takes_a_register_of_its_own_width(compile_):
    source = "D void f(float *v, SPACE(3) float *p) { __acme_load_four(v, p); }"
    assert re.search(r"ld\.shared\.v4.*\[%rd\d+\]", compile_(source).out)
    short = compile_(source, "-fcuda-short-ptr", "-mllvm", "-nvptx-short-ptr")
    assert re.search(r"ld\.shared\.v4.*\[%r\d+\]", short.out)


def test_the_wgmma_tile_of_the_docs_is_not_serialised_and_costs_nothing(compile_):
    found, tile = tools(), sass.wgmma_tile()
    need(found.assemblers[0].path.with_name("nvdisasm").exists(), "nvdisasm")
    ours = sass.assembled(found, tile, "sm_90a", ["-fplugin=./new.so"], Path())
    assert "asm" not in tile and Path("k.ptx").read_text().count("wgmma.mma_async") == 4
    assert "registers" in ours.notes and "wgmma" not in ours.notes
    twin = sass.assembled(found, tile, "sm_90a", [f"-include{sass.WGMMA_TWIN}"], Path())
    assert ours.instructions <= 1.03 * twin.instructions

    early = tile.replace(
        "__nvvm_wgmma_commit_group();", "d[0] = sum[0]; __nvvm_wgmma_commit_group();"
    )
    assert "wgmma" in sass.assembled(found, early, "sm_90a", ["-fplugin=./new.so"], Path()).notes


def test_pins_keep_the_registers_of_a_between_the_fence_and_the_wait(compile_):
    example = re.findall(r"(?s)```c\+\+\n(.*?)```", (ROOT / "docs/isa.md").read_text())[1]
    source = f"""D void f(float (&sum)[32], int x, unsigned long long b_descriptor) {{
        int a[4] = {{x * 3, x * 5, x * 7, x * 9}};
        {example}
    }}"""
    steps = re.findall(r"mul\.lo|wgmma\.\w+|mov\.b32 (?=(?:%r\d+), %r)", compile_(source).out)
    before, after = " ".join(steps).split("wgmma.fence")
    assert "mul.lo" in before and "mul.lo" not in after
    assert after.partition("wgmma.wait_group")[2].count("mov.b32") >= 4


def test_the_header_costs_nothing():
    found, gemm = tools(), (sass.KERNELS / "mma_sync_gemm.cu").read_text()
    need(found.assemblers[0].path.with_name("nvdisasm").exists(), "nvdisasm")
    include = f"-I{ROOT / 'out/clang/lib/Headers'}"
    ours, twin = (
        sass.assembled(found, gemm, "sm_80", [include, *flags], Path())
        for flags in ([], ["-DINLINE_PTX"])
    )
    assert 64 < ours.in_main_loop <= 1.03 * twin.in_main_loop


def test_a_fragment_or_a_barrier_may_have_either_sign(compile_):
    done = compile_("""
        template <class T> __attribute__((device)) void step(T (&d)[4], const T *a) {
          __acme_wgmma(d, a, 0, true);
        }
        D void f(int (&d)[4], unsigned (&u)[4], SPACE(3) unsigned long long *barrier,
                 SPACE(7) long *remote, SPACE(7) unsigned *to) {
          __acme_wgmma(u, d, 0, true);
          step(d, d);
          step(u, u);
          __nvvm_mbarrier_init_shared(barrier, 1);
          __nvvm_mbarrier_arrive_expect_tx_scope_cta_space_cta(barrier, 16);
          __nvvm_red_async_add(to, 1, remote);
        }""")
    assert done.status == 0, done.err
    assert done.out.count("wgmma.mma_async") == 3 and "red.async" in done.out


REFUSED_CALLS = {
    "float d[4]; __acme_wgmma(d, a, 0, 1)": "cannot initialize a parameter",
    "short d[8]; __acme_wgmma(d, a, 0, 1)": "cannot initialize a parameter",
    "const unsigned d[4] = {}; __acme_wgmma(d, a, 0, 1)": "cannot initialize a parameter",
    "__acme_wgmma((void *)a, a, 0, 1)": "cannot initialize a parameter",
    "__nvvm_mbarrier_init_shared((SPACE(3) unsigned *)a, 1)": "cannot initialize a parameter",
    "__nvvm_red_async_add((SPACE(7) int *)a, 1, nullptr)": "cannot initialize a parameter",
    "int r[2]; __acme_wgmma(r, a, 0, 1)": "room for 2 of its 4 registers",
    "unsigned r[3]; __acme_wgmma(a, r, 0, 1)": "room for 3 of its 4 registers",
    "int r[4]; __acme_wgmma(r + 1, a, 0, 1)": "room for 3 of its 4 registers",
    "int r[6]; __acme_wgmma(&r[4], a, 0, 1)": "room for 2 of its 4 registers",
    "int r; __acme_wgmma(&r, a, 0, 1)": "room for 1 of its 4 registers",
    "struct { float r[2]; } s; __acme_load_four(s.r, nullptr)": "room for 2 of its 4 registers",
    "short r[4]; __acme_wgmma((int *)r, a, 0, 1)": "room for 2 of its 4 registers",
}


def test_other_pointers_and_short_arrays_are_errors(compile_):
    source = "".join(f"D void f{n}(int *a) {{ {call}; }}\n" for n, call in enumerate(REFUSED_CALLS))
    errors = dict(re.findall(r":(\d+):\d+: error: (.*)", compile_(source).err))
    for line, (call, message) in enumerate(REFUSED_CALLS.items(), PRELUDE.count("\n") + 1):
        assert message in errors.get(str(line), "accepted"), call

    done = compile_("""
        D void f(int *a, int &first, int i) {
          int r[8] = {};
          struct { int x, y, z, w; } v = {};
          extern __attribute__((shared)) int open[];
          __acme_wgmma(r + 4, &v.x, 0, 1);
          __acme_wgmma(&r[i], &first, 0, 1);
          __acme_wgmma(open, (int *)&v, 0, 1);
        }""")
    assert done.status == 0, done.err


def test_libclang_knows_the_builtins_from_the_declarations(compile_):
    options = ("--overlay", DATA / "instructions.yaml", "--overlay", DATA / "only-asm.yaml")
    done = nvptxgen("plugin", "--declarations", "new.h", *options, "--llvm-bin", llvm_bin(22))
    assert done.status == 0, done.err
    source = """#include "new.h"
        D void f(unsigned (&d)[4], int (&a)[4]) { __acme_wgmma(d, a, __nvvm_lop3(1, 2, 3, 4), 1); }"""
    types = types_from_libclang(tools().clang, PRELUDE + source, f"-I{Path.cwd()}")
    assert types["__nvvm_lop3"].startswith("unsigned int (unsigned int, unsigned int,")
    assert "lop3.b32" in compile_(source, "-I.").out

    def without_plugin(action):
        flags = (*DEVICE, "-I.", action, "-o", "-", "-")
        return execute(llvm_bin(22) / "clang", "-cc1", *flags, input=PRELUDE + source)

    assert without_plugin("-fsyntax-only").status == 0
    assert "needs its plugin" in without_plugin("-S").err


REFUSED_ENTRIES = {
    "returns: u32, args: [u32], effects: none": "needs the key 'ptx'",
    "args: [u32], ptx: 'doze.u32 _, $a', effects: none": "every call would be deleted",
    "args: [u32], ptx: 'doze _, $a', effects: convergent": "every call would be deleted",
    "args: [u32, u32, u32], ptx: add.u32, effects: side-effect": "writes its first operand",
    "returns: u32, args: [u32*], ptx: st.u32 $a, effects: none": "leaves out $result",
    "returns: u32, args: [u32*], ptx: 'st.u32 [$a], $result', effects: none": "only a result",
    "returns: u32, args: [u32, u32], ptx: 'not.b32 $result, $a', effects: none": "leaves out $b",
    "returns: u32, args: [u32], ptx: 'not.b32 $result, $c', effects: none": "unknown argument",
    "returns: u32, ptx: 'mov.b32 $result, %r1', effects: none": "the compiler's own register",
    "returns: u32, ptx: 'mov.b32 $result, x$1', effects: none": "unknown operand",
    "returns: u32, args: [u32*], ptx: ld.shared.u32, effects: none": "takes a shared pointer",
    "returns: u32, args: [shared u32*], ptx: ld.u32, effects: none": "takes a generic pointer",
    "returns: u32, args: [cluster u32*], ptx: ld.shared.u32, effects: none": "a shared pointer",
    "returns: u32, args: [vector(3) u8], ptx: not.b32, effects: none": "no register of PTX",
    "returns: u32, args: [u32], ptx: 'not.?32', effects: none": "one exact instruction",
    "args: [u32], ptx: call, effects: side-effect": "would leave",
    "ptx: 'trap; exit', effects: side-effect": "not a valid 'ptx'",
    "ptx: 'trap\", \"', effects: side-effect": "not a valid 'ptx'",
    'ptx: "trap\\nexit", effects: side-effect': "not a valid 'ptx'",
    "ptx: 'trap \\', effects: side-effect": "not a valid 'ptx'",
    "ptx: 'trap }}]>', effects: side-effect": "not a valid 'ptx'",
    "ptx: 'trap }}', effects: side-effect": "one exact instruction",
}


@pytest.mark.quick
@pytest.mark.parametrize("form", ["lower: {as: asm}", "new-intrinsic: yes"])
@pytest.mark.parametrize(
    ("entry", "message"), REFUSED_ENTRIES.items(), ids=range(len(REFUSED_ENTRIES))
)
def test_an_entry_that_does_not_fit_is_refused_at_its_line(form, entry, message, small_spec):
    with pytest.raises(UserError) as refusal:
        load(small_spec, overlays=[overlay(f"builtins:\n  - {{builtin: __x, {form}, {entry}}}\n")])
    assert message in refusal.value.cause and refusal.value.at.line == 3


@pytest.mark.quick
def test_a_constant_on_which_the_effects_depend_chooses_the_flags(small_spec):
    entry = """builtins:
      - {builtin: __x, lower: {as: asm}, returns: u32, args: {a: u32, n: u32},
         immediates: {n: 1|2}, effects: none, ptx: "shl.b32 $result, $a, {n}",
         rules: [{when: {n: 2}, effects: volatile}]}"""
    (builtin,) = load(small_spec, overlays=[overlay(entry)]).builtins
    calls = re.findall(r'"shl.b32 \$result, \$0, (\d);", (\w+)', "".join(case_body(builtin)))
    assert calls == [("1", "AsmPure"), ("2", "AsmSideEffects")]


@pytest.fixture(scope="module")
def small_spec(tmp_path_factory):
    """With no builtin, so that it loads at once."""
    folder = tmp_path_factory.mktemp("spec")
    for name in ("targets.yaml", "types.yaml"):
        write(folder / name, (ROOT / "spec" / name).read_text())
    write(folder / "releases/22.yaml", "format: 1\n")
    return folder


@pytest.mark.matrix
def test_what_only_ptxas_can_judge_fails_check_in_its_words():
    entry = (
        "{builtin: __x, lower: {as: asm}, returns: u32, args: [u64], ptx: not.b32, effects: none}"
    )
    options = ("--suite=plugin", "--require=ptxas", "--llvm-bin", llvm_bin(22))
    done = nvptxgen("check", "__x", "--overlay", overlay(f"builtins: [{entry}]"), *options)
    assert done.status == 1 and "Arguments mismatch for instruction 'not'" in done.out


@pytest.mark.matrix
@pytest.mark.parametrize("release", [19, 20, 21])
def test_assembly_passes_check_in_older_plugins(release):
    overlays = [f"--overlay={each}" for each in OVERLAYS[2:]]
    options = ("--suite=plugin", "--require=ptxas", "--llvm-bin", llvm_bin(release))
    done = nvptxgen("check", "__acme_*", "__nvvm_lop3", *overlays, *options)
    assert done.status == 0, done.out + done.err
