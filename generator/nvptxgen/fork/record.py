"""nvptxgen.lock: the table on which a tree and the model last agreed."""

import json
from pathlib import Path

from nvptxgen.files import display_path, read_json
from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable, in_order
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.targets import parse_version

FORMAT = 1


def record_text(table: FoldedTable) -> str:
    """One builtin to a line, and the versions once, so that its diffs are small."""
    rows = ",\n".join(json.dumps(table.rows[name]) for name in sorted(table.rows))
    versions = json.dumps(list(map(str, in_order(table.chain))))
    return f'{{"format": {FORMAT},\n"versions": {versions},\n"builtins": [\n{rows}\n]}}\n'


def read_record(path: Path) -> FoldedTable:
    data = read_json(path, FORMAT, "a record that nvptxgen wrote")
    try:
        rows = {row[0]: TableRow(*map(str, row)) for row in data["builtins"]}
        return FoldedTable(frozenset(map(parse_version, data["versions"])), rows)
    except (KeyError, TypeError, IndexError, AttributeError, UserError):
        cause = "the record is damaged; restore it from git, or import the tree again"
        raise UserError(cause, Location(display_path(path), 1)) from None
