from argparse import Namespace

from nvptxgen.cli.common import load_model, note, print_json
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.model.gate_words import known_version, parse_condition
from nvptxgen.review.query import accepted_on, list_text, summary


def run(args: Namespace) -> int:
    model = load_model(args, only=BUILTINS)
    release = model.release
    targets = release.known
    for version in filter(None, (args.sm, args.ptx)):
        known_version(release.grid, str(version))
        targets &= parse_condition(release.grid, f"={version}")
    if not targets:
        note(f"clang {release.number} does not know that target")
    builtins = accepted_on(model.select(args.patterns), targets)
    if args.format == "json":
        print_json([summary(builtin, release) for builtin in builtins])
    else:
        print(list_text(builtins, release), end="")
    return 0
