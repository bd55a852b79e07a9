from argparse import Namespace
from functools import partial

from nvptxgen.cli.common import load_model, note, other_overlays, refuse_existing
from nvptxgen.cli.running import find_tools, with_progress
from nvptxgen.draft.overlay import draft
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.transaction import write_file


def run(args: Namespace) -> int:
    refuse_existing(args.output, force=args.force)
    tools = find_tools(args)
    args.overlay = other_overlays(args)
    model = load_model(args, tools.clang.release)
    vocabulary = Vocabulary(SpecFolder(args.spec).layers(model.release.number))
    drafted = draft(
        tools, model, vocabulary, args.patterns, partial(with_progress, jobs=tools.jobs)
    )
    write_file(args.output, drafted.text.encode())
    if drafted.known:
        note(f"left out {drafted.known} that the spec has; 'expose' makes builtins of those")
    for name, message in sorted(drafted.failures.items()):
        print(f"no legal call of {name}: {message}")
    print(f"{args.output}: {drafted.builtins} builtins, observed and not yet confirmed")
    return 1 if drafted.failures else 0
