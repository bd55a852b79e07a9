"""The table of the ISA, and what it does to the entries that are held against it."""

import pytest

from nvptxgen import load
from nvptxgen.loader.isa_table import isa_of
from nvptxgen.loader.load import SpecFolder, packaged_spec, parse_document
from nvptxgen.loader.selection import Selection
from nvptxgen.model.errors import UserError
from nvptxgen.model.isa_calls import plain_opcode
from nvptxgen.ptx.instruction import Access
from nvptxgen.ptx.isa import PATH, packaged_isa
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.signatures import signatures
from support import RELEASED, write

ALL_EFFECTS = {"convergent", "volatile", "side-effect", "barrier"}
ASM = "lower: {as: asm}, "


def builtin(entry, spec=None):
    folder = SpecFolder(spec)
    overlay = parse_document(f"format: 2\nbuiltins:\n  - {{name: __x, {entry}}}", "mine.yaml")
    return folder.model(None, [overlay], Selection(names=["__x"]), is_partial=True).builtins[0]


def effects(entry, spec=None):
    return set(builtin(entry, spec).variants[0].meaning.effects)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("returns: u32, ptx: 'mov.u32 $result, %clock'", {"volatile"}),
        ("returns: u32, ptx: 'cvt.u32.u64 $result, %globaltimer'", {"volatile"}),
        ("returns: u32, ptx: 'mov.u32 $result, %laneid'", set()),
        ("returns: u32, ptx: activemask.b32", {"convergent", "volatile"}),
        ("returns: u32, args: [u32, u32], ptx: add.cc.u32", {"volatile"}),
        ("returns: u32, args: [u32*], ptx: ld.acquire.gpu.u32", {"volatile", "barrier"}),
        ("returns: u32, args: [u32*, u32], ptx: atom.add.u32", {"volatile", "side-effect"}),
        ("args: [u32], ptx: nanosleep.u32", {"side-effect"}),
        ("ptx: griddepcontrol.wait", {"side-effect", "barrier"}),
        ("ptx: tcgen05.not_yet_invented", {"side-effect"}),
    ],
)
def test_an_entry_has_the_tables_effects_whatever_it_says(entry, expected):
    assert effects(ASM + entry) == effects(f"{ASM}{entry}, effects: none") == expected
    assert effects(f"{ASM}{entry}, effects: convergent") == expected | {"convergent"}


@pytest.mark.parametrize("ptx", ["frobnicate.b32", "'mov.u32 $result, %not_yet_invented'"])
def test_what_the_table_lacks_has_the_strongest_effects_unless_the_entry_states_them(ptx):
    entry = f"{ASM}returns: u32, ptx: {ptx}"
    assert effects(entry) == ALL_EFFECTS
    assert builtin(entry).variants[0].operation.memory is Access.BOTH
    assert effects(f"{entry}, effects: none") == set()


DIV = "returns: f32, ptx: div.rn.f32, "
BFE = f"{ASM}returns: u32, ptx: bfe.u32, "
CALL = "intrinsic: llvm.nvvm.div.rn.f, "


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        (ASM + DIV + "args: {b: f32, a: f32}", "'b' is passed before 'a'"),
        (ASM + DIV + "args: {a: f32, b: f32}, operands: [b, a]", "'div.rn.f32 d, a, b'"),
        (CALL + DIV + "args: {b: f32, a: f32}", "'b' is passed before 'a'"),
        (CALL + DIV + "args: {a: f32, b: f32}, lower: {operands: [b, a]}, operands: [b, a]", "'b'"),
        (ASM + "returns: f32, args: {a: f32, b: f32}, ptx: 'sub.f32 $result, $b, $a'", "'b' is"),
        (BFE + "args: {value: u32, Length: u32, start: u32}", "'Length' is passed before 'start'"),
        (
            ASM + "returns: u32, args: {p: u32*, value: u32, expected: u32}, ptx: atom.cas.b32",
            "'value' is passed before 'expected'",
        ),
        (
            ASM + "returns: u32, args: [u32, u32, u32], immediates: {n: 0..256}, ptx: lop3.b32",
            "'n' may be 256, but in the ISA that operand of lop3.b32 is from 0 to 255",
        ),
        (
            "intrinsic: llvm.nvvm.cp.async.wait.group, immediates: {n: -1..7}, "
            "ptx: 'cp.async.wait_group {n}'",
            "is given -1, but",
        ),
        (ASM + "args: {x: inout u32*}, ptx: 'mov.b32 $x, $x'", "changes nothing"),
        (ASM + "immediates: {n: 24..256 step 4}, ptx: setmaxnreg.inc.sync.aligned.u32", "be 28"),
        (
            ASM + "args: [shared void*, global void*], immediates: {n: 8|16}, "
            "ptx: cp.async.cg.shared.global",
            "may be 8",
        ),
    ],
)
def test_an_entry_that_contradicts_the_table_is_refused_at_its_line(entry, words):
    with pytest.raises(UserError) as refusal:
        builtin(entry)
    assert words in refusal.value.cause and refusal.value.at[:2] == ("mine.yaml", 3)


@pytest.mark.parametrize(
    ("entry", "operands"),
    [
        (ASM + DIV + "args: {b: f32, a: f32}, operands: [a, b]", ("a", "b")),
        (ASM + DIV + "args: {under: f32, over: f32}, operands: [over, under]", ("over", "under")),
        (ASM + DIV + "args: [f32, f32], operands: [b, a]", ("b", "a")),
        (CALL + DIV + "args: {x: f32, y: f32}", ("x", "y")),
        (
            CALL + "returns: f32, args: {x: f32, y: f32}, ptx: 'div.rn.f32 $result, $y, $x'",
            ("y", "x"),
        ),
    ],
)
def test_operands_are_in_order_unless_the_entry_says_otherwise(entry, operands):
    assert builtin(entry).variants[0].meaning.sources == operands


def test_an_argument_that_is_also_the_result_is_not_out_of_order():
    args = "args: {c: inout f32*, a: f32, b: f32}"
    assert builtin(f"{ASM}{args}, ptx: 'fma.rn.f32 $c, $a, $b, $c'").params[0].is_updated


def test_a_constant_with_no_values_gets_those_of_the_isa():
    lop3 = builtin(ASM + "returns: u32, args: [u32, u32, u32, immediate u32], ptx: lop3.b32")
    assert lop3.immediates[0].values == range(256) and lop3.legal_constants == [(0,), (255,)]


@pytest.mark.parametrize(
    ("opcode", "expected"),
    [
        ("min.f32", ["d, a, b", "d, a, b, c"]),
        ("ld.global.L2::cache_hint.b32", ["d, [a], cache_policy"]),
        ("shfl.sync.up.b32", ["d, a, b, c, membermask", "d|p, a, b, c, membermask"]),
        ("cp.async.bulk.global.shared::cta.bulk_group", ["[dst], [src], size"]),
        ("mbarrier.arrive.shared::cluster.b64", ["_, [addr]", "_, [addr], count"]),
        ("cp.async.bulk.commit_group", [""]),
    ],
)
def test_an_opcodes_words_decide_its_operands(opcode, expected):
    assert list(map(str, signatures(packaged_isa(), Opcode.parse(opcode)))) == expected


@pytest.mark.parametrize(
    "release", [22, *(pytest.param(each, marks=pytest.mark.matrix) for each in (9, 14, 19, 21, 23))]
)
def test_the_packaged_table_is_valid_and_the_packaged_spec_agrees_with_it(spec, release):
    """A copy is checked in full and gets the table's effects, which the packaged spec is spared."""
    model, copy = load(llvm=release), load(spec.path, release)
    pairs = zip((*model.entries, *model.wrappers), (*copy.entries, *copy.wrappers), strict=True)
    assert [
        ours.name
        for ours, held in pairs
        if [v.meaning for v in ours.variants] != [v.meaning for v in held.variants]
    ] == []
    opcodes = {plain_opcode(v.opcode) for e in model.entries for v in e.variants if v.opcode}
    assert len(opcodes) > 300
    assert [each for each in opcodes if each and not packaged_isa().behaviour(each).is_known] == []


def test_a_spec_folder_has_its_own_table(spec):
    spec.edit(PATH, "instructions:\n", "instructions:\n  frobnicate: {effects: convergent}\n")
    assert effects(ASM + "returns: u32, ptx: frobnicate.b32", spec.path) == {"convergent"}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("effects: volatile}", "effects: volatle}", "did you mean 'volatile'"),
        ("memory: reads", "memory: read", "did you mean 'reads'"),
        ("mask: u32, base", "mask: word, base", "cannot read the description"),
        ("d, mask, base, offset", "d, mask, base, ofset", "'ofset' has no description"),
        ("'%is_explicit_cluster'", "'%is_(explicit'", "no regular expression"),
        ("stacksave: {effects: volatile,", "stacksave: {", "no row gives the 'effects'"),
        ("stacksave: {effects:", "stacksave: {efects:", "unknown key"),
    ],
)
def test_a_mistake_in_the_table_is_reported_at_its_line(tmp_path, old, new, words):
    text = (packaged_spec() / PATH).read_text()
    write(tmp_path / PATH, text.replace(old, new, 1))
    with pytest.raises(UserError) as refusal:
        isa_of(tmp_path)
    assert words in refusal.value.cause
    assert refusal.value.at.line == text.count("\n", 0, text.index(old)) + 1


def test_a_spec_from_before_the_table_opens_and_its_overlays_are_held_to_the_packaged_one():
    old = RELEASED / "first/spec"
    assert not (old / PATH).exists()
    shuffle = SpecFolder(old).model(only=Selection(names=["__nvvm_shfl_sync_up_i32"])).builtins[0]
    assert (shuffle.variants[0].meaning.sources, shuffle.variants[0].meaning.effects) == (
        None,
        None,
    )
    assert effects(ASM + "returns: u32, ptx: 'mov.u32 $result, %clock'", old) == {"volatile"}
