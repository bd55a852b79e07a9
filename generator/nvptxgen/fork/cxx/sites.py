"""The functions of a tree that switch on an NVPTX builtin's ID: in CodeGen, Sema and ClangIR.

The first two are where a tree's own code calls generated code. ClangIR's function is only read.
"""

from dataclasses import dataclass

from nvptxgen.emit.cxx import codegen, sema
from nvptxgen.fork.cxx import macros
from nvptxgen.fork.cxx.paths import Paths
from nvptxgen.fork.cxx.syntax import find_function
from nvptxgen.fork.source import Source


@dataclass(frozen=True)
class Site:
    title: str
    function: str
    generated_file: str = ""
    """The file that `sync` writes beside the function's file. Empty if nothing is generated."""
    generated_function: str = ""
    last_argument: str = ""
    """The last argument in the call of the generated function."""
    test: str = ""
    """The C++ that calls the generated function, and returns if that handled the builtin."""
    is_final: bool = True
    """Whether a generated case always ends the function. In Sema, a check that passes does not."""

    def expanded(self, source: Source) -> Source:
        """A source with the file's own macros expanded within the function."""
        found = find_function(source, self.function)
        return macros.expanded(source, found[1].start, found[1].end) if found else source

    def paths(self, source: Source, *, is_final: bool) -> Paths | None:
        if not (found := find_function(self.expanded(source), self.function)):
            return None
        return Paths(found[1], self.generated_function, generated_returns=is_final)


CODEGEN = Site(
    title="CodeGen",
    function="EmitNVPTXBuiltinExpr",
    generated_file=codegen.NAME,
    generated_function="emitNVPTXBuiltin",
    last_argument="E",
    test="if (Value *V = {call})\n  return V;",
)
SEMA = Site(
    title="Sema",
    function="CheckNVPTXBuiltinFunctionCall",
    generated_file=sema.NAME,
    generated_function="checkNVPTXBuiltin",
    last_argument="TheCall",
    test="if ({call})\n  return true;",
    is_final=False,
)
CLANGIR = Site(title="ClangIR", function="emitNVPTXBuiltinExpr")
