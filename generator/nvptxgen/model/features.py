"""Reads and writes clang's feature strings, such as `(sm_80|sm_86),(ptx70|ptx71)`."""

import re
from collections.abc import Sequence
from functools import lru_cache

from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Box, Gate, Grid
from nvptxgen.model.targets import Ptx, Sm, Version

_TOKEN = re.compile(r"[A-Za-z0-9_.+-]+|\S")
_VERSION = re.compile(r"\b(?:(sm_[1-9][0-9]{1,3}[af]?)|(ptx[1-9][0-9]{1,2}))\b")
_MAX_DEPTH = 32


def feature_string(boxes: Sequence[Box], parentheses: bool) -> str:
    """The feature string that accepts the union of the boxes.

    Without `parentheses`, clang's grammar has room for one box only.
    """

    def conjunction(box: Box) -> str:
        sides = ["|".join(map(str, side)) for side in box if side]
        bracket = parentheses and (len(sides) > 1 or len(boxes) > 1)
        return ",".join(f"({side})" if bracket else side for side in sides)

    return "|".join(map(conjunction, boxes))


def versions_in(features: str) -> list[Version]:
    return [Sm.parse(sm) if sm else Ptx.parse(ptx) for sm, ptx in _VERSION.findall(features)]


@lru_cache(maxsize=4096)
def parse_features(features: str, grid: Grid, parentheses: bool = True) -> Gate:
    """The targets that a feature string accepts. A feature that is not on the grid is never set.

    `,` binds tighter than `|` in the releases that have parentheses, and looser in the others.
    """
    if not features:
        return grid.everywhere
    text = features if parentheses else "(" + features.replace(",", "),(") + ")"
    tokens = ["", *reversed(_TOKEN.findall(text))]

    def refuse(expected: str) -> UserError:
        return UserError(f"bad feature string {features[:200]!r}: expected {expected}")

    def alternatives(depth: int) -> Gate:
        gate, current = grid.nowhere, operand(depth)
        while tokens[-1] in (",", "|"):
            if tokens.pop() == ",":
                current &= operand(depth)
            else:
                gate, current = gate | current, operand(depth)
        return gate | current

    def operand(depth: int) -> Gate:
        token = tokens.pop()
        if token == "(":
            if depth == _MAX_DEPTH:
                raise refuse(f"at most {_MAX_DEPTH} levels of parentheses")
            gate = alternatives(depth + 1)
            if tokens.pop() != ")":
                raise refuse("')'")
            return gate
        if not (token[:1].isascii() and token[:1].isalnum()):
            raise refuse("a feature")
        return _feature_gates(grid).get(token, grid.nowhere)

    gate = alternatives(0)
    if tokens != [""]:
        raise refuse("',' or '|'")
    return gate


def ptxs_with_no_chip(features: str, grid: Grid, parentheses: bool = True) -> tuple[Ptx, ...]:
    """The PTX versions with which clang accepts a builtin when no `sm_` feature is set."""
    return parse_features(features, _chipless(grid), parentheses).ptxs


@lru_cache(maxsize=16)
def _chipless(grid: Grid) -> Grid:
    """A grid whose only SM is one that no feature string can name."""
    return Grid({Sm(0): grid.ptxs[0]}, grid.ptxs, {})


@lru_cache(maxsize=16)
def _feature_gates(grid: Grid) -> dict[str, Gate]:
    return {str(sm): grid.box([sm]) for sm in grid.sms} | {
        str(ptx): grid.box(ptxs=[ptx]) for ptx in grid.ptxs
    }
