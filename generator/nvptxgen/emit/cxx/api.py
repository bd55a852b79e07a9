"""The parts of clang's and LLVM's API that generated code uses, and that have changed over time."""

from typing import NamedTuple


class Api(NamedTuple):
    has_align_type: bool
    """Whether an alignment is an llvm::Align, and not an integer."""
    has_module_alignment: bool
    """Whether getNaturalPointeeTypeAlignment is in CodeGenModule, and not in CodeGenFunction."""
    atomics_take_alignment: bool
    has_only_opaque_pointers: bool
    warns_of_misaligned_atomics: bool
    has_raw_pointers: bool
    """An Address gives its pointer by emitRawPointer."""
    sema_counts_arguments: bool
    """checkArgCountAtMost is a member of Sema."""

    @staticmethod
    def of_release(llvm: int) -> "Api":
        return Api(
            has_align_type=llvm >= 10,
            has_module_alignment=llvm >= 11,
            atomics_take_alignment=llvm >= 13,
            has_only_opaque_pointers=llvm >= 17,
            warns_of_misaligned_atomics=llvm >= 17,
            has_raw_pointers=llvm >= 19,
            sema_counts_arguments=llvm >= 19,
        )
