"""`sync` has ptxas judge the instructions that it writes, on each entry's own targets."""

import pytest

from forks import imported_fork
from support import tools

FUTURE = "targets: {ptx: 9.9, sm: {sm_990: ptx99}}\n"
PTX_73 = "targets: {ptx: 7.3, sm: {sm_80: ptx70}}\n"
PTX_91 = "targets: {ptx: 9.1, sm: {sm_80: ptx70, sm_90: ptx78}}\n"
MULTIMEM_COPY = """args: [global void*, const shared void*, u32], effects: side-effect,
    ptx: "multimem.cp.async.bulk.global.shared::cta.bulk_group" """
ALLOCA = "returns: u64, args: [u64], ptx: 'alloca.u64 $result, $a, $n'"


def entry(settings):
    return f"builtins:\n  - {{name: __acme_x, lower: {{as: asm}}, {settings}}}\n"


def unary(ptx, more=""):
    return entry(f"returns: u32, args: [u32], effects: none, ptx: '{ptx}', {more}")


@pytest.fixture
def fork():
    assert tools().assemblers
    return imported_fork("monorepo")


@pytest.mark.parametrize("options", [(), ("--require", "ptxas"), ("--dry-run",)])
def test_an_instruction_that_does_not_exist_is_not_written(fork, options):
    errors = fork.refuses(unary("frobnicate.b32"), *options)
    assert "change.yaml:3:" in errors and "ptxas refuses 'frobnicate.b32 $result, $a'" in errors


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (unary("not.b64"), "Arguments mismatch"),
        (unary("tanh.approx.f16x2", "needs: sm_70"), "on sm_70/ptx60"),
        (PTX_73 + entry(f"{ALLOCA}, immediates: {{n: 1..3}}, needs: [sm_80, ptx73]"), "power of"),
        (unary("shfl.up.b32 $result, $a, 1, 0", "needs: sm_30"), "without '.sync'"),
        (PTX_91 + entry(f"{MULTIMEM_COPY}, needs: [sm_80, ptx91]"), "on sm_80/ptx91"),
    ],
    ids=["width", "early gate", "constant", "dropped later", "new version"],
)
def test_ptxas_judges_widths_constants_and_both_ends_of_a_gate(fork, change, words):
    assert words in fork.refuses(change)


def test_a_right_entry_for_a_version_that_no_clang_knows_is_written(fork):
    done = fork.sync(PTX_91 + entry(f"{MULTIMEM_COPY}, needs: [sm_90, ptx91]"), "--require=ptxas")
    assert done.status == 0 and "__acme_x" in fork.table.read_text(), done.err
    assert "the instruction of" not in done.out


def test_a_gate_that_no_ptxas_knows_is_named_and_is_refused_if_ptxas_is_required(fork):
    change = FUTURE + unary("frobnicate.b32", "needs: sm_990")
    assert "no ptxas here knows sm_990/ptx99" in fork.refuses(change, "--require=ptxas")
    done = fork.sync(change)
    assert done.status == 0, done.err
    assert "not checked: the instruction of __acme_x: no ptxas here knows sm_990" in done.out
    assert fork.sync(change, "--check", "--require=ptxas").status == 1
