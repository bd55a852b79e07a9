"""Reads nvptxgen.toml, which holds a fork's defaults for the options."""

import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from nvptxgen.files import display_path, read_text
from nvptxgen.model.errors import Location, UserError, unknown

NAME = "nvptxgen.toml"
FORMAT = 1
_KEYS = {"format": int, "llvm": int, "overlays": list, "build": str, "baseline": str, "spec": str}
_TYPE_NAMES = {int: "a number", list: "a list of file names", str: "a file name in quotes"}


class Config(NamedTuple):
    llvm: int | None
    overlays: list[str | Path]
    """Each is a file, or the name of a shipped overlay."""
    spec: Path | None
    build: Path | None
    baseline: Path | None


def places_from(start: Path) -> list[Path]:
    """The paths at which nvptxgen.toml is looked for, nearest first."""
    start = start.resolve()
    return [folder / NAME for folder in (start, *start.parents)]


def read_config(path: Path, folder: Path) -> Config:
    """Reads the file at `path`. The paths in it are relative to `folder`."""
    values = _read(path)

    def place(key: str) -> Path | None:
        return folder / values[key] if key in values else None

    def overlay(name: str) -> str | Path:
        is_file = (folder / name).is_file() or "." in name
        return folder / name if is_file else name

    overlays = list(map(overlay, values.get("overlays", [])))
    return Config(values.get("llvm"), overlays, place("spec"), place("build"), place("baseline"))


def _read(path: Path) -> dict[str, Any]:
    text, name = read_text(path), display_path(path)
    try:
        config = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        position = re.search(r" \(at line ([0-9]+), column ([0-9]+)\)", str(error))
        at = (
            Location(name, *map(int, position.groups()))
            if position
            else Location(name, text.count("\n") + 1)
        )
        raise UserError(str(error).partition(" (at")[0], at) from None
    for key, value in config.items():
        line = re.search(rf"(?m)^[ \t\[]*{re.escape(key)}", text)
        at = Location(name, text.count("\n", 0, line.start() if line else 0) + 1)
        if key not in _KEYS:
            raise unknown("key", key, _KEYS, at)
        if type(value) is not _KEYS[key] or (type(value) is list and set(map(type, value)) - {str}):
            raise UserError(f"{key!r} takes {_TYPE_NAMES[_KEYS[key]]}", at)
        if key == "format" and value != FORMAT:
            raise UserError(f"this nvptxgen reads format {FORMAT}, not {value}", at)
    return config
