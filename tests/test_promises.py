"""What was written against the first release keeps working. The tests run that release."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import nvptxgen as api
from forks import NEW_BUILTIN, NEW_GATE, TREES
from nvptxgen.cli.arguments import parser
from nvptxgen.emit.table import DEF_PATH
from nvptxgen.loader.axes import _FIRST_SETTINGS
from nvptxgen.loader.decode import record_keys
from nvptxgen.loader.schema import Settings
from support import (
    COMMAND,
    execute,
    nvptxgen,
    overlay,
    released,
    released_copy,
    rows,
    snapshot,
    succeed,
    tools,
    write,
)

OPTIONS = """
def options(parser):
    (commands,) = (a.choices for a in parser._actions if isinstance(a.choices, dict))
    return sorted(
        f"{name} {flag} {action.nargs} {choice}"
        for name, command in commands.items()
        for action in command._actions
        for flag in action.option_strings or [action.dest]
        for choice in action.choices or [""]
    )
"""
NAMES = """
def names(api):
    model = api.load()
    builtin = model.select(["__nvvm_redux_sync_add"])[0]
    target = builtin.gate.lowest()
    values = [model, builtin, builtin.variants[0], builtin.row, builtin.gate, builtin.table_gate]
    values += [target, target.sm, target.ptx, api.UserError("cause")]
    members = (f"{type(v).__name__}.{name}" for v in values for name in dir(v) if name[0] != "_")
    return sorted([*api.__all__, *members])
"""


def then_and_now(source, function, imports, argument, ours):
    script = f"import json\n{imports}\n{source}\nprint(json.dumps({function}({argument})))"
    theirs = json.loads(succeed(sys.executable, "-c", script, env=released()))
    defined = {}
    exec(source, defined)
    return set(theirs), set(defined[function](ours))


def first_release(*arguments):
    return execute(*COMMAND, *arguments, env=released())


def test_every_flag_remains():
    imports = "from nvptxgen.cli.arguments import parser"
    then, now = then_and_now(OPTIONS, "options", imports, "parser()", parser())
    assert len(then) > 100 and then <= now


def test_every_python_name_remains():
    then, now = then_and_now(NAMES, "names", "import nvptxgen", "nvptxgen", api)
    assert "Builtin.gate" in then and then - now == set()


def shape(value, path=""):
    """Each path of keys, with the type that it leads to."""
    if isinstance(value, dict):
        return {each for key, item in value.items() for each in shape(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {each for item in value for each in shape(item, f"{path}[]")}
    return {(path, type(value).__name__)}


@pytest.mark.parametrize(
    "command",
    [
        "list __nvvm_redux*",
        "show __hmma_m16n16k16_ld_a",
        "show __nvvm_atom_cta_m??_gen_ui",
        "diff llvm:19 llvm:22",
        "check __nvvm_atom_cta_max_gen_ui --llvm-bin",
        "audit __nvvm_activemask --llvm-bin",
        "run *_b1_* --llvm-bin",
    ],
)
def test_every_json_key_remains(command):
    arguments = [*command.split(), *[tools().llvm_bin] * command.endswith("bin"), "--format=json"]
    then, now = shape(first_release(*arguments).json), shape(nvptxgen(*arguments).json)
    assert then and then <= now


@pytest.mark.parametrize("release", [9, 14, 19, 22])
def test_its_spec_folder_gives_the_same_table(release):
    spec = released_copy() / "nvptxgen/spec"
    assert first_release("generate", "--llvm", release, "-o", "then").status == 0
    assert nvptxgen("generate", "--spec", spec, "--llvm", release, "-o", "now").status == 0
    assert rows(f"now/{DEF_PATH}") == rows(f"then/{DEF_PATH}")


def test_its_shipped_overlay_exposes_the_same_builtins():
    path = released_copy() / "nvptxgen/spec/overlays/mma-sync.yaml"
    then = first_release("list", "--overlay", path, "--format=json").json
    now = nvptxgen("list", "--overlay", path, "--format=json").json
    assert {(b["name"], b["type"]) for b in then} <= {(b["name"], b["type"]) for b in now}


LATER_KEYS = [k for k in record_keys(Settings) if k.isidentifier() and k not in _FIRST_SETTINGS]


def test_its_overlays_may_have_an_axis_named_like_any_later_key():
    assert {"operands", "checked", "lower"} <= set(LATER_KEYS)
    entries = "".join(
        f"""
  - {{builtin: "__in_name_{key}_{{{key}}}", variants: [{{{key}: [a, b]}}]}}
  - {{builtin: "__as_type_{key}_{{n}}", returns: {key}, variants: [{{n: 1, {key}: f32}}]}}
  - builtin: "__in_rule_{key}_{{n}}"
    variants: [{{n: 1, {key}: new}}, {{n: 2, {key}: old}}]
    rules: [{{when: {{{key}: new}}, needs: sm_80}}]"""
        for key in LATER_KEYS
    )
    arguments = ("list", "__in_*", "__as_*", "--overlay", overlay(f"builtins:{entries}"))
    then, now = (run(*arguments, "--format=json").json for run in (first_release, nvptxgen))
    assert len(then) == 5 * len(LATER_KEYS)
    for old, new in zip(then, now, strict=True):
        assert old.items() <= new.items()


def test_a_setting_in_a_row_is_no_axis_for_sharing_a_name_with_a_constant():
    entry = """builtins:
  - builtin: __x
    immediates: {checked: [a, b]}
    intrinsic: llvm.nvvm.x.{checked}
    variants: [{checked: no}]"""
    (builtin,) = api.load(overlays=[overlay(entry)]).select(["__x"])
    assert not builtin.is_checked and builtin.variants[1].intrinsic == "llvm.nvvm.x.b"


def test_its_output_folder_is_taken_over():
    assert first_release("generate").status == 0
    assert nvptxgen("generate").status == nvptxgen("generate", "--check").status == 0


def test_its_config_overlays_lock_and_regions_go_on_working(monkeypatch):
    monkeypatch.chdir(shutil.copytree(TREES / "standalone", "tree"))
    assert first_release("import", ".", "-o", "fork.yaml").status == 0
    overlay(f"{NEW_BUILTIN}\n{NEW_GATE}", "change.yaml")
    write("nvptxgen.toml", 'format = 1\noverlays = ["fork.yaml", "change.yaml"]')
    assert first_release("sync").status == 0
    table = next(Path().rglob("BuiltinsNVPTX.def"))
    before, stored = rows(table), [Path(n).read_text() for n in ("fork.yaml", "change.yaml")]
    done = nvptxgen("sync")
    assert done.status == 0 and rows(table) == before, done.err
    assert stored == [Path(name).read_text() for name in ("fork.yaml", "change.yaml")]
    settled = snapshot(".")
    assert nvptxgen("sync", "--check").status == 0 and snapshot(".") == settled
    overlay(NEW_GATE, "change.yaml")
    assert nvptxgen("sync").status == 0 and before.keys() - rows(table) == {"__nvvm_mul24_i"}


def test_the_new_names_of_the_gates_mean_what_the_old_do():
    text = "override: [{match: __nvvm_fns, %s: ptx63}, {match: __nvvm_prmt, %s: sm_70}]"
    old, new = (
        nvptxgen("show", "__nvvm_(fns|prmt)", "--overlay", overlay(text % keys), "--format=json")
        for keys in (("gate", "needs"), ("table-gate", "isa-gate"))
    )
    assert old.json == new.json
    gates = {b["name"]: (b["table_gate"], b["isa_gate"]) for b in new.json}
    assert gates["__nvvm_prmt"] == ("sm_70+", "sm_70+") and gates["__nvvm_fns"][0] == "ptx63+"
    both = overlay("override: [{match: __nvvm_fns, gate: ptx63, table-gate: ptx64}]")
    assert "another name for 'gate'" in nvptxgen("list", "--overlay", both).err
