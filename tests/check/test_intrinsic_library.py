"""The intrinsics that have no builtin: the library, its overlays, its audit, and `draft`."""

import re
from pathlib import Path

import pytest

from nvptxgen import load
from support import (
    RELEASED,
    ROOT,
    execute,
    llvm_bin,
    nvptxgen,
    overlay,
    shell,
    succeed,
    tools,
    wrapper,
    write,
)

pytestmark = pytest.mark.xdist_group("plugin")
GENERATIONS = ("--overlay", "hopper", "--overlay", "blackwell")
NAMED = (
    "elect_sync",
    "cp_async_bulk_tensor",
    "tensormap_replace",
    "mbarrier_try_wait",
    "tcgen05_mma",
    "tcgen05_ld",
    "clusterlaunchcontrol",
)


def run(command, *arguments):
    options = ("--format=json", "--timeout=60", "--llvm-bin", tools().llvm_bin)
    return nvptxgen(command, *options, *arguments)


def test_each_intrinsic_is_modelled_or_has_its_reason(model):
    theirs = [name for name in tools().intrinsics if name.startswith("llvm.nvvm.")]
    lacking = model.lacking(theirs)
    assert len(theirs) == 2569 and len(lacking) <= 10
    done = run("check", "--suite=llvm")
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])
    assert lacking <= {item["builtin"] for item in done.json["not_applicable"]}


@pytest.mark.parametrize(
    ("change", "pattern", "words"),
    [
        ("args: {mask: u64, elected: out pred*}", "*elect_sync", "must be i32"),
        ("immediates: {cta_group: 0|1|2|3}", "*tensor_g2s_tile_1d", "takes from 0 to 2"),
        ("effects: convergent", "*_div_full", "is not convergent"),
    ],
)
def test_the_model_is_held_against_tablegen(spec, change, pattern, words):
    departures = spec.path / "releases/intrinsics/22.yaml"
    rule = f'override:\n  - {{match: "{pattern}", {change}}}\n'
    write(departures, departures.read_text().replace("override:\n", rule))
    failures = run("check", "--suite=llvm", pattern, "--spec", spec.path).json["failures"]
    assert any(f["check"] == "definition" and words in f["actual"] for f in failures), failures


def test_the_overlays_expose_the_named_families_alone_and_together(model):
    stock = {builtin.name for builtin in model.builtins}
    hopper, blackwell, matrices, together = (
        {builtin.name for builtin in load(overlays=names).builtins} - stock
        for names in (["hopper"], ["blackwell"], ["mma-sync"], ["hopper", "mma-sync", "blackwell"])
    )
    assert len(hopper | blackwell) >= 350 and not hopper & blackwell
    assert together == hopper | blackwell | matrices
    assert all(any(name.startswith(f"__nvvm_{word}") for name in together) for word in NAMED)


@pytest.mark.matrix
def test_all_their_builtins_pass_in_the_plugin():
    done = run("check", "--suite=plugin", "--require=ptxas", *GENERATIONS)
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])
    assert len(done.json["checked"]) == 225 + 456 + 365


@pytest.mark.matrix
@pytest.mark.parametrize("release", [20, 21])
def test_the_overlays_and_the_shadows_pass_on_a_clang_that_gcc_built(release):
    options = ("--llvm-bin", llvm_bin(release), "--overlay=mma-sync", *GENERATIONS)
    done = run("check", "--suite=plugin", "--require=ptxas", *options)
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])
    assert {"__nvvm_setmaxnreg_inc_sync_aligned_u32", "__dmma_m8n8k4_ld_c"} <= {
        *done.json["checked"]
    }


def test_a_sample_of_their_builtins_passes_in_the_plugin():
    """`make matrix` has all of them."""
    patterns = [f"__nvvm_{word}*" for word in ("elect", "tensormap_replace", "clusterlaunch")]
    patterns += ["*tensor_g2s_tile_2d", "*try_wait_parity_scope_cta*", "*tcgen05_mma_tensor"]
    done = run("check", "--suite=plugin", "--require=ptxas", *GENERATIONS, *patterns, "*_32x32b_x4")
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])


def test_the_example_kernels_assemble_and_have_no_inline_ptx():
    options = ("--llvm-bin", tools().llvm_bin, "-o", "gpu.so")
    assert nvptxgen("plugin", *GENERATIONS, *options).status == 0
    kernels = re.findall(r"(?s)```c\+\+\n(.*?)```", (ROOT / "docs/intrinsics.md").read_text())
    wanted = [
        ("sm_90", 83, "fence.proxy.tensormap::generic.acquire"),
        ("sm_100a", 86, "tcgen05.mma.cta_group::1"),
    ]
    for source, (sm, ptx, instruction) in zip(kernels, wanted, strict=True):
        target = (f"--cuda-gpu-arch={sm}", f"--cuda-feature=+ptx{ptx}", "--cuda-device-only")
        flags = ("-nocudainc", "-nocudalib", "-fplugin=./gpu.so", "-O2", "-S", "-o", "k.ptx")
        succeed(llvm_bin(22) / "clang", *target, *flags, write("k.cu", source))
        text = Path("k.ptx").read_text()
        assert instruction in text and "mbarrier.try_wait" in text and "inline asm" not in text
        succeed(tools().assemblers[0].path, f"-arch={sm}", "k.ptx")


def test_audit_sweeps_an_overlays_builtin_through_the_plugin():
    done = run("audit", "__nvvm_elect_sync", "--overlay", "hopper")
    assert done.json["summary"]["builtins"] == 1 and not done.json["not_judged"]["builtins"]
    assert {finding["builtin"] for finding in done.json["findings"]} <= {"*"}


def test_audit_takes_an_intrinsic_that_is_no_one_instruction():
    done = run("audit", "llvm.nvvm.rotate.*", "--llvm-bin", llvm_bin(19))
    assert done.json["summary"]["intrinsics"] == 3
    assert [(f["builtin"], f["kind"], f["targets"]) for f in done.json["findings"]] == [
        ("llvm.nvvm.rotate.b32", "wrong-result", "sm_20..sm_30"),
        ("llvm.nvvm.rotate.b64", "wrong-result", "sm_32+"),
        ("llvm.nvvm.rotate.right.b64", "wrong-result", "sm_32+"),
    ]


def test_audit_finds_what_llc_gets_wrong_and_raises_no_false_alarm():
    patterns = ["sust.p.1d.i*", "tensormap.replace.box.dim", "rsqrt.approx.ftz.d", "bf2h.rn"]
    patterns += ["tex.1d.v4f32.*", "discard.*", "setmaxnreg.*"]
    findings = run("audit", *(f"llvm.nvvm.{pattern}" for pattern in patterns)).json["findings"]
    found = {(f["intrinsic"][10:], f["kind"]): f for f in findings if f["intrinsic"]}
    wanted = {
        ("sust.p.1d.i8.trap", "ptxas-refuses"),
        ("sust.p.1d.i16.trap", "ptxas-refuses"),
        ("bf2h.rn", "back-end-abort"),
        ("tensormap.replace.box.dim", "constant-not-checked"),
        ("rsqrt.approx.ftz.d", "gate-too-loose"),
    }
    assert wanted <= found.keys()
    broken = {name for name, kind in found if kind in ("ptxas-refuses", "back-end-abort")}
    assert broken == {"sust.p.1d.i8.trap", "sust.p.1d.i16.trap", "bf2h.rn"}
    for key in wanted:
        seen = shell(found[key]["reproducer"])
        assert seen.status != 0 and found[key]["shows"] in seen.out + seen.err


def draft(*arguments):
    old = ("--spec", RELEASED / "first/spec", "--llvm-bin", tools().llvm_bin)
    return nvptxgen("draft", *old, "-o", "new.yaml", *arguments)


def test_a_draft_has_the_gates_of_the_isa_and_works_as_written(model):
    families = ("elect.*", "tcgen05.(alloc|fence)*", "clusterlaunchcontrol.*", "setmaxnreg.*")
    assert draft(*(f"llvm.nvvm.{family}" for family in families)).status == 0
    old = RELEASED / "first/spec"
    ours = {entry.name: entry for entry in model.entries}
    drafted = [b for b in load(old, overlays=["new.yaml"]).builtins if b.is_addition]
    assert len(drafted) == 15 > Path("new.yaml").read_text().count("- intrinsic:")
    for builtin in drafted:
        differing = set(builtin.isa_gate) ^ set(ours[builtin.name].isa_gate)
        assert not differing & set(model.release.back_end_targets), builtin.name
    assert "24..256 step 8" in Path("new.yaml").read_text()
    done = run(
        "check", "--suite=plugin", "--spec", old, "--overlay=new.yaml", *(b.name for b in drafted)
    )
    assert (done.status, done.json["failures"]) == (0, [])
    assert {item["builtin"] for item in done.json["observed"]} == {b.name for b in drafted}


def test_what_draft_cannot_call_is_listed_and_a_file_is_only_added_to():
    done = draft("llvm.nvvm.bf2h.rn", "llvm.nvvm.elect.sync")
    assert done.status == 1 and re.search(r"llvm.nvvm.bf2h.rn: .*Cannot select", done.out)
    text = Path("new.yaml").read_text()
    assert "bf2h" in text and "elect" in text
    assert "--force" in draft("llvm.nvvm.elect.sync").err and Path("new.yaml").read_text() == text
    confirmed = text.replace("defaults: {observed: yes}", "# Held against the ISA.")
    write("new.yaml", confirmed)
    assert draft("llvm.nvvm.elect.sync", "llvm.nvvm.griddep*wait", "--force").status == 0
    added = Path("new.yaml").read_text()
    assert set(confirmed.splitlines()) <= set(added.splitlines()) and "griddepcontrol" in added
    assert added.count("observed: yes") == 1


def test_a_tool_that_hangs_does_not_narrow_a_drafted_gate():
    ptxas = max(tools().assemblers, key=lambda each: each.newest_ptx).path
    hangs = wrapper(ptxas, before='[[ $input == *".target sm_90"*elect* ]] && sleep 60')
    done = draft("llvm.nvvm.elect.sync", "--ptxas", hangs, "--timeout=2")
    assert done.status == 2 and "ptxas gave no answer for sm_90" in done.err
    assert not Path("new.yaml").exists()


def test_draft_names_the_remedy(clang):
    assert "did you mean 'llvm.nvvm.elect.sync'" in draft("llvm.nvvm.elect.snyc").err
    bare = wrapper(clang)
    assert "install LLVM's headers" in nvptxgen("draft", "*", "-o", "x.yaml", "--clang", bare).err
    assert "'expose'" in nvptxgen("draft", "*elect*", "-o", "x.yaml", "--clang", clang).err


def test_an_overlay_reaches_into_the_library():
    exposed = overlay("expose: __nvvm_elect_sync")
    assert "sm_90+" in nvptxgen("list", "__nvvm_elect_sync", "--overlay", exposed).out


HEADER = f"-I{ROOT / 'out/clang/lib/Headers'}"


def test_the_header_survives_macros_and_takes_shared_pointers(clang):
    macros = "".join(
        f"#define {name} 1\n" for name in ("row", "col", "a", "d", "lane", "role", "r")
    )
    source = f"""{macros}#include "nvptx_mma.h"
        static_assert(row + role == 2, "they are back");
        __attribute__((device)) void f(__attribute__((address_space(3))) short *tile) {{
          int held[2];
          nvptx_mma::ldmatrix_sync_aligned_m8n8_x2_b16(held, tile);
          nvptx_mma::stmatrix_sync_aligned_m8n8_x2_trans_b16(tile, held);
        }}"""
    device = ("-cc1", "-triple", "nvptx64-nvidia-cuda", "-fcuda-is-device", "-x", "cuda", "-O2")
    target = ("-target-cpu", "sm_90", "-target-feature", "+ptx80")
    ptx = succeed(clang, *device, *target, HEADER, "-S", "-o", "-", "-", input=source)
    assert "x2.shared.b16" in ptx and "x2.trans.shared.b16" in ptx
    succeed(tools().assemblers[0].path, "-c", "-arch=sm_90", "-", input=ptx)
    assert (
        execute(
            clang, "-xc++", "-fsyntax-only", HEADER, "-", input=macros + '#include "nvptx_mma.h"'
        ).status
        == 0
    )
