"""Lets an audit try the builtins that an overlay adds, on a clang that lacks them."""

from collections.abc import Callable, Sequence

from nvptxgen.audit.compiler import lacking_builtins
from nvptxgen.check.definitions import held_against_llvm
from nvptxgen.check.plugin import build_plugin, kept_plugin, loading
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.release import Model
from nvptxgen.toolchain.plugin import RELEASES
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined


def with_additions(
    tools: Tools, model: Model, builtins: Sequence[Builtin], note: Callable[[str], None]
) -> tuple[Tools, list[Unexamined]]:
    """The tools, with a plugin loaded if clang lacks builtins that an overlay adds.

    The second result lists what the audit cannot examine if the plugin cannot be built, or if
    LLVM's intrinsic definitions are not installed.
    """
    names = lacking_builtins(tools, [b.name for b in builtins if b.is_addition and b.is_lowerable])
    if not names:
        return tools, []
    model, gaps = held_against_llvm(model, tools)
    lacks = f"this clang lacks {len(names)} of the overlays' builtins"
    try:
        data = build_plugin(tools, model, [b for b in model.builtins if b.name in names])
    except UserError as error:
        note(f"{lacks}, and {error.cause}")
        is_absent = isinstance(error, ToolAbsent) or tools.clang.release not in RELEASES
        excuse = Excuse.TOOL_ABSENT if is_absent else None
        return tools, [Unexamined("the overlays' builtins", error.cause, excuse)]
    note(f"{lacks}; they come from {(path := kept_plugin(data))}")
    return loading(tools, path), gaps
