"""Plants seeded faults in copies of clang's CUDA headers, and counts those that the audit finds.

Prints the table of docs/headers.md, then each survivor. A fault that stops a call from compiling is
left out. A fault that changes no probe's code is counted separately: this target does not compile
the faulty code, or the optimiser gives the same result, or no function of the SDK reaches the
fault.
"""

import argparse
import random
import re
import shutil
import sys
import tempfile
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, zip_longest
from pathlib import Path

from install_llvm import install
from nvptxgen.judge.checks import OPTIMISED
from nvptxgen.judge.experiments import Trial
from nvptxgen.judge.header_survey import HeaderSurvey, chosen_sms
from nvptxgen.loader.load import load
from nvptxgen.model.errors import UserError
from nvptxgen.model.header_function import HEADER_NAME
from nvptxgen.model.overload import Overload
from nvptxgen.model.probe import CompiledTo
from nvptxgen.model.stages import Stage
from nvptxgen.probe.sdk_compilers import Clang
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tools import Tools

CAUGHT, SURVIVED = "caught", "survived"
EQUIVALENT, NO_CHANGE = "equivalent", "changes no probe"
LEAST_SHARE = 0.95
_LARGE, _THINNING = 300, 13
# Each header, with a pattern for the SDK's files whose functions it can define.
HEADERS = {
    HEADER_NAME: r"sm_(20|3.)_intrinsics|sm_[0-9]+_rt",
    "__clang_cuda_device_functions.h": r"device_.*|.*atomic.*|sm_20_intrinsics|sm_70_rt",
    "__clang_cuda_math.h": r"math_functions|device_functions",
    "__clang_cuda_cmath.h": r"math_functions",
    "__clang_cuda_texture_intrinsics.h": r"texture.*|surface.*",
    "gpuintrin.h": r"gpuintrin",
    "nvptxintrin.h": r"gpuintrin",
}
_SWAP = re.compile(
    r'(?<=[(,] |.\()(__[a-z]\w*)(,\s+)(__[a-z]\w*)(?=[,)])|(?<=")\((__\w+)(\),\s+"\w"\()(__\w+)'
)
_CONSTANT = re.compile(r"(?<![\w.%])(?:0x[0-9a-fA-F]+|[0-9]+)(?![\w.])")
_VOLATILE = re.compile(
    r'(?s)(?: __volatile__| volatile)(\(".*?)(?:\s*: "memory")?(?=\);)|: "memory"'
)
_NOT_CODE = re.compile(r"(?s:/\*.*?\*/)|//.*|(?m:^\s*#\s*(?!define).*)")
_DEFINITION = re.compile(
    r"(?m)^(?:__DEVICE__|inline |__device__ |_DEFAULT_FN|__[A-Z_]+\w*\(|#define|template)"
)
_DEFINED = re.compile(
    r'__IMPL_\w+\("__i?((?:tex|surf)[A-Za-z0-9]+)|__(?:INTRINSIC|MAKE)_\w+\((\w+),'
    r"|(?:__DEVICE__|inline |__device__ |_DEFAULT_FN)[^(;]*?(\w+)\("
)
# These commute, so a swap of their arguments is seldom a fault.
_COMMUTES = re.compile(r"add|mul|min|max|avg|sad|absdiff|hypot|norm|fma|eq[24]|ne[24]")
_NUMBERED = re.compile(r"(BB|__local_depot|\$str)[0-9]+|\s")


@dataclass(frozen=True)
class Fault:
    kind: str
    header: str
    text: str
    """The text of the whole header, before the fault."""
    start: int
    end: int
    replacement: str

    @cached_property
    def _definition(self) -> str:
        """The text of the function, macro or macro invocation that contains the fault."""
        starts = [0, *(match.start() for match in _DEFINITION.finditer(self.text)), len(self.text)]
        index = bisect(starts, self.start)
        return self.text[starts[index - 1] : starts[index]]

    @property
    def function(self) -> str:
        """The name of the function that contains the fault, or "" if none does."""
        named = _DEFINED.match(self._definition)
        return named[named.lastindex or 0] if named else ""

    @property
    def is_equivalent(self) -> bool:
        """Whether the fault is of a sort that is known to change the code but not its meaning."""
        old, rest = self.text[self.start : self.end], self.text[self.end :]
        # A video instruction that writes every lane and does not add ignores its last operand.
        is_ignored = re.search(r'"v\w+[24](?![\w.]*\.add)\.', self._definition)
        if is_ignored and old == "0" and rest.startswith("));"):
            return True
        # Both branches of this function's sign test compute the maximum.
        if self.function == "__vmaxs2" and old == "0x8000":
            return True
        # A global address is its own generic address.
        return "global" in self.function and "cvta" in self.function and old == "1"

    def calls(self, other: "Fault") -> bool:
        return f"{other.function}(" in self._definition

    def __str__(self) -> str:
        line = self.text.count("\n", 0, self.start) + 1
        old, new = (
            " ".join(t.split()) for t in (self.text[self.start : self.end], self.replacement)
        )
        return f"{self.header}:{line}: {old!r} becomes {new!r}"


def _swapped(match: re.Match[str]) -> str:
    if match[1]:
        return f"{match[3]}{match[2]}{match[1]}"
    return f"({match[6]}{match[5]}{match[4]}"


_CHANGES: dict[str, tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = {
    "a swapped argument": (_SWAP, _swapped),
    "a changed constant": (_CONSTANT, lambda match: str(int(match[0], 0) ^ 1)),
    "a lost volatile": (_VOLATILE, lambda match: match[1] or ""),
}
# Few statements have a volatile or a clobber to lose, and most of those are alike.
_SHARES = (4, 4, 1)


def faults_in(header: str, text: str) -> Iterator[Fault]:
    code = _NOT_CODE.sub(lambda match: re.sub(r".", " ", match[0]), text)
    for kind, (pattern, change) in _CHANGES.items():
        for match in pattern.finditer(code):
            fault = Fault(kind, header, text, match.start(), match.end(), change(match))
            is_symmetric = pattern is _SWAP and _COMMUTES.search(fault.function)
            if fault.replacement != match[0] and not is_symmetric:
                yield fault


def shuffled(faults: Sequence[Fault], seed: int) -> Iterator[Fault]:
    """The faults in a random order, with the kinds taking turns by their shares."""
    generator = random.Random(seed)
    turns: list[Iterator[Fault]] = []
    for kind, share in zip(_CHANGES, _SHARES, strict=True):
        own = [fault for fault in faults if fault.kind == kind]
        turns += [iter(generator.sample(own, len(own)))] * share
    return filter(None, chain(*zip_longest(*turns)))


class Planter:
    """Plants faults and audits them. A compile is slow, so unrelated faults share one."""

    def __init__(self, survey: HeaderSurvey, folder: Path) -> None:
        self._folder = folder
        for header in HEADERS:
            shutil.copy(survey.clang.tools.clang.headers / header, folder)
        self._survey = replace(survey, clang=replace(survey.clang, flags=(f"-I{folder}",)))
        portable = (each.overload for each in survey.rules.portable)
        self._overloads = [*self._survey.of_the_sdk, *portable]
        self._stock: list[Trial] = []
        self._stock_code: dict[str, str | None] = {}

    def verdicts(self, faults: Sequence[Fault]) -> dict[Fault, str]:
        """The verdict on each fault, except those that stop the header compiling."""
        reach = {fault: self._names_near(fault) for fault in faults}
        known = {each.header_call.overload.name for each in self._stock}
        wanted = set().union(*reach.values()) - known
        seen = self._audit(lambda overload: overload.name in wanted)
        self._stock += seen
        self._stock_code |= self._code(seen)
        batches: list[dict[Fault, set[str]]] = []
        for fault, names in reach.items():
            batch = next((each for each in batches if _fits(fault, names, each)), None)
            if batch is None:
                batches.append(batch := {})
            batch[fault] = names
        return {fault: verdict for batch in batches for fault, verdict in self._tried(batch)}

    def _names_near(self, fault: Fault) -> set[str]:
        """The function that contains the fault, or else all that the fault's header can define."""
        files = rf"({HEADERS[fault.header]})\.h"
        near = {each.name for each in self._overloads if re.fullmatch(files, each.file)}
        return near & {fault.function, f"std::{fault.function}"} or near

    def _tried(self, batch: Mapping[Fault, set[str]]) -> Iterator[tuple[Fault, str]]:
        faults = sorted(batch, key=lambda fault: -fault.start)
        text = stock = faults[0].text
        for fault in faults:
            text = text[: fault.start] + fault.replacement + text[fault.end :]
        names = set().union(*batch.values())
        before = [each for each in self._stock if each.header_call.overload.name in names]
        path = self._folder / faults[0].header
        path.write_text(text)
        # Try a sample of a large batch first, since the sample nearly always shows the fault.
        parts = (
            [before[::_THINNING], before] if len(faults) == 1 and len(before) > _LARGE else [before]
        )
        for part in parts:
            code = self._code(part)
            differing = {name for name in code if code[name] != self._stock_code[name]}
            changed = {t.header_call.overload for t in part if t.probe.function in differing}
            new = self._found(self._audit(changed.__contains__)) - self._found(before)
            if new or not code:
                break
        path.write_text(stock)
        if code:
            caught = {name for name, _ in new}
            for fault in faults:
                verdict = EQUIVALENT if fault.is_equivalent else SURVIVED
                verdict = CAUGHT if batch[fault] & caught else verdict
                yield fault, verdict if any(o.name in batch[fault] for o in changed) else NO_CHANGE
        elif before and len(faults) > 1:
            for half in (faults[::2], faults[1::2]):
                yield from self._tried({fault: batch[fault] for fault in half})

    def _audit(self, is_wanted: Callable[[Overload], bool]) -> list[Trial]:
        return [each for task in self._survey.tasks(is_wanted) for each in task()]

    def _found(self, observations: Sequence[Trial]) -> set[tuple[str, object]]:
        """What the audit found, without the findings that it calls allowed."""
        allowance = self._survey.rules.allowance
        return {
            (
                t.header_call.overload.name,
                (t.probe.function, t.result.check, fault.cause, fault.actual),
            )
            for t in observations
            if (fault := t.result.fault)
            and not allowance(t.header_call.overload, fault.cause, fault.expected)
        }

    def _code(self, observations: Sequence[Trial]) -> dict[str, str | None]:
        """The PTX of each probe that was tried, or {} if a fault stops a probe from compiling."""
        code: dict[str, str | None] = {}
        portable = self._survey.rules.portable_header
        for is_portable in (False, True):
            clang = replace(self._survey.clang, header=portable if is_portable else "")
            # A probe that stock clang refuses would only cost a second compile.
            probes = {
                each.probe.function: each.probe
                for each in observations
                if (each.header_call.overload.file == portable) == is_portable
                and each.result.check is not Stage.HOST_CALL
                and self._stock_code.get(each.probe.function, "") is not None
            }
            try:
                found = clang.observe(OPTIMISED, CompiledTo.PTX, list(probes.values()))
            except UserError:
                return {}
            for name, seen in found.items():
                if name in self._stock_code and seen.failed:
                    return {}
                text = _NUMBERED.sub(r"\1", "".join([seen.ptx, *seen.ptx_callees]))
                code[name] = None if seen.failed else text
        return code


def _fits(fault: Fault, names: set[str], batch: Mapping[Fault, set[str]]) -> bool:
    """Whether a fault can join a batch, so that each finding still points to just one fault."""
    return all(
        other.header == fault.header
        and not names & theirs
        and not (fault.calls(other) or other.calls(fault))
        for other, theirs in batch.items()
    )


def score(bin_folder: Path, count: int, seed: int) -> bool:
    """Draws `count` faults, prints the verdicts, and says whether enough were caught."""
    tools, sdk, model = Tools(llvm_bin=bin_folder, timeout=60), Sdk.find(None), load()
    clang = Clang(tools, sdk, chosen_sms(tools, sdk)[-1])
    faults = [
        f for name in HEADERS for f in faults_in(name, (tools.clang.headers / name).read_text())
    ]
    with tempfile.TemporaryDirectory() as folder:
        planter = Planter(HeaderSurvey(clang, model.header_rules, model.encodings), Path(folder))
        verdicts = planter.verdicts(list(islice(shuffled(faults, seed), count)))
    counts = Counter((fault.kind, verdict) for fault, verdict in verdicts.items())
    columns = (CAUGHT, SURVIVED, EQUIVALENT, NO_CHANGE)
    print(f"| Fault in a header | {' | '.join(columns)} |\n|---|--:|--:|--:|--:|")
    for kind in _CHANGES:
        print(f"| {kind} | {' | '.join(str(counts[kind, column]) for column in columns)} |")
    survivors = [fault for fault, verdict in verdicts.items() if verdict == SURVIVED]
    caught = sum(verdict == CAUGHT for verdict in verdicts.values())
    print(f"\n{caught} of {caught + len(survivors)} caught", *survivors, sep="\n")
    return caught > 0 and caught >= LEAST_SHARE * (caught + len(survivors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    sys.exit(not score(install(load().release.number, for_tests=True), args.count, args.seed))
