"""What `fix` says: its changes and what it must leave, as text and as bug reports."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from nvptxgen.audit.kinds import ALL_BUILTINS
from nvptxgen.emit.render import render
from nvptxgen.fix.evidence import Fault
from nvptxgen.fix.overlay import sentence
from nvptxgen.fix.proposal import Proposal
from nvptxgen.model.globs import fold_names
from nvptxgen.review.diff_report import code_span

_NAMES_SHOWN = 6


def _subjects(faults: Sequence[Fault]) -> list[str]:
    sms = [f.finding.targets for f in faults if f.finding and f.builtin == ALL_BUILTINS]
    return sms or list(dict.fromkeys(fault.builtin for fault in faults))


def _item(head: str, names: Sequence[str], *details: str) -> Iterator[str]:
    folded = fold_names(names)
    more = f" and {len(folded) - _NAMES_SHOWN} more" * (len(folded) > _NAMES_SHOWN)
    yield from textwrap.wrap(head, 100, initial_indent="  ", subsequent_indent="      ")
    for text in (", ".join(folded[:_NAMES_SHOWN]) + more, *details):
        yield from textwrap.wrap(
            text, 100, initial_indent="    ", subsequent_indent="      ", break_long_words=False
        )


def summary(proposal: Proposal) -> str:
    lines = ["Fixes:"] * bool(proposal.remedies)
    for remedy in proposal.remedies:
        stops = f"Stops code that compiles today: {remedy.stops}." * bool(remedy.stops)
        names = [] if remedy.targets else remedy.builtins
        lines += _item(f"{remedy.kind}: {remedy.why}", names, stops)
    lines += ["Not for the front end to fix:"] * bool(proposal.leftovers)
    for left, faults in proposal.leftovers.items():
        names = _subjects(faults)
        place = "; ".join(filter(None, [f"Change {left.place}", left.hint]))
        lines += _item(f"{left.kind} ({len(names)}): {left.why}", names, f"{place}.")
    return "".join(f"{line}\n" for line in lines)


def _prose(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&|~#])", r"\\\1", " ".join(text.split()))


def bug_reports(proposal: Proposal, versions: Sequence[str]) -> dict[str, str]:
    """By file name, one for each group that the audit saw."""
    reports: dict[str, str] = {}
    for left, faults in proposal.leftovers.items():
        if first := next((fault.finding for fault in faults if fault.finding), None):
            fences = re.findall("`+", first.reproducer)
            reports[f"{len(reports) + 1:02}-{left.kind}.md"] = render(
                "bug-report.md",
                left=left,
                title=sentence(left.why)[:-1],
                finding=first,
                names=fold_names(_subjects(faults)),
                versions=versions,
                fence="`" * max(3, *(len(each) + 1 for each in fences), 0),
                code=code_span,
                prose=_prose,
            )
    return reports
