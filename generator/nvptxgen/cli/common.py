"""What several commands make of their options."""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.schema import Document
from nvptxgen.loader.selection import ALL, Selection
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.verdict import Verdict


def note(message: str) -> None:
    print(f"nvptxgen: {message}", file=sys.stderr)


def concluded(verdict: Verdict) -> Verdict:
    """Prints the cause of each gap and then the closing line, for a command that has no report."""
    for gap in verdict.unexamined:
        note(str(gap))
    print(verdict.closing_line)
    return verdict


def concluded_quietly(verdict: Verdict) -> Verdict:
    """For a command whose output is the answer itself. It has a closing line only if that warns."""
    if verdict.unexamined or not verdict.is_clean:
        for line in (*map(str, verdict.unexamined), verdict.closing_line):
            note(line)
    return verdict


def refuse_unused(given: Mapping[str, object], cause: str) -> None:
    """Refuses each of these options that has a value. `cause` ends "... has no effect"."""
    for option in (option for option, value in given.items() if value):
        raise UserError(f"{option} has no effect {cause}")


def refuse_existing(path: Path, *, force: bool) -> None:
    if not force and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} exists; pass --force to add to it")


def other_overlays(args: Namespace) -> list[str]:
    """The overlays in use, without the one that is being written."""
    return [name for name in args.overlay if Path(name).resolve() != args.output.resolve()]


def load_model(
    args: Namespace,
    llvm: int | None = None,
    more: Sequence[Document] = (),
    only: Selection = ALL,
) -> Model:
    """The model that the options ask for.

    `llvm` is the release of the clang or the tree in use, which --llvm overrides.
    """
    folder = SpecFolder(args.spec)
    overlays = [*map(folder.overlay, args.overlay), *more]
    model = folder.model(args.llvm or llvm or args.configured_llvm, overlays, only)
    for notice in model.notices:
        note(notice)
    return model


def banner_command(args: Namespace, model: Model, *words: str) -> str:
    """The command for a generated file's banner. It holds no path of this machine."""
    command = ["nvptxgen", args.command, *words, "--llvm", str(model.release.number)]
    for overlay in map(Path, args.overlay):
        command += ["--overlay", overlay.name if overlay.is_absolute() else str(overlay)]
    return os.fsencode(shlex.join(command)).decode(errors="replace")
