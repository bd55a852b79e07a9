"""A difference as text, Markdown and JSON."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from nvptxgen.model.globs import fold_names
from nvptxgen.review.diff import Change, Difference, Item

BREAKING = "breaks callers"
Code = Callable[[str], str]


class Line(NamedTuple):
    text: str
    breaking: bool = False


def _sections(difference: Difference, code: Code) -> Iterator[tuple[str, list[Line]]]:
    versions = [
        Line(f"{verb} {', '.join(code(str(version)) for version in listed)}", verb == "removed")
        for verb, listed in (
            ("added", difference.versions_added),
            ("removed", difference.versions_removed),
        )
        if listed
    ]
    if versions:
        yield f"Versions, followed by {difference.followers} gates", versions
    for title, items in (("Added", difference.added), ("Removed", difference.removed)):
        groups: dict[tuple[str, str], list[str]] = {}
        for item in items:
            groups.setdefault((item.family, item.gate), []).append(item.name)
        if groups:
            yield (
                f"{title} ({len(items)})",
                [
                    Line(
                        f"{family} ({len(names)}), on {code(gate)}: {_names(names, code)}",
                        title == "Removed",
                    )
                    for (family, gate), names in sorted(groups.items())
                ],
            )
    by_change: dict[Change, list[str]] = {}
    for item in difference.changed:
        for change in item.changes:
            by_change.setdefault(change, []).append(item.name)
    order = sorted(by_change, key=lambda change: (not change.breaking, change.what))
    if order:
        yield (
            f"Changed ({len(difference.changed)})",
            [
                Line(
                    f"{c.what} of {_names(by_change[c], code)}: {code(c.old)} -> {code(c.new)}",
                    c.breaking,
                )
                for c in order
            ],
        )


def _names(names: Iterable[str], code: Code) -> str:
    return ", ".join(map(code, fold_names(names)))


def _headline(difference: Difference, code: Code) -> str:
    counts = {
        "added": difference.added,
        "removed": difference.removed,
        "changed": difference.changed,
    }
    summary = ", ".join(f"{len(items)} {verb}" for verb, items in counts.items())
    sides = f"{code(difference.old)} to {code(difference.new)}"
    return f"{sides}: {summary if difference else 'no change'}"


def as_text(difference: Difference) -> str:
    lines = [_headline(difference, str)]
    for title, section in _sections(difference, str):
        lines += ["", title]
        for text, breaking in section:
            lines += textwrap.wrap(
                text + f" [{BREAKING}]" * breaking,
                100,
                initial_indent="! " if breaking else "  ",
                subsequent_indent="      ",
                break_long_words=False,
                break_on_hyphens=False,
            )
    return "\n".join(lines) + "\n"


def code_span(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"


def as_markdown(difference: Difference) -> str:
    lines = [f"### NVPTX builtins, {_headline(difference, code_span)}"]
    for title, section in _sections(difference, code_span):
        lines += ["", f"#### {title}", ""]
        lines += [
            f"- {f'**{BREAKING.capitalize()}:** ' * breaking}{text}" for text, breaking in section
        ]
    return "\n".join(lines) + "\n"


def as_json(difference: Difference) -> dict[str, Any]:
    def facts(item: Item, *, removed: bool = False) -> dict[str, Any]:
        changes = [change._asdict() for change in item.changes]
        breaking = removed or any(change.breaking for change in item.changes)
        return item._asdict() | {"table_gate": item.gate, "changes": changes, "breaking": breaking}

    return {
        "format": 1,
        "old": difference.old,
        "new": difference.new,
        "versions": {
            "added": list(map(str, difference.versions_added)),
            "removed": list(map(str, difference.versions_removed)),
        },
        "added": list(map(facts, difference.added)),
        "removed": [facts(item, removed=True) for item in difference.removed],
        "changed": list(map(facts, difference.changed)),
    }
