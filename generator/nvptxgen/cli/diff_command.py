from argparse import Namespace
from functools import partial

from nvptxgen.cli.common import note, print_json
from nvptxgen.cli.running import find_tools, with_progress
from nvptxgen.loader.load import SpecFolder
from nvptxgen.review.compare import compare
from nvptxgen.review.diff_report import as_json, as_markdown, as_text
from nvptxgen.review.history import Options
from nvptxgen.review.sides import SideReader


def run(args: Namespace) -> int:
    options = Options(args.named_spec, args.llvm, args.named_overlays)
    reader = SideReader(SpecFolder(args.spec), options, find_tools(args))
    runner = partial(with_progress, jobs=reader.tools.jobs)
    sides = (args.old, args.new)
    difference = compare(reader, sides, args.patterns, runner, is_exhaustive=args.exhaustive)
    for notice in dict.fromkeys(reader.notices):
        note(notice)
    if args.format == "json":
        print_json(as_json(difference))
    elif args.format == "markdown":
        print(as_markdown(difference), end="")
    else:
        print(as_text(difference), end="")
    return 1 if args.exit_code and not difference.is_clean else 0
