"""A file of accepted findings, so that only new ones fail a run."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from nvptxgen.audit.kinds import GATE_KINDS, KINDS, Finding, Kind
from nvptxgen.files import display_path, read_json
from nvptxgen.model.errors import Location, UserError, unknown
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.gate_words import parse_description

FORMAT = 2
_KINDS_OF_FORMAT_1 = GATE_KINDS | {
    *(Kind.WRONG_INSTRUCTION, Kind.CRASH, Kind.HANG, Kind.ABORT),
    *(Kind.NEVER_LOWERED, Kind.TARGET_LEFT_OUT),
}


class Accepted(NamedTuple):
    builtin: str
    kind: str
    targets: str


def accepted(finding: Finding) -> Accepted:
    return Accepted(finding.builtin, finding.kind, finding.targets)


class Baseline(NamedTuple):
    entries: Sequence[Accepted] = ()
    kinds: frozenset[Kind] = frozenset(Kind)
    """The kinds of finding that the baseline's audit looked for. It says nothing of other kinds."""
    remarks: Mapping[tuple[str, str], Mapping[str, object]] = {}
    """For each builtin and kind, the extra keys that the user added by hand, such as a reason."""

    def joined(self, other: "Baseline") -> "Baseline":
        remarks = {**self.remarks, **other.remarks}
        return Baseline([*self.entries, *other.entries], self.kinds | other.kinds, remarks)

    def parted(self, unlisted: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
        """Splits findings that the baseline lacks into those that fail the run, and the rest.

        A baseline cannot list a kind of finding that its audit did not look for. A finding of such
        a kind is excused only if it is a known defect of the release, since only those are sure to
        have existed when the baseline was written.
        """
        new: list[Finding] = []
        older: list[Finding] = []
        for finding in unlisted:
            (older if finding.is_known and finding.kind not in self.kinds else new).append(finding)
        return new, older

    @property
    def text(self) -> str:
        """The file's text, with one finding per line so that its diffs are readable."""
        items = ({**e._asdict(), **self.remarks.get(e[:2], {})} for e in sorted(set(self.entries)))
        lines = ",\n".join(f"  {json.dumps(item)}" for item in items)
        kinds = json.dumps(sorted(self.kinds))
        return f'{{"format": {FORMAT},\n"kinds": {kinds},\n"findings": [\n{lines}\n]}}\n'


def read_baseline(path: Path) -> Baseline:
    start = Location(display_path(path), 1)
    data = read_json(path, FORMAT, "a baseline; write one with --write-baseline")
    if not isinstance(data.get("findings"), list):
        raise UserError("a baseline needs a list of 'findings'", start)
    entries = []
    remarks: dict[tuple[str, str], dict[str, object]] = {}
    for number, item in enumerate(data["findings"], 1):
        values = [item.get(key) if isinstance(item, dict) else None for key in Accepted._fields]
        if not all(isinstance(value, str) for value in values):
            raise UserError(f"finding {number} needs {', '.join(Accepted._fields)} as text", start)
        entries.append(Accepted(*map(str, values)))
        if entries[-1].kind not in KINDS:
            raise unknown(f"kind of finding {number},", entries[-1].kind, KINDS, start)
        others = {key: value for key, value in item.items() if key not in Accepted._fields}
        remarks.setdefault(entries[-1][:2], {}).update(others)
    if data["format"] == 1:
        return Baseline(entries, _KINDS_OF_FORMAT_1, remarks)
    if not isinstance(data.get("kinds"), list):
        raise UserError("a baseline needs the list of 'kinds' that it covers", start)
    for word in map(str, data["kinds"]):
        if word not in KINDS:
            raise unknown("kind", word, KINDS, start)
    return Baseline(entries, frozenset(KINDS[word] for word in data["kinds"]), remarks)


def compare(
    findings: Sequence[Finding],
    baseline: Sequence[Accepted],
    was_judged: Callable[[Accepted], bool],
) -> tuple[list[Finding], list[Accepted]]:
    """The findings that are new or have spread to other targets, and the entries that are gone."""
    entries: dict[tuple[str, str], list[Accepted]] = {}
    for entry in baseline:
        entries.setdefault(entry[:2], []).append(entry)
    new, matched = [], set()
    for finding in findings:
        uncovered, is_listed = finding.where, False
        for entry in entries.get(accepted(finding)[:2], ()):
            gate = gate_of(entry, finding.where.grid)
            if entry.targets == finding.targets or gate & finding.where:
                matched.add(entry)
                uncovered -= gate
                is_listed |= entry.targets == finding.targets
        if not is_listed and (uncovered or not finding.where):
            new.append(finding)
    return new, [entry for entry in baseline if entry not in matched and was_judged(entry)]


def gate_of(entry: Accepted, grid: Grid) -> Gate:
    try:
        return parse_description(grid, entry.targets)
    except UserError:  # The entry was written for a compiler that knows other SMs or PTX versions.
        return grid.nowhere
