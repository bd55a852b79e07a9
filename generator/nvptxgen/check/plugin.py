"""Builds the generated CodeGen and Sema of some builtins into a plugin for a stock clang."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nvptxgen.emit.cxx.plugin import plugin_sources
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.release import Model
from nvptxgen.toolchain.cache import kept
from nvptxgen.toolchain.plugin import compile_plugin
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Unexamined, counted, such_as

NO_LOWERING = "the spec gives it no lowering"
_KEEPS_ITS_ROW = "a plugin cannot change the gate, prototype or attributes in clang's own table"


def changed_builtins(builtins: Sequence[Builtin]) -> list[Builtin]:
    """The builtins that an overlay adds, lowers or checks anew, if generated code lowers them."""
    return [b for b in builtins if (b.is_overlaid or b.is_checked) and b.is_lowerable]


def build_plugin(tools: Tools, model: Model, builtins: Sequence[Builtin]) -> bytes:
    return compile_plugin(tools, *plugin_sources(model, builtins, tools.clang.release))


def kept_plugin(data: bytes) -> Path:
    return kept({"plugin.so": data}) / "plugin.so"


def with_plugin(tools: Tools, model: Model, builtins: Sequence[Builtin]) -> Tools:
    return loading(tools, kept_plugin(build_plugin(tools, model, builtins)))


def loading(tools: Tools, plugin: Path) -> Tools:
    return replace(tools, clang_flags=("-load", str(plugin)))


def plugin_gaps(
    model: Model, stock: Model, among: Container[str] | None = None
) -> Iterator[Unexamined]:
    """What the overlays say, of all entries or of those `among`, that a plugin cannot apply.

    `stock` is the same release with no overlay.
    """
    by_cause: dict[str, list[str]] = {}
    for name, cause in _beyond_a_plugin(model, stock):
        if among is None or name in among:
            by_cause.setdefault(cause, []).append(name)
    for cause, names in by_cause.items():
        yield Unexamined(f"the change to {counted(names, 'entries')}", f"{cause}{such_as(names)}")
    new = {*model.release.known.sms, *model.release.known.ptxs}
    new -= {*stock.release.known.sms, *stock.release.known.ptxs}
    if new and among is None:
        words = ", ".join(sorted(map(str, new)))
        yield Unexamined(words, "a plugin cannot add to the 'targets' that clang knows")


def _beyond_a_plugin(model: Model, stock: Model) -> Iterator[tuple[str, str]]:
    rows = {builtin.name: builtin.row for builtin in stock.builtins}
    built = {builtin.name for builtin in changed_builtins(model.builtins)}
    for name in sorted(rows.keys() - {builtin.name for builtin in model.builtins}):
        yield name, "a plugin cannot 'remove' a builtin of clang's own"
    for builtin in (each for each in model.builtins if each.name not in built):
        if builtin.is_overlaid:
            yield builtin.name, NO_LOWERING
        elif builtin.row != rows.get(builtin.name):
            yield builtin.name, _KEEPS_ITS_ROW
    for entry in (each for each in model.near_entries if each.intrinsic_properties):
        yield entry.name, "a plugin cannot change 'intrinsic-properties', which LLVM has built in"
