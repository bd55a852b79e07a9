"""The tables through which EmitNVPTXBuiltinExpr maps WMMA builtins to intrinsics."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from nvptxgen.emit.render import render, render_part
from nvptxgen.model.builtin import Builtin, WmmaRole
from nvptxgen.model.release import Model

CODEGEN_FOLDER = PurePosixPath("clang/lib/CodeGen")
MAPPING_NAME = "NVPTXMmaBuiltins.inc"
LAYOUTS = 4
_TEMPLATE = str(CODEGEN_FOLDER / MAPPING_NAME)


def intrinsic_id(builtin: Builtin, *constants: int) -> str:
    variant = builtin.variant(*constants)
    return f"Intrinsic::{variant.enum}" if variant and variant.enum else "0"


def load_store_case(builtin: Builtin) -> str:
    return render_part(
        _TEMPLATE,
        "load_store_case",
        name=builtin.name,
        registers=builtin.fragments[0].registers,
        row_major=intrinsic_id(builtin, 0),
        column_major=intrinsic_id(builtin, 1),
    )


def mma_case(builtin: Builtin, *, interleaved: bool = False) -> str:
    """`interleaved` is the order of LLVM 9's own lookup, `Layout * 2 + Satf`."""
    d, a, b, c = (fragment.registers for fragment in builtin.fragments)
    slots = [(layout, satf) for satf in (0, 1) for layout in range(LAYOUTS)]
    has_satf = len(builtin.immediates) == 2
    variants = [
        intrinsic_id(builtin, layout, satf) if has_satf or satf else intrinsic_id(builtin, layout)
        for layout, satf in (sorted(slots) if interleaved else slots)
    ]
    while variants[-1:] == ["0"]:  # C++ fills the rest with zeros.
        variants.pop()
    return render_part(
        _TEMPLATE, "mma_case", name=builtin.name, registers=(a, b, c, d), variants=variants
    )


def with_role(builtins: Iterable[Builtin], *roles: WmmaRole) -> list[Builtin]:
    return [builtin for builtin in builtins if builtin.wmma_role in roles]


def mapping_text(model: Model, command: str) -> str:
    return render(
        _TEMPLATE,
        command=command,
        load_store_rows=map(
            load_store_case, with_role(model.builtins, WmmaRole.LOAD, WmmaRole.STORE)
        ),
        mma_rows=map(mma_case, with_role(model.builtins, WmmaRole.MMA)),
        cases={role.name: with_role(model.builtins, role) for role in WmmaRole},
    )


def mapping_files(model: Model, command: str) -> dict[str, str]:
    path = (CODEGEN_FOLDER / model.release.style.codegen).with_name(MAPPING_NAME)
    return {str(path): mapping_text(model, command)}
