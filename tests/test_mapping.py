"""The generated C++, compiled against the installed headers and held against stock clang."""

import re
from pathlib import Path

from nvptxgen.emit.calls import Call, shared_params
from support import ROOT, compile_with_llvm, nvptxgen, succeed


def test_rows_name_the_intrinsics_that_stock_clang_emits(model, clang):
    nvptxgen("generate")
    folders = [next(Path("out").rglob(name)).parent for name in ("*.def", "NVPTXMmaBuiltins.inc")]
    probe = compile_with_llvm(ROOT / "tests/data/mapping_probe.cpp", *(f"-I{f}" for f in folders))
    rows = [line.split() for line in succeed(probe).splitlines()]
    assert len(rows) == 284
    for name, *_, results, operands, actual_results, actual_operands in rows:
        assert (results, operands) == (actual_results, actual_operands), name

    builtins = {builtin.name: builtin for builtin in model.builtins}
    calls = [
        Call(builtins[name], (int(layout), int(satf))[: len(builtins[name].immediates)])
        for name, layout, satf, *_ in rows
    ]
    body = "".join(f"{call.shared_expression};\n" for call in calls)
    ir = succeed(
        *(clang, "-cc1", "-triple", "nvptx64", "-fcuda-is-device", "-target-cpu", "sm_80"),
        *("-target-feature", "+ptx71", "-emit-llvm", "-o", "-", "-x", "cuda", "-"),
        input=f"__attribute__((device)) void f({', '.join(shared_params(calls))}) {{{body}}}",
    )
    assert re.findall(r"call .*@(llvm\.nvvm\S+?)(?:\.p0)?\(", ir) == [row[3] for row in rows]
