from argparse import Namespace

from nvptxgen.cli.common import concluded_quietly, load_model
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.review.query import accepted_on, list_text, targets_with
from nvptxgen.verdict import Unexamined, Verdict


def run(args: Namespace) -> Verdict:
    model = load_model(args, only=BUILTINS)
    release = model.release
    builtins = named = model.select(args.patterns)
    gaps = []
    if versions := [version for version in (args.sm, args.ptx) if version]:
        if not (targets := targets_with(versions, release)):
            target = " with ".join(map(str, versions))
            gaps.append(Unexamined(target, f"clang {release.number} does not know that target"))
        builtins = accepted_on(builtins, targets)
    if args.format == "json":
        # A plain `list` has no time to import msgspec.
        from nvptxgen.json_report import json_text
        from nvptxgen.review.details import summary

        print(json_text([summary(builtin, release) for builtin in builtins]))
    else:
        print(list_text(builtins, release), end="")
    summary_line = f"{len(builtins)} builtins"
    return concluded_quietly(
        Verdict(f"LLVM {release.number}", len(named), summary_line, unexamined=gaps)
    )
