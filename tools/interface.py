"""Lists what programs can rely on in the nvptxgen that Python imports, one promise to a line.

`record_release.py` runs this on a release, and the tests run it on today's code.
"""

import sys
from typing import Any

import nvptxgen
from nvptxgen.cli.arguments import parser


def flags() -> set[str]:
    """Each command, with each option, the number of values that it takes, and each choice."""
    (commands,) = (a.choices for a in parser()._actions if isinstance(a.choices, dict))
    return {
        f"{name} {flag} {action.nargs} {choice}".strip()
        for name, command in commands.items()
        for action in command._actions
        for flag in action.option_strings or [action.dest]
        for choice in action.choices or [""]
    }


def names() -> set[str]:
    """What the package exports, and the public members of the values that it gives."""
    model = nvptxgen.load()
    (builtin,) = model.select(["__nvvm_redux_sync_add"])
    target = builtin.gate.lowest()
    assert target
    values = {
        "Model": model,
        "Builtin": builtin,
        "Variant": builtin.variants[0],
        "TableRow": builtin.row,
        "Gate": builtin.gate,
        "TableGate": builtin.table_gate,
        "Target": target,
        "Sm": target.sm,
        "Ptx": target.ptx,
        "UserError": nvptxgen.UserError("cause"),
    }
    members = (f"{kind}.{name}" for kind, value in values.items() for name in dir(value))
    return {*nvptxgen.__all__, *(member for member in members if "._" not in member)}


def json_keys(value: Any, path: str = "") -> set[str]:
    """Each path of keys, with the type that it leads to."""
    if isinstance(value, dict):
        return {each for key, item in value.items() for each in json_keys(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {each for item in value for each in json_keys(item, f"{path}[]")}
    return {f"{path} {type(value).__name__}"}


if __name__ == "__main__":
    print(*sorted({"flags": flags, "names": names}[sys.argv[1]]()), sep="\n")
