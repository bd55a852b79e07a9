from argparse import Namespace

from nvptxgen.cli.common import note, print_json
from nvptxgen.cli.running import find_tools
from nvptxgen.fork.tables import TableReader
from nvptxgen.loader.load import SpecFolder
from nvptxgen.review.diff import diff
from nvptxgen.review.diff_report import as_json, as_markdown, as_text
from nvptxgen.review.sides import SideReader


def run(args: Namespace) -> int:
    folder = SpecFolder(args.spec)
    newest = folder.model()
    tables = TableReader(find_tools(args), newest.attributes)
    sides = SideReader(
        folder, args.spec, args.llvm or args.configured_llvm, args.overlay, tables, []
    )
    families = {builtin.name: builtin.family for builtin in newest.builtins}
    difference = diff(sides.read(args.old), sides.read(args.new), newest.release.grid, families)
    for notice in dict.fromkeys(sides.notices):
        note(notice)
    if args.format == "json":
        print_json(as_json(difference))
    else:
        print((as_markdown if args.format == "markdown" else as_text)(difference), end="")
    return 1 if args.exit_code and difference else 0
