"""The subject and the message of the patch for an entry, or for new versions."""

from collections.abc import Iterator, Sequence

from nvptxgen.emit.back_end.families import subject_of
from nvptxgen.fork.patches.mail import joined, listed, paragraph
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate_words import describe
from nvptxgen.model.globs import fold_names
from nvptxgen.model.new_intrinsic import NewIntrinsic
from nvptxgen.model.targets import Ptx, Version
from nvptxgen.render import paragraphs_of


def _noun(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def entry_title(builtins: Sequence[Builtin], intrinsics: Sequence[NewIntrinsic]) -> str:
    entries: list[Entry] = [*builtins, *(each.entry for each in intrinsics)]
    if title := " ".join(paragraphs_of(entries[0].origin.title)):
        return f"Add {title}"
    counts = {"intrinsic": len({each.name for each in intrinsics}), "builtin": len(builtins)}
    nouns = [_noun(noun, count) for noun, count in counts.items() if count]
    return f"Add the {subject_of(entries)} {joined(nouns)}"


def entry_paragraphs(
    builtins: Sequence[Builtin], intrinsics: Sequence[NewIntrinsic]
) -> Iterator[str]:
    entries: list[Entry] = [*builtins, *(each.entry for each in intrinsics)]
    yield from map(paragraph, paragraphs_of(entries[0].origin.description))
    named = {
        "intrinsic": [(each.mangled_name, each.gate) for each in intrinsics],
        "builtin": [(each.name, each.isa_gate) for each in builtins],
    }
    for noun, items in named.items():
        by_gate: dict[str, list[str]] = {}
        for name, gate in items:
            by_gate.setdefault(describe(gate), []).append(name)
        for words, names in by_gate.items():
            yield listed(f"New {_noun(noun, len(names))}, for {words}:", _folded(names))


def _folded(names: Sequence[str]) -> list[str]:
    """Abbreviates a list of names with `fold_names`.

    That function splits names at `_`, so for intrinsics `.` and `_` are swapped around the call.
    """
    if "." not in names[0]:
        return fold_names(names)
    swapped = str.maketrans("._", "_.")
    return [each.translate(swapped) for each in fold_names(n.translate(swapped) for n in names)]


def versions_title(versions: Sequence[Version]) -> str:
    words = [f"PTX {each.dotted}" if isinstance(each, Ptx) else str(each) for each in versions]
    return f"Add support for {joined(words)}"
