"""BuiltinsNVPTX.def and BuiltinsNVPTX.td."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from nvptxgen.emit.render import render
from nvptxgen.model.builtin import Builtin, TableGate
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model, Release, by_family
from nvptxgen.model.targets import Ptx, Sm, Version

DEF_PATH = "clang/include/clang/Basic/BuiltinsNVPTX.def"
TD_PATH = "clang/include/clang/Basic/BuiltinsNVPTX.td"


class Link(NamedTuple):
    """A name that stands for a version followed by the lists of some newer ones."""

    version: Version
    newer: tuple[Version, ...]


class Term(NamedTuple):
    version: Version
    is_name: bool
    """Whether it stands for the list of that name, rather than for the one version."""


@dataclass(frozen=True)
class Chains:
    """The `SM_80` and `PTX70` names of a table, newest first, and gates spelt with them."""

    sm: tuple[Link, ...]
    ptx: tuple[Link, ...]
    undefined: frozenset[Version] = frozenset()
    in_order: bool = True
    """Whether the names give their versions in ascending order. A tree's own may not."""

    @staticmethod
    def of(release: Release, builtins: Iterable[Builtin]) -> "Chains":
        """Each chain reaches back to the oldest version that any gate starts from."""
        boxes = {box for builtin in builtins for box in builtin.table_gate.boxes or ()}
        return Chains(
            _chain(release.listed.sms or (), [min(box.sms) for box in boxes if box.sms]),
            _chain(release.listed.ptxs or (), [box.ptxs[0] for box in boxes if box.ptxs]),
        )

    @property
    def links(self) -> tuple[Link, ...]:
        return self.sm + self.ptx

    def limited_to(self, defined: Iterable[Version]) -> "Chains":
        """For a hand-written table, which has only some of the names."""
        return replace(self, undefined=frozenset(self._lists) - frozenset(defined), in_order=False)

    @cached_property
    def _lists(self) -> dict[Version, frozenset[Version]]:
        lists: dict[Version, frozenset[Version]] = {}
        for link in self.links:
            lists[link.version] = frozenset([link.version]).union(*(lists[n] for n in link.newer))
        return lists

    def terms(self, versions: Sequence[Version]) -> list[Term]:
        """A list of versions, by name wherever a name stands for a part of it."""
        terms = []
        rest = sorted(versions)
        while rest:
            listed = self._lists.get(rest[0], frozenset())
            is_name = bool(listed) and listed <= set(rest) and rest[0] not in self.undefined
            terms.append(Term(rest[0], is_name))
            rest = [version for version in rest[1:] if not (is_name and version in listed)]
        return terms

    def sides(self, gate: TableGate) -> list[list[Term]] | None:
        """The SMs and the PTX versions of a gate, or None if it needs a literal string."""
        if gate.boxes is None or len(gate.boxes) != 1:
            return None
        if self.in_order and any(side and list(side) != sorted(side) for side in gate.boxes[0]):
            return None
        return [self.terms(side) for side in gate.boxes[0] if side]


def _chain(listed: Sequence[Version], starts: Sequence[Version]) -> tuple[Link, ...]:
    links: list[Link] = []
    newer: tuple[Version, ...] = ()
    oldest = min(starts, default=None)
    for version in reversed([v for v in listed if oldest and v >= oldest]):
        if isinstance(version, Sm) and version.suffix:
            links.append(Link(version, ()))
            newer = (version, *newer)
        else:
            links.append(Link(version, newer))
            newer = (version,)
    return tuple(links)


def def_entry(builtin: Builtin, chains: Chains) -> str:
    row = builtin.row
    if not row.features:
        return f'BUILTIN({row.name}, "{row.type}", "{row.attributes}")'
    gate = f'"{row.features}"'
    if sides := chains.sides(builtin.table_gate):
        lists = list(map(_def_list, sides))
        gate = lists[0] if len(lists) == 1 else f"AND({', '.join(lists)})"
    return f'TARGET_BUILTIN({row.name}, "{row.type}", "{row.attributes}", {gate})'


def def_link(link: Link, named: Container[Version] | None = None) -> str:
    """`named` are the versions that have a macro, if not all do."""
    newer = [Term(version, named is None or version in named) for version in link.newer]
    return f"#define {link.version.macro} {_def_list([Term(link.version, False), *newer])}"


def _def_list(terms: Sequence[Term]) -> str:
    pieces = (term.version.macro if term.is_name else f'"{term.version}"' for term in terms)
    return ' "|" '.join(pieces).replace('" "', "")


def td_entry(builtin: Builtin, chains: Chains) -> str:
    """A builtin's `def`, without its attributes."""
    if any(param.type.lanes and param.type.address_space for param in builtin.params):
        cause = f"TableGen cannot spell {builtin.name}'s pointer to a vector in an address space"
        raise UserError(cause, builtin.source)
    arguments = [f'"{builtin.prototype.tablegen}"']
    kinds = []
    sides = chains.sides(builtin.table_gate)
    if sides and not all(_td_can_spell(side) for side in sides):
        sides = None
    for first, *rest in ([term.version for term in side] for side in sides or ()):
        kinds.append("SM" if isinstance(first, Sm) else "PTX")
        arguments.append(_td_list(first, rest) if rest else first.macro)
    entry = f"def {builtin.name} : NVPTXBuiltin{'And'.join(kinds)}<{', '.join(arguments)}>;"
    if sides is None:
        return f'let Features = "{builtin.table_gate.features}" in {entry}'
    return entry


def _td_can_spell(terms: Sequence[Term]) -> bool:
    if len(terms) == 1:
        return terms[0].is_name
    is_sm = isinstance(terms[0].version, Sm)
    return all(term.is_name for term in terms[1:]) and (is_sm or len(terms) == 2)


def td_link(link: Link) -> str:
    version = link.version
    if link.newer:
        return f"def {version.macro} : {_td_list(version, link.newer)};"
    kind = "SM" if isinstance(version, Sm) else "PTX"
    return f'let Features = "{version}" in def {version.macro} : {kind}Features;'


def _td_list(first: Version, rest: Sequence[Version]) -> str:
    names = ", ".join(name.macro for name in rest)
    if isinstance(first, Ptx):
        return f'PTX<"{first.version}", {names}>'
    return f'SM<"{first.version}", [{names}]>'


def td_attributes(builtin: Builtin) -> str:
    return ", ".join(attribute.tablegen for attribute in builtin.attributes)


def table_files(model: Model, command: str) -> dict[str, str]:
    chains = Chains.of(model.release, model.builtins)
    families = [
        (model.family_titles.get(family, family), builtins)
        for family, builtins in by_family(model.builtins).items()
    ]
    files = {
        DEF_PATH: render(
            DEF_PATH,
            command=command,
            chains=chains,
            parentheses=model.release.style.parentheses,
            define=def_link,
            families=[(title, [def_entry(b, chains) for b in bs]) for title, bs in families],
        )
    }
    if model.release.style.tablegen:
        files[TD_PATH] = render(
            TD_PATH,
            command=command,
            chains=chains,
            define=td_link,
            families=[(title, _td_groups(builtins, chains)) for title, builtins in families],
        )
    return files


def _td_groups(builtins: Iterable[Builtin], chains: Chains) -> list[tuple[str, list[str]]]:
    return [
        (attributes, [td_entry(builtin, chains) for builtin in group])
        for attributes, group in groupby(builtins, td_attributes)
    ]
