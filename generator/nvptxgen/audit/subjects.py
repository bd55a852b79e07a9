"""Makes callable builtins from the rows of a table, for builtins that the spec does not have."""

from itertools import product

from nvptxgen.loader.params import positional_name
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.constants import Immediate
from nvptxgen.model.ctype import Prototype
from nvptxgen.model.entry import Attribute
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.lowering import Param, plain_call
from nvptxgen.model.release import Model
from nvptxgen.model.variant import Variant
from nvptxgen.toolchain.tables import Table

UNKNOWN_FAMILY = "not in the spec"
_GUESSES = (0, 1, 2, 3, 4, 8, 16)
_MAX_MIXED_CONSTANTS = 3


def table_builtins(model: Model, table: Table) -> tuple[list[Builtin], dict[str, str]]:
    """A table's builtins, and the reason for each row that could not be read.

    A builtin comes from the model if its prototype agrees with the table's, and is otherwise made
    from the row alone.
    """
    known = {builtin.name: builtin for builtin in model.builtins}
    builtins, unreadable = [], {}
    for name, row in table.rows.items():
        if name in known and known[name].row.type == row.type:
            builtins.append(known[name])
            continue
        try:
            builtins.append(from_row(row, table.location(name), model))
        except UserError as error:
            unreadable[name] = error.cause
    return builtins, unreadable


def from_row(row: TableRow, source: Location, model: Model) -> Builtin:
    prototype = Prototype.parse(row.type)
    guessed = Immediate(range(_GUESSES[-1] + 1))
    params = tuple(
        Param(positional_name(index), ctype, immediate=guessed if ctype.is_constant else None)
        for index, ctype in enumerate(prototype.params)
    )
    count = sum(ctype.is_constant for ctype in prototype.params)
    mixed = product((0, 1), repeat=count) if count <= _MAX_MIXED_CONSTANTS else ()
    choices = dict.fromkeys([*mixed, *((guess,) * count for guess in _GUESSES)])
    anywhere = model.release.grid.everywhere
    lowering = plain_call(params, prototype.returns)
    return Builtin(
        name=row.name,
        family=UNKNOWN_FAMILY,
        returns=prototype.returns,
        params=params,
        variadic=prototype.variadic,
        attributes=tuple(Attribute(letter, letter) for letter in row.attributes),
        variants=tuple(Variant(constants, anywhere, anywhere, lowering) for constants in choices),
        table_gate=model.release.verbatim_gate(row.features),
        notes=(),
        source=source,
    )


def arguments_are_guessed(builtin: Builtin) -> bool:
    """Whether a builtin's test calls use guessed arguments.

    If such a call fails on every target, the call may be at fault rather than the compiler.
    """
    takes_string = any(p.type.code == "c" and p.type.is_pointer for p in builtin.params)
    open_ended = builtin.variadic or "t" in builtin.row.attributes
    guessed = bool(builtin.immediates) or takes_string or open_ended
    return guessed and not any(variant.is_lowered or variant.ir for variant in builtin.variants)
