"""Describes changes to the code that runs for one builtin in CodeGen, Sema or ClangIR."""

import re
from collections.abc import Iterator, Sequence

from nvptxgen.diff.difference import Change
from nvptxgen.diff.trees.uses import Edit
from nvptxgen.fork.cxx.paths import Action, PathStep
from nvptxgen.fork.cxx.reading import Reading
from nvptxgen.fork.cxx.sites import SEMA, Site
from nvptxgen.fork.cxx.syntax import tokens

_NO_WORK = (Action.CALLS_GENERATED, Action.DECLINES)
_LONGEST_EXCERPT = 400


def steps(reading: Reading, builtin: str) -> list[PathStep]:
    """The statements that run for a builtin, up to the point where generated code takes over."""
    return [step for step in reading.actual_steps(builtin) if step.action not in _NO_WORK]


def statements(reading: Reading, builtin: str) -> list[str]:
    return [" ".join(step.code.split()) for step in steps(reading, builtin)]


def generated_lines(reading: Reading, builtin: str) -> list[str]:
    return [line.strip() for line in reading.generated.get(builtin, ())]


def case_changes(builtin: str, old: Reading, new: Reading) -> Iterator[Change]:
    if old.handler(builtin) is not new.handler(builtin):
        before, after = (reading.handler(builtin).in_words for reading in (old, new))
        yield _change(new.site, "Other code deals with it in {}", before, after)
        return
    for kind, code_of in (("hand-written", statements), ("generated", generated_lines)):
        was, now = code_of(old, builtin), code_of(new, builtin)
        if tokens(" ".join(was)) != tokens(" ".join(now)):
            yield _change(new.site, f"Its {kind} code in {{}} differs", *_excerpts(was, now))


def callee_change(site: Site, edit: Edit) -> Change:
    """The change to each builtin whose code uses an edited declaration."""
    old, new = (
        [" ".join(piece.split()) for piece in re.split(r"(?<=[;{}])", each.code)] if each else []
        for each in edit
    )
    before, after = (
        text if len(text) <= _LONGEST_EXCERPT else f"{text[:_LONGEST_EXCERPT]} ..."
        for text in _excerpts(old, new)
    )
    key = edit.latest.key
    change = _change(site, "Code that it uses in {} differs", before, after)
    return change._replace(where=f"{key} in {key.file}")


def _change(site: Site, cause: str, old: str, new: str) -> Change:
    """A change at a site.

    The site's title replaces the `{}` in `cause`.
    """
    is_sema = site is SEMA
    cause = cause.format(site.title)
    return Change("code", cause, old, new, breaking=is_sema, changes_results=not is_sema)


def _excerpts(old: Sequence[str], new: Sequence[str]) -> tuple[str, str]:
    """The statements that only one side has, or all of them if only their order differs."""
    gone, come = [s for s in old if s not in new], [s for s in new if s not in old]
    before, after = (gone, come) if gone or come else (old, new)
    return " ".join(before) or "nothing", " ".join(after) or "nothing"
