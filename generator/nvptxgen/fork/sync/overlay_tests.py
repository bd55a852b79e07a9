"""The lit tests of what an overlay changes in a release's builtins, one for each rule and aspect.

An *aspect* is the part of a builtin that a rule changes, such as its gate or its lowering. `sync`
and `fix --patches` both take their tests from here, so the two give a test the same name.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nvptxgen.emit.tests.fixes import (
    CLANG_TESTS,
    OPT_TESTS,
    Aspect,
    Revised,
    fix_test,
    of_builtins,
    path_of_test,
)
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.loader.schema import GATE_KEYS, Document, Rule
from nvptxgen.loader.vocabulary import answer
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.chains import in_order
from nvptxgen.model.entry import Entry
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.release import Model

_ASPECTS = {
    Aspect.GATE: GATE_KEYS,
    Aspect.CONSTANTS: ("checked", "immediates", "only"),
    Aspect.ATTRIBUTES: ("attributes",),
    Aspect.LOWERING: ("lower", "intrinsic", "returns", "args"),
    Aspect.PROPERTIES: ("intrinsic_properties",),
}


class _Change(NamedTuple):
    aspect: Aspect
    topic: str
    why: str
    pairs: Sequence[Revised[Entry]]


def overlay_tests(overlay: Document, before: Model, after: Model) -> dict[str, str]:
    """The text of each of an overlay's tests, by its path in llvm-project."""
    tests = {}
    for aspect, topic, why, pairs in _changes(overlay, before, after):
        if text := fix_test(aspect, f"{why[:1].upper()}{why[1:]}.", pairs, after.release):
            tests[path_of_test(aspect, topic)] = text
    return tests


def synced_tests(
    tree: Tree, overlays: Sequence[Document], stock: Model, model: Model
) -> list[Source]:
    """The tests that the overlays ask for. A test that `sync` wrote is deleted with its rule."""
    wanted = {
        tree.path(name): text
        for overlay in overlays
        if answer(overlay.tests, default=False)
        for name, text in overlay_tests(overlay, stock, model).items()
        if tree.path(name.partition("/test/")[0] + "/include").is_dir()
    }
    patterns = (tree.path(pattern.format("*")) for pattern in (CLANG_TESTS, OPT_TESTS))
    present = [path for pattern in patterns for path in sorted(pattern.parent.glob(pattern.name))]
    # A test that came with a patch has no markers, and stays as it is.
    foreign = {path for path in present if "file" not in Source(path).regions()}
    paths = (path for path in dict.fromkeys([*wanted, *present]) if path not in foreign)
    return [Source.generated(path, wanted.get(path, "")) for path in paths]


def _changes(overlay: Document, before: Model, after: Model) -> Iterator[_Change]:
    was = {entry.name: entry for entry in before.near_entries}
    pairs = [Revised[Entry](was[new.name], new) for new in after.near_entries if new.name in was]
    ruled: set[str] = set()
    for rule in overlay.override or ():
        matched = [pair for pair in pairs if _matches(rule, pair.new)]
        for aspect, keys in _ASPECTS.items():
            if not any(key in vars(rule) for key in keys):
                continue
            if changed := [pair for pair in matched if _differs(aspect, pair, before, after)]:
                why = rule.why or f"an overlay changes the {aspect} of these"
                yield _Change(aspect, changed[0].new.name, why, changed)
            if aspect is Aspect.GATE:
                ruled.update(pair.new.name for pair in matched)
    listed = in_order(before.release.unlisted - after.release.unlisted)
    if overlay.targets and listed:
        versions = list(map(str, listed))
        opened = [
            Revised[Entry](old, new)
            for old, new in of_builtins(pairs)
            if old.row != new.row and new.name not in ruled
        ]
        why = f"the gates must admit {', '.join(versions)}"
        yield _Change(Aspect.VERSIONS, "_".join(versions), why, opened)
    globs = [item for item in overlay.remove or () if isinstance(item, str)]
    removed = [builtin for builtin in before.builtins if builtin.name in after.removed]
    gone = [
        Revised[Entry](b, b)
        for glob in globs
        for b in removed
        if glob_regex(glob).fullmatch(b.name)
    ]
    if gone:
        yield _Change(Aspect.REMOVAL, gone[0].old.name, "these builtins are gone", gone)


def _matches(rule: Rule, entry: Entry) -> bool:
    """Whether a rule's `match` names an entry.

    The rule's other conditions need no test, since the caller keeps only the entries that changed.
    """
    return not rule.match or any(glob_regex(glob).fullmatch(entry.name) for glob in rule.match)


def _differs(aspect: Aspect, pair: Revised[Entry], before: Model, after: Model) -> bool:
    old, new = pair
    if aspect is Aspect.PROPERTIES:
        return old.intrinsic_properties != new.intrinsic_properties
    if not (isinstance(old, Builtin) and isinstance(new, Builtin)):
        return False
    if not after.release.can_compile(new):
        return False
    if aspect is Aspect.GATE:
        targets = before.release.targets
        return old.accepted & targets != new.accepted.on(targets.grid) & targets
    if aspect is Aspect.CONSTANTS:
        return new.is_checked and (not old.is_checked or old.immediates != new.immediates)
    if aspect is Aspect.ATTRIBUTES:
        return old.attributes != new.attributes
    return new.is_lowerable and (new.is_overridden or old.prototype != new.prototype)
