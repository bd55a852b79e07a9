from argparse import Namespace

from nvptxgen.cli.common import note, print_json
from nvptxgen.cli.running import find_tools
from nvptxgen.loader.load import SpecFolder
from nvptxgen.review.diff import chosen_names, diff
from nvptxgen.review.diff_report import as_json, as_markdown, as_text
from nvptxgen.review.history import Options
from nvptxgen.review.sides import SideReader


def run(args: Namespace) -> int:
    options = Options(args.named_spec, args.llvm, args.named_overlays)
    reader = SideReader(SpecFolder(args.spec), options, find_tools(args))
    sides = [reader.read(args.old, args.new), reader.read(args.new, args.old)]
    newest = reader.folder.model()
    families = {builtin.name: builtin.family for builtin in newest.builtins}
    is_chosen = chosen_names(args.patterns, sides, newest).__contains__ if args.patterns else None
    difference = diff(sides[0], sides[1], newest.release.grid, families, is_chosen)
    for notice in dict.fromkeys(reader.notices):
        note(notice)
    if args.format == "json":
        print_json(as_json(difference))
    else:
        print((as_markdown if args.format == "markdown" else as_text)(difference), end="")
    return 1 if args.exit_code and not difference.is_clean else 0
