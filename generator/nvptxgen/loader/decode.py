"""Checks YAML nodes against annotated record classes, and builds the records.

The subclasses of `Record` in `schema.py` are the grammar of the spec language. Decoding checks only
the shape of a file: its keys, and whether each value is a scalar, a list or a mapping. Scalars stay
`Text`, so the code that interprets a value later can still report its position.
"""

from collections.abc import Callable, Container
from functools import cache
from inspect import get_annotations
from keyword import iskeyword
from types import NoneType, UnionType
from typing import Any, ClassVar, TypeVar, cast, get_args, get_origin

from nvptxgen.loader.nodes import Mapping, Node, Sequence, Text
from nvptxgen.model.errors import Location, UserError, unknown

OTHER_KEYS = "other_keys"


class OtherKey(Text):
    """A key that goes to `other_keys`, even if the record has a field of its name."""


class FieldKey(Text):
    """A key that sets `field` to a single value, even if YAML files cannot name that field."""

    field: str


class Record:
    """Each annotation of a subclass is a key, required unless it has a default.

    Keys are spelt with hyphens. A field named `other_keys` takes all keys that have no field.
    """

    __slots__ = ("__dict__", "written")

    at: Location
    written: dict[str, Text]
    """The key that set each field, kept for its position. As a slot, it is not in `vars`."""
    groups: ClassVar[dict[str, str | None]] = {}
    """Keys whose value is a mapping, each with the member that a bare scalar sets, if any.

    The member `b` of the group `a` is stored in the field `a_b`. So a layer can set or replace one
    member without touching the others.
    """
    excluded: ClassVar[tuple[str, ...]] = ()
    """Inherited fields that a YAML file may not set on this kind of record."""

    def __init__(self) -> None:
        self.written = {}


R = TypeVar("R", bound=Record)


@cache
def record_keys(record: type) -> dict[str, Any]:
    """Each key of a record with its annotation."""
    assert issubclass(record, Record)
    keys: dict[str, Any] = {}
    members: dict[str, dict[str, Any]] = {group: {} for group in record.groups}
    for base in reversed(record.__mro__[: record.__mro__.index(Record)]):
        for name, annotation in get_annotations(base).items():
            group, _, member = name.partition("_")
            if group in members:
                members[group][member] = annotation
            elif name not in record.excluded and not hasattr(Record, name):
                keys[name if name == OTHER_KEYS else _key(name)] = annotation
    for group, fields in members.items():
        shape = type(group.title(), (Record,), {"__annotations__": fields, **dict.fromkeys(fields)})
        keys[group] = Text | shape if record.groups[group] else shape
    return keys


@cache
def required_keys(record: type) -> list[str]:
    keys = [key for key in record_keys(record) if key != OTHER_KEYS]
    assert issubclass(record, Record)
    return [key for key in keys if key not in record.groups and not hasattr(record, _field(key))]


def _key(field: str) -> str:
    return field.strip("_").replace("_", "-")


def plain(value: Any, text: Callable[[Text], str], without: Container[str] = ()) -> Any:
    """Converts a decoded value back to plain lists, dicts and strings, as YAML would hold it."""
    if isinstance(value, Record):
        keys: dict[str, Any] = {}
        for field in value.written:
            group, _, member = field.partition("_")
            given = plain(getattr(value, field), text)
            if group in value.groups:
                keys.setdefault(group, {})[_key(member)] = given
            elif field not in without:
                keys[_key(field)] = given
        return keys
    if isinstance(value, dict):
        return {str(key): plain(each, text) for key, each in value.items()}
    return [plain(each, text) for each in value] if isinstance(value, list) else text(value)


def _field(key: str) -> str:
    return f"{key}_" if iskeyword(key) else key.replace("-", "_")


def decode_record(node: Node, record: type[R]) -> R:
    return cast(R, _decode(node, record, "the file"))


@cache
def forms(annotation: Any) -> dict[type, Any]:
    """Maps each kind of YAML node that an annotation accepts to the type that decodes it."""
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
    given = Text if isinstance(node, Text) else type(node)
    if (form := readers.get(given)) is None:
        expected = " or ".join(_KIND_NAMES[kind] for kind in readers)
        raise UserError(f"{owner} takes {expected}, not {_KIND_NAMES[given]}", node.at)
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
        if isinstance(key, FieldKey):
            setattr(result, key.field, _decode(value, Text, repr(key)))
            result.written[key.field] = key
        elif key in keys and key != OTHER_KEYS and not isinstance(key, OtherKey):
            _give(result, key, _decode(value, keys[key], repr(key)))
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


def _give(record: Record, key: Text, value: Any) -> None:
    if key not in record.groups:
        given = [(_field(key), key, value)]
    elif isinstance(value, Text):
        given = [(f"{key}_{record.groups[key]}", key, value)]
    else:
        given = [(f"{key}_{f}", member, getattr(value, f)) for f, member in value.written.items()]
    for field, written, each in given:
        setattr(record, field, each)
        record.written[field] = written
