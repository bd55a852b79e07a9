"""Builds the generated CodeGen and Sema of some builtins into a plugin for a stock clang."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nvptxgen.emit.plugin import plugin_sources
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.release import Model
from nvptxgen.toolchain.plugin import compile_plugin
from nvptxgen.toolchain.tools import Tools


def changed_builtins(builtins: Sequence[Builtin]) -> list[Builtin]:
    """The builtins that an overlay adds, lowers or checks anew, if generated code lowers them."""
    return [b for b in builtins if (b.is_overlaid or b.is_checked) and b.is_lowerable]


def build_plugin(tools: Tools, model: Model, builtins: Sequence[Builtin]) -> bytes:
    return compile_plugin(tools, *plugin_sources(model, builtins, tools.clang.release))


def with_plugin(tools: Tools, model: Model, builtins: Sequence[Builtin], folder: Path) -> Tools:
    path = Path(tempfile.mkdtemp(dir=folder), "plugin.so")
    path.write_bytes(build_plugin(tools, model, builtins))
    return loading(tools, path)


def loading(tools: Tools, plugin: Path) -> Tools:
    return replace(tools, clang_flags=("-load", str(plugin)))
