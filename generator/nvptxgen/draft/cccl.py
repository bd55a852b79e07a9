"""Reads the instruction forms of NVIDIA's `cuda::ptx` from CCCL's generated headers.

Each wrapper in those headers holds one `asm` statement for each form that it can emit. Only the
statement is read, since the comments above it are wrapped at arbitrary words. A *form* is an opcode
with the shape of its operands. Builtins are compared with CCCL by their forms.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nvptxgen.files import display_path, read_text
from nvptxgen.model.cxx_text import without_comments
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.opcodes import comparable
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Address, Group, Instruction, Operand
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.parser import parse_instruction

_GENERATED = ("cuda", "__ptx", "instructions", "generated")
_GUARDED = re.compile(r"(?ms)^# *if __cccl_ptx_isa >= ([0-9]+)\b(.*?)^# *endif // __cccl_ptx_isa")
_KEYWORD = re.compile(r"\b_*asm_*\b")
_ASSEMBLY = re.compile(r'\w+(?:\s+_*volatile_*)?\s*\(\s*((?:"[^"]*"\s*)+)([^;]*);')
_BINDING = re.compile(r'"([=+]?[a-z])"\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)')
_DECLARATION = re.compile(r"\.reg +\.(pred|[bus](?:8|16|32|64|128)|f32|f64) +(\w+)")
_NUMBERED = re.compile(r"%(?=[0-9])")
_SPECIAL_REGISTER = re.compile(r"%(?![a-z]{1,2}[0-9]+$).*")
_CARRIERS = ("mov", "setp", "selp")


class Form(NamedTuple):
    opcode: Opcode
    shape: str

    def __str__(self) -> str:
        return f"{self.opcode} {self.shape}".rstrip()


class Binding(NamedTuple):
    """An operand of an `asm` statement, such as `"r"(__size)`."""

    constraint: str
    expression: str


class Statement(NamedTuple):
    """One `asm` statement. In its instructions, the register `%rN` stands for `bindings[N]`."""

    instruction: Instruction
    """The statement's main instruction."""
    carriers: tuple[Instruction, ...]
    """The other instructions, which move values to and from predicates and wide registers."""
    declared: dict[str, str]
    """The type of each register that the statement declares."""
    bindings: tuple[Binding, ...]
    ptx: int
    """The PTX version in the `#if` around the statement, in CCCL's numbering: 860 is PTX 8.6."""
    at: Location


class Headers(NamedTuple):
    forms: dict[Form, Statement]
    """Each form, with the first statement that has it."""
    unread: list[tuple[Location, str]]
    """The statements that could not be parsed, each with the cause."""


def form_of(instruction: Instruction) -> Form:
    opcode = comparable(instruction.opcode)
    shapes = list(map(_shape, instruction.operands))
    if opcode.mnemonic == "mov":
        shapes[1:] = sorted(filter(_SPECIAL_REGISTER.fullmatch, instruction.names))
    return Form(opcode, ", ".join(shapes))


def _shape(operand: Operand) -> str:
    if isinstance(operand, Address):
        return f"[{', '.join(['a', *map(_shape, operand.rest)])}]"
    if isinstance(operand, Group) and len(operand.items) > 1:
        return f"{{{len(operand.items)}}}"
    return "x"


def generated_headers(folder: Path) -> list[Path]:
    """CCCL's generated headers, given their folder or any folder of CUDA or CCCL above it."""
    prefixes = ((), ("include",), ("include", "cccl"), ("cccl",), ("libcudacxx", "include"))
    tails = [_GENERATED[start:] for start in range(1, len(_GENERATED) + 1)]
    for parts in (*((*prefix, *_GENERATED) for prefix in prefixes), *tails):
        if headers := sorted(folder.joinpath(*parts).glob("*.h")):
            return headers
    raise UserError(f"{folder} does not hold CCCL's headers {'/'.join(_GENERATED)}/*.h")


def read_cccl(folder: Path) -> Headers:
    headers = Headers({}, [])
    for path in generated_headers(folder):
        for version, at, parts in _assembly(path):
            try:
                if version is None:
                    raise PtxError("the statement is under no '#if __cccl_ptx_isa >='")
                if not parts:
                    raise PtxError("the statement does not start with a string")
                statement = _statement(parts[1], parts[2], version, at)
            except PtxError as error:
                headers.unread.append((at, str(error)))
            else:
                headers.forms.setdefault(form_of(statement.instruction), statement)
    if not (headers.forms or headers.unread):
        raise UserError(f"the headers in {folder} have no asm statement of cuda::ptx")
    return headers


def _assembly(path: Path) -> Iterator[tuple[int | None, Location, re.Match[str] | None]]:
    """Every `asm` statement of a header: its PTX version, location, strings and operand lists."""
    text, name = read_text(path).replace("\r\n", "\n"), display_path(path)
    guards, code = list(_GUARDED.finditer(text)), without_comments(text, keep_strings=True)
    line, counted = 1, 0
    for start in (keyword.start() for keyword in _KEYWORD.finditer(code)):
        line += text.count("\n", counted, start)
        counted = start
        version = next((int(each[1]) for each in guards if each.start() < start < each.end()), None)
        yield version, Location(name, line), _ASSEMBLY.match(code, start)


def _statement(strings: str, rest: str, version: int, at: Location) -> Statement:
    assembly = "".join(re.findall(r'"([^"]*)"', strings))
    text = _NUMBERED.sub("%r", re.sub(r"//.*?(\\n|$)|\\[nt]", " ", assembly))
    text = re.sub(r"^{(.*)}$", r"\1", text.replace("%%", "%").strip())
    lines = (each.strip() for each in text.split(";"))
    found = [parse_instruction(each) for each in lines if each and each[0] != "."]
    if not found:
        raise PtxError("the statement has no instruction")
    own = next((each for each in found if each.opcode.mnemonic not in _CARRIERS), found[0])
    bindings = tuple(Binding(*match) for match in _BINDING.findall(rest))
    carriers = tuple(each for each in found if each is not own)
    declared = {name: type_ for type_, name in _DECLARATION.findall(text)}
    return Statement(own, carriers, declared, bindings, version, at)
