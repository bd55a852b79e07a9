"""Chooses where a region goes in a file that upstream keeps appending to.

Git reports a conflict when two branches add lines at one place, and upstream adds most of its lines
at the end. So a region goes before the file's last paragraph, which keeps the two apart and still
comes after the classes and gates that the region uses.
"""

import re

from nvptxgen.fork.cxx.macros import DIRECTIVE
from nvptxgen.fork.cxx.syntax import Conditionals, blanked
from nvptxgen.fork.source import Source

_PARAGRAPH = re.compile(r"(?<=\n)\r?\n(?=[ \t]*\S)")


def before_last_paragraph(source: Source, start: int = 0, end: int | None = None) -> int:
    """The offset of the last paragraph between two offsets that no brace or `#if` holds.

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
