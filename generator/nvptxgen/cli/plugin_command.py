from collections.abc import Iterator, Set
from dataclasses import dataclass
from pathlib import Path

from nvptxgen.check.definitions import held_against_llvm
from nvptxgen.check.plugin import PluginPlan, build_plugin
from nvptxgen.check.unknown_targets import uncallable_builtins, versions_unknown_to_clang
from nvptxgen.cli.common import concluded, load_model
from nvptxgen.cli.options import ToolOptions, option
from nvptxgen.cli.running import find_tools
from nvptxgen.emit.headers.declarations import declarations_text
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.selection import BUILTINS, Selection
from nvptxgen.model.errors import UserError
from nvptxgen.model.reach import without_versions
from nvptxgen.toolchain.plugin import refuse_other_release
from nvptxgen.transaction import write_file
from nvptxgen.verdict import Job, Unexamined, Verdict, counted, such_as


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
    model = load_model(options, tools.clang.release, only=Selection(may_lack_targets=True))
    model, gaps = held_against_llvm(model, tools)
    stock = SpecFolder(options.spec).model(model.release.number, (), BUILTINS)
    unknown = versions_unknown_to_clang(tools, model.release, stock.release)
    if options.output:
        model = without_versions(model, unknown)
    plan = PluginPlan(model, stock)
    # A declarations header only makes new builtins known, so without a plugin only gaps in those
    # count.
    additions = {builtin.name for builtin in model.builtins if builtin.is_addition}
    gaps += plan.gaps(None if options.output else additions)
    gaps += uncallable_builtins(model)
    if unknown and options.output:
        words = ", ".join(map(str, unknown))
        gaps.append(Unexamined(words, "a plugin cannot add to the 'targets' that clang knows"))
    names = {builtin.name for builtin in plan.builtins}
    if options.output:
        names |= plan.edits.entries
    if not names:
        lack = "change nothing that a plugin can" if options.output else "add no builtin to declare"
        cause = "; ".join(map(str, gaps)) or "try --overlay mma-sync, or the overlay of 'fix -o'"
        raise UserError(f"the overlays {lack}; {cause}")
    files: dict[Path, bytes] = {}
    if options.output:
        files[options.output] = build_plugin(tools, model, plan.builtins, plan.edits)
    if options.declarations:
        text = declarations_text(plan.builtins, "nvptxgen plugin --declarations FILE")
        files[options.declarations] = text.encode()
    for path, data in files.items():
        write_file(path, data)
    summary = "declarations for tools that load no plugin"
    if options.output and options.declarations:
        print(f"{options.declarations}: {summary}")
    if options.output:
        for change in _changes(plan):
            print(change)
        summary = f"{_amounts(names, additions)} for clang {tools.clang.version}"
    asked = str(options.output or options.declarations)
    return concluded(Verdict(asked, len(names), summary, unexamined=gaps, job=Job.APPLY))


def _changes(plan: PluginPlan) -> Iterator[str]:
    """A line for each kind of correction that the plugin makes to what clang already has."""
    edits = plan.edits
    kinds = {
        "lowers or checks {} anew": [b.name for b in plan.builtins if not b.is_addition],
        "changes the gate or the attributes of {}": [row.name for row in edits.rows],
        "removes {}": list(edits.removed),
    }
    for words, builtins in kinds.items():
        if builtins:
            yield words.format(counted(builtins, "builtins")) + such_as(builtins)
    calls = {"volatile inline assembly": list(edits.assembly)} if edits.assembly else {}
    for intrinsic, attribute in edits.attributes:
        calls.setdefault(attribute, []).append(intrinsic)
    for what, intrinsics in calls.items():
        yield f"makes the calls of {counted(intrinsics, 'intrinsics')} {what}{such_as(intrinsics)}"


def _amounts(names: Set[str], additions: Set[str]) -> str:
    added, corrected = sorted(names & additions), sorted(names - additions)
    parts = [counted(added, "builtins")] if added else []
    if corrected:
        parts.append(f"corrections to {counted(corrected, 'entries')}")
    return " and ".join(parts)
