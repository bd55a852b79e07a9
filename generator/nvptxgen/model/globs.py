"""Name patterns: shell globs, plus `(a|b)` for alternatives."""

import fnmatch
import re
from functools import lru_cache
from itertools import islice, product

from nvptxgen.model.errors import UserError

MAX_ALTERNATIVES = 1000


@lru_cache(maxsize=1024)
def glob_regex(pattern: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, alternatives(pattern))))


def alternatives(pattern: str) -> list[str]:
    """The plain globs that a pattern stands for."""
    pieces = re.split(r"\(([^()]*)\)", pattern)
    choices = [piece.split("|") if index % 2 else [piece] for index, piece in enumerate(pieces)]
    globs = ["".join(parts) for parts in islice(product(*choices), MAX_ALTERNATIVES + 1)]
    if len(globs) > MAX_ALTERNATIVES:
        raise UserError(f"the pattern {pattern!r} has over {MAX_ALTERNATIVES} alternatives")
    return globs
