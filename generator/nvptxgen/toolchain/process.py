"""Runs programs with a time limit, and in parallel, without leaving child processes behind."""

import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

from nvptxgen.model.errors import UserError

T = TypeVar("T")
TIMED_OUT = "did not finish in the time allowed"
Argument = str | Path

# Symbolising the stack of a crash takes several times as long as the compile.
_QUICK_CRASHES = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
_running: set[int] = set()
_lock = threading.Lock()
_stopping = threading.Event()


@dataclass(frozen=True)
class ProcessResult:
    status: int
    output: str
    errors: str
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    @property
    def complaint(self) -> str:
        """Why the program failed, in one line."""
        if self.timed_out:
            return TIMED_OUT
        if match := re.search(r"(?:error|ERROR|fatal) *: (.*)|(Assertion .*)", self.errors):
            return (match[1] or match[2]).strip()[:2000]
        if self.status < 0:
            return f"crashed: {signal.strsignal(-self.status)}"
        first_line = self.errors.strip().partition("\n")[0][:200]
        return f"exited with status {self.status}" + (f": {first_line}" if first_line else "")


def run(
    command: Sequence[Argument],
    text: str = "",
    timeout: float = 600,
    cwd: Path | None = None,
    environment: Mapping[str, str] = os.environ,
) -> ProcessResult:
    """Runs a program with `text` as its standard input.

    The program gets its own process group, so that killing a wrapper script kills its children too.
    """
    # Pass the input as a file. Python feeds a pipe one page at a time, and the program would wait
    # for each page while another thread holds the GIL.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as source:
        source.write(text)
        source.seek(0)
        process = _started(command, source, cwd, environment)
    with process:
        try:
            output, errors = process.communicate(timeout=timeout)
            return ProcessResult(process.returncode, output, errors)
        except subprocess.TimeoutExpired:
            return ProcessResult(-signal.SIGKILL, "", "", timed_out=True)
        finally:
            if process.returncode is None:
                _kill(process.pid)
            with _lock:
                _running.discard(process.pid)


def _started(
    command: Sequence[Argument], source: IO[str], cwd: Path | None, environment: Mapping[str, str]
) -> subprocess.Popen[str]:
    with _lock:
        if _stopping.is_set():
            raise KeyboardInterrupt
        try:
            process = subprocess.Popen(
                command,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                env={**environment, **_QUICK_CRASHES},
                cwd=cwd,
                process_group=0,
            )
        except OSError as error:
            raise UserError(f"cannot run {command[0]}: {error.strerror}") from None
        _running.add(process.pid)
    return process


def _kill(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_parallel(tasks: Iterable[Callable[[], T]], jobs: int) -> Generator[T, None, None]:
    """Runs tasks in threads, and yields each result as it is ready.

    An exception or an interrupt kills every program that is still running.
    """
    # One spare thread keeps the cores busy while another thread waits for the GIL.
    pool = ThreadPoolExecutor(jobs + 1 if jobs > 1 else jobs)
    try:
        for future in as_completed([pool.submit(task) for task in tasks]):
            yield future.result()
    except BaseException:
        with _lock:
            _stopping.set()
            for group in _running:
                _kill(group)
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        _stopping.clear()
