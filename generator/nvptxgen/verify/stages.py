"""The three stages from CUDA to machine code, each run on a batch of named functions."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TypeVar

from nvptxgen.emit.calls import (
    DEVICE_FLAGS,
    TRIPLE,
    Call,
    language_flags,
    shared_params,
    target_flags,
)
from nvptxgen.emit.cuda_tests import prelude
from nvptxgen.model.targets import Target
from nvptxgen.toolchain.process import Result
from nvptxgen.toolchain.ptxas import Ptxas
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify.isolate import Attempt, isolate
from nvptxgen.verify.listing import Listing

T = TypeVar("T")

_CLANG_ERROR = re.compile(r"^<stdin>:([0-9]+):[0-9]+: (?:fatal )?error: (.*)", re.MULTILINE)
_PTXAS_ERROR = re.compile(r", line ([0-9]+); (error|fatal) *: (.*)")
_CODEGEN_ERROR = re.compile(r"needs target feature|cannot compile this")
_NAMED_IN_CRASH = re.compile(r"In function: (\w+)|function '@?(\w+)'|declaration '(\w+)'")
_UNSELECTED = re.compile(r"Cannot select: intrinsic %([\w.]+)")


@dataclass
class Compiled:
    listings: list[Listing] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    """By function."""

    def function(self, name: str) -> str | None:
        return next((x.functions[name] for x in self.listings if name in x.functions), None)

    def account_for(self, names: Collection[str]) -> "Compiled":
        """A tool that exits 0 and leaves a function out has still failed on it."""
        for name in names:
            if name not in self.failures and self.function(name) is None:
                self.failures[name] = "the compiler wrote no code for it"
        return self


def cuda_flags(calls: Collection[Call], target: Target, *action: str) -> list[str]:
    return [*DEVICE_FLAGS, *language_flags(calls), *target_flags(target), "-x", "cuda", *action]


def back_end_flags(target: Target) -> list[str]:
    return ["-triple", TRIPLE, *target_flags(target), "-x", "ir", "-S", "-o", "-"]


def _blame(
    errors: Sequence[tuple[str, str]], head: str, items: Sequence[T], texts: Sequence[str]
) -> dict[T, str]:
    """The first error, given as (line, message), in the text of each item."""
    starts = list(accumulate((t.count("\n") for t in texts), initial=head.count("\n") + 1))
    blamed: dict[T, str] = {}
    for line, message in errors:
        if 0 <= (index := bisect_right(starts, int(line)) - 1) < len(items):
            blamed.setdefault(items[index], message)
    return blamed


def _named_in_crash(result: Result) -> set[str]:
    return {name for names in _NAMED_IN_CRASH.findall(result.errors) for name in names}


def refusals(tools: Tools, target: Target, calls: Sequence[Call]) -> dict[Call, str]:
    """Clang's error for each call that it refuses. One function holds all, to get all at once."""

    def attempt(batch: Sequence[Call]) -> Attempt[Call]:
        params = ", ".join(["bool go", *shared_params(batch)])
        head = f"{prelude(batch)}__device__ void f({params}) {{\n"
        # `if` keeps a builtin that does not return from making the rest unreachable.
        lines = [f"  if (go) {call.shared_expression};\n" for call in batch]
        flags = cuda_flags(batch, target, "-emit-llvm-only", "-fno-caret-diagnostics")
        result = tools.clang.cc1(flags, f"{head}{''.join(lines)}}}\n", tools.time_limit(len(batch)))
        errors = _CLANG_ERROR.findall(result.errors)
        # After a Sema error, CodeGen has not looked at the function.
        complete = result.status == 1 and all(_CODEGEN_ERROR.search(m) for _, m in errors)
        return Attempt(result, _blame(errors, head, batch, lines), hides_nothing=complete)

    return isolate(calls, attempt).failures


def front_end(tools: Tools, target: Target, sources: Mapping[Call, str]) -> Compiled:
    """IR for each call's function."""

    def attempt(batch: Sequence[Call]) -> Attempt[Call]:
        head, texts = prelude(batch), [sources[call] for call in batch]
        flags = cuda_flags(batch, target, "-emit-llvm", "-o", "-")
        result = tools.clang.cc1(flags, head + "".join(texts), tools.time_limit(len(batch)))
        blamed = _blame(_CLANG_ERROR.findall(result.errors), head, batch, texts)
        if blamed and len(batch) > 1:
            blamed |= refusals(tools, target, batch)
        named = _named_in_crash(result)
        return Attempt(result, blamed, [call for call in batch if call.function in named])

    found = isolate(list(sources), attempt)
    failures = {call.function: message for call, message in found.failures.items()}
    compiled = Compiled([Listing.of_ir(output) for output in found.outputs], failures)
    return compiled.account_for([call.function for call in sources])


def back_end(
    compile_ir: Callable[[str, int], Result],
    ir: Sequence[Listing],
    names: Collection[str],
    alone: Collection[str] = (),
) -> Compiled:
    """PTX for the named functions. `compile_ir` takes a module and how many functions it has."""
    compiled = Compiled()
    for listing in ir:

        def attempt(batch: Sequence[str], listing: Listing = listing) -> Attempt[str]:
            result = compile_ir(listing.text(batch), len(batch))
            return Attempt(result, suspects=_suspects(result, listing, batch))

        present = [name for name in listing.functions if name in names]
        found = isolate(present, attempt, [name for name in present if name in alone])
        compiled.listings += map(Listing.of_ptx, found.outputs)
        compiled.failures |= found.failures
    return compiled.account_for(names)


def _suspects(result: Result, ir: Listing, batch: Sequence[str]) -> list[str]:
    """The functions that a crash names, or that call the intrinsic it names."""
    if unselected := _UNSELECTED.search(result.errors):
        overload = r"(\.(v[0-9]+)?(p|i|f|bf)[0-9]\w*)*"
        call = re.compile(rf"@{re.escape(unselected[1])}{overload}\(")
        return [name for name in batch if call.search(ir.functions[name])]
    named = _named_in_crash(result)
    return [name for name in batch if name in named]


def clang_back_end(tools: Tools, target: Target) -> Callable[[str, int], Result]:
    # The front end has already run the IR passes and the verifier.
    flags = [*back_end_flags(target), "-disable-llvm-passes", "-disable-llvm-verifier"]
    return lambda ir, count: tools.clang.cc1(flags, ir, tools.time_limit(count))


def assemble(
    tools: Tools, ptxas: Ptxas, target: Target, ptx: Sequence[Listing], *, parse_only: bool = False
) -> dict[str, str]:
    """The first complaint of ptxas about each function that it refuses."""
    failures: dict[str, str] = {}
    for listing in ptx:

        def attempt(batch: Sequence[str], listing: Listing = listing) -> Attempt[str]:
            limit = tools.time_limit(len(batch) * (1 if parse_only else 10))
            result = ptxas.assemble(listing.text(batch), target, limit, parse_only=parse_only)
            errors = _PTXAS_ERROR.findall(result.errors)
            texts = [listing.functions[name] for name in batch]
            blamed = _blame([(line, m) for line, _, m in errors], listing.head, batch, texts)
            complete = parse_only and all(level == "error" for _, level, _ in errors)
            return Attempt(result, blamed, hides_nothing=complete)

        failures |= isolate(list(listing.functions), attempt).failures
    return failures
