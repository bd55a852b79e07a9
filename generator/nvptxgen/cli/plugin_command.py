from argparse import Namespace
from pathlib import Path

from nvptxgen.cli.common import concluded, load_model, refuse_unused
from nvptxgen.cli.running import find_tools
from nvptxgen.emit.declarations import declarations_text
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.plugin import refuse_other_release
from nvptxgen.transaction import write_file
from nvptxgen.verdict import Job, Verdict
from nvptxgen.verify.definitions import held_against_llvm
from nvptxgen.verify.plugin import build_plugin, changed_builtins, plugin_gaps


def run(args: Namespace) -> Verdict:
    if not (args.output or args.declarations):
        raise UserError("say what to write: -o FILE.so, --declarations FILE, or both")
    refuse_unused({"--ptxas": args.ptxas}, "on plugin, which assembles nothing")
    tools = find_tools(args)
    refuse_other_release(tools)
    model, gaps = held_against_llvm(load_model(args, tools.clang.release), tools)
    stock = SpecFolder(args.spec).model(model.release.number, (), BUILTINS)
    # Declarations only make the new names known, whatever else the overlays change.
    additions = {builtin.name for builtin in model.builtins if builtin.is_addition}
    gaps += plugin_gaps(model, stock, None if args.output else additions)
    if not (builtins := changed_builtins(model.builtins)):
        cause = "; ".join(map(str, gaps)) or "try --overlay mma-sync"
        raise UserError(f"the model adds no builtin to this release; {cause}")
    files: dict[Path, bytes] = {}
    if args.output:
        files[args.output] = build_plugin(tools, model, builtins)
    if args.declarations:
        text = declarations_text(builtins, "nvptxgen plugin --declarations FILE")
        files[args.declarations] = text.encode()
    for path, data in files.items():
        write_file(path, data)
    summary = "declarations for tools that load no plugin"
    if args.output and args.declarations:
        print(f"{args.declarations}: {summary}")
    if args.output:
        summary = f"{len(builtins)} builtins for clang {tools.clang.version}"
    asked = str(args.output or args.declarations)
    return concluded(Verdict(asked, len(builtins), summary, unexamined=gaps, job=Job.APPLY))
