"""Builds the argparse parser from each command's `Options`, and parses arguments into them."""

import importlib
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Callable, Collection, Sequence
from dataclasses import MISSING, Field, fields
from pathlib import Path
from types import ModuleType, NoneType, UnionType
from typing import Any, Literal, get_args, get_origin

from nvptxgen import __version__
from nvptxgen.cli.options import ModelOptions, Spelling
from nvptxgen.model.errors import UserError
from nvptxgen.model.targets import Ptx, Sm

COMMANDS = {
    "generate": "write the tables and tests",
    "emit": "print one test, in place of an upstream script",
    "check": "test a toolchain against the model",
    "audit": "find where clang, its back end and ptxas disagree",
    "fix": "correct findings, as an overlay or as patches",
    "import": "describe a table as an overlay on the nearest release",
    "sync": "bring a source tree in line with the model",
    "rebase": "carry a fork over to the release that its tree now has",
    "diff": "say what changed, in meaning",
    "plugin": "build the model's additions into a plugin for a stock clang",
    "draft": "write an overlay for instructions or intrinsics that the spec lacks",
    "run": "execute tensor-core kernels and compare with a reference",
    "list": "list builtins with their gates",
    "show": "explain a builtin, or find those that give an instruction",
}
_EXIT_STATUS = """\
Exit status: 0 clean; 1 failures, findings, stale files, or something that could not be
checked; 2 bad input or a missing tool. 'nvptxgen COMMAND --help' has each command's options.

example:
  nvptxgen show __nvvm_redux_sync_add"""


def module_of(command: str) -> ModuleType:
    """A command's module, which has its `Options` and its `run`."""
    return importlib.import_module(f"nvptxgen.cli.{command}_command")


def parse(words: Sequence[str]) -> ModelOptions:
    values = vars(parser(commands=words[:1]).parse_args(words))
    options: ModelOptions = module_of(values.pop("command")).Options(**values)
    options.refuse_idle()
    return options


def parser(commands: Collection[str] = COMMANDS) -> ArgumentParser:
    """The parser. Only `commands` get their options, since adding them imports the command."""
    top = ArgumentParser(
        prog="nvptxgen",
        description="Generate clang's NVPTX builtin tables and tests from one spec; check them.",
        epilog=_EXIT_STATUS,
        formatter_class=RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"nvptxgen {__version__}")
    choices = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, job in COMMANDS.items():
        command = choices.add_parser(
            name,
            help=job,
            description=f"{job[0].upper()}{job[1:]}.",
            formatter_class=RawDescriptionHelpFormatter,
        )
        if name in commands:
            _add_options(command, module_of(name).Options)
    return top


def _add_options(command: ArgumentParser, record: type[ModelOptions]) -> None:
    example = f"example:\n  nvptxgen {record.command} {record.example}"
    command.epilog = "\n\n".join(filter(None, [record.more_help, example]))
    groups: dict[str, Any] = {"": command}
    for each in fields(record):
        spelling: Spelling = each.metadata["spelling"]
        if spelling.group not in groups:
            groups[spelling.group] = command.add_argument_group(spelling.group)
        flags = spelling.flags or [each.name]
        groups[spelling.group].add_argument(*flags, help=spelling.help, **_syntax(each, spelling))


def _syntax(each: Field[Any], spelling: Spelling) -> dict[str, Any]:
    """The keyword arguments of `add_argument` for a field, derived from the field's annotation."""
    kind: Any = each.type
    syntax: dict[str, Any] = {"dest": each.name} if spelling.flags else {}
    if kind is bool:
        return syntax | {"action": "store_true"}
    if get_origin(kind) is Sequence:
        (kind,) = get_args(kind)
        syntax |= {"action": "append", "default": []} if spelling.flags else {"nargs": "*"}
        if spelling.takes_several:
            syntax |= {"action": "extend", "nargs": "+"}
    elif get_origin(kind) is UnionType:
        (kind,) = set(get_args(kind)) - {NoneType}
        syntax |= {} if spelling.flags else {"nargs": "?"}
    elif each.default not in (None, MISSING):
        syntax["default"] = each.default
    elif spelling.flags:
        syntax["required"] = True
    if get_origin(kind) is Literal:
        return syntax | {"choices": get_args(kind), "metavar": spelling.metavar}
    return syntax | {
        "type": _read_by(spelling.parse or _READERS[kind]),
        "metavar": spelling.metavar,
    }


def _read_by(read: Callable[[str], object]) -> Callable[[str], object]:
    def converted(text: str) -> object:
        try:
            return read(text)
        except UserError as error:
            raise ArgumentTypeError(error.cause) from None

    return converted


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10_000:
        raise UserError(f"{text!r} is not a whole number from 1 to 9999")
    return int(text)


_READERS: dict[type, Callable[[str], object]] = {
    str: str,
    int: _positive,
    Path: Path,
    Sm: Sm.parse,
    Ptx: Ptx.parse,
}
