"""Answers whether nvptxgen wrote a text, and whether anyone has edited it since.

A file's name or location is never enough reason to replace or delete it. Every text that nvptxgen
may need to replace later holds its own checksum, in a place that compilers and git ignore. There
are three such places. All three are stored in users' trees, so later versions of nvptxgen must go
on reading them:

| Text | Where its checksum is | What the checksum ignores |
|---|---|---|
| A file in an output folder | A line of its banner | Line ends and trailing spaces |
| A patch, a bug report | In place of the commit's hash; in a comment | Nothing |
| A region of a tree's file | Its opening marker | In code, all that clang-format changes |

The caller decides what to do with a text that was edited, or that nvptxgen did not write.
"""

import hashlib
import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from nvptxgen.files import checksum
from nvptxgen.model.cxx_text import COMMENT_OR_STRING, without_comments
from nvptxgen.render import BANNER_MARK


class Authorship(Enum):
    OURS = auto()
    """nvptxgen wrote the text, and nobody has edited it since."""
    EDITED = auto()
    UNPROVEN = auto()
    """The text may be nvptxgen's, but has no checksum to show whether it was edited."""
    FOREIGN = auto()


# Files in an output folder.

HEAD = 2000
"""A banner must lie within this many characters of the start of a file."""
_OUTPUT_FORMAT = 1
_BANNER = re.compile(rf"(?m)^(\S+ )(?:{BANNER_MARK}|nvptxgen \w+ \w+\r?$).*\n(?:\1  .*\n)*")
_CHECKSUM_LINE = re.compile(r"(?m)^\S+ Checksum (\w+), format [0-9]+\..*\n")


def has_banner(text: str) -> bool:
    return bool(_BANNER.search(text[:HEAD]))


def stamped(name: str, text: str) -> str:
    """Adds a checksum line to the banner of a generated file.

    The checksum covers the file's name too, so a copy under another name counts as edited.
    """
    banner = _BANNER.search(text)
    assert banner, "every generated file has one"
    line = f"{banner[1]}Checksum {checksum(f'{name} {text}')}, format {_OUTPUT_FORMAT}.\n"
    return text[: banner.end()] + line + text[banner.end() :]


def of_output(name: str, text: str) -> Authorship:
    """The authorship of a file in an output folder, where `name` is its path in that folder."""
    if not has_banner(text):
        return Authorship.FOREIGN
    if not (line := _CHECKSUM_LINE.search(text[:HEAD])):
        return Authorship.UNPROVEN
    return _as_written(line[1] == checksum(f"{name} {text.replace(line[0], '', 1)}"))


# Patches and bug reports.

_UNSEALED = b"0" * 40
_SEAL = re.compile(rb"(?:\AFrom |<!-- checksum )([0-9a-f]{40})")


def sealed(data: bytes) -> bytes:
    """Fills in the checksum of a patch or a bug report, if the text has a place for one."""
    if not (seal := _SEAL.search(data)):
        return data
    before, after = data[: seal.start(1)], data[seal.end(1) :]
    return before + hashlib.sha256(before + after).hexdigest()[:40].encode() + after


def of_patch_or_report(data: bytes) -> Authorship:
    """The authorship of a patch or a bug report.

    A patch from `git format-patch` has a commit's hash where the checksum goes, and so counts as
    edited.
    """
    if not (seal := _SEAL.search(data)) or seal[1] == _UNSEALED:
        return Authorship.UNPROVEN
    return _as_written(sealed(data) == data)


# Regions of a tree's files.

TEXT_FORMAT, CODE_FORMAT = "1", "3"
REGION_FORMATS = (TEXT_FORMAT, "2", CODE_FORMAT)
DISCARD = "none"
"""The user writes this in place of a region's checksum to let `sync` overwrite a hand edit."""


def region_checksum(body: str, region_format: str) -> str:
    """The checksum of a region's body.

    The checksum of code survives clang-format. Any other region, such as one in a test, is hashed
    with its line breaks, because they matter there.
    """
    return checksum_of_words(body) if region_format == CODE_FORMAT else checksum(body)


def of_region(body: str, region_format: str, stated: str) -> Authorship:
    return _as_written(stated in (DISCARD, region_checksum(body, region_format)))


def case_checksum(body: Sequence[str] | None) -> str:
    """The checksum that the lock records for a generated `case`, ignoring `/*Name=*/` comments."""
    return checksum_of_words(re.sub(r"/\*\w+=\*/", "", "\n".join(body))) if body else ""


@lru_cache(maxsize=16)
def checksum_of_words(text: str) -> str:
    """A checksum blind to what clang-format changes: spaces, and breaks in strings and comments."""
    comments = (found for found in COMMENT_OR_STRING.findall(text) if found[0] == "/")
    code = without_comments(text, keep_strings=True)
    return checksum(re.sub(r'"[\s\\]*"|[\s\\]|//+', "", f"{code}\0{' '.join(comments)}"))


def _as_written(is_unchanged: bool) -> Authorship:
    return Authorship.OURS if is_unchanged else Authorship.EDITED
