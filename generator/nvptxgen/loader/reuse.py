"""Lets the models of one release share the entries that no overlay touches.

`sync`, `import`, `fix` and `diff` each load a release several times, with different overlays.
Most of a load goes to stacking the release and building its entries, and an overlay changes few.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache
from typing import Any

from nvptxgen.loader.header_schema import IntrinsicsFile
from nvptxgen.loader.instances import Instance
from nvptxgen.loader.layers import Stack
from nvptxgen.loader.schema import Document
from nvptxgen.loader.targets import read_release
from nvptxgen.model.release import E, Release

# These top-level keys affect an entry only through its instance. Any other key, such as `targets`
# or `types`, may change how every entry is built.
_KEYS_ABOUT_INSTANCES = frozenset(
    {"at", "format", "llvm", "family", "title", "tests", "superseded", "defaults", "rules"}
    | {"builtins", "intrinsics", "wrappers", "remove", "take", "expose", "override"}
    | {"fixed", "defects"}
)
# The fields that are left out either follow from the compared ones, or only say where the overlays'
# settings start.
_COMPARED = [
    each.name
    for each in fields(Instance)
    if each.name not in ("axis_values", "choices", "_latest", "released")
]


@dataclass
class SharedEntries:
    release: Release
    _built: dict[tuple[object, ...], tuple[list[object], Any]] = field(default_factory=dict)
    _loads: int = 0
    _released: Stack | None = None

    @staticmethod
    def of(
        number: int,
        layers: Sequence[Document],
        header: IntrinsicsFile | None,
        overlays: Sequence[Document],
    ) -> "SharedEntries":
        deep = [each for each in overlays if vars(each).keys() - _KEYS_ABOUT_INSTANCES]
        return _shared_entries(number, (*layers, *deep), header)

    def push_release(self, stack: Stack, push_layers: Callable[[], None]) -> None:
        """Fills an empty stack with the spec's files for this release, before any overlay.

        It copies the stack of an earlier load if one was kept, and otherwise calls `push_layers`.
        """
        if self._released:
            stack.take_layers_of(self._released)
            return
        push_layers()
        self._loads += 1
        # Most commands load one model, and would gain nothing for the cost of the copy.
        if self._loads > 1 and not stack.has_read_library:
            self._released = Stack(stack.vocabulary)
            self._released.take_layers_of(stack)

    def entry(self, instance: Instance, kind: object, build: Callable[[], E]) -> E:
        """The entry of an instance. `build` is called unless an equal instance was built before."""
        if instance.is_addition or instance.released not in (None, len(instance.applied)):
            return build()
        values = (getattr(instance, name) for name in _COMPARED)
        state = [list(value) if isinstance(value, list) else value for value in values]
        key = (instance.name, instance.source, kind)
        if key not in self._built or self._built[key][0] != state:
            self._built[key] = state, build()
        entry: E = self._built[key][1]
        return entry


@lru_cache(maxsize=8)
def _shared_entries(
    number: int, documents: tuple[Document, ...], _header: IntrinsicsFile | None
) -> SharedEntries:
    """The cache for one release and its files.

    The header file is part of the key, because a cached stack holds that header's wrappers.
    """
    return SharedEntries(read_release(number, documents))
