import os
import sys
from argparse import Namespace

from nvptxgen.cli.common import load_model
from nvptxgen.json_report import json_text
from nvptxgen.model.release import select
from nvptxgen.review.details import details, show_text
from nvptxgen.review.drawing import drawings
from nvptxgen.verdict import Verdict


def run(args: Namespace) -> Verdict:
    model = load_model(args)
    is_near = any(entry.name == args.name for entry in model.near_entries)
    builtins = select(model.near_entries if is_near else model.entries, [args.name])
    if args.format == "json":
        print(json_text([details(builtin, model.release) for builtin in builtins]))
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        pages = (show_text(b, model.release) + drawings(b, colour=colour) for b in builtins)
        print("\n".join(pages), end="")
    return Verdict(args.name, len(builtins))
