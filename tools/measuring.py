"""Measures a command's time and memory, alternating its runs with those of a baseline."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

_MAIN = """import os, re, sys
from nvptxgen.cli.main import main
status = main()
times = os.times()
# ru_maxrss would count the memory of the process that started this one.
peak = re.search(r"VmHWM:\\s*([0-9]+)", open("/proc/self/status").read())[1]
print(times.children_user + times.children_system, peak, file=sys.stderr)
sys.exit(status)"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0
    child_seconds: float = 0
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" + (f", {self.megabytes:.0f} MB" if self.megabytes else "")


def measure(
    *arguments: str | Path, code: str = _MAIN, ok: int = 0, package: Path | None = None
) -> Cost:
    """Measures one run of an nvptxgen command, or of other Python `code`.

    `package` is the folder of another nvptxgen release to run. `ok` is the expected exit status.
    """
    environment = os.environ | ({"PYTHONPATH": str(package)} if package else {})
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        status = subprocess.call(
            [sys.executable, "-c", code, *arguments], stdout=out, stderr=err, env=environment
        )
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        errors = err.read()
        if status != ok or "Traceback" in errors:
            sys.exit(f"{arguments} failed: {errors}")
        children, kilobytes = map(float, errors.split()[-2:]) if errors else (0, 0)
        return Cost(seconds, kilobytes / 1024, children, out.read())


def in_turns(work: Callable[[], Cost], baseline: Callable[[], Cost], turns: int) -> list[Cost]:
    """The median costs of `work` and `baseline`.

    Their runs alternate, so that a period of heavy load on the machine slows both alike.
    """
    runs = zip(*((work(), baseline()) for _ in range(turns)), strict=True)
    return [median_low(costs) for costs in runs]
