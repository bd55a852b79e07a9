"""Writes an overlay, for `import`, `draft` and `fix`.

People edit these files, so they have comments and blank lines, which a YAML library cannot write.
This module lays the text out itself, and uses the library only to quote values.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import yaml

from nvptxgen.render import comment

FORMAT = "2"
_INDENT = "  "


@dataclass(frozen=True)
class Comment:
    text: str = ""
    """The comment's text.

    An empty comment is written as a blank line.
    """
    lead: str = "# "


BLANK = Comment()


@dataclass(frozen=True)
class Items:
    """A YAML list in block style, with one item on each line."""

    items: "Sequence[Item]"


Item: TypeAlias = "Value | Comment"
KeyOrComment: TypeAlias = "tuple[str, Value] | Comment"
Value: TypeAlias = "str | Items | Sequence[KeyOrComment]"
"""A YAML value: one line of text, a block list, or a block mapping."""


class _Dumper(yaml.SafeDumper):
    """The loader reads every scalar as a string, so `yes` and `70` need no quotes."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


_Dumper.add_multi_representer(str, lambda dumper, text: dumper.represent_str(str(text)))


def flow(value: object) -> str:
    """A value in YAML's flow style, on one line.

    A list of one string is written as just that string.
    """
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]
    text = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, sort_keys=False, width=10**6)
    return text.strip()[1:-1]


def scalar(text: str) -> str:
    """A string quoted for YAML's block style, in which fewer characters need quotes."""
    return yaml.dump([text], Dumper=_Dumper, width=10**6).strip().removeprefix("- ")


def one_or_items(words: Sequence[str]) -> Value:
    return words[0] if len(words) == 1 else Items(words)


def overlay_text(banner: str, entries: Sequence[KeyOrComment]) -> str:
    head: list[KeyOrComment] = [Comment(banner)] if banner else []
    return "".join(f"{line}\n" for line in _mapping([*head, ("format", FORMAT), *entries], ""))


def targets_overlay(targets: Mapping[str, object]) -> str:
    """The text of an overlay that only declares versions."""
    return overlay_text("", [("targets", flow(dict(targets)))])


def _mapping(entries: Sequence[KeyOrComment], margin: str) -> Iterator[str]:
    for entry in entries:
        if isinstance(entry, Comment):
            yield _comment(entry, margin)
            continue
        key, value = entry
        if isinstance(value, str):
            yield f"{margin}{key}: {value}"
            continue
        yield f"{margin}{key}:"
        if isinstance(value, Items):
            yield from _list(value, margin + _INDENT)
        else:
            yield from _mapping(value, margin + _INDENT)


def _list(items: Items, margin: str) -> Iterator[str]:
    for item in items.items:
        if isinstance(item, Comment):
            yield _comment(item, margin)
        elif isinstance(item, str):
            yield f"{margin}- {item}"
        else:
            assert not isinstance(item, Items), "no overlay has a list of lists on several lines"
            first, *rest = _mapping(item, margin + _INDENT)
            yield from (f"{margin}- {first.lstrip()}", *rest)


def _comment(note: Comment, margin: str) -> str:
    return comment(note.text, margin + note.lead)
