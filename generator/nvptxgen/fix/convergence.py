"""Remedies for intrinsics that a whole warp must run together, and that lack `IntrConvergent`.

Such intrinsics come in families from one class of IntrinsicsNVVM.td, and most have no builtin. An
edit to the class reaches them all. So a remedy covers every entry that has the same known defect,
whichever of them was asked for.
"""

from collections.abc import Iterable, Iterator, Sequence

from nvptxgen.audit.kinds import Kind
from nvptxgen.audit.known import known_findings
from nvptxgen.fix.evidence import Problem
from nvptxgen.fix.overlay import patterns
from nvptxgen.fix.remedies import PROPERTIES, Remedy, calls_intrinsics
from nvptxgen.loader.stated_defects import Plain, StatedDefects
from nvptxgen.model.entry import Entry
from nvptxgen.model.globs import alternatives, glob_regex
from nvptxgen.model.release import Model

CONVERGENT = "IntrConvergent"


def can_be_made_convergent(entry: Entry, problem: Problem) -> bool:
    """Whether a rule would change anything: add the property, or mark a known defect as fixed."""
    is_asked_for = CONVERGENT in entry.intrinsic_properties.added
    return calls_intrinsics(entry) and (bool(problem.known) or not is_asked_for)


def convergence_remedies(
    model: Model,
    defects: StatedDefects,
    problems: Sequence[Problem],
    unexposed: Iterable[str],
) -> Iterator[Remedy]:
    """The remedies for the `problems` of builtins, and for the `unexposed` intrinsics.

    An audit does not try an intrinsic that has no builtin, so for those intrinsics the spec's known
    defects are taken on trust.
    """
    entries = list(filter(calls_intrinsics, model.near_entries))
    reasons = {
        defect.name: defect.why
        for entry in entries
        for defect, kind, _ in known_findings(entry, model.release)
        if kind is Kind.NOT_CONVERGENT
    }
    sufferers = {name: [e.name for e in entries if _has_defect(e, name)] for name in reasons}
    asked, covered = {*unexposed, *(problem.builtin for problem in problems)}, set[str]()
    # Where defects overlap, the one on the most entries is the cause, and the others are its
    # symptoms.
    for name in sorted(sufferers, key=lambda name: -len(sufferers[name])):
        names = [each for each in sufferers[name] if each not in covered]
        if asked & set(names):
            covered.update(names)
            within = [str(other) for other in sufferers if set(sufferers[other]) & set(names)]
            remedy = _remedy(reasons[name], names, {"fixes": within})
            remedy.patterns = _as_globs(names, defects[names[0]][name].patterns, defects)
            yield remedy
    unexplained: dict[str, list[str]] = {}
    for problem in problems:
        if problem.builtin not in covered:
            covered.add(problem.builtin)
            unexplained.setdefault(problem.why, []).append(problem.builtin)
    for why, names in unexplained.items():
        yield _remedy(why, names, {})


def _has_defect(entry: Entry, name: str) -> bool:
    return any(defect.name == name for variant in entry.variants for defect in variant.defects)


def _remedy(why: str, names: list[str], more: Plain) -> Remedy:
    return Remedy(Kind.NOT_CONVERGENT, why, [(names, {PROPERTIES: {"add": CONVERGENT}} | more)])


def _as_globs(names: Sequence[str], given: Iterable[str], everyone: Iterable[str]) -> list[str]:
    """Patterns that match exactly `names`.

    Each glob of `given` is reused if it matches nothing else in `everyone`. The names that remain
    are spelt out.
    """
    wanted, left, globs = set(names), set(names), []
    for glob in (each for pattern in given for each in alternatives(pattern)):
        matched = set(filter(glob_regex(glob).fullmatch, everyone))
        if matched & left and matched <= wanted:
            globs.append(glob)
            left -= matched
    return [*globs, *patterns([name for name in names if name in left])]
