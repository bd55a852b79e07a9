"""The JSON Schemas of what `--format json` prints."""

from collections.abc import Iterable
from typing import Any

from nvptxgen.audit.kinds import Kind, Severity
from nvptxgen.model.stages import Cause
from nvptxgen.verify.outcome import Status

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
COUNT: Schema = {"type": "integer"}
FLAG: Schema = {"type": "boolean"}
FORMAT: Schema = {"const": 1}


def record(may_lack: Iterable[str] = (), /, **keys: Schema) -> Schema:
    """An object with these keys. A later release may add keys, so others are allowed."""
    required = [key for key in keys if key not in may_lack]
    return {"type": "object", "properties": keys, "required": required}


def many(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def by_name(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}


def or_null(schema: Schema) -> Schema:
    return schema | {"type": [schema["type"], "null"]}


def one_of(words: Iterable[str]) -> Schema:
    """A string. The words are only examples, since a later release may add to them."""
    return TEXT | {"examples": list(words)}


def ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def texts(keys: str) -> dict[str, Schema]:
    return dict.fromkeys(keys.split(), TEXT)


def lists(keys: str, name: str) -> dict[str, Schema]:
    return dict.fromkeys(keys.split(), many(ref(name)))


def check() -> Schema:
    outcome = record(
        **texts("builtin suite check expected actual spec reproduce"),
        **dict.fromkeys(("call", "target", "command", "counterexample"), or_null(TEXT)),
        status=one_of(Status),
        cause=or_null(one_of(Cause)),
        defect=or_null(record(**texts("name why"))),
    )
    return record(
        format=FORMAT,
        toolchain=TEXT,
        llvm=COUNT,
        ok=FLAG,
        summary=record(**dict.fromkeys(Status, COUNT)),
        checked=many(TEXT),
        **lists("failures known_defects observed skipped not_applicable", "outcome"),
    ) | {"definitions": {"outcome": outcome}}


def audit() -> Schema:
    finding = record(
        **texts("builtin family cause targets expected reproducer shows"),
        intrinsic=or_null(TEXT),
        counterexample=or_null(TEXT),
        kind=one_of(Kind),
        severity=one_of(Severity),
        calls=many(TEXT),
        corrected_gate=or_null(record(text=TEXT, words=many(many(TEXT)), features=or_null(TEXT))),
        deliberate=or_null(record(why=TEXT, link=or_null(TEXT))),
        fixed_in=or_null(COUNT),
    )
    counts = ("builtins", "wrappers", "intrinsics", "targets", "judgements", "experiments")
    of_headers = ("functions", "overloads", "overloads_compiled", "overloads_run")
    return record(
        format=FORMAT,
        toolchain=TEXT,
        ok=FLAG,
        summary=record(of_headers, **dict.fromkeys((*counts, *of_headers), COUNT)),
        **lists("findings accepted not_covered", "finding"),
        broken_tools=many(TEXT),
        gone=many(record(**texts("builtin kind targets"))),
        not_judged_in_part=by_name(many(TEXT)),
        not_judged=record(builtins=by_name(TEXT), by_ptxas=or_null(TEXT)),
    ) | {"definitions": {"finding": finding}}


def diff() -> Schema:
    risks = dict.fromkeys(("breaking", "changes_results"), FLAG)
    change = record(**texts("what cause old new where"), **risks)
    item = record(
        **texts("name family signature table_gate gate"), **lists("changes", "change"), **risks
    )
    other = record(
        **texts("kind name"),
        status=one_of(("added", "removed", "changed")),
        **lists("changes", "change"),
    )
    return record(
        format=FORMAT,
        **texts("old new"),
        versions=record(added=many(TEXT), removed=many(TEXT), followers=many(TEXT)),
        **lists("added removed changed", "builtin"),
        outside_table=many(other),
        not_compared=many(record(**texts("name side cause"))),
        not_read=many(TEXT),
        hazards=many(record(**texts("builtin kind message"))),
        method=TEXT,
    ) | {"definitions": {"builtin": item, "change": change}}


def run() -> Schema:
    statuses = ("passed", "failed", "skipped")
    return record(
        format=FORMAT,
        on=TEXT,
        ok=FLAG,
        summary=record(**dict.fromkeys(statuses, COUNT)),
        cases=many(record(name=TEXT, status=one_of(statuses), cause=or_null(TEXT))),
    )


_SUMMARY = texts("name family signature table_gate gate type attributes features spec")


def show() -> Schema:
    variant = record(
        constants=by_name(COUNT),
        optional=many(TEXT),
        ir=many(TEXT),
        **dict.fromkeys(("intrinsic", "ptx"), or_null(TEXT)),
        **texts("isa_gate gate"),
    )
    argument = record(("registers", "meaning"), **texts("name type meaning"), registers=COUNT)
    builtin = record(
        format=FORMAT,
        **_SUMMARY,
        is_builtin=FLAG,
        isa_gate=TEXT,
        arguments=many(argument),
        variants=many(variant),
        notes=many(TEXT),
        known_defects=many(record(**texts("name targets why"))),
    )
    return {"anyOf": [ref("builtin"), many(ref("builtin"))], "definitions": {"builtin": builtin}}


def report_schemas() -> dict[str, Schema]:
    listing = many(record(**_SUMMARY))
    return {f.__name__: f() for f in (check, audit, diff, run, show)} | {"list": listing}
