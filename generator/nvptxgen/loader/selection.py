"""Says which entries of a spec to build.

Building entries takes most of the time of loading, so a command that will look at few of them asks
for those alone.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from nvptxgen.loader.instances import Instance


@dataclass(frozen=True)
class Selection:
    names: Container[str] | None = None
    families: Container[str] | None = None
    has_intrinsics: bool = True
    """Whether it has the entries that are neither in the table nor in a header."""

    def of(self, instances: Iterable[Instance]) -> list[Instance]:
        return [
            instance
            for instance in instances
            if self.names is None or instance.name in self.names
            if self.families is None or instance.family in self.families
            if self.has_intrinsics or instance.is_exposed or instance.is_wrapper
        ]


ALL = Selection()
BUILTINS = Selection(has_intrinsics=False)
NO_ENTRIES = Selection(names=())
