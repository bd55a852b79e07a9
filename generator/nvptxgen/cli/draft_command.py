from argparse import Namespace
from functools import partial

from nvptxgen.cli.common import load_model, note, other_overlays, refuse_existing
from nvptxgen.cli.running import find_tools, with_progress
from nvptxgen.draft.overlay import draft
from nvptxgen.emit.overlay_editing import OverlayText
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.transaction import write_file
from nvptxgen.verdict import Job, Unexamined, Verdict


def run(args: Namespace) -> Verdict:
    refuse_existing(args.output, force=args.force)
    tools = find_tools(args)
    folder, others = SpecFolder(args.spec), other_overlays(args)
    existing = OverlayText.read(args.output) if args.output.is_file() else None
    args.overlay = [*others, str(args.output)] if existing else others
    model = load_model(args, tools.clang.release)
    vocabulary = Vocabulary(folder.layers(model.release.number))
    run_all = partial(with_progress, jobs=tools.jobs)
    drafted = draft(tools, model, vocabulary, args.patterns, run_all, existing)
    if existing:
        layers = [*map(folder.overlay, others), parse_document(drafted.text, str(args.output))]
        folder.model(model.release.number, layers)  # What does not load is not written.
        write_file(args.output, OverlayText(drafted.text).saved_like(args.output))
    else:
        write_file(args.output, drafted.text.encode())
    if drafted.known:
        note(f"left out {drafted.known} that the spec or the overlays have already")
    for name, message in sorted(drafted.failures.items()):
        print(f"no legal call of {name}: {message}")
    gaps = [Unexamined(name, why) for name, why in sorted(drafted.failures.items())]
    more = "more " if existing else ""
    summary = f"{drafted.builtins} {more}builtins, observed and not yet confirmed"
    examined = drafted.builtins + drafted.known
    verdict = Verdict(str(args.output), examined, summary, unexamined=gaps, job=Job.READ)
    print(verdict.closing_line)
    return verdict
