"""The entry point: runs a command and turns what goes wrong into a message and a status."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from nvptxgen.cli.arguments import module_of, parse
from nvptxgen.model.errors import UserError
from nvptxgen.verdict import Verdict

BAD_INPUT = 2


def main(argv: Sequence[str] | None = None) -> int:
    # An unbuffered stdout ignores a short write, and so loses output. Reopen it line-buffered.
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.FileIO):
        sys.stdout = open(raw.fileno(), "w", buffering=1, closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    # The model is many small objects with no cycles, which the garbage collector would keep
    # rescanning.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)  # Also skip the collector's last scan at exit.
    for number in (signal.SIGTERM, signal.SIGHUP):
        # Leave a signal ignored if it already is, as SIGHUP is under nohup.
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        options = parse(sys.argv[1:] if argv is None else argv)
        verdict: Verdict = module_of(options.command).run(options)
        sys.stdout.flush()
    except UserError as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        _discard_output()
        return 128 + signal.SIGPIPE
    except OSError as error:
        _discard_output()
        print(UserError(f"{error.filename or 'output'}: {error.strerror}"), file=sys.stderr)
        return BAD_INPUT
    except (MemoryError, ValueError) as error:
        if isinstance(error, ValueError) and "null" not in str(error):
            raise
        cause = "a path holds a NUL byte" if isinstance(error, ValueError) else "out of memory"
        print(UserError(cause), file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("nvptxgen: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return verdict.exit_status


def _discard_output() -> None:
    """Keep the interpreter from failing again as it flushes on exit."""
    if getattr(sys.stdout, "name", None) in ("<stdout>", 1):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
