"""Reads the rules of `audit --headers`, from `headers/audit.yaml` and `headers/gpuintrin.yaml`."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from nvptxgen.loader.header_schema import (
    FOLDER,
    Argument,
    AuditFile,
    FunctionMeaning,
    Functions,
    KernelAttribute,
    PortableFile,
    combinations,
    read_header_file,
    vocabulary_of,
)
from nvptxgen.loader.nodes import Text, located
from nvptxgen.loader.schema import Document
from nvptxgen.loader.vocabulary import Vocabulary, answer, identifier, integer
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.header_rules import (
    Allowance,
    AttributeUse,
    Domain,
    HeaderRules,
    OverloadFilter,
    PortableFunction,
)
from nvptxgen.model.overload import Overload
from nvptxgen.model.signature import HALF_FORMATS, Parameter, Values, ValueType
from nvptxgen.model.stages import Cause
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.parser import parse_function

E = TypeVar("E", bound=StrEnum)


def read_header_rules(spec: Path, documents: Sequence[Document]) -> HeaderRules:
    audit = read_header_file(spec / FOLDER / "audit.yaml", AuditFile)
    portable = read_header_file(spec / FOLDER / "gpuintrin.yaml", PortableFile)
    vocabulary = vocabulary_of(portable, documents)
    return HeaderRules(
        left_out=tuple(map(_selection, audit.left_out)),
        any_type=audit.any_type,
        inexact=tuple(map(_selection, audit.inexact)),
        domains=tuple(_domains([*portable.arguments, *audit.arguments])),
        allowances=tuple(
            Allowance(
                _selection(rule),
                _member(Cause, "cause", cause),
                rule.instead_of or "*",
                rule.why,
                rule.link,
            )
            for rule in audit.allowed
            for cause in rule.cause
        ),
        portable_header=portable.header,
        portable_names=_selection(portable.public),
        portable=tuple(
            function
            for entry in portable.functions
            for function in _portable_functions(entry, portable.header, vocabulary)
        ),
        included=tuple(_plain(name, r"[\w./]+", "a header") for name in audit.included or ()),
        float_classes={
            str(identifier(name)): _float_format(word)
            for name, word in (audit.float_classes or {}).items()
        },
        kernel_attributes=tuple(
            use for attribute in audit.kernel_attributes or () for use in _uses(attribute)
        ),
    )


def _plain(text: Text, pattern: str, what: str) -> str:
    """Checks text against a pattern, because the text is pasted into a probe's source."""
    if not re.fullmatch(pattern, text, re.ASCII):
        raise UserError(f"{text!r} is not {what}", text.at)
    return str(text)


def _float_format(word: Text) -> str:
    if word not in HALF_FORMATS:
        raise unknown("format", word, HALF_FORMATS, word.at)
    return str(word)


def _uses(attribute: KernelAttribute) -> Iterator[AttributeUse]:
    name = str(identifier(attribute.name))
    if not (attribute.arguments or attribute.parameters):
        raise UserError(f"{name} needs 'arguments' or 'parameters'", attribute.at)
    for text in attribute.arguments or ():
        numbers = _plain(text, r"[0-9, ()]+", "a list of numbers")
        yield AttributeUse(name, f"{name}({numbers})", is_on_a_parameter=False)
    for text in attribute.parameters or ():
        type_ = _plain(text, r"[\w ]+", "the name of a type")
        yield AttributeUse(name, f"{name} {type_}", is_on_a_parameter=True)


def _selection(rule: Functions) -> OverloadFilter:
    for glob in (*(rule.match or ()), *(rule.unless or ()), *(rule.files or ())):
        with located(glob.at):
            glob_regex(glob)
    return OverloadFilter(
        tuple(rule.match or ["*"]), tuple(rule.unless or ()), tuple(rule.files or ["*"])
    )


def _member(members: type[E], what: str, word: Text) -> E:
    if word not in set(map(str, members)):
        raise unknown(what, word, members, word.at)
    return members(word)


def _domains(rules: Sequence[Argument]) -> Iterator[Domain]:
    for rule in rules:
        values: Values | tuple[int, ...]
        if not rule.values:
            raise UserError("'values' is empty", rule.at)
        if len(rule.values) == 1 and rule.values[0][0].isalpha():
            values = _member(Values, "kind of value", rule.values[0])
        else:
            values = tuple(integer(word, -(2**63), 2**64 - 1) for word in rule.values)
        is_constant = answer(rule.constant, default=False)
        if is_constant and isinstance(values, Values):
            raise UserError("the 'values' of a constant must be numbers", rule.at)
        yield from (Domain(_selection(rule), name, values, is_constant) for name in rule.name)


def _portable_functions(
    entry: FunctionMeaning, header: str, vocabulary: Vocabulary
) -> Iterator[PortableFunction]:
    for _, axes in combinations(entry.each, entry.variants or (), vocabulary, entry.at):
        name = identifier(Text(vocabulary.expand(entry.name, axes), entry.name.at))
        parameters = tuple(
            Parameter(identifier(each), _value_type(vocabulary.ctype(expression, axes)))
            for each, expression in (entry.args or {}).items()
        )
        returns = _value_type(vocabulary.ctype(entry.returns or Text("void", entry.at), axes))
        overload = Overload(name, returns, parameters, header)
        ptx = _as_function(overload, vocabulary.expand(entry.means, axes))
        try:
            parse_function(ptx)
        except PtxError as error:
            raise UserError(f"in the meaning of {name}: {error}", entry.means.at) from None
        yield PortableFunction(overload, ptx, entry.at)


def _value_type(ctype: CType) -> ValueType:
    return ValueType.of(ctype, ctype.size, ctype.pointee.size if ctype.is_pointer else 0)


def _as_function(overload: Overload, lines: str) -> str:
    """A PTX function around lines that read each argument from `$name`, and write `$result`."""
    bits = {parameter.name: 8 * parameter.type.size for parameter in overload.parameters}
    declared = ", ".join(f".param .b{size} {name}_in" for name, size in bits.items())
    loads = "".join(f"ld.param.b{size} ${name}, [{name}_in];\n" for name, size in bits.items())
    result = store = ""
    if size := 8 * overload.returns.size:
        result, store = f"(.param .b{size} out)", f"st.param.b{size} [out], $result;\n"
    return f".func {result} {overload.name}({declared}) {{\n{loads}{lines}\n{store}ret;\n}}\n"
