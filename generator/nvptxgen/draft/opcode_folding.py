"""Folds the entries of opcodes that differ in a few words into one entry with axes.

The opcodes of a group are aligned word by word, so that each column holds the words at one
position. A column with more than one word, or with a gap, becomes an axis. If an argument's type
follows from an axis, the type is written in terms of that axis. Any other setting that differs
stays in the rows.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from nvptxgen.draft.folding import Folded, axis_name
from nvptxgen.draft.proposals import Proposal, carrier
from nvptxgen.emit.overlay import flow, scalar
from nvptxgen.loader.decode import record_keys
from nvptxgen.loader.nodes import ABSENT
from nvptxgen.loader.operation import address_spaces
from nvptxgen.loader.schema import ASM, Row
from nvptxgen.model.globs import products
from nvptxgen.ptx.opcode import SPACES, Opcode

PREFIX = "__nvvm_"
_FEW_WORDS = 4
_LONGEST_WHOLE_WORD = 23
_IN_NAME = "in-name"
_RETURNS = ""
# These are keywords in a type expression, so they cannot name an axis.
_TYPE_WORDS = (
    *("const", "volatile", "global", "shared", "local", "cluster", "tensor", "param"),
    *("pred", "shape", "in", "out", "of", "void", "x"),
)

Words = dict[str, dict[str, str]]
"""The section `words` of an overlay."""


class Named(NamedTuple):
    proposal: Proposal
    suffix: str
    """Text after the opcode's words in the builtin's name, to make the name unique."""


def in_name(word: str) -> str:
    """A word of an opcode, as spelt in a builtin's name.

    A long word loses the part before its first `::`.
    """
    if len(word) > _LONGEST_WHOLE_WORD and "::" in word:
        word = word.partition("::")[2]
    return re.sub(r":+", "_", word)


def builtin_name(opcode: Opcode, suffix: str = "") -> str:
    return PREFIX + "_".join(map(in_name, opcode.words)) + suffix


def _c_type(word: str) -> str:
    return carrier(word) if Opcode.of("mov", word).types else word


def _length(word: str) -> str:
    match = re.fullmatch(r"[vx]([0-9]+)|([0-9])d", word)
    return match[1] or match[2] if match else word


def _address_space(word: str) -> str:
    if word not in SPACES:
        return word
    return address_spaces(Opcode.of("ld", word), 0)[0]


# The ways to derive part of a type from an axis, keyed by the spelling's name in `words`.
_SPELLINGS: dict[str, Callable[[str], str]] = {
    "": str,
    "c-type": _c_type,
    "length": _length,
    "address-space": _address_space,
}


def fold(entries: Sequence[Named], words: Words) -> Iterator[tuple[Folded, tuple[str, ...]]]:
    """Each folded entry, with the guesses that were made about it.

    The spellings that the entries use are added to `words`.
    """
    for group in _groups(entries):
        yield _Group(group, words).folded(), group[0].proposal.guesses


def _are_near(first: Opcode, second: Opcode) -> bool:
    if first.mnemonic != second.mnemonic:
        return len(first.words) > 1 and first.words[1:] == second.words[1:]
    return len(set(first.words) ^ set(second.words)) <= _FEW_WORDS


def _groups(entries: Sequence[Named]) -> Iterator[list[Named]]:
    alike: dict[tuple[object, ...], list[list[Named]]] = {}
    for entry in entries:
        own = entry.proposal
        key = (
            entry.suffix,
            own.operands,
            bool(own.returns),
            *own.args,
            *own.constants,
            own.guesses,
        )
        groups = alike.setdefault(key, [])
        near = [g for g in groups if any(_are_near(own.opcode, e.proposal.opcode) for e in g)]
        for other in near[1:]:
            near[0] += other
            groups.remove(other)
        if near:
            near[0].append(entry)
        else:
            groups.append([entry])
    return (group for groups in alike.values() for group in groups)


def _kind(word: str) -> str:
    """A word's category.

    Words of one category may be values of the same axis.
    """
    if Opcode.of("mov", word).types:
        return "a type"
    if word in SPACES:
        return "a state space"
    return re.sub(r"::.*|[0-9]+", "", word) if re.search(r"::|[0-9]", word) else "a plain word"


def _fits(word: str, column: Mapping[int, str]) -> bool:
    stem = word.partition("::")[0]
    others = set(column.values())
    return any(_kind(word) == _kind(each) or stem == each.partition("::")[0] for each in others)


def _lined_up(opcodes: Sequence[Opcode]) -> list[tuple[str, ...]]:
    """The words of each opcode, padded with gaps so that corresponding words share a column."""
    columns: list[dict[int, str]] = []
    longest_first = sorted(enumerate(opcodes), key=lambda each: -len(each[1].words))
    for index, opcode in longest_first:
        words = opcode.words[1:]
        known = [next((w for w in words if w in each.values()), "") for each in columns]
        merged: list[dict[int, str]] = []
        for tag, start, end, first, last in SequenceMatcher(
            None, known, words, False
        ).get_opcodes():
            free = columns[start:end]
            for word in words[first:last]:
                fits = (n for n, each in enumerate(free) if tag == "equal" or _fits(word, each))
                if (place := next(fits, None)) is None:
                    merged.append({index: word})
                else:
                    free[place][index] = word
                    merged += free[: place + 1]
                    free = free[place + 1 :]
            merged += free
        columns = merged
    return [
        (opcode.mnemonic, *(each.get(index, ABSENT) for each in columns))
        for index, opcode in enumerate(opcodes)
    ]


class _Group:
    def __init__(self, entries: Sequence[Named], words: Words) -> None:
        self.proposals = [entry.proposal for entry in entries]
        self.suffix = entries[0].suffix
        self.words = words
        self.columns = list(zip(*_lined_up([p.opcode for p in self.proposals]), strict=True))
        self.axes: dict[str, tuple[str, ...]] = {}
        """Each axis, with its value for each proposal."""
        self.pieces = list(map(self._piece, self.columns))

    def _piece(self, column: tuple[str, ...]) -> tuple[str, str]:
        """A column's text in the opcode's pattern, and its text in the name's pattern."""
        if len(set(column)) == 1:
            return column[0], in_name(column[0])
        present = list(dict.fromkeys(word for word in column if word != ABSENT))
        taken = [*self.axes, *self.proposals[0].args, *record_keys(Row), *_TYPE_WORDS]
        axis = present[0]
        if len(present) > 1 or not axis.isalpha() or axis in taken:
            axis = axis_name(present, taken)
        self.axes[axis] = column
        return f"{{{axis}}}", f"{{{self._spelt(axis, _IN_NAME, in_name)}}}"

    def _spelt(self, axis: str, spelling: str, spell: Callable[[str], str]) -> str:
        changed = {word: spell(word) for word in self.axes[axis] if spell(word) != word}
        for word, spelt in changed.items():
            self.words.setdefault(word, {})[spelling] = spelt
        return f"{axis}.{spelling}" if changed else axis

    def _source_of(self, values: tuple[str, ...]) -> tuple[str, str] | None:
        """An axis and a spelling that give these values, one for each proposal."""
        for spelling, spell in _SPELLINGS.items():
            for axis, column in self.axes.items():
                if tuple(map(spell, column)) == values:
                    return axis, spelling
        return None

    def _with_axes(self, name: str, types: Sequence[str]) -> list[str]:
        """Each proposal's type expression, with axes in place of the parts that differ."""
        parts = [re.split(r"(\w+)", each) for each in types]
        has_vectors = any("vector" in each for each in parts)
        is_packed = any(each.endswith("x2") for each in types)
        if has_vectors and not is_packed and len(set(map(len, parts))) > 1:
            # Write a scalar as `vector(~) T`, so that it lines up with the vectors. That would be
            # wrong for a packed type such as f16x2, which is itself a vector.
            parts = [re.split(r"([\w~]+)", t if "vector" in t else f"vector(~) {t}") for t in types]
        if len(set(map(len, parts))) > 1:
            return list(types)
        text = ""
        for column in zip(*parts, strict=True):
            if len(set(column)) == 1:
                text += column[0]
            elif source := self._source_of(column):
                text += f"<{self._spelt(*source, _SPELLINGS[source[1]])}>"
            elif all(map(str.isdecimal, column)) and all(" of " in each for each in types):
                self.axes[axis := f"{name}_length"] = column
                text += f"<{axis}>"
            else:
                self.axes.pop(f"{name}_length", None)
                return list(types)
        return [text] * len(types)

    def _settings(self) -> list[dict[str, str]]:
        """The settings of each proposal, other than its name and its instruction."""
        types = [{_RETURNS: each.returns} | each.args for each in self.proposals]
        spelt = {name: self._with_axes(name, [each[name] for each in types]) for name in types[0]}
        found = []
        for index, proposal in enumerate(self.proposals):
            args = {name: spelt[name][index] for name in proposal.args}
            settings = {
                "returns": spelt[_RETURNS][index],
                "args": mapping_yaml(args),
                "immediates": mapping_yaml(proposal.immediates),
            }
            found.append({k: v for k, v in settings.items() if v} | proposal.measured)
        return found

    def folded(self) -> Folded:
        settings = self._settings()
        common = {k: v for k, v in settings[0].items() if all(s.get(k) == v for s in settings)}
        opcode, name = zip(*self.pieces, strict=True)
        operands = self.proposals[0].operands.replace("{", "{{").replace("}", "}}")
        head = {"name": PREFIX + "_".join(name) + self.suffix, "lower": f"{{as: {ASM}}}"}
        head |= {key: common.pop(key) for key in ("returns", "args", "immediates") if key in common}
        head |= {"ptx": scalar(f"{'.'.join(opcode)} {operands}".rstrip())} | common
        by_settings: dict[tuple[tuple[str, str], ...], list[tuple[str, ...]]] = {}
        for index, own in enumerate(settings):
            rest = tuple(item for item in own.items() if item[0] not in head)
            values = tuple(column[index] for column in self.axes.values())
            by_settings.setdefault(rest, []).append(values)
        rows = [
            {a: flow(list(v)) for a, v in zip(self.axes, row, strict=True) if v != (ABSENT,)}
            | dict(rest)
            for rest, members in by_settings.items()
            for row in products(members)
        ]
        return Folded(head, rows if self.axes else [])


def mapping_yaml(items: Mapping[str, str]) -> str:
    return flow(dict(items)) if items else ""
