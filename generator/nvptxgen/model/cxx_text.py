"""Tells the comments and strings of C++ and TableGen from their code."""

import re
from functools import lru_cache

COMMENT_OR_STRING = re.compile(
    r'//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|\'(?:[^\'\\\n]|\\.)\'', re.DOTALL
)


@lru_cache(maxsize=16)
def without_comments(text: str, *, keep_strings: bool) -> str:
    """The text with spaces in place of its comments, so that offsets agree."""

    def blank(match: re.Match[str]) -> str:
        if match[0][0] != "/" and keep_strings:
            return match[0]
        return re.sub(r"[^\r\n]", " ", match[0])

    return COMMENT_OR_STRING.sub(blank, text)
