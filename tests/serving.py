"""Which code serves each builtin of a small tree, by compiling its switch and running it.

Nothing here uses nvptxgen's reader of C++, so that it can judge that reader.
"""

import functools
import re
from pathlib import Path
from typing import NamedTuple

from support import ROOT, execute, llvm_bin, succeed, write

GENERATED_FILE = "NVPTXBuiltinLowering.inc"
_STAND_IN = """static Value *emitNVPTXBuiltin(CodeGenFunction &, unsigned ID, const CallExpr *) {{
  switch (ID) {{
  {labels}
  case ~0u:
    return served("generated");
  }}
  return nullptr;
}}
"""


class Call(NamedTuple):
    notes: tuple[str, ...]
    """The hand-written statements that ran on the way."""
    server: str | None
    """`stock`, `generated`, a name that the test gave its own code, or none."""


class Service(NamedTuple):
    calls: dict[tuple[str, bool], Call]
    errors: str

    @property
    def served(self):
        return {name for (name, _), call in self.calls.items() if call.server}

    def server(self, name, *, flag=False):
        return self.calls.get((name, flag), Call((), None)).server


def service(codegen):
    generated = codegen.with_name(GENERATED_FILE)
    return _service(codegen.read_text(), generated.read_text() if generated.exists() else None)


@functools.cache
def _service(code, generated):
    """The generated file needs LLVM's headers, so a stand-in has its labels and no more."""
    Path("serving", GENERATED_FILE).unlink(missing_ok=True)
    if generated is not None:
        labels = dict.fromkeys(f"case {name}:" for name in re.findall(r"NVPTX::BI\w+", generated))
        write(f"serving/{GENERATED_FILE}", _STAND_IN.format(labels="\n".join(labels)))
    names = sorted({*re.findall(r"NVPTX::BI(\w+)", code + (generated or "")), "__unnamed"})
    write("serving/Names.inc", "".join(f"NAME({name})\n" for name in names))
    write("serving/CodeGen.cpp", code)
    source = ROOT / "tests/data/serve_each.cpp"
    flags = ("-xc++", "-Iserving", "-Werror=return-type", "-fno-exceptions", "-oserving/run")
    built = execute(llvm_bin(22) / "clang", *flags, source)
    if built.status:
        return Service({}, built.err)
    calls = {}
    for line in succeed("serving/run").splitlines():
        name, flag, *_ = line.split()
        server = re.search(r"served:(\w+)", line)
        calls[name, flag == "1"] = Call(
            tuple(re.findall(r"noted:(\w+)", line)), server and server[1]
        )
    return Service(calls, "")
