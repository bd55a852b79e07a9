"""Imports a table into an existing overlay, and keeps what its owner wrote there by hand.

A table gives only prototypes, attributes and gates. An entry or a rule that says no more than that
is replaced by what the table now says. Any other entry or rule is kept, as are comments and other
sections. If the merged overlay then gives a different table, nothing is written.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nvptxgen.emit.overlay_editing import OverlayText, Position, position
from nvptxgen.files import encoded
from nvptxgen.fork.table.importer import Overlay
from nvptxgen.fork.table.tree_import import Layers
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.schema import Document, Rule, WrittenEntry
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model

_SECTIONS_OF_A_TABLE = ("llvm", "style", "targets")
_SECTIONS = {
    *_SECTIONS_OF_A_TABLE,
    "at",
    "format",
    "remove",
    "take",
    "family",
    "builtins",
    "override",
}
_KEYS_OF_A_ROW = {"at", "returns", "args", "attributes", "table_gate"}
_KEYS_OF_A_RULE = {*_KEYS_OF_A_ROW, "match", "clang_builtin", "checked"}
_KEYS_OF_AN_ENTRY = {*_KEYS_OF_A_ROW, "name", "needs", "variants", "kind", "intrinsic"}


def reimported(folder: SpecFolder, overlay: Overlay, layers: Layers, path: Path) -> bytes:
    """The text for the file at `path`, whose present content is `layers.previous`."""
    if not (previous := layers.previous):
        return encoded(overlay.text)
    old, items = OverlayText.read(path), [*(previous.builtins or ()), *(previous.override or ())]
    by_hand = [item for item in items if not _is_of_a_table(item)]
    has_comments = bool(old.comments - OverlayText(overlay.text).comments)
    if not (by_hand or has_comments or vars(previous).keys() - _SECTIONS):
        return encoded(overlay.text)

    def model(own: Document) -> Model:
        return folder.model(overlay.release, [*layers.beneath, own], is_partial=True)

    defined = set(_defined_by(by_hand, model(previous))) if by_hand or previous.expose else set()
    added = {key: [n for n in names if n not in defined] for key, names in overlay.added.items()}
    new = OverlayText(
        replace(overlay, added={k: names for k, names in added.items() if names}).text
    )
    imported: list[Position] = [position(item.at) for item in items if _is_of_a_table(item)]
    imported += (position(item.at) for item in (*(previous.remove or ()), *(previous.take or ())))
    imported += (place for key in _SECTIONS_OF_A_TABLE for place in old.position_of(key))
    if not (overlay.added or defined):
        imported += old.position_of("family")
    outdated = dict.fromkeys(old.not_in(new, imported), ())
    but = ["format", *(["family"] if previous.family else [])]
    text = old.replacing(outdated, comments=False).adding(new, but)
    try:
        ours = set(model(parse_document(text.text, previous.at.file)).table())
    except UserError as error:
        raise _refusal(error.cause, previous) from None
    if differing := ours ^ set(model(parse_document(overlay.text, layers.name)).table()):
        raise _refusal(f"the table does not have {min(differing).name} as they say", previous)
    return text.saved_like(path)


def _is_of_a_table(item: Rule | WrittenEntry) -> bool:
    """Whether an entry or a rule says only what `import` could have read from a table."""
    if isinstance(item, Rule):
        return vars(item).keys() <= _KEYS_OF_A_RULE and item.checked in (None, "no")
    rows_only_name = all(vars(row).keys() == {"at", "other_keys"} for row in item.variants or ())
    is_opaque = item.kind == "custom" and item.intrinsic in (None, "~")
    return vars(item).keys() <= _KEYS_OF_AN_ENTRY and rows_only_name and is_opaque


def _defined_by(by_hand: Sequence[Rule | WrittenEntry], model: Model) -> Iterator[str]:
    """The builtins that hand-written entries add, or that the overlay exposes."""
    places = {item.at for item in by_hand if isinstance(item, WrittenEntry)}
    for builtin in (builtin for builtin in model.builtins if builtin.is_addition):
        stated = {statement.at for statement in model.provenance.statements(builtin.name)}
        if stated & places or not builtin.is_custom:
            yield builtin.name


def _refusal(cause: str, previous: Document) -> UserError:
    return UserError(
        f"this overlay has hand-written entries that import would keep, but {cause}; "
        "edit or delete those, or import into another file",
        previous.at,
    )
