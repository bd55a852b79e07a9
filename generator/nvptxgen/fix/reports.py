"""What `fix` prints of its remedies and leftovers, and the bug reports of the leftovers."""

import re
import textwrap
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import chain, count

from nvptxgen.audit.kinds import ALL_BUILTINS
from nvptxgen.diff.diff_report import code_span
from nvptxgen.fix.evidence import Problem
from nvptxgen.fix.overlay import risk_words, sentence
from nvptxgen.fix.proposal import Proposal
from nvptxgen.fix.remedies import Leftover, Remedy
from nvptxgen.model.globs import fold_names
from nvptxgen.render import render

_NAMES_SHOWN = 6


def _subjects(problems: Sequence[Problem]) -> list[str]:
    sms = [f.finding.targets for f in problems if f.finding and f.builtin == ALL_BUILTINS]
    return sms or list(dict.fromkeys(problem.builtin for problem in problems))


def _item(head: str, names: Sequence[str], details: Sequence[str]) -> Iterator[str]:
    folded = fold_names(names)
    listed = ", ".join(folded[:_NAMES_SHOWN])
    if len(folded) > _NAMES_SHOWN:
        listed += f" and {len(folded) - _NAMES_SHOWN} more"
    yield from textwrap.wrap(head, 100, initial_indent="  ", subsequent_indent="      ")
    for text in (listed, *details):
        yield from textwrap.wrap(
            text,
            100,
            initial_indent="    ",
            subsequent_indent="      ",
            break_long_words=False,
            break_on_hyphens=False,
        )


def _remedy_item(remedy: Remedy, builtins: Container[str]) -> Iterator[str]:
    details = []
    if remedy.risks:
        details.append(f"Risk: {risk_words(remedy)}.")
    if remedy.standing:
        details.append(f"Upstream, this is {remedy.standing}.")
    names = [] if remedy.targets else remedy.builtins
    exposed = [name for name in names if name in builtins]
    if others := len(names) - len(exposed):
        details.insert(0, f"It covers {others} entries that have an intrinsic and no builtin.")
    return _item(f"{remedy.kind}: {remedy.why}", exposed or names, details)


def _leftover_item(left: Leftover, problems: Sequence[Problem]) -> Iterator[str]:
    details = []
    if left.standing:
        details.append(f"Upstream, this is {left.standing}.")
    if not (left.standing and left.standing.intent):
        details.append("; ".join(filter(None, [f"Change {left.place}", left.hint])) + ".")
    names = _subjects(problems)
    return _item(f"{left.kind} ({len(names)}): {left.why}", names, details)


def summary(proposal: Proposal, builtins: Container[str]) -> str:
    sections = {
        "Fixes:": [_remedy_item(remedy, builtins) for remedy in proposal.remedies],
        "Only with --breaking:": [_remedy_item(remedy, builtins) for remedy in proposal.withheld],
        "Not for the front end to fix:": [_leftover_item(*i) for i in proposal.leftovers.items()],
    }
    lines: list[str] = []
    for heading, items in sections.items():
        if items:
            lines += [heading, *chain.from_iterable(items)]
    return "".join(f"{line}\n" for line in lines)


def counts(proposal: Proposal) -> str:
    parts = [f"{len(proposal.remedies) or 'nothing'} to fix"]
    if proposal.withheld:
        parts.append(f"{len(proposal.withheld)} more with --breaking")
    if proposal.collisions:
        parts.append(f"{len(proposal.collisions)} left out, to keep a rule or an edit of yours")
    return "; ".join(parts)


def _prose(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&|~#])", r"\\\1", " ".join(text.split()))


def bug_reports(proposal: Proposal, versions: Sequence[str]) -> dict[str, str]:
    """A bug report for each leftover that an audit reproduced, by file name.

    A leftover that upstream calls deliberate, or has since fixed, gets no report.
    """
    reports: dict[str, str] = {}
    for left, problems in proposal.leftovers.items():
        first = next((problem.finding for problem in problems if problem.finding), None)
        if first and not left.standing:
            fences = re.findall("`+", first.reproducer)
            reports[f"{len(reports) + 1:02}-{left.kind}.md"] = render(
                "bug-report.md",
                left=left,
                title=sentence(left.why)[:-1],
                finding=first,
                names=fold_names(_subjects(problems)),
                versions=versions,
                fence="`" * max(3, *(len(each) + 1 for each in fences), 0),
                code=code_span,
                prose=_prose,
            )
    return reports


def beside_earlier(reports: Mapping[str, str], earlier: Mapping[str, str]) -> dict[str, str]:
    """The earlier reports and the new ones. A new report replaces one on the same subject."""

    def subject(text: str) -> tuple[str, ...]:
        """A report's title, and the builtins that it lists."""
        return tuple(re.findall(r"(?m)^(?:# \[NVPTX\] |- `).*", text))

    names = {subject(text): name for name, text in earlier.items()}
    numbers = (int(name[:2]) for name in earlier if name[:2].isdecimal())
    unused = count(max(numbers, default=0) + 1)
    together = dict(earlier)
    for name, text in reports.items():
        together[names.get(subject(text)) or f"{next(unused):02}-{name.partition('-')[2]}"] = text
    return together
