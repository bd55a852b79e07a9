"""Reads PTX, from one line of the spec to a whole file that clang, llc or nvcc wrote."""

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Address, Group, Instruction, Name, Number, Operand
from nvptxgen.ptx.module import Function, Module, Variable
from nvptxgen.ptx.opcode import Opcode, type_bits

_MAX_NESTING = 8
_NAME = r"[%$A-Za-z_][\w$]*"
# Comments, and the directives that end with their line.
_IGNORED = re.compile(r"//.*|/\*(?s:.*?)\*/|\.(?:loc|file|version|target|address_size)\s.*")
_TOP_LEVEL = re.compile(r"\s*([^;{=]*)([;{=])")
_HEADER = re.compile(rf"\.(func|entry)\s*(?:\(([^)]*)\)\s*)?({_NAME})\s*(?:\(([^)]*)\))?")
_IN_BODY = re.compile(rf"\s*(?:([{{}}])|({_NAME})\s*:(?!:)|([^;]*);)")
_STATEMENT = re.compile(rf"(?:@(!?)({_NAME})\s+)?([\w.:]+)(.*)", re.DOTALL)
_TOKEN = re.compile(r"[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?|[%$\w.]+|\S")
_OPERAND_NAME = re.compile(rf"{_NAME}(?:\.\w+)?", re.ASCII)
_DECLARATION = re.compile(r"((?:\s*\.[\w:]+(?:\s+[0-9]+)?)+)\s*([^=]*)(?:=(.*))?", re.DOTALL)
_DECLARATOR = re.compile(rf"\s*({_NAME})\s*(<[0-9]{{1,9}}>)?((?:\s*\[[0-9]{{0,12}}\])*)\s*")
_SPACES = ("reg", "param", "local", "shared", "global", "const")
_ELEMENTS = "xyzw4567"  # PTX has no name for those after the fourth.
_HANDLES = ("texref", "samplerref", "surfref")


@lru_cache(maxsize=8192)
def parse_instruction(text: str) -> Instruction:
    """One statement, with or without its semicolon."""
    text = text.strip().removesuffix(";")
    if not (match := _STATEMENT.fullmatch(text)):
        raise PtxError(f"cannot read {_excerpt(text)}")
    guard = Name(match[2], bool(match[1])) if match[2] else None
    try:
        return Instruction(Opcode.parse(match[3]), _operands(match[4].strip()), guard)
    except ValueError:
        raise PtxError(f"cannot read the operands of {_excerpt(text)}") from None


def _excerpt(text: str) -> str:
    return repr(" ".join(text.split())[:80])


@lru_cache(maxsize=2048)
def _operands(text: str) -> tuple[Operand, ...]:
    return _Tokens(text).until("")


class _Tokens:
    """A recursive-descent parser of operands, which raises ValueError on a syntax error."""

    def __init__(self, text: str) -> None:
        self._left = _TOKEN.findall(text)[::-1]

    def _next(self) -> str:
        return self._left.pop() if self._left else ""

    def _peek(self) -> str:
        return self._left[-1] if self._left else ""

    def _accept(self, token: str) -> bool:
        if self._peek() != token:
            return False
        self._next()
        return True

    def until(self, closer: str, depth: int = 0) -> tuple[Operand, ...]:
        items: list[Operand] = []
        while not self._accept(closer):
            if depth > _MAX_NESTING or (items and not self._accept(",")):
                raise ValueError
            item = self._operand(depth)
            items.append(Group("|", (item, self._atom())) if self._accept("|") else item)
        return tuple(items)

    def _operand(self, depth: int) -> Operand:
        for opener, closer in ("{}", "()"):
            if self._accept(opener):
                return Group(opener, self.until(closer, depth + 1))
        if not self._accept("["):
            atom = self._atom()
            is_offset = isinstance(atom, Name) and not atom.is_negated and self._peek() == "+"
            return Name(str(atom), offset=self._offset()) if is_offset else atom
        base, offset = self._atom(), self._offset()
        if self._accept(","):
            return Address(base, offset, self.until("]", depth + 1))
        if not self._accept("]"):
            raise ValueError
        return Address(base, offset)

    def _offset(self) -> int:
        if not (self._accept("+") or self._peek() == "-"):
            return 0
        if not isinstance(number := self._atom(), Number):
            raise ValueError
        return number.value

    def _atom(self) -> Name | Number:
        if self._accept("-"):
            number = _number(self._next())
            if number.float_bits:
                sign = 1 << (number.float_bits - 1)
                return replace(number, value=number.value ^ sign)
            return Number(-number.value)
        is_negated = self._accept("!")
        if _OPERAND_NAME.fullmatch(token := self._next()):
            return Name(token, is_negated)
        if is_negated:
            raise ValueError
        return _number(token)


def _number(token: str) -> Number:
    if token[:2].lower() in ("0f", "0d"):
        return Number(int(token[2:], 16), 32 if token[1] in "fF" else 64)
    if "." in token:
        return Number(int.from_bytes(struct.pack("<d", float(token)), "little"), 64)
    digits = token.removesuffix("U")
    return Number(int(digits, 8 if digits[:1] == "0" and digits.isdecimal() else 0))


@lru_cache(maxsize=16384)
def _declared(text: str) -> tuple[Variable, ...]:
    """The variables that a directive declares, if any. A register's `size` is in bits."""
    if not (match := _DECLARATION.fullmatch(text)):
        raise PtxError(f"cannot read {_excerpt(text)}")
    words = Opcode.parse(".".join(["declaration", *re.findall(r"\.([\w:]+)", match[1])]))
    if not (space := next((word for word in words.modifiers if word in _SPACES), None)):
        return ()
    if not (words.types or set(_HANDLES) & set(words.modifiers)):
        raise PtxError(f"no type in {_excerpt(text)}")
    bits = type_bits(words.types[0]) if words.types else 64
    found = []
    for declarator in match[2].split(","):
        if not (parts := _DECLARATOR.fullmatch(declarator)):
            raise PtxError(f"cannot read {_excerpt(text)}")
        initial = None if match[3] is None else tuple(_initial(match[3]))
        count = words.vector
        for length in re.findall(r"\[([0-9]*)\]", parts[3]):
            count *= int(length) if length else len(initial or ())
        size = count * (bits if space == "reg" else bits // 8)
        found.append(Variable(parts[1] + (parts[2] or ""), space, bits // 8, size, initial))
    return tuple(found)


def _initial(text: str) -> Iterator[Number | Name]:
    """The elements of an initialiser. An expression on addresses is kept as its text."""
    for element in re.sub(r"[{}\s]", "", text).split(","):
        try:
            (operand,) = _Tokens(element).until("")
        except ValueError:
            operand = Name(element)
        yield operand if isinstance(operand, Number) else Name(element)


@dataclass
class _Block:
    """The labels and declarations of one `{ }` block."""

    start: int
    labels: dict[str, int] = field(default_factory=dict)
    declared: list[Variable] = field(default_factory=list)


class _Body:
    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.labels: dict[str, int] = {}
        self.declared: list[Variable] = []
        self._inner_blocks = 0

    def read(self, text: str, position: int) -> int:
        """Parses a body from after its opening brace, and returns the position after its end."""
        blocks = [_Block(0)]
        while blocks:
            if not (match := _IN_BODY.match(text, position)):
                raise PtxError(f"a function does not end, at {_excerpt(text[position:])}")
            position = match.end()
            brace, label, statement = match.groups()
            if statement and statement[0] != ".":
                self.instructions.append(parse_instruction(statement))
            elif statement:
                if not statement.startswith((".pragma", ".callprototype", ".branchtargets")):
                    blocks[-1].declared += _declared(statement)
            elif label:
                blocks[-1].labels[label] = len(self.instructions)
            elif brace == "{":
                blocks.append(_Block(len(self.instructions)))
            elif brace:
                self._close(blocks.pop(), is_inner=bool(blocks))
        return position

    def scalars(self, declared: Sequence[Variable], start: int = 0) -> list[Variable]:
        """Splits each vector register into scalar registers, and returns the new declarations.

        The instructions from index `start` on are rewritten to use the scalar registers.
        """
        found: list[Variable] = []
        operands: dict[str, Operand] = {}
        for variable in declared:
            bits = 8 * variable.element_size
            if variable.space != "reg" or not 0 < bits < variable.size:
                found.append(variable)
                continue
            for vector in _members(variable):
                names = [Name(f"{vector.name}.{e}") for e in _ELEMENTS[: vector.size // bits]]
                found += (replace(vector, name=name.text, size=bits) for name in names)
                operands[vector.name] = Group("{", tuple(names))
                colours = (f"{vector.name}.{colour}" for colour in "rgba")
                operands.update(zip(colours, names, strict=False))
        if operands:
            self.instructions[start:] = [
                instruction.substituted(lambda name: operands.get(name.text, name))
                for instruction in self.instructions[start:]
            ]
        return found

    def _close(self, block: _Block, *, is_inner: bool) -> None:
        block.declared = self.scalars(block.declared, block.start)
        if not is_inner:
            self.labels |= block.labels
            self.declared += block.declared
            return
        self._inner_blocks += 1
        suffix = f"${self._inner_blocks}"
        declared = [each for variable in block.declared for each in _members(variable)]
        own = {*block.labels, *(variable.name for variable in declared)}
        self.instructions[block.start :] = [
            instruction.renamed(lambda name: name + suffix if name in own else name)
            for instruction in self.instructions[block.start :]
        ]
        self.labels |= {label + suffix: index for label, index in block.labels.items()}
        self.declared += (replace(each, name=each.name + suffix) for each in declared)


def _members(variable: Variable) -> list[Variable]:
    """The registers that a declaration stands for: `%r<2>` is `%r0` and `%r1`."""
    stem, _, count = variable.name.partition("<")
    if not count:
        return [variable]
    if int(count[:-1]) > 65536:
        raise PtxError(f"too many registers in {variable.name}")
    return [replace(variable, name=f"{stem}{index}") for index in range(int(count[:-1]))]


def _parameters(text: str | None) -> tuple[Variable, ...]:
    declarations = filter(None, map(str.strip, (text or "").split(",")))
    return tuple(variable for each in declarations for variable in _declared(each))


def _function(header: re.Match[str], body: _Body) -> Function:
    kind, name = header[1], header[3]
    results, params = (tuple(body.scalars(_parameters(text))) for text in (header[2], header[4]))
    declared = (*results, *params, *body.declared)
    return Function(
        name=name,
        params=params,
        results=results,
        body=tuple(body.instructions),
        labels=body.labels,
        registers={v.name.partition("<")[0]: v.size for v in declared if v.space == "reg"},
        variables=tuple(variable for variable in body.declared if variable.space != "reg"),
        is_kernel=kind == "entry",
    )


def parse_module(text: str) -> Module:
    """Parses a PTX file, or any sequence of whole functions and variables from one."""
    text = _IGNORED.sub("", text).rstrip()
    functions: dict[str, Function] = {}
    variables: list[Variable] = []
    position = 0
    while position < len(text):
        if not (match := _TOP_LEVEL.match(text, position)):
            raise PtxError(f"cannot read {_excerpt(text[position:])}")
        position, header = match.end(), _HEADER.search(match[1])
        if match[2] == "{" and header:
            body = _Body()
            position = body.read(text, position)
            functions[header[3]] = _function(header, body)
        elif match[2] != ";":
            # An initialiser, or a section of debugging information.
            if not (position := text.find(";" if match[2] == "=" else "}", position) + 1):
                raise PtxError(f"{_excerpt(match[1])} does not end")
            if match[2] == "=":
                variables += _declared(text[match.start(1) : position - 1])
        elif match[1] and not header:
            variables += _declared(match[1])
    return Module(functions, tuple(variables))


def parse_function(text: str) -> Function:
    """The first function that a text defines."""
    if function := next(iter(parse_module(text).functions.values()), None):
        return function
    raise PtxError("there is no function")
