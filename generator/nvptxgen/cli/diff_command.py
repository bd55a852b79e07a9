from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from nvptxgen.cli.common import note
from nvptxgen.cli.options import ToolOptions, format_option, operand, option, patterns_operand
from nvptxgen.cli.running import find_tools, with_progress
from nvptxgen.diff.compare import compare
from nvptxgen.diff.diff_json import diff_json
from nvptxgen.diff.diff_report import as_markdown, as_text
from nvptxgen.diff.history import Options as SideOptions
from nvptxgen.diff.sides import SideReader
from nvptxgen.json_report import json_text
from nvptxgen.loader.load import SpecFolder
from nvptxgen.verdict import Verdict


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ToolOptions):
    command = "diff"
    example = "git:main... . --format markdown"

    old: str = operand(
        "OLD", "a spec folder, overlay, table or tree; llvm:N; git:REV; git:REV...; clang:COMPILER"
    )
    new: str = operand("NEW", "any of the same")
    patterns: Sequence[str] = patterns_operand()
    exit_code: bool = option(
        "--exit-code", "exit 1 if there is a difference, or if something could not be compared"
    )
    exhaustive: bool = option("--exhaustive", "try two compilers on every target that they share")
    format: Literal["text", "json", "markdown"] = format_option()


def run(options: Options) -> Verdict:
    named = SideOptions(options.named_spec, options.llvm, options.named_overlays)
    reader = SideReader(SpecFolder(options.spec), named, find_tools(options))
    runner = partial(with_progress, jobs=reader.tools.jobs)
    sides = (options.old, options.new)
    difference = compare(reader, sides, options.patterns, runner, given=_given(options))
    for notice in dict.fromkeys(reader.notices):
        note(notice)
    verdict = difference.verdict(must_be_same=options.exit_code)
    if options.format == "json":
        print(json_text(diff_json(difference, verdict)))
    elif options.format == "markdown":
        print(as_markdown(difference), end="")
    else:
        print(as_text(difference), end="")
    return verdict


def _given(options: Options) -> list[str]:
    """The options that were given on the command line, as opposed to in nvptxgen.toml."""
    values = {
        "--spec": options.named_spec,
        "--llvm": options.llvm,
        "--overlay": options.named_overlays,
        "--timeout": options.timeout,
        "--exhaustive": options.exhaustive,
    }
    # With --require, these options always have a use: they say where the required tools are.
    if not options.require:
        values["--clang"], values["--ptxas"] = options.clang, options.ptxas
        values["--llvm-bin"] = options.named_llvm_bin
    return [option for option, value in values.items() if value]
