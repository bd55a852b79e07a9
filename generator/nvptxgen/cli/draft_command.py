from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nvptxgen.cli.common import load_model, note, refuse_existing
from nvptxgen.cli.options import ToolOptions, operand, option, without
from nvptxgen.cli.running import find_tools, with_progress
from nvptxgen.draft.overlay import draft
from nvptxgen.emit.overlay_editing import OverlayText
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.model.errors import UserError
from nvptxgen.transaction import write_file
from nvptxgen.verdict import Job, Unexamined, Verdict


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ToolOptions):
    command = "draft"
    example = "'llvm.nvvm.acme.*' -o acme.yaml --llvm-bin build/bin"

    patterns: Sequence[str] = operand("PATTERN", "a glob on intrinsics' names; one at least")
    output: Path = option("-o --output OVERLAY", "the overlay to write")
    force: bool = option("--force", "add to an overlay that exists")

    def refuse_idle(self) -> None:
        if not self.patterns:
            raise UserError("name the intrinsics to draft with a PATTERN")

    @property
    def overlays(self) -> Sequence[str | Path]:
        """The overlay that is added to comes last, whether or not it is in use."""
        others = without(super().overlays, self.output)
        return [*others, self.output] if self.output.is_file() else others


def run(options: Options) -> Verdict:
    refuse_existing(options.output, force=options.force)
    tools = find_tools(options)
    folder, others = SpecFolder(options.spec), without(options.overlays, options.output)
    existing = OverlayText.read(options.output) if options.output.is_file() else None
    model = load_model(options, tools.clang.release)
    vocabulary = Vocabulary(folder.layers(model.release.number))
    run_all = partial(with_progress, jobs=tools.jobs)
    drafted = draft(tools, model, vocabulary, options.patterns, run_all, existing)
    if existing:
        layers = [*map(folder.overlay, others), parse_document(drafted.text, str(options.output))]
        folder.model(model.release.number, layers)  # What does not load is not written.
        write_file(options.output, OverlayText(drafted.text).saved_like(options.output))
    else:
        write_file(options.output, drafted.text.encode())
    if drafted.known:
        note(f"left out {drafted.known} that the spec or the overlays have already")
    for name, message in sorted(drafted.failures.items()):
        print(f"no legal call of {name}: {message}")
    gaps = [Unexamined(name, why) for name, why in sorted(drafted.failures.items())]
    more = "more " if existing else ""
    summary = f"{drafted.builtins} {more}builtins, observed and not yet confirmed"
    examined = drafted.builtins + drafted.known
    verdict = Verdict(str(options.output), examined, summary, unexamined=gaps, job=Job.READ)
    print(verdict.closing_line)
    return verdict
