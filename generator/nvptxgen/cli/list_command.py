from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nvptxgen.cli.common import concluded_quietly, load_model, note
from nvptxgen.cli.options import (
    ModelOptions,
    format_option,
    option,
    patterns_operand,
)
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.model.release import select
from nvptxgen.model.targets import Ptx, Sm
from nvptxgen.query.listing import accepted_on, list_text, targets_with
from nvptxgen.verdict import Unexamined, Verdict, counted, such_as


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ModelOptions):
    command = "list"
    example = "'__nvvm_redux_*' --sm 80 --ptx 7.0"

    patterns: Sequence[str] = patterns_operand()
    sm: Sm | None = option("--sm SM", "only those allowed on this SM")
    ptx: Ptx | None = option("--ptx PTX", "only those allowed with this PTX version")
    format: Literal["text", "json"] = format_option()


def run(options: Options) -> Verdict:
    model = load_model(options, only=BUILTINS)
    release = model.release
    named = select((*model.builtins, *model.without_target), options.patterns)
    lacking = {builtin.name for builtin in model.without_target}
    builtins = tuple(builtin for builtin in named if builtin.name not in lacking)
    gaps = []
    if versions := [version for version in (options.sm, options.ptx) if version]:
        if not (targets := targets_with(versions, release)):
            target = " with ".join(map(str, versions))
            gaps.append(Unexamined(target, f"clang {release.number} does not know that target"))
        builtins = accepted_on(builtins, targets)
    elif left_out := [builtin.name for builtin in named if builtin.name in lacking]:
        cause = f"LLVM {release.number} has no target for {counted(left_out, 'more builtins')}"
        if builtins:
            note(f"{cause}, which a pattern lists if it matches no other{such_as(left_out)}")
        else:
            note(f"LLVM {release.number} has no target for these, so they are in no table")
            builtins, release = named, release.with_every_target
    if options.format == "json":
        # Imported here so that the text format does not wait for msgspec to load.
        from nvptxgen.json_report import json_text
        from nvptxgen.query.details import summary

        print(json_text([summary(builtin, release) for builtin in builtins]))
    else:
        print(list_text(builtins, release), end="")
    summary_line = f"{len(builtins)} builtins"
    return concluded_quietly(
        Verdict(f"LLVM {release.number}", len(named), summary_line, unexamined=gaps)
    )
