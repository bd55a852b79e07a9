"""A file of format 1 means what it did, and its spellings are errors in a file of format 2."""

import re
from pathlib import Path

import pytest

import nvptxgen as api
from nvptxgen.loader import format1
from nvptxgen.loader.load import SpecFolder, packaged_spec
from nvptxgen.loader.selection import NO_ENTRIES
from nvptxgen.loader.stated_defects import model_with_defects
from nvptxgen.model.errors import UserError
from nvptxgen.model.stages import Stage
from support import RELEASED, ROOT, nvptxgen, spelt_out, write

pytestmark = pytest.mark.quick

STOCK = """format: 2
builtins:
  - name: __nvvm_{op}_{type}
    returns: <type>
    args: {a: <type>, b: <type>}
    ptx: "{op}.{type}"
    needs: sm_70
    mlir: nvvm.x $a attr-dict
    variants: [{op: min, type: [s32, u32]}]
  - {name: __nvvm_mma, args: {d: out D of f32, a: in A of f16}, each: {shape: m16n8k8}}
mlir-cases: [{name: __case, module: llvm.func @f()}]
defects:
  known: {match: __nvvm_mma, stage: ir, cause: value, why: so}
"""
ON_MIN = "override: [{match: __nvvm_min_*, %s}]"
ON_MMA = "override: [{match: __nvvm_mma, %s}]"
NEW = "builtins: [{%s}]"
DEFECT = "defects: {new: {match: __nvvm_mma, stage: opcode, why: so, %s}}"
AXES = "name: '__x_{n}', each: {n: 2, t: f32, home: [shared], hint: ~}"
# A template, the old words and the new words for it, and what the error says to write.
SPELLINGS = [
    (NEW, "builtin: __x", "name: __x", "'name'"),
    (NEW, "variants: [{builtin: __x}]", "name: '{name}', variants: [{name: __x}]", "'name' in a"),
    (NEW, "isa-gate: sm_80, name: __x", "needs: sm_80, name: __x", "'needs'"),
    (ON_MIN, "needs: sm_60", "isa-gate: sm_60", "'isa-gate'"),
    (ON_MIN, "gate: ptx63", "table-gate: ptx63", "'table-gate'"),
    (ON_MIN, "features: sm_80|sm_75", "table-gate: raw(sm_80|sm_75)", "raw(FEATURES)"),
    (ON_MMA, "registers: {A: 7}", "fragments: {registers: {A: 7}}", "fragments: {registers"),
    (
        ON_MMA,
        "element-bits: 32, arrangement: {A: sparse}",
        "fragments: {element-bits: 32, arrangement: {A: sparse}}",
        "fragments: {element-bits",
    ),
    (
        ON_MIN,
        "strings: {a: x}, folds-to: 1, asks-chip: y",
        "reflection: {strings: {a: x}, folds-to: 1, asks-chip: y}",
        "reflection: {strings",
    ),
    (
        ON_MIN,
        "mlir-attributes: {k: v}, mlir: nvvm.y attr-dict, mlir-ptx: exit, mlir-error: bad",
        "mlir: {attributes: {k: v}, op: nvvm.y attr-dict, ptx: exit, error: bad}",
        "mlir: {attributes",
    ),
    (ON_MIN, "mlir-intrinsic: llvm.y", "mlir: {intrinsic: llvm.y}", "mlir: {intrinsic"),
    ("override: [{match: __case, %s}]", "mlir-module: x", "mlir: {module: x}", "mlir: {module"),
    (ON_MIN, "returns: vector(2) type", "returns: vector(2) <type>", "<type>"),
    (
        ON_MIN,
        "lower: {operands: [a as type, 1, b]}",
        "lower: {operands: [a as <type>, 1, b]}",
        "<type>",
    ),
    (NEW % f"%s, {AXES}", "args: [const home t*]", "args: [const <home> <t>*]", "<home>"),
    (NEW % f"%s, {AXES}", "args: [n x t, out n of t]", "args: [<n> x <t>, out <n> of <t>]", "<n>"),
    (
        NEW % f"%s, {AXES}",
        "args: [t if hint, f64 if n]",
        "args: [<t> if <hint>, f64 if <n>]",
        "if <hint>",
    ),
    (
        "words: {tensor: {descriptor: ~}}\n" + NEW % f"%s, {AXES}",
        "args: [u64 if home.descriptor]",
        "args: [u64 if <home> is shared]",
        "if <home> is WORD",
    ),
    ("%s", "not-yet-broken: known", "fixed: known", "'fixed'"),
    (
        "%s\n" + NEW % "name: __x, args: [far s32*]",
        "spaces: {far: 9}",
        "address-spaces: {far: 9}",
        "'address-spaces'",
    ),
    (
        "%s\n" + NEW % "name: __x, attributes: odd",
        "attributes: {Odd: z}",
        "attribute-letters: {Odd: z}",
        "'attribute-letters'",
    ),
    (DEFECT, "targets: sm_80, cause: loop", "where: sm_80, cause: loop", "'where'"),
    (DEFECT, "kind: atomic-loop, cause: loop", "finding: atomic-loop, cause: loop", "'finding'"),
    (DEFECT, "symptom: a loop around cas.b32", "cause: loop, symptom: cas.b32", "'cause: loop'"),
]


@pytest.fixture
def said():
    """Gives all that a model says of its entries, for an overlay's format and text."""
    for name in ("types.yaml", "targets.yaml"):
        write(f"small/{name}", (packaged_spec() / name).read_text())
    write("small/releases/22.yaml", STOCK)
    folder = SpecFolder(Path("small"))

    def facts(version, text):
        file = folder.overlay(write("overlay.yaml", f"format: {version}\n{text}"))
        model = folder.model(22, [file])
        # Format 2 spells a row's own name as an axis, which says nothing more of the builtin.
        return spelt_out((model.near_entries, model.mlir_modules)).replace("('name', '__x'),", "")

    return facts


@pytest.mark.parametrize(
    ("template", "old", "new", "advice"), SPELLINGS, ids=[s[1] for s in SPELLINGS]
)
def test_an_old_spelling_means_the_new_one_and_format_2_asks_for_that(
    said, template, old, new, advice
):
    if "%s, name: '__x" in template:  # Each axis must be used.
        template += "\nrules: [{when: {t: f32, home: shared, hint: ~}, why: used}]"
    assert (
        said(1, template % old) == said(2, template % new) == said(1, template % new) != said(2, "")
    )
    with pytest.raises(UserError) as caught:
        said(2, template % old)
    at = caught.value.at
    line = Path("overlay.yaml").read_text().splitlines()[at.line - 1]
    assert advice in caught.value.cause and line.index(old) < at.column <= line.index(old) + len(
        old
    )


def test_the_docs_have_each_old_key():
    table = (ROOT / "docs/spec.md").read_text().partition("\n## Format 1")[2]
    tables = ("_SECTIONS", "_OF_AN_ENTRY", "_OF_AN_OVERRIDE", "_OF_A_DEFECT", "_OF_A_FUNCTION")
    keys = {key for name in tables for key in getattr(format1, name)}
    assert len(keys) > 20 and keys <= set(re.findall(r"`([\w-]+)[`:]", table))


@pytest.mark.parametrize(
    ("text", "points_at", "cause"),
    [
        (NEW % "bultin: __x", "bultin", "unknown key 'bultin'; did you mean 'builtin'?"),
        (NEW % "builtin: [a]", "[a]", "'builtin' takes a single value, not a list"),
        (
            NEW % "builtin: __x, returns: const s33*",
            "const",
            "unknown type 's33'; did you mean 's32'",
        ),
        (NEW % "builtin: __x, mlir-ptx: exit", "mlir-ptx", "'mlir-ptx' has no effect on __x"),
        (NEW % "builtin: __x, lower: {operands: [a b as s32]}", "a b", "'a b as s32' is not NAME"),
        (ON_MIN % "gate: sm_99", "sm_99", "unknown SM 'sm_99'"),
        (ON_MIN % "features: 'a;b'", "'a;b'", "'a;b' is not a valid 'features'"),
        (ON_MIN % "features: [sm_80]", "[sm_80]", "'features' takes a single value"),
        (
            ON_MIN % "table-gate: ptx64, gate: ptx63",
            "gate: ptx63",
            "'gate' is another name for 'table-gate'",
        ),
        (ON_MMA % "registers: 4", "4", "'registers' takes a mapping"),
        ("override: [7]", "7", "takes a mapping"),
    ],
)
def test_an_error_points_into_the_old_file_in_its_own_words(said, text, points_at, cause):
    with pytest.raises(UserError) as caught:
        said(1, text)
    file, line, column = caught.value.at
    assert (file, line) == ("overlay.yaml", 2) and text[column - 1 :].startswith(points_at)
    assert cause in caught.value.cause


def test_a_newer_format_is_refused_by_its_number_whatever_its_keys(said):
    with pytest.raises(UserError, match=r"overlay.yaml:1:9: .* formats 1 and 2, not '3'"):
        said(3, "unheard-of: 1")


AXIS_NAMES = [
    *sorted(filter(str.isidentifier, format1._LATER_SETTINGS)),
    *("name", "fragments", "reflection"),
]


def test_an_old_overlay_may_have_an_axis_named_like_any_later_key():
    entries = "".join(
        f"""
  - {{builtin: "__in_name_{key}_{{{key}}}", variants: [{{{key}: [a, b]}}]}}
  - {{builtin: "__as_type_{key}_{{n}}", returns: {key}, variants: [{{n: 1, {key}: f32}}]}}
  - builtin: "__in_rule_{key}_{{n}}"
    variants: [{{n: 1, {key}: new}}, {{n: 2, {key}: old}}]
    rules: [{{when: {{{key}: new}}, needs: sm_80}}]"""
        for key in AXIS_NAMES
    )
    model = api.load(overlays=[write("old.yaml", f"format: 1\nbuiltins:{entries}")])
    expected = {}
    for key in AXIS_NAMES:
        expected[f"__in_name_{key}_a"] = expected[f"__in_name_{key}_b"] = ("v", "any target")
        expected[f"__as_type_{key}_1"] = ("f", "any target")
        expected[f"__in_rule_{key}_1"] = ("v", "sm_80+")
        expected[f"__in_rule_{key}_2"] = ("v", "any target")
    added = model.select(["__in_*", "__as_*"])
    assert {b.name: (b.row.type, api.describe(b.isa_gate)) for b in added} == expected


def test_a_setting_in_a_row_is_no_axis_for_sharing_a_name_with_a_constant(said):
    entry = "name: __x, immediates: {checked: [a, b]}, intrinsic: 'llvm.nvvm.x.{checked}'"
    in_a_row = said(1, NEW % f"{entry}, variants: [{{checked: no}}]")
    assert in_a_row == said(2, NEW % f"{entry}, checked: no") != said(2, NEW % entry)


def test_format_2_may_have_an_axis_named_like_an_old_key(said):
    assert "__x_b" in said(2, NEW % "name: '__x_{gate}', variants: [{gate: [a, b]}]")


def test_an_old_header_file_gives_the_same_functions(spec):
    def functions(folder):
        return spelt_out(api.load(folder).cuda_header.sections[0])

    assert functions(RELEASED / "third/spec") == functions(None)
    line = spec.edit("headers/intrinsics.yaml", "calls: __nvvm_fns", "builtin: __nvvm_fns")
    done = nvptxgen("generate", "--spec", spec.path)
    assert f"intrinsics.yaml:{line}:" in done.err and "format 2 has 'calls'" in done.err


def test_only_a_spec_that_predates_a_check_is_excused_from_it():
    def unstated(folder):
        return SpecFolder(folder).stacked(22, [], NO_ENTRIES)[0].unstated_checks

    assert unstated(RELEASED / "first/spec") == {Stage.DEFINITION, Stage.WRAPPER}
    assert unstated(RELEASED / "second/spec") == {Stage.WRAPPER}
    assert unstated(RELEASED / "third/spec") == unstated(None) == set()


def test_a_fix_of_an_old_spec_is_written_in_format_2():
    _, defects = model_with_defects(SpecFolder(RELEASED / "third/spec"), 22, [])
    assert (
        defects["__nvvm_mapa_shared_cluster"]["mapa-address-space"].fix["returns"]
        == "cluster void*"
    )
    lesser = defects["__nvvm_atom_cta_max_gen_ui"]["unsigned-scoped-atomics"].leaves
    assert lesser["finding"] == "atomic-too-strong"
