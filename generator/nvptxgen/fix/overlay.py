"""Remedies as the text of an overlay."""

from collections.abc import Iterator, Sequence

from nvptxgen.emit.overlay import (
    BLANK,
    Comment,
    Item,
    Items,
    KeyOrComment,
    flow,
    overlay_text,
    scalar,
)
from nvptxgen.fix.remedies import Remedy
from nvptxgen.model.globs import fold_names

_LONGEST_MATCH = 90
_WHY_PINNED = "the new versions must not open it where it cannot work"


def patterns(names: Sequence[str]) -> list[str]:
    return fold_names(names, "(|)")


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def risk_words(remedy: Remedy) -> str:
    return "; ".join(f"it {risk}" for risk in remedy.risks)


def fixes_text(release: int, remedies: Sequence[Remedy]) -> str:
    entries: list[KeyOrComment] = [("llvm", str(release)), ("tests", "yes")]
    for remedy in remedies:
        if remedy.targets:
            entries += [BLANK, Comment(sentence(remedy.why)), ("targets", flow(remedy.targets))]
    if removals := list(_removals(remedies)):
        entries += [BLANK, ("remove", Items(removals))]
    if rules := list(_rules(remedies)):
        entries += [BLANK, ("override", Items(rules[1:]))]
    if defects := list(_lesser_defects(remedies)):
        entries += [BLANK, ("defects", defects)]
    banner = (
        f"Corrections to LLVM {release}, worst first. Written by nvptxgen fix, and yours to edit."
    )
    return overlay_text(banner, entries)


def _match(globs: list[str]) -> KeyOrComment:
    if len(line := flow(globs)) < _LONGEST_MATCH:
        return "match", line
    return "match", Items(list(map(flow, globs)))


def _removals(remedies: Sequence[Remedy]) -> Iterator[Item]:
    for remedy in remedies:
        if remedy.removes:
            yield Comment(sentence(remedy.why))
            yield from map(flow, patterns(remedy.removes))


def _rules(remedies: Sequence[Remedy]) -> Iterator[Item]:
    """The rules of the remedies, each after a blank line."""
    for remedy in remedies:
        for names, settings in remedy.rules:
            yield BLANK
            if remedy.risks:
                yield Comment(f"Breaking: {risk_words(remedy)}.")
            yield [
                _match(remedy.patterns or patterns(names)),
                *((key, flow(value)) for key, value in settings.items()),
                ("why", scalar(_WHY_PINNED if remedy.targets else remedy.why)),
            ]


def _lesser_defects(remedies: Sequence[Remedy]) -> Iterator[KeyOrComment]:
    for remedy in remedies:
        if remedy.leaves:
            ((_, settings),) = remedy.rules
            facts = [(key, scalar(value)) for key, value in remedy.leaves.items()]
            yield flow(f"after-{settings['fixes'][0]}"), [_match(patterns(remedy.builtins)), *facts]
