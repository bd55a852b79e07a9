"""The strict subset of YAML that specs are written in, read with the position of every value."""

import re
from pathlib import Path
from typing import Any, Self

import yaml

from nvptxgen.files import display_path, read_bytes
from nvptxgen.model.errors import Location, UserError

MAX_FILE_BYTES = 2_000_000
MAX_DEPTH = 16
MAX_VALUES = 200_000
ABSENT = "~"

_FALSE_BLANK = re.compile(rb"(?m)^(?: *|[\w -]+[:-](?!\t))(\t|\xc2\xa0)(?![ \t]*(?:#|\r?$))")


class Text(str):
    """A scalar. Nothing is converted: `no` and `70` are words like any other."""

    at: Location

    def __new__(cls, value: str, at: Location) -> Self:
        text = super().__new__(cls, value)
        text.at = at
        return text


class Sequence(list["Node"]):
    at: Location


class Mapping(dict[Text, "Node"]):
    at: Location


Node = Text | Sequence | Mapping


def read_yaml(path: Path) -> Node:
    return parse_yaml(read_bytes(path, MAX_FILE_BYTES), display_path(path))


def parse_yaml(data: bytes, name: str) -> Node:
    try:
        return _compose(data, name)
    except yaml.MarkedYAMLError as error:
        # For a tab or a no-break space, YAML's own error names neither the character nor, often,
        # its line.
        blank = _FALSE_BLANK.search(data)
        if blank and _is_to_blame(blank, error):
            kind = "tab" if blank[1] == b"\t" else "no-break space"
            at = Location(name, data.count(b"\n", 0, blank.start(1)) + 1)
            raise UserError(f"this line has a {kind} where YAML needs a space", at) from None
        cause = f"{error.problem} {error.context or ''}".strip()
        if "flow" in cause or "expected key" in cause:
            cause += "; a value with { or a comma in it may need quotes"
        raise UserError(cause, _location(name, error.problem_mark)) from None
    except yaml.reader.ReaderError as error:
        at = Location(name, data.count(b"\n", 0, error.position) + 1)
        raise UserError(f"{error.reason}; save the file as UTF-8 text", at) from None


def _is_to_blame(blank: re.Match[bytes], error: yaml.MarkedYAMLError) -> bool:
    """Whether a tab or a no-break space caused a YAML error.

    The character is not to blame if it is on another line than the error, and the error remains
    once such characters are replaced by spaces.
    """
    line = error.problem_mark.line if error.problem_mark else 0
    try:
        list(yaml.parse(re.sub(rb"\t|\xc2\xa0", b" ", blank.string), yaml.CBaseLoader))
    except yaml.MarkedYAMLError as again:
        is_same = again.problem_mark and again.problem_mark.line == line
        return not is_same or blank.string.count(b"\n", 0, blank.start(1)) == line
    return True


def _location(name: str, mark: Any) -> Location:
    return Location(name, mark.line + 1, mark.column + 1)


def _compose(data: bytes, name: str) -> Node:
    # Built from events, since libyaml's own composer recurses without a limit.
    open_nodes: list[tuple[Location, list[Node]]] = [(Location(name, 1), [])]
    count = 0
    for event in yaml.parse(data, yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            at, items = open_nodes.pop()
            is_mapping = isinstance(event, yaml.MappingEndEvent)
            collection = _mapping(items) if is_mapping else Sequence(items)
            collection.at = at
            open_nodes[-1][1].append(collection)
        elif isinstance(event, yaml.NodeEvent):
            at = _location(name, event.start_mark)
            if event.anchor or getattr(event, "tag", None):
                raise UserError(
                    "anchors, aliases and tags are not allowed; "
                    "quote a value that starts with *, & or !",
                    at,
                )
            if (count := count + 1) > MAX_VALUES:
                raise UserError(f"the file is over the limit of {MAX_VALUES} values", at)
            if isinstance(event, yaml.ScalarEvent):
                open_nodes[-1][1].append(Text(event.value, at))
            elif len(open_nodes) > MAX_DEPTH:
                raise UserError(f"nesting is over the limit of {MAX_DEPTH} levels", at)
            else:
                open_nodes.append((at, []))
    start, documents = open_nodes[0]
    if not documents:
        raise UserError("the file is empty", start)
    if len(documents) > 1:
        raise UserError("a file holds one YAML document", documents[1].at)
    return documents[0]


def _mapping(items: list[Node]) -> Mapping:
    mapping = Mapping()
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, Text):
            raise UserError("a key must be a word", key.at)
        if key in mapping:
            first = next(other for other in mapping if other == key)
            raise UserError(f"duplicate key {key!r}; it is first given at {first.at}", key.at)
        mapping[key] = value
    return mapping


class located:
    """A context manager that gives this position to any `UserError` raised without one."""

    __slots__ = ("at",)

    def __init__(self, at: Location) -> None:
        self.at = at

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, UserError) and error.at is None:
            error.at = self.at
