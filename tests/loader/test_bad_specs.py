"""A wrong spec gets its position and its cause, exit status 2, and nothing written."""

import re
from pathlib import Path

import pytest

from support import nvptxgen, overlay, write

pytestmark = pytest.mark.quick

ROW = "{type: f64, rnd: [rn, rz, rm, rp]}"
RULE = "{when: {clamp: relu}, needs: [sm_80, ptx70]}"


def atomic(type, lower, more=""):
    settings = f"returns: {type}, args: [{type}*, {type}{more}]"
    return f"builtins: [{{builtin: __x, {settings}, lower: {{{lower}, order: relaxed, scope: device}}}}]"


def refusal(*arguments):
    done = nvptxgen("generate", *arguments)
    assert (done.status, done.out) == (2, "") and done.err.count("\n") == 1, done.err
    assert not Path("out").exists()
    return done.err


@pytest.mark.parametrize(
    ("old", "new", "points_at", "cause"),
    [
        ("returns:", "retruns:", "retruns", "unknown key 'retruns'; did you mean 'returns'?"),
        ("needs: [sm_53", "neds: [sm_53", "neds", "did you mean 'needs'?"),
        ("{type: f64,", "{type: f64, type: f32,", "type: f32", "duplicate key 'type'; it is first"),
        ("returns: <type>", "returns: f33", "f33", "unknown type 'f33'; did you mean 'f32'?"),
        ("returns: <type>", "returns: TYPE", "TYPE", "unknown type 'TYPE'; did you mean '<type>'?"),
        (
            "returns: <type>",
            "returns: TYPE*",
            "TYPE",
            "unknown type 'TYPE'; did you mean '<type>'?",
        ),
        ("returns: <type>", "returns: cnst <type>", "cnst", "did you mean 'const'?"),
        ("sm_53", "sm_54", "sm_54", "unknown SM 'sm_54'; did you mean 'sm_53'?"),
        ("ptx42", "ptx44", "ptx44", "unknown PTX version 'ptx44'"),
        ("[sm_53, ptx42]", "53", "53", "could be an SM or a PTX version"),
        ("fma.{rnd}", "fma.{rnd}.{rmd}", "fma.", "unknown placeholder 'rmd'; did you mean 'rnd'?"),
        ("{type.suffix}", "{type.sufix}", "__nvvm", "did you mean 'suffix'?"),
        ("fma.{rnd}", "fma.{rnd", "fma.", "unmatched '{'"),
        ("{clamp: relu}", "{clamp: rleu}", "rleu", "matches nothing: no clamp is 'rleu'; did you"),
        ("{clamp: relu}", "{clamp: relu, type: f64}", "{when", "this rule matches nothing"),
        ("{clamp: relu}", "{clmp: relu}", "clmp", "unknown axis 'clmp'; did you mean 'clamp'?"),
        ("[sm_53, ptx42]", "[sm_90a, sm_100]", "sm_100", "empty gate"),
        ("[sm_53, ptx42]", "[sm_80, ptx60..ptx65]", "ptx60", "empty gate"),
        (RULE, "{when: {clamp: relu}, until: sm_20}", "{when", "empty gate"),
        (ROW, "{type: f64, rnd: [rn, rn]}", "{type", "gives __nvvm_fma_rn_d twice"),
        (ROW, "{type: f64, rnd: []}", "rnd", "has no values"),
        (
            "[<type>, <type>, <type>]",
            "[<type>, [f32]]",
            "[f32]",
            "takes a single value, not a list",
        ),
        ("returns: <type>", "returns: *type", "*type", "aliases and tags are not allowed"),
        ("format: 2", "format: 3", "3", "reads formats 1 and 2, not '3'"),
        ("__nvvm_fma", "__nvvm fma", "__nvvm", "is not a C identifier"),
    ],
)
def test_position_and_cause(spec, old, new, points_at, cause):
    line = spec.edit("fma.yaml", old, new)
    message = refusal("--spec", spec.path)
    position = re.match(r"spec/fma.yaml:([0-9]+):([0-9]+): error: ", message)
    assert position and cause in message, message
    assert int(position[1]) == line
    text = (spec.path / "fma.yaml").read_text().splitlines()[line - 1]
    assert text[int(position[2]) - 1 :].startswith(points_at)


def test_two_rows_that_give_one_name_are_both_cited(spec):
    line = spec.edit("fma.yaml", ROW, f"{ROW}\n      - {{type: f64, rnd: rz}}")
    assert refusal("--spec", spec.path) == (
        f"spec/fma.yaml:{line + 1}:9: error: "
        f"__nvvm_fma_rz_d is already defined at spec/fma.yaml:{line}:9\n"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("builtins: [", "did not find expected"),
        ("\tbuiltins: []", "overlay.yaml:2:1: error: this line has a tab"),
        ("family:\u00a0mine\nbuiltins: []", "overlay.yaml:2:1: error: this line has a no-break"),
        ("family:\tmine\nbuiltins: [", "did not find expected"),
        ("---\nformat: 1", "one YAML document"),
        ("builtins: [{returns: s32}]", "'name' is missing"),
        ("builtins: [{builtin: __x, needs: sm_107a}]", "LLVM 22 has no target for __x"),
        ("builtins: [{builtin: __x, kind: wmma}]", "fits none of the forms"),
        ("builtins: [{builtin: __x, attributes: nothorw}]", "did you mean 'nothrow'?"),
        ("builtins: [{builtin: __x, args: {a: in A of f16}}]", "an axis named 'shape'"),
        ("builtins: [{builtin: __x, args: {a: in A of b1}, variants: [{shape: m8n8k4}]}]", "whole"),
        ("builtins: [{builtin: __x, immediates: {n: 5..1}}]", "not a whole number from 5"),
        ("builtins: [{builtin: __x, immediates: {n: 5..}}]", "needs both of its ends"),
        ("builtins: [{builtin: __x, needs: =sm_70..sm_80}]", "both one version and a range"),
        ("override: [{match: __nvvm_fmax_f, ptx: 'max.f32 $result, $a, $typo'}]", "typo"),
        ("override: [{match: __nvvm_fmax_f, ptx: max.f32, unused: typo}]", "typo"),
        ("builtins: [{builtin: __x, immediates: {n: [a, b]}, only: {n: c}}]", "no choice 'c'"),
        (
            "builtins: [{name: '__x_{home}', args: [u64 if <home> is shraed], each: {home: [global, shared]}}]",
            "did you mean 'shared'?",
        ),
        ("builtins: [{name: __x, variants: [{name: __y}]}]", "a row cannot set 'name'"),
        ("builtins: [{builtin: __x, ir: $nothing}]", "unknown argument"),
        ("builtins: [{builtin: __x, args: {lane: s32}, without: lame}]", "did you mean 'lane'?"),
        ("builtins: [{builtin: __x, immediates: {n: 0..5 step 2}}]", "do not reach 5"),
        ("builtins: [{builtin: __x, immediates: {n: {a: 1, b: 1}}}]", "a different number"),
        ("builtins: [{builtin: __x, args: [immediate f32]}]", "must be an integer"),
        ("builtins: [{builtin: __x, args: [out s32]}]", "'out' takes a pointer"),
        ("builtins: [{builtin: __x, args: [s32], lower: {operands: [b]}}]", "unknown argument 'b'"),
        (
            "builtins: [{builtin: __x, args: [s32], lower: {operands: [0]}}]",
            "leaves out the argument",
        ),
        ("builtins: [{builtin: __x, args: [s32], lower: {operands: a as f64}}]", "no conversion"),
        (
            "builtins: [{builtin: __x, args: [out s32*], lower: {results: []}}]",
            "must name 'a' once",
        ),
        ("builtins: [{builtin: __x, lower: {as: atomicrwm}}]", "did you mean 'atomicrmw'?"),
        ("builtins: [{builtin: __x, args: [s32], lower: {as: cmpxchg}}]", "takes a pointer and 2"),
        ("override: [{match: __nvvm_prmt, lower: {order: relaxed}}]", "only an atomic form"),
        ("override: [{match: __nvvm_atom_add_gen_i, lower: {scope: gpu}}]", "unknown scope 'gpu'"),
        ("override: [{when: {layout: row}, returns: s32}]", "cannot depend on the constant"),
        (
            "override: [{match: __nvvm_fns, args: [u32, u32]}]",
            "(value, value), and llvm.nvvm.fns takes",
        ),
        ("override: [{match: __nvvm_fns, args: [u32, u32, u32, u32]}]", "llvm.nvvm.fns takes"),
        ("override: [{match: __nvvm_fns, args: [u32*, u32, s32]}]", "(pointer, value, value), and"),
        ("override: [{match: __nvvm_fns, immediates: {extra: 0..1}}]", "llvm.nvvm.fns takes"),
        (
            "override: [{match: __nvvm_mapa, args: [void*]}]",
            "llvm.nvvm.mapa takes (pointer, value)",
        ),
        (atomic("f32", "as: atomicrmw, op: add"), "atomicrmw add takes an integer, not float"),
        (atomic("vector(2) s16", "as: atomicrmw, op: or"), "atomicrmw or takes an integer"),
        (atomic("vector(2) s16", "as: atomicrmw, op: xchg"), "atomicrmw xchg takes a scalar"),
        (atomic("s32", "as: atomicrmw, op: fadd"), "fadd takes a floating-point type, not int"),
        (atomic("f32", "as: cmpxchg", ", f32"), "cmpxchg takes an integer or a pointer, not float"),
        (
            "builtins: [{builtin: __x, lower: {operands: [5000000000]}}]",
            "does not fit in i32; give",
        ),
        ("builtins: [{builtin: __x, lower: {operands: [-129 as s8]}}]", "does not fit in i8"),
        (
            "builtins: [{builtin: __x, args: {n: u8}, immediates: {n: 0..256}}]",
            "256 of 'n' does not fit",
        ),
        ("builtins: [{builtin: __x, immediates: {a_b: 0..1, aB: 0..1}}]", "would both be ABArg"),
        ("builtins: [{builtin: __x, args: {int: s32, int_: s32}}]", "would both be int_"),
        ("builtins: [{builtin: __x, args: {a: 2 x s32, a1: s32}}]", "would both be a1"),
        ("builtins: [{builtin: __x, args: {a: s32}, optional: {a: s32}}]", "would both be a "),
        ("builtins: [{builtin: __x, immediates: {_1: 0..1}}]", "1Arg in C++, which is no name"),
        ("remove: __nvvm_exti", "did you mean '__nvvm_exit'?"),
        ("fixed: bf16-fzt", "did you mean 'bf16-ftz'?"),
        ("targets: {sm: {sm_130: ptx99}}", "unknown PTX version 'ptx99'"),
    ],
)
def test_bad_overlays(text, cause):
    message = refusal("--overlay", overlay(text))
    assert re.match(r"overlay.yaml:[0-9]+:[0-9]+: error: ", message) and cause in message, message


def test_files_that_are_not_specs():
    assert "is empty" in refusal("--overlay", write("empty.yaml", ""))
    Path("latin.yaml").write_bytes(b"format: 1\n# caf\xe9\n")
    assert re.match(r"latin.yaml:2:1: .*UTF-8", refusal("--overlay", "latin.yaml"))
    assert "neither a file nor" in refusal("--overlay", "nowhere.yaml")
    assert "not a spec folder" in refusal("--spec", "nowhere")


def test_a_harmless_tab_does_not_hide_another_error():
    path = write("tabs.yaml", "format: 1\nremove:\t[__nvvm_fns]\noverride: [{match: a}\nfixed: b\n")
    error = nvptxgen("list", "--overlay", path).err
    assert "tabs.yaml:4:" in error and "has a tab" not in error
