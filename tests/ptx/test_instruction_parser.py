"""The typed instruction and its parser."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nvptxgen.model.globs import glob_regex
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Access, Address, Group, Instruction, Name, Number
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.parser import parse_function, parse_instruction, parse_module
from nvptxgen.ptx.spellings import spellings

pytestmark = pytest.mark.quick
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)

names = st.sampled_from(["%r1", "%rd20", "%tid.x", "$L__BB0_1", "f_param_0", "_"]).map(Name)
numbers = st.one_of(
    st.integers(-(2**63), 2**64 - 1).map(Number),
    st.builds(Number, st.integers(0, 2**32 - 1), st.just(32)),
    st.builds(Number, st.integers(0, 2**64 - 1), st.just(64)),
)
vectors = st.builds(Group, st.sampled_from("{("), st.lists(names | numbers, max_size=4).map(tuple))
addresses = st.builds(
    Address, names, st.integers(-(2**31), 2**31), st.lists(names | vectors, max_size=2).map(tuple)
)
pairs = st.builds(Group, st.just("|"), st.tuples(names | vectors, names))
predicates = st.builds(Name, st.just("%p1"), st.booleans())
modifiers = st.lists(
    st.sampled_from(["rn", "ftz", "sat", "relaxed", "cta", "L2::cache_hint", "v2", "3d"]),
    unique=True,
)
mnemonics = st.sampled_from(["add", "atom", "ld", "bar", "mbarrier.arrive", "tcgen05.wait::ld"])
types = st.lists(st.sampled_from(["u32", "s8", "f16x2", "e4m3x2", "pred"]), max_size=2)


def opcode(*words):
    return Opcode.parse(".".join(words))


@seeded
@given(
    mnemonics,
    modifiers,
    types,
    st.lists(names | numbers | vectors | addresses | pairs | predicates, max_size=5),
    st.none() | predicates,
)
def test_what_is_printed_is_read_back(mnemonic, modifiers, types, operands, guard):
    instruction = Instruction(opcode(mnemonic, *modifiers, *types), tuple(operands), guard)
    assert parse_instruction(f"{instruction};") == instruction
    assert parse_function(f".func f() {{ {instruction}; }}").body == (instruction,)


@seeded
@given(mnemonics, modifiers, types, st.randoms(use_true_random=False))
def test_the_order_of_modifiers_is_nothing_to_an_opcode(mnemonic, modifiers, types, random):
    shuffled = random.sample(modifiers, len(modifiers))
    canonical = opcode(mnemonic, *modifiers, *types).canonical
    assert opcode(mnemonic, *shuffled, *types).canonical == canonical == canonical.canonical


@seeded
@given(
    st.lists(st.sampled_from([*"{}[]();,|!-+@:=<> \n", ".func f", ".reg .b32 ", "0f", "9", "x"]))
)
def test_any_text_is_read_or_refused(pieces):
    for text in ("".join(pieces), f".func f() {{ {''.join(pieces)} }}"):
        try:
            assert set(parse_module(text).functions) <= set(text.replace("(", " ").split()) | {"f"}
        except PtxError as error:
            assert str(error)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("atom.add.u32", "atom.relaxed.gpu.add.s32", True),
        ("atom.add.u32", "atom.sys.add.u32", False),
        ("atom.max.u32", "atom.max.s32", False),
        ("add.rn.ftz.sat.f32", "add.rn.sat.ftz.f32", True),
        ("add.f32", "add.rn.f32", False),
        ("add.sat.s32", "add.sat.u32", False),
        ("ld.param.f32", "ld.param.b32", True),
        ("ld.s8", "ld.u8", False),
        ("mul.hi.s32", "mul.hi.u32", False),
        ("setp.ne.s32", "setp.ne.b32", True),
        ("setp.lt.s32", "setp.lt.u32", False),
        ("bar.sync", "barrier.cta.sync.aligned", True),
        ("bar.sync", "barrier.sync", False),
        ("mbarrier.arrive.shared.b64", "mbarrier.arrive.release.cta.shared::cta.b64", True),
        ("mma.row.col.f32.f16", "mma.col.row.f32.f16", False),
        ("cp.async.bulk.global.shared::cta", "cp.async.bulk.shared::cta.global", False),
        ("multimem.red.add.u32", "multimem.red.relaxed.sys.add.u32", True),
        ("multimem.ld_reduce.add.u32", "multimem.ld_reduce.relaxed.sys.add.u32", False),
        ("multimem.st.f16x2", "multimem.st.weak.b32", True),
        ("cvt.f32.f16", "cvt.f16.f32", False),
    ],
)
def test_equivalent_spellings(one, other, same):
    assert (Opcode.parse(one).canonical == Opcode.parse(other).canonical) is same


@pytest.mark.parametrize(
    ("wanted", "printed", "same"),
    [
        ("atom.add.u32", "atom.add.s32", True),
        ("atom.add.u32", "atom.add.f32", False),
        ("atom.add.u32", "red.add.u32", False),
        ("ld.global.u32", "ld.global.f32", True),
        ("ld.global.v2.b32", "ld.global.b64", True),
        ("ld.relaxed.gpu.v2.b32", "ld.relaxed.gpu.b64", False),
    ],
)
def test_a_test_that_matches_text_takes_the_spellings_that_the_judge_does(wanted, printed, same):
    assert bool(glob_regex(spellings(Instruction(Opcode.parse(wanted)))).fullmatch(printed)) is same
    assert (Opcode.parse(wanted).access is Opcode.parse(printed).access) is same


@pytest.mark.parametrize(
    ("text", "results", "sources", "memory"),
    [
        ("shfl.sync.up.b32 d|p, a, 1, 0, -1", "d p", "a 1 0 -1", Access.NONE),
        ("st.v2.b8 [a+-4], {x, y}", "", "[a+-4] x y", Access.WRITES),
        ("ld.b8 d, [a-4]", "d", "[a+-4]", Access.READS),
        ("bar.sync a, b", "", "a b", Access.BOTH),
        ("bar.red.or.pred d, 0, !p", "d", "0 !p", Access.BOTH),
        ("atom.exch.b32 d, [a], 0x10U", "d", "[a] 16", Access.BOTH),
        ("suld.b.3d.b8.trap {d}, [s, {x, y, z, z}]", "d", "[s, {x, y, z}] x y z", Access.READS),
        ("tcgen05.ld.red.spcompress.sp::2:4.b2 {m}, {c}, d, [a]", "m c d", "[a]", Access.READS),
        ("mbarrier.test_wait.b64 p|q, r, [a], s", "p q r", "[a] s", Access.BOTH),
        ("mov.f64 d, -1.5", "d", "0dBFF8000000000000", Access.NONE),
    ],
)
def test_what_an_instruction_reads_and_writes(text, results, sources, memory):
    instruction = parse_instruction(text)
    assert " ".join(map(str, instruction.results)) == results
    assert " ".join(map(str, instruction.sources)) == sources
    assert instruction.memory is memory


@pytest.mark.parametrize(
    ("text", "is_narrow"),
    [
        ("cvt.rn.f16x2.e2m1x2 d, a", True),
        ("st.async.release.gpu.b8 [a], b", True),
        ("mov.b32 d, {a, b, c, e}", True),
        ("mov.b32 d, {a, b}", False),
        ("cvt.rni.sat.s8.f32 d, a", False),
        ("ld.global.b8 d, [a]", False),
        ("add.u16 d, a, b", False),
    ],
)
def test_which_instructions_take_a_byte_only_in_a_register_of_its_own_width(text, is_narrow):
    assert parse_instruction(text).takes_byte_registers is is_narrow


def test_a_file_with_variables_and_inner_blocks():
    module = parse_module(
        """.version 8.0
        .target sm_80, debug
        .extern .func (.param .b32 r) elsewhere (.param .b64 p);
        .global .align 4 .b16 table[4] = {1, -2};
        .visible .entry k(.param .u64 .ptr .global .align 4 k_param_0) .maxntid 32, 1, 1 {
          .reg .pred %p<2>;
          .shared .align 4 .b8 tile[2][8];
          .loc 1 2 3
          { .reg .pred %p1; again: @%p1 bra again; }  // ends; {
        again:
          @!%p1 bra again;
        }
        .section .debug_loc { }"""
    )
    ((table,), (kernel,)) = module.variables, module.functions.values()
    assert (table.size, table.initial) == (8, (Number(1), Number(-2)))
    assert [(v.space, v.size) for v in (*kernel.params, *kernel.variables)] == [
        ("param", 8),
        ("shared", 16),
    ]
    assert list(map(str, kernel.body)) == ["@%p1$1 bra again$1", "@!%p1 bra again"]
    assert kernel.labels == {"again$1": 0, "again": 1}
    assert (kernel.is_kernel, kernel.width("%p1"), kernel.width("%r1")) == (True, 1, None)
