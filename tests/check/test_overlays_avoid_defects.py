"""No shipped overlay exposes a builtin that a known defect miscompiles."""

import re
from pathlib import Path

import pytest

from nvptxgen import load
from nvptxgen.check.plugin import build_plugin, changed_builtins
from nvptxgen.loader.load import SpecFolder, packaged_spec
from nvptxgen.model.forms import InlineAsm, IntrinsicCall
from nvptxgen.model.stages import Cause
from plugins import check, compile_
from support import overlay, tools

SHIPPED = sorted(path.stem for path in (packaged_spec() / "overlays").glob("*.yaml"))
FIRST_WITH_ISA = 13
WAIT = "__nvvm_mbarrier_try_wait_parity_relaxed_scope_cluster_space_cta"
MMA = "__nvvm_mma_m16n8k8_row_col_f32_f32"


def is_harmless(defect, variant):
    if defect.cause is Cause.NOT_CONVERGENT:
        return variant.lowering.form.is_marked_convergent
    return defect.is_only_slow or defect.stage.needs_operation


@pytest.mark.parametrize(
    "release",
    [
        number if number == 22 else pytest.param(number, marks=pytest.mark.matrix)
        for number in sorted(SpecFolder().releases)
    ],
)
def test_no_added_builtin_has_a_defect_or_calls_an_intrinsic_that_has_one(release):
    names = [name for name in SHIPPED if name != "isa" or release >= FIRST_WITH_ISA]
    model = load(llvm=release, overlays=names)
    # An overlay's own entry has no defects on record, though the intrinsic that it calls may.
    of_intrinsic = {}
    for entry in load(llvm=release).entries:
        for variant in entry.variants:
            in_llvm = (defect for defect in variant.defects if not defect.is_in_clang)
            of_intrinsic.setdefault(variant.intrinsic, set()).update(in_llvm)
    del of_intrinsic[None]
    added = [builtin for builtin in model.builtins if builtin.is_addition]
    broken = {
        (builtin.name, defect.name)
        for builtin in added
        for variant in builtin.variants
        for defect in (*variant.defects, *of_intrinsic.get(variant.intrinsic, ()))
        if defect.targets.on(model.release.grid) & builtin.accepted & model.release.targets
        if not is_harmless(defect, variant)
        # No CodeGen can replace a ClangBuiltin, so such a builtin may fail, if it fails loudly.
        if not (builtin.is_direct and defect.kind == "fails-in-context")
        if not (defect.cause is Cause.COPIED and variant.lowering.form.is_marked_convergent)
    }
    assert not broken and (added or release < FIRST_WITH_ISA)


def test_a_wait_in_a_helper_stays_and_an_mma_is_not_copied_under_a_branch():
    model = load(overlays=["hopper", "mma-sync"])
    builtins = changed_builtins(model.select([WAIT, MMA]))
    Path("new.so").write_bytes(build_plugin(tools(), model, builtins))
    source = f"""#define SHARED __attribute__((address_space(3)))
        D __attribute__((noinline)) void wait(SHARED long *barrier) {{
          while (!{WAIT}(barrier, 0)) ;
        }}
        D void consume(SHARED long *barrier, int *out) {{ wait(barrier); *out = 1; }}
        D void multiply(float *out, int x, int y, bool is_odd, volatile int *log) {{
          float d[4], c[4] = {{}};
          int a[] = {{x, y}}, b[] = {{x}};
          if (is_odd) log[0] = 1;
          {MMA}(d, a, b, c);
          *out = d[0];
          if (is_odd) log[1] = 2;
        }}"""
    done = compile_(source, "sm_100a", "ptx86", "-S", "-O2")
    assert re.search(r"(?s)mbarrier\.try_wait.*call\.uni", done.out), done.err
    assert done.out.count("mma.sync") == 1


@pytest.mark.quick
def test_an_overlay_can_ask_for_the_intrinsic():
    def form(*changes):
        model = load(overlays=["hopper", *map(overlay, changes)])
        return model.select([WAIT])[0].variants[0].lowering.form

    (entry,) = (each for each in load().intrinsics if each.name == WAIT)
    defects = ", ".join(defect.name for defect in entry.variants[0].defects)
    assert isinstance(form(), InlineAsm)
    assert form(f"fixed: [{defects}]") == IntrinsicCall()
    assert form(f"override: [{{match: {WAIT}, lower: {{as: call}}}}]") == IntrinsicCall()


@pytest.mark.quick
def test_an_intrinsic_that_no_builtin_calls_any_more_is_not_taken_to_be_missing():
    own = "{name: __nvvm_prefetch_L1, lower: {as: asm}, args: [const void*], ptx: prefetch.L1}"
    model = load(overlays=["hopper", overlay(f"builtins: [{own}]")])
    stock = {variant.intrinsic or "" for entry in load().entries for variant in entry.variants}
    assert "llvm.nvvm.prefetch.L1" in model.lacking(stock)
    assert model.lacking(stock) <= model.library().unmodelled.keys()


@pytest.mark.matrix
def test_no_remedy_is_one_that_a_clang_builtin_would_bypass():
    """LLVM 22's records stand for those of its neighbours, which have the same ClangBuiltins."""
    claimed = {record.builtin for record in tools().intrinsics.values()}
    for release in (21, 22, 23):
        added = [b for b in load(llvm=release, overlays=SHIPPED).builtins if b.is_addition]
        assert {builtin.name for builtin in added if builtin.is_direct} <= claimed
        forms = {b.name: b.variants[0].lowering.form for b in added if b.name in claimed}
        assert forms and not [name for name, form in forms.items() if form != IntrinsicCall()]


@pytest.mark.matrix
def test_reads_of_textures_and_surfaces_pass_as_assembly():
    """They are assembly in the model of LLVM 21, whose builtins a plugin can give clang 22."""
    patterns = ["__nvvm_(tex|tld4|suld)_*"]
    done = check("plugin", 22, "--llvm=21", "--overlay=isa", "--require=ptxas", *patterns)
    assert (done.status, done.json["failures"], done.json["skipped"]) == (0, [], [])
    assert len(done.json["checked"]) > 250
