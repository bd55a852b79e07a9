"""The tables through which EmitNVPTXBuiltinExpr maps WMMA builtins to intrinsics."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from nvptxgen.emit.render import render
from nvptxgen.model.builtin import Builtin, WmmaRole
from nvptxgen.model.release import Model, Release

CODEGEN_FOLDER = PurePosixPath("clang/lib/CodeGen")
MAPPING_NAME = "NVPTXMmaBuiltins.inc"
LAYOUTS = 4


class LoadStoreRow(NamedTuple):
    name: str
    registers: int
    column_major: str
    row_major: str


class MmaRow(NamedTuple):
    name: str
    registers: tuple[int, ...]
    """Of A, B, C and D."""
    variants: tuple[str, ...]
    """By layout, then again with satf. Trailing gaps are left to C++ to fill with zeros."""


def intrinsic_id(builtin: Builtin, *constants: int) -> str:
    variant = builtin.variant(*constants)
    return f"Intrinsic::{variant.enum}" if variant and variant.enum else "0"


def load_store_row(builtin: Builtin) -> LoadStoreRow:
    registers = builtin.fragments[0].registers
    return LoadStoreRow(builtin.name, registers, intrinsic_id(builtin, 1), intrinsic_id(builtin, 0))


def mma_row(builtin: Builtin) -> MmaRow:
    d, a, b, c = (fragment.registers for fragment in builtin.fragments)
    satfs = [(0,), (1,)] if len(builtin.immediates) == 2 else [()]
    ids = [intrinsic_id(builtin, layout, *satf) for satf in satfs for layout in range(LAYOUTS)]
    while ids[-1:] == ["0"]:
        ids.pop()
    return MmaRow(builtin.name, (a, b, c, d), tuple(ids))


def with_role(builtins: Iterable[Builtin], *roles: WmmaRole) -> list[Builtin]:
    return [builtin for builtin in builtins if builtin.wmma_role in roles]


def mapping_path(release: Release) -> str:
    return str((CODEGEN_FOLDER / release.style.codegen).with_name(MAPPING_NAME))


def mapping_files(model: Model, command: str) -> dict[str, str]:
    loads_and_stores = with_role(model.builtins, WmmaRole.LOAD, WmmaRole.STORE)
    text = render(
        str(CODEGEN_FOLDER / MAPPING_NAME),
        command=command,
        load_store_rows=map(load_store_row, loads_and_stores),
        mma_rows=map(mma_row, with_role(model.builtins, WmmaRole.MMA)),
        cases={role.name: with_role(model.builtins, role) for role in WmmaRole},
    )
    return {mapping_path(model.release): text}
