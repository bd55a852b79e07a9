"""The docs and references say what the code does."""

import ast
import json
import re
import shlex
import tomllib
from dataclasses import fields
from graphlib import TopologicalSorter
from pathlib import Path
from typing import get_args

import jsonschema
import pytest
import yaml

from nvptxgen import load
from nvptxgen.audit.kinds import KINDS
from nvptxgen.cli.arguments import parser
from nvptxgen.emit.cxx.codegen import codegen_files, statements
from nvptxgen.judge.checks import BY_STAGE, CHECKS
from nvptxgen.loader.decode import record_keys
from nvptxgen.loader.schema import Document, Override, WrittenEntry
from nvptxgen.model.forms import MemoryForm
from nvptxgen.model.probe import Language
from nvptxgen.model.stages import Stage
from reference import references
from support import ROOT, nvptxgen, overlay, write

pytestmark = pytest.mark.quick

PACKAGE = ROOT / "generator/nvptxgen"
SOURCES = sorted(PACKAGE.rglob("[!_]*.py"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())


def test_imports_go_the_way_that_the_architecture_says():
    overview = (ROOT / "docs/architecture.md").read_text().partition("\n## ")[0]
    table = re.findall(r"(?m)^\| `(\w+)` \|.*\|(.*)\|$", overview)
    allowed = {package: set(re.findall(r"\w+", names)) for package, names in table}
    for position, names in enumerate(allowed.values()):
        assert names <= set(list(allowed)[:position])
    for names in list(allowed.values())[8:]:
        names.update(list(allowed)[:8])
    for path in SOURCES:
        package = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("nvptxgen."):
                assert node.module.split(".")[1] in {package, *allowed[package]}, path


def test_no_modules_import_each_other_in_a_circle():
    modules = {".".join(p.relative_to(PACKAGE.parent).with_suffix("").parts): p for p in SOURCES}
    imports = {}
    for module, path in modules.items():
        found = (n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom))
        imports[module] = {
            name
            for node in found
            for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
            if name in modules
        }
    assert len(list(TopologicalSorter(imports).static_order())) == len(modules) > 100


def is_condition(node):
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=function):
            return ast.unparse(function) in ("bool", "any", "all") or is_condition(function)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return bool(re.match(r"_?(is|has|are)_|isinstance$|(starts|ends)with$", name))
    return False


def hides_an_if(node):
    """Whether a reader must work out that the code is an `if`."""
    match node:
        case ast.BinOp(op=ast.Mult()):
            return is_condition(node.left) or is_condition(node.right)
        case ast.Subscript():
            return is_condition(node.slice)
        case ast.IfExp():
            return any(isinstance(part, ast.IfExp) for part in (node.test, node.body, node.orelse))
        case ast.For(iter=ast.IfExp() as choice) | ast.comprehension(iter=ast.IfExp() as choice):
            return any(ast.unparse(arm) in ("()", "[]") for arm in (choice.body, choice.orelse))
    return False


def hidden_ifs(code):
    return [ast.unparse(node) for node in ast.walk(ast.parse(code)) if hides_an_if(node)]


@pytest.mark.parametrize(
    "code",
    [
        "'s' * (count > 1)",
        "[note] * builtin.is_observed",
        "[line] * bool(text)",
        "(narrow, wide)[has_suffix(name)]",
        "a if b else c if d else e",
        "for lane in lanes if differs else (): pass",
        "[lane for lane in (lanes if differs else [])]",
    ],
)
def test_a_hidden_if_is_found(code):
    assert hidden_ifs(code)


def test_the_code_hides_no_if():
    paths = [*SOURCES, *(ROOT / "tools").glob("*.py")]
    assert [(path.name, code) for path in paths for code in hidden_ifs(path.read_text())] == []


def test_the_wheel_has_every_package_and_every_file_of_the_spec_and_the_templates():
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    packages = {".".join(path.parent.relative_to(PACKAGE.parent).parts) for path in SOURCES}
    assert packages <= set(setup["packages"])
    for name in ("spec", "templates"):
        globs = setup["package-data"][f"nvptxgen.{name}"]
        packaged = {path for glob in globs for path in (ROOT / name).glob(glob)}
        files = {path for path in (ROOT / name).rglob("*.*") if path.suffix not in (".py", ".pyc")}
        assert set(filter(Path.is_file, files)) - packaged == set()


def test_only_the_loader_sees_its_instances_and_layers():
    for path in SOURCES:
        if "loader" not in path.relative_to(PACKAGE).parts:
            assert not re.search(r"loader\.(instances|layers)\b", path.read_text()), path


def test_generate_writes_every_output():
    sources = "".join(path.read_text() for path in PACKAGE.glob("emit/**/*.py"))
    emitters = re.findall(r"def ([a-z]\w*_files)\(model: Model, command: str\)", sources)
    body = (PACKAGE / "emit/outputs.py").read_text().partition("class Output")[2]
    assert len(emitters) > 5 and [name for name in emitters if name not in body] == []


def test_every_stage_is_a_check_or_a_step_that_stops():
    assert set(Stage) - BY_STAGE.keys() == {Stage.BACK_END, Stage.PTXAS}


def test_every_check_has_its_probe_and_its_kind_of_finding():
    for check in CHECKS:
        assert check.kind in KINDS, check.stage
        suffix = "cu" if check.language is Language.CUDA else "ll"
        template = (ROOT / f"templates/probes/contexts.{suffix}.mako").read_text()
        assert not check.context or f'<%def name="{check.context}()">' in template, check.stage


@pytest.mark.parametrize("form", get_args(MemoryForm), ids=lambda form: form.word)
def test_the_emitter_has_every_method_that_a_form_calls(form):
    words = {"operation": "op: add", "order": "order: relaxed", "scope": "scope: block"}
    lower = ", ".join([f"as: {form.word}", *(words[field.name] for field in fields(form))])
    args = ", ".join(["s32*", *["s32"] * (form.operand_count - 1)])
    entry = f"{{builtin: __acme, returns: s32, args: [{args}], lower: {{{lower}}}}}"
    model = load(overlays=[overlay(f"builtins: [{entry}]")])
    (builtin,) = model.select(["__acme"])
    (text,) = codegen_files(model, "").values()
    for method, _ in statements(builtin, builtin.variants[0]):
        assert re.search(rf"(?m)^  \w.*[ *&]{method}\(.*\{{", text), method


def test_the_references_are_current():
    for path, text in references().items():
        assert path.read_text() == text, "run make generate"


def test_the_schema_takes_every_spec_file_and_refuses_mistakes():
    validator = jsonschema.Draft7Validator(json.loads((ROOT / "spec/schema.json").read_text()))
    for path in (ROOT / "spec").rglob("*.yaml"):
        if path.parent.name not in ("headers", "ptx"):  # These have shapes of their own.
            validator.validate(yaml.load(path.read_text(), yaml.BaseLoader))
    assert validator.is_valid({"format": 2, "builtins": [{"variants": [{"ftz": [None, "ftz"]}]}]})
    for wrong in ({"bultins": []}, {"builtins": [{"neds": 1}]}, {"defects": {"x": {"why": "y"}}}):
        assert not validator.is_valid({"format": 2, **wrong})


def test_every_key_is_documented():
    words = set(re.findall(r"`([\w-]+)[`:]", (ROOT / "docs/spec.md").read_text()))
    assert {*record_keys(Document), *record_keys(WrittenEntry), *record_keys(Override)} <= words


def test_the_api_example_runs():
    (example,) = blocks("docs/api.md", "python")
    names = {}
    exec(example, names)
    assert names["redux"].name == "__nvvm_redux_sync_add"


def test_the_readmes_entry_generates_what_it_shows():
    added = write("new.yaml", blocks("README.md", "yaml")[0])
    assert nvptxgen("generate", "--overlay", added, "-o", "new").status == 0
    generated = "".join(path.read_text() for path in added.parent.glob("new/**/*.*"))
    for line in filter(None, blocks("README.md", r"c\+\+")[0].splitlines()):
        assert line in generated


def test_every_whole_overlay_in_the_docs_loads():
    examples = [t for page in PAGES for t in blocks(page, "yaml") if t.startswith("format: 2")]
    assert len(examples) > 8
    for text in examples:
        llvm = next((n for word, n in (("take:", 19), ("ptx91", 23)) if word in text), 22)
        assert load(llvm=llvm, overlays=[write("example.yaml", text)]).builtins


def test_the_commands_in_the_docs_are_real():
    scripts = (script for page in PAGES for script in blocks(page, "(?:sh|console)"))
    lines = [
        line
        for script in scripts
        for line in re.findall(r"(?m)^(?:\$ )?nvptxgen ([^|>\n]*)", script)
    ]
    commands = {parser().parse_args(shlex.split(line, comments=True)).command for line in lines}
    assert {"audit", "check", "fix", "rebase", "sync"} <= commands


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / name if name else page).read_text())
        assert not anchor or anchor in [
            re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings
        ]


def test_the_changelog_starts_with_this_version():
    (newest, *_) = re.findall(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text())
    assert nvptxgen("--version").out == f"nvptxgen {newest}\n"
