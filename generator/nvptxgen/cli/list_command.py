from argparse import Namespace

from nvptxgen.cli.common import load_model, note, print_json
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.review.query import accepted_on, list_text, summary, targets_with


def run(args: Namespace) -> int:
    model = load_model(args, only=BUILTINS)
    release = model.release
    builtins = model.select(args.patterns)
    if versions := [version for version in (args.sm, args.ptx) if version]:
        if not (targets := targets_with(versions, release)):
            note(f"clang {release.number} does not know that target")
        builtins = accepted_on(builtins, targets)
    if args.format == "json":
        print_json([summary(builtin, release) for builtin in builtins])
    else:
        print(list_text(builtins, release), end="")
    return 0
