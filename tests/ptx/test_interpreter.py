"""The interpreter, on values worked out from the ISA's text, and on code that it must refuse."""

import operator
from random import Random

import pytest

from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.lanes import ALL_LANES, blend, in_each, uniform
from nvptxgen.ptx.memory import strided
from nvptxgen.ptx.module import Module
from nvptxgen.ptx.parser import parse_instruction, parse_module
from nvptxgen.ptx.warp import Warp

pytestmark = pytest.mark.quick
LANES = tuple(range(32))


def ran(lines, **registers):
    warp = Warp(Module())
    body = [parse_instruction(line) for line in lines.split(";")]
    return warp, warp.run(body, {"lane": LANES, **registers})


def called(text, *arguments):
    module = parse_module(text)
    warp = Warp(module)
    return warp, warp.call(module.functions["f"], arguments)


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ("add.sat.s32 d, 0x7FFFFFFF, 1", 0x7FFFFFFF),
        ("mul.wide.s16 d, 0xFFFF, 2", 0xFFFFFFFE),
        ("shr.s32 d, -8, 40", 0xFFFFFFFF),
        ("shl.b32 d, 1, 32", 0),
        ("bfe.s32 d, 0xF0, 4, 4", 0xFFFFFFFF),
        ("bfi.b32 d, 3, 0xFF, 2, 4", 0xCF),
        ("bfind.shiftamt.u32 d, 1", 31),
        ("fns.b32 d, 0xAAAAAAAA, 3, 1", 3),
        ("fns.b32 d, 0xAAAAAAAA, 2, -1", 1),
        ("lop3.b32 d, 0xF0, 0xCC, 0xAA, 0x1A", 0x1A),
        ("prmt.b32.b4e d, 0x33221100, 0x77665544, 0", 0x55667700),
        ("shf.l.clamp.b32 d, 1, 2, 40", 1),
        ("dp4a.s32.u32 d, 0xFF01, 0x0203, 10", 11),
        ("add.cc.u32 low, -1, 1; addc.u32 d, 5, 0", 6),
        ("sub.cc.u32 low, 0, 1; subc.u32 d, 5, 1", 3),
        ("sub.cc.u32 low, 1, 1; addc.u32 d, 0, 0", 1),
        ("sub.cc.u32 low, 0, 1; addc.u32 d, 0, 0", 0),
        ("add.cc.u32 low, 1, 1; subc.u32 d, 5, 1", 3),
        ("set.lt.f32.s32 d, -1, 0", 0x3F800000),
        ("set.lt.and.bf16.f32 d, 0f00000000, 0f3F800000, 1", 0x3F80),
        ("set.gt.f16x2.f16x2 d, 0x3C000000, 0", 0x3C000000),
        ("set.gtu.u32.f16x2 d, 0x7FFF, 0", 0xFFFF),
        ("cvt.pack.sat.s16.s32 d, -40000, 5", 0x80000005),
        ("cvt.pack.sat.u4.s32.b32 d, 99, -1, 0x12345678", 0x345678F0),
        ("mov.u32 a, 7; mov.u32 d, a + 2", 9),
        ("setp.ltu.f32 p, 0f7FC00000, 0f00000000; selp.b32 d, 7, 8, p", 7),
        ("mov.b64 {low, d}, 0x500000004", 5),
        ("st.shared.u16 [8], 0x80FF; cvta.shared.u64 a, 9; ld.s8 d, [a]", 0x80),
        ("cvta.local.u64 a, 0; isspacep.global d, a", 0),
    ],
)
def test_values_that_the_isa_defines(lines, value):
    assert ran(lines)[1]["d"] == uniform(value)


@pytest.mark.parametrize(
    ("lines", "in_lane"),
    [
        ("shfl.sync.up.b32 d, lane, 2, 0, -1", lambda n: n - 2 if n >= 2 else n),
        ("shfl.sync.down.b32 d, lane, 1, 0x181F, -1", lambda n: n if n % 8 == 7 else n + 1),
        ("shfl.sync.bfly.b32 d, lane, 5, 31, -1", lambda n: n ^ 5),
        ("shfl.sync.idx.b32 d, lane, 3, 0x101F, -1", lambda n: n // 16 * 16 + 3),
        ("setp.lt.u32 p, lane, 4; vote.sync.ballot.b32 d, !p, -1", lambda _: 0xFFFFFFF0),
        ("shr.u32 a, lane, 3; match.any.sync.b32 d, a, -1", lambda n: 0xFF << n // 8 * 8),
        ("sub.s32 a, lane, 3; redux.sync.min.s32 d, a, -1", lambda _: 2**32 - 3),
        ("st.u32 [64], 0; atom.add.u32 d, [64], 2", lambda n: 2 * n),
        ("st.u32 [64], 0; atom.inc.u32 d, [64], 4", lambda n: n % 5),
    ],
)
def test_lanes_see_each_other(lines, in_lane):
    assert ran(lines)[1]["d"] == tuple(map(in_lane, LANES))


def test_lanes_that_a_loop_parts_meet_again_after_a_call():
    warp, (sums,) = called(
        """.func (.param .b32 r) twice(.param .b32 x) {
          .reg .b32 a; ld.param.b32 a, [x]; add.s32 a, a, a; st.param.b32 [r], a; ret; }
        .func (.param .b32 r) f(.param .b32 n) {
          .reg .b32 left, sum; .reg .pred more;
          ld.param.b32 left, [n]; mov.b32 sum, 0;
        again:
          { .param .b32 x; .param .b32 y; .reg .b32 t;
            st.param.b32 [x], left; call (y), twice, (x); ld.param.b32 t, [y]; add.s32 sum, sum, t; }
          setp.ne.s32 more, left, 0; sub.s32 left, left, 1; @more bra again;
          bar.sync 0; st.param.b32 [r], sum; ret; }""",
        LANES,
    )
    assert sums == tuple(n * (n + 1) for n in LANES)
    assert [event.lanes for event in warp.machine.log] == [ALL_LANES]


def test_a_call_passes_registers_vectors_and_constants():
    _, (result,) = called(
        """.func (.reg .v2 .u32 out, .reg .pred odd) g(.reg .v2 .u32 in, .param .u32 step) {
          .reg .u32 t; ld.param.u32 t, [step]; add.u32 out.x, in.g, t; mov.u32 out.y, in.r;
          and.b32 t, in.x, 1; setp.ne.u32 odd, t, 0; ret; }
        .func (.reg .b64 r) f(.reg .u32 n) {
          .reg .pred odd;
          { .reg .v2 .u32 v; mov.v2.u32 v, {n, 100}; call (v, odd), g, (v, 5); mov.b64 r, v; }
          @odd mov.b64 r, 0; ret; }""",
        LANES,
    )
    assert result == tuple(0 if n % 2 else n << 32 | 105 for n in LANES)


@pytest.mark.parametrize(
    ("declaration", "lines"),
    [
        (".u64 p = later", "ld.u64 a, [p]; ld.const.u32 r, [a+4]"),
        (".u64 p[2] = {0, generic(later)+4}", "ld.u64 a, [p+8]; ld.u32 r, [a]"),
        (
            f".u8 p[8] = {{{', '.join(f'0xFF{n * 2 * str(0)}(generic(later))' for n in range(8))}}}",
            "ld.u64 a, [p]; ld.u32 r, [a+4]",
        ),
        (".u64 p", "mov.u64 a, later+4; ld.const.u32 r, [a]"),
    ],
)
def test_an_address_in_an_initialiser_is_exact(declaration, lines):
    text = f""".global {declaration}; .const .f32 later[2] = {{0.0, 1.5}};
      .func (.reg .u32 r) f() {{ .reg .u64 a; {lines}; }}"""
    assert called(text)[1] == [uniform(0x3FC00000)]


@pytest.mark.parametrize(("kind", "open_lanes"), [("entry", 0), ("func", ALL_LANES - 1)])
def test_only_a_thread_that_has_ended_may_be_missing_from_a_vote(kind, open_lanes):
    warp, _ = called(
        f""".{kind} f() {{ .reg .pred p; .reg .b32 d; setp.eq.u32 p, %laneid, 0; @p bra end;
          vote.sync.ballot.b32 d, 1, -1; st.u32 [64], d; end: ret; }}"""
    )
    assert warp.machine.open_lanes == open_lanes
    assert open_lanes or warp.memory.load(uniform(64), 4, 1)[0] == ALL_LANES - 1


def test_an_unknown_instruction_gives_the_same_only_on_the_same_operands():
    def result(line):
        return ran(line, a=strided(0))[1]["d"]

    assert result("frob.rn.ftz.b32 d, a, lane") == result("frob.ftz.rn.b32 d, a, lane")
    assert result("frob.b32 d, a, lane") != result("frob.b32 d, lane, a")
    assert result("frob.b32 d, a, lane") != result("frob.rn.b32 d, a, lane")


@pytest.mark.parametrize(
    ("lines", "lanes"),
    [
        ("div.u32 d, 1, lane", 1),
        ("add.u32 n, lane, 225; bfe.u64 d, 1, n, 8", 1 << 31),
        ("shfl.sync.idx.b32 d, lane, 0, 31, 0xFFFF", 0xFFFF0000),
    ],
)
def test_a_value_that_the_isa_leaves_open_is_marked(lines, lanes):
    assert ran(lines)[0].machine.open_lanes == lanes


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("again: bra again;", "does not end"),
        ("call f;", "deeper than"),
        ("bra nowhere;", "cannot follow"),
        (".reg .b32 d; add.s32 d, 1;", "cannot run"),
        (".reg .b32 d; mov.b32 d, unknown;", "not declared"),
        (".reg .v2 .b32 v; mov.b32 v.x, v.z;", "not declared"),
        (".reg .b32 d; mov.b32 d + 1, 0;", "not a register"),
        (".global .u64 table[1] = {f};", "'f' in an initialiser is not known"),
    ],
)
def test_what_cannot_be_run_is_refused(body, words):
    with pytest.raises(PtxError, match=words):
        called(f".func f() {{ {body} }}")


@pytest.mark.parametrize("seed", range(20))
def test_a_function_of_some_lanes_changes_those_lanes_alone(seed):
    random = Random(seed)
    chosen = random.sample(range(32), (1, 2, 31, 32, random.randint(1, 32))[seed % 5])
    lanes = sum(1 << lane for lane in chosen)
    a, b, old = (tuple(random.getrandbits(32) for _ in range(32)) for _ in range(3))
    wanted = tuple(a[lane] - b[lane] if lane in chosen else old[lane] for lane in range(32))
    assert blend(lanes, in_each(lanes, operator.sub, [a, b]), old) == wanted
