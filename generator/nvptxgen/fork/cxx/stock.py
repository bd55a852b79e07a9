"""Recognises a release's own CodeGen and Sema by their fingerprints, which are in spec/stock/.

nvptxgen may replace only code that upstream wrote and nobody has edited, and it ships none of
upstream's source to compare with. So `tools/fingerprints.py` stores a checksum of the tokens of
each case, helper and comment of each release, and a tree's code is looked up in those.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from nvptxgen.files import read_text
from nvptxgen.fork.cxx.callees import Callees
from nvptxgen.fork.cxx.switch import Function, Piece
from nvptxgen.fork.cxx.syntax import fingerprint
from nvptxgen.loader.load import SpecFolder, packaged_spec


def fingerprints(function: Function, callees: Callees) -> Iterator[str]:
    """The fingerprints to store for a release's function.

    Each case has three: one with the helpers that it uses, one alone, and one without its labels.
    Each helper has one for its code and one for its name, and so has each function that a case
    shares with other targets. Each comment has one.
    """
    for case in function.cases:
        yield from (function.fingerprint(case), fingerprint(case.code), fingerprint(case.body))
        helpers = function.used_by(case.code)
        for helper in helpers:
            yield fingerprint(helper.code)
            yield from map(_fingerprint_of_name, helper.names)
        for piece in (case, *helpers):
            yield from map(fingerprint, function.source.comments(piece.start, piece.end))
        for name, definition in shared_functions(function, case, callees).items():
            if definition:
                yield from (fingerprint(definition), _fingerprint_of_shared_name(name))


def shared_functions(function: Function, case: Piece, callees: Callees) -> dict[str, str]:
    """The functions that a case calls, other than NVPTX's own helpers, with their definitions."""
    own = " ".join(piece.code for piece in (case, *function.used_by(case.code)))
    called = callees.of(own).items()
    return {
        name: definition for name, definition in called if not definition or definition not in own
    }


def _fingerprint_of_shared_name(function: str) -> str:
    return fingerprint(f"shared {function}")


def _fingerprint_of_name(helper: str) -> str:
    return fingerprint(f"helper {helper}")


class StockCode:
    def __init__(self, folder: SpecFolder) -> None:
        self._folder = folder

    @cached_property
    def _by_release(self) -> dict[int, set[str]]:
        found: dict[int, set[str]] = {}
        for spec in dict.fromkeys((packaged_spec(), self._folder.path)):
            for path in spec.glob("stock/*.txt"):
                if path.stem.isdecimal():
                    words = re.sub("#.*", "", read_text(path)).split()
                    found.setdefault(int(path.stem), set()).update(words)
        return found

    def releases_with(self, *fingerprints: str) -> set[int]:
        return {n for n, known in self._by_release.items() if known.issuperset(fingerprints)}

    def has(self, code: str) -> bool:
        return bool(self.releases_with(fingerprint(code)))

    def has_helper(self, name: str) -> bool:
        return bool(self.releases_with(_fingerprint_of_name(name)))

    def has_shared_function(self, name: str) -> bool:
        return bool(self.releases_with(_fingerprint_of_shared_name(name)))
