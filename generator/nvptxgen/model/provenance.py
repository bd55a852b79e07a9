"""Which file gave each fact of each entry."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nvptxgen.model.errors import Location


class Statement(NamedTuple):
    """An entry, a row or a rule of a spec file, as applied to one entry of the model."""

    at: Location
    facts: Mapping[str, Any]
    """The statement's keys, spelt with `_` for `-`, and their values as written in the file."""
    is_override: bool
    is_from_overlay: bool
    """Whether an overlay makes this statement about an entry that the release has."""


@dataclass(frozen=True)
class Provenance:
    names: Collection[str] = ()
    """The names of all entries, built or not, except those that only the back end has."""
    statements: Callable[[str], Sequence[Statement]] = lambda _: ()
    """Gives the statements about an entry, in the order in which they apply."""
    has_defect: Callable[[str], bool] = lambda _: False
    """Whether any file records a defect of this name."""

    def overlay_rule(self, name: str, *keys: str) -> Statement | None:
        """The last rule by which an overlay gives any of these keys to an entry of the release."""
        rules = [
            statement
            for statement in self.statements(name)
            if statement.is_from_overlay and any(key in statement.facts for key in keys)
        ]
        return rules[-1] if rules else None

    def spoken_of(self, files: Collection[str]) -> set[str]:
        """The entries that a statement in these files applies to, even if it changes nothing."""
        return {
            name
            for name in self.names
            if any(statement.at.file in files for statement in self.statements(name))
        }
