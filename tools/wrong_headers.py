"""Plants seeded faults in copies of clang's CUDA headers, and counts those that the audit finds.

Prints the table of docs/headers.md, then each survivor. A fault that stops the header compiling is
drawn again. One that changes the code of no probe is counted apart: it is in code that this target
does not compile, or the optimiser makes the same of it, or no function of the SDK reaches it.
"""

import argparse
import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

from install_llvm import install
from nvptxgen.headers.code import Code
from nvptxgen.headers.compilers import Clang
from nvptxgen.headers.examination import Observation
from nvptxgen.headers.probes import Probe
from nvptxgen.headers.run import Survey, chosen_sms
from nvptxgen.loader.load import load
from nvptxgen.model.errors import UserError
from nvptxgen.model.header_function import HEADER_NAME
from nvptxgen.model.overload import Overload
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tools import Tools

CAUGHT, SURVIVED, NO_CHANGE = "caught", "survived", "changes no probe"
LEAST_SHARE = 0.95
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
_DEFINED = re.compile(r"(?m)^(?:__DEVICE__|inline __device__|__device__ inline)[^(;]*?(\w+)\(")
_NUMBERED = re.compile(r"(BB|__local_depot|_param_|\$str)[0-9]+")


@dataclass(frozen=True)
class Fault:
    kind: str
    header: str
    text: str
    """Of the whole header, before the fault."""
    start: int
    end: int
    replacement: str

    @property
    def function(self) -> str:
        return ["", *_DEFINED.findall(self.text, 0, self.start)][-1]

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


def faults_in(header: str, text: str) -> Iterator[Fault]:
    code = _NOT_CODE.sub(lambda match: re.sub(r".", " ", match[0]), text)
    for kind, (pattern, change) in _CHANGES.items():
        for match in pattern.finditer(code):
            if (replacement := change(match)) != match[0]:
                yield Fault(kind, header, text, match.start(), match.end(), replacement)


def shuffled(faults: Sequence[Fault], seed: int) -> Iterator[Fault]:
    """One of each kind in turn."""
    generator = random.Random(seed)
    kinds = [[fault for fault in faults if fault.kind == kind] for kind in _CHANGES]
    return filter(None, chain(*zip_longest(*(generator.sample(each, len(each)) for each in kinds))))


class Planter:
    def __init__(self, survey: Survey, folder: Path) -> None:
        self._folder = folder
        for header in HEADERS:
            shutil.copy(survey.clang.tools.clang.headers / header, folder)
        self._survey = replace(survey, clang=replace(survey.clang, flags=(f"-I{self._folder}",)))
        self._before: dict[
            tuple[str, frozenset[str]], tuple[list[Observation], Mapping[Probe, object]]
        ] = {}

    def verdict(self, fault: Fault) -> str | None:
        """None if the header no longer compiles."""
        path = self._folder / fault.header
        stock, names = path.read_text(), self._names_near(fault)
        try:
            if (key := (fault.text, names)) not in self._before:
                path.write_text(fault.text)
                seen = self._audit(names)
                self._before[key] = seen, self._code(seen)
            before, code_before = self._before[key]
            path.write_text(fault.text[: fault.start] + fault.replacement + fault.text[fault.end :])
            if not (code := self._code(before)):
                return None
            changed = frozenset(p.overload.name for p in code if code[p] != code_before[p])
            if not changed:
                return NO_CHANGE
            return CAUGHT if self._found(self._audit(changed)) - self._found(before) else SURVIVED
        finally:
            path.write_text(stock)

    def _names_near(self, fault: Fault) -> frozenset[str]:
        """Those worth compiling: the function that the fault is in, or else all of its header's."""
        survey = self._survey
        overloads = [*survey.of_the_sdk, *(each.overload for each in survey.rules.portable)]
        near = {o.name for o in overloads if re.fullmatch(rf"({HEADERS[fault.header]})\.h", o.file)}
        own = near & {fault.function, f"std::{fault.function}"}
        line_start = fault.text.rfind("\n", 0, fault.start)
        is_in_body = (
            "\n}" not in fault.text[fault.text.rfind(fault.function, 0, fault.start) : line_start]
        )
        return frozenset(own if own and is_in_body else near)

    def _audit(self, names: frozenset[str]) -> list[Observation]:
        def is_wanted(overload: Overload) -> bool:
            return overload.name in names

        return [each for task in self._survey.tasks(is_wanted) for each in task()]

    def _found(self, observations: Sequence[Observation]) -> set[object]:
        """A finding that the audit calls allowed does not count."""
        why_allowed = self._survey.rules.why_allowed
        return {
            (probe, result.check, result.fault.cause, result.fault.actual)
            for probe, _, _, result in observations
            if result.fault and not why_allowed(probe.overload, result.fault.cause)
        }

    def _code(self, observations: Sequence[Observation]) -> dict[Probe, object]:
        """Of every probe that the audit tried. Empty if clang cannot read the header."""
        code: dict[Probe, object] = {}
        for clang in {each.clang.header: each.clang for each in observations}.values():
            probes = list(
                dict.fromkeys(o.probe for o in observations if o.clang.header == clang.header)
            )
            try:
                outcomes = clang.compile(probes).outcomes
            except UserError:
                return {}
            for probe, outcome in outcomes.items():
                is_code = isinstance(outcome, Code)
                code[probe] = _NUMBERED.sub(r"\1", repr(outcome)) if is_code else None
        return code


def score(bin_folder: Path, count: int, seed: int) -> bool:
    """`count` faults that change some probe's code."""
    tools, sdk, model = Tools(llvm_bin=bin_folder, timeout=60), Sdk.find(None), load()
    clang = Clang(tools, sdk, chosen_sms(tools, sdk)[-1])
    faults = [
        f for name in HEADERS for f in faults_in(name, (tools.clang.headers / name).read_text())
    ]
    verdicts: dict[Fault, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        planter = Planter(Survey(clang, model.header_rules, model.encodings), Path(folder))
        for fault in shuffled(faults, seed):
            if verdict := planter.verdict(fault):
                verdicts[fault] = verdict
                print(f"{verdict}: {fault}", file=sys.stderr)
            if sum(each != NO_CHANGE for each in verdicts.values()) == count:
                break
    counts = Counter((fault.kind, verdict) for fault, verdict in verdicts.items())
    columns = (CAUGHT, SURVIVED, NO_CHANGE)
    print(f"| Fault in a header | {' | '.join(columns)} |\n|---|--:|--:|--:|")
    for kind in _CHANGES:
        print(f"| {kind} | {' | '.join(str(counts[kind, column]) for column in columns)} |")
    survivors = [fault for fault, verdict in verdicts.items() if verdict == SURVIVED]
    caught = sum(verdict == CAUGHT for verdict in verdicts.values())
    print(f"\n{caught} of {caught + len(survivors)} caught", *survivors, sep="\n")
    return caught >= LEAST_SHARE * (caught + len(survivors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    sys.exit(not score(install(load().release.number, for_tests=True), args.count, args.seed))
