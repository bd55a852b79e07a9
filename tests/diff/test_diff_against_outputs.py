"""`diff` and `--changed` miss nothing: they are held against the generated files."""

import random
import re
import shutil
from dataclasses import fields, make_dataclass, replace
from pathlib import Path

import pytest
import yaml

from nvptxgen.diff.changes import changed_since
from nvptxgen.diff.history import Options
from nvptxgen.diff.models import Side, diff
from nvptxgen.emit.outputs import outputs
from nvptxgen.loader.load import load, packaged_spec
from nvptxgen.loader.selection import ALL
from nvptxgen.model.errors import UserError
from support import commit_all, git, nvptxgen, write

FAMILY = """format: 1
family: small
title: A few builtins of each sort
builtins:
  - {builtin: __s_plain, returns: u32, args: {a: u32, b: u32}, ptx: min.u32, operands: in-order, effects: none, clang-builtin: yes}
  - {builtin: __s_atom, returns: s32, args: {p: volatile s32*, v: s32}, ptx: atom.sys.add.u32, needs: sm_60, lower: {as: atomicrmw, op: add, order: seq_cst, scope: system}}
  - {builtin: __s_wait, args: {n: immediate s32}, immediates: {n: 0..8}, ptx: cp.async.wait_group, needs: [sm_80, ptx70]}
"""
RELEASE = """format: 1
defects:
  broken: {match: __s_wait, targets: sm_90, stage: back-end, symptom: Cannot select, why: it is}
"""
INSTRUCTION = {
    "returns": "u32",
    "args": {"a": "u32", "b": "u32"},
    "ptx": "min.u32",
    "effects": "none",
    "needs": "sm_60",
}
ADDITIONS = {
    "__o_call": {"returns": "u32", "args": {"a": "u32", "b": "u32"}, "intrinsic": "llvm.nvvm.x"},
    "__o_mode": {
        "args": {"a": "u32"},
        "immediates": {"mode": ["x", "y", "z"]},
        "intrinsic": "llvm.nvvm.m.{mode}",
    },
    "__o_range": {"args": {"n": "immediate s32"}, "immediates": {"n": "0..16"}},
    "__o_asm": INSTRUCTION | {"lower": {"as": "asm"}},
    "__o_new": INSTRUCTION | {"new-intrinsic": "yes"},
    "__o_load": {
        "kind": "wmma",
        "args": {"dst": "out B of s8", "src": "const s32*", "ldm": "u32"},
        "immediates": {"layout": ["row", "col"]},
        "intrinsic": "llvm.nvvm.wmma.m16n16k16.load.b.{layout}.stride.s8",
        "variants": [{"shape": "m16n16k16"}],
    },
}
ANY = {
    "attributes": ["const", "nothrow", ["nothrow", "const"], ["const", "nothrow"], "pure"],
    "needs": ["sm_70", ["sm_80", "ptx71"], "ptx63", "sm_90a"],
    "until": ["ptx80"],
    "native": ["sm_86"],
    "gate": ["sm_75", "ptx64", ["sm_80", "ptx70"]],
    "features": ["sm_80|sm_86", "sm_86|sm_80"],
    "ptx": ["max.u32", "max.s32"],
    "effects": ["none", "convergent", ["volatile", "side-effect"]],
    "checked": ["yes", "no"],
    "clang-builtin": ["yes", "no"],
    "target-option": ["texmode_independent"],
    "observed": ["yes"],
    "intrinsic-properties": [{"add": "IntrConvergent"}, {"remove": "IntrNoMem"}],
    "why": ["one reason", "another"],
}
TWO_ARGUMENTS = {
    "returns": ["s32", "u64", "uint32_t"],
    "args": [{"b": "u32", "a": "u32"}, {"a": "u32", "b": "s32"}, {"a": "u32", "b": "u64"}],
    "intrinsic": ["llvm.nvvm.x", "llvm.nvvm.y"],
    "enum": ["nvvm_other"],
    "overload": ["a", "returns"],
    "optional": [{"c": "u32"}],
    "kind": ["custom"],
    "means": [["add.u32 $result, $a, $b"], ["sub.u32 $result, $a, $b"]],
    "operands": [["b", "a"], ["a", "b"]],
    "folds-to": ["1", "2"],
    "lower": [
        {"operands": ["b", "a"]},
        {"operands": ["a", "b", "0"]},
        {"operands": ["a", "b", "1"]},
        {"operands": ["a", "b as u16"]},
        {"results": "returns as pred"},
    ],
}
RANGES = {"immediates": [{"n": n} for n in ("0..16", "0..16 step 4", "1..16", "0|16", "0..32")]}
ATOMIC = [{"scope": "block"}, {"scope": "device"}, {"order": "relaxed"}, {"op": "umax"}]
OF_AN_INSTRUCTION = {key: TWO_ARGUMENTS[key] for key in ("returns", "args", "operands")}
OWN = {
    "__s_plain": TWO_ARGUMENTS,
    "__o_call": TWO_ARGUMENTS,
    "__o_asm": OF_AN_INSTRUCTION,
    "__o_new": OF_AN_INSTRUCTION,
    "__s_atom": {"lower": ATOMIC, "points-to": [["global"], ["global", "shared"]]},
    "__s_wait": RANGES | {"fixes": ["broken"]},
    "__o_range": RANGES,
    "__o_mode": {
        "immediates": [{"mode": ["y", "x", "z"]}, {"mode": ["x", "y"]}],
        "only": [{"mode": ["x", "z"]}],
        "rules": [[{"when": {"mode": "y"}, "needs": sm}] for sm in ("sm_90", "sm_100")],
    },
    "__o_load": {
        "immediates": [{"layout": ["col", "row"]}],
        "registers": [{"dst": "4"}],
        "variants": [[{"shape": "m32n8k16"}]],
    },
}
EDITS = [
    (name, key, value)
    for name, own in OWN.items()
    for key, values in (own | ANY).items()
    for value in values
]


@pytest.fixture
def small_spec():
    write("spec/small.yaml", FAMILY)
    write("spec/releases/22.yaml", RELEASE)
    for name in ("types.yaml", "targets.yaml"):
        shutil.copy(packaged_spec() / name, "spec")
    return Path("spec")


def write_overlay(settings, comment=""):
    document = {
        "format": 1,
        "builtins": [{"builtin": n, **ADDITIONS[n], **settings[n]} for n in ADDITIONS],
        "override": [{"match": n, **s} for n, s in settings.items() if s and n not in ADDITIONS],
    }
    dumper = type("NoAliases", (yaml.SafeDumper,), {"ignore_aliases": lambda *_: True})
    write("mine.yaml", comment + yaml.dump(document, Dumper=dumper, sort_keys=False))


def generated(model):
    """What is generated for each builtin by itself. Lit's directives are more than comments."""
    comment = re.compile(r"(?m)(//|^;|^#(?![a-z]))(?!.*(CHECK|RUN|expected)).*")
    return {
        builtin.name: {
            path: comment.sub("", text).split()
            for path, text in outputs(replace(model, builtins=(builtin,)), "").items()
        }
        for builtin in model.builtins
    }


def named_and_selected(model):
    done = nvptxgen("diff", "git:HEAD", ".", "--format=json", "--exit-code")
    named = {item["name"] for key in ("added", "removed", "changed") for item in done.json[key]}
    assert done.status == bool(named)
    selected = changed_since("HEAD", Options(), model, None, (), ALL, print)
    return named, {builtin.name for builtin in model.builtins if builtin in selected}


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.matrix) for seed in range(1, 6))]
)
def test_each_edit_that_changes_a_generated_file_is_named_and_selected(small_spec, seed):
    """A walk through every edit, so that each starts from what those before it have left."""
    write("nvptxgen.toml", 'format = 1\nspec = "spec"\noverlays = ["mine.yaml"]')
    settings = {name: {} for name in OWN}
    write_overlay(settings)
    commit_all(".")
    before = generated(load(small_spec, 22, ["mine.yaml"]))
    generator, effective = random.Random(seed), 0
    edits = generator.sample(EDITS, len(EDITS) if seed else 60)
    for name, key, value in edits:
        edited = settings | {name: settings[name] | {key: value}}
        if generator.random() < 0.2 and settings[name]:
            key = generator.choice(list(settings[name]))
            edited[name] = {k: v for k, v in settings[name].items() if k != key}
        write_overlay(edited)
        try:
            model = load(small_spec, 22, ["mine.yaml"])
            after = generated(model)
        except UserError:
            continue
        affected = {each for each in after if after[each] != before[each]}
        named, selected = named_and_selected(model)
        assert affected <= named == selected <= {name}, (settings[name], key, value)
        if key == "why":
            assert not named
        effective += bool(affected)
        settings, before = edited, after
        git("commit", "--allow-empty", "-qam", "Edit")
    print(f"{effective} of {len(edits)} edits changed a generated file")
    assert effective > len(edits) // 3
    write_overlay(settings, "# A comment, which moves every line.\n")
    assert named_and_selected(load(small_spec, 22, ["mine.yaml"])) == (set(), set())


def with_a_new_field(record, value):
    """The record as it would be if its type gained a field."""
    base = type(record)
    if base not in _GROWN:
        more = [("novelty", int, 0)]
        _GROWN[base] = make_dataclass(base.__name__, more, bases=(base,), frozen=True)
    return _GROWN[base](**{f.name: getattr(record, f.name) for f in fields(base)}, novelty=value)


_GROWN = {}


def grown(record, path, value):
    if isinstance(record, tuple):
        return tuple(grown(each, path, value) for each in record)
    if not path:
        return with_a_new_field(record, value)
    return replace(record, **{path[0]: grown(getattr(record, path[0]), path[1:], value)})


@pytest.mark.quick
@pytest.mark.parametrize(
    "path",
    [
        *("", "params", "params immediate", "variants"),
        *("variants lowering", "variants lowering form", "variants meaning"),
    ],
)
def test_a_field_that_the_model_gains_is_compared(small_spec, path):
    model = load(small_spec)
    (builtin,) = model.select(["__s_wait"])
    old, new = (
        Side.of_model("", replace(model, builtins=(grown(builtin, path.split(), value),)))
        for value in (1, 2)
    )
    ((change,),) = (item.changes for item in diff(old, new, model.release.grid, {}).changed)
    assert (change.what, change.old, change.new, change.changes_results) == (
        "novelty",
        "1",
        "2",
        True,
    )
    assert not diff(old, old, model.release.grid, {}).has_changes
