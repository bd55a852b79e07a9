"""Says which entries of a spec to build.

Building entries takes most of the time of loading, so a command that will look at few of them asks
for those alone.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass

from nvptxgen.loader.drafts import Draft


@dataclass(frozen=True)
class Selection:
    names: Container[str] | None = None
    families: Container[str] | None = None
    has_intrinsics: bool = True
    """Whether it has the entries that are neither in the table nor in a header."""

    def of(self, drafts: Iterable[Draft]) -> list[Draft]:
        return [
            draft
            for draft in drafts
            if self.names is None or draft.name in self.names
            if self.families is None or draft.family in self.families
            if self.has_intrinsics or draft.is_exposed or draft.is_wrapper
        ]


ALL = Selection()
BUILTINS = Selection(has_intrinsics=False)
NO_ENTRIES = Selection(names=())
