"""The options of one run of `fix`, called its *wishes*, and the line that records them.

Each patch carries that line. A later run into the same folder reads it, and so can write the
earlier fixes again along with its own.
"""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from nvptxgen.audit.kinds import KINDS, Kind

_MARK = "Request: "


@dataclass(frozen=True)
class Wishes:
    patterns: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    """The kinds of finding to fix. If it is empty, all are fixed."""
    may_remove: bool = False
    may_break: bool = False

    def __str__(self) -> str:
        given = {"--breaking": self.may_break, "--remove": self.may_remove}
        flags = [flag for flag, is_given in given.items() if is_given]
        return shlex.join(["fix", *flags, *(f"--kind={k}" for k in self.kinds), *self.patterns])

    @property
    def line(self) -> str:
        """The line that records these wishes below a patch's `---`, where `git am` drops it."""
        return f"{_MARK}{json.dumps(asdict(self))}\n"

    @staticmethod
    def of(patch: str) -> Iterator["Wishes"]:
        for line in re.findall(rf"(?m)^{_MARK}({{.*)", patch):
            data = json.loads(line)
            kinds = tuple(KINDS[word] for word in data["kinds"])
            yield Wishes(tuple(data["patterns"]), kinds, data["may_remove"], data["may_break"])
