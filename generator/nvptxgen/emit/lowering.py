"""The table-driven lowering of an overlay's additions, for a fork and for the plugin."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

from nvptxgen.emit.mapping import CODEGEN_FOLDER
from nvptxgen.emit.render import render
from nvptxgen.model.builtin import Builtin, Param
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model

HEADERS = ("NVPTXTableRow.h", "NVPTXTableLowering.h")
ROWS = "NVPTXTableRows.inc"
_REGISTER_KINDS = {"i32": "I32", "f32": "F32", "f64": "F64", "v2f16": "V2F16"}
_WMMA_ALIGNMENT = 4  # Even for doubles, in clang's own lowering.


class Row(NamedTuple):
    builtin: Builtin
    operands: str
    first_variant: int
    variants: list[str]
    alignment: int


def _operand(builtin: Builtin, param: Param) -> str:
    kind, register, count, low, high = "Value", "None", 0, 0, 0
    if fragment := param.fragment:
        if fragment.ir_register.mangled() not in _REGISTER_KINDS:
            raise UserError(f"no register holds {fragment.ir_register.cxx()}", builtin.source)
        kind, count = "Out" if fragment.is_output else "In", fragment.registers
        register = _REGISTER_KINDS[fragment.ir_register.mangled()]
    elif immediate := param.immediate:
        kind = "Choice" if immediate.choices else "Range"
        low, high = immediate.values[0], immediate.values[-1]
    return f'"{param.name}", Operand::{kind}, Operand::{register}, {count}, {low}, {high}'


def _variants(builtin: Builtin) -> list[str]:
    choices = (i.values if i.choices else i.values[:1] for i in builtin.immediates)
    found = (builtin.variant(*constants) for constants in product(*choices))
    return [f'"{variant.intrinsic}"' if variant else "nullptr" for variant in found]


def table_values(builtins: Sequence[Builtin]) -> dict[str, Any]:
    """What the `table` of the rows' template needs."""
    operand_lists: dict[tuple[str, ...], int] = {}
    rows: list[Row] = []
    for builtin in builtins:
        operands = tuple(_operand(builtin, param) for param in builtin.params)
        name = (
            f"Operands{operand_lists.setdefault(operands, len(operand_lists))}"
            if operands
            else "nullptr"
        )
        first = rows[-1].first_variant + len(rows[-1].variants) if rows else 0
        natural = min((fragment.register_bits // 8 for fragment in builtin.fragments), default=4)
        rows.append(
            Row(
                builtin,
                name,
                first,
                _variants(builtin),
                _WMMA_ALIGNMENT if builtin.wmma_role else natural,
            )
        )
    return {"operand_lists": list(operand_lists), "rows": rows}


def illegal_constant(builtin: Builtin, constants: Sequence[int]) -> str:
    """What the lowering must say: the first argument that is wrong, and its legal values."""
    params = [(param.name, param.immediate) for param in builtin.params if param.immediate]
    candidates = [variant.constants for variant in builtin.variants]
    for index, (name, immediate) in enumerate(params):
        low, high = immediate.values[0], immediate.values[-1]
        legal = str(low) if low == high else f"from {low} to {high}"
        if immediate.choices:
            legal = " or ".join(map(str, sorted({candidate[index] for candidate in candidates})))
            candidates = [c for c in candidates if c[index] == constants[index]]
        if not candidates or constants[index] not in immediate.values:
            return f"argument '{name}' to '{builtin.name}' must be {legal}"
    raise AssertionError("the constants are legal")


def lowering_headers(command: str) -> dict[str, str]:
    return {name: render(str(CODEGEN_FOLDER / name), command=command) for name in HEADERS}


def lowering_texts(builtins: Sequence[Builtin], command: str) -> dict[str, str]:
    """By file name. Empty if there is nothing to lower."""
    if not builtins:
        return {}
    rows = render(str(CODEGEN_FOLDER / ROWS), command=command, **table_values(builtins))
    return lowering_headers(command) | {ROWS: rows}


def lowering_files(model: Model, command: str) -> dict[str, str]:
    codegen = CODEGEN_FOLDER / model.release.style.codegen
    texts = lowering_texts([b for b in model.builtins if b.is_table_driven], command)
    return {str(codegen.with_name(name)): text for name, text in texts.items()}
