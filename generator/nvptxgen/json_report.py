"""What the reports of `--format json` share.

Each report is a record, and msgspec gives both its JSON and its schema in docs/schemas/. A record's
`format` is its tag, which goes up when a key is taken away or changes its meaning.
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
    # The loader's words are a subclass of str, and a path may hold bytes that only json can escape.
    return json.dumps(msgspec.to_builtins(report, enc_hook=str), indent=2)
