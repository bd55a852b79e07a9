"""The plugin's sources: the CodeGen and Sema text that a tree gets, and the code that hosts it."""

from collections.abc import Sequence

from nvptxgen.emit.cxx import codegen, sema
from nvptxgen.emit.cxx.stock_edits import StockEdits
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.release import Model
from nvptxgen.render import render_part, verbatim

_TEMPLATE = "plugin/generated.cpp"
_COMMAND = "nvptxgen plugin"


def plugin_sources(
    model: Model, builtins: Sequence[Builtin], llvm: int, edits: StockEdits
) -> tuple[dict[str, str], dict[str, str]]:
    """The plugin's headers and translation units, by name.

    They are split so that an edit of the spec changes few units, and the rest stay cached.
    """
    checked = sema.checked(builtins, model.release)
    lowering = codegen.codegen_text(model, builtins, llvm, _COMMAND)
    checks = sema.sema_text(checked, model.release, llvm, _COMMAND)
    headers = {name: verbatim(f"plugin/{name}") for name in ("plugin.h", "stand_in.h")}
    units = {
        "declare_builtins.cpp": verbatim("plugin/declare_builtins.cpp"),
        "checks.cpp": render_part(
            _TEMPLATE,
            "checks",
            builtins=checked,
            text=checks,
            diagnostics=sema.diagnostics_in(checks),
        ),
        "lower_calls.cpp": verbatim("plugin/lower_calls.cpp"),
        "lowering.cpp": render_part(_TEMPLATE, "lowering", builtins=builtins, text=lowering),
        "table.cpp": render_part(_TEMPLATE, "table", builtins=builtins, edits=edits),
    }
    return headers, units
