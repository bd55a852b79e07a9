"""A checkout of llvm-project, or of clang alone."""

import re
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.emit.table.builtins import DEF_PATH, TD_PATH
from nvptxgen.files import pending_text, read_text
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.intrinsic import Intrinsics
from nvptxgen.toolchain.tablegen import NVVM, read_intrinsics
from nvptxgen.toolchain.tools import Tools

TABLE_PATHS = (TD_PATH, DEF_PATH)
CODEGEN_FOLDER = "clang/lib/CodeGen"
CODEGEN_PATHS = (f"{CODEGEN_FOLDER}/TargetBuiltins/NVPTX.cpp", f"{CODEGEN_FOLDER}/CGBuiltin.cpp")
SHARED_CODEGEN_PATHS = (f"{CODEGEN_FOLDER}/CGBuiltin.cpp", f"{CODEGEN_FOLDER}/CGBuiltin.h")
SEMA_PATHS = ("clang/lib/Sema/SemaNVPTX.cpp", "clang/lib/Sema/SemaChecking.cpp")
DIAGNOSTICS_PATH = "clang/include/clang/Basic/DiagnosticSemaKinds.td"
CLANGIR_PATH = "clang/lib/CIR/CodeGen/CIRGenBuiltinNVPTX.cpp"
VERSION_FILES = {
    "cmake/Modules/LLVMVersion.cmake": r"LLVM_VERSION_MAJOR +([0-9]+)",
    "llvm/CMakeLists.txt": r"LLVM_VERSION_MAJOR +([0-9]+)",
    "clang/docs/conf.py": r"(?m)^version = ['\"]([0-9]+)",
    "clang/docs/ReleaseNotes.rst": r"Clang ([0-9]+)\.",
}


@dataclass(frozen=True)
class Tree:
    root: Path
    is_standalone: bool

    @staticmethod
    def find(root: Path) -> "Tree | None":
        for tree in (Tree(root, is_standalone=False), Tree(root, is_standalone=True)):
            if tree.first(*TABLE_PATHS):
                return tree
        return None

    @staticmethod
    def at(root: Path) -> "Tree":
        if tree := Tree.find(root):
            return tree
        raise UserError(f"{root} is not a clang source tree: it has no {DEF_PATH} or .td")

    def path(self, in_monorepo: str) -> Path:
        return self.root / (
            in_monorepo.removeprefix("clang/") if self.is_standalone else in_monorepo
        )

    def first(self, *in_monorepo: str) -> Path | None:
        return next(filter(Path.is_file, map(self.path, in_monorepo)), None)

    @property
    def table(self) -> Path:
        path = self.first(*TABLE_PATHS)
        assert path, "a tree is recognised by its table"
        return path

    @property
    def codegen(self) -> Path | None:
        return self.first(*CODEGEN_PATHS)

    @property
    def codegen_places(self) -> list[Path]:
        """The paths at which EmitNVPTXBuiltinExpr is defined, in one release or another."""
        return list(map(self.path, CODEGEN_PATHS))

    @property
    def shared_codegen(self) -> list[Path]:
        """The other files that define the helpers which NVPTX's cases share with other targets."""
        paths = filter(None, map(self.first, SHARED_CODEGEN_PATHS))
        return [path for path in paths if path != self.codegen]

    @property
    def sema(self) -> Path | None:
        return self.first(*SEMA_PATHS)

    def intrinsics(self, tools: Tools, text: str | None = None) -> Intrinsics:
        """The tree's intrinsics, or what they would be if IntrinsicsNVVM.td held `text`.

        A sparse checkout may lack the .td files that IntrinsicsNVVM.td depends on. The copies that
        are installed with llvm-tblgen are then used.
        """
        if not self.first(f"llvm/include/{NVVM}"):
            raise ToolAbsent(f"this tree has no llvm/include/{NVVM}")
        if not (tblgen := tools.tablegen("llvm-tblgen")):
            raise ToolAbsent("there is no llvm-tblgen; install it, or pass --llvm-bin DIR")
        includes = [self.path("llvm/include"), tblgen.resolve().parent.parent / "include"]
        if text is None:
            text = pending_text(self.path(f"llvm/include/{NVVM}"))
        return read_intrinsics(tblgen, includes, text)

    @property
    def record(self) -> Path:
        return self.root / "nvptxgen.lock"

    def release(self) -> int | None:
        """The major version that the tree's files state. `base.py` finds the actual release."""
        for name, pattern in VERSION_FILES.items():
            if (path := self.first(name)) and (match := re.search(pattern, read_text(path))):
                return int(match[1])
        return None
