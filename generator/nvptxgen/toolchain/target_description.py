"""Has TableGen parse a back end's whole target description, with planned edits applied."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from nvptxgen.files import encoded, read_text
from nvptxgen.toolchain.process import run

_TIMEOUT = 300


def first_error(
    tblgen: Path, root: Path, includes: Sequence[Path], texts: Mapping[Path, str]
) -> str | None:
    """TableGen's first error on `root`, with each file in `texts` replaced by the given text.

    Each of those files must be under one of `includes`. The include folder that is installed with
    `tblgen` is searched last.
    """
    with tempfile.TemporaryDirectory() as folder:
        for path, text in texts.items():
            name = next(path.relative_to(each) for each in includes if path.is_relative_to(each))
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(encoded(text))
        folders = [Path(folder), *includes, tblgen.resolve().parent.parent / "include"]
        options = ["-null-backend", *(f"-I{each.absolute()}" for each in folders)]
        # TableGen looks in the working directory first.
        result = run([tblgen.absolute(), *options, "-"], read_text(root), _TIMEOUT, Path(folder))
    return None if result.ok else result.complaint
