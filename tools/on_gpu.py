"""Runs on a Hopper GPU what `nvptxgen run` does not: see docs/numerics.md.

on_gpu.py build DIR     compiles the launches into DIR; this needs the compilers
on_gpu.py launch DIR    runs them, and adds their outcomes to DIR; this needs only a GPU
on_gpu.py judge DIR     compares the outcomes with their references; this needs the compilers
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from gpu_header import header_trials
from gpu_instructions import instruction_trials
from gpu_kernels import kernel_trials
from gpu_launches import Outcome, Trial, launch_all, save, saved
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.tools import Tools

SUITES = {"kernels": kernel_trials, "header": header_trials, "interpreter": instruction_trials}


def problem(trial: Trial, outcomes: Mapping[str, Outcome]) -> str | None:
    buffers = []
    for launch in trial.launches:
        outcome = outcomes.get(launch.key, "it was not launched, or has changed since")
        if isinstance(outcome, str):
            return outcome
        buffers += outcome
    return trial.mismatch(*buffers) if trial.mismatch else "it has no reference"


def judge(suite: str, trials: Iterable[Trial], outcomes: Mapping[str, Outcome]) -> bool:
    counts = Counter({"agree": 0, "differ": 0})
    for trial in trials:
        if trial.left_out:
            counts[f"left out, as {trial.left_out}"] += 1
        elif found := problem(trial, outcomes):
            print(f"FAIL {trial.name}: {found}")
            counts["differ"] += 1
        else:
            counts["agree"] += 1
    print(f"{suite}:", *(f"{count} {what}" for what, count in counts.items()), sep="\n  ")
    return bool(counts["agree"]) and not counts["differ"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=("build", "launch", "judge"))
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--suite", choices=SUITES, action="append", help="by default, all")
    args = parser.parse_args()
    is_clean = True
    for suite in args.suite or SUITES:
        launches, outcomes = (args.folder / f"{suite}.{kind}" for kind in ("launches", "outcomes"))
        if args.step == "build":
            args.folder.mkdir(parents=True, exist_ok=True)
            trials = SUITES[suite](Tools())
            save(launches, {each.key: each for trial in trials for each in trial.launches})
        elif args.step == "launch":
            save(outcomes, launch_all(saved(launches)))
        else:
            is_clean &= judge(suite, SUITES[suite](Tools()), saved(outcomes))
    return 0 if is_clean else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (UserError, OSError) as error:
        print(f"on_gpu.py: {error}", file=sys.stderr)
        sys.exit(2)
