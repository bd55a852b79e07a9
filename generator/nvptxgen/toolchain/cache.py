"""Keeps what a slow tool made, under a key that holds all that went into it."""

import fcntl
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nvptxgen.model.errors import UserError
from nvptxgen.transaction import write_file

_DIGEST_BYTES = 32


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nvptxgen").absolute()


@contextmanager
def one_maker(key: object) -> Iterator[None]:
    """Makes other processes wait while this one makes what is slow, so that they find it cached."""
    with ExitStack() as stack:
        with suppress(OSError):  # Without the lock, the work may only be done twice.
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
