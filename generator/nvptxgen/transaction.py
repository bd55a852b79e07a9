"""Writes files all together or not at all, even if the process is killed on the way.

A journal lists every change before any is made. The new contents go to temporary files, which are
renamed into place once all of them are complete. If a run is killed, the next run reads the
journal, and either finishes the renames or deletes the temporary files.
"""

import errno
import fcntl
import hashlib
import json
import os
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from nvptxgen.files import display_path
from nvptxgen.model.errors import UserError

TEMPORARY_SUFFIX = ".nvptxgen-tmp"
JOURNAL = f".journal{TEMPORARY_SUFFIX}"
JOURNAL_FORMAT = 1

Contents = Mapping[Path, bytes | None]
"""The new bytes of each file, or None for a file to delete."""


@contextmanager
def exclusively(folder: Path, *, writing: bool = True) -> Iterator[None]:
    """Locks a folder against other runs of nvptxgen.

    If a killed run left a journal there, a run that is `writing` first finishes or clears away that
    work. A run that only reads raises an error.
    """
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if (folder / JOURNAL).exists():
            if not writing:
                raise UserError(f"a run was killed while it wrote in {folder}; run it again first")
            print(f"nvptxgen: {_settle(folder)} a run that was killed", file=sys.stderr)
        yield
    finally:
        os.close(descriptor)


def write_file(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with exclusively(path.parent):
        write_all(path.parent, {path: data})


def write_all(folder: Path, contents: Contents) -> None:
    """Writes every file or, on any failure, none.

    The caller must hold the lock on `folder`, from `exclusively`.
    """
    if not contents:
        return
    states = {path: _replaceable(path) for path in contents}
    before = {path: path.read_bytes() if state else None for path, state in states.items()}
    steps = [
        (os.path.relpath(path, folder), _digest(before[path]), _digest(data))
        for path, data in contents.items()
    ]
    done: list[Path] = []
    try:
        with _blaming(folder):
            (folder / JOURNAL).write_text(json.dumps({"format": JOURNAL_FORMAT, "steps": steps}))
        for path, data in contents.items():
            _stage(path, data, states[path])
        for path, data in contents.items():
            done.append(path)
            _move(path, is_deleted=data is None)
    except BaseException:
        for path in done:
            with suppress(OSError):
                _stage(path, before[path], states[path])
                _move(path, is_deleted=before[path] is None)
        raise
    finally:
        for leftover in (*map(_temporary, contents), folder / JOURNAL):
            with suppress(OSError):
                leftover.unlink()


def _replaceable(path: Path) -> os.stat_result | None:
    """A file's status, or None if the file does not exist.

    A read-only file is refused here, because a rename would replace it regardless.
    """
    if not path.exists():
        return None
    state = path.stat()
    if not stat.S_ISREG(state.st_mode):
        raise UserError(f"{display_path(path)} is not an ordinary file; nothing was written")
    if not (state.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise UserError(f"{display_path(path)} is read-only; nothing was written")
    return state


def _temporary(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name}{TEMPORARY_SUFFIX}")


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _stage(path: Path, data: bytes | None, state: os.stat_result | None) -> None:
    if data is None:
        return
    temporary = _temporary(path)
    with _blaming(path):
        temporary.parent.mkdir(parents=True, exist_ok=True)
        temporary.unlink(missing_ok=True)
        with temporary.open("xb") as stream:
            if state:
                try:
                    os.fchown(stream.fileno(), state.st_uid, state.st_gid)
                except PermissionError:
                    raise OSError(errno.EPERM, "its owner or group could not be kept") from None
                os.fchmod(stream.fileno(), stat.S_IMODE(state.st_mode))
            stream.write(data)


def _move(path: Path, *, is_deleted: bool) -> None:
    if is_deleted:
        path.unlink(missing_ok=True)
    else:
        _temporary(path).replace(path.resolve())


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _digest_at(path: Path) -> str | None:
    return _digest(path.read_bytes() if path.is_file() else None)


def _settle(folder: Path) -> str:
    """Finishes the writes of a killed run if possible, and deletes its temporary files.

    Once the renames have begun, every new file is complete, so the rest are renamed too. A file
    that was edited since is kept, and named. Returns the verb for the message to the user.
    """
    try:
        steps = json.loads((folder / JOURNAL).read_bytes())["steps"]
        changes = {folder / name: (old, new) for name, old, new in steps}
    except (ValueError, KeyError, TypeError):  # The journal is truncated, so no write had begun.
        changes = {}
    pending = {path: pair for path, pair in changes.items() if _digest_at(path) != pair[1]}
    # Files are staged and renamed in one order. So if the first temporary file is gone while a
    # later one is there, the first was renamed.
    staged = [_temporary(path).exists() for path, (_, new) in changes.items() if new]
    has_begun = any(old != new and path not in pending for path, (old, new) in changes.items())
    has_begun |= any(staged) and not staged[0]
    if has_begun:
        _finish(pending)
    for leftover in (*map(_temporary, changes), folder / JOURNAL):
        leftover.unlink(missing_ok=True)
    return "finished" if has_begun else "cleared away"


def _finish(pending: Mapping[Path, tuple[str | None, str | None]]) -> None:
    """Makes the changes that a killed run had not made. Each has an old and a new digest."""
    for path, (old, new) in pending.items():
        if (_digest_at(path), _digest_at(_temporary(path))) != (old, new):
            print(f"kept: {display_path(path)}, which was edited since the kill", file=sys.stderr)
            continue
        _move(path, is_deleted=new is None)
        if new is None:
            print(f"deleted: {display_path(path)}", file=sys.stderr)
