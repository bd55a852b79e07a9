"""The three-way merge of a tree's table, the model's, and the one they last shared."""

from dataclasses import dataclass, field

from nvptxgen.model.builtin import TableRow
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.targets import Version


@dataclass
class Merge:
    rows: dict[str, TableRow] = field(default_factory=dict)
    """What the table should hold."""
    from_model: list[str] = field(default_factory=list)
    """Builtins to add, change or remove."""
    kept: list[str] = field(default_factory=list)
    """Changed only in the tree."""
    conflicts: list[str] = field(default_factory=list)
    versions_to_add: list[Version] = field(default_factory=list)
    versions_to_remove: list[Version] = field(default_factory=list)
    versions_kept: list[Version] = field(default_factory=list)
    """Added or removed only in the tree."""


def merge(base: FoldedTable, tree: FoldedTable, model: FoldedTable, generated: set[str]) -> Merge:
    """`generated` are the builtins in the tree's region, which are the model's alone."""
    result = Merge()
    for name in {**tree.rows, **model.rows}:
        theirs, ours, shared = (table.rows.get(name) for table in (tree, model, base))
        chosen = theirs
        if theirs != ours:
            if theirs == shared or name in generated:
                chosen = ours
                result.from_model.append(name)
            else:
                (result.kept if ours == shared else result.conflicts).append(name)
        if chosen:
            result.rows[name] = chosen
    for version in model.gained_over(tree):
        (result.versions_kept if version in base.chain else result.versions_to_add).append(version)
    for version in tree.gained_over(model):
        (result.versions_to_remove if version in base.chain else result.versions_kept).append(
            version
        )
    return result
