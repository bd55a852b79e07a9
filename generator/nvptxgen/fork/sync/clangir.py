"""Lists the builtins that CodeGen lowers and ClangIR does not.

ClangIR is a second lowering of the same table, with a hand-written switch of its own. nvptxgen
generates nothing for it, so a builtin that `sync` gives a case in CodeGen fails under `-fclangir`
until someone writes a case there too. ClangIR lowers a ClangBuiltin by itself, as CodeGen does.
"""

import textwrap
from collections.abc import Iterable, Mapping

from nvptxgen.files import display_path
from nvptxgen.fork.cxx.paths import Action
from nvptxgen.fork.cxx.reading import Handler, Reading
from nvptxgen.fork.cxx.sites import CLANGIR
from nvptxgen.fork.source import Source
from nvptxgen.fork.sync.edits import Edits
from nvptxgen.fork.tree import CLANGIR_PATH, Tree
from nvptxgen.model.globs import fold_names
from nvptxgen.model.release import Model
from nvptxgen.verdict import Unexamined

_CASES = (Handler.BY_HAND, Handler.GENERATED, Handler.BOTH)
_NOT_YET_IMPLEMENTED = "errorNYI("


def clangir_report(tree: Tree, model: Model, in_codegen: Mapping[str, Handler]) -> Edits:
    """Notes on the builtins that ClangIR lacks, or may lower in an outdated way.

    The result has no edits. `in_codegen` says what will lower each builtin of the table in CodeGen.
    """
    if not (path := tree.first(CLANGIR_PATH)):
        return Edits()
    reading, where = Reading(CLANGIR, Source(path), {}), display_path(path)
    if not reading.paths:
        cause = f"{where} does not define {CLANGIR.function}"
        return Edits(unexamined=[Unexamined("ClangIR", cause)])
    with_case = [name for name, handler in in_codegen.items() if handler in _CASES]
    lacking = [name for name in with_case if not _lowers(reading, name)]
    stale = [b.name for b in model.builtins if b.is_overridden and _lowers(reading, b.name)]
    notes = []
    if lacking:
        heading = f"CodeGen lowers {len(lacking)} of the builtins by a case, and ClangIR does not"
        notes.append(_listing(f"{where}: {heading}", lacking))
    if stale:
        heading = "an overlay changes the lowering of these, and ClangIR's own case stays as it is"
        notes.append(_listing(f"{where}: {heading}", stale))
    return Edits(notes=notes)


def _lowers(reading: Reading, builtin: str) -> bool:
    """Whether ClangIR has code for a builtin, other than a "not yet implemented" error."""
    steps = [step for step in reading.own_steps(builtin) if step.action is not Action.DECLINES]
    return bool(steps) and _NOT_YET_IMPLEMENTED not in steps[0].text


def _listing(heading: str, names: Iterable[str]) -> str:
    folded = ", ".join(fold_names(list(names)))
    lines = textwrap.wrap(folded, 98, break_long_words=False, break_on_hyphens=False)
    return "\n  ".join([f"{heading}:", *lines])
