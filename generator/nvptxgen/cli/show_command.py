import os
import sys
from dataclasses import dataclass
from typing import Literal

from nvptxgen.cli.common import load_model
from nvptxgen.cli.options import (
    ModelOptions,
    format_option,
    operand,
)
from nvptxgen.json_report import json_text
from nvptxgen.model.release import select
from nvptxgen.query.details import details, show_text
from nvptxgen.query.drawing import drawings
from nvptxgen.verdict import Verdict


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ModelOptions):
    command = "show"
    example = "__hmma_m16n16k16_mma_f32f32"

    name: str = operand("NAME", "a builtin or an intrinsic, or a glob")
    format: Literal["text", "json"] = format_option()


def run(options: Options) -> Verdict:
    model = load_model(options)
    is_near = any(entry.name == options.name for entry in model.near_entries)
    builtins = select(model.near_entries if is_near else model.entries, [options.name])
    if options.format == "json":
        print(json_text([details(builtin, model.release) for builtin in builtins]))
    else:
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        pages = (show_text(b, model.release) + drawings(b, colour=colour) for b in builtins)
        print("\n".join(pages), end="")
    return Verdict(options.name, len(builtins))
