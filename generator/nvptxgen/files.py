"""Writes files so that a failure leaves none of them half written."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

TEMPORARY_SUFFIX = ".nvptxgen-tmp"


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
