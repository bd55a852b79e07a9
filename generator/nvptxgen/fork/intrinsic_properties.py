"""Edits the properties of intrinsics where IntrinsicsNVVM.td states them.

An intrinsic's properties may come from its `def`, from a class, from a `let` around it or from
several of these, and a loop may paste its name together. Only TableGen knows which. So TableGen is
asked: each list of properties in the file gets a marker of its own, and the markers that an
intrinsic ends up with are the lists that reach it.

A list is edited if all that it reaches are to have the edit. Otherwise an intrinsic with a `def` of
its own gets a list of its own. In the end the file is read back, and every record is compared.
"""

import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.tree import Tree
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry, PropertyEdit
from nvptxgen.model.errors import UserError
from nvptxgen.model.intrinsic import IntrinsicRecord, Intrinsics
from nvptxgen.model.release import NVVM_PREFIX, Model
from nvptxgen.toolchain.tablegen import NVVM
from nvptxgen.toolchain.tools import Tools

INTRINSICS_PATH = f"llvm/include/{NVVM}"
_MARKER = "nvptxgen_list_"
_INNERMOST_LIST = re.compile(r"\[([^\[\]]*)\]")
_A_PROPERTY = re.compile(r"\bIntr[A-Z]\w*|\bCommutative\b|<\s*(?:ArgIndex|RetIndex)\b")
_WIDTH = 80

# Adding one of these only restrains the optimiser, so it is right for any intrinsic.
_RESTRAINTS = frozenset(["IntrConvergent"])

Reader = Callable[[str], Intrinsics]


@dataclass(frozen=True)
class _PropertyList:
    start: int
    end: int
    """With `start`, the span of what lies between the brackets."""
    items: tuple[str, ...]
    reaches: frozenset[str]


def edit_properties(source: Source, tree: Tree, tools: Tools, model: Model) -> list[str]:
    """Give each intrinsic the properties that the model asks for. Returns the changes, in words."""
    if not (wanted := _wanted(model.near_entries)):
        return []

    def read(text: str) -> Intrinsics:
        try:
            return tree.intrinsics(tools, text)
        except UserError as error:
            cause = f"the intrinsics' properties cannot be set, since {error.cause}"
            raise Conflict(cause, source.location(0)) from None

    before = read(source.text)
    wanted = {name: edit for name, edit in wanted.items() if name in before}
    if all(_edited(before[name], edit) == before[name] for name, edit in wanted.items()):
        return []
    modelled = {variant.intrinsic for entry in model.near_entries for variant in entry.variants}
    editor = _Editor(source, read, before, wanted, before.keys() - modelled)
    editor.edit()
    return list(editor.proved_changes())


def asks_for_properties(model: Model) -> bool:
    return any(entry.intrinsic_properties for entry in model.near_entries)


def _wanted(entries: Sequence[Entry]) -> dict[str, PropertyEdit]:
    """The edit that the entries ask for in each intrinsic. Entries that share one add up."""
    wanted: dict[str, PropertyEdit] = {}
    for entry in entries:
        if not (edit := entry.intrinsic_properties):
            continue
        names = {variant.intrinsic or "" for variant in entry.variants}
        names = {name for name in names if name.startswith(NVVM_PREFIX)}
        # A rule's glob may come to match what another overlay adds.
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
    """Split at the commas that no brackets enclose."""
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
    """The intrinsics of which `fix` knows no defect: a fork's own, and the spec's library."""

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
        """Whether an intrinsic that was not asked for can take the edit along with the others."""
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
        for word in edit.removed:
            text = re.sub(rf"\b{word}\b\s*,\s*|(,\s*)?\b{word}\b", "", text)
        if not (added := ", ".join(edit.added)):
            return text
        if set(shared.items) <= set(edit.removed):
            return added + text
        line_start = self.source.line_start(shared.start)
        line = self.source.text[line_start : self.source.line_end(shared.start)].rstrip()
        if len(line) + len(f"{added}, ") <= _WIDTH:
            return f"{added}, {text}"
        return f"{added},\n{' ' * (shared.start - line_start)}{text}"

    def _own_list(
        self, name: str, reaching: Sequence[_PropertyList], edit: PropertyEdit
    ) -> tuple[int, int, str]:
        """An edit that gives one `def` a `let` of its own, which overrides all other lists."""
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
        if found[1] == ";":
            return found.start(1), found.end(), f" {{\n{let}\n{margin}}}"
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

    def proved_changes(self) -> Iterator[str]:
        """The changes in words. Raises unless TableGen reads just those changes in the file."""
        after = self.read(self.source.text)
        changes: dict[str, list[str]] = {}
        for name in sorted(self.before.keys() | after.keys()):
            if name not in self.before or name not in after:
                raise Conflict(f"the edit would add or drop {name}", self.source.location(0))
            old, new = self.before[name], replace(after[name], source=self.before[name].source)
            made = PropertyEdit(
                tuple(sorted(new.properties - old.properties)),
                tuple(sorted(old.properties - new.properties)),
            )
            meant = self.wanted.get(name, made if self._may_follow(name, made) else PropertyEdit())
            if new != _edited(old, meant):
                asked = _words(self._still_to_do(name)) or "change nothing"
                cause = f"{name} does not read back as meant, which is to {asked}; edit it by hand"
                raise Conflict(cause, old.source)
            if made:
                how = "" if name in self.wanted else ", for the list that they share"
                changes.setdefault(_words(made) + how, []).append(name)
        for words, names in changes.items():
            more = f" and {len(names) - 1} more" if len(names) > 1 else ""
            yield f"change the properties of {names[0]}{more}: {words}"


def _words(edit: PropertyEdit) -> str:
    parts = {"add": edit.added, "remove": edit.removed}
    return " and ".join(f"{verb} {', '.join(words)}" for verb, words in parts.items() if words)
