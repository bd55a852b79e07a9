"""Puts the generated CUDA intrinsics header in a tree, and keeps it up to date.

An adopted header is one checksummed region. The lock keeps the checksum of the upstream header that
was replaced. If the tree has that same header again, the user has restored it to end the adoption.
If the tree has another release's header, a merge has brought it, and it is adopted again.
"""

from collections.abc import Container
from dataclasses import dataclass, replace

from nvptxgen.emit.headers.cuda_header import PATH, cuda_header_files
from nvptxgen.files import checksum, display_path
from nvptxgen.fork.source import Source
from nvptxgen.fork.sync.code_context import COMMAND
from nvptxgen.fork.sync.edits import Edits
from nvptxgen.fork.tree import Tree
from nvptxgen.model.errors import UserError
from nvptxgen.model.header_function import HEADER_NAME
from nvptxgen.model.release import Model
from nvptxgen.verdict import Excuse, Unexamined

IN_TREE = f"clang/lib/Headers/{HEADER_NAME}"
_REGION = "file"


def is_header_adopted(tree: Tree) -> bool:
    return _REGION in Source(tree.path(IN_TREE)).regions()


@dataclass
class HeaderPlan:
    tree: Tree
    replaced: str | None
    """The value of `Record.header`. It starts as the old lock's, and `edits` updates it."""
    is_asked_for: bool
    is_rebase: bool

    def edits(self, model: Model, table: Container[str]) -> Edits:
        """Plans the header's edit. The header calls only the builtins that are in `table`."""
        source = Source(self.tree.path(IN_TREE))
        name, is_adopted = display_path(source.path), _REGION in source.regions()
        was_adopted = self.replaced is not None
        if not (self.is_asked_for or is_adopted or was_adopted):
            return Edits()
        absent = {builtin.name for builtin in model.builtins if builtin.name not in table}
        present = tuple(builtin for builtin in model.builtins if builtin.name not in absent)
        model = replace(model, builtins=present, removed=model.removed | absent)
        if not model.cuda_header:
            cause = f"the spec has no {HEADER_NAME} for LLVM {model.release.number}"
            if self.is_asked_for:
                raise UserError(cause)
            return Edits(unexamined=[Unexamined(name, cause, Excuse.NOT_SPECIFIED)])
        if source.original is None:
            if self.is_asked_for:
                raise UserError(f"this tree has no {name} to replace")
            return Edits(unexamined=[Unexamined(name, "the tree lacks it", Excuse.PART_ABSENT)])
        text = cuda_header_files(model, COMMAND)[PATH]
        if not is_adopted:
            return self._adopted(source, text, model.cuda_header.stock)
        self.replaced = self.replaced or ""
        source.set_region(_REGION, text)
        return Edits([source], undone=[name] if source.is_out_of_line else [])

    def _adopted(self, source: Source, text: str, stock: Container[str]) -> Edits:
        name, found = display_path(source.path), checksum(source.text)
        is_restored = self.replaced in ("", found) and not (self.is_asked_for or self.is_rebase)
        self.replaced = None
        if found not in stock:
            cause = "kept and not adopted, since it is not the header of any known release"
            return Edits(unexamined=[Unexamined(name, cause)])
        if is_restored:
            return Edits(notes=[f"{name} is the release's own again, and no longer adopted"])
        self.replaced = found
        source.replace(0, len(source.text), "")
        source.set_region(_REGION, text)
        return Edits([source], [f"adopt {HEADER_NAME}"])
