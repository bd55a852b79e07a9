"""What the reports of `--format json` share.

Each report is a msgspec Struct, which gives both the report's JSON and its schema in docs/schemas/.
The `format` key is the Struct's tag. Increase it when a key is removed or changes its meaning.
"""

import json

import msgspec

from nvptxgen.verdict import Excuse, Verdict


class Gap(msgspec.Struct):
    """Something that was not examined. With no excuse, it fails the run."""

    what: str
    cause: str
    excuse: Excuse | None


def gaps_of(verdict: Verdict) -> list[Gap]:
    return [Gap(*gap) for gap in verdict.unexamined]


def json_text(report: object) -> str:
    # `enc_hook` converts the loader's `Text`, a subclass of str. The json module does the encoding,
    # because a path may hold non-UTF-8 bytes that msgspec cannot escape.
    return json.dumps(msgspec.to_builtins(report, enc_hook=str), indent=2)
