"""Builds the generated CodeGen and Sema of some builtins into a plugin for a stock clang."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from nvptxgen.emit.cxx.plugin import plugin_sources
from nvptxgen.emit.cxx.stock_edits import StockEdits, retyped_builtins, stock_edits
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.release import Model
from nvptxgen.toolchain.cache import kept
from nvptxgen.toolchain.plugin import compile_plugin
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Unexamined, counted, such_as

NO_LOWERING = "the spec gives it no lowering"


def changed_builtins(builtins: Sequence[Builtin]) -> list[Builtin]:
    """The builtins that an overlay adds or overrides, or whose constants Sema checks.

    A builtin for which no C++ can be generated is left out.
    """
    return [b for b in builtins if (b.is_overlaid or b.is_checked) and b.is_lowerable]


def build_plugin(
    tools: Tools, model: Model, builtins: Sequence[Builtin], edits: StockEdits | None = None
) -> bytes:
    sources = plugin_sources(model, builtins, tools.clang.release, edits or StockEdits())
    return compile_plugin(tools, *sources)


def kept_plugin(data: bytes) -> Path:
    return kept({"plugin.so": data}) / "plugin.so"


def with_plugin(tools: Tools, model: Model, builtins: Sequence[Builtin]) -> Tools:
    return loading(tools, kept_plugin(build_plugin(tools, model, builtins)))


def loading(tools: Tools, plugin: Path) -> Tools:
    return replace(tools, clang_flags=("-load", str(plugin)))


@dataclass(frozen=True)
class PluginPlan:
    """What a plugin must do to give a stock clang the model's overlays."""

    model: Model
    stock: Model
    """The same release with no overlay."""

    @cached_property
    def builtins(self) -> list[Builtin]:
        """The builtins that the plugin declares and lowers itself."""
        both = (*changed_builtins(self.model.builtins), *retyped_builtins(self.model, self.stock))
        return list({builtin.name: builtin for builtin in both}.values())

    @cached_property
    def edits(self) -> StockEdits:
        return stock_edits(self.model, self.stock, {builtin.name for builtin in self.builtins})

    def gaps(self, among: Container[str] | None = None) -> Iterator[Unexamined]:
        """The overlays' changes that no plugin can apply, for the entries `among` or for all."""
        unlowered = (b.name for b in self.model.builtins if b.is_overlaid and not b.is_lowerable)
        causes = dict(self.edits.beyond_reach) | dict.fromkeys(unlowered, NO_LOWERING)
        yield from _by_cause(causes, among)


def plugin_gaps(model: Model, stock: Model, among: Container[str]) -> Iterator[Unexamined]:
    """The overlays' changes to the entries `among` that `check --suite plugin` does not test."""
    plan = PluginPlan(model, stock)
    yield from plan.gaps(among)
    tried = {builtin.name for builtin in changed_builtins(model.builtins)}
    untried = plan.edits.entries | ({builtin.name for builtin in plan.builtins} - tried)
    cause = "the plugin suite tries lowerings and checks, and no change to a row or a property"
    yield from _by_cause(dict.fromkeys(sorted(untried), cause), among)


def _by_cause(causes: Mapping[str, str], among: Container[str] | None) -> Iterator[Unexamined]:
    by_cause: dict[str, list[str]] = {}
    for name, cause in causes.items():
        if among is None or name in among:
            by_cause.setdefault(cause, []).append(name)
    for cause, names in by_cause.items():
        yield Unexamined(f"the change to {counted(names, 'entries')}", f"{cause}{such_as(names)}")
