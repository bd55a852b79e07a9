"""What lowers each builtin of a tree: a ClangBuiltin, a case, or nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from nvptxgen.fork.cxx.lowerings import Lowerings
from nvptxgen.fork.cxx.reading import Handler, Reading, sources_in
from nvptxgen.fork.tree import CODEGEN_FOLDER, Tree
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.probe import NOT_LOWERED


@dataclass(frozen=True)
class Survey:
    tree: Tree
    codegen: Reading | None
    choices: Lowerings
    remembered: Mapping[str, Handler]

    def lowerings(self, names: Iterable[str]) -> dict[str, Handler]:
        """What lowers each builtin.

        If the tree's intrinsics cannot be read, a builtin that is probably a ClangBuiltin is left
        out.
        """
        found = {name: self._lowering(name) for name in names}
        return {name: handler for name, handler in found.items() if handler}

    def _lowering(self, name: str) -> Handler | None:
        if name in self.choices.claims:
            return Handler.CLANG_BUILTIN
        if self.codegen and (handler := self.codegen.handler(name)) is not Handler.NOTHING:
            return handler
        if self.choices.intrinsics is None:
            if self.remembered.get(name) is Handler.CLANG_BUILTIN:
                return Handler.CLANG_BUILTIN
            if (builtin := self.choices.chosen(name)) and builtin.is_direct:
                return None
        return Handler.BY_HAND if name in self._named_elsewhere else Handler.NOTHING

    @cached_property
    def _named_elsewhere(self) -> set[str]:
        if not self.codegen:
            return set()
        others = sources_in(self.tree.path(CODEGEN_FOLDER), but=[self.codegen.source.path])
        return self.codegen.named_elsewhere(others)


def is_never_lowered(builtin: Builtin) -> bool:
    """Whether a known defect says that the release never lowers a builtin."""
    return any(defect.symptom == NOT_LOWERED for defect in builtin.variants[0].defects)


def says_unlowered(builtin: Builtin | None, released: Builtin | None, was: Handler) -> bool:
    """Whether the model asks for a builtin to have no lowering. `was` is what lowered it so far."""
    if not builtin or builtin.is_custom:
        return False
    if not any(variant.is_lowered or variant.ir for variant in builtin.variants):
        return True
    # If the release never lowered the builtin, its generated case came from an overlay, and may be
    # removed along with that overlay.
    is_the_releases = bool(released and is_never_lowered(released))
    return is_never_lowered(builtin) and (was is Handler.GENERATED or not is_the_releases)
