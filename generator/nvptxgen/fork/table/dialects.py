"""Small edits to a hand-written BuiltinsNVPTX.def or .td.

The table has two dialects: preprocessor macros up to LLVM 19, and TableGen from 20. In both, a gate
such as `SM_80` means "this version and all later ones", and is defined by naming the next newer
version. Those definitions are the *links* of a *chain*, and a new version is one more link. Tables
after LLVM 22 make the links from a list of numbers instead.

A `Dialect` finds links and entries by regular expressions, which a fork's macros can defeat. That
is safe because `editing.py` reads every edit back through the real preprocessor or TableGen.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from nvptxgen.emit.table import builtins as table
from nvptxgen.emit.table.gate_names import Chains, Link, NamedGate
from nvptxgen.fork.cxx.macros import DIRECTIVE
from nvptxgen.fork.placement import before_last_paragraph
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.chains import alike, in_order, is_plain
from nvptxgen.model.errors import Location
from nvptxgen.model.targets import Version, parse_version

_VERSION_WORD = re.compile(r"\b(?:SM_[0-9]+[af]?|PTX[0-9]+|sm_[0-9]+[af]?|ptx[0-9]+)\b")
_DEFINITION_OF_GATE_OR_CLASS = re.compile(
    r"\bclass\s+NVPTXBuiltin|\bdef\s+(?:SM|PTX)|#\s*(?:define|undef)\s+(?:SM|PTX|AND)"
)
Span = tuple[int, int]


class Dialect(ABC):
    def __init__(self, source: Source) -> None:
        self.source = source

    @staticmethod
    def of(source: Source) -> "Dialect":
        return TableGen(source) if source.path.suffix == ".td" else Macros(source)

    @abstractmethod
    def links(self) -> dict[Version, Span]:
        """Where each `SM_80` or `PTX70` is defined."""

    @abstractmethod
    def entries(self) -> dict[str, list[int]]:
        """The offsets at which each builtin is defined by an entry of its own."""

    @abstractmethod
    def entry_end(self, start: int) -> int: ...

    @abstractmethod
    def entry(self, builtin: Builtin, chains: Chains) -> str: ...

    @abstractmethod
    def rewritten(self, old: str, row: TableRow, builtin: Builtin, chains: Chains) -> str:
        """The text `old`, which defines `row`, with the fewest changes that define `builtin`."""

    @abstractmethod
    def end_of_entries(self) -> int: ...

    @abstractmethod
    def probe(self, builtin: str, gate: str) -> str:
        """A trial entry that uses one named gate, to see what that gate expands to."""

    @abstractmethod
    def _link_text(self, link: Link, named: Sequence[Version]) -> str: ...

    @abstractmethod
    def _gate_text(self, gate: NamedGate) -> str: ...

    @abstractmethod
    def _definition(self, name: str) -> Span | None:
        """Where a named gate is defined. This is for gates other than the links of a chain."""

    def _declare(self, name: str, beside: str) -> None:  # noqa: B027
        """Adds what a new gate needs besides its definition, such as `#pragma push_macro`."""

    def _ends_of_chains(self) -> list[int]:
        return [end for _, end in self.links().values()]

    def end_of_definitions(self) -> int:
        """An offset in or after the last class or gate that an entry may use."""
        code = self.source.code[: self.end_of_entries()]
        definitions = [found.end() for found in _DEFINITION_OF_GATE_OR_CLASS.finditer(code)]
        return max([*self._ends_of_chains(), *definitions], default=0)

    def place_of_region(self) -> int:
        return before_last_paragraph(self.source, self.end_of_definitions(), self.end_of_entries())

    def names(self, chains: Chains) -> Chains:
        """The model's chains, adjusted to the names of versions that this table defines."""
        return chains.for_tree(self.links(), is_list_driven=False)

    def define(self, chains: Chains, builtins: Iterable[Builtin]) -> Chains:
        """Defines each gate that `builtins` use and the table lacks. Returns the updated chains."""
        builtins = list(builtins)
        for gate in self.names(chains).named_gates(builtins):
            if gate.pieces and not gate.meaning:
                self._extend_chain(chains, parse_version(gate.name))
        chains = self.names(chains)
        for gate in reversed(chains.named_gates(builtins)):
            if gate.meaning:
                self._define_gate(gate)
        return chains

    def defined_otherwise(self, chains: Chains, builtins: Iterable[Builtin]) -> set[str]:
        """The names of the gates that `builtins` use, and that the table defines differently."""
        gates = (gate for gate in self.names(chains).named_gates(builtins) if gate.meaning)
        return {gate.name for gate in gates if self._other_definition(gate)}

    def _other_definition(self, gate: NamedGate) -> Span | None:
        span = self._definition(gate.name)
        if span and self.source.code[span[0] : span[1]].split() != self._gate_text(gate).split():
            return span
        return None

    def _extend_chain(self, chains: Chains, version: Version) -> None:
        if version not in self.names(chains).undefined:
            return
        link = next(link for link in chains.links if link.version == version)
        for newer in link.newer:
            self._extend_chain(chains, newer)
        links = self.links()
        if not (neighbours := link.newer or alike(version, links)):
            cause = f"define {version.macro} in this table; it has no name like that"
            raise Conflict(cause, self.source.location(0))
        beside = max(neighbours, key=links.__getitem__)
        offset = self.source.line_end(links[beside][1])
        self.source.replace(offset, offset, f"{self._link_text(link, [*links])}\n")
        self._declare(version.macro, beside.macro)

    def _define_gate(self, gate: NamedGate) -> None:
        source, text = self.source, self._gate_text(gate)
        if self._definition(gate.name):
            if span := self._other_definition(gate):
                source.replace_code(*span, text)
        elif ends := self._ends_of_chains():
            offset = source.line_end(max(ends))
            source.replace(offset, offset, f"\n{table.gate_comment(gate)}\n{text}\n")
            self._declare(gate.name, "AND")
        else:
            raise Conflict(f"define this gate beside the others:\n{text}", source.location(0))

    def add_version(self, version: Version) -> None:
        """Links a version into the chain, after the nearest older one that has no suffix."""
        links = self.links()
        before = [v for v in alike(version, links) if v < version and is_plain(v)]
        if not before:
            cause = (
                f"add {version} to the lists of versions in this table; none is named like SM_80"
            )
            raise Conflict(cause, self.source.location(0))
        start, end = links[before[-1]]
        words = _VERSION_WORD.findall(self.source.code[start:end])
        newer = [v for v in in_order(set(map(parse_version, words))) if v != before[-1]]
        moved = tuple(v for v in newer if v > version and is_plain(version))
        kept = tuple(in_order({*newer, version} - set(moved)))
        named = [*links, version]
        self.source.replace_code(start, end, self._link_text(Link(before[-1], kept), named))
        if version not in links:
            line = self.source.line_start(start)
            self.source.replace(line, line, self._link_text(Link(version, moved), named) + "\n")
            self._declare(version.macro, before[-1].macro)


class Macros(Dialect):
    _DEFINE = r"(?m)#[ \t]*define[ \t]+({})\b(?:.*\\\r?\n)*.*\S"
    _ENTRY = re.compile(r"\b(?:TARGET_)?BUILTIN\s*\(\s*(\w+)\s*,")
    _PARTS = re.compile(
        r'(\w+)(\s*\(\s*\w+\s*,\s*)("[^"]*")(\s*,\s*)("[^"]*")(\s*,\s*)?(.*)\)', re.DOTALL
    )

    def links(self) -> dict[Version, Span]:
        found = re.finditer(self._DEFINE.format("SM_[0-9]+[af]?|PTX[0-9]+"), self.source.code)
        return {parse_version(match[1]): match.span() for match in found}

    def entries(self) -> dict[str, list[int]]:
        code = DIRECTIVE.sub(lambda match: " " * len(match[0]), self.source.code)
        found: dict[str, list[int]] = {}
        for match in self._ENTRY.finditer(code):
            found.setdefault(match[1], []).append(match.start())
        return found

    def entry_end(self, start: int) -> int:
        return self.source.closing(self.source.code.index("(", start))

    def entry(self, builtin: Builtin, chains: Chains) -> str:
        return table.def_entry(builtin, chains)

    def rewritten(self, old: str, row: TableRow, builtin: Builtin, chains: Chains) -> str:
        new = self.entry(builtin, chains)
        theirs, ours = self._PARTS.fullmatch(old), self._PARTS.fullmatch(new)
        if not (theirs and ours):
            return new
        same_gate = row.features == builtin.row.features
        macro, comma, gate = (theirs if same_gate else ours).group(1, 6, 7)
        gate = f"{theirs[6] or comma}{gate}" if gate.strip() else ""
        return f"{macro}{theirs[2]}{ours[3]}{theirs[4]}{ours[5]}{gate})"

    def probe(self, builtin: str, gate: str) -> str:
        return f'TARGET_BUILTIN({builtin}, "v", "", {gate})'

    def end_of_entries(self) -> int:
        ends = list(re.finditer(r"(?m)^[ \t]*#[ \t]*undef[ \t]+BUILTIN\b", self.source.code))
        return ends[-1].start() if ends else len(self.source.text)

    def _link_text(self, link: Link, named: Sequence[Version]) -> str:
        return table.def_link(link, named)

    def _gate_text(self, gate: NamedGate) -> str:
        return table.def_gate(gate)

    def _definition(self, name: str) -> Span | None:
        match = re.search(self._DEFINE.format(name), self.source.code)
        return match.span() if match else None

    def _declare(self, name: str, beside: str) -> None:
        source = self.source
        for pragma in ("push_macro", "pop_macro"):
            match = re.search(rf'#pragma {pragma}\("{beside}"\)', source.code)
            if match and (definition := self._definition(name)):
                # A push must come before the new definition.
                limit = definition[0] if pragma == "push_macro" else match.start()
                line = source.line_start(min(match.start(), limit))
                source.replace(line, line, f'#pragma {pragma}("{name}")\n')


class TableGen(Dialect):
    _ONE_LET = r'let\s+\w+\s*=\s*(?:(?:"[^"]*"\s*)+|\[[^\]]*\])\s*in\s+'
    _LET = f"(?:{_ONE_LET})*"
    _LINK = re.compile(rf"{_LET}\bdef\s+(SM_[0-9]+[af]?|PTX[0-9]+)\s*:[^;{{]*;")
    _ENTRY = re.compile(rf"{_LET}\bdef\s+(\w+)\s*:(?=[^;{{]*;)")
    _LIST = r"\bdefm\s+{}\s*:\s*\w+\s*<\s*\[([0-9,\s]+)\]"

    def links(self) -> dict[Version, Span]:
        return {parse_version(m[1]): m.span() for m in self._LINK.finditer(self.source.code)}

    def entries(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for match in self._ENTRY.finditer(self.source.code):
            found.setdefault(match[1], []).append(match.start())
        return found

    def entry_end(self, start: int) -> int:
        return self.source.code.index(";", start) + 1

    def entry(self, builtin: Builtin, chains: Chains) -> str:
        attributes, entry = table.td_attributes(builtin), table.td_entry(builtin, chains)
        return f"let Attributes = [{attributes}] in {entry}" if attributes else entry

    def rewritten(self, old: str, row: TableRow, builtin: Builtin, chains: Chains) -> str:
        new = table.td_entry(builtin, chains)
        if row.type == builtin.row.type and (
            spelt := re.search(r'<\s*("[^"]*"(?:\s*"[^"]*")*)', old)
        ):
            new = new.replace(f'"{builtin.prototype.tablegen}"', spelt[1])
        if row.attributes != builtin.row.attributes or "Attributes" in old:
            new = f"let Attributes = [{table.td_attributes(builtin)}] in {new}"
        others = re.findall(rf"(?!let\s+(?:Attributes|Features)\b){self._ONE_LET}", old)
        return "".join(others) + new

    def probe(self, builtin: str, gate: str) -> str:
        return (
            f'def {builtin} : TargetBuiltin {{ let Spellings = ["{builtin}"]; '
            f'let Prototype = "void()"; let Features = {gate}.Features; }}'
        )

    def end_of_entries(self) -> int:
        return len(self.source.text)

    def _link_text(self, link: Link, named: Sequence[Version]) -> str:
        return table.td_link(link)

    def _gate_text(self, gate: NamedGate) -> str:
        return table.td_gate(gate)

    def _definition(self, name: str) -> Span | None:
        match = re.search(rf"\bdef\s+{name}\s*:[^;{{]*(;|{{[^}}]*}})", self.source.code)
        return match.span() if match else None

    def _ends_of_chains(self) -> list[int]:
        lists = re.finditer(self._LIST.format("(?:SM|PTX)") + "[^;]*;", self.source.code)
        return [*super()._ends_of_chains(), *(match.end() for match in lists)]

    def _number_list(self, version: Version) -> re.Match[str] | None:
        """The list of numbers from which a table after LLVM 22 defines its SM or PTX gates."""
        kind = version.macro.rstrip("_0123456789af")
        return re.search(self._LIST.format(kind), self.source.code)

    def names(self, chains: Chains) -> Chains:
        one_of_each_kind = {type(link.version): link.version for link in chains.links}
        lists = {kind: self._number_list(version) for kind, version in one_of_each_kind.items()}
        instantiated = [
            link.version
            for link in chains.links
            if (numbers := lists[type(link.version)])
            if str(link.version.number) in re.findall("[0-9]+", numbers[1])
        ]
        return chains.for_tree([*self.links(), *instantiated], is_list_driven=bool(instantiated))

    def _extend_chain(self, chains: Chains, version: Version) -> None:
        if not self._number_list(version):
            super()._extend_chain(chains, version)
            return
        for each in alike(version, self.names(chains).undefined):
            if each >= version:
                self.add_version(each)

    def add_version(self, version: Version) -> None:
        if not (listed := self._number_list(version)):
            super().add_version(version)
            return
        numbers = list(re.compile("[0-9]+").finditer(self.source.code, *listed.span(1)))
        if version.number in [int(number[0]) for number in numbers]:
            return
        descending = int(numbers[0][0]) >= int(numbers[-1][0])
        following = [n for n in numbers if (int(n[0]) < version.number) == descending]
        if following:
            offset, text = following[0].start(), f"{version.number}, "
        else:
            offset, text = numbers[-1].end(), f", {version.number}"
        self.source.replace(offset, offset, text)


def by_hand(
    dialect: Dialect, at: Location, name: str, wanted: Builtin | None, chains: Chains
) -> Conflict:
    """The error that asks the user to edit a builtin which a macro or a loop defines."""
    cause = f"{name} has no entry of its own that can be edited, since a macro or a loop makes it"
    if wanted is None:
        return Conflict(f"{cause}; remove it from there", at)
    return Conflict(f"{cause}; make it the same as: {dialect.entry(wanted, chains)}", at)
