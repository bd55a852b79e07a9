"""No setting is ignored: each key, on each kind of entry, changes something or is refused.

What a model does is read from the code that uses it, and not from the loader's table of scopes.
"""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

from nvptxgen.emit.outputs import outputs
from nvptxgen.fork.sync.intrinsic_properties import _wanted as wanted_properties
from nvptxgen.judge.checks import CHECKS, Callees
from nvptxgen.judge.judge import Judge
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.loader.decode import record_keys
from nvptxgen.loader.header_schema import FunctionSettings
from nvptxgen.loader.load import SpecFolder, packaged_spec, parse_document
from nvptxgen.loader.schema import Document, Settings
from nvptxgen.loader.scopes import SCOPES
from nvptxgen.loader.selection import NO_ENTRIES
from nvptxgen.model.builtin import Builtin, Intrinsic
from nvptxgen.model.errors import UserError
from nvptxgen.probe.calls import Call
from nvptxgen.probe.ir_cases import ir_cases
from nvptxgen.query.details import show_text
from support import RELEASED, nvptxgen, overlay, spelt_out, write

pytestmark = pytest.mark.quick

ADD = {"returns": "s32", "args": {"a": "s32", "b": "s32"}, "ptx": "add.s32"}
LOAD = {"returns": "s32", "args": {"a": "s32*", "b": "s32"}, "ptx": "atom.add.u32"}
ATOMIC = {"as": "atomicrmw", "op": "add", "order": "relaxed", "scope": "device"}
MEANT = {"operands": "in-order", "effects": "side-effect"}
KINDS = {
    "direct": ("builtins", ADD | MEANT | {"clang-builtin": "yes"}),
    "call": ("builtins", ADD),
    "atomic": ("builtins", LOAD | MEANT | {"lower": ATOMIC}),
    "asm": ("builtins", LOAD | MEANT | {"lower": {"as": "asm"}}),
    "new": ("builtins", LOAD | MEANT | {"new-intrinsic": "yes"}),
    "custom": ("builtins", {"args": {"a": "s32"}, "kind": "custom", "intrinsic": "~"}),
    "matrix": (
        "builtins",
        {"args": {"d": "out D of f32", "a": "in A of f16"}, "each": {"shape": "m16n8k8"}}
        | {"immediates": {"n": "0..1"}, "ptx": "mma.sync", "mlir": "nvvm.x $a attr-dict"},
    ),
    "intrinsic": ("intrinsics", LOAD | MEANT),
    "wrapper": ("wrappers", ADD | {"operands": "in-order"}),
    "module": ("mlir-cases", {"module": "llvm.func @f()"}),
}
# For each key, values that no entry above has.
VALUES = {
    "name": ["__renamed"],
    "kind": ["custom", "wmma"],
    "returns": ["u64"],
    "args": [{"a": "u64", "b": "u64"}],
    "attributes": ["nothrow", "const"],
    "immediates": [{"extra": "0..3"}],
    "checked": ["yes", "no"],
    "optional": [{"more": "s32"}],
    "reflection.strings": [{"a": "word"}],
    "fragments.registers": [{"A": "7"}],
    "fragments.element-bits": ["32"],
    "fragments.arrangement": [{"A": "sparse"}],
    "without": ["a"],
    "exposed": ["yes", "no"],
    "if-available": ["yes"],
    "table-gate": ["sm_80", "raw(sm_80)"],
    "isa-gate": ["sm_80"],
    "only": [{"n": "1"}],
    "needs": ["sm_80"],
    "until": ["sm_80"],
    "native": ["sm_80"],
    "intrinsic": ["llvm.nvvm.other"],
    "enum": ["nvvm_other"],
    "overload": ["a"],
    "lower": [{"operands": ["b", "a"]}, ATOMIC | {"op": "xor"}],
    "new-intrinsic": ["yes"],
    "clang-builtin": ["yes", "no"],
    "intrinsic-properties": [{"add": "IntrConvergent"}],
    "no-chip": [{"caller": "a header"}],
    "reflection.folds-to": ["3"],
    "ir": ["%result = add i32 $a"],
    "ptx": ["sub.s32"],
    "means": ["mov.b32 %r, $a"],
    "points-to": ["shared"],
    "reflection.asks-chip": ["__CUDA_ARCH"],
    "operands": [["b", "a"]],
    "unused": ["b"],
    "commutes": ["yes"],
    "effects": ["barrier"],
    "target-option": ["texmode_independent"],
    "observed": ["yes"],
    "omits": [{"add": "ptx60"}, {"sync": "ptx60"}],
    "spaces": [["generic", "global"]],
    "mlir.op": ["nvvm.other $a"],
    "mlir.attributes": [{"flag": "unit"}],
    "mlir.intrinsic": ["llvm.nvvm.other"],
    "mlir.ptx": ["sub.s32"],
    "mlir.module": ["llvm.func @g()"],
    "mlir.error": ["it is refused"],
    "fixes": ["known"],
    "why": ["a reason"],
}
RELEASE = {
    "intrinsics": [{"name": "__nvvm_flawed"}],
    "defects": {"known": {"match": "__nvvm_flawed", "stage": "ir", "cause": "value", "why": "so"}},
}


def document(sections, name="overlay.yaml"):
    return parse_document(json.dumps({"format": "2", **sections}, indent=1), name)


def small_spec(sections=None):
    """A spec with the vocabulary of the shipped one, and only these entries."""
    for name in ("types.yaml", "targets.yaml"):
        write(f"small/{name}", (packaged_spec() / name).read_text())
    write("small/entries.yaml", json.dumps({"format": "2", **(sections or {})}))
    write("small/releases/22.yaml", json.dumps({"format": "2", **RELEASE}))
    return SpecFolder(Path("small"))


def planned_checks(entry, model):
    """What `check` would compile for an entry, and what it would hold the code against."""
    judge = Judge(model.encodings)
    callee = Callees.BUILTIN if isinstance(entry, Builtin) else Callees.INTRINSIC
    if isinstance(entry, Builtin | Intrinsic):
        yield [(case.function, case.space, entry.target_option) for case in ir_cases([entry])]
    for call in Call.each(entry):
        variant = call.variant
        yield call.probe(), variant.isa_gate, variant.meaning.effects is None and callee
        for target in (variant.isa_gate.lowest(), variant.isa_gate.highest()):
            subject = SpecReference.of(call, target)
            if subject.wanted.instruction or variant.meaning.lines:
                yield subject.is_native, subject.lines, variant.meaning.commutes
                yield variant.meaning.sources
            if isinstance(entry, Builtin | Intrinsic):
                checks = (check for check in CHECKS if check.applies and check.callees & callee)
                yield [check.stage for check in checks if check.applies(judge, subject)]
        if isinstance(entry, Builtin | Intrinsic):
            yield variant.sound & entry.accepted, variant.mlir
            if variant.is_lowered and variant.intrinsic:  # These are held against TableGen.
                yield variant.enum, variant.overload


def behaviour(model):
    entries = (*model.near_entries, *model.wrappers)
    shown = (show_text(entry, model.release).splitlines() for entry in entries)
    return (
        outputs(model, "", bulky=True),
        [[line for line in lines if not line.startswith("  spec ")] for lines in shown],
        [spelt_out(list(planned_checks(entry, model))) for entry in entries],
        [(b.is_custom, b.is_direct and not b.variants[0].operation) for b in model.builtins],
        wanted_properties(model.near_entries),
        [(each.name, each.means, len(each.defects)) for each in model.atomic_operations],
        [(m.name, m.text, m.error, m.opcode, spelt_out(m.gate)) for m in model.mlir_modules],
    )


def placed(place, section, entry, setting):
    """The sections of a file that has an entry, with one more setting in one of its places."""
    if place == "entry":
        return {section: [entry | setting]}
    if place == "row":
        return {section: [entry | {"variants": [setting]}]}
    return {section: [entry], place: [setting | {"match": "__nvvm_x"}]}


def is_as_it_was(key, value, model):
    """Whether a setting only says what is true already, which is no mistake."""
    builtin = next(iter(model.builtins), None)
    now = {
        "kind": "custom" if builtin and builtin.is_custom else "",
        "exposed": bool(builtin),
        "checked": builtin and builtin.is_checked,
        "clang-builtin": builtin and builtin.is_direct,
    }
    if key == "new-intrinsic":
        return any(name.endswith(".td.inc") for name in outputs(model, ""))
    return key in now and now[key] == {"yes": True, "no": False}.get(value, value)


def test_every_setting_has_a_scope_and_a_value_to_try():
    assert {re.sub("[-.]", "_", key) for key in VALUES} == SCOPES.keys()
    assert SCOPES.keys() == Settings.__annotations__.keys() - {"excluded"}


@pytest.mark.parametrize("is_stock", [False, True], ids=["added", "stock"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_key_changes_an_output_or_a_verdict_or_is_refused(kind, is_stock):
    chance = random.Random(f"{kind} {is_stock}")
    section, entry = KINDS[kind]
    entry = entry | {"name": "__nvvm_x"}
    folder = small_spec({section: [entry]} if is_stock else {})
    plain = folder.stacked(22, [] if is_stock else [document({section: [entry]})])[0]
    before, ignored, refused = behaviour(plain), [], 0
    moved = [document({"llvm": "22"} | ({} if is_stock else {section: [entry]}))]
    assert behaviour(folder.stacked(22, moved)[0]) == before
    for key, values in VALUES.items():
        value = chance.choice([v for v in values if not is_as_it_was(key, v, plain)] or [None])
        places = ["override"] if kind == "module" else ["entry", "row", "rules", "override"]
        if value is None:
            continue
        group, _, member = key.partition(".")
        setting = {group: {member: value} if member else value}
        if group == "mlir" and member != "op" and "mlir" in entry:
            setting["mlir"]["op"] = entry["mlir"]
        sections = placed(chance.choice(places), section, entry, setting)
        if is_stock:
            sections = {"override": [{"match": "__nvvm_x"} | setting]}
        try:
            after = behaviour(folder.stacked(22, [document(sections)])[0])
        except UserError as error:
            assert error.at, (key, error)
            refused += 1
            continue
        # `if-available` shows only in a release that lacks something, and `why` is a comment.
        if after == before and key not in ("if-available", "why"):
            ignored.append(setting)
    assert not ignored, ignored
    assert 5 < refused < len(VALUES) - 5


SECTIONS = {
    "llvm": "21",
    "default-release": "21",
    "superseded": None,  # It names what a later release has, and `rebase` is tested with it.
    "tests": None,  # Only `sync` reads it, and its tests do.
    "style": {"and": "bare"},
    "targets": {"lacks": "sm_90"},
    "address-spaces": {"shared": "9"},
    "attribute-letters": {"NoThrow": "z"},
    "either-sign": "Const",
    "types": {"s32": {"c": "long"}},
    "words": {"s32": {"suffix": "other"}},
    "memory": {"types": "u8", "spaces": "global", "volatile": "global", "read-only": "constant"},
    "atomic-operations": {
        "needs": "sm_70",
        "cluster-needs": "sm_90",
        "spaces": "global",
        "means": {"fence": "fence.sc.sys"},
    },
    "gemms": [{"mma": "x", "layout": "x", "block": "x", "warps": "x", "panel": "x"}],
    "remove": "__nvvm_x_i",
    "take": [{"llvm": "21", "match": "__nvvm_x_i"}],
    "family": "ours",
    "title": "Ours",
    "defaults": {"needs": "sm_80"},
    "builtins": [{"name": "__new"}],
    "intrinsics": [{"name": "__new"}],
    "wrappers": [{"name": "__new"}],
    "mlir-cases": [{"name": "__new", "module": "llvm.func @f()"}],
    "rules": [{"needs": "sm_80"}],
    "expose": "__nvvm_flawed",
    "unmodelled": {"llvm.nvvm.y": "no instruction"},
    "override": [{"match": "__nvvm_x_i", "until": "sm_90"}],
    "fixed": "known",
    "defects": {"new": {"match": "__nvvm_x_i", "stage": "ir", "cause": "value", "why": "so"}},
}


def test_each_section_of_an_overlay_changes_something_or_is_refused():
    assert SECTIONS.keys() == record_keys(Document).keys() - {"format"}
    entry = {
        "name": "__nvvm_x_{type.suffix}",
        "each": {"type": "s32"},
        "args": ["shared s32*", "in 2 of s32"],
        "attributes": ["nothrow", "CustomTypeChecking"],
        "checked": "yes",
        "needs": ["sm_80", "ptx70"],
    }
    folder = small_spec({"builtins": [entry]})

    def seen(*overlays):
        model = folder.stacked(None, overlays)[0]
        return behaviour(model), model.notices, model.library().unmodelled

    before, refused = seen(), set()
    assert seen(document({"llvm": "22"})) == before
    for key, value in SECTIONS.items():
        try:
            assert value is None or seen(document({key: value})) != before, key
        except UserError as error:
            assert error.at.file == "overlay.yaml"
            refused.add(key)
    assert refused == {"default-release", "family", "title", "defaults", "rules", "gemms", "take"}


FORMS = {
    "calls": {"calls": "__nvvm_x"},
    "ptx": {"ptx": "add.s32", "effects": "none"},
    "cast": {"cast": "s32"},
    "space": {"space": "shared", "returns": "void*"},
}
FUNCTION_VALUES = {
    "returns": "s64",
    "args": {"a": "u16", "b": "u16"},
    "default-args": {"b": "1"},
    "operands": ["b", "a"],
    "effects": "volatile",
    "predicate": "yes",
    "needs": "sm_80",
    "cuda": "11.0",
    "until-cuda": "12.0",
    "extern-c": "yes",
    "preferred": "yes",
    "serves": "__other",
    "means": "builtin",
    "in-stock-from": "23",
    "interposes": "static",
    "neds": "sm_80",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_key_of_a_header_function_changes_it_or_is_refused(form):
    assert FUNCTION_VALUES.keys() >= record_keys(FunctionSettings).keys() - {*FORMS, "split"}
    folder = small_spec({"builtins": [{"name": "__nvvm_x", **ADD}]})

    def function(setting):
        rows = [{"type": "s32", **FORMS["calls"]}, {"type": "u32", **FORMS[form], **setting}]
        entry = {"name": "__f", "returns": "<type>", "args": {"a": "<type>", "b": "<type>"}}
        file = {"format": "2", "first-release": "9", "stock": [], "replaces": [], "aliases": {}}
        sections = [{"title": "All", "functions": [entry | {"variants": rows}]}]
        text = json.dumps(file | {"in-template": [], "sections": sections}, indent=1)
        write("small/headers/intrinsics.yaml", text)
        model = folder.stacked(22, [])[0]
        return spelt_out((model.cuda_header.sections[0].functions[1], model.wrappers))

    before = function({})
    assert function({"extern-c": "no"}) == before
    for key, value in FUNCTION_VALUES.items():
        try:
            assert function({key: value}) != before, key
        except UserError as error:
            assert error.at.file.endswith("intrinsics.yaml") and repr(key) in error.cause


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (
            "builtins:\n- builtin: __x\n  args: [u32]\n  ptx: nanosleep.u32\n  effects: side-effect\n"
            "  lower: {as: asm}",
            "overload: a",
        ),
        ("intrinsics:\n- builtin: __x", "attributes: nothrow"),
        (
            "builtins:\n- builtin: __x\n  returns: u8\n  args: [u8*]\n  ptx: ld.u8\n"
            "  effects: none\n  new-intrinsic: yes",
            "clang-builtin: yes",
        ),
        ("override:\n- match: __nvvm_atom_cas_gen_i", "lower: {op: add}"),
        ("override:\n- match: __nvvm_ldg_i", "lower: {scope: block}"),
    ],
)
def test_the_error_is_at_the_key(text, key):
    done = nvptxgen("list", "--overlay", overlay(f"{text}\n  {key}"))
    line, name = text.count("\n") + 3, key.partition(":")[0]
    assert done.status == 2 and f"overlay.yaml:{line}:3: error: '{name}' has no effect" in done.err


def test_a_setting_needs_an_effect_on_one_entry_at_its_own_layer_or_at_the_last():
    folder = small_spec()
    hidden = document({"intrinsics": [{"name": "__x", "attributes": "const"}]}, "first.yaml")
    (builtin,) = folder.model(22, [hidden, document({"expose": "__x"})]).builtins
    assert (
        builtin.row.attributes == "c" and not folder.model(22, [hidden], is_partial=True).builtins
    )
    mixed = {"builtins": [{"name": "__x"}], "intrinsics": [{"name": "__y"}]}
    both = document(mixed | {"defaults": {"attributes": "const"}}, "first.yaml")
    for later in ({"remove": "__x"}, {"override": [{"match": "__x", "exposed": "no"}]}):
        assert not folder.model(22, [both, document(later)]).builtins


def test_a_draft_that_found_nothing_opens():
    path = shutil.copy(RELEASED / "third/overlays/drafted.yaml", ".")
    write(path, Path(path).read_text().partition("builtins:")[0])
    assert small_spec().model(22, [SpecFolder().overlay(path)]).unexposed


@pytest.mark.parametrize("release", [9, 19, 22, 23])
def test_the_shipped_spec_has_no_key_without_an_effect(spec, release):
    assert SpecFolder(spec.path).stacked(release, [], NO_ENTRIES)[0].library().is_whole


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("fma.yaml", "commutes: yes", "points-to: shared"),
        ("releases/22.yaml", "format: 2", "format: 2\ntests: yes"),
        ("intrinsics/bulk.yaml", "format: 2", "format: 2\nstyle: {and: bare}"),
        ("intrinsics/scalar.yaml", "commutes: yes", "mlir: {ptx: mov.b32}"),
    ],
)
def test_a_spec_folder_is_held_to_the_same(spec, file, old, new):
    spec.edit(file, old, new)
    with pytest.raises(UserError, match=f"{file}.* has no effect"):
        SpecFolder(spec.path).stacked(22, [], NO_ENTRIES)[0].library()
