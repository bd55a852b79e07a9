"""The text for new intrinsics: its loops and predicates against TableGen, and its tests against llc."""

import json
import random
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from nvptxgen import load
from nvptxgen.emit.back_end import files
from nvptxgen.emit.back_end.idioms import Idioms
from nvptxgen.emit.back_end.llc_tests import llc_tests_of
from nvptxgen.emit.back_end.predicates import Predicates
from nvptxgen.emit.back_end.usage import usage_of
from nvptxgen.loader.load import packaged_spec
from nvptxgen.loader.operation import _legal_in_the_back_end, _name, _refuse_pointers_as_values
from nvptxgen.model.errors import UserError
from nvptxgen.model.forms import InlineAsm
from nvptxgen.model.gate_words import parse_description
from nvptxgen.model.new_intrinsic import new_intrinsics
from nvptxgen.toolchain.tablegen import ROOT as INTRINSICS
from support import ROOT, llvm_bin, llvm_file, nvptxgen, overlay, succeed, tools, write

UPSTREAM = (ROOT / "tests/data/upstream-changes.yaml").read_text()
BACK_END = (ROOT / "tests/data/back-end.td").read_text()
IRREGULAR = """format: 2
words: {L2_64B: {ptx: "L2::64B"}, L1_evict_first: {ptx: "L1::evict_first"}}
builtins:
  - name: __acme_ld_{class}_{in}_{type}
    new-intrinsic: yes
    returns: <type>
    args: {from: const global void*}
    ptx: ld.global.{class.ptx}.{in.ptx}.{type}
    effects: none
    each: {class: [~, L1_evict_first], in: [~, L2_64B], type: [u8, u16, u32, s32, u64, f32, f64]}
    rules: [{when: {in: L2_64B}, needs: [sm_100f|sm_120a, ptx86]}]
  - name: __acme_load
    new-intrinsic: yes
    args: {to: inout 2 of u32, from: const global void*}
    immediates: {cache: [ca, cg, cs]}
    ptx: ld.global.{cache}.v2.u32 $to, [$from]
    effects: convergent
  - name: __acme_max_{type}
    intrinsic: llvm.nvvm.acme.max_of
    new-intrinsic: yes
    overload: a
    returns: <type>
    args: {a: <type>, b: <type>}
    ptx: max.{type}
    effects: none
    each: {type: [s16, s32, f32, f64]}
"""


def intrinsics_of(*overlays, llvm=22):
    return new_intrinsics(load(llvm=llvm, overlays=overlays).near_entries)


def tablegen_records(intrinsics, *, loops):
    """All the fields of each new record and instruction, with anonymous records spelt out."""
    idioms = Idioms.of_tree(22, "", BACK_END, "", "")
    records = files.records_text(intrinsics, replace(idioms, has_nvvm_builtin=False), loops=loops)
    instructions = files.instructions_text(intrinsics, idioms, loops=loops)
    root = llvm_file(22, f"include/{INTRINSICS}")
    write("own/llvm/IR/IntrinsicsNVVM.td", records)
    only_ours = re.sub(r'include "llvm/IR/Intrinsics(?!NVVM)\w+\.td"', "", root.read_text())
    write(f"own/{INTRINSICS}", only_ours)
    options = ("--dump-json", "-Iown", f"-I{root.parents[2]}", "-")
    dump = json.loads(
        succeed(tools().tablegen("llvm-tblgen"), *options, input=BACK_END + instructions)
    )

    def spelt(value):
        if isinstance(value, list):
            return list(map(spelt, value))
        if not isinstance(value, dict):
            return value
        if value.get("kind") == "def" and dump[value["def"]]["!anonymous"]:
            return fields(dump[value["def"]])
        return value["printable"]

    def fields(record):
        return {k: spelt(v) for k, v in record.items() if k[0] != "!" and k != "TypeInfo"}

    ours = (name for name in dump if name.lower().startswith("int_nvvm_"))
    return {name: fields(dump[name]) for name in ours}, records + instructions


def assert_loops_give_the_plain_records(intrinsics, *, at_most):
    plain, plain_text = tablegen_records(intrinsics, loops=False)
    looped, text = tablegen_records(intrinsics, loops=True)
    assert len(plain) == len(intrinsics) + len({each.name for each in intrinsics})
    assert looped.keys() == plain.keys()
    assert [name for name in plain if plain[name] != looped[name]] == []
    assert "foreach" not in plain_text and text.count("def ") <= at_most * plain_text.count("def ")
    print(f"{len(intrinsics)} intrinsics: {text.count('def ')} defs for {len(plain)} records")


def test_loops_give_the_plain_records():
    overlays = write("upstream.yaml", UPSTREAM), write("irregular.yaml", IRREGULAR)
    assert_loops_give_the_plain_records(intrinsics_of(*overlays, llvm=21), at_most=0.4)


def can_be_an_intrinsic(builtin):
    lowering = builtin.variants[0].lowering
    if not isinstance(lowering.form, InlineAsm):
        return False
    items = {_name(each): each for each in (*lowering.operands, *lowering.results)}
    instruction = lowering.form.operation.instruction
    try:
        _refuse_pointers_as_values(instruction, items)
        for item in items.values():
            _legal_in_the_back_end(item)
    except UserError:
        return False
    return not (instruction.takes_byte_registers and any(i.type.size == 1 for i in items.values()))


@pytest.mark.matrix
def test_loops_give_the_plain_records_for_all_of_isa():
    isa = packaged_spec() / "overlays/isa.yaml"
    names = [b.name for b in load(overlays=[isa]).builtins if can_be_an_intrinsic(b)]
    rule = overlay(f"override: [{{new-intrinsic: yes, match: [{', '.join(names)}]}}]")
    intrinsics = intrinsics_of(isa, rule)
    assert len(intrinsics) > 3000
    assert_loops_give_the_plain_records(intrinsics, at_most=0.5)


def holds(names, definitions, sm, ptx):
    """What the back end's C++ gives for some predicates, on any SM."""
    conditions = {n: "".join(re.findall('"([^"]*)"', text)) for n, text in definitions}
    values = {
        "getSmVersion": sm.number,
        "getPTXVersion": ptx.number,
        "hasArchAccelFeatures": sm.suffix == "a",
        "hasFamilySpecificFeatures": bool(sm.suffix),
    }
    code = " && ".join(f"({conditions.get(name, name)})" for name in names) or "1"
    code = re.sub(r"hasSM<(\d+)>", r"Subtarget->getSmVersion() >= \1", code)
    code = re.sub(r"hasPTX<(\d+)>", r"Subtarget->getPTXVersion() >= \1", code)
    code = re.sub(r"Subtarget->(\w+)\(\)", lambda call: str(values[call[1]]), code)
    for cxx, python in (("&&", "and"), ("||", "or"), ("/", "//"), ("false", "0")):
        code = code.replace(cxx, python)
    return bool(eval(re.sub("!(?!=)", "not ", code)))


def predicates_of(gate):
    predicates = Predicates(Idioms())
    names = predicates.names(gate, "Acme")
    return names, re.findall(r"(?s)def (\w+) : Predicate<(.*?)>;", predicates.take_definitions())


@pytest.mark.quick
def test_predicates_hold_on_the_gate_and_nowhere_else(model):
    grid, chance = model.release.grid, random.Random(33)
    gates = {entry.isa_gate for entry in model.near_entries}
    for _ in range(15):
        gates.add(grid.box(chance.sample(grid.sms, 9), chance.sample(grid.ptxs, 20)))
    for gate in gates:
        predicates = predicates_of(gate)
        for target in chance.sample(list(grid.valid), 40) + list(gate)[:5]:
            assert holds(*predicates, *target) == (target in gate), (predicates, target)


@pytest.mark.quick
def test_a_gate_holds_for_an_sm_that_comes_later_and_uses_the_trees_names(model):
    grid = model.release.grid
    sm, ptx = grid.sms[-1], grid.ptxs[-1]
    later, family = (parse_description(grid, w) for w in ("sm_90+ with ptx90+", "sm_100f"))
    assert predicates_of(later) == (("hasSM<90>", "hasPTX<90>"), [])
    assert holds(*predicates_of(family), sm._replace(number=109, suffix="a"), ptx)
    assert not holds(*predicates_of(family), sm._replace(number=109, suffix=""), ptx)
    hopper = parse_description(grid, "sm_90a with ptx80+")
    trees = {
        BACK_END: ("hasSM90a", "hasPTX<80>"),
        "let Predicates = [SM90a, PTX81]": ("SM90a", "PTX80"),
    }
    for text, names in trees.items():
        assert Predicates(Idioms.of_tree(22, "", text, "", "")).names(hopper, "Acme") == names


# Stock builtins whose intrinsics have each kind of operand and of result between them.
STOCK = (
    *("ff2f16x2_rn", "ff_to_e4m3x2_rn", "e4m3x2_to_f16x2_rn", "fmin_bf16", "fma_rn_d", "mulhi_ull"),
    *("vote_all_sync", "vote_ballot_sync", "elect_sync", "membar_gl", "nanosleep"),
    *("mbarrier_init_shared", "mbarrier_test_wait_shared", "cp_async_wait_group"),
)


@pytest.mark.parametrize("release", [21, 22])
def test_the_check_lines_are_llcs_whole_output(release):
    """LLVM's own intrinsics stand in for new ones, so that a stock llc can say what it prints."""
    stock = {entry.name: entry for entry in load(llvm=release).entries}
    rules = [
        f"  - {{match: {name}, new-intrinsic: yes, intrinsic: {stock[name].variants[0].intrinsic}}}"
        for name in (f"__nvvm_{each}" for each in STOCK)
    ]
    model = load(llvm=release, overlays=[overlay("\n".join(["override:", *rules]))])
    tests = llc_tests_of(new_intrinsics(model.near_entries), model.release, Idioms())
    compared = 0
    for target, text in tests.items():
        options = ("-mtriple=nvptx64", f"-mcpu={target.sm}", f"-mattr=+{target.ptx}")
        ptx = succeed(llvm_bin(release) / "llc", *options, input=text)
        bodies = re.findall(r"(?ms)^\{\n(.*?)\n\s*// -- End function", ptx)
        expected = re.findall(r"(?m)^; CHECK:       \{\n((?:; CHECK.*\n)+)", text)
        for body, checks in zip(bodies, expected, strict=True):
            lines = (
                re.sub(r"(?<=\S)[ \t]+", " ", x).expandtabs(2).rstrip() for x in body.split("\n")
            )
            wanted = [f"; CHECK-NEXT:  {line}" if line else "; CHECK-EMPTY:" for line in lines]
            assert checks.splitlines() == wanted
            compared += 1
    assert compared >= len(STOCK)


MARKUP = [
    "*a* __b__ `c` ``d`` <e> [f](g) &amp; |h| \\i $j$ {k}`l` ~~m~~ n_ snake_case",
    "# heading",
    "1. item",
    "- item",
    "% nvptxgen end intrinsics",
    ".. include:: secret",
    "literal::",
    f"{'word ' * 15}word === --- 2) +",
]


@pytest.mark.quick
def test_a_description_stays_text_in_the_manual_and_in_tablegen():
    entry = {"intrinsic": "llvm.nvvm.leave", "new-intrinsic": "yes", "ptx": "exit"}
    entry |= {
        "effects": "side-effect",
        "title": "a *b*\nc */ \\",
        "description": "\n\n".join(MARKUP),
    }
    text = json.dumps({"format": 2, "intrinsics": [entry]})
    intrinsics = intrinsics_of(write("markup.yaml", text))
    tokens = MarkdownIt("commonmark").enable("strikethrough").parse(usage_of(intrinsics, ".md"))
    inline = [token.children for token in tokens if token.type == "inline"]
    shown = ["".join(c.content if c.type == "text" else " " for c in each) for each in inline]
    assert shown[0] == "A *b* c */ \\" and shown[4:-1] == MARKUP
    overview = usage_of(intrinsics, ".rst").partition('"""""""""\n\n')[2].rpartition("\n\nThe")[0]
    assert [" ".join(re.sub(r"\\(.)", r"\1", x).split()) for x in overview.split("\n\n")] == MARKUP
    bare = re.sub(r"\\.", "x", overview)
    assert not re.search(r"[*`|]|_\b|::$|(\A|\n\n)(\W|[0-9]\.)", bare, re.MULTILINE)
    assert len(tablegen_records(intrinsics, loops=True)[0]) == 2


@pytest.mark.quick
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (("    overload: a\n", ""), "name under 'overload' each argument whose type differs"),
        (
            (
                "b: <type>}",
                "b: <other>}\n    variants: [{type: s32, other: s16}, {type: s16, other: s32}, {type: f32, other: s32}]",
            ),
            "in another way",
        ),
        (("s16, s32, f32", "s8, s32, f32"), "use 'lower: {as: asm}'"),
        (("cache: [ca, cg, cs]}", "cache: [ca, cg]}\n    overload: from"), "only on a number"),
    ],
)
def test_an_overload_that_no_record_can_say_is_refused(change, words):
    done = nvptxgen("generate", "--overlay", write("bad.yaml", IRREGULAR.replace(*change)))
    assert done.status == 2 and words in done.err and "bad.yaml:" in done.err, done.err
