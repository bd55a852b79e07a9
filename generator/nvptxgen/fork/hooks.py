"""The few lines through which a tree's CodeGen and Sema reach the generated files."""

import re
from dataclasses import dataclass

from nvptxgen.emit import codegen, sema
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.switch import Function

_INCLUDE, _ADOPTED, _CALL = "include", "adopted", "call"
_TARGET_CHECKS = re.compile(r"(?m)^  if \(Context\.BuiltinInfo\.isTSBuiltin\(BuiltinID\)\)")
_EARLY_HOOK = """\
  if (Context.getTargetInfo().getTriple().isNVPTX() &&
      !Context.BuiltinInfo.isAuxBuiltinID(BuiltinID) &&
      checkNVPTXBuiltin(*this, BuiltinID, TheCall))
    return ExprError();
"""


@dataclass(frozen=True)
class Site:
    function: str
    file: str
    call: str
    test: str
    """The call as a statement that returns if it has dealt with the builtin."""


CODEGEN = Site(
    "EmitNVPTXBuiltinExpr",
    codegen.NAME,
    "emitNVPTXBuiltin({self}, BuiltinID, E)",
    "if (Value *V = {call})\n  return V;",
)
SEMA = Site(
    "CheckNVPTXBuiltinFunctionCall",
    sema.NAME,
    "checkNVPTXBuiltin({self}, BuiltinID, TheCall)",
    "if ({call})\n  return true;",
)


def is_adopted(source: Source) -> bool:
    return _ADOPTED in source.regions()


def unhook(source: Source) -> None:
    for name in (_INCLUDE, _ADOPTED, _CALL):
        source.set_region(name, "")


def hook(source: Source, site: Site, *, adopted: bool) -> None:
    """Regions stay where they are. A new call goes after the hand-written cases, which win."""
    function = Function.find(source, site.function)
    if function:
        offset, text = _call(function, site, source)
    elif site is SEMA and (checks := _TARGET_CHECKS.search(source.outside_regions().code)):
        # Before LLVM 17, Sema has no function for NVPTX.
        function = Function.find(source, "CheckBuiltinFunctionCall")
        offset, text = checks.start(), _EARLY_HOOK
    if not function:
        raise Conflict(f"cannot find the function {site.function}", source.location(0))
    source.set_region(_CALL, text, offset, in_code=True)
    name, other = (_ADOPTED, _INCLUDE) if adopted else (_INCLUDE, _ADOPTED)
    source.set_region(name, f'#include "{site.file}"\n', function.start, in_code=True)
    source.set_region(other, "")


def _call(function: Function, site: Site, source: Source) -> tuple[int, str]:
    is_apart = "SemaNVPTX::" in function.source.code[function.start : function.opening]
    call = site.call.format(self="SemaRef" if is_apart else "*this")
    code, region = function.source.code, source.regions().get(_CALL)
    if not code[region.end if region else function.opening + 1 : function.end - 1].strip():
        return source.line_start(function.end - 1), f"  return {call};\n"
    offset, margin = source.line_end(function.opening), "  "
    if region:
        margin = region.body[: len(region.body) - len(region.body.lstrip())]
    elif function.default:
        offset, margin = function.default, "    "
    elif function.switch:
        offset = source.line_start(function.switch[0])
    return offset, "".join(f"{margin}{line}\n" for line in site.test.format(call=call).split("\n"))
