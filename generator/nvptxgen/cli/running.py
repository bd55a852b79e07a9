"""Helpers for the commands that run compilers: finding the tools, and showing progress."""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from nvptxgen.cli.common import note
from nvptxgen.cli.options import (
    ToolOptions,
)
from nvptxgen.toolchain.process import available_cores, in_parallel
from nvptxgen.toolchain.tools import DEFAULT_TIMEOUT, Tools

T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 10


def find_tools(options: ToolOptions, cuda_path: Path | None = None) -> Tools:
    # Compilers are expected to crash here, and each would leave a core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    tools = Tools(
        named_clang=options.clang,
        llvm_bin=options.llvm_bin,
        named_ptxas=options.ptxas,
        wanted_release=options.llvm,
        jobs=options.jobs or available_cores(),
        timeout=options.timeout or DEFAULT_TIMEOUT,
        cuda_path=cuda_path,
    )
    for name in chain.from_iterable(options.require):
        tools.require(name)
    return tools


def rerun_options(options: ToolOptions, tools: Tools) -> list[str]:
    """The options with which another run uses the same model and tools."""
    values = [
        ("--clang", tools.clang.path),
        ("--llvm-bin", tools.llvm_bin),
        ("--ptxas", tools.named_ptxas),
        ("--cuda-path", tools.cuda_path),
        ("--spec", options.spec),
        ("--llvm", options.llvm),
        *(("--overlay", overlay) for overlay in options.overlays),
    ]
    return [word for flag, value in values if value for word in (flag, str(value))]


def with_progress(title: str, tasks: Sequence[Callable[[], T]], jobs: int) -> list[T]:
    """Runs tasks in parallel, with a bar on a terminal and a line every few seconds in a log."""
    with closing(in_parallel(tasks, jobs)) as results:
        if sys.stderr.isatty():
            console = Console(stderr=True)
            return list(track(results, title, len(tasks), console=console, transient=True))
        done: list[T] = []
        last_line = time.monotonic()
        for result in results:
            done.append(result)
            if time.monotonic() > last_line + _SECONDS_BETWEEN_LINES:
                note(f"{title}: {len(done)} of {len(tasks)}")
                last_line = time.monotonic()
        return done
