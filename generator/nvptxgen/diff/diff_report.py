"""Formats a difference as text or Markdown, grouped by cause, with harmful changes first."""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from nvptxgen.diff.difference import (
    BOTH_SIDES,
    UNREAD,
    Change,
    Difference,
    Item,
    OtherEntry,
    Status,
)
from nvptxgen.model.globs import fold_names

BREAKS = "Can stop a program compiling"
CHANGES_RESULTS = "Can change what a program computes"
CodeSpan = Callable[[str], str]

_WIDTH = 100
_MOST_OTHERS_LISTED = 40
_MOST_UNREAD_LISTED = 10
# A Markdown group longer than `_UNFOLDED_CHARACTERS` is collapsed. GitHub refuses a comment longer
# than `_COMMENT_CHARACTERS`.
_UNFOLDED_CHARACTERS = 1200
_COMMENT_CHARACTERS = 65_536


class _Group(NamedTuple):
    cause: str
    """The group's heading. It is empty where the section's title says enough."""
    lines: list[str]


class _Section(NamedTuple):
    title: str
    groups: list[_Group]


def _sections(difference: Difference, code: CodeSpan) -> Iterator[_Section]:
    changes = [(item.name, change) for item in difference.changed for change in item.changes]
    if len(difference.others) <= _MOST_OTHERS_LISTED:
        changes += ((name, c) for name, c in _changes_of(difference.others) if _can_harm(c))
    breaks = _by_cause([(name, change) for name, change in changes if change.breaking], code)
    if difference.removed:
        cause = f"Removed ({len(difference.removed)})"
        breaks.insert(0, _Group(cause, _by_family(difference.removed, code)))
    if difference.versions_removed:
        versions = ", ".join(code(str(version)) for version in difference.versions_removed)
        breaks.insert(0, _Group("These versions are gone", [versions]))
    rest = [(name, change) for name, change in changes if not change.breaking]
    versions = ", ".join(code(str(version)) for version in difference.versions_added)
    sections = {
        "Hazards": _untitled([code(hazard.words) for hazard in difference.hazards]),
        BREAKS: breaks,
        CHANGES_RESULTS: _by_cause([(name, c) for name, c in rest if c.changes_results], code),
        "Not compared": _untitled(_not_compared(difference, code)),
        f"Versions, followed by {len(difference.followers)} gates": _untitled(
            [f"added {versions}"] if versions else []
        ),
        f"Added ({len(difference.added)})": _untitled(_by_family(difference.added, code)),
        "Other changes": _by_cause([(name, c) for name, c in rest if not c.changes_results], code),
        "Outside the table": _others(difference.others, code),
        f"Other changed files, where {UNREAD}": _untitled(_unread(difference.unread, code)),
    }
    return (_Section(title, groups) for title, groups in sections.items() if groups)


def _changes_of(entries: Iterable[OtherEntry]) -> list[tuple[str, Change]]:
    return [(entry.name, change) for entry in entries for change in entry.changes]


def _can_harm(change: Change) -> bool:
    return change.breaking or change.changes_results


def _untitled(lines: list[str]) -> list[_Group]:
    return [_Group("", lines)] if lines else []


def _by_family(items: Iterable[Item], code: CodeSpan) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for item in items:
        groups.setdefault((item.family, item.table_gate), []).append(item.name)
    return [
        f"{_as_words(family, code)} ({len(names)}), on {code(gate)}: {_names(names, code)}"
        for (family, gate), names in sorted(groups.items())
    ]


def _as_words(text: str, code: CodeSpan) -> str:
    """A user's text, set as code if it could be taken for markup."""
    return text if re.fullmatch("[a-zA-Z][a-zA-Z0-9 -]*", text) else code(text)


def _by_cause(changes: Iterable[tuple[str, Change]], code: CodeSpan) -> list[_Group]:
    causes: dict[str, dict[Change, list[str]]] = {}
    for name, change in changes:
        causes.setdefault(change.cause, {}).setdefault(change, []).append(name)
    groups = []
    for cause, alike in sorted(causes.items()):
        count = len({name for names in alike.values() for name in names})
        lines = [_line(change, names, code) for change, names in alike.items()]
        groups.append(_Group(f"{cause} ({count})", lines))
    return groups


def _line(change: Change, names: Iterable[str], code: CodeSpan) -> str:
    where = f" ({code(change.where)})" if change.where else ""
    line = f"{_names(names, code)}{where}: {code(change.old)} -> {code(change.new)}"
    if change.breaking and change.changes_results:
        line += " (can change results too)"
    return line


def _not_compared(difference: Difference, code: CodeSpan) -> list[str]:
    groups: dict[tuple[str, str], list[str]] = {}
    for name, side, cause, _ in difference.not_compared:
        groups.setdefault((side, cause), []).append(name)
    lines = []
    for (side, cause), names in groups.items():
        where = "" if side == BOTH_SIDES else f", on {code(side)}"
        lines.append(f"{_names(names, code)}{where}: {code(cause)}")
    return lines


def _others(entries: Sequence[OtherEntry], code: CodeSpan) -> list[_Group]:
    if len(entries) > _MOST_OTHERS_LISTED:
        counts = Counter((entry.kind, entry.status) for entry in entries)
        harmful = Counter(entry.kind for entry in entries if any(map(_can_harm, entry.changes)))
        lines = [
            f"{kind}: {', '.join(f'{counts[kind, status]} {status}' for status in Status)}, "
            f"of which {harmful[kind]} can harm a program"
            for kind in dict.fromkeys(entry.kind for entry in entries)
        ]
        return _untitled([*lines, f"a pattern, or {code('--format json')}, names them"])
    names: dict[str, list[str]] = {}
    for entry in entries:
        if not entry.changes:
            names.setdefault(f"{entry.status} {entry.kind}", []).append(entry.name)
    lines = [f"{title}: {_names(each, code)}" for title, each in names.items()]
    harmless = [(name, change) for name, change in _changes_of(entries) if not _can_harm(change)]
    return _untitled(lines) + _by_cause(harmless, code)


def _names(names: Iterable[str], code: CodeSpan) -> str:
    return ", ".join(map(code, fold_names(dict.fromkeys(names))))


def _unread(names: Sequence[str], code: CodeSpan) -> list[str]:
    shown = [", ".join(map(code, names[:_MOST_UNREAD_LISTED]))] if names else []
    if rest := names[_MOST_UNREAD_LISTED:]:
        shown.append(f"and {len(rest)} more, which {code('--format json')} names")
    return shown


def as_text(difference: Difference) -> str:
    output = [difference.verdict().closing_line]
    for title, groups in _sections(difference, str):
        output += ["", title]
        for cause, lines in groups:
            indent = "  "
            if cause:
                output.append(f"{'!' if title in (BREAKS, CHANGES_RESULTS) else ' '} {cause}")
                indent = "    "
            for line in lines:
                output += textwrap.wrap(
                    line,
                    _WIDTH,
                    initial_indent=indent,
                    subsequent_indent=f"{indent}    ",
                    break_long_words=False,
                    break_on_hyphens=False,
                )
    if difference.method:
        output += ["", difference.method]
    return "\n".join(output) + "\n"


def code_span(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"


def as_markdown(difference: Difference) -> str:
    """A difference as a GitHub comment.

    If the comment would be too long, its longest groups are cut short.
    """
    headline = f"### NVPTX builtins, {difference.verdict(code=code_span).closing_line}"
    sections = list(_sections(difference, code_span))
    room = _COMMENT_CHARACTERS
    while True:
        blocks = [headline]
        for title, groups in sections:
            blocks.append(f"#### {title}")
            blocks += (_markdown_group(group, room) for group in groups)
        if difference.method:
            blocks.append(difference.method)
        text = "\n\n".join(blocks) + "\n"
        if len(text) <= _COMMENT_CHARACTERS or not room:
            return text
        room = room * 3 // 4


def _markdown_group(group: _Group, room: int) -> str:
    items: list[str] = []
    for line in group.lines:
        room -= len(line)
        if room < 0:
            items.append(f"- and {len(group.lines) - len(items)} more; `--format text` has all")
            break
        items.append(f"- {line}")
    body = "\n".join(items)
    if len(body) > _UNFOLDED_CHARACTERS:
        summary = f"<b>{group.cause}</b>" if group.cause else f"{len(group.lines)} lines"
        return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
    return f"**{group.cause}**\n\n{body}" if group.cause else body
