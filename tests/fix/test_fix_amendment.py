"""`fix -o` adds to an overlay that exists, and takes a rule out only when told to."""

import codecs
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from nvptxgen import load
from nvptxgen.emit.overlay_editing import OverlayText
from support import nvptxgen, overlay, write

pytestmark = pytest.mark.quick
SHUFFLE, UNSIGNED, REFLECT = "__nvvm_shfl_down_i32", "__nvvm_atom_cta_max_gen_ui", "__nvvm_reflect"
FIXES = Path("fixes.yaml")


def fix(*arguments):
    return nvptxgen("fix", "--llvm=21", "-o", FIXES, *arguments)


def fixed(path=FIXES):
    """The builtins that a file changes."""
    model = load(llvm=21, overlays=[path])
    return model.provenance.spoken_of([str(path)]) | model.removed


@pytest.mark.parametrize("is_in_use", [False, True])
def test_a_later_fix_keeps_the_earlier_one_and_every_byte_of_the_users(is_in_use):
    assert fix(UNSIGNED).status == 0
    mine = "  # Ours: café\n  - {match: __nvvm_prmt, attributes: nothrow}   # not const\n"
    text = FIXES.read_text().replace("override:\n", f"override:\n{mine}") + "# The end."
    FIXES.write_bytes(before := codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    done = fix(REFLECT, "--force", *(["--overlay", FIXES] if is_in_use else []))
    assert done.status == 0, done.err
    assert fixed() == {UNSIGNED, REFLECT, "__nvvm_prmt"}
    lines = iter(FIXES.read_bytes().split(b"\r\n"))
    assert all(line in lines for line in before.split(b"\r\n"))


def test_an_overlay_of_an_earlier_release_takes_a_fix_of_the_same_defect():
    overlay(
        f"""override: [{{match: {UNSIGNED}, lower: {{as: atomicrmw, op: umax, order: relaxed, scope: block}}}}]
defects:
  after-unsigned-scoped-atomics: {{match: {UNSIGNED}, stage: opcode, cause: loop, kind: atomic-loop, why: ours}}
""",
        FIXES,
    )
    other = UNSIGNED.replace("max", "min")
    assert fix(other, "--force").status == 0 and fixed() == {UNSIGNED, other}
    defect = f"{{match: [{UNSIGNED}, {other}], stage: opcode, cause: loop, kind: atomic-loop, why: ours}}"
    assert defect in FIXES.read_text()


def test_fixes_made_in_steps_give_the_table_that_one_run_gives():
    assert nvptxgen("fix", "--llvm=21", "--breaking", "--remove", "-o", "once.yaml").status == 0
    for step in ([], [SHUFFLE, "--breaking", "--kind=gate-too-loose"], ["--breaking", "--remove"]):
        done = fix(*step, "--force")
        assert done.status == 0, done.err
    once, stepwise = (load(llvm=21, overlays=[path]) for path in ("once.yaml", FIXES))
    for ours, theirs in zip(stepwise.builtins, once.builtins, strict=True):
        assert (ours.row[:3], ours.is_checked) == (theirs.row[:3], theirs.is_checked)
        assert set(ours.accepted & stepwise.release.targets) == set(
            theirs.accepted & once.release.targets
        ), ours.name


def test_a_gate_that_the_user_has_set_is_not_undone():
    before = overlay(f"override: [{{match: {SHUFFLE}, table-gate: sm_50}}]\n", FIXES).read_text()
    done = fix(SHUFFLE, "--kind=gate-too-tight", "--force")
    assert done.status == 1 and f"fix --drop {SHUFFLE}" in done.err
    assert FIXES.read_text() == before


def test_drop_takes_out_what_it_names_and_no_more():
    assert fix("__nvvm_atom_cta_m??_gen_u*", REFLECT, "__nvvm_mem(set|cpy)", "--remove").status == 0
    before, unwanted = fixed(), {UNSIGNED, REFLECT, "__nvvm_memset"}
    done = fix("--drop", *unwanted)
    assert done.status == 0 and fixed() == before - unwanted, done.err
    assert "noreturn" not in FIXES.read_text()
    done = fix("--drop", REFLECT, "__nvvm_memcpy")
    assert done.status == 1 and done.out.endswith(f"failed to apply: {REFLECT}\n")
    assert "remove" not in FIXES.read_text()
    assert "did you mean" in fix("--drop", "__nvvm_reflct").err


def test_a_file_that_is_no_overlay_is_left_alone():
    write(FIXES, "notes: [")
    assert fix(REFLECT, "--force").status == 2 and FIXES.read_text() == "notes: ["


WORDS = st.sampled_from(["a", "b*", "*c", "d, e", "é #f", "x: y", "g-h"])
ITEMS = WORDS | st.dictionaries(st.sampled_from("mn"), WORDS | st.lists(WORDS, min_size=2, max_size=3), min_size=1)  # fmt: skip
SECTIONS = st.dictionaries(st.sampled_from("pqr"), st.lists(ITEMS, min_size=1, max_size=3, unique_by=repr), min_size=1)  # fmt: skip
LAYOUTS = st.fixed_dictionaries(
    {"default_flow_style": st.sampled_from([True, False, None]), "indent": st.integers(2, 4)}
)


def written(sections, layout):
    return OverlayText(yaml.safe_dump(sections, allow_unicode=True, width=30, **layout))


@given(SECTIONS, LAYOUTS, SECTIONS, LAYOUTS)
def test_adding_gives_the_union_in_any_layout(ours, our_layout, theirs, their_layout):
    text = written(ours, our_layout).adding(written(theirs, their_layout)).text
    for key, items in theirs.items():
        ours[key] = ours.get(key, []) + [item for item in items if item not in ours.get(key, [])]
    # In an overlay, one word stands for a list of one.
    found = yaml.safe_load(text).items()
    assert {key: [each] if isinstance(each, str) else each for key, each in found} == ours


@given(SECTIONS, LAYOUTS, st.randoms())
def test_replacing_changes_only_the_items_named(sections, layout, random):
    text = written({"format": 1, **sections}, layout)
    words, expected = {}, {"format": 1}
    for key, section in yaml.compose(text.text).value[1:]:
        for node, item in zip(section.value, sections[key.value], strict=True):
            new = random.choice([[item], [], ["*u", "v"] if isinstance(item, str) else []])
            if new != [item]:
                words[node.start_mark.line + 1, node.start_mark.column + 1] = new
            if new:
                expected.setdefault(key.value, []).extend(new)
    assert yaml.safe_load(text.replacing(words, comments=True).text) == expected


@pytest.mark.parametrize("text", ["|\n    Text.\n    # of lanes", '"Text.\n    # of lanes"'])
def test_a_line_of_text_that_looks_like_a_comment_does_not_go_with_the_next_item(text):
    kept = f"items:\n- why: {text}\n"
    both = OverlayText(f"{kept}# About b.\n- name: b\n")
    assert both.replacing({(kept.count("\n") + 2, 9): []}, comments=True).text == kept
