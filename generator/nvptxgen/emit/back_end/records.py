"""The records of new intrinsics, for IntrinsicsNVVM.td."""

from collections.abc import Mapping, Sequence

from nvptxgen.emit.back_end.idioms import Idioms
from nvptxgen.emit.back_end.loops import FIXED, NAME, STRING, Definition, Setting, Term, folded
from nvptxgen.emit.back_end.tablegen import (
    BREAK,
    INDENT,
    INNER_BREAK,
    Printer,
    listed,
    value_of,
    wrapped,
)
from nvptxgen.model.new_intrinsic import AnyType, MatchType, NewIntrinsic, RecordType

_IMPLIED_BY_PURE_CLASS = ("IntrNoMem", "IntrSpeculatable")


def _type(type_: RecordType, idioms: Idioms) -> str:
    if isinstance(type_, AnyType):
        return f"llvm_{type_}_ty"
    if isinstance(type_, MatchType):
        return f"LLVMMatchType<{type_.number}>"
    if not type_.is_pointer:
        return f"llvm_{type_.mangled() if type_.lanes else type_.ir()}_ty"
    if space := type_.address_space:
        return idioms.pointer_types.get(space, f"LLVMQualPointerType<{space}>")
    return "llvm_ptr_ty"


def _builtin_class(intrinsic: NewIntrinsic, idioms: Idioms) -> tuple[Term, ...]:
    """The parent class that links the intrinsic to its builtin, and any argument that it takes."""
    if not (builtin := intrinsic.clang_builtin):
        return ()
    if idioms.has_nvvm_builtin and builtin == f"__{intrinsic.enum}":
        return (Term(FIXED, "NVVMBuiltin"),)
    return Term(FIXED, "ClangBuiltin<"), Term(STRING, builtin, ">")


def record_definition(intrinsic: NewIntrinsic, idioms: Idioms) -> Definition:
    types = [Term(FIXED, _type(each, idioms)) for each in intrinsic.record_types or ()]
    count, properties = len(intrinsic.lowering.outputs), intrinsic.properties
    base = "DefaultAttrsIntrinsic" if intrinsic.is_pure else "Intrinsic"
    own_properties, settings = [], [Setting("IntrProperties", tuple(properties))]
    if intrinsic.is_pure and idioms.pure_class:
        # A `let` would replace the properties that the class adds.
        base, settings = idioms.pure_class, []
        own_properties = [Term(FIXED, p) for p in properties if p not in _IMPLIED_BY_PURE_CLASS]
    own_name = []
    if intrinsic.name != f"llvm.{intrinsic.enum.replace('_', '.')}":
        own_name.append(Term(STRING, intrinsic.name))
    lists = (
        [Term(NAME, f"int_{intrinsic.enum}"), Term(FIXED, base)],
        _builtin_class(intrinsic, idioms),
        types[:count],
        types[count:],
        own_properties,
        own_name,
    )
    return Definition(tuple(map(tuple, lists)), tuple(settings))


def _lines(lists: list[list[str]], settings: Sequence[Setting], margin: str) -> list[str]:
    (name, base), builtin, results, params, properties, own_name = lists
    arguments = [_list(results), _list(params)]
    if settings or properties or own_name:
        arguments += [value_of(settings[0]) if settings else _list(properties), *own_name]
    # Move a whole list to a new line if it does not fit on the current one.
    whole = [argument.replace(BREAK, INNER_BREAK) for argument in arguments]
    head = f"def {name} :" + (f" {''.join(builtin)}," if builtin else "")
    return [
        *wrapped(margin, head, margin + 3 * INDENT),
        *wrapped(margin + 2 * INDENT, f"{base}<{listed(whole)}>;", margin + 3 * INDENT),
    ]


def _list(items: Sequence[str]) -> str:
    return f"[{listed(items)}]"


def _axes_of_records(intrinsics: Sequence[NewIntrinsic]) -> dict[str, Mapping[str, str]]:
    """The axes of each record, except those that only distinguish overloads of that record."""
    first: dict[str, Mapping[str, str]] = {}
    of_overloads = set()
    for each in intrinsics:
        axes = first.setdefault(each.enum, each.axes)
        of_overloads |= {axis for axis, value in each.axes.items() if axes.get(axis) != value}
    return {
        enum: {axis: value for axis, value in axes.items() if axis not in of_overloads}
        for enum, axes in first.items()
    }


def records_of(intrinsics: Sequence[NewIntrinsic], idioms: Idioms, *, loops: bool = True) -> str:
    """The records of one entry.

    The text must go inside the `let` that sets TargetPrefix.
    """
    axes = _axes_of_records(intrinsics) if loops else {}
    members = [
        (axes.get(each.enum, {}), record_definition(each, idioms))
        for each in intrinsics
        if each.record_types is not None
    ]
    return Printer(folded(members), _lines).text()
