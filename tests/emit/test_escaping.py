"""A user's text is escaped or refused, in every output."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from nvptxgen.emit.table.builtins import DEF_PATH, TD_PATH
from support import (
    assert_all_pass,
    llvm_bin,
    nvptxgen,
    overlay,
    rows,
    run_lit,
    shipped_table,
    tools,
    write,
)

HOSTILE = (
    "*/ \" ' ${1/0} <%raise%> {{x}} [[Y]] ]]> <script>alert(1)</script> | `\nRUN: false\n"
    "XFAIL: *\nEND.\nCHECK: absent\nSM80_PTX70-NOT: call\nexpected-error {{x}}\n#error\n\\"
)
QUOTED = json.dumps(HOSTILE)


def test_free_text_in_cxx_tablegen_and_lit(spec):
    spec.edit("cp_async.yaml", "Asynchronous copies", QUOTED)
    notes = overlay(f"""override: [{{match: "*", why: {QUOTED}}}]
defects:
  never-lowered:
    {{match: [__builtin_ptx_*, __nvvm_compiler_*, __nvvm_mem(cpy|set)], stage: front-end,
      symptom: cannot compile this builtin function yet, why: {QUOTED}}}""")
    assert nvptxgen("generate", "--spec", spec.path, "--overlay", notes).status == 0
    assert "${1/0}" in Path("out", TD_PATH).read_text()
    assert rows(f"out/{DEF_PATH}") == rows(f"out/{TD_PATH}") == rows(shipped_table(22))
    tests = Path("out/clang/test/CodeGen/NVPTX")
    for path in tests.iterdir():
        if not re.search("cp_async|image|wmma-errors", path.name):
            path.unlink()
    assert_all_pass(run_lit(tests, 22), tests)


@pytest.mark.parametrize("key", ["builtin", "intrinsic", "enum", "ir", "ptx", "mlir", "features"])
@pytest.mark.parametrize("text", ["a*/b", "a\nb", "a${b}", "a;RUN: b", "a</script>", "a\\"])
def test_text_that_goes_into_code_is_refused(key, text):
    added = overlay(f"builtins:\n  - {json.dumps({'builtin': '__x', key: text})}")
    done = nvptxgen("show", "__x", "--overlay", added)
    assert done.status == 2 and done.err.startswith("overlay.yaml:3:") and done.err.count("\n") == 1


def test_xml():
    tools()
    defect = f"defects: {{d: {{match: __nvvm_memset, stage: front-end, symptom: cannot, why: {json.dumps(HOSTILE + chr(1))}}}}}"
    options = ("--llvm-bin", llvm_bin(22), "--overlay", overlay(f"fixed: never-lowered\n{defect}"))
    report = ElementTree.fromstring(
        nvptxgen("check", "__nvvm_memset", "--format=junit", *options).out
    )
    assert any(HOSTILE in skip.get("message") for skip in report.iter("skipped"))
    assert "skipped" not in report.attrib and report[0].get("skipped") == "1"


def test_html():
    tools()
    clang = Path("<script>alert(1)")
    clang.symlink_to(llvm_bin(22) / "clang")
    page = nvptxgen("audit", "__nvvm_memset", "--clang", clang.absolute(), "--format=html").out
    assert "&lt;script&gt;alert" in page and "<script>alert" not in page


def test_markdown():
    old = write("old.def", 'TARGET_BUILTIN(a, "v", "", "sm_80")')
    new = write("new`<script>\n# x.def", 'TARGET_BUILTIN(a, "v", "", "sm_90")')
    done = nvptxgen("diff", old, new, "--format=markdown", "--llvm-bin", llvm_bin(22))
    outside_code = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", done.out)
    assert done.status == 0 and "<script>" in done.out, done.err
    assert "<script>" not in outside_code and "\n# x" not in done.out


def test_a_feature_string_that_is_not_one_is_refused_where_it_stands():
    old = write("old.def", 'TARGET_BUILTIN(a, "v", "", "sm_80")')
    new = write("new.def", '\nTARGET_BUILTIN(a, "v", "", "`<script>")')
    done = nvptxgen("diff", old, new, "--llvm-bin", llvm_bin(22))
    assert done.status == 2 and done.err.startswith("new.def:2:1: error: bad feature string")
