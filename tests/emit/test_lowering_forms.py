"""Typed lowerings and whole constants, through the plugin; and the C++ that they give."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvptxgen import Builtin
from nvptxgen.authorship import case_checksum
from nvptxgen.emit.cxx import codegen, sema
from nvptxgen.fork.cxx.generated_file import generated_cases
from nvptxgen.fork.cxx.sites import CODEGEN
from nvptxgen.fork.source import Source
from nvptxgen.loader.load import SpecFolder, load, parse_document
from nvptxgen.loader.selection import Selection
from nvptxgen.model.errors import UserError
from nvptxgen.model.intrinsic import fitted
from plugins import build, check, compile_
from support import (
    CI_RELEASES,
    ROOT,
    assert_all_pass,
    llvm_bin,
    llvm_file,
    nvptxgen,
    overlay,
    run_lit,
    succeed,
    tools,
    write,
)

pytestmark = pytest.mark.xdist_group("plugin")
ADDITIONS = """expose: __nvvm_shfl_sync_*32p
builtins:
  - builtin: __nvvm_bulk_prefetch
    intrinsic: llvm.nvvm.cp.async.bulk.prefetch.L2
    args: {source: const global void*, size: u32, hint: u64, hinted: immediate pred}
    ptx: cp.async.bulk.prefetch.L2.global*
    needs: [sm_90, ptx80]
  - builtin: __nvvm_low_events
    intrinsic: llvm.nvvm.pm.event.mask
    args: {mask: u16}
    immediates: {mask: 0..15}
    ptx: pmevent.mask $mask
  - builtin: __acme_registers
    intrinsic: llvm.nvvm.setmaxnreg.inc.sync.aligned.u32
    immediates: {count: 24..256 step 8}
    ptx: setmaxnreg.inc.sync.aligned.u32 {count}
    needs: [sm_90a, ptx80]
  - builtin: __acme_copy
    intrinsic: llvm.nvvm.cp.async.ca.shared.global.{bytes}
    args: {dst: shared void*, src: const global void*}
    immediates: {bytes: 4|8|16}
    ptx: cp.async.ca.shared.global [*], [*], {bytes}
    needs: [sm_80, ptx70]
  - builtin: __acme_fence
    intrinsic: llvm.nvvm.{fence}
    immediates: {fence: {membar.cta: 1, membar.sys: 8, fence.sc.cluster: -2}}
    ptx: "{fence}"
    rules: [{when: {fence: fence.sc.cluster}, needs: [sm_90, ptx78]}]
  - builtin: __acme_elect
    intrinsic: llvm.nvvm.elect.sync
    args: {leader: out u32*, chosen: out pred*, mask: u32}
    ptx: elect.sync
    needs: [sm_90, ptx80]
  - builtin: __acme_less
    intrinsic: llvm.nvvm.div.rn.f
    returns: f32
    args: {bottom: f32, top: u32}
    lower: {operands: [top as f32, bottom]}
    operands: [top, bottom]
    ptx: div.rn.f32
  - builtin: __acme_count
    intrinsic: llvm.ctpop
    returns: u32
    args: [u32]
    ptx: popc.b32
  - builtin: __acme_{form}
    returns: u32
    needs: [sm_70, ptx60]
    variants:
      - {form: swap, args: {p: u32*, was: u32, now: u32}, lower: {as: cmpxchg, order: acq_rel, scope: block}, ptx: atom.*.cta.*cas.b32}
      - {form: bump, args: {p: u32*}, lower: {as: atomicrmw, op: add, order: relaxed, scope: device, operands: [p, 1]}, ptx: "atom.add.u32 $result, [$p], 1"}
"""


def errors(call, sm="sm_90a"):
    source = f"D void f(__attribute__((address_space(1))) void *g, int n) {{ {call}; }}"
    return compile_(source, sm, "ptx80", "-fsyntax-only").err


def test_every_form_passes_and_sema_names_the_legal_values():
    done = check(
        "plugin", 22, "__acme*", "*_low_*", "*_bulk_*", "*shfl*32p", "--overlay", overlay(ADDITIONS)
    )
    assert (done.status, done.json["failures"]) == (0, []), done.err
    # These two have a pattern for their instruction, so only their operands' order is compared.
    assert {item["builtin"] for item in done.json["skipped"]} == {
        "__acme_copy",
        "__nvvm_bulk_prefetch",
    }
    assert len(done.json["checked"]) == 18
    assert build(22, "--overlay", "overlay.yaml").status == 0
    source = "D void f(__attribute__((address_space(1))) void *g) { __nvvm_bulk_prefetch(g, 16, 5, true); }"
    assert "L2::cache_hint" in compile_(source, "sm_90", "ptx80").out
    assert errors("__nvvm_low_events(15)") == errors("__acme_fence(-2)") == ""
    assert "argument value 16 is outside the valid range [0, 15]" in errors("__nvvm_low_events(16)")
    assert "argument should be a multiple of 8" in errors("__acme_registers(28)")
    assert "value 16 is outside the valid range [24, 256]" in errors("__acme_registers(16)")
    assert "'fence' to '__acme_fence' must be 1, 8 or -2" in errors("__acme_fence(2)")
    assert "'fence' to '__acme_fence' needs target feature (sm_90|" in errors(
        "__acme_fence(-2)", "sm_80"
    )
    assert "must be a constant integer" in errors("__nvvm_bulk_prefetch(g, 16, 5, n)")

    nvptxgen("generate", "--overlay", "overlay.yaml")
    for path in Path("out").rglob("builtins-other*.cu"):
        write(f"own/{path.name}", path.read_text().replace("llvm.ctpop(", "llvm.ctpop.i32("))
    loaded = f"{llvm_bin(22) / 'clang'} -cc1 -load {Path('new.so').absolute()}"
    assert_all_pass(run_lit("own", 22, clang_cc1=loaded), "own")


def test_an_override_of_a_stock_builtin_takes_effect():
    change = overlay("override: [{match: __nvvm_membar_gl, intrinsic: llvm.nvvm.membar.sys}]")
    assert build(22, "--overlay", change).status == 0
    assert "membar.sys" in compile_("D void f() { __nvvm_membar_gl(); }").out
    assert (
        "has no effect while it is a ClangBuiltin" in nvptxgen("generate", "--overlay", change).err
    )


def test_a_damaged_cache_and_one_that_cannot_be_written(monkeypatch):
    options = ("--overlay", overlay("builtins: [{builtin: __a, intrinsic: llvm.trap}]"))
    assert build(22, *options).status == 0
    cache = Path(os.environ["XDG_CACHE_HOME"], "nvptxgen")
    newest = max(cache.glob("*.o"), key=lambda path: path.stat().st_mtime)
    newest.write_bytes(newest.read_bytes()[:100])
    monkeypatch.setattr("nvptxgen.toolchain.cache.write_file", lambda *_: write(newest / "x", ""))
    assert build(22, *options).status == 0 and "trap" in compile_("D void f() { __a(); }").out


def test_both_sides_of_each_range_set_and_step_are_tried():
    builtins = {b.name: b for b in load(overlays=[overlay(ADDITIONS)]).builtins}

    def tried(name):
        legal = [variant.constants[0] for variant in builtins[name].variants]
        return legal, [constants[0] for constants in builtins[name].illegal_constants()]

    assert tried("__nvvm_bulk_prefetch") == ([0, 1], [])
    assert tried("__nvvm_low_events") == ([0, 15], [16, 65535])
    assert tried("__acme_registers") == ([24, 256], [16, 23, 25, 255, 257, 264])
    assert tried("__acme_copy") == ([4, 8, 16], [3, 5, 7, 9, 15, 17])


@pytest.mark.parametrize("release", CI_RELEASES)
def test_the_model_agrees_with_tablegen_on_types_and_clang_builtins(release):
    llvm_file(release, "include/llvm/IR/IntrinsicsNVVM.td")
    intrinsics, misfits = tools(release).intrinsics, []
    claimed = {intrinsic.builtin for intrinsic in intrinsics.values()}
    for entry in load(llvm=release).entries:
        if isinstance(entry, Builtin) and entry.is_lowerable:
            assert entry.is_direct == (entry.name in claimed), entry.name
        try:
            enums = [(v.enum, len(v.overload)) for v in fitted(entry, intrinsics).variants]
            assert enums == [(v.enum, len(v.overload)) for v in entry.variants], entry.name
        except UserError:
            misfits.append(entry.name)
    assert misfits == ["__nvvm_mapa_shared_cluster"] * (release == 22)


def assert_formatted(text):
    program = llvm_file(22, "bin/clang-format")
    assert succeed(program, "-style=LLVM", "--assume-filename=a.cpp", input=text) == text


@pytest.mark.parametrize("release", [9, 14, 19, 22])
def test_the_cxx_is_as_clang_format_leaves_it(release):
    overlays = ("mma-sync", overlay(ADDITIONS), ROOT / "tests/data/instructions.yaml")
    more = [f"--overlay={each}" for each in overlays if release == 22]
    assert nvptxgen("generate", "--llvm", release, *more).status == 0
    texts = [path.read_text() for path in Path("out/clang/lib").rglob("*.inc")]
    assert len(texts) == 2 and not re.search(r"LLVM_VERSION|lookupIntrinsic", "".join(texts))
    for text in texts:
        assert_formatted(text)


@pytest.mark.parametrize("release", [9, 19, 22])
def test_each_case_reads_back_from_the_helpers_and_the_switch(release):
    model = load(llvm=release, overlays=["mma-sync", overlay(ADDITIONS)] if release == 22 else [])
    builtins = [builtin for builtin in model.builtins if builtin.is_lowerable]
    text = codegen.codegen_text(model, builtins, release, "c")
    read = generated_cases(Source.generated(Path("a.inc"), text), CODEGEN)
    assert {name: case_checksum(body) for name, body in read.items()} == {
        builtin.name: case_checksum(codegen.case_body(builtin)) for builtin in builtins
    }


def test_the_lowering_is_shorter_than_upstreams_hand_written_file(model):
    (text,) = codegen.codegen_files(model, "c").values()
    assert text.count("\n") < 1182 and "LayoutArg" not in text


FOLDER = SpecFolder()


@given(
    st.integers(1, 90),
    st.integers(1, 90),
    st.integers(1, 16),
    st.integers(2, 12),
    st.integers(1, 3),
)
def test_names_of_any_length_are_laid_out_as_clang_format_does(
    name, intrinsic, argument, values, count
):
    names = [f"{'abc'[index] * argument}" for index in range(count)]
    choices = ", ".join(
        f"{n}: {'|'.join(str(100 * v) for v in range(2 if i else values))}"
        for i, n in enumerate(names)
    )
    text = f"""format: 1
builtins:
  - builtin: __{"n" * name}
    immediates: {{{choices}}}
    intrinsic: llvm.{"i" * intrinsic}.{".".join(f"{{{n}}}" for n in names)}
    rules: [{{when: {{{names[0]}: 100}}, needs: [sm_80, ptx70]}}]"""
    model = FOLDER.model(22, [parse_document(text, "t")], Selection([f"__{'n' * name}"]))
    assert_formatted(codegen.codegen_text(model, model.builtins, 22, "c"))
    assert_formatted(sema.sema_text(model.builtins, model.release, 22, "c"))


@pytest.mark.parametrize("release", [14, 16])
def test_an_older_release_gets_its_own_spelling_of_llvms_api(release):
    nvptxgen("generate", "--llvm", release)
    (lowering,) = Path("out").rglob("*Lowering.inc")
    names = ", ".join(re.findall(r"NVPTX::(BI\w+)", lowering.read_text()))
    source = f"""#include "stand_in.h"
namespace nvptxgen::stand_in {{
namespace NVPTX {{ enum {{ {names} }}; }}
#include "{lowering.absolute()}"
auto *used = emitNVPTXBuiltin;
}}"""
    include = llvm_file(release, "include/llvm/IR/IRBuilder.h").parents[2]
    flags = ("-std=c++17", "-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT / 'templates/plugin'}")
    succeed(llvm_bin(22) / "clang++", *flags, "-isystem", include, "-xc++", "-", input=source)


def test_no_suite_drops_an_entry_without_counting_it(model):
    names = ["__nvvm_memset", "__nvvm_prmt"]
    for suite in ("llvm", "mlir", "header", "plugin"):
        found = check(suite, 22, *names).json
        left_out = [item["builtin"] for item in found["not_applicable"]]
        assert sorted({*found["checked"], *left_out}) == names, suite


def test_an_argument_may_be_named_by_a_keyword_of_cxx():
    text = "override: [{match: __nvvm_nanosleep, args: {default: u32}, operands: default}]"
    options = ("__nvvm_nanosleep", "--overlay", overlay(text))
    assert "unsigned int default_" in nvptxgen("show", *options).out
    done = nvptxgen("check", *options, "--llvm-bin", tools().llvm_bin)
    assert done.status == 0, done.out + done.err
