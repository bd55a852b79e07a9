"""Scores the CPU's models against a public set of results from other people's hardware.

DIR is a clone of either set, or the folder in it that holds the data:

    github.com/north-numerical-computing/MATLAB-tensor-core   the host mode of nvptx_mma.h
    github.com/vosen/ZLUDA                                     the PTX interpreter

The exit status is 1 if a result is wrong and has no stated reason.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from nvptxgen.model.errors import UserError
from score_dot_products import dot_product_scores
from score_kernels import Standing, kernel_scores


def _print_dot_products(folder: Path) -> bool:
    scores = list(dot_product_scores(folder))
    for name, exact, count, excuse in scores:
        print(f"{name}: {exact} of {count}{excuse and f'; {excuse}'}")
    inexact = [score for score in scores if score.exact < score.total]
    products = f"{sum(s.exact for s in scores)} of {sum(s.total for s in scores)} dot products"
    print(f"Exact: {len(scores) - len(inexact)} of {len(scores)} sets, {products}")
    return len(inexact) < len(scores) and all(score.excuse for score in inexact)


def _print_kernels(folder: Path) -> bool:
    scores = list(kernel_scores(folder))
    for name, standing, detail in scores:
        if detail:
            print(f"{name} ({standing.name.lower().replace('_', ' ')}): {detail}")
    counts = Counter(score.standing for score in scores)
    print(f"Of {len(scores)} kernels:", ", ".join(f"{counts[each]} {each}" for each in Standing))
    return bool(counts[Standing.AGREES]) and not counts[Standing.DIFFERS] + counts[Standing.REFUSED]


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="DIR")
    root = parser.parse_args(arguments).folder
    try:
        for folder in (root / "model_validation", root / "ptx/src/test/spirv_run", root):
            if (folder / "mod.rs").is_file():
                return 0 if _print_kernels(folder) else 1
            if any(folder.glob("*/*/d_*.txt")):
                return 0 if _print_dot_products(folder) else 1
        raise UserError(f"{root} holds neither set; see --help")
    except (UserError, OSError, UnicodeError) as error:
        print(f"score.py: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
