"""A source file being edited: its text, its line ends, and its marked regions.

A `Source` is edited in memory and keeps the text that it started from, so that a plan can be shown
as a diff or dropped. New text gets the file's own line ends.

A region is generated text between two marker comments, the first of which has a checksum of that
text. A region that does not match its checksum was edited by hand. It is not overwritten until the
user sets the checksum to `none`.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from nvptxgen.authorship import (
    CODE_FORMAT,
    DISCARD,
    REGION_FORMATS,
    TEXT_FORMAT,
    Authorship,
    of_region,
    region_checksum,
)
from nvptxgen.files import display_path, encoded, read_text
from nvptxgen.model.cxx_text import COMMENT_OR_STRING, without_comments
from nvptxgen.model.errors import Location, UserError

_CODE_SUFFIXES = (".cpp", ".def", ".h", ".inc", ".td")
_COMMENT_MARKS = {".ll": ";", ".rst": "..", ".md": "%"}
_MARKER = re.compile(r"(?://|;|\.\.|%) nvptxgen (begin|end) ([\w-]+)")
# clang-format wraps a marker that is too long for it, at any space.
_FACTS = re.compile(
    r": (?:generated, )?do not edit \(format (\w+), checksum (\w+)\)".replace(" ", r"(?:\s|//)+")
)
_CLOSERS = {"(": ")", "{": "}", "<": ">"}


class Conflict(UserError):
    """A problem that stops `sync` until the user resolves it. The message says what to change."""


@dataclass(frozen=True)
class Region:
    start: int
    end: int
    body: str
    is_intact: bool
    """Whether the body matches the checksum in the region's first marker."""
    format: str


def region_text(name: str, body: str, *, is_code: bool, mark: str = "//") -> str:
    """The text of a region: `body` between a begin marker and an end marker."""
    region_format = CODE_FORMAT if is_code else TEXT_FORMAT
    facts = f"do not edit (format {region_format}, checksum {region_checksum(body, region_format)})"
    if not is_code:
        facts = f"generated, {facts}"
        return f"{mark} nvptxgen begin {name}: {facts}\n{body}{mark} nvptxgen end {name}\n"
    margin = body[: len(body) - len(body.lstrip(" "))]
    return f"{margin}// nvptxgen begin {name}: {facts}\n{body}{margin}// nvptxgen end {name}\n"


class Source:
    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        self.original = read_text(path) if text is None and path.exists() else text
        self.text = self.original or ""
        self.newline = "\r\n" if self.text.count("\r\n") * 2 > self.text.count("\n") else "\n"

    @cached_property
    def _byte_order_mark(self) -> str:
        if not self.path.is_file():
            return ""
        with self.path.open("rb") as stream:
            return BOM_UTF8.decode() if stream.read(len(BOM_UTF8)) == BOM_UTF8 else ""

    def as_stored(self, text: str) -> str:
        """`text` as it would be stored in this file, with the file's byte order mark if any."""
        return self._byte_order_mark + text if text else ""

    @property
    def data(self) -> bytes:
        """The bytes to write."""
        return encoded(self.as_stored(self.text))

    @property
    def is_changed(self) -> bool:
        return self.text != (self.original or "")

    @property
    def code(self) -> str:
        """The text with its comments replaced by spaces, so that offsets are those of `text`."""
        return without_comments(self.text, keep_strings=True)

    @property
    def bare(self) -> str:
        """The text with its comments and its strings blanked out."""
        return without_comments(self.text, keep_strings=False)

    def location(self, offset: int) -> Location:
        return Location(display_path(self.path), self.text.count("\n", 0, offset) + 1)

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        return self.text.find("\n", offset) + 1 or len(self.text)

    def closing(self, opening: int) -> int:
        """The offset just past the bracket that closes the one at `opening`."""
        bare, depth = self.bare, 0
        brackets = re.compile(f"[{bare[opening]}{_CLOSERS[bare[opening]]}]")
        for match in brackets.finditer(bare, opening):
            depth += 1 if match[0] == bare[opening] else -1
            if not depth:
                return match.end()
        raise UserError(f"this {bare[opening]!r} is never closed", self.location(opening))

    def replace(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + re.sub(r"\r?\n", self.newline, new) + self.text[end:]

    def comments(self, start: int, end: int) -> list[str]:
        found = COMMENT_OR_STRING.findall(self.text, start, end)
        return [text.rstrip() for text in found if text[0] == "/"]

    def replace_code(self, start: int, end: int, new: str) -> None:
        """Replaces some code, and moves the comments that were in it to the lines above.

        A line that is left empty is removed.
        """
        lost = [comment for comment in self.comments(start, end) if comment not in new]
        first, last = self.line_start(start), self.line_end(end)
        if not (new + self.text[first:start] + self.text[end:last]).strip():
            start, end = first, last
        self.replace(start, end, new)
        self.replace(first, first, "".join(f"{comment}\n" for comment in lost))

    def regions(self) -> dict[str, Region]:
        """The marked regions by name. Raises if one is malformed."""
        found: dict[str, Region] = {}
        markers = filter(self._starts_its_line, _MARKER.finditer(self.text))
        for begin in markers:
            name, at = begin[2], self.location(begin.start())
            end = next(markers, None)
            facts = _FACTS.match(self.text, begin.end())
            if begin[1] != "begin" or not facts or not end or end.group(1, 2) != ("end", name):
                raise Conflict(
                    f"the markers of the region {name!r} are damaged; restore them, or delete "
                    "what is left of the region to have it written again",
                    at,
                )
            if name in found:
                raise Conflict(f"there are two regions named {name!r}; delete one", at)
            if facts[1] not in REGION_FORMATS:
                known = " or ".join(REGION_FORMATS)
                raise UserError(f"this nvptxgen reads format {known}, not {facts[1]}", at)
            body = self.text[self.line_end(facts.end()) : self.line_start(end.start())]
            is_intact = of_region(body, facts[1], facts[2]) is Authorship.OURS
            start, stop = self.line_start(begin.start()), self.line_end(end.end())
            found[name] = Region(start, stop, body, is_intact, facts[1])
        return found

    def _starts_its_line(self, marker: re.Match[str]) -> bool:
        return not self.text[self.line_start(marker.start()) : marker.start()].strip()

    @property
    def is_discarded(self) -> bool:
        """Whether the user has asked for a region to be rewritten, whatever it holds."""
        return any(facts[2] == DISCARD for facts in _FACTS.finditer(self.text))

    def set_region(self, name: str, body: str, offset: int = 0) -> None:
        """Rewrites a region, or makes one at `offset`. An empty body removes the region."""
        is_code = self.path.suffix in _CODE_SUFFIXES
        mark = _COMMENT_MARKS.get(self.path.suffix, "//")
        digest = partial(region_checksum, region_format=CODE_FORMAT if is_code else TEXT_FORMAT)
        region = self.regions().get(name)
        if not region:
            if body:
                starts_a_line = self.text[offset - 1 : offset] in ("", "\n")
                opening = "" if starts_a_line else "\n"
                self.replace(
                    offset, offset, opening + region_text(name, body, is_code=is_code, mark=mark)
                )
            return
        if body and digest(region.body) == digest(body):
            markers = self.text[region.start : region.end]
            if region.is_intact and f"checksum {DISCARD}" not in markers:
                return
            body = region.body  # The region was only reformatted, so keep its layout.
        elif not region.is_intact:
            raise Conflict(
                f"the region {name!r} was edited by hand; move the edit to an overlay or out "
                f"of the region, then set the checksum to '{DISCARD}' to have it rewritten",
                self.location(region.start),
            )
        new = region_text(name, body, is_code=is_code, mark=mark) if body else ""
        self.replace(region.start, region.end, new)

    def set_paragraph(self, name: str, body: str, place: Callable[["Source"], int]) -> None:
        """Like `set_region`, but puts the region between blank lines, at the offset from `place`.

        A region whose body changes is also moved to that offset, in case an earlier version of
        nvptxgen put it elsewhere.
        """
        before, region = self.text, self.regions().get(name)
        if region:
            self.set_region(name, body)
            if _FACTS.sub("", self.text) == _FACTS.sub("", before):
                return
            self.text = before
            self.remove_paragraph(region.start, region.end)
        if body:
            offset = place(self)
            if self.text.endswith(2 * self.newline, 0, offset) and offset < len(self.text):
                self.replace(offset, offset, "\n")
            self.set_region(name, body, offset)

    def remove_paragraph(self, start: int, end: int) -> None:
        """Removes some lines and, if they stand between two blank lines, one of the blank lines."""
        blank = self.newline
        if self.text.endswith(2 * blank, 0, start) and self.text.startswith(blank, end):
            end += len(blank)
        self.replace(start, end, "")

    @property
    def is_out_of_line(self) -> bool:
        """Whether the edit changes more than the formats and checksums in the regions' markers."""
        if not self.is_changed:
            return False
        return _FACTS.sub("", self.text) != _FACTS.sub("", self.original or "")

    @staticmethod
    def generated(path: Path, text: str) -> "Source":
        """A wholly generated file. It is written as one region, so that a hand edit is noticed."""
        source = Source(path)
        if source.text and not source.regions():
            if not text:
                return source
            raise Conflict("nvptxgen did not write this file; move it away", source.location(0))
        source.set_region("file", text)
        return source

    def outside_regions(self) -> "Source":
        """A copy in which the regions are blanked out, which leaves the hand-written text."""
        text = self.text
        for region in self.regions().values():
            blank = re.sub(r"[^\r\n]", " ", text[region.start : region.end])
            text = text[: region.start] + blank + text[region.end :]
        return Source(self.path, text)


def marked_spans(source: Source) -> list[tuple[int, int]]:
    """For each region, the offsets from its first marker's line to its last marker's line.

    Unlike `Source.regions`, this accepts markers that a merge has duplicated.
    """
    spans: dict[str, tuple[int, int]] = {}
    for marker in _MARKER.finditer(source.text):
        start, _ = spans.get(marker[2], (source.line_start(marker.start()), 0))
        spans[marker[2]] = (start, source.line_end(marker.end()))
    return sorted(spans.values())
