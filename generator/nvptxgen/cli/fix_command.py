import sys
from argparse import Namespace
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
from nvptxgen.transaction import exclusively, write_all


def run(args: Namespace) -> int:
    fixer = _fixer(args)
    for notice in () if fixer.audit else fixer.model.notices:
        note(notice)
    if args.output and other_overlays(args) != args.overlay and fixer.proposal.remedies:
        # The file is to be replaced, so it must keep what it fixes now.
        others = list(map(fixer.folder.overlay, other_overlays(args)))
        fixer = replace(fixer, overlays=others, in_effect=fixer.model)
    outputs = _outputs(args, fixer)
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
    return Fixer(folder, overlays, tools, wishes, tree, audit, args.llvm, args.configured_llvm)


def _outputs(args: Namespace, fixer: Fixer) -> list[Replacement]:
    wanted = []
    if fixer.proposal.remedies:
        wanted += [(args.output, fixer.overlay), (args.patches, fixer.patches)]
    if fixer.proposal.leftovers:
        wanted.append((args.reports, fixer.reports))
    for path in filter(None, (path for path, _ in wanted)):
        refuse_existing(path, force=args.force)
    return [make(path) for path, make in wanted if path]
