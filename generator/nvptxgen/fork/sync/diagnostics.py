"""Declares, in a tree's DiagnosticSemaKinds.td, the errors that its generated Sema gives."""

import re
from collections.abc import Sequence

from nvptxgen.emit.cxx.sema import Diagnostic, diagnostic_records
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.edits import Edits
from nvptxgen.fork.tree import DIAGNOSTICS_PATH, Tree
from nvptxgen.verdict import Excuse, Unexamined

_REGION = "diagnostics"
_RELATIVES = (r"\w*_nvptx\w*", r"\w*_cuda_\w+")
"""Patterns for the existing diagnostics after which the new ones go, in order of preference."""


def declare_diagnostics(tree: Tree, diagnostics: Sequence[Diagnostic]) -> Edits:
    """Declares only the diagnostics in use, since an edit of this file rebuilds most of clang."""
    if not (path := tree.first(DIAGNOSTICS_PATH)):
        if not diagnostics:
            return Edits()
        cause = f"this tree lacks the file; see that it has:\n{diagnostic_records(diagnostics)}"
        return Edits(unexamined=[Unexamined(DIAGNOSTICS_PATH, cause.rstrip(), Excuse.PART_ABSENT)])
    source = Source(path)
    if not (diagnostics or _REGION in source.regions()):
        return Edits()
    by_hand = source.outside_regions()
    declared = set(re.findall(r"\bdef\s+(\w+)", by_hand.bare))
    records = diagnostic_records([each for each in diagnostics if each.name not in declared])
    is_placed = not records or _REGION in source.regions()
    source.set_region(_REGION, records, 0 if is_placed else _place(by_hand, records))
    return Edits([source])


def _place(source: Source, records: str) -> int:
    for name in _RELATIVES:
        if relatives := list(re.finditer(rf"(?m)^def\s+{name}\s*:[^;]*;", source.bare)):
            return source.line_end(relatives[-1].end() - 1)
    raise Conflict(
        "no diagnostic of CUDA's shows where NVPTX's belong; add these lines to the Sema "
        f"component by hand:\n{records.rstrip()}",
        source.location(0),
    )
