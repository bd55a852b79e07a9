"""Puts the generated CUDA intrinsics header in a tree, and keeps it in line once it is there.

The file itself says whether it was adopted: it is then one checksummed region. So the lock has
nothing to remember, and restoring the release's file from git is all that it takes to go back.
"""

from collections.abc import Container
from dataclasses import replace

from nvptxgen.emit.cuda_header import PATH, cuda_header_files
from nvptxgen.files import checksum, display_path
from nvptxgen.fork.code_context import COMMAND
from nvptxgen.fork.edits import Edits
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.model.errors import UserError
from nvptxgen.model.header_function import HEADER_NAME
from nvptxgen.model.release import Model

IN_TREE = f"clang/lib/Headers/{HEADER_NAME}"
_REGION = "file"


def plan_header(tree: Tree, model: Model, table: Container[str], *, adopting: bool) -> Edits:
    """Plans the header's edit. It calls only builtins in `table`, which the tree will have."""
    source = Source(tree.path(IN_TREE))
    is_adopted = _REGION in source.regions()
    if not (adopting or is_adopted):
        return Edits()
    name = display_path(source.path)
    absent = {builtin.name for builtin in model.builtins if builtin.name not in table}
    present = tuple(builtin for builtin in model.builtins if builtin.name not in absent)
    model = replace(model, builtins=present, removed=model.removed | absent)
    if not model.cuda_header:
        cause = f"the spec has no {HEADER_NAME} for LLVM {model.release.number}"
        if adopting:
            raise UserError(cause)
        return Edits(notes=[f"{name}: kept as it is, since {cause}"], unread=["CUDA headers"])
    if source.original is None:
        raise UserError(f"this tree has no {name} to replace")
    changes = []
    if not is_adopted:
        if checksum(source.text) not in model.cuda_header.stock:
            note = f"{name}: kept, since it is not the header of any release that the spec knows"
            return Edits(notes=[note], unread=["CUDA headers"])
        source.replace(0, len(source.text), "")
        changes.append(f"adopt {HEADER_NAME}")
    source.set_region(_REGION, cuda_header_files(model, COMMAND)[PATH])
    return Edits([source], changes)
