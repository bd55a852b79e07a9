from argparse import Namespace

from nvptxgen.cli.common import load_model, note
from nvptxgen.cli.running import find_tools
from nvptxgen.emit.declarations import declarations_text
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.plugin import refuse_other_release
from nvptxgen.transaction import write_file
from nvptxgen.verify.definitions import held_against_llvm
from nvptxgen.verify.plugin import build_plugin, changed_builtins


def run(args: Namespace) -> int:
    if not (args.output or args.declarations):
        raise UserError("say what to write: -o FILE.so, --declarations FILE, or both")
    tools = find_tools(args)
    refuse_other_release(tools)
    model = held_against_llvm(load_model(args, tools.clang.release), tools, note)
    for builtin in model.builtins:
        if builtin.is_overlaid and not builtin.is_lowerable:
            note(f"left out {builtin.name}, since the spec gives it no lowering")
    if not (builtins := changed_builtins(model.builtins)):
        raise UserError("the model adds no builtin to this release; try --overlay mma-sync")
    if args.output:
        write_file(args.output, build_plugin(tools, model, builtins))
        print(f"{args.output}: {len(builtins)} builtins for clang {tools.clang.version}")
    if args.declarations:
        text = declarations_text(builtins, "nvptxgen plugin --declarations FILE")
        write_file(args.declarations, text.encode())
        print(f"{args.declarations}: declarations for tools that load no plugin")
    return 0
