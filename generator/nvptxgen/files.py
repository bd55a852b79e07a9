"""Reads files within a limit, and writes them so that none is left half written."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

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


def write_all(contents: Mapping[Path, bytes]) -> None:
    """Stage every file beside its destination, and only then move them all into place."""
    staged: dict[Path, Path] = {}
    try:
        for path, data in contents.items():
            if path.is_dir():
                raise IsADirectoryError(21, "Is a directory", str(path))
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{path.name}.{os.getpid()}{TEMPORARY_SUFFIX}")
            try:
                staged[path].write_bytes(data)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from None
            if path.exists():
                shutil.copymode(path, staged[path])
        for path, temporary in staged.items():
            temporary.replace(path)
    finally:
        for temporary in staged.values():
            if temporary.exists():
                temporary.unlink()
