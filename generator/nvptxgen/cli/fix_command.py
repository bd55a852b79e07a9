import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from nvptxgen.audit.kinds import HEADER_KINDS, KINDS, MLIR_KINDS
from nvptxgen.cli.auditing import run_audit
from nvptxgen.cli.common import concluded, note, other_overlays, refuse_existing, refuse_unused
from nvptxgen.cli.running import find_tools
from nvptxgen.fix.folders import Replacement
from nvptxgen.fix.reports import counts, summary
from nvptxgen.fix.run import Fixer
from nvptxgen.fix.wishes import Wishes
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.toolchain import git
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.transaction import exclusively, write_all
from nvptxgen.verdict import Job, Verdict, counted

_NO_AUTHOR = "Unknown <unknown@localhost>"


def run(args: Namespace) -> Verdict:
    _refuse_idle_options(args)
    if args.drop:
        return _drop(args)
    fixer = _fixer(args)
    for_overlay = fixer.adding_to(args.output) if args.output and args.output.is_file() else fixer
    for_patches = fixer.continuing(args.patches) if args.patches else fixer
    shown = for_patches if args.patches else for_overlay
    if not fixer.audit:  # An audit has printed them.
        for notice in shown.model.notices:
            note(notice)
    outputs = list(_outputs(args, for_overlay, for_patches, fixer))
    _write(outputs)
    print(summary(shown.proposal, {builtin.name for builtin in shown.model.builtins}), end="")
    collisions = [
        *shown.proposal.collisions,
        *(for_overlay.proposal.collisions if args.output else ()),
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


def _refuse_idle_options(args: Namespace) -> None:
    for word in args.kind:
        if word not in KINDS:
            raise unknown("kind", word, KINDS)
        if KINDS[word] in HEADER_KINDS | MLIR_KINDS:
            raise UserError(f"--kind {word} has no effect: fix looks at no header and no MLIR")
    if not (args.output or args.patches or args.reports):
        refuse_unused({"--force": args.force}, "without -o, --patches or --reports")
    if args.drop or not (args.names_tools or args.reports):
        given = {"--ptxas": args.ptxas, "--timeout": args.timeout}
        refuse_unused(given, "unless --clang, --llvm-bin or --reports has a compiler audited")
    if args.drop:
        options = ("kind", "patches", "reports", "breaking", "remove", "clang")
        refuse_unused({f"--{name}": getattr(args, name) for name in options}, "with --drop")
        if not (args.patterns and args.output and args.output.is_file()):
            raise UserError("--drop takes the builtins' patterns, and their overlay as -o")


def _drop(args: Namespace) -> Verdict:
    result, dropped, gaps = _fixer(args).adding_to(args.output).dropping()
    _write([result])
    _report([result])
    summary = f"dropped the rules on {counted(dropped, 'entries')}" if dropped else ""
    return concluded(
        Verdict(str(args.output), len(dropped), summary, unexamined=gaps, job=Job.APPLY)
    )


def _fixer(args: Namespace) -> Fixer:
    root = args.tree or Path()
    tree = Tree.at(root) if args.patches or args.names_tree else Tree.find(root)
    if args.output and not args.output.exists():
        args.overlay = other_overlays(args)
    tools = find_tools(args)
    audit = run_audit(args, tools) if (args.names_tools or args.reports) and not args.drop else None
    if audit and audit.broken:
        raise UserError(f"a tool broke, so the audit proves nothing: {audit.broken[0]}")
    folder = SpecFolder(args.spec)
    overlays = list(map(folder.overlay, args.overlay))
    kinds = tuple(KINDS[word] for word in args.kind)
    wishes = Wishes(tuple(args.patterns), kinds, may_remove=args.remove, may_break=args.breaking)
    reader = TableReader(tools, folder.attributes(overlays))
    return Fixer(folder, overlays, reader, wishes, tree, audit, args.llvm, args.configured_llvm)


def _outputs(
    args: Namespace, for_overlay: Fixer, for_patches: Fixer, for_reports: Fixer
) -> Iterator[Replacement]:
    if args.output and for_overlay.proposal.remedies:
        refuse_existing(args.output, force=args.force)
        yield for_overlay.overlay(args.output)
    if args.patches and for_patches.tree and for_patches.proposal.remedies:
        refuse_existing(args.patches, force=args.force)
        yield for_patches.patches(args.patches, git.author(for_patches.tree.root) or _NO_AUTHOR)
    if args.reports and for_reports.proposal.leftovers:
        refuse_existing(args.reports, force=args.force)
        yield for_reports.reports(args.reports)


def _write(outputs: Sequence[Replacement]) -> None:
    with exclusively(Path()):
        write_all(Path(), {path: data for output in outputs for path, data in output.files.items()})


def _report(outputs: Sequence[Replacement]) -> None:
    for output in outputs:
        for line in output.notes:
            note(line)
        for path, data in output.files.items():
            print(f"{'deleted' if data is None else 'wrote'}: {path}")
