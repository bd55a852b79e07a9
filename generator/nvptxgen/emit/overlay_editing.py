"""Edits an existing overlay, and leaves the rest of its text unchanged.

An overlay is the user's own file, so its comments, layout and line endings must survive. A YAML
library that writes the file back would lose some of them. Here the library only finds the position
of each value, and the edits are made directly in the text. The caller loads the result, to check
it, before writing it.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from yaml import CollectionNode, MappingNode, Node, ScalarNode, SequenceNode

from nvptxgen.emit.overlay import flow
from nvptxgen.files import encoded, read_bytes, read_text
from nvptxgen.model.errors import Location

_BOM = "\ufeff"
Position = tuple[int, int]
"""A line and a column, as a `Location` counts them."""


class _Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


class _Member(NamedTuple):
    """An item of a list, or a key of a mapping with its value."""

    key: Node | None
    value: Node


def position(at: Location) -> Position:
    return at.line, at.column


@dataclass(frozen=True)
class OverlayText:
    text: str
    """Text that the loader has accepted, with LF for its line ends."""

    @staticmethod
    def read(path: Path) -> "OverlayText":
        return OverlayText(read_text(path).replace("\r\n", "\n").removesuffix("\n") + "\n")

    def saved_like(self, path: Path) -> bytes:
        """The text, encoded with the same byte order mark and line endings as the file `path`."""
        old = read_bytes(path)
        text = self.text.replace("\n", "\r\n") if b"\r\n" in old else self.text
        return encoded(_BOM + text if old.startswith(_BOM.encode()) else text)

    @property
    def comments(self) -> set[str]:
        return set(re.findall(r"(?m)(?:^| )(#.*)", self.text))

    def adding(self, other: "OverlayText", but: Collection[str] = ()) -> "OverlayText":
        """This overlay, plus every key and list item that only `other` has.

        In a mapping that both overlays have, the keys in `but` are neither changed nor added.
        """
        return self._edited(self._additions(self._root, other, other._root, but))

    def replacing(
        self, words: Mapping[Position, Sequence[str]], *, comments: bool
    ) -> "OverlayText":
        """This overlay, with the value at each position in `words` replaced by the given words.

        An empty sequence of words deletes the value. A list or mapping that loses all its members
        is deleted too. With `comments`, so are the comment lines just above a deleted value.
        """
        return self._edited(self._replacements(self._root, words, comments))

    def not_in(self, other: "OverlayText", positions: Collection[Position]) -> set[Position]:
        """The `positions` at which this overlay has a section or item that `other` lacks."""
        theirs = [(key, _plain(node)) for key, node in other._parts()]
        return {
            _position(node)
            for key, node in self._parts()
            if _position(node) in positions and (key, _plain(node)) not in theirs
        }

    def position_of(self, key: str) -> list[Position]:
        """The position of a top-level key's value, or an empty list if there is no such key."""
        return [_position(value) for own, value in self._root.value if own.value == key]

    def _parts(self) -> Iterator[tuple[str, Node]]:
        for key, section in self._root.value:
            yield key.value, section
            if isinstance(section, SequenceNode):
                yield from ((key.value, item) for item in section.value)

    def _additions(
        self, ours: Node, other: "OverlayText", theirs: Node, but: Collection[str]
    ) -> Iterator[_Edit]:
        if isinstance(ours, MappingNode) and isinstance(theirs, MappingNode):
            values = {key.value: value for key, value in ours.value}
            wanted = [(key, value) for key, value in theirs.value if key.value not in but]
            for key, value in (pair for pair in wanted if pair[0].value in values):
                yield from self._additions(values[key.value], other, value, but)
            new = [_Member(key, value) for key, value in wanted if key.value not in values]
        else:
            present = list(map(_plain, _items(ours)))
            new = [_Member(None, item) for item in _items(theirs) if _plain(item) not in present]
        if not new:
            return
        if not isinstance(ours, CollectionNode):
            words = flow([_plain(ours), *(_plain(member.value) for member in new)])
            yield _Edit(self._start(ours), self._end(ours), words)
        elif ours.flow_style:
            end = self._end(_members(ours)[-1].value) if ours.value else self._start(ours) + 1
            yield _Edit(end, end, (", " if ours.value else "") + ", ".join(map(_in_flow, new)))
        else:
            end, margin = self._line_end(self._end(ours)), " " * _column(ours)
            lines = (line for member in new for line in other._lines_of(member, theirs))
            yield _Edit(end, end, "".join(f"{margin}{line}".rstrip() + "\n" for line in lines))

    def _lines_of(self, member: _Member, parent: Node) -> list[str]:
        """A member's lines, unindented, with the comments and any blank line above them."""
        if not _is_block(parent):
            words = _in_flow(member)
            return [words if member.key else f"- {words}"]
        start, end = self._span(member, comments=True)
        lines = [line[_column(parent) :] for line in self.text[start:end].splitlines()]
        is_paragraph = len(lines) > 1 and not isinstance(member.value, ScalarNode)
        return ["", *lines] if is_paragraph or self.text.endswith("\n\n", 0, start) else lines

    def _replacements(
        self, parent: Node, words: Mapping[Position, Sequence[str]], comments: bool
    ) -> Iterator[_Edit]:
        members = _members(parent)
        kept = [index for index, each in enumerate(members) if not _goes(each.value, words)]
        for index, member in enumerate(members):
            value = member.value
            if index in kept and isinstance(value, ScalarNode) and _position(value) in words:
                new = list(words[_position(value)])
                between = f"\n{' ' * _column(parent)}- " if _is_block(parent) else ", "
                text = flow(new) if member.key else between.join(map(flow, new))
                yield _Edit(self._start(value), self._end(value), text)
            elif index in kept:
                yield from self._replacements(value, words, comments)
            elif _is_block(parent):
                start, end = self._span(member, comments=comments)
                is_apart = self.text.endswith("\n\n", 0, start) and self.text[end : end + 1] in "\n"
                yield _Edit(start - 1 if is_apart else start, end)
            elif index > kept[0]:  # Delete the member with the comma before it.
                yield _Edit(self._end(members[index - 1].value), self._end(value))
            else:
                following = members[index + 1]
                start = self._start(member.key or value)
                yield _Edit(start, self._start(following.key or following.value))

    def _edited(self, edits: Iterator[_Edit]) -> "OverlayText":
        parts, done = [], 0
        # The sort is stable: of two insertions at one offset, the one into the inner list was made
        # first, and stays first.
        for start, end, text in sorted(edits, key=lambda edit: edit.start):
            parts += [self.text[done:start], text]
            done = max(done, end)
        return OverlayText("".join([*parts, self.text[done:]]))

    @cached_property
    def _root(self) -> MappingNode:
        root = yaml.compose(self.text, yaml.CBaseLoader)
        assert isinstance(root, MappingNode), "the loader takes no other file"
        return root

    @cached_property
    def _line_starts(self) -> list[int]:
        lines = re.split("[\n\r\x85\u2028\u2029]", self.text)
        return [0, *accumulate(len(line) + 1 for line in lines)]

    @cached_property
    def _scalar_ends(self) -> list[int]:
        tokens = yaml.scan(self.text, yaml.CBaseLoader)
        return [
            self._offset(each.end_mark) for each in tokens if isinstance(each, yaml.ScalarToken)
        ]

    def _offset(self, mark: Any) -> int:
        return int(self._line_starts[mark.line] + mark.column)

    def _start(self, node: Node) -> int:
        return self._offset(node.start_mark)

    def _end(self, node: Node) -> int:
        """The offset at which a node's text ends.

        For a block collection, PyYAML's end mark is the start of whatever follows, so the end of
        the last member is used instead.
        """
        while _is_block(node):
            node = _members(node)[-1].value
        return self._offset(node.end_mark)

    def _line_end(self, offset: int) -> int:
        return self.text.index("\n", offset - 1) + 1

    def _span(self, member: _Member, *, comments: bool) -> tuple[int, int]:
        """The start and end offsets of the lines that hold a member of a block collection."""
        start = self._start(member.key or member.value)
        if not member.key:
            start = self.text.rindex("-", 0, start)
        start = self.text.rfind("\n", 0, start) + 1
        # A line of a scalar that goes over several lines may start with "#" too.
        text_above = max((end for end in self._scalar_ends if end <= start), default=0)
        while comments and start:
            above = self.text.rfind("\n", 0, start - 1) + 1
            if above < text_above or not self.text[above:start].lstrip(" ").startswith("#"):
                break
            start = above
        return start, self._line_end(self._end(member.value))


def _members(node: Node) -> list[_Member]:
    if isinstance(node, MappingNode):
        return [_Member(*pair) for pair in node.value]
    return [_Member(None, item) for item in node.value] if isinstance(node, SequenceNode) else []


def _items(node: Node) -> Sequence[Node]:
    """The items of a list.

    A scalar counts as a list of one item.
    """
    return node.value if isinstance(node, SequenceNode) else [node]


def _is_block(node: Node) -> bool:
    return isinstance(node, CollectionNode) and not node.flow_style


def _column(node: Node) -> int:
    return int(node.start_mark.column)


def _position(node: Node) -> Position:
    return node.start_mark.line + 1, _column(node) + 1


def _goes(node: Node, words: Mapping[Position, Sequence[str]]) -> bool:
    if _position(node) in words:
        return not words[_position(node)]
    members = _members(node)
    return bool(members) and all(_goes(member.value, words) for member in members)


def _plain(node: Node) -> object:
    if isinstance(node, MappingNode):
        return {key.value: _plain(value) for key, value in node.value}
    return list(map(_plain, node.value)) if isinstance(node, SequenceNode) else node.value


def _in_flow(member: _Member) -> str:
    value = flow(_plain(member.value))
    return f"{flow(member.key.value)}: {value}" if member.key else value
