"""Measures each speed target beside its baseline. Prints the tables of docs/benchmarks.md."""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from install_llvm import install
from nvptxgen.emit.calls import Call
from nvptxgen.emit.table import TD_PATH
from nvptxgen.loader.load import load, packaged_spec
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.programs import EVERYTHING
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Target
from nvptxgen.pipeline.compilers import Pipeline, listing_of
from nvptxgen.toolchain.process import in_parallel
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.suites import check_tasks

BASELINE_PAIRS = 400
SCALE = 10
_MAIN = """import os, re, sys
from nvptxgen.cli.main import main
status = main()
times = os.times()
# ru_maxrss would count the memory of the process that started this one.
peak = re.search(r"VmHWM:\\s*([0-9]+)", open("/proc/self/status").read())[1]
print(times.children_user + times.children_system, peak, file=sys.stderr)
sys.exit(status)"""

Row = tuple[str, str, str, str, str]


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0
    child_seconds: float = 0
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(*arguments: str | Path, code: str = _MAIN, ok: int = 0) -> Cost:
    """One run of a command of ours, or of other Python code."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        status = subprocess.call([sys.executable, "-c", code, *arguments], stdout=out, stderr=err)
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        errors = err.read()
        if status != ok or "Traceback" in errors:
            sys.exit(f"{arguments} failed: {errors}")
        children, kilobytes = map(float, errors.split()[-2:]) if errors else (0, 0)
        return Cost(seconds, kilobytes / 1024, children, out.read())


def in_turns(work: Callable[[], Cost], baseline: Callable[[], Cost], turns: int) -> list[Cost]:
    """The median of each. Taking turns gives both the same share of a machine's slow spells."""
    runs = zip(*((work(), baseline()) for _ in range(turns)), strict=True)
    return [median_low(costs) for costs in runs]


def start_up() -> Iterator[Row]:
    imports = partial(measure, code="import mako.lookup, yaml")
    commands = (("generate", 6), ("list", 2), ("show __hmma_m16n16k16_mma_f32f32", 2))
    for command, target in commands:
        cost, base = in_turns(partial(measure, *command.split()), imports, turns=21)
        ratio = f"{cost.seconds / base.seconds:.1f}x"
        yield f"`{command.split()[0]}`", str(cost), f"{base.seconds:.2f} s", ratio, f"{target}x"


def one_by_one(tools: Tools, pairs: Sequence[tuple[Builtin, Target]]) -> Cost:
    """The time for each pair, with one clang and one ptxas."""

    def judge(builtin: Builtin, target: Target) -> None:
        probes = [call.probe() for call in Call.each(builtin)]
        pipeline, listing = Pipeline(tools, target), listing_of(probes)
        commands = [pipeline.clang_command(probes, "-S", "-o", "-"), *pipeline.ptxas_commands()]
        pipeline.piped(commands, listing.text(listing.functions), 2000)

    sample = random.Random(1).sample(pairs, BASELINE_PAIRS)
    start = time.perf_counter()
    list(in_parallel([partial(judge, *pair) for pair in sample], tools.jobs))
    return Cost((time.perf_counter() - start) / len(sample))


def _per_pair(work: str, cost: Cost, pairs: int, baseline: float) -> Row:
    each = cost.seconds / pairs
    ours = f"{cost.seconds:.1f} s for {pairs:,}: {each * 1000:.2f} ms"
    return work, ours, f"{baseline * 1000:.1f} ms", f"{baseline / each:.0f}x faster", "40x faster"


def checking(tools: Tools, model: Model) -> Iterator[Row]:
    builtins = {builtin.name: builtin for builtin in model.builtins}
    tasks = check_tasks(["clang"], tools, model, [], EVERYTHING, Path())
    judged = {
        (o.name, o.target) for found in in_parallel(tasks, tools.jobs) for o in found if o.target
    }
    pairs = [(builtins[name], target) for name, target in sorted(judged)]
    check = partial(measure, "check", f"--llvm-bin={tools.llvm_bin}")
    cost, base = in_turns(check, partial(one_by_one, tools, pairs), turns=5)
    yield _per_pair("`check`, per pair", cost, len(pairs), base.seconds)
    floor = cost.child_seconds / tools.jobs
    ratio = f"{cost.seconds / floor:.2f}x"
    yield "`check`, against its children", f"{cost.seconds:.1f} s", f"{floor:.1f} s", ratio, "1.5x"


def auditing(tools: Tools, model: Model) -> Iterator[Row]:
    audit = partial(measure, "audit", "--format=json", f"--llvm-bin={tools.llvm_bin}", ok=1)
    pairs = [(builtin, target) for builtin in model.builtins for target in model.release.targets]
    cost, base = in_turns(audit, partial(one_by_one, tools, pairs), turns=3)
    judged = json.loads(cost.output)["summary"]["judgements"]
    yield _per_pair("`audit`, per pair", cost, judged, base.seconds)


def enlarged_spec(folder: Path, copies: int) -> Path:
    """The spec, with each family repeated under other names."""
    shutil.copytree(packaged_spec(), folder)
    for path in list(folder.glob("*.yaml")):
        text = path.read_text(encoding="utf-8")
        for copy in range(1, copies if re.search(r"(?m)^family:", text) else 1):
            renamed = re.sub(r"(?m)(\b__(?=[a-z{])|\bllvm\.|^family: )", rf"\1x{copy}", text)
            path.with_stem(f"{path.stem}{copy}").write_text(renamed, encoding="utf-8")
    # A release's patterns select the copies too.
    for path in folder.glob("releases/*.yaml"):
        lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        widened = (line if "builtin:" in line else re.sub(r"\b__", "__*", line) for line in lines)
        path.write_text("".join(widened), encoding="utf-8")
    return folder


def at_size(tools: Tools, copies: int) -> dict[str, Callable[[], Cost]]:
    spec = f"--spec={enlarged_spec(Path(f'spec{copies}'), copies)}"
    tree, options = Path(f"tree{copies}"), (spec, f"--llvm-bin={tools.llvm_bin}", "--llvm=22")
    Path("gate.yaml").write_text("format: 1\noverride: [{match: __nvvm_fns, gate: ptx63}]")
    commands: dict[str, Sequence[str | Path]] = {
        "generate": (spec, "-o", tree),
        "diff": ("llvm:21", "llvm:22", spec),
        "import": (tree / TD_PATH, "-o", f"fork{copies}.yaml", *options),
        "sync": (tree, "--dry-run", "--overlay=gate.yaml", *options),
    }
    return {name: partial(measure, name, *arguments) for name, arguments in commands.items()}


def scaling(tools: Tools) -> Iterator[Row]:
    small, large = at_size(tools, 1), at_size(tools, SCALE)
    for name in large:
        cost, base = in_turns(large[name], small[name], turns=5)
        ratio = f"{cost.seconds / base.seconds:.1f}x, {cost.megabytes / base.megabytes:.1f}x"
        yield f"`{name}`, spec {SCALE} times the size", str(cost), str(base), ratio, "12x, 12x"


def main() -> None:
    model = load()
    tools = Tools(llvm_bin=install(model.release.number, for_tests=True))
    parts: dict[str, Callable[[], Iterator[Row]]] = {
        "start-up": start_up,
        "check": partial(checking, tools, model),
        "audit": partial(auditing, tools, model),
        "scaling": partial(scaling, tools),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    chosen = parser.parse_args().only or parts
    print("| Work | Measured | Baseline | Ratio | Target |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # An installed package has its bytecode, and so do the baseline's.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        for name in chosen:
            for row in parts[name]():
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
