"""Gives new WMMA builtins their rows and case labels in EmitNVPTXBuiltinExpr, or adopts it all."""

import re
from collections.abc import Sequence

from nvptxgen.emit.lowering import HEADERS, ROWS
from nvptxgen.emit.mapping import MAPPING_NAME, load_store_case, mma_case, with_role
from nvptxgen.emit.render import verbatim
from nvptxgen.fork.source import NeedsHand, Source
from nvptxgen.model.builtin import Builtin, WmmaRole

ADOPTED = "mma-info"
_LABEL = re.compile(r"\bcase\s+NVPTX::BI(\w+)\s*:")
_LOOKUPS = ("getNVPTXMmaLdstInfo", "getNVPTXMmaInfo")
_STRUCTS = ("NVPTXMmaLdstInfo", "NVPTXMmaInfo")
_HELPER_MACROS = re.compile(r"(?m)^#(?:define|undef) MMA_(?:INTR|LDST)\b(?:.*\\\r?\n)*.*\n")


def is_adopted(source: Source) -> bool:
    return ADOPTED in source.regions()


def _find(source: Source, pattern: str, what: str) -> re.Match[str]:
    if match := re.search(pattern, source.outside_regions().code):
        return match
    raise NeedsHand(f"cannot find {what}; include {MAPPING_NAME} by hand", source.location(0))


def _body(source: Source, function: str) -> tuple[int, int]:
    """From the start of a function's definition to its closing brace."""
    match = _find(
        source, rf"(?m)^(?:\w.*)?\b{function}\([^;{{}}]*\)\s*{{", f"the function {function}"
    )
    return match.start(), source.closing(match.end() - 1)


def _labels(source: Source, function: str) -> list[re.Match[str]]:
    return list(_LABEL.finditer(source.outside_regions().code, *_body(source, function)))


def _cases_region(role: WmmaRole) -> str:
    return f"{role}-cases"


def add_rows(source: Source, new: Sequence[Builtin], existing: Sequence[Builtin]) -> None:
    """Keep the regions in hand-written tables in step with the new builtins."""
    written = hand_lowered(source)
    new = [builtin for builtin in with_role(new, *WmmaRole) if builtin.name not in written]
    interleaved = bool(re.search(r"Layout\s*\*\s*2\s*\+\s*Satf", source.code))
    rows = (
        [load_store_case(b) for b in with_role(new, WmmaRole.LOAD, WmmaRole.STORE)],
        [mma_case(b, interleaved=interleaved) for b in with_role(new, WmmaRole.MMA)],
    )
    for function, name, cases in zip(_LOOKUPS, ("load-store-rows", "mma-rows"), rows, strict=True):
        offset = 0
        if cases:
            switch = re.compile(r"switch\s*\(BuiltinID\)\s*{").search(
                source.code, *_body(source, function)
            )
            if not switch:
                raise NeedsHand(f"add these to {function}: {''.join(cases)}", source.location(0))
            offset = source.line_end(switch.end())
        source.set_region(name, "".join(cases), offset)
    for role in WmmaRole:
        body = "".join(f"  case NVPTX::BI{builtin.name}:\n" for builtin in with_role(new, role))
        offset = source.line_start(_role_labels(source, role, existing)[0].start()) if body else 0
        source.set_region(_cases_region(role), body, offset)


def _role_labels(
    source: Source, role: WmmaRole, builtins: Sequence[Builtin]
) -> list[re.Match[str]]:
    names = {builtin.name for builtin in with_role(builtins, role)}
    if labels := [label for label in _labels(source, "EmitNVPTXBuiltinExpr") if label[1] in names]:
        return labels
    cause = f"cannot find the case labels of the WMMA {role} builtins in EmitNVPTXBuiltinExpr"
    raise NeedsHand(cause, source.location(_body(source, "EmitNVPTXBuiltinExpr")[0]))


def hand_lowered(source: Source) -> set[str]:
    return {label[1] for label in _LABEL.finditer(source.outside_regions().code)}


def set_glue(source: Source, *, wanted: bool) -> None:
    """The few lines through which EmitNVPTXBuiltinExpr reaches the table-driven lowering."""
    includes = "".join(f'#include "{name}"\n' for name in (HEADERS[-1], ROWS)) * wanted
    glue = verbatim("clang/lib/CodeGen/glue.cpp") * wanted
    opening = source.code.index("{", _body(source, "EmitNVPTXBuiltinExpr")[0]) if wanted else 0
    source.set_region("table-lowering", glue, source.line_end(opening))
    start = source.outside_regions().code
    first_code = re.search(r"(?m)^using namespace", start)
    lines = list(
        re.compile(r"(?m)^#include .*\n").finditer(
            start, 0, first_code.start() if first_code else len(start)
        )
    )
    source.set_region("table-includes", includes, lines[-1].end() if lines else 0)


def refuse_missing_satf(source: Source, new: Sequence[Builtin]) -> None:
    """Upstream's lowering reads a sixth argument unless it knows the builtin by name."""
    test = re.search(r"if \(BuiltinID ==[^;{}]*SatfArg = 0", source.code)
    for builtin in with_role(new, WmmaRole.MMA):
        if len(builtin.immediates) == 1 and test and builtin.name not in test[0]:
            cause = (
                f"{builtin.name} has no satf argument; make this test 'if (E->getNumArgs() < 6)'"
            )
            raise NeedsHand(cause, source.location(test.start()))


def adopt(source: Source, builtins: Sequence[Builtin]) -> None:
    """Replace the hand-written tables and case lists by includes of the generated file."""
    add_rows(source, [], builtins)
    known = {builtin.name for builtin in with_role(builtins, *WmmaRole)}
    for function in _LOOKUPS:
        for label in _labels(source, function):
            if label[1] not in known:
                raise NeedsHand(
                    f"adopting would lose the row of {label[1]}; describe it in an overlay, "
                    "with 'kind: wmma'",
                    source.location(label.start()),
                )
    for role in WmmaRole:
        labels = _role_labels(source, role, builtins)
        start, end = labels[0].start(), labels[-1].end()
        if _LABEL.sub(lambda m: "" if m[1] in known else m[0], source.code[start:end]).strip():
            cause = f"other code stands among the WMMA {role} labels; move it after them"
            raise NeedsHand(cause, source.location(start))
        # What follows the last label on its line, such as a brace, gets a line of its own.
        rest = source.text[end : source.line_end(end)].strip()
        start = source.line_start(start)
        source.replace(start, source.line_end(end), f"  {rest}\n" * bool(rest))
        source.set_region(_cases_region(role), _include(f"{role.name}_CASES"), start)
    spans = [_body(source, function) for function in _LOOKUPS]
    for name in _STRUCTS:
        match = _find(source, rf"(?m)^struct {name}\s*{{", f"the struct {name}")
        spans.append((match.start(), source.closing(match.end() - 1)))
    spans += [(match.start(), match.end() - 1) for match in _HELPER_MACROS.finditer(source.code)]
    for start, end in sorted(spans, reverse=True):
        start, end = source.with_comments_above(start), source.line_end(end)
        while source.text[end : source.line_end(end)].isspace():
            end = source.line_end(end)
        source.replace(start, end, "")
    source.replace(start, start, "\n")
    source.set_region(ADOPTED, _include("INFO"), start)


def _include(part: str) -> str:
    return f'#define GET_NVPTX_MMA_{part}\n#include "{MAPPING_NAME}"\n'
