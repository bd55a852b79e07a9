"""Writes `__clang_cuda_intrinsics.h`, which takes the place of clang's own header of that name.

The header must not break a program that builds with the stock header, so each function is of one of
three kinds. The template's comments explain the C++ behind the last two.

- A function that the stock header has is declared exactly as it is there.
- A function that the stock header lacks is *added*. Overload resolution ranks it below any function
  of the program's own, and taking the address of the name ignores it.
- A function that another header gets wrong, or leaves undefined, is *interposed*: a function with
  a private name takes its symbol. Name lookup never sees the correction.

`definitions.py` writes one function, and `macros.py` folds functions that are alike into macros.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from nvptxgen.emit.headers.macros import folded
from nvptxgen.model.header_function import HEADER_NAME, NEVER, HeaderFunction, HeaderSection
from nvptxgen.model.release import Model
from nvptxgen.render import render

FOLDER = "clang/lib/Headers/nvptx_wrappers"
PATH = f"{FOLDER}/{HEADER_NAME}"


class Group(NamedTuple):
    """Consecutive functions under one `#if`."""

    condition: str
    has_c_linkage: bool
    text: str
    is_last: bool


def cuda_header_files(model: Model, command: str) -> dict[str, str]:
    if not (header := model.cuda_header):
        return {}
    releases = sorted({function.in_stock_from for function in header.functions} - {0, NEVER})
    text = render(PATH, header=header, groups=_groups, releases=releases, command=command)
    return {PATH: text}


def _groups(section: HeaderSection) -> Iterator[Group]:
    runs = groupby(section.functions, lambda each: (_condition(each), each.has_c_linkage))
    for (condition, has_c_linkage), functions in runs:
        run = list(functions)
        text = folded(run, section.title)
        yield Group(condition, has_c_linkage, text, run[-1] is section.functions[-1])


def _condition(function: HeaderFunction) -> str:
    condition, terms = function.condition, []
    if condition.first_sm:
        terms.append(f"__NVPTX_HAS_SM({condition.first_sm.number})")
    if condition.first_cuda:
        terms.append(f"CUDA_VERSION >= {condition.first_cuda}")
    if condition.until_cuda:
        terms.append(f"CUDA_VERSION < {condition.until_cuda}")
    if function.in_stock_from:
        terms.append("__cplusplus >= 201103L")
    return " && ".join(terms)
