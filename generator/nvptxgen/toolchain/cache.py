"""An on-disk cache of the output of slow tools, keyed by all of their inputs."""

import fcntl
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nvptxgen.model.errors import UserError
from nvptxgen.transaction import write_file

_DIGEST_BYTES = 32


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nvptxgen").absolute()


@contextmanager
def one_maker(key: object) -> Iterator[None]:
    """Locks a key across processes, so that one process computes its data while the others wait."""
    with ExitStack() as stack:
        with suppress(OSError):  # Without the lock, the worst case is that the work is done twice.
            cache_folder().mkdir(parents=True, exist_ok=True)
            fcntl.flock(stack.enter_context(_path(key, ".lock").open("wb")), fcntl.LOCK_EX)
        yield


def _path(key: object, suffix: str) -> Path:
    name = hashlib.sha256(repr(key).encode(errors="replace")).hexdigest()
    return cache_folder() / f"{name}{suffix}"


def cached(key: object, suffix: str, make: Callable[[], bytes]) -> bytes:
    """The data for a key, from the cache or else from `make`.

    An entry ends with its digest, so a damaged one counts as missing.
    """
    path = _path(key, suffix)
    with suppress(OSError):
        data = path.read_bytes()
        if hashlib.sha256(data[:-_DIGEST_BYTES]).digest() == data[-_DIGEST_BYTES:]:
            return data[:-_DIGEST_BYTES]
    data = make()
    with suppress(OSError, UserError):  # A cache that cannot be written only costs time.
        write_file(path, data + hashlib.sha256(data).digest())
    return data


def kept(files: Mapping[str, bytes]) -> Path:
    """Writes files to a folder that outlasts the run, so that a reproducer can refer to them."""
    digests = sorted((name, hashlib.sha256(data).digest()) for name, data in files.items())
    try:
        return _filled(_path(digests, ""), files)
    except (OSError, UserError):
        return _filled(Path(tempfile.mkdtemp(prefix="nvptxgen-")), files)


def _filled(folder: Path, files: Mapping[str, bytes]) -> Path:
    for name, data in files.items():
        write_file(folder / name, data)
    return folder
