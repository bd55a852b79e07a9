"""The edits that one step of `sync` would make in a tree, and its messages for the user."""

from dataclasses import dataclass, field

from nvptxgen.fork.source import Source
from nvptxgen.verdict import Unexamined


@dataclass
class Edits:
    sources: list[Source] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unexamined: list[Unexamined] = field(default_factory=list)
    """The parts of the tree that could not be compared with the model."""
    undone: list[str] = field(default_factory=list)
    """The names of things that an earlier sync wrote, and that this one would change or remove."""

    def add(self, other: "Edits") -> None:
        self.sources += other.sources
        self.changes += other.changes
        self.notes += other.notes
        self.unexamined += other.unexamined
        self.undone += other.undone
