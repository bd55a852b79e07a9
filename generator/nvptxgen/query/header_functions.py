"""What `show` says of a function of the generated CUDA header, such as `__ldcg`."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from nvptxgen.model.globs import glob_regex
from nvptxgen.model.header_function import (
    HEADER_NAME,
    AddressCast,
    BuiltinCall,
    Cast,
    Condition,
    HeaderFunction,
    InlinePtx,
    PublicName,
    Split,
)
from nvptxgen.model.release import Model
from nvptxgen.query.details import Argument, Details, VariantDetails

_FAMILY = "header"


def header_names(model: Model, pattern: str) -> list[PublicName]:
    return [each for each in model.header_names if glob_regex(pattern).fullmatch(each.name)]


def _declared(spelling: str, name: str) -> str:
    return f"{spelling}{name}" if spelling.endswith("*") else f"{spelling} {name}"


def _signature(function: HeaderFunction) -> str:
    params = (
        _declared(each.type.spelling, each.name) + (f" = {each.default}" if each.default else "")
        for each in function.params
    )
    return _declared(function.returns.spelling, f"{function.name}({', '.join(params)})")


def _where(condition: Condition) -> str:
    def cuda(version: int) -> str:
        return f"CUDA {version // 1000}.{version % 1000 // 10}"

    parts = [f"{condition.first_sm}+" if condition.first_sm else "any target"]
    if condition.first_cuda:
        parts.append(f"from {cuda(condition.first_cuda)}")
    if condition.until_cuda:
        parts.append(f"before {cuda(condition.until_cuda)}")
    return ", ".join(parts)


def _body(function: HeaderFunction) -> str:
    match body := function.body:
        case BuiltinCall():
            return f"calls {', '.join(body.builtins)}"
        case InlinePtx():
            return "is volatile inline assembly" if body.is_volatile else "is inline assembly"
        case Cast():
            return f"calls the overload on {', '.join(p.type.spelling for p in body.params)}"
        case Split():
            return f"calls the overload on {body.word.spelling} for each half of {body.value.name}"
        case AddressCast():
            return f"converts through a pointer to address space {body.space}"
    assert_never(body)


def _instructions(function: HeaderFunction, model: Model) -> list[str]:
    if isinstance(body := function.body, InlinePtx):
        return [str(body.opcode)]
    called = body.builtins if isinstance(body, BuiltinCall) else ()
    variants = (v for builtin in model.builtins if builtin.name in called for v in builtin.variants)
    return list(dict.fromkeys(variant.opcode for variant in variants if variant.opcode))


def header_details(name: PublicName, model: Model) -> Iterator[Details]:
    """One record for each overload, or a single record if the template defines the function."""

    def record(signature: str, gate: str, spec: str, note: str) -> Details:
        return Details(
            name.name, _FAMILY, signature, gate, gate, "", "", "", spec, False, [], [], [note], []
        )

    if not name.functions:
        at = name.source
        yield record(
            name.name, "", f"{at.file}:{at.line}", "is written out in the header's template"
        )
    for function in name.functions:
        gate, at = _where(function.condition), function.source
        details = record(_signature(function), gate, f"{at.file}:{at.line}", _body(function))
        if function.serves:
            details.notes.append(f"the SDK's {name.name} calls this function")
        details.arguments += (Argument(each.name, each.type.spelling) for each in function.params)
        details.variants += (
            VariantDetails({}, [], None, [], ptx, gate) for ptx in _instructions(function, model)
        )
        yield details


def header_text(records: Sequence[Details]) -> str:
    pages = []
    for record in records:
        rows = [("header", ", on ".join(filter(None, [HEADER_NAME, record.table_gate])))]
        rows += [("body", record.notes[0]), *(("note", note) for note in record.notes[1:])]
        rows += [*(("PTX", each.ptx or "") for each in record.variants), ("spec", record.spec)]
        pages.append("".join([f"{record.signature}\n", *(f"  {k:12}{v}\n" for k, v in rows)]))
    return "\n".join(pages)
