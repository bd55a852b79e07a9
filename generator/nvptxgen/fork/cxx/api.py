"""Finds which spelling of clang's and LLVM's API the generated code must use in a tree.

A tree between two releases may have some API changes and not others, so its headers are read, and
its version number is trusted only where a header is missing.
"""

import re

from nvptxgen.emit.cxx.api import Api
from nvptxgen.files import read_text
from nvptxgen.fork.tree import Tree

_BUILDER = "llvm/include/llvm/IR/IRBuilder.h"


def api_of_tree(tree: Tree, release: int) -> Api:
    """The API that a tree's headers declare. For a missing header, the release's is assumed."""
    usual = Api.of_release(release)

    def declares(header: str, pattern: str, *, otherwise: bool) -> bool:
        path = tree.first(header)
        return bool(re.search(pattern, read_text(path))) if path else otherwise

    return Api(
        has_align_type=declares(
            _BUILDER, r"CreateAlignedLoad\([^)]*MaybeAlign", otherwise=usual.has_align_type
        ),
        has_module_alignment=declares(
            "clang/lib/CodeGen/CodeGenModule.h",
            "getNaturalPointeeTypeAlignment",
            otherwise=usual.has_module_alignment,
        ),
        atomics_take_alignment=declares(
            _BUILDER, r"CreateAtomicRMW\([^)]*MaybeAlign", otherwise=usual.atomics_take_alignment
        ),
        has_only_opaque_pointers=not declares(
            "llvm/include/llvm/IR/Type.h",
            r"getNonOpaquePointerElementType\(\) const {\s*assert",
            otherwise=not usual.has_only_opaque_pointers,
        )
        and declares(_BUILDER, r"getPtrTy\(", otherwise=True),
        warns_of_misaligned_atomics=declares(
            "clang/include/clang/Basic/DiagnosticFrontendKinds.td",
            "warn_sync_op_misaligned",
            otherwise=usual.warns_of_misaligned_atomics,
        ),
        has_raw_pointers=declares(
            "clang/lib/CodeGen/Address.h", "emitRawPointer", otherwise=usual.has_raw_pointers
        ),
        sema_counts_arguments=declares(
            "clang/include/clang/Sema/Sema.h",
            "checkArgCountAtMost",
            otherwise=usual.sema_counts_arguments,
        ),
    )
