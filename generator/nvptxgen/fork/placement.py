"""Chooses where new text goes in a file that upstream keeps appending to.

Git reports a conflict when two branches add lines at one place, and upstream adds most of its lines
at the end. So a region goes before the file's last paragraph. That keeps it away from upstream's
additions, and still after the classes and gates that the region uses. Text that a patch adds goes
beside the most closely related existing definition (see `patches/relatives.py`).
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from nvptxgen.files import lines_with_ends
from nvptxgen.fork.cxx.macros import DIRECTIVE
from nvptxgen.fork.cxx.syntax import Conditionals, blanked
from nvptxgen.fork.source import Source

_PARAGRAPH = re.compile(r"(?<=\n)\r?\n(?=[ \t]*\S)")
# A comment, a string, a block of C++, a word or any other character of TableGen.
_TOKEN = re.compile(r'//.*|/\*[\s\S]*?\*/|"(?:[^"\\\n]|\\.)*"|\[\{[\s\S]*?\}\]|\w+|\S')


def before_last_paragraph(source: Source, start: int = 0, end: int | None = None) -> int:
    """The offset of the last paragraph between two offsets that is outside all braces and `#if`s.

    The result is `end` if there is no such paragraph.
    """
    end = len(source.text) if end is None else end
    is_tablegen, bare = source.path.suffix == ".td", source.bare
    if not is_tablegen:  # In TableGen, a line may start with the operator that pastes names.
        bare = DIRECTIVE.sub(lambda directive: blanked(directive[0]), bare)
    if bare.count("{") != bare.count("}"):
        return end
    conditionals = Conditionals(source, 0, len(source.text))
    regions = source.regions().values()
    ends_of_statements = ";}" if is_tablegen else ")"
    for paragraph in reversed(list(_PARAGRAPH.finditer(source.text, start, end))):
        offset = paragraph.end()
        before = bare[:offset].rstrip()
        is_between_statements = not before or before[-1] in ends_of_statements
        is_nested = before.count("{") != before.count("}") or conditionals.at(offset)
        is_in_region = any(region.start < offset < region.end for region in regions)
        is_in_comment = source.text.rfind("/*", 0, offset) > source.text.rfind("*/", 0, offset)
        is_apart = not (is_nested or is_in_region or is_in_comment)
        if is_between_statements and is_apart and bare[offset:end].strip():
            return offset
    return end


def statements(source: Source, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """The outermost TableGen statements between two offsets, as ranges of offsets.

    The list stops at a closing bracket whose opening bracket is before `start`.
    """
    found: list[tuple[int, int]] = []
    depth, first = 0, None
    for token in _TOKEN.finditer(source.text, start, len(source.text) if end is None else end):
        word = token[0]
        if word.startswith(("//", "/*")):
            continue
        if first is None:
            first = found.pop()[0] if word == "else" and found else token.start()
        depth += {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}.get(word, 0)
        if depth < 0:
            break
        if depth == 0 and word in (";", "}"):
            found.append((first, token.end()))
            first = None
    return found


def beside(source: Source, spans: Sequence[tuple[int, int]], relative: int | None) -> int | None:
    """The end of the paragraph that holds the offset `relative`, among the statements at `spans`.

    Upstream appends to its files, so the result is never after the last statement. Nor is it under
    an `#if`, or between a class and the statement that follows it. If no paragraph ends at such a
    place, the end of a line is used. The result is None if there is no such line either.
    """
    conditionals = Conditionals(source, 0, len(source.text))
    line_ends, paragraph_ends = [], []
    for (start, end), (following, _) in pairwise(spans):
        offset = source.line_end(end)
        is_in_comment = source.text.rfind("/*", end, offset) > source.text.rfind("*/", end, offset)
        if offset <= following and not (is_in_comment or conditionals.at(offset)):
            line_ends.append(offset)
            is_class = source.text.startswith(("class", "multiclass"), start)
            if source.text[offset : source.line_end(offset)].isspace() and not is_class:
                paragraph_ends.append(offset)
    ends = paragraph_ends or line_ends
    later = (offset for offset in ends if relative is not None and offset > relative)
    return next(later, ends[-1] if ends else None)


def offset_of_line(source: Source, line: int) -> int:
    return sum(map(len, lines_with_ends(source.text)[: line - 1]))
