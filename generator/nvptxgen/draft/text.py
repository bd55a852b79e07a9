"""The text of a drafted overlay, whether its entries are for intrinsics or for instructions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nvptxgen.draft.folding import Folded
from nvptxgen.emit import overlay
from nvptxgen.emit.overlay import BLANK, Comment, Item, Items, flow
from nvptxgen.emit.overlay_editing import OverlayText


class Drafted(NamedTuple):
    text: str
    builtins: int
    failures: Mapping[str, str]
    """What a tool said of each intrinsic or instruction for which no legal call was found."""
    known: int
    """How many of the requested intrinsics or instructions the model already has."""
    unjudged: str = ""
    """The SMs and PTX versions on which no installed tool could judge the gates."""


def draft_text(
    banner: str,
    entries: Sequence[tuple[Folded, Sequence[str]]],
    failures: Mapping[str, str],
    words: Mapping[str, dict[str, str]] | None = None,
    *,
    marks_each: bool = False,
) -> str:
    """The text of a drafted overlay.

    Each entry is paired with the guesses that were made about it.

    `marks_each` writes `observed` on every entry. That is needed when adding to an existing
    overlay, since its user may have deleted `observed` from its defaults.
    """
    builtins: list[Item] = []
    for (settings, rows), guesses in entries:
        keys: list[overlay.KeyOrComment] = list(settings.items())
        if marks_each:
            keys.append(("observed", "yes"))
        if rows:
            lines = (", ".join(f"{axis}: {value}" for axis, value in row.items()) for row in rows)
            keys.append(("variants", Items([f"{{{line}}}" for line in lines])))
        builtins += [BLANK, *(Comment(f"Guessed: {guess}.") for guess in guesses), keys]
    sections: list[overlay.KeyOrComment] = [("family", "drafted"), ("defaults", "{observed: yes}")]
    if words:
        sections += [BLANK, ("words", [(flow(word), flow(words[word])) for word in sorted(words)])]
    if builtins:
        sections += [BLANK, ("builtins", Items(builtins[1:]))]
    if failures:
        sections += [BLANK, Comment("No legal call was found for these:")]
        sections += (Comment(f"{name}: {failures[name]}", "#   ") for name in sorted(failures))
    return overlay.overlay_text(banner, sections)


def added_to(existing: OverlayText | None, text: str) -> str:
    if not existing:
        return text
    return existing.adding(OverlayText(text), but=("format", "family", "defaults")).text
