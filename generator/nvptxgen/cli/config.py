"""nvptxgen.toml: a fork's defaults for the options."""

import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from nvptxgen.files import display_path, read_text
from nvptxgen.model.errors import Location, UserError, unknown

NAME = "nvptxgen.toml"
FORMAT = 1
_KEYS = {"format": int, "llvm": int, "overlays": list, "build": str, "baseline": str, "spec": str}
_TYPE_NAMES = {int: "a number", list: "a list of file names", str: "a file name in quotes"}


def apply_config(args: Namespace) -> None:
    """Fill in what the command line leaves out from the nearest file, if there is one."""
    args.names_tools = bool(getattr(args, "clang", None) or getattr(args, "llvm_bin", None))
    args.names_tree = bool(getattr(args, "tree", None))
    start = Path(getattr(args, "tree", None) or _imported_tree(args) or ".").resolve()
    path = next(filter(Path.is_file, (folder / NAME for folder in (start, *start.parents))), None)
    if not path:
        return
    config, folder = _read(path), Path(display_path(path.parent))
    args.config = folder / NAME

    def default(option: str, value: object) -> None:
        if option in args and getattr(args, option) is None:
            setattr(args, option, value)

    default("tree", folder)
    args.configured_llvm = config.get("llvm")
    for option in config.keys() & {"spec", "baseline"}:
        default(option, folder / config[option])
    # Before the first build there is no folder, and `sync` can still use the tools on PATH.
    has_tools = "build" in config and (
        (folder / config["build"]).is_dir() or args.command in ("check", "audit")
    )
    if has_tools and not getattr(args, "clang", None):
        default("llvm_bin", folder / config["build"] / "bin")
    args.configured_overlays = configured_overlays(path, folder)
    if args.command != "import":
        given = {Path(overlay).resolve() for overlay in args.overlay}
        args.overlay[:0] = [o for o in args.configured_overlays if Path(o).resolve() not in given]


def configured_overlays(path: Path, folder: Path) -> list[str | Path]:
    """Files, which are relative to `folder`, and the names of shipped overlays."""
    names = _read(path).get("overlays", [])
    return [folder / n if (folder / n).is_file() or "." in n else n for n in names]


def _imported_tree(args: Namespace) -> Path | None:
    return args.source if "source" in args and (args.source / NAME).is_file() else None


def _read(path: Path) -> dict[str, Any]:
    import tomllib  # Most runs have no such file, and `list` has little time to spare.

    text, name = read_text(path).removeprefix("\ufeff"), display_path(path)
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
