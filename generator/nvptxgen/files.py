"""Reads files up to a size limit, and computes the checksum of a text."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from nvptxgen.model.errors import Location, UserError

MAX_SOURCE_BYTES = 20_000_000
_pending: ContextVar[Mapping[Path, str] | None] = ContextVar("pending", default=None)


def display_path(path: Path) -> str:
    """A path as messages show it: relative if it is under the working directory."""
    absolute = path.absolute()
    return str(absolute.relative_to(Path.cwd()) if absolute.is_relative_to(Path.cwd()) else path)


def read_bytes(path: Path, limit: int = MAX_SOURCE_BYTES) -> bytes:
    with path.open("rb") as stream:
        data = stream.read(limit + 1)
    if len(data) > limit:
        raise UserError(
            f"the file is over the limit of {limit} bytes", Location(display_path(path), 1)
        )
    return data


@contextmanager
def reading_as(texts: Mapping[Path, str]) -> Iterator[None]:
    """Within the block, `read_text` gives these texts in place of what the files hold.

    During a merge, `sync` resolves conflicts in memory. This lets it plan its edits on the resolved
    texts before any of them is written.
    """
    token = _pending.set({path.absolute(): text for path, text in texts.items()})
    try:
        yield
    finally:
        _pending.reset(token)


def pending_text(path: Path) -> str | None:
    """The text that `reading_as` has put in the place of a file's, if any."""
    return (_pending.get() or {}).get(path.absolute())


def read_stored_text(path: Path) -> str:
    """A file's text on disk, without its byte order mark.

    Bytes that are not valid UTF-8 become surrogates, which `encoded` turns back into the same
    bytes.
    """
    text = read_bytes(path).decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise UserError(
            "the file holds NUL bytes; save it as UTF-8 text", Location(display_path(path), 1)
        )
    return text


def read_text(path: Path) -> str:
    """A file's text, or its substitute from `reading_as`, which must hold no merge conflict."""
    if (text := pending_text(path)) is None:
        text = read_stored_text(path)
    if (offset := f"\n{text}".find("\n<<<<<<< ")) >= 0:
        at = Location(display_path(path), text.count("\n", 0, offset) + 1)
        raise UserError(
            "a merge conflict is unresolved; 'nvptxgen sync' settles one in its own text", at
        )
    return text


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def lines_with_ends(text: str) -> list[str]:
    """Lines as git counts them. `str.splitlines` would also break at a form feed or a lone CR."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def read_json(path: Path, version: int, what: str, text: str | None = None) -> dict[str, Any]:
    """Reads one of nvptxgen's own JSON files, whose `format` must be `version` or older.

    If `text` is given, it is parsed in place of the file's contents. `what` names the kind of file
    in error messages.
    """
    start = Location(display_path(path), 1)
    try:
        data = json.loads(read_text(path) if text is None else text)
    except json.JSONDecodeError as error:
        raise UserError(error.msg, Location(start.file, error.lineno, error.colno)) from None
    except (RecursionError, ValueError):
        data = None
    if not isinstance(data, dict) or "format" not in data:
        raise UserError(f"not {what}", start)
    if data["format"] not in (known := range(1, version + 1)):
        formats = " or ".join(map(str, known))
        raise UserError(f"this nvptxgen reads format {formats}, not {data['format']!r}", start)
    return data


def checksum(text: str) -> str:
    """A checksum that ignores what editors change on saving: line ends and trailing spaces."""
    lines = (line.rstrip() for line in text.rstrip().split("\n"))
    return hashlib.sha256(encoded("\n".join(lines))).hexdigest()[:12]
