"""Entries that say something false give right code or fail, in one plugin and on real clang."""

import pytest

import wrong_entries
from nvptxgen.ptx.lanes import uniform
from nvptxgen.ptx.parser import parse_module
from nvptxgen.ptx.warp import Warp
from plugins import build, check, compile_
from support import ROOT, tools, write

pytestmark = pytest.mark.xdist_group("plugin")
MORE = """
  - {builtin: __my_mul24, intrinsic: llvm.nvvm.mul24.i, returns: s32, args: {x: s16, y: u8},
     lower: {operands: [x as s32, y as s32]}, ptx: mul24.lo.s32}
  - {builtin: __my_high, intrinsic: llvm.nvvm.mulhi.s, returns: s32, args: {x: s16, y: s16},
     lower: {results: returns as s16}, ptx: mul.hi.s16}
  - {builtin: __my_clamp8, lower: {as: asm}, args: {value: inout s8*, least: s8}, ptx: 'max.s16 $value, $value, $least'}
  - {builtin: __my_max, lower: {as: asm}, returns: u32, args: [u32, u32], ptx: max.s32}
  - {builtin: __my_wide_add, returns: u32, args: {p: u32*, v: u32}, ptx: atom*.add.u32, needs: [sm_70, ptx63],
     lower: {as: atomicrmw, op: add, order: relaxed, scope: system}}
  - {builtin: __my_cas, returns: u32, args: {p: u32*, was: u32, now: u32}, needs: [sm_70, ptx63],
     lower: {as: cmpxchg, order: acq_rel, scope: system}, ptx: atom.acq_rel.sys.cas.b32}
"""
CALLS = """extern "C" {
D unsigned elapsed() { unsigned start = __my_clock(); return __my_clock() - start; }
D int least(int a, int b) { return __my_min8(a, b); }
D int product(int a, int b) { return __my_mul24(a, b); }
D int high(int a, int b) { return __my_high(a, b); }
D int clamped(int a, int b) { signed char c = a; __my_clamp8(&c, b); return c; }
}"""


def test_each_wrong_entry_gives_right_code_or_fails_with_its_cause():
    write("mine.yaml", (ROOT / "tests/data/wrong-entries.yaml").read_text().rstrip() + MORE)
    done = check("plugin", 22, "--require=ptxas", "--overlay=mine.yaml", "__my_*")
    failures = {each["builtin"]: each["expected"] for each in done.json["failures"]}
    assert (done.status, done.json["skipped"]) == (1, [])
    assert failures == {
        "__my_div": "div.rn.f32 on a, b",
        "__my_add": "the order acq_rel and the scope system of its 'lower'",
        "__my_wide_add": "the order relaxed and the scope system of its 'lower'",
        "__my_max": "a signed type for the result, as max.s32 has s32",
    }

    assert build(22, "--overlay=mine.yaml").status == 0
    ptx = compile_(CALLS, "sm_80", "ptx71", "-S", "-O2").out
    assert ptx.count("%clock;") == 2
    module = parse_module(ptx)

    def result(name, *arguments):
        lanes = [uniform(each % 2**32) for each in arguments]
        value = Warp(module).call(module.functions[name], lanes)[0][0]
        return value - 2**32 if value >> 31 else value

    assert (result("least", -1, 1), result("least", 5, -128)) == (-1, -128)
    assert (result("product", -2, 200), result("high", -256, 512)) == (-400, -2)
    assert (result("clamped", -5, 3), result("clamped", 7, -3)) == (3, 7)


@pytest.mark.mutate
def test_a_sample_of_mistakes_in_the_shipped_overlays_does_no_harm():
    overlays = wrong_entries.Overlays()
    verdicts = wrong_entries.verdicts(overlays, tools(), overlays.mutants(count=24, seed=3))
    assert {mutant.kind for mutant in verdicts} == set(wrong_entries.KINDS)
    assert [str(m) for m, verdict in verdicts.items() if verdict == wrong_entries.SURVIVED] == []


@pytest.mark.mutate
def test_a_mistake_that_nothing_can_see_survives():
    entry = "name: __x, lower: {as: asm}, returns: u32, args: {x: u32, y: u32}, ptx: rem.u32"
    overlays = wrong_entries.Overlays([write("mine.yaml", f"format: 2\nbuiltins: [{{{entry}}}]")])
    verdicts = wrong_entries.verdicts(overlays, tools(), overlays.mutants(count=4, seed=1))
    assert {m.kind: v for m, v in verdicts.items()} == {"order": "survived", "sign": "fails check"}
