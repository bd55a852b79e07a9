from argparse import Namespace

from nvptxgen.cli.common import load_model, print_json
from nvptxgen.review.query import details, show_text


def run(args: Namespace) -> int:
    model = load_model(args)
    builtins = model.select([args.name])
    if args.format == "json":
        found = [details(builtin, model.release) for builtin in builtins]
        print_json(found[0] if len(found) == 1 else found)
    else:
        print("\n".join(show_text(builtin, model.release) for builtin in builtins), end="")
    return 0
