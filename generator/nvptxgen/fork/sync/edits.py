"""What one step of `sync` would do to a tree, and what it has to say about that."""

from dataclasses import dataclass, field

from nvptxgen.fork.source import Source
from nvptxgen.verdict import Unexamined


@dataclass
class Edits:
    sources: list[Source] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unexamined: list[Unexamined] = field(default_factory=list)
    """The parts of the tree that could not be held to the model."""
    undone: list[str] = field(default_factory=list)
    """What an earlier run wrote, and this one would change or remove."""

    def add(self, other: "Edits") -> None:
        self.sources += other.sources
        self.changes += other.changes
        self.notes += other.notes
        self.unexamined += other.unexamined
        self.undone += other.undone
