from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nvptxgen.cli.common import concluded_quietly, load_model
from nvptxgen.cli.options import (
    ModelOptions,
    format_option,
    option,
    patterns_operand,
)
from nvptxgen.loader.selection import BUILTINS
from nvptxgen.model.targets import Ptx, Sm
from nvptxgen.query.listing import accepted_on, list_text, targets_with
from nvptxgen.verdict import Unexamined, Verdict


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
    builtins = named = model.select(options.patterns)
    gaps = []
    if versions := [version for version in (options.sm, options.ptx) if version]:
        if not (targets := targets_with(versions, release)):
            target = " with ".join(map(str, versions))
            gaps.append(Unexamined(target, f"clang {release.number} does not know that target"))
        builtins = accepted_on(builtins, targets)
    if options.format == "json":
        # A plain `list` has no time to import msgspec.
        from nvptxgen.json_report import json_text
        from nvptxgen.query.details import summary

        print(json_text([summary(builtin, release) for builtin in builtins]))
    else:
        print(list_text(builtins, release), end="")
    summary_line = f"{len(builtins)} builtins"
    return concluded_quietly(
        Verdict(f"LLVM {release.number}", len(named), summary_line, unexamined=gaps)
    )
