from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nvptxgen.cli.common import load_model, note, refuse_existing
from nvptxgen.cli.options import ToolOptions, operand, option, without
from nvptxgen.cli.running import find_tools, with_progress
from nvptxgen.draft import intrinsics
from nvptxgen.draft.cccl import read_cccl
from nvptxgen.draft.cccl_requests import lacking, request_of
from nvptxgen.draft.instructions import InstructionDraft, read_requests
from nvptxgen.draft.text import Drafted
from nvptxgen.emit.overlay_editing import OverlayText
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.toolchain.tools import Tools
from nvptxgen.transaction import write_file
from nvptxgen.verdict import Excuse, Job, Unexamined, Verdict


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ToolOptions):
    command = "draft"
    example = "--ptx tanh.approx.f32 tanh.approx.f16 -o tanh.yaml"

    patterns: Sequence[str] = operand("PATTERN", "a glob on the names of intrinsics to draft")
    opcodes: Sequence[str] = option(
        "--ptx OPCODE",
        "draft these instructions as inline assembly; operands after an opcode choose its form",
        takes_several=True,
    )
    cccl: Path | None = option(
        "--cccl DIR",
        "draft each form of cuda::ptx, in CUDA's or CCCL's folder, that no builtin has",
    )
    output: Path = option("-o --output OVERLAY", "the overlay to write")
    force: bool = option("--force", "add to an overlay that exists")

    def refuse_idle(self) -> None:
        if sum(map(bool, (self.patterns, self.opcodes, self.cccl))) != 1:
            raise UserError(
                "say what to draft with one of: a PATTERN of intrinsics, --ptx OPCODE, --cccl DIR"
            )

    @property
    def overlays(self) -> Sequence[str | Path]:
        """The overlays, with an existing output file last, even if nothing else names that file."""
        others = without(super().overlays, self.output)
        return [*others, self.output] if self.output.is_file() else others


def _release_of_clang(options: Options, tools: Tools) -> int | None:
    """The release of clang, or None if there is no clang and none is needed.

    Drafting instructions takes only ptxas, so clang may be absent unless the user named one.
    """
    try:
        return tools.clang.release
    except ToolAbsent:
        if options.patterns or options.names_tools:
            raise
        return None


def _instructions(
    options: Options, draft: InstructionDraft, existing: OverlayText | None
) -> Drafted:
    if not options.cccl:
        return draft.draft(*read_requests(draft.isa, options.opcodes), existing)
    headers = read_cccl(options.cccl)
    statements = lacking(draft.model, headers)
    requests = {str(form): request_of(statement) for form, statement in statements.items()}
    drafted = draft.draft(requests, {str(at): cause for at, cause in headers.unread}, existing)
    return drafted._replace(known=drafted.known + len(headers.forms) - len(statements))


def run(options: Options) -> Verdict:
    refuse_existing(options.output, force=options.force)
    tools = find_tools(options)
    folder, others = SpecFolder(options.spec), without(options.overlays, options.output)
    existing = OverlayText.read(options.output) if options.output.is_file() else None
    model = load_model(options, _release_of_clang(options, tools))
    vocabulary = Vocabulary(folder.layers(model.release.number))
    run_all = partial(with_progress, jobs=tools.jobs)
    if options.patterns:
        drafted = intrinsics.draft(tools, model, vocabulary, options.patterns, run_all, existing)
    else:
        draft = InstructionDraft(tools, model, vocabulary, folder.isa, run_all)
        drafted = _instructions(options, draft, existing)
    is_written = bool(drafted.builtins or options.patterns)
    if is_written and (existing or not options.patterns):
        layers = [*map(folder.overlay, others), parse_document(drafted.text, str(options.output))]
        # Raises on an overlay that does not load, before anything is written.
        folder.model(model.release.number, layers)
    if is_written:
        text = OverlayText(drafted.text)
        write_file(
            options.output, text.saved_like(options.output) if existing else text.text.encode()
        )
    return _concluded(options, drafted, is_added=bool(existing), is_written=is_written)


def _concluded(options: Options, drafted: Drafted, *, is_added: bool, is_written: bool) -> Verdict:
    if drafted.known:
        note(f"left out {drafted.known} that the spec or the overlays have already")
    for name, message in sorted(drafted.failures.items()):
        print(f"no legal call of {name}: {message}")
    gaps = [Unexamined(name, why) for name, why in sorted(drafted.failures.items())]
    if drafted.unjudged and drafted.builtins:
        note(f"no installed ptxas knows {drafted.unjudged}, so there the gates are not judged")
        gaps.append(Unexamined("the gates on some targets", drafted.unjudged, Excuse.TOOL_ABSENT))
    more = "more " if is_added else ""
    summary = f"{drafted.builtins} {more}builtins, observed and not yet confirmed"
    if not is_written:
        summary = "no builtin to add, so the file was not written"
    examined = drafted.builtins + drafted.known
    job = Job.READ if options.patterns else Job.DRAFT
    verdict = Verdict(str(options.output), examined, summary, unexamined=gaps, job=job)
    print(verdict.closing_line)
    return verdict
