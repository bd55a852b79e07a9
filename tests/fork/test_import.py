"""`import`, then `generate`, gives back the same four strings for every builtin."""

import re
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from nvptxgen.emit.table.builtins import DEF_PATH, TD_PATH
from nvptxgen.fork.table.importer import import_table
from nvptxgen.loader.load import SpecFolder, load, parse_document
from nvptxgen.toolchain.tables import Table
from support import CI_RELEASES, ROOT, llvm_bin, nvptxgen, overlay, rows, shipped_table, write

TREES = ROOT / "tests/data/trees"


def round_trip(table, *options):
    done = nvptxgen("import", table, "-o", "fork.yaml", *options)
    assert done.status == 0, done.err
    done = nvptxgen("generate", "--overlay", "fork.yaml")
    assert done.status == 0, done.err
    generated = list(Path("out").rglob("BuiltinsNVPTX.*"))
    assert generated and all(rows(path) == rows(table) for path in generated)
    return yaml.safe_load(Path("fork.yaml").read_text())


@pytest.mark.parametrize("release", CI_RELEASES)
def test_a_shipped_table_gives_an_empty_overlay(release):
    assert round_trip(shipped_table(release)) == {"format": 2, "llvm": release}


@pytest.mark.parametrize("release", CI_RELEASES[:-1])
def test_a_def_edited_with_token_pasting(release):
    text = shipped_table(release).read_text()
    text = text.replace('BUILTIN(__nvvm_prmt, "UiUiUiUi", "")', "")
    text = text.replace(
        '(__nvvm_fns, "UiUiUii", "n", PTX60)', '(__nvvm_fns, "UiUiUiUi", "nc", SM_70)'
    )
    text = re.sub(r'(#define SM_80 "sm_80\|)', r"\1sm_81|", text)
    pasted = """
#define PAIR(OP, S, T) TARGET_BUILTIN(__acme_##OP##_##S, T T "D*" T, "n", AND(SM_70,PTX63))
#define ALL(OP) PAIR(OP, i, "i") PAIR(OP, f, "f")
ALL(add) ALL(min)
TARGET_BUILTIN(__acme_odd, "E3UsvC*7IULi.", "nU", "acme-feature|sm_70")
"""
    found = round_trip(write("fork.def", text.replace("#undef BUILTIN", f"{pasted}#undef BUILTIN")))
    assert found["llvm"] == release and found["remove"] == "__nvvm_prmt"
    assert list(found["targets"]["sm"]) == ["sm_81"]
    assert found["builtins"][0]["needs"] == ["sm_70", "ptx63"] and len(found["builtins"]) == 3
    assert {"match": "__nvvm_fns", "table-gate": ["sm_70"]} in found["override"]
    assert len(found["override"]) == 3


def test_a_td_edited_with_foreach_and_let():
    nvptxgen("generate", "-o", "stock")
    added = """
let Attributes = [NoThrow] in foreach op = ["add", "min"] in
  def __acme_#op : NVPTXBuiltinSMAndPTX<"_Vector<2, __bf16>(int const address_space<3> *)", SM<"90a", [SM_100a]>, PTX80>;
"""
    found = round_trip(write("fork.td", Path("stock", TD_PATH).read_text() + added))
    (entry,) = found["builtins"]
    assert entry["needs"] == ["sm_90a|sm_100a", "ptx80"] and entry["args"] == ["const shared s32*"]


def test_list_driven_gates():
    found = round_trip(ROOT / "tests/data/list-driven.td", "--llvm", 22)
    assert found["style"] == {"lists": "suffixes-last"} and "sm_100f" in found["targets"]["sm"]
    assert "raw(" not in Path("fork.yaml").read_text()


@pytest.mark.parametrize("table", [f"standalone/{DEF_PATH[6:]}", f"monorepo/{TD_PATH}"])
def test_small_tables(table):
    assert len(round_trip(TREES / table)["builtins"]) >= 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'BUILTIN(a, "v", "")\nLANGBUILTIN(b, "v", "", C_LANG)',
            "t.def:2:1: error: expected a BUILTIN",
        ),
        (
            'BUILTIN(a, "v", "")\nTARGET_BUILTIN(b, "v", "", SM_99)',
            "t.def:2:1: error: expected a BUILTIN",
        ),
        (
            'BUILTIN(a, "v", "")\n\nBUILTIN(a, "i", "")',
            "t.def:3:1: error: a is already defined at line 1",
        ),
        ('\nBUILTIN(a, "vQ", "")', "t.def:2:1: error: cannot read the type string"),
        ('BUILTIN(a, "v", "z")', "t.def:1:1: error: a has the unknown attribute"),
        ('TARGET_BUILTIN(a, "v", "", "(sm_70")', "t.def:1:1: error: bad feature string"),
        ('\n#include "absent.h"', "t.def:2:"),
        ("// nothing", "has no builtins"),
    ],
)
def test_nothing_is_dropped_silently(text, message):
    done = nvptxgen("import", write("t.def", text), "-o", "fork.yaml")
    assert done.status == 2 and message in done.err, done.err
    assert not Path("fork.yaml").exists()


def test_an_edited_overlay_is_not_overwritten():
    mine = write("fork.yaml", "format: 1\n# my notes\n")
    assert nvptxgen("import", shipped_table(19), "-o", mine).status == 2
    assert "my notes" in mine.read_text()
    assert nvptxgen("import", shipped_table(19), "-o", mine, "--force").status == 0
    assert "my notes" in mine.read_text()


def test_importing_again_keeps_what_a_table_cannot_say():
    def imported(*rows):
        text = "".join(f'BUILTIN({row}, "")\n' for row in rows) + shipped_table(19).read_text()
        return nvptxgen("import", write("t.def", text), "-o", "fork.yaml", "--force", "--llvm=19")

    assert imported('__acme_hi, "sss"', '__acme_old, "v"').status == 0
    path = Path("fork.yaml")
    by_hand = "    ptx: mul.hi.s16  # Ours.\n    intrinsic: llvm.nvvm.mulhi.s\n"
    write(path, path.read_text().replace("    kind: custom\n    intrinsic: ~\n", by_hand, 1))
    done = imported('__acme_hi, "sss"', '__acme_new, "i"')
    assert done.status == 0 and by_hand in path.read_text(), done.err
    assert re.findall(r"__acme_\w+", path.read_text()) == ["__acme_hi", "__acme_new"]
    before = path.read_text()
    done = imported('__acme_hi, "iii"')
    assert done.status == 2 and "__acme_hi" in done.err and path.read_text() == before


STOCK = load(llvm=14).table()


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(st.sampled_from(STOCK), st.sampled_from(STOCK), st.integers(0, 4)), max_size=8
    )
)
def test_any_edit_of_a_table_is_an_overlay(edits):
    edited = {row.name: row for row in STOCK}
    for row, donor, field in edits:
        if field == 0:
            edited[f"{row.name}_new"] = donor._replace(name=f"{row.name}_new")
        elif field == 4:
            edited.pop(row.name, None)
        else:
            edited[row.name] = row._replace(**{row._fields[field]: donor[field]})
    folder = SpecFolder()
    text = import_table(folder, Table("t.def", edited, {}), 14).text
    assert set(folder.model(None, [parse_document(text, "o")]).table()) == set(edited.values())


def test_an_overlay_adds_overrides_and_removes():
    changed = overlay("""
remove: [__nvvm_prmt, {when: {unit: dmma}}]
builtins: [{builtin: __acme_id, returns: s32, args: [s32], needs: [sm_86, ptx71]}]
override: [{match: __nvvm_nanosleep, needs: [sm_60, ptx60], args: [u64]}]
""")
    listed = {b["name"]: b for b in nvptxgen("list", "--overlay", changed, "--format=json").json}
    assert (
        len(listed) == 861 - 1 - 5 + 1 and listed["__acme_id"]["table_gate"] == "sm_86+ with ptx71+"
    )
    sleep = listed["__nvvm_nanosleep"]
    assert (sleep["type"], sleep["table_gate"]) == ("vULLi", "sm_60+ with ptx60+")


def test_a_newer_release_that_adds_the_same_name_collides():
    mine = overlay("llvm: 19\nbuiltins:\n  - {builtin: __nvvm_pm_event_mask}")
    assert nvptxgen("list", "--overlay", mine).status == 0
    done = nvptxgen("list", "--overlay", mine, "--llvm", 22)
    assert re.match(r"overlay.yaml:4:5: error: .* already defined at .*misc.yaml:[0-9]+", done.err)


def test_a_newer_release_that_drops_an_overridden_name_collides():
    mine = overlay("llvm: 19\noverride:\n  - {match: __nvvm_bitcast_f2i, attributes: const}")
    assert nvptxgen("list", "--overlay", mine).status == 0
    done = nvptxgen("list", "--overlay", mine, "--llvm", 22)
    assert re.match(r"overlay.yaml:4:13: error: .*19.yaml:[0-9]+:[0-9]+, and 22 dropped", done.err)


@pytest.mark.parametrize("release", [14, 22])
def test_a_clang_binary_gives_its_table(release):
    done = nvptxgen("import", llvm_bin(release) / "clang", "-o", "fork.yaml")
    assert done.status == 0 and done.err == ""
    assert yaml.safe_load(Path("fork.yaml").read_text()) == {"format": 2, "llvm": release}


def test_builtins_that_the_spec_lacks_are_read_from_a_binary():
    """Against release 9, clang 22 is a vendor's compiler with hundreds of its own."""
    assert nvptxgen("import", llvm_bin(22) / "clang", "-o", "fork.yaml", "--llvm=9").status == 0

    def resolved(table):
        types = (
            row.type.replace("Z", "").replace("Wi", "Li").replace("LLi", "Li") for row in table
        )
        return {
            (r.name, t, frozenset(r.attributes), r.features)
            for r, t in zip(table, types, strict=True)
        }

    assert resolved(load(overlays=["fork.yaml"]).table()) == resolved(
        rows(shipped_table(22)).values()
    )


def test_import_counts_as_diff_does():
    text = shipped_table(19).read_text().replace('"UiUiUiUi", ""', '"UiUiUiUi", "c"')
    table = write("t.def", text.replace('"nc"', '"cn"'))
    summary = nvptxgen("import", table, "-o", "fork.yaml").out
    changed = len(nvptxgen("diff", "llvm:19", table, "--format=json").json["changed"])
    assert changed and f"0 added, {changed} changed, 0 removed, " in summary and "spelt" in summary


def test_types_of_exactly_8_and_16_bits():
    table = write("fork.def", 'BUILTIN(__acme_narrow, "BiUBiTiUTi", "")\n')
    assert nvptxgen("import", table, "-o", "fork.yaml", "--llvm", 19).status == 0
    (builtin,) = load(overlays=["fork.yaml"]).builtins
    assert builtin.signature.startswith("int8_t __acme_narrow(uint8_t a, int16_t b, uint16_t c")
