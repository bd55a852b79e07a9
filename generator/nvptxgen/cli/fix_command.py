import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nvptxgen.audit.kinds import KINDS
from nvptxgen.cli.auditing import run_audit
from nvptxgen.cli.common import note, other_overlays, refuse_existing
from nvptxgen.cli.running import find_tools
from nvptxgen.fix.folders import Replacement
from nvptxgen.fix.reports import summary, verdict
from nvptxgen.fix.run import Fixer, Wishes
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.load import SpecFolder
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.toolchain import git
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.transaction import exclusively, write_all

_NO_AUTHOR = "Unknown <unknown@localhost>"


def run(args: Namespace) -> int:
    fixer = _fixer(args)
    if not fixer.audit:  # An audit has printed them.
        for notice in fixer.model.notices:
            note(notice)
    if args.output and other_overlays(args) != args.overlay and fixer.proposal.remedies:
        # The file is to be replaced, so it must keep what it fixes now.
        others = list(map(fixer.folder.overlay, other_overlays(args)))
        fixer = replace(fixer, overlays=others, in_effect=fixer.model)
    outputs = list(_outputs(args, fixer))
    files = {path: data for output in outputs for path, data in output.files.items()}
    with exclusively(Path()):
        write_all(Path(), files)
    print(summary(fixer.proposal, {builtin.name for builtin in fixer.model.builtins}), end="")
    for line in (line for output in outputs for line in output.notes):
        note(line)
    for collision in fixer.proposal.collisions:
        print(collision, file=sys.stderr)
    for path, data in files.items():
        print(f"{'deleted' if data is None else 'wrote'}: {path}")
    source = fixer.audit.toolchain if fixer.audit else f"LLVM {fixer.model.release.number}"
    print(f"{source}: {verdict(fixer.proposal)}")
    return 1 if fixer.proposal.collisions else 0


def _fixer(args: Namespace) -> Fixer:
    for kind in set(args.kind) - set(KINDS):
        raise unknown("kind", kind, KINDS)
    root = args.tree or Path()
    tree = Tree.at(root) if args.patches or args.names_tree else Tree.find(root)
    if args.output and not args.output.exists():
        args.overlay = other_overlays(args)
    tools = find_tools(args)
    audit = run_audit(args, tools) if args.names_tools or args.reports else None
    if audit and audit.broken:
        raise UserError(f"a tool broke, so the audit proves nothing: {audit.broken[0]}")
    folder = SpecFolder(args.spec)
    overlays = list(map(folder.overlay, args.overlay))
    kinds = [KINDS[word] for word in args.kind or KINDS]
    wishes = Wishes(args.patterns, kinds, may_remove=args.remove, may_break=args.breaking)
    reader = TableReader(tools, folder.attributes(overlays))
    return Fixer(folder, overlays, reader, wishes, tree, audit, args.llvm, args.configured_llvm)


def _outputs(args: Namespace, fixer: Fixer) -> Iterator[Replacement]:
    if args.output and fixer.proposal.remedies:
        refuse_existing(args.output, force=args.force)
        yield fixer.overlay(args.output)
    if args.patches and fixer.tree and fixer.proposal.remedies:
        refuse_existing(args.patches, force=args.force)
        yield fixer.patches(args.patches, git.author(fixer.tree.root) or _NO_AUTHOR)
    if args.reports and fixer.proposal.leftovers:
        refuse_existing(args.reports, force=args.force)
        yield fixer.reports(args.reports)
