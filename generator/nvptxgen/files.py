"""Reads files within a limit."""

import hashlib
import json
from pathlib import Path
from typing import Any

from nvptxgen.model.errors import Location, UserError

MAX_SOURCE_BYTES = 20_000_000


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


def read_text(path: Path) -> str:
    """A file's text without its byte order mark. `encoded` gives back bytes that are no UTF-8."""
    text = read_bytes(path).decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise UserError(
            "the file holds NUL bytes; save it as UTF-8 text", Location(display_path(path), 1)
        )
    if (offset := f"\n{text}".find("\n<<<<<<< ")) >= 0:
        at = Location(display_path(path), text.count("\n", 0, offset) + 1)
        raise UserError(
            "a merge conflict is unresolved; in generated text, take upstream's side", at
        )
    return text


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def read_json(path: Path, version: int, what: str) -> dict[str, Any]:
    """A JSON object of ours, whose `format` must be `version` or an older one."""
    start = Location(display_path(path), 1)
    try:
        data = json.loads(read_text(path))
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
