"""Avoids nested `let Attributes` in BuiltinsNVPTX.td, since upstream does not nest them."""

import re
import textwrap

from nvptxgen.fork.source import Source

_LET = r"\blet\s+Attributes\s*=\s*\[([^\]]*)\]\s*in\b\s*"
_BLOCK = re.compile(rf"{_LET}\{{")


def move_out_of_block(source: Source, name: str) -> None:
    """Moves a `def` that has its own attributes out of a `let` block that gives other ones.

    The `def` joins the next block if that block gives the same attributes. A `def` in a loop or a
    nested block stays where it is, since it may depend on the code around it.
    """
    bare = source.outside_regions().bare
    entry = re.search(rf"{_LET}((?:let\b[^;{{}}]*?\bin\s+)*def\s+{name}\s*:[^;{{]*;)", bare)
    if not entry or _depth(bare, entry.start()) != 1:
        return
    blocks = (each for each in _BLOCK.finditer(bare, 0, entry.start()))
    block = next((each for each in blocks if source.closing(each.end() - 1) > entry.end()), None)
    start, end = source.line_start(entry.start()), source.line_end(entry.end())
    if not block or (bare[start : entry.start()] + bare[entry.end() : end]).strip():
        return
    closing = source.closing(block.end() - 1)
    after = source.line_end(closing - 1)
    margin = source.text[start : entry.start()]
    definition = textwrap.dedent(margin + source.text[entry.start(2) : end]).rstrip()
    attributes = _names(entry[1])
    following = _BLOCK.match(bare, after + len(bare[after:]) - len(bare[after:].lstrip()))
    if (
        following
        and _names(following[1]) == attributes
        and not source.comments(after, following.end())
    ):
        after, text = source.line_end(following.end()), textwrap.indent(definition, "  ") + "\n"
    elif attributes:
        indented = textwrap.indent(definition, "  ")
        text = f"let Attributes = [{', '.join(attributes)}] in {{\n{indented}\n}}\n"
    else:
        text = f"{definition}\n"
    source.replace(after, after, text if source.text[after - 1] == "\n" else f"\n{text}")
    if not (source.text[block.end() : start] + source.text[end : closing - 1]).strip():
        source.replace_code(block.start(), closing, "")
    else:
        source.replace(start, end, "")


def _depth(bare: str, offset: int) -> int:
    return bare.count("{", 0, offset) - bare.count("}", 0, offset)


def _names(attributes: str) -> list[str]:
    return [word.strip() for word in attributes.split(",") if word.strip()]
