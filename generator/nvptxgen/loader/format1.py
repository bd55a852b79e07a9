"""Converts a document of format 1 to the current format, so no other module knows format 1.

The conversion works on the YAML nodes, before they are decoded. Each converted key and value keeps
its original position, and messages quote it as the user wrote it. A key of the current format is
left alone. So a user can follow any message's advice in a file of format 1, and a command can
append to such a file.

A file of the current format goes through the same walk. There, anything that the walk would convert
is an error, whose message gives the new spelling. docs/spec.md lists the spellings.
"""

import re
from collections.abc import Callable, Iterator
from collections.abc import Mapping as Table
from collections.abc import Sequence as Several
from dataclasses import dataclass
from typing import Self, cast

from nvptxgen.loader.decode import OTHER_KEYS, FieldKey, OtherKey, record_keys
from nvptxgen.loader.nodes import ABSENT, Mapping, Node, Sequence, Text
from nvptxgen.loader.schema import (
    FORMAT,
    Defaults,
    Document,
    Failure,
    KnownDefect,
    Override,
    Row,
    Rule,
    Settings,
    WrittenEntry,
)
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.stages import Cause, Stage

OLD_FORMAT = "1"

# Each table gives the new key for an old one. `a.b` is the key `b` in the mapping under `a`.
_SECTIONS = {
    "not-yet-broken": "fixed",
    "spaces": "address-spaces",
    "attributes": "attribute-letters",
}
_SETTINGS = {
    "builtin": "name",
    "gate": "table-gate",
    "features": "table-gate",
    **{
        f"mlir-{key}": f"mlir.{key}"
        for key in ("attributes", "intrinsic", "ptx", "error", "module")
    },
    **{key: f"fragments.{key}" for key in ("registers", "element-bits", "arrangement")},
    **{key: f"reflection.{key}" for key in ("strings", "folds-to", "asks-chip")},
}
# In format 1, `needs` and `isa-gate` are synonyms: both replace the ISA gate in an override, and
# both narrow it elsewhere.
_OF_AN_ENTRY = _SETTINGS | {"isa-gate": "needs"}
_OF_AN_OVERRIDE = _SETTINGS | {"needs": "isa-gate"}
_OF_A_FAILURE = {"kind": "finding"}
_OF_A_DEFECT = _OF_A_FAILURE | {"targets": "where"}
_OF_A_FUNCTION = {
    "function": "name",
    "builtin": "calls",
    "defaults": "default-args",
    "overrides": "preferred",
}
_ADVICE = {
    "features": "'table-gate: raw(FEATURES)'",
    "needs": "'isa-gate' in an override, where it replaces the gate",
    "isa-gate": "'needs' outside an override, where it narrows the gate",
}

_FIRST_SETTINGS = frozenset(
    {
        *("builtin", "kind", "returns", "args", "attributes", "immediates", "optional", "strings"),
        *("registers", "element-bits", "arrangement", "without", "exposed", "gate", "features"),
        *("only", "needs", "until", "native", "intrinsic", "enum", "overload", "ir", "ptx"),
        *("omits", "spaces", "mlir", "mlir-attributes", "mlir-intrinsic", "mlir-ptx"),
        *("mlir-module", "mlir-error", "why"),
    }
)
_LATER_SETTINGS = frozenset(
    {
        *("checked", "if-available", "table-gate", "isa-gate", "lower", "new-intrinsic"),
        *("clang-builtin", "intrinsic-properties", "no-chip", "folds-to", "means", "points-to"),
        *("asks-chip", "operands", "unused", "commutes", "effects", "target-option", "observed"),
        "fixes",
    }
)
"""Settings added to format 1 after its first release, whose names an overlay may use for axes."""
_TYPE_KEYS = ("returns", "args", "optional")
_NAMING_KEYS = ("each", "args", "immediates", "optional")
"""Keys whose members can appear in patterns as axes do, but are not axes of a row."""

# In format 1, a `symptom` may start by quoting nvptxgen's own report. Each such quotation becomes a
# `cause`. Any text after the quotation is a tool's output, and stays as the `symptom`.
_QUOTATIONS = {
    r"a loop around ?": Cause.LOOP,
    r"accepted(; then( [\w-]+:)? ?)?": Cause.ACCEPTED,
    r"(by )?only the lanes.*": Cause.SUNK,
    r"its own copy.*": Cause.COPIED,
    r"only one$|[01] in all$": Cause.MERGED,
    r"nothing$": Cause.REMOVED,
    r"(a value )?from before it$": Cause.STALE,
    r"poison.*": Cause.POISON,
    r"is not convergent$": Cause.NOT_CONVERGENT,
    r"on \w+(, \w+)+$": Cause.OPERAND_ORDER,
    r"on one half$|-?[0-9.]+( for .*)?$": Cause.VALUE,
}


class _Respelt(Text):
    """A key or a value in the current spelling, which messages quote as the user wrote it."""

    written: Text

    @classmethod
    def of(cls, written: Text, today: str) -> Self:
        text = cls(today, written.at)
        text.written = written
        return text

    def __repr__(self) -> str:
        return repr(self.written)


def update_document(node: Node) -> None:
    """Converts a spec file, a release or an overlay to the current format, in place."""
    if walk := _Walk.of(node):
        walk.document()


def update_header_file(node: Node) -> None:
    """Converts a file in the spec's `headers` folder to the current format, in place."""
    if walk := _Walk.of(node):
        walk.header_file()


def may_have_idle_keys(spec_file: Document) -> bool:
    """Whether a spec file may have keys with no effect, as the shipped files of format 1 do."""
    return spec_file.format == OLD_FORMAT


def unstated_checks(spec_files: Several[Document]) -> frozenset[Stage]:
    """The checks that an older spec has no facts for, and that therefore must not fail.

    Keys were added to format 1 without a new format number, so the only sign of a spec's age is
    which keys it uses.
    """
    if any(each.format != OLD_FORMAT for each in spec_files):
        return frozenset()
    used = {key for file in spec_files for each in _settings_in(file) for key in vars(each)}
    first_used_with = {Stage.DEFINITION: "effects", Stage.WRAPPER: "means"}
    return frozenset(stage for stage, key in first_used_with.items() if key not in used)


def _settings_in(file: Document) -> Iterator[Settings]:
    entries = [*(file.builtins or ()), *(file.wrappers or ())]
    rows = (row for entry in entries for row in (*(entry.variants or ()), *(entry.rules or ())))
    return filter(None, (file.defaults, *entries, *rows, *(file.rules or ())))


@dataclass(frozen=True)
class _Walk:
    """Visits each mapping that is a record, and leaves malformed nodes for `decode` to report."""

    root: Mapping
    is_old: bool

    @staticmethod
    def of(node: Node) -> "_Walk | None":
        version = _get(node, "format")
        if not (isinstance(node, Mapping) and isinstance(version, Text) and version):
            return None
        if version not in (OLD_FORMAT, FORMAT):
            cause = f"this nvptxgen reads formats {OLD_FORMAT} and {FORMAT}, not {version!r}"
            raise UserError(cause, version.at)
        return _Walk(node, version == OLD_FORMAT)

    def document(self) -> None:
        root = self.root
        self._respell(root, _SECTIONS, Document)
        entries = _under(root, "builtins", "intrinsics", "wrappers")
        for entry in entries:
            self._mark_axes(entry)
        for entry in entries:
            self._settings(entry, _OF_AN_ENTRY, WrittenEntry)
            for row in _under(entry, "variants"):
                self._name_of_row(row)
                self._settings(row, _OF_AN_ENTRY, Row)
        for rule in (rule for owner in (root, *entries) for rule in _under(owner, "rules")):
            self._settings(rule, _OF_AN_ENTRY, Rule)
        for defaults in _under(root, "defaults"):
            self._settings(defaults, _OF_AN_ENTRY, Defaults)
        defects = [each for named in _under(root, "defects") for each in _under(named, *named)]
        for rule in (*_under(root, "override"), *(r for d in defects for r in _under(d, "fix"))):
            self._settings(rule, _OF_AN_OVERRIDE, Override)
        for defect in defects:
            self._failure(defect, _OF_A_DEFECT, KnownDefect)
            for lesser in _under(defect, "leaves"):
                self._failure(lesser, _OF_A_FAILURE, Failure)

    def header_file(self) -> None:
        functions = _under(self.root, "functions")
        for section in _under(self.root, "sections"):
            self._respell(section, {"common": "defaults"})
            entries = _under(section, "functions")
            rows = [row for entry in entries for row in _under(entry, "variants")]
            if self.is_old:
                for row in rows:
                    _mark(row, {"function", *_OF_A_FUNCTION.values()})
            functions += (*_under(section, "defaults"), *entries, *rows)
        for function in functions:
            self._respell(function, _OF_A_FUNCTION)
            if self.is_old:
                _rewrite(function, "returns", _type)
                _rewrite(function, "args", _type)

    def _settings(self, mapping: Mapping, table: Table[str, str], record: type) -> None:
        if self.is_old:
            _rewrite(mapping, "returns", _type)
            _rewrite(mapping, "optional", _type)
            _rewrite(mapping, "args", _argument)
            for lower in _under(mapping, "lower"):
                _rewrite(lower, "operands", _conversion)
                _rewrite(lower, "results", _conversion)
            if (features := _get(mapping, "features")) and not isinstance(features, Text):
                raise UserError("'features' takes a single value", features.at)
            _rewrite(mapping, "features", lambda text: f"raw({text})")
        self._respell(mapping, table, record)

    def _name_of_row(self, row: Mapping) -> None:
        """Handles `builtin` in a row, which sets the name in format 1 and has no current key."""
        key = next((key for key in row if key == "builtin"), None)
        if key and not isinstance(key, OtherKey):
            if not self.is_old:
                raise _old_spelling(
                    key, "'name' in a rule, as in rules: [{when: {AXIS: VALUE}, name: NAME}]"
                )
            own = FieldKey(key, key.at)
            own.field = "name"
            row[own] = row.pop(key)

    def _failure(self, mapping: Mapping, table: Table[str, str], record: type) -> None:
        self._respell(mapping, table, record)
        symptom = _get(mapping, "symptom")
        if "cause" in mapping or not isinstance(symptom, Text):
            return
        for words, cause in _QUOTATIONS.items():
            if quoted := re.match(words, symptom):
                if not self.is_old:
                    raise _old_spelling(symptom, f"'cause: {cause}'")
                mapping[Text("cause", symptom.at)] = Text(cause, symptom.at)
                del mapping[Text("symptom", symptom.at)]
                if rest := symptom[quoted.end() :]:
                    mapping[Text("symptom", symptom.at)] = Text(rest, symptom.at)
                return

    def _respell(
        self, mapping: Mapping, table: Table[str, str], record: type | None = None
    ) -> None:
        """Gives a mapping's keys their new spellings, in their order."""
        if self.is_old and record and OTHER_KEYS not in (keys := record_keys(record)):
            for key in mapping:
                if key not in keys and key not in table:
                    raise unknown("key", key, [*table, *keys], key.at)
        if table.keys().isdisjoint(mapping):
            return
        items = list(mapping.items())
        mapping.clear()
        for key, value in items:
            if key not in table or isinstance(key, OtherKey | FieldKey):
                _put(mapping, key, value)
                continue
            group, _, member = table[key].rpartition(".")
            if not self.is_old:
                spelling = f"'{group}: {{{member}: ...}}'" if group else repr(member)
                raise _old_spelling(key, _ADVICE.get(key, spelling))
            if group:
                inner = Mapping({_Respelt.of(key, member): value})
                inner.at = key.at
                _put(mapping, Text(group, key.at), inner)
            else:
                _put(mapping, _Respelt.of(key, member), value)

    def _mark_axes(self, entry: Mapping) -> None:
        """Marks as an `OtherKey` each key of a row that has a setting's name but is really an axis.

        An axis can be recognised because it must be used in a pattern, a type or a `when`.
        """
        rows = _under(entry, "variants")
        keys = {str(key) for row in rows for key in row}
        doubtful = keys & (_LATER_SETTINGS if self.is_old else _OF_AN_ENTRY.keys())
        if doubtful:
            scope = [entry, *_under(self.root, "rules")]
            doubtful &= {name for node in scope for name in _used_as_axes(node)}
            doubtful -= {name for node in scope for name in _declared_otherwise(node)}
        if self.is_old:
            doubtful |= keys & record_keys(Row).keys() - _FIRST_SETTINGS - _LATER_SETTINGS
        if doubtful:
            for row in rows:
                _mark(row, doubtful)


def _old_spelling(word: Text, today: str) -> UserError:
    return UserError(
        f"{word!r} belongs to format {OLD_FORMAT}; format {FORMAT} has {today}", word.at
    )


def _get(node: Node, key: str) -> Node | None:
    return node.get(cast(Text, key)) if isinstance(node, Mapping) else None


def _under(node: Node, *keys: str) -> list[Mapping]:
    """The mappings that these keys hold, alone or in a list."""
    found: list[Mapping] = []
    for key in keys:
        value = _get(node, key)
        items = value if isinstance(value, Sequence) else [value]
        found += (item for item in items if isinstance(item, Mapping))
    return found


def _put(mapping: Mapping, key: Text, value: Node) -> None:
    """Adds a key to a mapping, merging two old keys that become members of the same group."""
    if mapping.get(key, value) == value:
        mapping[key] = value
        return
    if key == "mlir":
        mapping[key], value = (_with_operation(key, each) for each in (mapping[key], value))
    group = mapping[key]
    if not (isinstance(group, Mapping) and isinstance(value, Mapping)):
        first = next(other for other in mapping if other == key)
        old, other = (key, first) if isinstance(key, _Respelt) else (first, key)
        raise UserError(f"{old!r} is another name for {other!r}; keep one", old.at)
    for member, given in value.items():
        _put(group, member, given)


def _with_operation(key: Text, value: Node) -> Mapping:
    """The value of `mlir` as a mapping. In format 1, the value is just the operation."""
    if isinstance(value, Mapping):
        return value
    group = Mapping({_Respelt.of(key, "op"): value})
    group.at = value.at
    return group


def _mark(row: Mapping, axes: set[str]) -> None:
    """Turns these keys of a row into `OtherKey`s, keeping the order, on which axes may depend."""
    items = list(row.items())
    row.clear()
    for key, value in items:
        is_axis = key in axes and not isinstance(value, Mapping)
        row[OtherKey(key, key.at) if is_axis else key] = value


def _used_as_axes(node: Node, *, is_type: bool = False) -> Iterator[str]:
    if isinstance(node, Text):
        yield from re.findall(r"\w+" if is_type else r"\{(\w+)[.}]", node)
    elif isinstance(node, Sequence):
        for item in node:
            yield from _used_as_axes(item, is_type=is_type)
    else:
        for key, value in node.items():
            if key == "when" and isinstance(value, Mapping):
                yield from value
            elif key != "why":
                yield from _used_as_axes(value, is_type=is_type or key in _TYPE_KEYS)


def _declared_otherwise(node: Node) -> Iterator[str]:
    if isinstance(node, Sequence):
        for item in node:
            yield from _declared_otherwise(item)
    elif isinstance(node, Mapping):
        for key, value in node.items():
            if key == "args" and isinstance(value, Mapping):
                yield from (name for name, text in value.items() if "immediate" in text)
            elif key in _NAMING_KEYS and isinstance(value, Mapping):
                yield from value
            else:
                yield from _declared_otherwise(value)


def _rewrite(mapping: Mapping, key: str, today: Callable[[str], str]) -> None:
    """Respells the value of `key` with `today`. In a list or a mapping, each string is respelt."""

    def rewritten(node: Node) -> Node:
        return _Respelt.of(node, today(node)) if isinstance(node, Text) and node else node

    value = _get(mapping, key)
    if isinstance(value, Mapping):
        value.update({name: rewritten(each) for name, each in value.items()})
    elif isinstance(value, Sequence):
        value[:] = map(rewritten, value)
    elif value:
        mapping[Text(key, value.at)] = rewritten(value)


def _word(word: str) -> str:
    """Rewrites a word of a type as `<word?>`: the axis of that name if any, or else the word.

    Format 1 does not mark the axes in a type, and an override does not show which axes exist.
    """
    return f"<{word}?>" if re.fullmatch(r"(?!\d+$)\w[\w.-]*", word) else word


def _type(text: str) -> str:
    if text.startswith("raw("):
        return text
    return re.sub(r"(?<![^\s*(])[^\s*()]+(?![^\s*)])", lambda word: _word(word[0]), text)


def _argument(text: str) -> str:
    if text == "immediate pred":
        return text
    body, _, condition = text.partition(" if ")
    count, _, body = body.rpartition(" x ")
    direction, _, rest = body.partition(" ")
    if array := re.fullmatch(r"(in|in mutable|out|inout) (\S+) of (\S+)", body):
        body = f"{array[1]} {_word(array[2])} of {_word(array[3])}"
    elif rest and direction in ("out", "inout"):
        body = f"{direction} {_type(rest)}"
    else:
        body = _type(body)
    if count:
        body = f"{_word(count)} x {body}"
    if condition and not condition.startswith("<"):
        condition = f"<{condition}> is not {ABSENT}"
    return f"{body} if {condition}" if condition else body


def _conversion(text: str) -> str:
    item, _, ctype = text.partition(" as ")
    return f"{item} as {_type(ctype)}" if ctype else text
