"""Edits the properties of intrinsics where IntrinsicsNVVM.td states them.

An intrinsic's properties may come from its `def`, from a class, from a `let` around it or from
several of these, and a loop may paste its name together. Only TableGen knows which. So in a copy of
the file, each list of properties gets a unique dummy property, and TableGen reads that copy. A list
*reaches* the intrinsics that end up with its dummy property.

A list is edited in place if the edit suits every intrinsic that the list reaches. Otherwise an
intrinsic that has its own `def` gets its own list. In the end TableGen reads the edited file, and
every record is compared with what was intended.

`sync` marks its edits (`property_marks.py`). Each run undoes them and starts again, so deleting an
overlay's rule also removes its edit.
"""

import re
import textwrap
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from nvptxgen.authorship import checksum_of_words
from nvptxgen.fork.source import Conflict, Source, region_text
from nvptxgen.fork.sync import property_marks as marks
from nvptxgen.fork.sync.edits import Edits
from nvptxgen.fork.tree import Tree
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry, PropertyEdit
from nvptxgen.model.errors import UserError
from nvptxgen.model.intrinsic import IntrinsicRecord, Intrinsics
from nvptxgen.model.release import NVVM_PREFIX, Model
from nvptxgen.toolchain.tablegen import NVVM
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verdict import Excuse, Unexamined

INTRINSICS_PATH = f"llvm/include/{NVVM}"
_MARKER = "nvptxgen_list_"
_INNERMOST_LIST = re.compile(r"\[([^\[\]]*)\]")
_A_PROPERTY = re.compile(r"\bIntr[A-Z]\w*|\bCommutative\b|<\s*(?:ArgIndex|RetIndex)\b")
_WIDTH = 80

# Adding one of these properties only restricts the optimiser, so it is safe on any intrinsic.
_RESTRAINTS = frozenset(["IntrConvergent"])

Reader = Callable[[str], Intrinsics]


@dataclass(frozen=True)
class _PropertyList:
    start: int
    end: int
    """With `start`, the span of what lies between the brackets."""
    items: tuple[str, ...]
    reaches: frozenset[str]


def sync_properties(source: Source | None, tree: Tree, tools: Tools, model: Model) -> Edits:
    """Undoes the edits that an earlier run marked, and makes those that the model now asks for."""
    wanted = _wanted(model.near_entries)
    if not source:
        gap = Unexamined(
            "the intrinsics", f"this tree has no {INTRINSICS_PATH}", Excuse.PART_ABSENT
        )
        return Edits(unexamined=[gap] if wanted else [])
    present = source.text
    for name in source.regions():
        if name.startswith(marks.OWN_LIST):
            source.set_region(name, "")
    source.text = marks.without_marked_edits(source.text)
    if not wanted and source.text == present:
        return Edits()
    read = _reader(source, tree, tools)
    _edit(source, read, wanted, model, is_marked=True)
    if checksum_of_words(source.text) == checksum_of_words(present):
        source.text = present  # The file was only reformatted, so leave it as it is.
    before, after = read(present), read(source.text)
    edits = Edits(changes=list(_described(before, after, wanted)))
    edits.undone = [name for name in _changed(before, after) if name not in wanted]
    if absent := sorted(wanted.keys() - after.keys()):
        cause = f"this tree has no {absent[0]}, whose properties an overlay sets"
        edits.unexamined.append(
            Unexamined("some intrinsics' properties", cause, Excuse.PART_ABSENT)
        )
    return edits


def edit_properties(source: Source, tree: Tree, tools: Tools, model: Model) -> None:
    """Gives each intrinsic the properties that the model asks for, with no marks, for a patch."""
    if wanted := _wanted(model.near_entries):
        _edit(source, _reader(source, tree, tools), wanted, model, is_marked=False)


def _reader(source: Source, tree: Tree, tools: Tools) -> Reader:
    @cache
    def read(text: str) -> Intrinsics:
        try:
            return tree.intrinsics(tools, text)
        except UserError as error:
            cause = f"the intrinsics' properties cannot be set, since {error.cause}"
            raise Conflict(cause, source.location(0)) from None

    return read


def _edit(
    source: Source,
    read: Reader,
    wanted: Mapping[str, PropertyEdit],
    model: Model,
    *,
    is_marked: bool,
) -> None:
    before = read(source.text)
    wanted = {name: edit for name, edit in wanted.items() if name in before}
    if all(_edited(before[name], edit) == before[name] for name, edit in wanted.items()):
        return
    modelled = {variant.intrinsic for entry in model.near_entries for variant in entry.variants}
    editor = _Editor(source, read, before, wanted, before.keys() - modelled, is_marked)
    editor.edit()
    editor.prove()


def _changed(before: Intrinsics, after: Intrinsics) -> dict[str, PropertyEdit]:
    edits = {
        name: PropertyEdit(
            tuple(sorted(after[name].properties - before[name].properties)),
            tuple(sorted(before[name].properties - after[name].properties)),
        )
        for name in sorted(before.keys() & after.keys())
    }
    return {name: edit for name, edit in edits.items() if edit}


def _described(before: Intrinsics, after: Intrinsics, wanted: Container[str]) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for name, edit in _changed(before, after).items():
        why = "" if name in wanted else ", which no overlay names"
        groups.setdefault(_words(edit) + why, []).append(name)
    for words, names in groups.items():
        more = f" and {len(names) - 1} more" if len(names) > 1 else ""
        yield f"change the properties of {names[0]}{more}: {words}"


def _wanted(entries: Sequence[Entry]) -> dict[str, PropertyEdit]:
    """The edit that the entries ask for in each intrinsic. Edits of one intrinsic are combined."""
    wanted: dict[str, PropertyEdit] = {}
    for entry in entries:
        if not (edit := entry.intrinsic_properties):
            continue
        names = {variant.intrinsic or "" for variant in entry.variants}
        names = {name for name in names if name.startswith(NVVM_PREFIX)}
        # A rule's glob may also match a builtin that another overlay adds, so that is no error.
        is_addition = isinstance(entry, Builtin) and entry.is_addition
        if not names and not is_addition:
            cause = f"{entry.name} has 'intrinsic-properties', and calls no intrinsic of NVVM's"
            raise UserError(cause, entry.source)
        for name in sorted(names):
            other = wanted.get(name, PropertyEdit())
            added = tuple(dict.fromkeys(other.added + edit.added))
            removed = tuple(dict.fromkeys(other.removed + edit.removed))
            if both := sorted(set(added) & set(removed)):
                cause = f"{entry.name} and another entry of {name} disagree on {both[0]}"
                raise UserError(cause, entry.source)
            wanted[name] = PropertyEdit(added, removed)
    return wanted


def _edited(intrinsic: IntrinsicRecord, edit: PropertyEdit) -> IntrinsicRecord:
    return replace(intrinsic, properties=intrinsic.properties - {*edit.removed} | {*edit.added})


def _items(text: str) -> tuple[str, ...]:
    """Splits a list at the commas that are outside all brackets."""
    items, depth = [""], 0
    for character in text:
        if character in "<(":
            depth += 1
        elif character in ">)":
            depth -= 1
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return tuple(" ".join(item.split()) for item in items if item.strip())


@dataclass
class _Editor:
    source: Source
    read: Reader
    before: Intrinsics
    wanted: Mapping[str, PropertyEdit]
    unmodelled: Collection[str]
    """The intrinsics for which `fix` knows no defect: a fork's own, and the spec's library."""
    is_marked: bool

    @cached_property
    def _lists(self) -> list[_PropertyList]:
        bare = self.source.outside_regions().bare
        found = [each for each in _INNERMOST_LIST.finditer(bare) if _A_PROPERTY.search(each[1])]
        marked = self.source.text
        for index, each in reversed(list(enumerate(found))):
            marked = f"{marked[: each.start(1)]}{_MARKER}{index}, {marked[each.start(1) :]}"
        markers = [f"{_MARKER}{index}" for index in range(len(found))]
        traced = self.read(
            "".join(f"def {each} : IntrinsicProperty; " for each in markers) + marked
        )
        return [
            _PropertyList(
                *each.span(1),
                _items(each[1]),
                frozenset(name for name in traced if marker in traced[name].properties),
            )
            for marker, each in zip(markers, found, strict=True)
        ]

    def _still_to_do(self, name: str) -> PropertyEdit:
        edit, has = self.wanted.get(name, PropertyEdit()), self.before[name].properties
        added = tuple(word for word in edit.added if word not in has)
        return PropertyEdit(added, tuple(word for word in edit.removed if word in has))

    def _suits_all(self, shared: _PropertyList, edit: PropertyEdit) -> bool:
        if not set(edit.removed) <= set(shared.items):
            return False
        return all(
            self._still_to_do(name) == edit or self._may_follow(name, edit)
            for name in shared.reaches
        )

    def _may_follow(self, name: str, edit: PropertyEdit) -> bool:
        """Whether an intrinsic may get an edit that was asked only for others in its list."""
        if _edited(self.before[name], edit) == self.before[name]:
            return True
        return name in self.unmodelled and not edit.removed and set(edit.added) <= _RESTRAINTS

    def edit(self) -> None:
        replacements: list[tuple[int, int, str]] = []
        done: set[str] = set()
        for name in self.wanted:
            if name in done or not (edit := self._still_to_do(name)):
                continue
            own = [each for each in self._lists if name in each.reaches]
            if shared := next((each for each in own if self._suits_all(each, edit)), None):
                replacements.append((shared.start, shared.end, self._in_place(shared, edit)))
                done |= {other for other in shared.reaches if self._still_to_do(other) == edit}
            else:
                replacements.append(self._own_list(name, own, edit))
        for replacement in sorted(replacements, reverse=True):
            self.source.replace(*replacement)

    def _in_place(self, shared: _PropertyList, edit: PropertyEdit) -> str:
        """The list's text with the edit, keeping its comments and its layout."""
        text = self.source.text[shared.start : shared.end]
        margin, text = text[: len(text) - len(text.lstrip())], text.lstrip()
        if edit.removed:
            word = rf"\b(?:{'|'.join(edit.removed)})\b"
            last_words = rf"(?:,\s*)?{word}(?:\s*,\s*{word})*(?=\s*$)"
            text = re.sub(rf"{last_words}|{word}(?:\s*,\s*)?", self._in_place_of_removed, text)
        if not (added := ", ".join(map(marks.added, edit.added) if self.is_marked else edit.added)):
            return margin + text
        added = margin + added
        if set(shared.items) <= set(edit.removed):
            return added + text
        line_start = self.source.line_start(shared.start)
        line = self.source.text[line_start : self.source.line_end(shared.start)].rstrip()
        if len(line) + len(f"{added}, ") <= _WIDTH:
            return f"{added}, {text}"
        return f"{added},\n{' ' * (shared.start - line_start)}{text}"

    def _in_place_of_removed(self, found: re.Match[str]) -> str:
        return marks.removed(found[0]) if self.is_marked else ""

    def _own_list(
        self, name: str, reaching: Sequence[_PropertyList], edit: PropertyEdit
    ) -> tuple[int, int, str]:
        """An edit that gives one `def` its own `let IntrProperties`, overriding all other lists."""
        source, intrinsic = self.source, self.before[name]
        found = re.search(
            rf"\bdef\s+int_{intrinsic.enum}\s*:[^;{{]*([;{{])", source.outside_regions().bare
        )
        if not found or any(found.end() <= each.start < self._end(found) for each in reaching):
            raise self._shared(name, reaching)
        kept = (item for each in reaching for item in each.items if item not in edit.removed)
        margin = re.sub(r"\S", " ", source.text[source.line_start(found.start()) : found.start()])
        lead = f"{margin}  let IntrProperties = ["
        items = ", ".join(dict.fromkeys([*edit.added, *kept]))
        let = textwrap.fill(
            f"{items}];", _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead)
        )
        if self.is_marked:
            let = region_text(marks.OWN_LIST + intrinsic.enum, f"{let}\n", is_code=True).rstrip()
        if found[1] == ";":
            opening = marks.OPENED_BODY if self.is_marked else "{"
            return found.start(1), found.end(), f" {opening}\n{let}\n{margin}}}"
        if self.is_marked and source.text[found.end() : source.line_end(found.end())].strip():
            let += "\n"  # The rest of the line must not follow the region's last marker.
        return found.end(), found.end(), f"\n{let}"

    def _end(self, definition: re.Match[str]) -> int:
        if definition[1] == ";":
            return definition.end()
        return self.source.closing(definition.start(1))

    def _shared(self, name: str, reaching: Sequence[_PropertyList]) -> Conflict:
        edit = self._still_to_do(name)
        reached = {other for each in reaching for other in each.reaches}
        others = sorted(other for other in reached if self._still_to_do(other) != edit)
        at = self.source.location(reaching[0].start) if reaching else self.before[name].source
        if not others:
            return Conflict(f"{name} has no list of properties to edit; {_words(edit)} by hand", at)
        return Conflict(
            f"{name} shares its properties with {others[0]} and {len(others) - 1} more; give them "
            f"the same 'intrinsic-properties', or {_words(edit)} by hand",
            at,
        )

    def prove(self) -> None:
        """Raises unless TableGen finds exactly the intended changes in the edited file."""
        after = self.read(self.source.text)
        for name in sorted(self.before.keys() ^ after.keys()):
            raise Conflict(f"the edit would add or drop {name}", self.source.location(0))
        changed = _changed(self.before, after)
        for name, old in sorted(self.before.items()):
            made = changed.get(name, PropertyEdit())
            meant = self.wanted.get(name, made if self._may_follow(name, made) else PropertyEdit())
            if replace(after[name], source=old.source) != _edited(old, meant):
                asked = _words(self._still_to_do(name)) or "change nothing"
                cause = f"{name} does not read back as meant, which is to {asked}; edit it by hand"
                raise Conflict(cause, old.source)


def _words(edit: PropertyEdit) -> str:
    parts = {"add": edit.added, "remove": edit.removed}
    return " and ".join(f"{verb} {', '.join(words)}" for verb, words in parts.items() if words)
