"""Finds the builtins that had a lowering and now have none, whoever removed it.

The lock records how each builtin was lowered. For a builtin that is not in the lock, the release's
lowering is assumed. A case that a fork wrote after the lock is looked for in git's history.
"""

from collections.abc import Collection, Iterator, Mapping

from nvptxgen.files import display_path
from nvptxgen.fork.cxx.reading import Handler, Reading
from nvptxgen.fork.cxx.sites import CODEGEN
from nvptxgen.fork.cxx.survey import is_never_lowered, says_unlowered
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.code import CodePlan
from nvptxgen.fork.tree import Tree
from nvptxgen.model.builtin import Builtin
from nvptxgen.toolchain.git import History
from nvptxgen.toolchain.tables import Table
from nvptxgen.verdict import Excuse, Unexamined

_SHOWN = 10
_VERSIONS_SEARCHED = 20


def lost_lowerings(code: CodePlan, table: Table, dropped: Mapping[str, str]) -> list[Conflict]:
    """A conflict for each builtin that has lost its lowering.

    `dropped` are builtins known to have had a case, each with the git command that shows it.
    """
    context = code.context
    unlowered = [n for n, handler in code.lowerings_after.items() if handler is Handler.NOTHING]
    remembered = code.memory.lowerings if code.memory else {}
    had = {name: remembered[name] for name in unlowered if name in remembered}
    had |= _lowered_in_release(code, [name for name in unlowered if name not in had])
    own = [name for name in unlowered if name not in context.released and name in table.rows]
    commands = dict(_lowered_in_history(code.tree, own)) | dict(dropped)
    for name in commands:
        if name in unlowered and had.get(name, Handler.NOTHING) is Handler.NOTHING:
            had[name] = Handler.BY_HAND
    lost = [
        name
        for name, was in had.items()
        if was is not Handler.NOTHING
        and not says_unlowered(
            context.lowerings.of_model.get(name), context.released.get(name), was
        )
    ]
    conflicts = [
        _conflict(name, had[name], context.lowerings.of_model.get(name), table, commands.get(name))
        for name in lost[:_SHOWN]
    ]
    if rest := lost[_SHOWN:]:
        conflicts.append(Conflict(f"{len(rest)} more have lost their lowering: {' '.join(rest)}"))
    return conflicts


def _lowered_in_release(code: CodePlan, names: Collection[str]) -> dict[str, Handler]:
    released = code.context.released
    missing = {
        name: Handler.CLANG_BUILTIN if released[name].is_direct else Handler.BY_HAND
        for name in names
        if name in released and not is_never_lowered(released[name])
    }
    if not missing:
        return {}
    expected = [name for name, builtin in released.items() if builtin.needs_codegen]
    found = [n for n in expected if code.lowerings_after.get(n) not in (None, Handler.NOTHING)]
    edit = code.codegen.edit
    if not edit:
        cause = f"this tree has no {CODEGEN.function}"
        code.unexamined.append(Unexamined("the lowerings", cause, Excuse.PART_ABSENT))
        return {}
    if found and 2 * len(found) < len(expected):
        cause = (
            f"{display_path(edit.source.path)} lowers only {len(found)} of the {len(expected)} "
            "builtins that the release lowers in C++, so it is not held to the release"
        )
        code.unexamined.append(Unexamined("the lowerings", cause, Excuse.PART_ABSENT))
        return {}
    return missing


def _lowered_in_history(tree: Tree, names: Collection[str]) -> Iterator[tuple[str, str]]:
    if not (names and (path := tree.codegen) and (history := History.of(tree.root))):
        return
    pending = set(names)
    for revision in history.last_changes([path], _VERSIONS_SEARCHED):
        text = history.text(revision, path)
        named = [name for name in sorted(pending) if f"BI{name}" in text]
        reading = Reading(CODEGEN, Source(path, text), {})
        for name in named:
            if reading.handler(name) is Handler.BY_HAND:
                pending.remove(name)
                yield name, history.command_to_show(revision, path)


def _conflict(
    name: str, was: Handler, builtin: Builtin | None, table: Table, command: str | None
) -> Conflict:
    restore = f"restore it, which '{command}' shows" if command else "restore it"
    if was is not Handler.CLANG_BUILTIN and builtin and builtin.is_lowerable:
        restore += ", or have 'sync --adopt' generate it"
    say = "give it 'intrinsic: ~' there"
    if builtin and builtin.is_custom:
        say = "give it 'intrinsic: ~' there and take away its 'kind: custom'"
    return Conflict(
        f"{name} was lowered by {was.in_words}, and now has no lowering; {restore}. To do without "
        f"one on purpose, 'remove' the builtin in an overlay, or {say}",
        table.location(name),
    )
