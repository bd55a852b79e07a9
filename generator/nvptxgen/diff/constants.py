"""Describes changes to a builtin's legal constant arguments, and to Sema's checks of them."""

from collections.abc import Iterable, Iterator

from nvptxgen.diff.difference import Change
from nvptxgen.diff.pairs import Pair
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.constants import Immediate, describe_values
from nvptxgen.model.entry import Entry
from nvptxgen.model.release import Release
from nvptxgen.model.requirements import Constants, Given
from nvptxgen.model.value_gates import value_gate_of, value_gates


def value_changes(pair: Pair) -> Iterator[Change]:
    old, new = pair.old.immediates, pair.new.immediates
    if len(old) != len(new):
        texts = ["; ".join(map(_in_words, side)) or "none" for side in (old, new)]
        cause = "Other arguments are constants"
        yield Change("constants", cause, texts[0], texts[1], breaking=len(new) > len(old))
        return
    for param, before, after in zip(pair.new.constants, old, new, strict=True):
        if _in_words(before) == _in_words(after):
            continue
        if is_narrower := not _takes_all_of(after, before):
            cause = "A constant loses values"
        elif not _takes_all_of(before, after):
            cause = "A constant gains values"
        else:
            cause = "A constant's values are described differently"
        texts = [f"{param.name}: {_in_words(each)}" for each in (before, after)]
        yield Change("constants", cause, texts[0], texts[1], breaking=is_narrower)


def combination_changes(pair: Pair) -> Iterator[Change]:
    """Changes in the legal combinations of constants, among the values that both sides have."""
    old, new = pair.old.immediates, pair.new.immediates
    if len(old) != len(new):
        return
    shared = [set(a.samples) & set(b.samples) for a, b in zip(old, new, strict=True)]

    def combinations(entry: Entry) -> set[Constants]:
        legal = (variant.constants for variant in entry.variants)
        return {each for each in legal if all(map(set.__contains__, shared, each))}

    before, after = combinations(pair.old), combinations(pair.new)
    if before != after:
        cause = f"{'Fewer' if before - after else 'More'} choices of constants are legal"
        texts = [", ".join(str(list(each)) for each in sorted(side)) for side in (before, after)]
        yield Change("constants", cause, texts[0], texts[1], breaking=bool(before - after))


def sema_changes(pair: Pair, old: Builtin, new: Builtin) -> Iterator[Change]:
    """How Sema's checks differ. `old` and `new` are the pair's entries, typed as builtins."""
    if not (old.immediates or new.immediates):
        return
    before = _checks(pair, old, pair.releases.old)
    after = _checks(pair, new, pair.releases.new)
    if before != after:
        is_stricter = _refuses_a_value(old, new) or _refuses_a_target(pair, old, new)
        yield Change(
            "sema",
            "Sema refuses more" if is_stricter else "Sema checks differently, and refuses no more",
            "; ".join(check for check in before if check not in after) or "no such check",
            "; ".join(check for check in after if check not in before) or "no such check",
            breaking=is_stricter,
        )


def _in_words(immediate: Immediate) -> str:
    if immediate.is_open:
        return "any"
    named = zip(immediate.values, immediate.choices, strict=False)
    text = ", ".join(f"{value} = {name.replace('~', 'none')}" for value, name in named)
    text = text or describe_values(immediate.values)
    if immediate.is_boolean:
        text += ", and any other counts as 1"
    if immediate.selects:
        text += " (it selects the intrinsic)"
    return text


def _takes_all_of(wide: Immediate, narrow: Immediate) -> bool:
    if wide.is_open or wide.is_boolean:
        return True
    if narrow.is_open or narrow.is_boolean:
        return False
    values: Iterable[int] = narrow.values
    if isinstance(narrow.values, range) and isinstance(wide.values, range):
        values = (*narrow.values[:2], narrow.values[-1])  # Sample the range, since it may be long.
    return all(value in wide.values for value in values)


def _checks(pair: Pair, builtin: Builtin, release: Release) -> list[str]:
    names = [param.name for param in builtin.constants]
    if builtin is pair.old:
        names = list(map(pair.renamed, names))

    def values(given: Given) -> str:
        return " and ".join(f"{names[position]} = {value}" for position, value in given)

    checks = []
    for demand in builtin.requirements:
        condition = f" if {values(demand.given)}" if demand.given else ""
        checks.append(f"{names[demand.position]} must be {demand.words}{condition}")
    for each in value_gates(builtin, release):
        gate = pair.releases.describe(pair.releases.shared(each.gate))
        checks.append(f"{values(each.given)} needs {gate}")
    return checks


def _refuses_a_value(old: Builtin, new: Builtin) -> bool:
    if len(old.immediates) != len(new.immediates):
        return bool(new.requirements)
    tried = [variant.constants for variant in old.variants]
    tried += new.illegal_constants()
    return bool(_accepted(old, tried) - _accepted(new, tried))


def _accepted(builtin: Builtin, tried: Iterable[Constants]) -> set[Constants]:
    demands = builtin.requirements
    return {
        constants
        for constants in tried
        if all(
            constants[demand.position] in demand.legal
            for demand in demands
            if all(constants[position] == value for position, value in demand.given)
        )
    }


def _refuses_a_target(pair: Pair, old: Builtin, new: Builtin) -> bool:
    releases = pair.releases
    for was, now in pair.variants:
        before = value_gate_of(old, was.constants, releases.old)
        after = value_gate_of(new, now.constants, releases.new)
        allowed = pair.accepted & releases.shared(before.gate) if before else pair.accepted
        if after and allowed - releases.shared(after.gate):
            return True
    return False
