"""Lets an audit try the builtins that an overlay adds, on a clang that lacks them."""

from collections.abc import Callable, Sequence

from nvptxgen.audit.compiler import lacking_builtins
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model
from nvptxgen.toolchain.plugin import kept_plugin
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.definitions import held_against_llvm
from nvptxgen.verify.plugin import build_plugin, loading


def with_additions(
    tools: Tools, model: Model, builtins: Sequence[Builtin], note: Callable[[str], None]
) -> Tools:
    """The tools, with the plugin loaded if clang lacks builtins that an overlay adds."""
    names = lacking_builtins(tools, [b.name for b in builtins if b.is_addition and b.is_lowerable])
    if not names:
        return tools
    added = [b for b in held_against_llvm(model, tools, note).builtins if b.name in names]
    try:
        path = kept_plugin(build_plugin(tools, model, added))
    except UserError as error:
        note(f"this clang lacks {len(names)} of the overlays' builtins, and {error.cause}")
        return tools
    note(f"this clang lacks {len(names)} of the overlays' builtins; they come from {path}")
    return loading(tools, path)
