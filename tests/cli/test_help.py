"""Each `--help` explains every option, and has an example that the command takes."""

import re
import shlex
from dataclasses import fields

import pytest

from nvptxgen.audit.kinds import Kind
from nvptxgen.cli.arguments import COMMANDS, module_of, parse
from support import nvptxgen

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("command", [None, *COMMANDS])
def test_the_example_is_taken_as_it_stands(command):
    text = nvptxgen(*filter(None, [command]), "--help").out
    (example,) = re.findall(r"example:\n  nvptxgen (.*)", text)
    assert command in (None, parse(shlex.split(example)).command)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_has_a_text(command):
    text = "".join(nvptxgen(command, "--help").out.split())
    for field in fields(module_of(command).Options):
        spelling = field.metadata["spelling"]
        assert len(spelling.help.split()) >= 3, field.name
        words = "".join(spelling.help.partition("%")[0].split())
        assert words in text and all(flag in text for flag in spelling.flags)


def test_kind_lists_the_kinds_that_it_takes():
    listed = set(re.findall(r"[\w-]+", nvptxgen("fix", "--help").out.partition("finding:")[2]))
    for kind in Kind:
        if kind in listed:
            assert parse(["fix", "--kind", kind]).kinds == [kind]
        else:
            assert "fix looks at no header and no MLIR" in nvptxgen("fix", "--kind", kind).err
