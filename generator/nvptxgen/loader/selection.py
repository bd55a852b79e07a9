"""Says which entries of a spec to build.

Building entries takes most of the time of loading, so a command that will look at few of them asks
for those alone.
"""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass

from nvptxgen.loader.instances import Instance


@dataclass(frozen=True)
class Selection:
    names: Container[str] | None = None
    families: Container[str] | None = None
    has_intrinsics: bool = True
    has_wrappers: bool = True
    may_lack_targets: bool = False
    """Whether an overlay's builtin with no target in the release is skipped without an error."""
    mnemonic: str | None = None
    """Leaves out the entries whose `ptx` is sure to have another mnemonic."""

    def of(self, instances: Iterable[Instance]) -> list[Instance]:
        return [
            instance
            for instance in instances
            if self.names is None or instance.name in self.names
            if self.families is None or instance.family in self.families
            if self._has_kind_of(instance) and self._may_have_mnemonic(instance)
        ]

    def _may_have_mnemonic(self, instance: Instance) -> bool:
        if self.mnemonic is None:
            return True
        patterns = filter(None, (applied.settings.ptx for applied in instance.applied))
        firsts = (re.split(r"[. ]", pattern)[0] for pattern in patterns)
        return any(first == self.mnemonic or not first.isalnum() for first in firsts)

    def _has_kind_of(self, instance: Instance) -> bool:
        if instance.is_wrapper:
            return self.has_wrappers
        return self.has_intrinsics or instance.is_exposed


ALL = Selection()
BUILTINS = Selection(has_intrinsics=False, has_wrappers=False)
BUILTINS_AND_WRAPPERS = Selection(has_intrinsics=False)
NO_ENTRIES = Selection(names=())
