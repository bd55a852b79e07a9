"""Marks each edit that `sync` makes in a hand-written list of properties, so it can be undone.

The marks are in the file, and not in the lock, so that no merge can separate a mark from its edit:

    [/*nvptxgen added*/ IntrConvergent, IntrNoMem /*nvptxgen removed , IntrSpeculatable*/]
"""

import re

OWN_LIST = "properties-"
"""The start of the name of a region that gives one intrinsic a list of its own."""

_ADDED = re.compile(r"/\*nvptxgen added\*/\s*\w+(?:,\s*)?")
_REMOVED = re.compile(r"(?s)/\*nvptxgen removed (.*?)\*/")
_OWN_BODY = re.compile(r"\s*\{\s*// nvptxgen opened this body\s*\}")
OPENED_BODY = "{ // nvptxgen opened this body"


def added(word: str) -> str:
    return f"/*nvptxgen added*/ {word}"


def removed(text: str) -> str:
    return f"/*nvptxgen removed {text}*/"


def without_marked_edits(text: str) -> str:
    """A file as it was before the marked edits. Remove its `OWN_LIST` regions first."""
    if "nvptxgen" not in text:
        return text
    return _OWN_BODY.sub(";", _REMOVED.sub(r"\1", _ADDED.sub("", text)))
