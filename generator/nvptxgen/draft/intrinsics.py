"""`draft PATTERN`: from globs on the names of intrinsics to the text of an overlay."""

from collections.abc import Sequence

from nvptxgen.draft.entries import Candidate, candidates
from nvptxgen.draft.folding import Folded, fold
from nvptxgen.draft.measure import Bench, RunAll
from nvptxgen.draft.text import Drafted, added_to, draft_text
from nvptxgen.emit.overlay_editing import OverlayText
from nvptxgen.loader.load import entries_of, parse_document
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError, suggestion
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.release import NVVM_PREFIX, Model
from nvptxgen.toolchain.tools import Tools

_BANNER = (
    "Drafted by nvptxgen from LLVM {version}. The types and ranges are TableGen's. The gates, "
    "opcodes, operand orders and other constants were observed in llc and ptxas: hold them "
    "against the PTX ISA, name the arguments, and then delete `observed`."
)


def _matching(patterns: Sequence[str], names: Sequence[str]) -> set[str]:
    found: set[str] = set()
    for pattern in patterns:
        matches = glob_regex(pattern).fullmatch
        spellings = {
            n: (n, n.removeprefix(NVVM_PREFIX), f"_{n[4:].replace('.', '_')}") for n in names
        }
        if not (own := {name for name in names if any(map(matches, spellings[name]))}):
            hint = suggestion(pattern, names) or f"; write one like '{NVVM_PREFIX}elect.*'"
            raise UserError(f"no intrinsic of this LLVM matches {pattern!r}{hint}")
        found |= own
    return found


def draft(
    tools: Tools,
    model: Model,
    vocabulary: Vocabulary,
    patterns: Sequence[str],
    run_all: RunAll,
    existing: OverlayText | None = None,
) -> Drafted:
    """Draft an overlay for the matching intrinsics that the model lacks.

    `existing` is one of the model's overlays, to which the new entries are added.
    """
    intrinsics = tools.intrinsics
    names = _matching(patterns, [name for name in intrinsics if name.startswith(NVVM_PREFIX)])
    if not (lacking := sorted(model.lacking(names))):
        if existing:
            return Drafted(existing.text, 0, {}, len(names))
        raise UserError(
            f"the spec has all that this matches, such as {min(names)}; "
            "'expose' in an overlay makes builtins of them"
        )
    tools.require("ptxas")

    def build(entries: Sequence[Candidate]) -> list[Entry]:
        """Load candidates as unexposed entries, since several may be for one intrinsic."""
        heads = (
            {"name": f"try{n}", "exposed": "no", "intrinsic": e.intrinsic.name}
            for n, e in enumerate(entries)
        )
        folded = [
            Folded(head | entry.settings, []) for head, entry in zip(heads, entries, strict=True)
        ]
        document = parse_document(draft_text("", [(each, ()) for each in folded], {}), "the draft")
        return entries_of(document, vocabulary, model.release)

    choices, failures = [], {}
    for name in lacking:
        try:
            entries = list(candidates(intrinsics[name], vocabulary))
            build(entries)
            choices.append(entries)
        except UserError as error:
            failures[name] = error.cause
    entries, complaints = Bench(tools, model.release, build, run_all).measured(choices)
    failures |= complaints
    banner = _BANNER.format(version=tools.clang.version)
    folded = [(each, ()) for each in fold(entries)]
    text = draft_text(banner, folded, failures, marks_each=bool(existing))
    return Drafted(added_to(existing, text), len(entries), failures, len(names) - len(lacking))
