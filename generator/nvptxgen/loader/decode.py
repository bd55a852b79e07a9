"""Checks YAML nodes against annotated record classes, and builds the records."""

from functools import cache
from keyword import iskeyword
from types import NoneType, UnionType
from typing import Any, ClassVar, TypeVar, cast, get_args, get_origin

from nvptxgen.loader.nodes import Mapping, Node, Sequence, Text
from nvptxgen.model.errors import Location, UserError, unknown

OTHER_KEYS = "other_keys"


class OtherKey(Text):
    """A key that goes to `other_keys`, even if the record has a field of its name."""


class Record:
    """Each annotation of a subclass is a key, required unless it has a default.

    Keys are spelt with hyphens. A field named `other_keys` takes all keys that have no field.
    """

    __slots__ = ("__dict__", "written")

    at: Location
    written: dict[str, Text]
    """The key that gave each field, for its position. It is a slot, so `vars` leaves it out."""
    synonyms: ClassVar[dict[str, str]] = {}
    """Keys that set another key's field."""

    def __init__(self) -> None:
        self.written = {}


R = TypeVar("R", bound=Record)


@cache
def record_keys(record: type) -> dict[str, Any]:
    """Each key of a record with its annotation."""
    return {
        name if name == OTHER_KEYS else name.strip("_").replace("_", "-"): annotation
        for base in reversed(record.__mro__)
        if base is not Record
        for name, annotation in getattr(base, "__annotations__", {}).items()
    }


@cache
def required_keys(record: type) -> list[str]:
    keys = record_keys(record)
    return [k for k in keys if k != OTHER_KEYS and not hasattr(record, _field(k))]


def _field(key: str) -> str:
    return f"{key}_" if iskeyword(key) else key.replace("-", "_")


def decode_record(node: Node, record: type[R]) -> R:
    return cast(R, _decode(node, record, "the file"))


@cache
def forms(annotation: Any) -> dict[type, Any]:
    """For each kind of node that an annotation admits, the member of the union that reads it."""
    found: dict[type, Any] = {}
    for option in get_args(annotation) if isinstance(annotation, UnionType) else [annotation]:
        if option is Text:
            found[Text] = option
        elif get_origin(option) is list:
            found[Sequence] = option
        elif option is not NoneType:
            found[Mapping] = option
    # One word may stand for a list of one.
    if Sequence in found and Text in forms(get_args(found[Sequence])[0]):
        found.setdefault(Text, found[Sequence])
    return found


_KIND_NAMES: dict[type, str] = {Text: "a single value", Sequence: "a list", Mapping: "a mapping"}


def _decode(node: Node, annotation: Any, owner: str) -> Any:
    readers = forms(annotation)
    if isinstance(node, Text) and not node:
        raise UserError(f"{owner} has no value", node.at)
    if (form := readers.get(type(node))) is None:
        expected = " or ".join(_KIND_NAMES[kind] for kind in readers)
        raise UserError(f"{owner} takes {expected}, not {_KIND_NAMES[type(node)]}", node.at)
    if isinstance(node, Text):
        return node if form is Text else [node]
    if isinstance(node, Sequence):
        return [_decode(item, form.__args__[0], f"an item of {owner}") for item in node]
    if get_origin(form) is dict:
        return {key: _decode(value, form.__args__[1], repr(key)) for key, value in node.items()}
    return _record(node, form)


def _record(node: Mapping, record: type) -> Record:
    keys = record_keys(record)
    result: Record = record()
    result.at = node.at
    others = Mapping()
    for key, value in node.items():
        if key in keys and key != OTHER_KEYS and not isinstance(key, OtherKey):
            meant = result.synonyms.get(key, key)
            if meant != key and meant in node:
                raise UserError(f"{key!r} is another name for {meant!r}; keep one", key.at)
            setattr(result, _field(meant), _decode(value, keys[key], repr(key)))
            result.written[_field(meant)] = key
        elif OTHER_KEYS in keys:
            others[key] = value
        else:
            raise unknown("key", key, keys, key.at)
    if OTHER_KEYS in keys:
        setattr(result, OTHER_KEYS, _decode(others, keys[OTHER_KEYS], "a row"))
    for required in required_keys(record):
        if required not in node:
            raise UserError(f"the key {required!r} is missing", node.at)
    return result
