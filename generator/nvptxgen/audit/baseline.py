"""A file of accepted findings, so that only new ones fail a run."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from nvptxgen.audit.findings import Finding, Kind
from nvptxgen.files import display_path, read_json
from nvptxgen.model.errors import Location, UserError, unknown
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.gate_words import parse_description

FORMAT = 1


class Accepted(NamedTuple):
    builtin: str
    kind: str
    targets: str


def accepted(finding: Finding) -> Accepted:
    return Accepted(finding.builtin, finding.kind, finding.targets)


def baseline_text(entries: Iterable[Accepted]) -> str:
    """One finding to a line, for the sake of diffs."""
    lines = ",\n".join(f"  {json.dumps(entry._asdict())}" for entry in sorted(set(entries)))
    return f'{{"format": {FORMAT}, "findings": [\n{lines}\n]}}\n'


def read_baseline(path: Path) -> list[Accepted]:
    start = Location(display_path(path), 1)
    data = read_json(path, FORMAT, "a baseline; write one with --write-baseline")
    if not isinstance(data.get("findings"), list):
        raise UserError("a baseline needs a list of 'findings'", start)
    entries = []
    for number, item in enumerate(data["findings"], 1):
        values = [item.get(key) if isinstance(item, dict) else None for key in Accepted._fields]
        if not all(isinstance(value, str) for value in values):
            raise UserError(f"finding {number} needs {', '.join(Accepted._fields)} as text", start)
        entries.append(Accepted(*map(str, values)))
        if entries[-1].kind not in map(str, Kind):
            raise unknown(f"kind of finding {number},", entries[-1].kind, map(str, Kind), start)
    return entries


def compare(
    findings: Sequence[Finding],
    baseline: Sequence[Accepted],
    was_judged: Callable[[Accepted], bool],
) -> tuple[list[Finding], list[Accepted]]:
    """The findings that are new or have spread to other targets, and the entries now gone."""
    entries: dict[tuple[str, str], list[Accepted]] = {}
    for entry in baseline:
        entries.setdefault(entry[:2], []).append(entry)
    new, matched = [], set()
    for finding in findings:
        uncovered, is_listed = finding.where, False
        for entry in entries.get(accepted(finding)[:2], ()):
            gate = _gate(entry, finding.where.grid)
            if entry.targets == finding.targets or gate & finding.where:
                matched.add(entry)
                uncovered -= gate
                is_listed |= entry.targets == finding.targets
        if not is_listed and (uncovered or not finding.where):
            new.append(finding)
    return new, [entry for entry in baseline if entry not in matched and was_judged(entry)]


def _gate(entry: Accepted, grid: Grid) -> Gate:
    try:
        return parse_description(grid, entry.targets)
    except UserError:  # Written for a compiler with other versions.
        return grid.nowhere
