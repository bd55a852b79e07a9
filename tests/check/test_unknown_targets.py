"""The plugin suite proves an entry on targets that clang does not know, with no rebuild."""

import pytest

from nvptxgen import load
from nvptxgen.check.unknown_targets import stand_in_for
from nvptxgen.model.errors import UserError
from nvptxgen.model.reach import without_versions
from nvptxgen.model.targets import Ptx, Sm, Target
from plugins import build, check, compile_
from support import nvptxgen, overlay, shell

pytestmark = pytest.mark.xdist_group("unknown targets")
NEW_VERSIONS = "targets: {ptx: [9.1, 9.4], sm: {sm_107a: ptx94}}\n"
ENTRIES = """defaults: {lower: {as: asm}, effects: side-effect}
builtins:
  - {name: __acme_old, returns: u32, args: [u32], ptx: brev.b32, effects: none}
  - name: __acme_broadcast
    args: [global void*, const shared void*, u32]
    ptx: multimem.cp.async.bulk.global.shared::cta.bulk_group
    needs: [sm_90, ptx91]
  - name: __acme_compress
    args: {metadata: out 1 of u32, values: out 2 of f32, address: tensor void*}
    ptx: tcgen05.ld.spcompress.sync.aligned.32x32b.x4.max.sp::2:4.f32.b2 $metadata, $values, [$address]
    needs: [sm_107a, ptx94]
  - name: __acme_pack
    returns: u8
    args: [f16x2]
    ptx: cvt.rn.satfinite.e2m1x2.f16x2
    effects: none
    needs: [sm_100f, ptx91]
  - {name: __wrong_gate, ptx: fabric.submit, needs: [sm_100, ptx91]}
  - {name: __wrong_sm, ptx: wgmma.fence.sync.aligned, needs: [sm_90a|sm_107a, ptx80]}
"""


def test_right_entries_pass_and_wrong_ones_fail_in_the_words_of_ptxas():
    done = check("plugin", 22, "--overlay", overlay(ENTRIES), "__acme_*", "__wrong_*")
    assert (done.status, done.json["skipped"], len(done.json["checked"])) == (1, [], 6)
    failures = {failure["builtin"]: failure for failure in done.json["failures"]}
    assert failures.keys() == {"__wrong_gate", "__wrong_sm"}
    for name, words in (("__wrong_gate", "9.3 or later"), ("__wrong_sm", "sm_107a")):
        assert words in failures[name]["actual"]
        # The run is over, and the command must still find the plugin that it loads.
        assert words in shell(failures[name]["command"]).err


@pytest.mark.matrix
def test_versions_that_an_overlay_declares_do_not_make_clang_know_them():
    done = check("plugin", 22, "--overlay", overlay(NEW_VERSIONS + ENTRIES), "__acme_*")
    assert (done.status, done.json["skipped"], len(done.json["checked"])) == (0, [], 4), done.out


@pytest.mark.matrix
def test_a_gate_that_no_ptxas_knows_is_skipped_by_name():
    future = "targets: {ptx: 9.9}\n" + ENTRIES.replace("ptx91", "ptx99")
    done = check("plugin", 22, "--overlay", overlay(future), "__acme_broadcast")
    assert done.status == 0 and "no ptxas here knows sm_90/ptx99" in str(done.json["skipped"])


@pytest.mark.parametrize(("defaults", "status"), [("", 1), ("if-available: yes, ", 0)])
def test_plugin_names_the_builtins_that_its_clang_can_never_call(defaults, status):
    done = build(22, "--overlay", overlay(ENTRIES.replace("defaults: {", "defaults: {" + defaults)))
    assert done.status == status and "2 builtins for clang 22" in done.out
    assert "__acme_broadcast: clang 22 can never call" in done.err and "ptx91" in done.err
    source = "#if __has_builtin(__acme_old) && !__has_builtin(__acme_pack)\n#error as said\n#endif"
    assert "as said" in compile_(source).err


@pytest.mark.quick
def test_other_commands_say_how_to_prove_such_an_entry_and_how_to_add_its_target():
    with pytest.raises(UserError, match=r"no target for __acme_broadcast.*'targets'.*plugin"):
        load(overlays=[overlay(ENTRIES)])


@pytest.mark.quick
def test_list_and_show_have_an_optional_builtin_that_the_release_has_no_target_for():
    optional = overlay(ENTRIES.replace("defaults: {", "defaults: {if-available: yes, "))
    for command in ("list", "show"):
        done = nvptxgen(command, "__acme_broadcast", "--overlay", optional)
        assert done.status == 0 and "ptx91" in done.out, done.err
        assert "LLVM 22 has no target" in done.out + done.err


@pytest.mark.quick
def test_taking_versions_away_gives_the_table_that_never_had_them(model):
    versions = [Ptx(91), Ptx(94), Sm(107, "a")]
    narrowed = without_versions(load(overlays=[overlay(NEW_VERSIONS + ENTRIES)]), versions)
    assert [
        row for row in narrowed.table() if row.name[:5] not in "__acme __wrong"
    ] == model.table()
    lost = {"__acme_broadcast", "__acme_compress", "__acme_pack", "__wrong_gate"}
    assert {builtin.name for builtin in narrowed.without_target} == lost


@pytest.mark.quick
def test_a_stand_in_is_a_known_target_that_is_no_newer(model):
    known = model.release.targets
    for target in model.release.grid.valid - known:
        found = stand_in_for(target, known)
        assert found in known and found.sm.number <= target.sm.number
        assert found.sm == target.sm or target.sm not in known.sms
    assert stand_in_for(Target(Sm(107, "f"), Ptx(94)), known) == Target(Sm(103, "a"), Ptx(90))
