"""The subject and the message of a patch."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from nvptxgen.audit.kinds import Kind
from nvptxgen.fix.overlay import fixes_text, risk_words, sentence
from nvptxgen.fix.remedies import PROPERTIES, TABLE_GATE, Remedy
from nvptxgen.fork.patches.mail import joined, listed, paragraph
from nvptxgen.model.affixes import common_start
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate_words import describe
from nvptxgen.model.globs import fold_names
from nvptxgen.model.release import Model

_LONGEST_REASON = 56
_LONGEST_SUBJECT = 56
_MOST_FAMILIES = 3
_TESTS_SHOWN = 30
_WHAT_IS_WRONG = {
    Kind.WRONG_INSTRUCTION: "compiled to the wrong instruction",
    Kind.NOT_CONVERGENT: "not marked convergent",
    Kind.EFFECT_LOST: "calls are merged or deleted",
    Kind.ATTRIBUTES: "declared with the wrong attributes",
    Kind.PROTOTYPE: "the prototype does not fit the intrinsic",
    Kind.ABORT: "the back end aborts on every target",
    Kind.NEEDS_CONSTANT: "the back end aborts on a variable argument",
    Kind.TOO_LOOSE: "accepted where the back end aborts",
    Kind.NO_UPPER_BOUND: "accepted on targets that have dropped the instruction",
    Kind.PTXAS: "accepted where ptxas refuses the instruction",
    Kind.UNCHECKED_CONSTANT: "a constant out of range is accepted",
    Kind.ATOMIC_TOO_STRONG: "ordered or scoped more strongly than the instruction",
    Kind.TOO_TIGHT: "refused on targets that have the instruction",
    Kind.NEVER_LOWERED: "nothing lowers it",
}
_OF_GATES = (Kind.TOO_LOOSE, Kind.NO_UPPER_BOUND, Kind.PTXAS, Kind.TOO_TIGHT)


def title(remedies: Sequence[Remedy], model: Model) -> str:
    """A patch's title, which describes its first remedy. `model` is the one before the patch."""
    if others := len(remedies) - 1:
        return f"{title(remedies[:1], model)}; and {others} more in the same lines"
    (remedy,) = remedies
    if remedy.targets:
        return f"Fix gated builtins being refused with {', '.join(remedy.targets['listed'])}"
    wrong = " ".join(remedy.why.split())
    if remedy.kind in _OF_GATES or len(wrong) > _LONGEST_REASON:
        wrong = _WHAT_IS_WRONG.get(remedy.kind, remedy.kind.heading.lower())
    names = set(remedy.builtins)
    subject = _subject([entry for entry in model.near_entries if entry.name in names])
    return f"{'Remove' if remedy.removes else 'Fix'} {subject}: {wrong}"


def _subject(entries: Sequence[Entry]) -> str:
    """Names the entries in a title: in full or by globs if that is short, or else by count."""
    by_stem: dict[tuple[str, ...], list[list[str]]] = {}
    for entry in entries:
        name = (
            entry.name if isinstance(entry, Builtin) else entry.variants[0].intrinsic or entry.name
        )
        words = re.findall(r"llvm\.nvvm|[_.]*[^_.]+", name)
        by_stem.setdefault(tuple(words[:2]), []).append(words)
    names = fold_names("".join(words) for group in by_stem.values() for words in group)
    for subject in (joined(names), joined([_glob(group) for group in by_stem.values()])):
        if len(subject) <= _LONGEST_SUBJECT or len(entries) == 1:
            return subject
    families = list(dict.fromkeys(entry.family for entry in entries))
    if len(families) > _MOST_FAMILIES:
        return f"{len(entries)} builtins"
    if all(isinstance(entry, Builtin) for entry in entries):
        return f"{len(entries)} builtins ({', '.join(families)})"
    return f"the {joined(families)} intrinsics"


def _glob(names: Sequence[Sequence[str]]) -> str:
    """A glob of the words that all the names begin with, and those that they all end with."""
    start = common_start(names)
    if len(names) == 1:
        return "".join(start)
    end = common_start(words[len(start) :][::-1] for words in names)
    separator = "." if start[0].startswith("llvm") else "_"
    return "".join([*start, f"{separator}*", *reversed(end)])


def paragraphs(remedy: Remedy, model: Model) -> Iterator[str]:
    """What a patch's message says of one remedy. `model` is the one after the patch."""
    yield paragraph(sentence(remedy.why))
    builtins = {builtin.name: builtin for builtin in model.builtins}
    for names, settings in remedy.rules:
        exposed = [name for name in names if name in builtins]
        lead = "This changes:"
        if TABLE_GATE in settings:
            gate = describe(builtins[names[0]].accepted, model.release.known)
            verb = "cannot work there, and keep to" if remedy.targets else "are now allowed on"
            lead = f"These {verb} {gate}:"
        elif PROPERTIES in settings:
            lead = "This changes the properties of the intrinsics behind:"
        if exposed:
            yield listed(lead, fold_names(exposed))
    if remedy.removes:
        yield listed("This removes:", fold_names(remedy.removes))
    if remedy.risks:
        yield paragraph(f"This can break a program that works today: {risk_words(remedy)}.")
    if remedy.leaves:
        yield paragraph(f"What remains is that {remedy.leaves['why']}.")
    if remedy.standing:
        yield paragraph(f"Upstream, the present behaviour is {remedy.standing}.")


def unlisted_versions(remedy: Remedy, stock: Model, after: Model) -> Iterator[str]:
    """A warning if a new gate loses a version because the table's lists omit that version.

    This happens to a builtin that had no gate, and so was accepted on every version.
    """
    if TABLE_GATE not in remedy.keys:
        return
    release = stock.release
    for old, new in zip(stock.select(remedy.builtins), after.select(remedy.builtins), strict=True):
        kept = old.accepted & new.accepted.on(release.grid)
        if lost := (kept & release.targets) - release.table_gate(kept).accepts:
            versions = ", ".join(str(v) for v in (*lost.sms, *lost.ptxs) if v in release.unlisted)
            yield paragraph(
                f"The table's lists lack {versions}. Unless the patch that adds it is taken too, "
                "the new gate refuses it."
            )
            return


def tests_paragraph(paths: Sequence[str], *, has_tests: bool) -> Iterator[str]:
    if len(paths) > _TESTS_SHOWN:
        paths = [*paths[:_TESTS_SHOWN], f"and {len(paths) - _TESTS_SHOWN} more"]
    if paths:
        yield listed("These existing tests call them, and may need updating:", paths)
    elif has_tests:
        yield "No existing test names them."


def generated_paragraphs(remedies: Sequence[Remedy], release: int) -> Iterator[str]:
    rules = fixes_text(release, remedies).partition("\n\n")[2]
    yield paragraph(
        "This patch is for a fork: its .inc files are generated by nvptxgen, from this overlay:"
    )
    yield textwrap.indent(re.sub(r"(?m)^ *(#|why:).*\n", "", rules).rstrip(), "  ")
