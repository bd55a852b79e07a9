"""What `--format json` prints is what its published schema says."""

import json

import jsonschema
import pytest

from support import ROOT, nvptxgen, tools, write


def closed(schema):
    """The published schemas allow keys that a later release may add. This release has none."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    closure = {"additionalProperties": False} if "required" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | closure


def valid(command, *arguments):
    schema = json.loads((ROOT / f"docs/schemas/{command}.json").read_text())
    report = nvptxgen(command, "--format=json", *arguments).json
    jsonschema.validate(report, closed(schema))
    return report


@pytest.mark.quick
def test_list_show_and_diff():
    assert len(valid("list")) == 861
    (only,) = valid("show", "__hmma_m16n16k16_ld_a")
    assert only["format"] == 2 and "gate" not in only.keys() | only["variants"][0].keys()
    assert len(valid("show", "__nvvm_atom_cta_m??_gen_ui")) == 2
    difference = valid("diff", "llvm:19", "llvm:22")
    assert difference["added"] and difference["removed"] and difference["changed"]


def test_check_audit_and_run():
    found = ("--llvm-bin", tools().llvm_bin)
    assert valid("check", "__nvvm_atom_cta_max_gen_ui", *found)["known_defects"]
    gone = {"builtin": "__nvvm_vote_ballot", "kind": "never-lowered", "targets": "sm_70+"}
    baseline = write("known.json", json.dumps({"format": 1, "findings": [gone]}))
    report = valid("audit", "__nvvm_vote_ballot", "--baseline", baseline, *found)
    assert report["gone"] and any(finding["corrected_gate"] for finding in report["findings"])
    assert valid("run", "*_b1_*", *found)["cases"]
