from argparse import Namespace
from functools import partial

from nvptxgen.cli.common import note
from nvptxgen.cli.running import find_tools, with_progress
from nvptxgen.json_report import json_text
from nvptxgen.loader.load import SpecFolder
from nvptxgen.review.compare import compare
from nvptxgen.review.diff_json import diff_json
from nvptxgen.review.diff_report import as_markdown, as_text
from nvptxgen.review.history import Options
from nvptxgen.review.sides import SideReader
from nvptxgen.verdict import Verdict


def run(args: Namespace) -> Verdict:
    options = Options(args.named_spec, args.llvm, args.named_overlays)
    reader = SideReader(SpecFolder(args.spec), options, find_tools(args))
    runner = partial(with_progress, jobs=reader.tools.jobs)
    sides = (args.old, args.new)
    difference = compare(reader, sides, args.patterns, runner, given=_given(args))
    for notice in dict.fromkeys(reader.notices):
        note(notice)
    verdict = difference.verdict(must_be_same=args.exit_code)
    if args.format == "json":
        print(json_text(diff_json(difference, verdict)))
    elif args.format == "markdown":
        print(as_markdown(difference), end="")
    else:
        print(as_text(difference), end="")
    return verdict


def _given(args: Namespace) -> list[str]:
    """The options that the command line itself gives, and not nvptxgen.toml."""
    values = {
        "--spec": args.named_spec,
        "--llvm": args.llvm,
        "--overlay": args.named_overlays,
        "--timeout": args.timeout,
        "--exhaustive": args.exhaustive,
    }
    if not args.require:  # Otherwise these say where the required tools are.
        values["--clang"], values["--ptxas"] = args.clang, args.ptxas
        values["--llvm-bin"] = args.names_tools and not args.clang
    return [option for option, value in values.items() if value]
