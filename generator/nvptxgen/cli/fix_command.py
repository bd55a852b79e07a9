import sys
from argparse import Namespace
from collections.abc import Set
from pathlib import Path

from nvptxgen.audit.kinds import KINDS
from nvptxgen.audit.run import Audit
from nvptxgen.cli.auditing import run_audit
from nvptxgen.cli.common import note, other_overlays, refuse_existing
from nvptxgen.cli.running import find_tools
from nvptxgen.files import encoded
from nvptxgen.fix import evidence
from nvptxgen.fix.folders import Replacement, replacement
from nvptxgen.fix.overlay import flow, overlay_text
from nvptxgen.fix.patches import Series
from nvptxgen.fix.proposal import Proposal, Proposer, Request
from nvptxgen.fix.remedies import Plain
from nvptxgen.fix.reports import bug_reports, summary, verdict
from nvptxgen.fork.base import BaseFinder, named_release
from nvptxgen.fork.intrinsic_properties import INTRINSICS_PATH
from nvptxgen.fork.record import read_record
from nvptxgen.fork.tables import TableReader
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions import back_end_ptxs
from nvptxgen.loader.load import SpecFolder, parse_document
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.release import Model, Release, select
from nvptxgen.model.targets import Sm, Version
from nvptxgen.toolchain import git
from nvptxgen.toolchain.tools import Tools
from nvptxgen.transaction import exclusively, write_all

_NO_AUTHOR = "Unknown <unknown@localhost>"


def run(args: Namespace) -> int:
    for kind in set(args.kind) - set(KINDS):
        raise unknown("kind", kind, KINDS)
    tree = Tree.find(args.tree or Path())
    if not tree and (args.patches or args.names_tree):
        Tree.at(args.tree or Path())
    tools, in_use = find_tools(args), list(args.overlay)
    if args.output and not args.output.exists():
        args.overlay = in_use = other_overlays(args)
    audit = run_audit(args, tools) if args.names_tools or args.reports else None
    if audit and audit.broken:
        raise UserError(f"a tool broke, so the audit proves nothing: {audit.broken[0]}")
    proposer, reader, proposal = _proposed(args, tools, tree, audit)
    if proposal.remedies and args.output and other_overlays(args) != in_use:
        # The file is to be replaced, so it must keep what it fixes now.
        args.overlay = other_overlays(args)
        proposer, reader, proposal = _proposed(args, tools, tree, audit, proposer.model)
    folders: list[Replacement] = []
    files: dict[Path, bytes | None] = {}
    if proposal.remedies and args.output:
        refuse_existing(args.output, force=args.force)
        proposer.fixed(proposal.remedies)
        files[args.output] = encoded(overlay_text(proposer.model.release.number, proposal.remedies))
    if proposal.remedies and args.patches:
        assert tree
        refuse_existing(args.patches, force=args.force)
        author = git.author(tree.root) or _NO_AUTHOR
        series = Series(proposer, tree, reader, author)
        folders.append(replacement(args.patches, ".patch", series.files(proposal.remedies)))
        folders[-1].notes += series.notes
    if audit and args.reports and proposal.leftovers:
        refuse_existing(args.reports, force=args.force)
        ptxas = (f"ptxas for PTX {each.newest_ptx.dotted}" for each in tools.assemblers)
        reports = bug_reports(proposal, [audit.toolchain, *ptxas])
        folders.append(replacement(args.reports, ".md", reports))
    for folder in folders:
        files |= folder.files
    with exclusively(Path()):
        write_all(Path(), files)
    print(summary(proposal, {builtin.name for builtin in proposer.model.builtins}), end="")
    for line in (line for folder in folders for line in folder.notes):
        note(line)
    for collision in proposal.collisions:
        print(collision, file=sys.stderr)
    for path, data in files.items():
        print(f"{'deleted' if data is None else 'wrote'}: {path}")
    source = audit.toolchain if audit else f"LLVM {proposer.model.release.number}"
    print(f"{source}: {verdict(proposal)}")
    return 1 if proposal.collisions else 0


def _proposed(
    args: Namespace,
    tools: Tools,
    tree: Tree | None,
    audit: Audit | None,
    in_effect: Model | None = None,
) -> tuple[Proposer, TableReader, Proposal]:
    folder = SpecFolder(args.spec)
    overlays = list(map(folder.overlay, args.overlay))
    reader = TableReader(tools, folder.attributes(overlays))
    table = reader.read(tree.table) if tree else None
    llvm = args.llvm or (tools.clang.release if audit else None)
    if tree and table and not llvm:
        record = read_record(tree.record) if tree.record.exists() else None
        named = args.configured_llvm or named_release(overlays)
        llvm = BaseFinder(folder, tree, table, tools).base(record, named)
    model, stack = folder.stacked(llvm or args.configured_llvm, overlays)
    for notice in () if audit else model.notices:
        note(notice)
    new, unlisted = _new_versions(model.release, tree, audit)
    if new or unlisted != model.release.unlisted:
        lists = {"listed": model.release.unlisted - unlisted, "unlisted": unlisted}
        section = new | {key: list(map(str, versions)) for key, versions in lists.items()}
        overlays.append(parse_document(f"format: 1\ntargets: {flow(section)}", "its targets"))
        model, stack = folder.stacked(model.release.number, overlays)
    drafts = {draft.name: draft for draft in stack.drafts}
    known = evidence.of_release(model, drafts)
    known = evidence.of_audit(audit, known, model.release.grid) if audit else known
    has_intrinsics = not tree or bool(tree.first(INTRINSICS_PATH))
    proposer = Proposer(folder, overlays, model, drafts, known, table, new, has_intrinsics)
    names = {each.name for each in select([*model.near_entries, *model.wrappers], args.patterns)}
    kinds = [KINDS[word] for word in args.kind or KINDS]
    request = Request(names, kinds, args.remove, args.breaking, in_effect)
    return proposer, reader, proposer.proposal(request)


def _new_versions(
    release: Release, tree: Tree | None, audit: Audit | None
) -> tuple[Plain, Set[Version]]:
    """Those that the model lacks, as a `targets` section; and all that no gate lists."""
    if audit:
        first = audit.targets.grid.first_ptx
        sms = {str(sm): str(first[sm]) for sm in audit.targets.sms if sm not in release.known.sms}
        ptxs = [ptx for ptx in audit.targets.ptxs if ptx not in release.known.ptxs]
        # A sweep of a few builtins sees few gates, and takes versions to be in none.
        unlisted = audit.left_out & {*release.unlisted, *ptxs, *map(Sm.parse, sms)}
    else:
        theirs = back_end_ptxs(tree) if tree else set()
        ptxs = sorted(ptx for ptx in theirs if ptx > release.known.ptxs[-1])
        sms, unlisted = {}, release.unlisted | set(ptxs)
    section = {"ptx": list(map(str, ptxs)), "sm": sms}
    return {key: value for key, value in section.items() if value}, unlisted
