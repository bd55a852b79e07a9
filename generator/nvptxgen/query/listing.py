"""The builtins that `list` selects, as text."""

from collections.abc import Sequence

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe, known_version, parse_condition
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Version


def targets_with(versions: Sequence[Version], release: Release) -> Gate:
    """The release's targets that have all of these versions, which the spec must know."""
    targets = release.targets
    for version in versions:
        known_version(release.grid, str(version))
        targets &= parse_condition(release.grid, f"={version}")
    return targets


def accepted_on(builtins: Sequence[Builtin], targets: Gate) -> tuple[Builtin, ...]:
    return tuple(builtin for builtin in builtins if builtin.accepted & targets)


def shipped_gate(entry: Entry, release: Release) -> str:
    return describe(entry.accepted, release.listed_pairs)


def list_text(builtins: Sequence[Builtin], release: Release) -> str:
    width = max((len(builtin.name) for builtin in builtins), default=0)
    return "".join(f"{b.name:{width}}  {shipped_gate(b, release)}\n" for b in builtins)
