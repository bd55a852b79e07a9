"""Reads files within a limit, and writes them so that none is left half written."""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nvptxgen.model.errors import Location, UserError

TEMPORARY_SUFFIX = ".nvptxgen-tmp"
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
    """A source file's text, from which `encoded` gives back the same bytes."""
    text = read_bytes(path).decode("utf-8", "surrogateescape")
    if "\0" in text:
        raise UserError(
            "the file holds NUL bytes; save it as UTF-8 text", Location(display_path(path), 1)
        )
    return text


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def read_json(path: Path, version: int, what: str) -> dict[str, Any]:
    """A JSON object of ours, whose `format` must be `version`."""
    start = Location(display_path(path), 1)
    try:
        data = json.loads(read_text(path).removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise UserError(error.msg, Location(start.file, error.lineno, error.colno)) from None
    except (RecursionError, ValueError):
        data = None
    if not isinstance(data, dict) or "format" not in data:
        raise UserError(f"not {what}", start)
    if data["format"] != version:
        raise UserError(f"this nvptxgen reads format {version}, not {data['format']!r}", start)
    return data


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Keep another run from reading and writing a folder's files in between."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write_all(contents: Mapping[Path, bytes | None]) -> None:
    """Write every file or, on any failure, none. None deletes a file."""
    staged: dict[Path, Path] = {}
    previous: dict[Path, bytes | None] = {}
    try:
        for path, data in contents.items():
            if data is not None:
                staged[path] = _temporary(path)
                _stage(path, data)
        for path in contents:
            old = path.read_bytes() if path.exists() else None
            previous[path] = old
            if path in staged:
                staged[path].replace(path.resolve())
            else:
                path.unlink(missing_ok=True)
    except BaseException:
        for path, old in previous.items():
            with suppress(OSError):
                _stage(path, old).replace(path.resolve()) if old is not None else path.unlink()
        raise
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()


def _temporary(path: Path) -> Path:
    return path.resolve().with_name(f".{path.name}.{os.getpid()}{TEMPORARY_SUFFIX}")


def _stage(path: Path, data: bytes) -> Path:
    temporary = _temporary(path)
    try:
        temporary.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(data)
        if path.exists():
            shutil.copymode(path, temporary)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    return temporary
