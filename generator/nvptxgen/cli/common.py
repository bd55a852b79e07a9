"""Helpers that several commands share, for loading the model and printing a verdict."""

import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from nvptxgen.cli.options import ModelOptions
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
    """Ends a command such as `list`, which prints its closing line only after a gap or a fault."""
    if verdict.unexamined or not verdict.is_clean:
        for line in (*map(str, verdict.unexamined), verdict.closing_line):
            note(line)
    return verdict


def refuse_existing(path: Path, *, force: bool) -> None:
    if not force and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UserError(f"{path} exists; pass --force to add to it")


def load_model(
    options: ModelOptions,
    llvm: int | None = None,
    more: Sequence[Document] = (),
    only: Selection = ALL,
) -> Model:
    """The model that the options ask for.

    `llvm` is the release of the clang or the tree in use, which --llvm overrides.
    """
    folder = SpecFolder(options.spec)
    overlays = [*map(folder.overlay, options.overlays), *more]
    model = folder.model(options.llvm or llvm or options.config.llvm, overlays, only)
    for notice in model.notices:
        note(notice)
    return model


def banner_command(options: ModelOptions, model: Model, *words: str) -> str:
    """The command to quote in a generated file's banner, with no absolute path in it."""
    command = ["nvptxgen", options.command, *words, "--llvm", str(model.release.number)]
    for overlay in map(Path, options.overlays):
        command += ["--overlay", overlay.name if overlay.is_absolute() else str(overlay)]
    return os.fsencode(shlex.join(command)).decode(errors="replace")
