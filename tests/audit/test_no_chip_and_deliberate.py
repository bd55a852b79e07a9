"""What is known of upstream's mind: builds with no chip, and findings that it would close."""

import re

import pytest

from nvptxgen import Ptx, load
from nvptxgen.audit.kinds import Kind
from nvptxgen.audit.upstream import Upstream
from nvptxgen.loader.load import SpecFolder
from support import llvm_bin, nvptxgen, overlay, shell, write

NO_CHIP = "--target=nvptx64-nvidia-cuda --cuda-feature=+ptx63 -ffreestanding -nogpulib"
UNSIGNED = "__nvvm_atom_cta_max_gen_ui"


@pytest.mark.parametrize("release", [21, 22, 23])
def test_the_spec_knows_each_builtin_that_gpuintrin_calls_with_no_chip(release):
    write("a.c", "#include <gpuintrin.h>\n")
    words = set(re.findall(r"\w+", shell(f"{llvm_bin(release)}/clang {NO_CHIP} -E a.c").out))
    called = [builtin for builtin in load(llvm=release).builtins if builtin.name in words]
    assert len(called) > 20 and all(builtin.no_chip for builtin in called)


def test_a_gate_admits_no_chip_exactly_where_clang_does():
    model = load(llvm=22)
    calls = ("__nvvm_exit()", "__nvvm_activemask()", "__nvvm_match_any_sync_i32(1, 1)")
    for call in calls:
        write("a.c", f"void f(void) {{ {call}; }}\n")
        (builtin,) = model.select([call.partition("(")[0]])
        for ptx in (Ptx(60), Ptx(63)):
            flags = NO_CHIP.replace("ptx63", str(ptx))
            done = shell(f"{llvm_bin(22)}/clang {flags} -flto -c a.c")
            assert (done.status == 0) == (ptx in model.release.with_no_chip(builtin.table_gate))


def findings(release, *names):
    done = nvptxgen("audit", *names, "--llvm-bin", llvm_bin(release), "--format=json")
    return {(f["builtin"], f["kind"]): f for f in done.json["findings"]}


def test_a_finding_says_when_it_is_deliberate_or_fixed_later():
    smid, swap, ballot = (
        "__nvvm_read_ptx_sreg_smid",
        "__nvvm_atom_cas_gen_us",
        "__nvvm_vote_%s_sync",
    )
    grid = "__nvvm_read_ptx_sreg_gridid"
    found = findings(22, smid, grid, swap, UNSIGNED, ballot % "ballot", ballot % "any")
    assert found[grid, "wrong-prototype"]["severity"] == "no known harm"
    assert found[smid, "effect-lost"]["severity"] == "no known harm"
    assert found[swap, "atomic-loop"]["deliberate"]["link"].endswith("/pull/120220")
    assert found[UNSIGNED, "wrong-instruction"]["fixed_in"] == 23
    portable, other = (found[ballot % mode, "gate-too-loose"] for mode in ("ballot", "any"))
    assert "gpuintrin.h" in portable["deliberate"]["why"] and not portable["corrected_gate"]
    assert other["corrected_gate"] and not (other["deliberate"] or other["fixed_in"])
    for form in ("text", "html", "junit"):
        done = nvptxgen("audit", swap, UNSIGNED, "--llvm-bin", llvm_bin(22), f"--format={form}")
        assert "/pull/120220" in done.out and "fixed in LLVM 23" in done.out


@pytest.mark.parametrize(
    "release, name, kind, fixed_in",
    [
        (19, "__nvvm_i2f_rz", Kind.OPTIMISED, 20),
        (21, "__nvvm_read_ptx_sreg_tid_x", Kind.FAILS_IN_MODE, 22),  # Only MLIR's is left.
        (14, "__nvvm_d2i_rz", Kind.FOLDED, 22),
        (21, "__nvvm_f2f16_rn", Kind.WRONG_INSTRUCTION, None),  # Never known to be so.
        (14, "__hmma_m16n16k16_ld_a", Kind.NOT_CONVERGENT, None),  # It comes back in 20.
        (20, "__nvvm_ex2_approx_d", Kind.PTXAS, None),  # From 21 it aborts instead.
    ],
)
def test_fixed_later_means_in_every_release_from_that_one(release, name, kind, fixed_in):
    model = load(llvm=release)
    standing = Upstream(SpecFolder(), model, [name]).standing(name, kind, model.release.targets)
    assert (standing and standing.fixed_in) == fixed_in


@pytest.mark.parametrize(
    "setting, cause",
    [
        ('intrinsic-properties: {add: "IntrNoMem]>; def x"}', "is not a name"),
        ("intrinsic-properties: {add: IntrNoMem, remove: IntrNoMem}", "both added and removed"),
        ("no-chip: {caller: us, link: 'javascript:x'}", "not an https:// address"),
    ],
)
def test_bad_values_are_refused_with_their_place(setting, cause):
    mine = overlay(f"override:\n  - {{match: __nvvm_fns, {setting}}}", "mine.yaml")
    done = nvptxgen("list", "__nvvm_fns", "--overlay", mine)
    assert done.status == 2 and re.search(rf"mine.yaml:3:\d+: .*{cause}", done.err)
