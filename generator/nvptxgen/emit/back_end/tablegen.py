"""Lays out definitions and their loops as TableGen."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from nvptxgen.emit.back_end.loops import (
    FIXED,
    HOLE,
    NAME,
    STRING,
    Folding,
    Setting,
    Statement,
    Term,
)
from nvptxgen.emit.cxx.layout import filled

WIDTH = 100
"""The line width.

Lines of over 80 columns are common in the back end's own TableGen files.
"""
INDENT = "  "
BREAK = "\t"
"""Stands for a space at which a line may end."""
INNER_BREAK = "\v"
"""A space inside a list or a dag, where a line ends only if the whole is too long for a line."""
_BREAK_IN_TERM = "\f"
_LONGEST_STRING = 80
_VARIABLES = {"ValueType": "vt", "RegisterClass": "rc"}
"""The classes whose `!cast` a loop body stores in a `defvar`, and the name of that variable."""

Writer = Callable[[list[list[str]], Sequence[Setting], str], list[str]]
"""Returns a definition's lines, given its terms, the settings not in a `let`, and the margin."""


def listed(items: Sequence[str]) -> str:
    return f",{BREAK}".join(items)


def wrapped(first_margin: str, text: str, margin: str) -> list[str]:
    """Wrap text at its break characters.

    The first line starts with `first_margin`, and the others with `margin`.
    """
    lines = [first_margin]
    _fill(lines, text, margin, (BREAK, INNER_BREAK, _BREAK_IN_TERM))
    return lines


def _fill(lines: list[str], text: str, margin: str, breaks: Sequence[str]) -> None:
    """Adds text to the last line. A phrase that does not fit there starts the next one."""
    for index, phrase in enumerate(text.split(breaks[0])):
        whole = _unbroken(phrase)
        if index and len(f"{lines[-1]} {whole}") <= WIDTH:
            lines[-1] += " "
        elif index:
            lines.append(margin)
        if len(lines[-1] + whole) <= WIDTH or len(breaks) == 1:
            lines[-1] += whole
        else:
            starts_its_line = lines[-1] == margin
            _fill(lines, phrase, margin + INDENT if starts_its_line else margin, breaks[1:])


def _unbroken(text: str) -> str:
    return re.sub(r"\s", " ", text.replace(f'"{_BREAK_IN_TERM}"', ""))


def string(text: str) -> str:
    """A string literal, split if it is long.

    TableGen concatenates adjacent literals.
    """
    pieces = filled(re.findall(r"[^ .]*[ .]?", text), _LONGEST_STRING)
    return _BREAK_IN_TERM.join(f'"{piece}"' for piece in pieces)


def value_of(setting: Setting) -> str:
    return setting.value if isinstance(setting.value, str) else f"[{listed(setting.value)}]"


@dataclass(frozen=True)
class Printer:
    folding: Folding
    write: Writer

    def text(self) -> str:
        groups: dict[tuple[Setting, ...], list[Statement]] = {}
        for statement in self.folding.statements:
            groups.setdefault(statement.definition.settings, []).append(statement)
        paragraphs = [self._under_let(settings, group) for settings, group in groups.items()]
        return "".join(f"{line}\n" for line in _parted(paragraphs))

    def _under_let(self, settings: Sequence[Setting], group: Sequence[Statement]) -> list[str]:
        if len(group) == 1 or not settings:
            return self._block(group, "", {})
        bare = [each._replace(definition=each.definition._replace(settings=())) for each in group]
        fields = listed([f"{each.name} = {value_of(each)}" for each in settings])
        opening = wrapped("", f"let {fields} in {{", 2 * INDENT)
        return [*opening, *self._block(bare, INDENT, {}), "}"]

    def _block(
        self, statements: Sequence[Statement], margin: str, outer: Mapping[str, str]
    ) -> list[str]:
        """The lines of some statements. Those that have a loop in common share one `foreach`.

        `outer` holds the `defvar`s of the enclosing blocks, keyed by their `!cast`.
        """
        plain = [each for each in statements if not each.loops]
        variables = self._variables(plain, outer)
        own = (cast for cast in variables if cast not in outer)
        paragraphs = [[f"{margin}defvar {variables[cast]} = {cast};" for cast in own]]
        for each in plain:
            terms = [[self._term(t, variables) for t in terms] for terms in each.definition.lists]
            paragraphs.append(self.write(terms, each.definition.settings, margin))
        paragraphs[:2] = [[line for lines in paragraphs[:2] for line in lines]]
        looped = [each for each in statements if each.loops]
        while looped:
            uses = Counter(loop for each in looped for loop in each.loops)
            loop = max(looped[0].loops, key=uses.__getitem__)
            inside = [
                each._replace(loops=tuple(other for other in each.loops if other != loop))
                for each in looped
                if loop in each.loops
            ]
            looped = [each for each in looped if loop not in each.loops]
            values = listed([f'"{value}"' for value in loop.values])
            body = self._block(inside, margin + INDENT, variables)
            is_one = sum(line[len(margin + INDENT) :][:1].isalpha() for line in body) == 1
            is_one = is_one and not body[-1].endswith("}")
            opening = f"foreach {loop.variable} = [{values}] in{'' if is_one else ' {'}"
            lines = [*wrapped(margin, opening, margin + " " * (opening.index("[") + 1)), *body]
            paragraphs.append(lines if is_one else [*lines, f"{margin}}}"])
        return _parted(paragraphs)

    def _variables(
        self, statements: Sequence[Statement], outer: Mapping[str, str]
    ) -> dict[str, str]:
        """The name of a `defvar` for each type or register class that depends on a loop variable.

        The keys are the `!cast` expressions.
        """
        variables = dict(outer)
        for term in (t for each in statements for terms in each.definition.lists for t in terms):
            if (stem := _VARIABLES.get(term.kind)) and HOLE.search(term.text):
                earlier = sum(name.startswith(stem) for name in variables.values())
                variables.setdefault(_unbroken(self._cast(term)), f"{stem}{earlier or ''}")
        return variables

    def _term(self, term: Term, variables: dict[str, str]) -> str:
        if term.kind == STRING:
            text = self._pasted(term.text, string)
        elif term.kind == FIXED or not HOLE.search(term.text):
            text = term.text
        elif term.kind == NAME:
            text = self._pasted(term.text, _piece_of_name)
        else:
            cast = self._cast(term)
            text = variables.get(_unbroken(cast), cast)
        return text + term.suffix

    def _cast(self, term: Term) -> str:
        return f"!cast<{term.kind}>({self._pasted(term.text, string)})"

    def _pasted(self, text: str, spell: Callable[[str], str]) -> str:
        return f" #{_BREAK_IN_TERM}".join(self._operands(text, spell)) or '""'

    def _operands(self, text: str, spell: Callable[[str], str]) -> Iterator[str]:
        """The operands of TableGen's paste operator that build a text with holes.

        Adjacent holes with the same spelling share one `!subst` or `!toupper`.
        """
        pieces = filter(None, HOLE.split(text))
        for are_holes, run in groupby(pieces, lambda piece: bool(HOLE.fullmatch(piece))):
            if not are_holes:
                yield from map(spell, run)
                continue
            for spelling, holes in groupby(map(self.folding.hole, run), lambda h: h.spelling):
                yield spelling.in_tablegen(" # ".join(hole.variable for hole in holes))


def _piece_of_name(text: str) -> str:
    """Part of a record's name, quoted if it could be read as a number, keyword or loop variable."""
    is_safe = text.startswith(("_", "int_", "INT_"))
    return text if is_safe else f'"{text}"'


def _parted(paragraphs: Sequence[Sequence[str]]) -> list[str]:
    lines = [line for paragraph in paragraphs if paragraph for line in ("", *paragraph)]
    return lines[1:]
