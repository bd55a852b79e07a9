"""Compares the CUDA intrinsics header of two models, and the rules by which headers are audited."""

from collections.abc import Iterator, Sequence

from nvptxgen.diff.difference import Change, OtherEntry, Status
from nvptxgen.diff.entries import field_changes
from nvptxgen.diff.records import spelt
from nvptxgen.model.header_function import HEADER_NAME, CudaHeader, HeaderFunction
from nvptxgen.model.release import Model

_FUNCTIONS = "header functions"
_HEADERS = "headers"
_BODY = ("HeaderFunction.body",)


def header_changes(old: Model, new: Model) -> Iterator[OtherEntry]:
    before, after = old.cuda_header, new.cuda_header
    if before and after:
        yield from _function_changes(before.functions, after.functions)
        if changes := frame_changes(before, after):
            yield OtherEntry(_HEADERS, HEADER_NAME, Status.CHANGED, tuple(changes))
    elif before or after:
        yield OtherEntry(_HEADERS, HEADER_NAME, Status.ADDED if after else Status.REMOVED)
    if changes := field_changes(old.header_rules, new.header_rules):
        yield OtherEntry(_HEADERS, "the audit's rules", Status.CHANGED, tuple(changes))


def frame_changes(old: CudaHeader, new: CudaHeader) -> list[Change]:
    """Changes to the header outside its functions, which affect every function."""
    changes = field_changes(old, new, ("CudaHeader.sections",))
    before, after = (
        [section.then_includes for section in header.sections if section.then_includes]
        for header in (old, new)
    )
    if before != after:
        cause = "It includes other headers"
        changes.append(Change("includes", cause, spelt(before), spelt(after), breaking=True))
    return changes


def _function_changes(
    old: Sequence[HeaderFunction], new: Sequence[HeaderFunction]
) -> Iterator[OtherEntry]:
    before, after = _by_signature(old), _by_signature(new)
    for key, function in after.items():
        if key not in before:
            yield OtherEntry(_FUNCTIONS, function.name, Status.ADDED)
        elif changes := field_changes(before[key], function):
            # A change to the function's body cannot break a caller's build. Any other change can.
            is_declared_otherwise = bool(field_changes(before[key], function, _BODY))
            marked = (
                change._replace(breaking=is_declared_otherwise, changes_results=True, where=key[0])
                for change in changes
            )
            yield OtherEntry(_FUNCTIONS, function.name, Status.CHANGED, tuple(marked))
    for key, function in before.items():
        if key not in after:
            gone = Change("removed", "A header function is gone", key[0], "none", breaking=True)
            yield OtherEntry(_FUNCTIONS, function.name, Status.REMOVED, (gone,))


def _by_signature(functions: Sequence[HeaderFunction]) -> dict[tuple[str, int], HeaderFunction]:
    """The functions, keyed by signature and occurrence.

    Two functions may share a signature if their `#if` conditions exclude each other.
    """
    found: dict[tuple[str, int], HeaderFunction] = {}
    for function in functions:
        types = ", ".join(param.type.spelling for param in function.params)
        signature, count = f"{function.name}({types})", 0
        while (signature, count) in found:
            count += 1
        found[signature, count] = function
    return found
