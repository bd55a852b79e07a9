"""An intrinsic as LLVM declares it, and whether a lowering fits it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest

from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location, UserError, suggestion
from nvptxgen.model.lowering import RETURNS, Register
from nvptxgen.model.release import E, Model
from nvptxgen.model.variant import Variant

_FAMILIES = {
    "any": ".*",
    "anyint": r"(<[0-9]+ x )?i[0-9]+>?",
    "anyfloat": r"(<[0-9]+ x )?(half|bfloat|float|double)>?",
    "anyvector": "<.*>",
    "anyptr": "ptr.*",
}


@dataclass(frozen=True)
class IntrinsicRecord:
    name: str
    enum: str
    results: tuple[str, ...]
    params: tuple[str, ...]
    """Each is an IR type, an overloaded type such as `anyint`, or `#N` for overloaded type N."""
    constants: frozenset[int]
    """The operands that are ImmArg."""
    ranges: Mapping[int, range]
    properties: frozenset[str]
    builtin: str | None
    """The record's ClangBuiltin, which clang lowers to this intrinsic with no C++."""
    source: Location
    operand_properties: frozenset[str] = frozenset()
    """The properties with arguments, such as NoCapture. `properties` has those with none."""
    default_properties: frozenset[str] = frozenset()
    """The properties that the record has implicitly, as a DefaultAttrsIntrinsic does."""
    resolved_fields: str = ""
    """TableGen's text for the types, and for each field of the record not represented above."""

    @property
    def type(self) -> str:
        results = ", ".join(self.results)
        results = f"{{{results}}}" if len(self.results) > 1 else results or "void"
        return f"{results} ({', '.join(self.params)})"


Intrinsics = Mapping[str, IntrinsicRecord]


def with_overlays_fitted(model: Model, intrinsics: Intrinsics) -> Model:
    """Checks the lowerings that overlays give against LLVM's intrinsics, and completes them.

    A lowering in an overlay that does not fit its intrinsic is bad input, and raises an error. The
    release's own entries are not checked here, since a mismatch in one of them is a finding about
    the release.
    """
    builtins = (
        fitted(b, intrinsics) if b.is_overlaid and b.is_lowerable else b for b in model.builtins
    )
    return replace(model, builtins=tuple(builtins))


def fitted(entry: E, intrinsics: Intrinsics) -> E:
    """The entry with the enums and overloaded types of its intrinsics filled in.

    Raises `UserError` if a lowering does not fit its intrinsic.
    """
    variants = (
        _fitted(entry, variant, intrinsics) if variant.is_lowered and variant.intrinsic else variant
        for variant in entry.variants
    )
    return replace(entry, variants=tuple(variants))


def _fitted(entry: Entry, variant: Variant, intrinsics: Intrinsics) -> Variant:
    name, at = variant.intrinsic or "", variant.source or entry.source
    if variant.operation and name not in intrinsics:
        raise UserError(
            f"this LLVM lacks {name}, and only 'sync' and a new build can add a 'new-intrinsic'; "
            f"for the plugin or a stock clang, give '{entry.name}' 'lower: {{as: asm}}' instead",
            at,
        )
    if not (real := intrinsics.get(name)):
        hint = suggestion(name, (other for other in intrinsics if other[:12] == name[:12]))
        cause = f"'{entry.name}' maps to {name}, which is not an intrinsic of this LLVM{hint}"
        raise UserError(cause, at)
    overloads: list[Register] = []
    sides = (
        ("result", variant.lowering.outputs, real.results),
        ("operand", variant.lowering.inputs, real.params),
    )
    for _, ours, theirs in sides:
        overloads += (r for r, wanted in zip(ours, theirs, strict=False) if wanted in _FAMILIES)
    for side, ours, theirs in sides:
        for index, (register, wanted) in enumerate(zip_longest(ours, theirs)):
            if wanted and wanted[0] == "#" and int(wanted[1:]) < len(overloads):
                wanted = overloads[int(wanted[1:])].type.ir()
            if difference := _difference(register, wanted):
                raise UserError(
                    f"'{entry.name}' would call {name} in a way which is not its type, "
                    f"{real.type}: {side} {index} {difference}",
                    at,
                )
    for index, register in enumerate(variant.lowering.inputs):
        if index in real.constants and not register.is_constant:
            raise UserError(
                f"{name}, {real.type}, needs operand {index}, the argument '{register.name}' of "
                f"'{entry.name}', to be declared a constant",
                at,
            )
    overload = tuple(register.operand for register in overloads)
    given = [operand.type.mangled() for operand in variant.overload]
    if given and given != [operand.type.mangled() for operand in overload]:
        names = ", ".join(register.name for register in overloads) or "nothing"
        raise UserError(f"{name}, {real.type}, is overloaded on {names}", at)
    return replace(variant, enum=real.enum, overload=variant.overload or overload)


def _difference(register: Register | None, wanted: str | None) -> str | None:
    if not register:
        return f"is missing, and must be {wanted}"
    ours = register.type.ir()
    what = "the value returned" if register.name == RETURNS else f"'{register.name}'"
    if not wanted:
        return f"({what}) is one too many"
    if wanted == "derived" or re.fullmatch(_FAMILIES.get(wanted) or re.escape(wanted), ours):
        return None
    return f"({what}) is {ours}, and must be {wanted}"
