import tempfile
from argparse import Namespace
from pathlib import Path

from nvptxgen.cli.common import load_model, note
from nvptxgen.cli.running import find_tools
from nvptxgen.model.errors import UserError
from nvptxgen.transaction import write_file
from nvptxgen.verify.plugin import additions, build_plugin, refuse_wrong_rows, with_plugin


def run(args: Namespace) -> int:
    tools = find_tools(args)
    model = load_model(args, tools.clang.release)
    builtins = additions(model.builtins)
    for name in {b.name for b in model.builtins if b.is_addition} - {b.name for b in builtins}:
        note(f"left out {name}, which is not one intrinsic called on its arguments")
    if not builtins:
        raise UserError("the model adds no builtin to this release; try --overlay mma-sync")
    library = build_plugin(tools, builtins)
    with tempfile.TemporaryDirectory() as folder:
        refuse_wrong_rows(with_plugin(tools, library, Path(folder)), model.release, builtins)
    write_file(args.output, library)
    print(f"{args.output}: {len(builtins)} builtins for clang {tools.clang.version}")
    return 0
