"""Separates comments and string literals from code, in C++ and TableGen."""

import re
from functools import lru_cache

COMMENT_OR_STRING = re.compile(
    r'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)\'', re.DOTALL
)


@lru_cache(maxsize=16)
def without_comments(text: str, *, keep_strings: bool) -> str:
    """Replaces comments, and strings unless they are kept, by spaces, preserving all offsets."""

    def blank(match: re.Match[str]) -> str:
        if match[0][0] != "/" and keep_strings:
            return match[0]
        return re.sub(r"[^\r\n]", " ", match[0])

    return COMMENT_OR_STRING.sub(blank, text)
