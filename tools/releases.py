"""The released commits of nvptxgen, and a way to run each from this repository's history."""

import io
import subprocess
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMITS = {
    "first": "0465ebff28a74f6da09f53849949b61a3d2ed053",
    "second": "9a41e2fa60304c139f64d1d5f8d578d627e6f04e",
    "third": "810024c1cad764a2cff5f0146eba3fcd7a587470",
}
LAST = list(COMMITS)[-1]


def unpack(release: str, folder: Path) -> Path:
    """Unpacks a release into `folder`, and returns the folder to put on Python's path.

    The release's `tools/` is beside the returned folder.
    """
    command = ["git", "-C", str(ROOT), "archive", COMMITS[release]]
    with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(command))) as archive:
        archive.extractall(folder)
    for name in ("spec", "templates"):
        (folder / name).rename(folder / "generator/nvptxgen" / name)
    return (folder / "generator").absolute()
