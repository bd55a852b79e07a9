"""Runs the Python FileCheck in this process."""

import difflib
import io
import re
from typing import NamedTuple

from filecheck import finput
from filecheck.matcher import Matcher
from filecheck.options import Options
from filecheck.parser import Parser, pattern_for_opts

# filecheck 1.0 prints a debugging line to standard output after each group of -DAG checks.
vars(finput)["print"] = lambda *_: None


class Mismatch(NamedTuple):
    expected: str
    actual: str


def filecheck(checks: str, text: str, *prefixes: str) -> Mismatch | None:
    """The first directive of `checks` that `text` fails, with the closest line of `text`."""
    options = Options("checks", check_prefixes=list(prefixes))
    parser = Parser(options, io.StringIO(checks), *pattern_for_opts(options))
    matcher = Matcher(options, finput.FInput("input", text), parser)
    matcher.stderr = io.StringIO()
    if matcher.run() == 0:
        return None
    message = matcher.stderr.getvalue()
    if not (position := re.match(r"checks:([0-9]+):", message)):
        return Mismatch("a match for every check", message.partition("\n")[0])
    directive, _, pattern = checks.splitlines()[int(position[1]) - 1].partition(": ")
    start = text.rfind("\n", 0, matcher.file.range.start) + 1
    rest = [line.strip() for line in text[start:].splitlines()[1:]]
    if not directive.endswith("-NEXT"):
        literal = re.sub(r"\[\[.*?\]\]|\{\{.*?\}\}", "", pattern)
        rest = difflib.get_close_matches(literal, rest, n=1, cutoff=0)
    return Mismatch(pattern, rest[0] if rest else "nothing more")
