"""The names that a spec defines, and the patterns and type expressions that use them.

A pattern such as `add_{type}` is text with placeholders for axes. `{axis.spelling}` gives another
spelling of the axis's value, as listed under `words` or `types`. A type expression such as `const
global <type>*` names a C type, and writes an axis in angle brackets.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from nvptxgen.loader.nodes import ABSENT, Text, located
from nvptxgen.loader.schema import Document
from nvptxgen.model.ctype import CType, Prototype
from nvptxgen.model.entry import Attribute
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.fragment import Encoding, Shape

Axes = Mapping[str, str]

MAX_EXPANSION = 2000

_PATTERN_PIECE = re.compile(r"\{\{|\}\}|([._]?)\{([^{}]*)\}|[{}]")
_VECTOR = re.compile(r"(vector|ext)\(([^()]+)\)")
_AXIS = re.compile(r"<([^<>?\s]+)(\??)>")
_CONDITION = re.compile(r"<([^<>\s]+)>(?: is( not)? (\S+))?")
_RAW = re.compile(r"raw\((\S+)\)")
_QUALIFIERS = {"const": "C", "volatile": "D"}
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,199}")


def integer(text: Text | str, low: int, high: int) -> int:
    if not re.fullmatch(r"-?[0-9]{1,20}", text) or not low <= int(text) <= high:
        at = text.at if isinstance(text, Text) else None
        raise UserError(f"{text!r} is not a whole number from {low} to {high}", at)
    return int(text)


def answer(word: Text | None, *, default: bool) -> bool:
    if word is not None and word not in ("yes", "no"):
        raise unknown("answer", word, ("yes", "no"), word.at)
    return default if word is None else word == "yes"


def identifier(text: Text) -> Text:
    if not IDENTIFIER.fullmatch(text):
        raise UserError(f"{text!r} is not a name: use letters, digits and _", text.at)
    return text


@lru_cache(maxsize=4096)
def pattern_pieces(pattern: str) -> tuple[tuple[str, str | None], ...]:
    """A pattern as (literal, None) and (separator, placeholder) pairs."""
    pieces: list[tuple[str, str | None]] = []
    position = 0
    for match in _PATTERN_PIECE.finditer(pattern):
        if len(match[0]) == 1:
            raise UserError(f"unmatched {match[0]!r} in {pattern!r}; double it for a literal one")
        pieces.append((pattern[position : match.start()], None))
        pieces.append((match[0][0], None) if match[2] is None else (match[1], match[2]))
        position = match.end()
    return tuple(piece for piece in (*pieces, (pattern[position:], None)) if piece != ("", None))


@lru_cache(maxsize=4096)
def _possible_axes(expression: str) -> tuple[str, ...]:
    """The words of a type expression that may name axes, and so belong in its cache key."""
    words = re.findall(r"[^\s*()<>?]+", expression)
    return tuple(word.partition(".")[0] for word in words)


class Vocabulary:
    """Types, address spaces, attributes and spellings. A later layer's word wins."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.spellings: dict[str, dict[str, Text]] = {}
        self.types: dict[str, CType] = {}
        self.spaces: dict[str, int] = {}
        self.attributes: dict[str, Attribute] = {}
        self.either_sign: Attribute | None = None
        """The attribute for builtins whose pointers may have either sign, if the spec names one."""
        for document in documents:
            for word, spellings in (document.words or {}).items():
                self.spellings.setdefault(word, {}).update(spellings.items())
            for name, facts in (document.types or {}).items():
                self.spellings.setdefault(identifier(name), {}).update(facts.items())
                with located(name.at):
                    self.types[name] = _declared_type(facts) or self._inherited_type(name)
            for name, number in (document.address_spaces or {}).items():
                self.spaces[name] = integer(number, 0, 2**24 - 1)
            for name, letter in (document.attribute_letters or {}).items():
                if not re.fullmatch(r"[A-Za-z]", letter):
                    raise UserError("an attribute is encoded as one letter", letter.at)
                self.attributes[name.lower()] = Attribute(identifier(name), letter)
            if document.either_sign:
                self.either_sign = self.attribute(document.either_sign)
        self._spelling_names = {name for word in self.spellings.values() for name in word}
        self._parsed_types: dict[tuple[str | None, ...], CType] = {}

    def _inherited_type(self, name: str) -> CType:
        """The type of an earlier layer, for a layer that only adds spellings to it."""
        if name not in self.types:
            raise UserError(f"the type {name!r} needs 'c' or 'code'")
        return self.types[name]

    @property
    def encodings(self) -> dict[str, Encoding]:
        words = {
            name: facts["encoding"] for name, facts in self.spellings.items() if "encoding" in facts
        }
        return {name: Encoding.parse(word) for name, word in words.items()}

    def spell(self, word: str, spelling: str) -> str:
        return self.spellings.get(word, {}).get(spelling, word)

    def lookup(self, placeholder: str, axes: Axes) -> str:
        """The value of `axis` or `axis.spelling`. A value with no such spelling is unchanged."""
        axis, _, spelling = placeholder.partition(".")
        if axis not in axes:
            raise unknown("placeholder", axis, axes)
        if not spelling:
            return axes[axis]
        if axis == "shape" and spelling in Shape._fields:
            return str(getattr(Shape.parse(axes[axis]), spelling))
        if spelling not in self._spelling_names:
            raise unknown("spelling", spelling, self._spelling_names)
        return self.spell(axes[axis], spelling)

    def expand(self, pattern: Text, axes: Axes) -> str:
        """Fills in a pattern's placeholders.

        A placeholder whose axis is absent is dropped, together with the `.` or `_` before it.
        """
        if "{" not in pattern and "}" not in pattern and len(pattern) <= MAX_EXPANSION:
            return str(pattern)
        text = ""
        with located(pattern.at):
            for literal, placeholder in pattern_pieces(pattern):
                if placeholder is None:
                    text += literal
                elif (value := self.lookup(placeholder, axes)) != ABSENT:
                    text += literal + value
                if len(text) > MAX_EXPANSION:
                    raise UserError(f"this is over the limit of {MAX_EXPANSION} characters")
        return text

    def is_present(self, pattern: Text, axes: Axes) -> bool:
        """Whether none of a pattern's placeholders is absent."""
        with located(pattern.at):
            placeholders = filter(None, (placeholder for _, placeholder in pattern_pieces(pattern)))
            return all(self.lookup(placeholder, axes) != ABSENT for placeholder in placeholders)

    def space(self, name: Text) -> int:
        if name not in self.spaces:
            raise unknown("address space", name, self.spaces, name.at)
        return self.spaces[name]

    def resolve(self, word: str, axes: Axes) -> str:
        """A word of a type expression, or the value of the axis if it is written `<axis>`."""
        if not (axis := _AXIS.fullmatch(word)):
            if word.partition(".")[0] in axes:
                raise UserError(f"{word!r} is an axis, which a type writes as <{word}>")
            return word
        name, may_be_a_word = axis.groups()
        if may_be_a_word and name.partition(".")[0] not in axes:
            return name
        return self.lookup(name, axes)

    def holds(self, condition: str, axes: Axes, axis_values: Mapping[str, Iterable[str]]) -> bool:
        """Whether the condition of an argument holds: `<axis>` or `<axis> is [not] WORD`.

        WORD must be a value that the axis has somewhere in its file, according to `axis_values`.
        """
        match = _CONDITION.fullmatch(condition)
        # A bare `<axis.spelling>` is refused: a value with no such spelling expands to itself, so
        # the condition would not test for the spelling.
        if not match or ("." in match[1] and not match[3]):
            axis = condition.strip("<>").partition(".")[0].partition(" ")[0]
            raise UserError(f"write this condition as 'if <{axis}>' or 'if <{axis}> is WORD'")
        placeholder, is_negated, word = match.groups()
        value = self.lookup(placeholder, axes)
        axis = placeholder.partition(".")[0]
        if word not in (None, ABSENT, value) and axis in axis_values:
            possible = {self.lookup(placeholder, {axis: each}) for each in axis_values[axis]}
            if word not in possible:
                raise unknown(f"value of <{placeholder}>,", word, sorted(possible))
        return (value == word) != bool(is_negated) if word else value != ABSENT

    def named_type(self, name: str, axes: Iterable[str] = ()) -> CType:
        """The type of this name. For a misspelt name, `axes` are suggested as well as types."""
        if name not in self.types:
            raise unknown("type", name, [*self.types, *(f"<{axis}>" for axis in axes)])
        return self.types[name]

    def ctype(self, expression: Text, axes: Axes) -> CType:
        """Read `[immediate] [const] [volatile] [SPACE] [vector(N)|ext(N)] TYPE [*]`."""
        key = (expression, *map(axes.get, _possible_axes(expression)))
        if key not in self._parsed_types:
            with located(expression.at):
                self._parsed_types[key] = self._read_type(expression, axes)
        return self._parsed_types[key]

    def _read_type(self, expression: str, axes: Axes) -> CType:
        if raw := _RAW.fullmatch(expression):
            return _one_type(raw[1])
        words = expression.replace("*", " * ").split()
        return self._parse_type(tuple(self._resolve_in_type(word, axes) for word in words), axes)

    def _resolve_in_type(self, word: str, axes: Axes) -> str:
        """As `resolve`, and also in the length of a vector, where an absent axis is 0."""
        if vector := _VECTOR.fullmatch(word):
            return f"{vector[1]}({self.resolve(vector[2], axes)})".replace(ABSENT, "0")
        return self.resolve(word, axes)

    def _parse_type(self, words: tuple[str, ...], axes: Iterable[str] = ()) -> CType:
        is_pointer = words[-1:] == ("*",)
        *modifiers, name = (words[:-1] if is_pointer else words) or ("",)
        ctype, space = self.named_type(name, axes), ""
        for word in modifiers:
            if word in _QUALIFIERS:
                ctype = ctype.suffixed(_QUALIFIERS[word])
            elif word == "immediate":
                ctype = ctype.constant()
            elif vector := _VECTOR.fullmatch(word):
                lanes = integer(vector[2], 0, 1024)
                ctype = replace(ctype, lanes=lanes, ext_vector=bool(lanes) and vector[1] == "ext")
            elif word in self.spaces and is_pointer:
                space = str(self.spaces[word] or "")
            elif word in self.spaces:
                raise UserError(f"the address space {word!r} needs a pointer")
            elif word != ABSENT:
                raise unknown("qualifier", word, [*_QUALIFIERS, "immediate", *self.spaces])
        return ctype.suffixed(f"*{space}") if is_pointer else ctype

    def expression(self, ctype: CType) -> str:
        """The type expression for a C type, which is the inverse of the method `ctype`."""
        bare = replace(ctype, code=ctype.code.removeprefix("I"), suffixes=())
        names = {declared: name for name, declared in reversed(self.types.items())}
        spaces = {number: name for name, number in self.spaces.items() if number}
        words = ["immediate"] if ctype.is_constant else []
        words += [word for word, letter in _QUALIFIERS.items() if letter in ctype.suffixes]
        if ctype.address_space in spaces:
            words.append(spaces[ctype.address_space])
        if bare not in names and bare.lanes:
            words.append(f"{'ext' if bare.ext_vector else 'vector'}({bare.lanes})")
            bare = CType(bare.code)
        if bare in names:
            words.append(names[bare])
            star = "*" if ctype.is_pointer else ""
            if self._parse_type((*words, *star)) == ctype:
                return " ".join(words) + star
        return f"raw({ctype.encoded})"

    def attribute(self, word: Text) -> Attribute:
        if word.lower() not in self.attributes:
            raise unknown("attribute", word, self.attributes, word.at)
        return self.attributes[word.lower()]


def settled(text: str, axes: Axes) -> str:
    """Resolves each `<word?>` to `<word>` if the entry has that axis, and otherwise to `word`."""

    def certain(axis: re.Match[str]) -> str:
        is_word = axis[2] and axis[1].partition(".")[0] not in axes
        return axis[1] if is_word else f"<{axis[1]}>"

    return _AXIS.sub(certain, text)


def _one_type(encoded: str) -> CType:
    prototype = Prototype.parse(encoded)
    if prototype.params or prototype.variadic:
        raise UserError(f"{encoded!r} is more than one type")
    return prototype.returns


def _declared_type(facts: Mapping[Text, Text]) -> CType | None:
    given = {str(key): value for key, value in facts.items()}
    if "code" in given:
        return _one_type(given["code"])
    if "c" not in given:
        return None
    with located(given["c"].at):
        lanes = integer(given["lanes"], 2, 1024) if "lanes" in given else 0
        return replace(CType.named(given["c"]), lanes=lanes)
