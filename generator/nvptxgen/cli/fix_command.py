import sys
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.audit.kinds import HEADER_KINDS, KINDS, MLIR_KINDS, Kind
from nvptxgen.cli.auditing import Extent, run_audit
from nvptxgen.cli.common import concluded, note, refuse_existing
from nvptxgen.cli.options import ToolOptions, option, patterns_operand, refuse_unused, without
from nvptxgen.cli.running import find_tools
from nvptxgen.fix.reports import counts, summary
from nvptxgen.fix.run import Fixer
from nvptxgen.fix.wishes import Wishes
from nvptxgen.fork.patches.folders import Replacement
from nvptxgen.fork.patches.mail import author_of
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.transaction import exclusively, write_all
from nvptxgen.verdict import Job, Verdict, counted

_KINDS = [kind.value for kind in Kind if kind not in HEADER_KINDS | MLIR_KINDS]


def _kind(word: str) -> Kind:
    if word in KINDS and word not in _KINDS:
        raise UserError(f"{word} would have no effect: fix looks at no header and no MLIR")
    if word not in _KINDS:
        raise unknown("kind", word, _KINDS)
    return KINDS[word]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ToolOptions):
    command = "fix"
    example = "--kind gate-too-tight -o fixes.yaml"
    more_help = "kinds of finding:\n" + textwrap.fill(
        ", ".join(_KINDS), 78, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
    )

    patterns: Sequence[str] = patterns_operand()
    kinds: Sequence[Kind] = option(
        "--kind KIND",
        "only findings of this kind, from the list below; may be repeated",
        parse=_kind,
    )
    output: Path | None = option("-o --output OVERLAY", "write the fixes as an overlay")
    patches: Path | None = option("--patches DIR", "write a series for git am")
    reports: Path | None = option("--reports DIR", "write bug reports of the rest")
    breaking: bool = option(
        "--breaking", "also make the changes that can refuse or alter a program that works today"
    )
    remove: bool = option("--remove", "take out builtins that work nowhere")
    force: bool = option("--force", "add to an overlay or a folder that exists")
    drop: bool = option(
        "--drop", "take the rules on these builtins out of the overlay, and add none"
    )
    tree: Path | None = option("--tree DIR", "the source tree to fix (default: the one you are in)")

    def refuse_idle(self) -> None:
        if not (self.output or self.patches or self.reports):
            refuse_unused({"--force": self.force}, "without -o, --patches or --reports")
        if not self.audits:
            self.note_unused_compiler_options(
                "unless --clang, --llvm-bin or --reports has a compiler audited"
            )
        if not self.drop:
            return
        given = {
            "--kind": self.kinds,
            "--patches": self.patches,
            "--reports": self.reports,
            "--breaking": self.breaking,
            "--remove": self.remove,
        }
        refuse_unused(given, "with --drop")
        if not (self.patterns and self.output and self.output.is_file()):
            raise UserError("--drop takes the builtins' patterns, and their overlay as -o")

    @property
    def audits(self) -> bool:
        return bool(self.names_tools or self.reports) and not self.drop

    @property
    def home(self) -> Path:
        return self.tree or Path()

    @property
    def overlays(self) -> Sequence[str | Path]:
        """The overlays, without the output if it does not exist yet (nvptxgen.toml may name it)."""
        if self.output and not self.output.exists():
            return without(super().overlays, self.output)
        return super().overlays


def run(options: Options) -> Verdict:
    if options.drop and options.output:
        return _drop(options, options.output)
    fixer = _fixer(options)
    for_overlay = (
        fixer.adding_to(options.output) if options.output and options.output.is_file() else fixer
    )
    for_patches = fixer.continuing(options.patches) if options.patches else fixer
    shown = for_patches if options.patches else for_overlay
    if not fixer.audit:  # An audit has already printed the notices.
        for notice in shown.model.notices:
            note(notice)
    outputs = list(_outputs(options, for_overlay, for_patches, fixer))
    _write(outputs)
    print(summary(shown.proposal, {builtin.name for builtin in shown.model.builtins}), end="")
    collisions = [
        *shown.proposal.collisions,
        *(for_overlay.proposal.collisions if options.output else ()),
    ]
    for collision in (distinct := dict.fromkeys(map(str, collisions))):
        print(collision, file=sys.stderr)
    _report(outputs)
    verdict = Verdict(
        asked=shown.audit.toolchain if shown.audit else f"LLVM {shown.model.release.number}",
        examined=len(shown.examined),
        summary=counts(shown.proposal),
        faults=len(distinct),
        unexamined=list(dict.fromkeys(shown.gaps())),
    )
    return concluded(verdict)


def _drop(options: Options, overlay: Path) -> Verdict:
    result, dropped, gaps = _fixer(options).adding_to(overlay).dropping()
    _write([result])
    _report([result])
    summary = f"dropped the rules on {counted(dropped, 'entries')}" if dropped else ""
    return concluded(Verdict(str(overlay), len(dropped), summary, unexamined=gaps, job=Job.APPLY))


def _fixer(options: Options) -> Fixer:
    root = options.tree or (options.config_path.parent if options.config_path else Path())
    tree = Tree.at(root) if options.patches or options.tree else Tree.find(root)
    tools = find_tools(options)
    audit = (
        run_audit(options, tools, Extent(options.patterns, atomics=False))
        if options.audits
        else None
    )
    if audit and audit.broken:
        raise UserError(f"a tool broke, so the audit proves nothing: {audit.broken[0]}")
    folder = SpecFolder(options.spec)
    overlays = list(map(folder.overlay, options.overlays))
    wishes = Wishes(
        tuple(options.patterns),
        tuple(options.kinds),
        may_remove=options.remove,
        may_break=options.breaking,
    )
    reader = TableReader(tools, folder.attributes(overlays))
    return Fixer(folder, overlays, reader, wishes, tree, audit, options.llvm, options.config.llvm)


def _outputs(
    options: Options, for_overlay: Fixer, for_patches: Fixer, for_reports: Fixer
) -> Iterator[Replacement]:
    if options.output and for_overlay.proposal.remedies:
        refuse_existing(options.output, force=options.force)
        yield for_overlay.overlay(options.output)
    if options.patches and for_patches.tree and for_patches.proposal.remedies:
        refuse_existing(options.patches, force=options.force)
        yield for_patches.patches(options.patches, author_of(for_patches.tree))
    if options.reports and for_reports.proposal.leftovers:
        refuse_existing(options.reports, force=options.force)
        yield for_reports.reports(options.reports)


def _write(outputs: Sequence[Replacement]) -> None:
    with exclusively(Path()):
        write_all(Path(), {path: data for output in outputs for path, data in output.files.items()})


def _report(outputs: Sequence[Replacement]) -> None:
    for output in outputs:
        for line in output.notes:
            note(line)
        for path, data in output.files.items():
            print(f"{'deleted' if data is None else 'wrote'}: {path}")
