import textwrap
from argparse import Namespace

from nvptxgen.cli.common import banner_command, load_model, note
from nvptxgen.cli.output_folder import report_losses
from nvptxgen.emit.folder import compare, update
from nvptxgen.emit.outputs import outputs
from nvptxgen.loader.load import SpecFolder


def run(args: Namespace) -> int:
    model = load_model(args)
    inexpressible: dict[str, list[str]] = {}
    if args.fix_gates:
        # `fix` brings the whole checker with it, which a plain `generate` has no time to import.
        from nvptxgen.fix.gates import untrue_gates, with_fixed_gates

        folder = SpecFolder(args.spec)
        overlays = list(map(folder.overlay, args.overlay))
        model = with_fixed_gates(folder, model.release.number, overlays)
        inexpressible = untrue_gates(model)
    flags = {"--all": args.all, "--fix-gates": args.fix_gates}
    command = banner_command(args, model, *(flag for flag, is_given in flags.items() if is_given))
    files = outputs(model, command, bulky=args.all)
    if args.check:
        state = compare(args.output, files)
        problems = {"missing": state.missing, "stale": state.stale, "stray": state.stray}
        for problem, paths in problems.items():
            for path in paths:
                print(f"{problem}: {path}")
        print(f"{args.output} is {'up to date' if state.is_current else 'out of date'}")
        return 0 if state.is_current else 1
    state = update(args.output, files)
    for cause, names in inexpressible.items():
        print(f"These do not get their true gate, because {cause}:")
        print(textwrap.fill(" ".join(names), 100, initial_indent="  ", subsequent_indent="  "))
    for builtin in model.builtins:
        if builtin.is_overridden and builtin.is_direct:
            note(f"the case for {builtin.name} has no effect while it is a ClangBuiltin in LLVM")
    for path in state.stray:
        if path not in state.deleted:
            note(f"left alone, though it is not an output: {path}")
    report_losses(state)
    written, removed = len(state.missing) + len(state.stale), len(state.deleted)
    print(f"{args.output}: {written} written, {state.unchanged} unchanged, {removed} removed")
    return 0
