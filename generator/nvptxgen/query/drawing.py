"""Draws a fragment as a grid of the lanes that hold it."""

from itertools import groupby

from nvptxgen.model.entry import Entry
from nvptxgen.model.fragment import Arrangement, Fragment
from nvptxgen.model.layout import has_known_layout, holders

# Pale backgrounds of the 256-colour palette.
_BACKGROUNDS = (217, 223, 229, 157, 159, 153, 183, 252)
_NOTES = {
    Arrangement.SPARSE: " (the half of each row that is held)",
    Arrangement.QUADS_BY_ROW: " (the first of four products)",
    Arrangement.QUADS_BY_COLUMN: " (the first of four products)",
    Arrangement.TILES: " (lane n gives the address of row n)",
}
_WIDEST_WHOLE = 16


def drawings(entry: Entry, *, colour: bool) -> str:
    transposed = ".trans" in (entry.variants[0].opcode or "")
    return "".join(
        f"\n  {param.name}: lane.register of each element{_NOTES.get(fragment.arrangement, '')}\n"
        + _grid(fragment, transposed, colour)
        for param in entry.params
        if (fragment := param.fragment) and has_known_layout(fragment)
    )


def _grid(fragment: Fragment, transposed: bool, colour: bool) -> str:
    packed = fragment.register_bits // fragment.bits
    cells = {at: (lane, i // packed) for at, lane, i in holders(fragment, transposed=transposed)}
    rows, columns = (max(side) + 1 for side in zip(*cells, strict=True))
    # To keep a large matrix readable, one cell stands for all the elements in one register.
    shown_rows = range(0, rows, packed if rows > _WIDEST_WHOLE and fragment.matrix == "b" else 1)
    shown_columns = range(0, columns, packed if columns > _WIDEST_WHOLE else 1)
    lines = ["      " + "".join(f"{column:>5}" for column in shown_columns)]
    for row in shown_rows:
        text = ""
        for (lane, register), run in groupby(cells[row, column] for column in shown_columns):
            cell = f"{f'{lane}.{register}':>5}" * len(list(run))
            background = _BACKGROUNDS[(lane // 4 + lane % 4 * 3) % len(_BACKGROUNDS)]
            text += f"\x1b[30;48;5;{background}m{cell}\x1b[0m" if colour else cell
        lines.append(f"{row:>5} {text}")
    return "\n".join(lines) + "\n"
