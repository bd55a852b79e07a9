"""A patch as the mail that `git am` reads."""

import re
import textwrap
from collections.abc import Sequence
from email.header import Header
from email.utils import formatdate
from typing import NamedTuple

from nvptxgen.fork.tree import Tree
from nvptxgen.render import render
from nvptxgen.toolchain import git

_WIDTH = 72
_SLUG_LENGTH = 52
_NO_AUTHOR = "Unknown <unknown@localhost>"
# At the start of a line, git reads these patterns as the end of the message, the start of the next
# mail, or a header that overrides the mail's own. A leading space prevents that.
_READ_BY_GIT = re.compile(
    r"(?im)^(?=---|diff -|Index: |>?From[ :]|Subject:|Date:|\[PATCH|-* ?(>8|8<))"
)


class Mail(NamedTuple):
    title: str
    is_of_clang: bool
    """Whether the patch edits clang, and not only LLVM."""
    paragraphs: Sequence[str]
    diff: str
    note: str = ""
    """Lines that go between the message and the diff, where `git am` drops them."""


def author_of(tree: Tree) -> str:
    return git.author(tree.root) or _NO_AUTHOR


def paragraph(text: str) -> str:
    words = " ".join(text.split())
    return textwrap.fill(words, _WIDTH, break_long_words=False, break_on_hyphens=False)


def joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def listed(lead: str, items: Sequence[str]) -> str:
    return "\n".join([paragraph(lead), *(f"  {' '.join(item.split())}" for item in items)])


def series_files(mails: Sequence[Mail], author: str) -> dict[str, str]:
    """The text of each patch, by its file's name."""
    files = {}
    for number, mail in enumerate(mails, 1):
        slug = re.sub(r"[^a-z0-9]+", "-", mail.title.lower().replace("__nvvm_", ""))
        title = mail.title
        if "=?" in title or not title.isascii():  # Git would decode what looks like an encoding.
            title = Header(title, "utf-8").encode()
        files[f"{number:04}-{slug[:_SLUG_LENGTH].strip('-')}.patch"] = render(
            "series.patch",
            author=author,
            date=formatdate(localtime=True),
            counter=f"{number}/{len(mails)}",
            tags="[clang][NVPTX]" if mail.is_of_clang else "[NVPTX]",
            title=title,
            paragraphs=[_READ_BY_GIT.sub(" ", each) for each in mail.paragraphs],
            record=mail.note,
            diff=mail.diff,
        )
    return files


def has_note(patch: str) -> bool:
    return bool(re.search(r"(?m)^---\n\S", patch.partition("\n--- ")[0]))
