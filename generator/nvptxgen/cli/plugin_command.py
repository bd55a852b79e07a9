from dataclasses import dataclass
from pathlib import Path

from nvptxgen.check.definitions import held_against_llvm
from nvptxgen.check.plugin import build_plugin, changed_builtins, plugin_gaps
from nvptxgen.cli.common import concluded, load_model
from nvptxgen.cli.options import ToolOptions, option
from nvptxgen.cli.running import find_tools
from nvptxgen.emit.headers.declarations import declarations_text
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.model.errors import UserError
from nvptxgen.toolchain.plugin import refuse_other_release
from nvptxgen.transaction import write_file
from nvptxgen.verdict import Job, Verdict


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ToolOptions):
    command = "plugin"
    example = "--overlay mma-sync -o mma.so"

    output: Path | None = option("-o --output FILE.so", "write the plugin, for clang's -fplugin")
    declarations: Path | None = option(
        "--declarations FILE", "write a header from which clangd and libclang know the new builtins"
    )

    def refuse_idle(self) -> None:
        if not (self.output or self.declarations):
            raise UserError("say what to write: -o FILE.so, --declarations FILE, or both")
        self.note_unused_ptxas("on plugin, which assembles nothing")


def run(options: Options) -> Verdict:
    tools = find_tools(options)
    refuse_other_release(tools)
    model, gaps = held_against_llvm(load_model(options, tools.clang.release), tools)
    stock = SpecFolder(options.spec).model(model.release.number, (), BUILTINS)
    # Declarations only make the new names known, whatever else the overlays change.
    additions = {builtin.name for builtin in model.builtins if builtin.is_addition}
    gaps += plugin_gaps(model, stock, None if options.output else additions)
    if not (builtins := changed_builtins(model.builtins)):
        cause = "; ".join(map(str, gaps)) or "try --overlay mma-sync"
        raise UserError(f"the model adds no builtin to this release; {cause}")
    files: dict[Path, bytes] = {}
    if options.output:
        files[options.output] = build_plugin(tools, model, builtins)
    if options.declarations:
        text = declarations_text(builtins, "nvptxgen plugin --declarations FILE")
        files[options.declarations] = text.encode()
    for path, data in files.items():
        write_file(path, data)
    summary = "declarations for tools that load no plugin"
    if options.output and options.declarations:
        print(f"{options.declarations}: {summary}")
    if options.output:
        summary = f"{len(builtins)} builtins for clang {tools.clang.version}"
    asked = str(options.output or options.declarations)
    return concluded(Verdict(asked, len(builtins), summary, unexamined=gaps, job=Job.APPLY))
