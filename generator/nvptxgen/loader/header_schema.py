"""The shape of the files in `spec/headers/`. See docs/headers.md."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple, TypeVar

from nvptxgen.files import display_path, read_bytes
from nvptxgen.loader import format1
from nvptxgen.loader.decode import Record, decode_record
from nvptxgen.loader.instances import MAX_PRODUCT
from nvptxgen.loader.nodes import ABSENT, MAX_FILE_BYTES, Node, Text, parse_yaml, read_yaml
from nvptxgen.loader.schema import Document, Words
from nvptxgen.loader.vocabulary import Axes, Vocabulary
from nvptxgen.model.errors import Location, UserError

FOLDER = "headers"
FORMS = ("calls", "ptx", "cast", "split", "space")
"""The keys that give a header function its body. A function takes exactly one of them."""
TYPE_AXIS = "type"


class HeaderFile(Record):
    format: Text
    words: dict[Text, dict[Text, Text]] | None = None


Lists = dict[Text, Words]
"""Axes, each with its values."""


class Functions(Record):
    match: Words | None = None
    unless: Words | None = None
    files: Words | None = None


class LeftOut(Functions):
    why: Text


class Argument(Functions):
    name: Words
    values: Words
    constant: Text | None = None


class KernelAttribute(Record):
    name: Text
    arguments: Words | None = None
    parameters: Words | None = None
    """For an attribute of a parameter, the parameter types to try the attribute on."""


class Allowed(Functions):
    cause: Words
    instead_of: Text | None = None
    """A glob on what nvcc gives."""
    why: Text
    link: Text | None = None


class AuditFile(HeaderFile):
    left_out: list[LeftOut]
    any_type: Text
    inexact: list[Functions]
    arguments: list[Argument]
    allowed: list[Allowed]
    included: Words | None = None
    float_classes: dict[Text, Text] | None = None
    kernel_attributes: list[KernelAttribute] | None = None


class FunctionMeaning(Record):
    name: Text
    each: Lists | None = None
    variants: list[Lists] | None = None
    returns: Text | None = None
    args: dict[Text, Text] | None = None
    means: Text


class PortableFile(HeaderFile):
    header: Text
    public: Functions
    arguments: list[Argument]
    functions: list[FunctionMeaning]


class FunctionSettings(Record):
    """What an entry or one of its rows can say about a function of the generated header."""

    returns: Text | None = None
    args: dict[Text, Text] | None = None
    default_args: dict[Text, Text] | None = None
    calls: Words | None = None
    ptx: Text | None = None
    cast: Text | None = None
    split: Text | None = None
    space: Text | None = None
    operands: Words | None = None
    effects: Text | None = None
    predicate: Text | None = None
    needs: Text | None = None
    cuda: Text | None = None
    until_cuda: Text | None = None
    extern_c: Text | None = None
    preferred: Text | None = None
    in_stock_from: Text | None = None
    interposes: Text | None = None
    serves: Words | None = None
    means: Words | None = None


class FunctionRow(FunctionSettings):
    other_keys: Lists


class FunctionEntry(FunctionSettings):
    name: Text
    each: Lists | None = None
    variants: list[FunctionRow] | None = None


class Section(Record):
    title: Text
    about: Text | None = None
    defaults: FunctionSettings | None = None
    functions: list[FunctionEntry]
    then_includes: Text | None = None


class IntrinsicsFile(HeaderFile):
    first_release: Text
    stock: Words
    replaces: Words
    aliases: dict[Text, Text]
    in_template: Words
    sections: list[Section]


F = TypeVar("F", bound=HeaderFile)


def read_header_file(path: Path, shape: type[F]) -> F:
    return _decoded(read_yaml(path), shape)


def read_intrinsics_file(spec: Path) -> IntrinsicsFile | None:
    """Reads `headers/intrinsics.yaml`, returning the same object while the file is unchanged."""
    if not (path := spec / FOLDER / "intrinsics.yaml").is_file():
        return None
    return _intrinsics_file(read_bytes(path, MAX_FILE_BYTES), display_path(path))


@lru_cache(maxsize=8)
def _intrinsics_file(data: bytes, name: str) -> IntrinsicsFile:
    return _decoded(parse_yaml(data, name), IntrinsicsFile)


def _decoded(node: Node, shape: type[F]) -> F:
    format1.update_header_file(node)
    return decode_record(node, shape)


def vocabulary_of(file: HeaderFile, spec: Sequence[Document]) -> Vocabulary:
    """The spec's types and words, and then the file's own words."""
    own = Document()
    own.words = file.words
    return Vocabulary([*spec, own])


def combinations(
    each: Lists | None, rows: Sequence[Lists], vocabulary: Vocabulary, at: Location
) -> Iterator[tuple[int, Axes]]:
    """The product of `each` with every row in turn, with the index of that row.

    An axis that a row leaves out is absent in that row. An axis's value may be a pattern that uses
    earlier axes.
    """
    each, rows = each or {}, rows or [{}]
    if _size(each) * sum(map(_size, rows)) > MAX_PRODUCT:
        raise UserError(f"the entry is over the limit of {MAX_PRODUCT} functions", at)
    absent = {str(axis): ABSENT for row in rows for axis in row}
    for outer in product(*each.values()):
        for index, row in enumerate(rows):
            for inner in product(*row.values()):
                axes = dict(absent)
                for axis, value in zip((*each, *row), (*outer, *inner), strict=True):
                    axes[axis] = vocabulary.expand(value, axes) or ABSENT
                yield index, axes


class Expansion(NamedTuple):
    """One overload of an entry: a value for each axis, and the settings that hold for it."""

    row: int
    axes: Axes
    layers: list[FunctionSettings]
    """The section's defaults, the entry and the row, which are merged to give `settings`."""
    settings: FunctionSettings


def expansions(
    section: Section, entry: FunctionEntry, vocabulary: Vocabulary
) -> Iterator[Expansion]:
    rows = entry.variants or []
    axes_of_rows = [row.other_keys for row in rows]
    for index, axes in combinations(entry.each, axes_of_rows, vocabulary, entry.at):
        settings = FunctionSettings()
        layers = list(filter(None, (section.defaults, entry, *rows[index : index + 1])))
        for layer in layers:
            if any(form in vars(layer) for form in FORMS):
                vars(settings).update(dict.fromkeys(FORMS))
            vars(settings).update(vars(layer))
        yield Expansion(index, axes, layers, settings)


def _size(axes: Lists) -> int:
    return math.prod(map(len, axes.values()))
