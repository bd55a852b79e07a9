"""What the commands that run compilers make of their options."""

import resource
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from nvptxgen.cli.common import note
from nvptxgen.toolchain.process import available_cores, in_parallel
from nvptxgen.toolchain.tools import DEFAULT_TIMEOUT, Tools

T = TypeVar("T")
_SECONDS_BETWEEN_LINES = 10


def find_tools(args: Namespace) -> Tools:
    # Compilers are expected to crash here, and each would leave a core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    tools = Tools(
        named_clang=args.clang,
        llvm_bin=args.llvm_bin,
        named_ptxas=args.ptxas,
        wanted_release=args.llvm,
        jobs=args.jobs or available_cores(),
        timeout=args.timeout or DEFAULT_TIMEOUT,
        cuda_path=getattr(args, "cuda_path", None),
    )
    for name in args.require:
        tools.require(name)
    return tools


def rerun_options(args: Namespace, tools: Tools) -> list[str]:
    """The options with which another run uses the same model and tools."""
    options = ["--clang", str(tools.clang.path)]
    for name in ("llvm_bin", "ptxas", "cuda_path", "spec", "llvm"):
        if value := getattr(args, name, None):
            options += [f"--{name.replace('_', '-')}", str(value)]
    return options + [word for overlay in args.overlay for word in ("--overlay", str(overlay))]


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
