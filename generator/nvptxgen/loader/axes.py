"""Tells an axis from a setting of the same name, so that a new key breaks no stored overlay.

The keys of a row that are not settings are its axes. A key that the language gains may therefore
already be an axis in somebody's overlay. Every axis must be used in a pattern, a type or a `when`,
so a key that is used in that way is taken for an axis.
"""

import re
from collections.abc import Iterator

from nvptxgen.loader.decode import OtherKey, record_keys
from nvptxgen.loader.nodes import Mapping, Node, Sequence, Text
from nvptxgen.loader.schema import Settings

_FIRST_SETTINGS = frozenset(
    {
        *("builtin", "kind", "returns", "args", "attributes", "immediates", "optional", "strings"),
        *("registers", "element-bits", "arrangement", "without", "exposed", "gate", "features"),
        *("only", "needs", "until", "native", "intrinsic", "enum", "overload", "ir", "ptx"),
        *("omits", "spaces", "mlir", "mlir-attributes", "mlir-intrinsic", "mlir-ptx"),
        *("mlir-module", "mlir-error", "why"),
    }
)
"""The settings of the first release, which no overlay can have as axes. Never add to them."""
_SECTIONS = ("builtins", "intrinsics", "wrappers")
_TYPE_EXPRESSIONS = ("returns", "args", "optional")
_OTHER_NAMES = ("each", "args", "immediates", "optional")
"""Sections whose keys are used in patterns as axes are, without being axes of a row."""


def mark_axes(document: Node) -> None:
    """Marks as an `OtherKey` each key of a row that names a later setting but is an axis."""
    later_settings = record_keys(Settings).keys() - _FIRST_SETTINGS
    for section in _SECTIONS:
        for entry in _mappings_under(document, section):
            rows = _mappings_under(entry, "variants")
            doubtful = {key for row in rows for key in row if key in later_settings}
            if not doubtful:
                continue
            scope = [entry, *_mappings_under(document, "rules")]
            axes = doubtful & {name for node in scope for name in _used_as_axes(node)}
            axes -= {name for node in scope for name in _declared_otherwise(node)}
            for row in rows:
                _mark(row, axes)


def _mappings_under(node: Node, key: str) -> list[Mapping]:
    items = node.get(Text(key, node.at)) if isinstance(node, Mapping) else None
    if not isinstance(items, Sequence):
        return []
    return [item for item in items if isinstance(item, Mapping)]


def _used_as_axes(node: Node, *, is_type: bool = False) -> Iterator[str]:
    if isinstance(node, Text):
        yield from re.findall(r"\w+" if is_type else r"\{(\w+)[.}]", node)
    elif isinstance(node, Sequence):
        for item in node:
            yield from _used_as_axes(item, is_type=is_type)
    else:
        for key, value in node.items():
            if key == "when" and isinstance(value, Mapping):
                yield from value
            elif key != "why":
                yield from _used_as_axes(value, is_type=is_type or key in _TYPE_EXPRESSIONS)


def _declared_otherwise(node: Node) -> Iterator[str]:
    if isinstance(node, Sequence):
        for item in node:
            yield from _declared_otherwise(item)
    elif isinstance(node, Mapping):
        for key, value in node.items():
            if key == "args" and isinstance(value, Mapping):
                yield from (name for name, text in value.items() if "immediate" in text)
            elif key in _OTHER_NAMES and isinstance(value, Mapping):
                yield from value
            else:
                yield from _declared_otherwise(value)


def _mark(row: Mapping, axes: set[Text]) -> None:
    """Makes these keys of a row `OtherKey`s, in order, since an axis may use earlier ones."""
    items = list(row.items())
    row.clear()
    for key, value in items:
        is_axis = key in axes and not isinstance(value, Mapping)
        row[OtherKey(key, key.at) if is_axis else key] = value
