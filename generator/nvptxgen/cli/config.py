"""Takes the defaults of the options from nvptxgen.toml."""

from argparse import Namespace
from pathlib import Path

from nvptxgen.files import display_path
from nvptxgen.loader.config import NAME, places_from, read_config


def apply_config(args: Namespace) -> None:
    """Fill in what the command line leaves out from the nearest file, if there is one."""
    args.names_tools = bool(getattr(args, "clang", None) or getattr(args, "llvm_bin", None))
    args.names_tree = bool(getattr(args, "tree", None))
    # Another tree, or this one at a revision, has a file of its own.
    args.named_spec, args.named_overlays = args.spec, list(args.overlay)
    start = Path(getattr(args, "tree", None) or _imported_tree(args) or ".")
    if not (path := next(filter(Path.is_file, places_from(start)), None)):
        return
    folder = Path(display_path(path.parent))
    config = read_config(path, folder)
    args.config = folder / NAME

    def default(option: str, value: object) -> None:
        if option in args and getattr(args, option) is None:
            setattr(args, option, value)

    default("tree", folder)
    default("spec", config.spec)
    default("baseline", config.baseline)
    args.configured_llvm = config.llvm
    if config.build and not getattr(args, "clang", None):
        # Before the first build there is no folder, and `sync` can still use the tools on PATH.
        has_tools = config.build.is_dir() or args.command in ("check", "audit")
        default("llvm_bin", config.build / "bin" if has_tools else None)
    args.configured_overlays = config.overlays
    if args.command != "import":
        given = {Path(overlay).resolve() for overlay in args.overlay}
        args.overlay[:0] = [o for o in config.overlays if Path(o).resolve() not in given]


def _imported_tree(args: Namespace) -> Path | None:
    return args.source if "source" in args and (args.source / NAME).is_file() else None
