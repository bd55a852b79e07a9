import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from nvptxgen.cli.common import banner_command, concluded, load_model, note
from nvptxgen.cli.options import (
    ModelOptions,
    option,
)
from nvptxgen.cli.output_folder import report_losses
from nvptxgen.emit.folder import compare, update
from nvptxgen.emit.outputs import outputs
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.release import Model
from nvptxgen.verdict import Excuse, Job, Unexamined, Verdict, counted, such_as


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ModelOptions):
    command = "generate"
    example = "--llvm 21 --overlay mma-sync -o out-21"

    output: Path = option("-o --output DIR", "the folder to write (default: out)", Path("out"))
    all: bool = option("--all", "add the back-end and MLIR tests")
    check: bool = option("--check", "write nothing; fail on a stale, missing or stray file")
    fix_gates: bool = option("--fix-gates", "write the true gates, where the back end allows")


def run(options: Options) -> Verdict:
    model = load_model(options)
    inexpressible: dict[str, list[str]] = {}
    if options.fix_gates:
        # Imported here because `fix` imports the whole checker, which would slow down `generate`.
        from nvptxgen.fix.gates import untrue_gates, with_fixed_gates

        folder = SpecFolder(options.spec)
        overlays = list(map(folder.overlay, options.overlays))
        model = with_fixed_gates(folder, model.release.number, overlays)
        inexpressible = untrue_gates(model)
    flags = {"--all": options.all, "--fix-gates": options.fix_gates}
    command = banner_command(
        options, model, *(flag for flag, is_given in flags.items() if is_given)
    )
    files = outputs(model, command, bulky=options.all)
    gaps = list(_left_to_sync(model))
    gaps += (
        Unexamined(f"the true gate of {counted(names, 'builtins')}", cause, Excuse.OUT_OF_SCOPE)
        for cause, names in inexpressible.items()
    )
    verdict = Verdict(str(options.output), len(files), unexamined=gaps, job=Job.APPLY)
    if options.check:
        state = compare(options.output, files)
        problems = {"missing": state.missing, "stale": state.stale, "stray": state.stray}
        for problem, paths in problems.items():
            for path in paths:
                print(f"{problem}: {path}")
        faults = sum(map(len, problems.values()))
        return concluded(
            replace(verdict, summary="out of date", all_clear="up to date", faults=faults)
        )
    state = update(options.output, files)
    for cause, names in inexpressible.items():
        print(f"These do not get their true gate, because {cause}:")
        print(textwrap.fill(" ".join(names), 100, initial_indent="  ", subsequent_indent="  "))
    for path in state.stray:
        if path not in state.deleted:
            note(f"left alone, though it is not an output: {path}")
    report_losses(state)
    written, removed = len(state.missing) + len(state.stale), len(state.deleted)
    summary = f"{written} written, {state.unchanged} unchanged, {removed} removed"
    return concluded(replace(verdict, summary=summary))


def _left_to_sync(model: Model) -> Iterator[Unexamined]:
    """Reports the overlays' changes that `generate` cannot apply.

    They need edits to LLVM's hand-written files, and an output folder has none of those files.
    """
    causes = {
        ("the 'intrinsic-properties' of", "they are in IntrinsicsNVVM.td, which 'sync' edits"): [
            entry.name for entry in model.near_entries if entry.intrinsic_properties
        ],
        ("the lowering of", "its case has no effect while it is a ClangBuiltin in LLVM"): [
            b.name for b in model.builtins if b.is_overridden and b.is_direct
        ],
        ("the lowering of", "the spec gives none, so it must be written by hand"): [
            b.name for b in model.builtins if b.is_overlaid and not (b.is_lowerable or b.is_direct)
        ],
    }
    for (words, cause), names in causes.items():
        if names:
            what = f"{words} {counted(names, 'entries')}"
            yield Unexamined(what, f"{cause}{such_as(names)}", Excuse.OUT_OF_SCOPE)
