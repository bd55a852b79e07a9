"""Finds a legal call of each intrinsic by trial, and then its constants, opcode and gate.

TableGen gives only an intrinsic's types and some ranges. So each candidate entry is compiled with
llc and parsed by ptxas, on a few likely targets, until one works. Sample values then show which
constants are legal, the PTX shows the opcode and the order of operands, and bisection finds the
gate.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from nvptxgen.draft.entries import Candidate, values_words
from nvptxgen.judge.instruction import is_plumbing
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.model.affixes import common_start
from nvptxgen.model.entry import Entry
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import gate_yaml
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Target
from nvptxgen.probe.bisect import Plan, bisected
from nvptxgen.probe.code import Code
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.ir_cases import IrCase
from nvptxgen.probe.ir_functions import ir_test
from nvptxgen.probe.steps import Observation, refuse_missing_answers
from nvptxgen.ptx.errors import PtxError
from nvptxgen.toolchain.tools import Tools

GUESSES = (*range(9), 12, 15, 16, 24, 26, 28, 31, 32, 40, 64, 128, 255, 256, 264, 2**31 - 1)
_FIRST_GUESSES = (0, 1, 32, 128)
_CARRIERS = ("st.volatile", "setp", "selp", "and.b16", "cvta")

RunAll = Callable[[str, Sequence[Callable[[], Any]]], list[Any]]


@dataclass
class Bench:
    tools: Tools
    release: Release
    build: Callable[[Sequence[Candidate]], list[Entry]]
    run_all: RunAll

    def _compiled(self, target: Target, cases: Sequence[IrCase]) -> list[Observation]:
        probes = {case.function: ir_test(case, target, self.release.style) for case in cases}
        seen = Pipeline(self.tools, target, parse_only=True).from_ir(list(probes.values()))
        refuse_missing_answers(seen, target)
        return [seen[case.function] for case in cases]

    def _first_calls(self, target: Target, entries: Sequence[Candidate]) -> list[Observation]:
        return self._compiled(target, [IrCase(b, b.variants[0]) for b in self.build(entries)])

    def _likely_targets(self) -> Iterator[Target]:
        """A few targets that should cover every intrinsic: each `a` SM, and some others."""
        targets = self.release.back_end_targets
        specific = [sm for sm in targets.sms if sm.suffix == "a"]
        for sm in (*specific, targets.sms[-1], *targets.sms[:: len(targets.sms) // 3 or 1]):
            yield (targets & targets.grid.box([sm])).highest()

    def measured(
        self, choices: Sequence[Sequence[Candidate]]
    ) -> tuple[list[Candidate], dict[str, str]]:
        """The first working candidate for each intrinsic, and the error for each that has none."""
        found: dict[str, tuple[Candidate, Target]] = {}
        complaints: dict[str, str] = {}
        tries = [
            [
                entry.given(**dict.fromkeys(entry.unranged, guess))
                for entry in entries
                for guess in (_FIRST_GUESSES if entry.unranged else [0])
            ]
            for entries in choices
        ]
        for target in self._likely_targets():
            for turn in range(max(map(len, tries), default=0)):
                batch = [
                    each[turn]
                    for each in tries
                    if turn < len(each) and each[0].intrinsic.name not in found
                ]
                for entry, seen in zip(batch, self._first_calls(target, batch), strict=True):
                    name = entry.intrinsic.name
                    if not seen.failed:
                        found[name] = entry, target
                    elif seen.ptx or name not in complaints:
                        complaints[name] = f"{seen.failed} on {target}: {seen.message}"
        entries = self.run_all(
            "Trying constants", [partial(self._described, *pair) for pair in found.values()]
        )
        entries.sort(key=lambda entry: entry.intrinsic.name)
        gates = self._gates(entries)
        return [
            replace(
                entry,
                measured=entry.measured | {"needs": gate_yaml(gate, self.release.back_end_targets)},
            )
            for entry, gate in zip(entries, gates, strict=True)
        ], {name: message for name, message in complaints.items() if name not in found}

    def _described(self, entry: Candidate, target: Target) -> Candidate:
        """The entry with its legal constants, its opcode and its operand order, as observed."""
        # TableGen's range may include values that only the verifier or ptxas refuses.
        ranged = [name for name, words in entry.immediates.items() if ".." in words]
        for name in dict.fromkeys([*entry.unranged, *ranged]):
            width = int(re.sub(r"\D", "", entry.args[name]) or 32)
            ends = [] if name in entry.unranged else [*map(int, entry.immediates[name].split(".."))]
            low, high = ends or (0, 2**width - 1)
            guesses = sorted({*ends, *(guess for guess in GUESSES if low <= guess <= high)})
            seen = self._first_calls(target, [entry.given(**{name: guess}) for guess in guesses])
            legal = [guess for guess, each in zip(guesses, seen, strict=True) if not each.failed]
            entry = (
                entry.given(**{name: values_words(fewest_values(legal, guesses))})
                if legal
                else entry
            )
        (builtin,) = self.build([entry])
        cases = [IrCase(builtin, variant) for variant in builtin.variants]
        code = {
            c: Code.seen(seen)
            for c, seen in zip(cases, self._compiled(target, cases), strict=True)
            if not seen.failed
        }
        opcodes = set(map(_own_opcode, code.values()))
        opcode = "".join(common_start(opcodes))
        if not opcode.strip("*"):
            return entry
        if len(opcodes) > 1:
            opcode += "*"
        measured = {"ptx": json.dumps(opcode) if "*" in opcode or ":" in opcode else opcode}
        orders = {
            _order(SpecReference(case, opcode, is_native=True), ptx) for case, ptx in code.items()
        }
        if (
            len(orders) == 1
            and len(order := orders.pop()) > 1
            and all(map(str.isidentifier, order))
        ):
            measured["operands"] = f"[{', '.join(order)}]"
        return replace(entry, measured=measured)

    def _gates(self, entries: Sequence[Candidate]) -> list[Gate]:
        """The gate of each entry's first call, by bisecting the PTX versions of each SM."""
        targets, grid = self.release.back_end_targets, self.release.grid
        cases = [IrCase(builtin, builtin.variants[0]) for builtin in self.build(entries)]
        code: dict[IrCase, str] = {}
        for target in self._likely_targets():
            rest = [case for case in cases if case not in code]
            code |= {
                c: seen.ptx
                for c, seen in zip(rest, self._compiled(target, rest), strict=True)
                if not seen.failed
            }

        def working(target: Target, some: Sequence[IrCase]) -> tuple[Target, dict[IrCase, bool]]:
            # Ask ptxas first. It checks a whole batch in one run, whereas llc would abort on each
            # case that the target lacks.
            pipeline = Pipeline(self.tools, target, parse_only=True)
            judged = pipeline.from_ptx({case.function: code[case] for case in some})
            refuse_missing_answers(judged, target)
            hopeful = [case for case in some if not judged[case.function].failed]
            compiled = zip(hopeful, self._compiled(target, hopeful), strict=True)
            return target, dict.fromkeys(some, False) | {c: not seen.failed for c, seen in compiled}

        def ask(plan: Plan[IrCase]) -> list[tuple[Target, dict[IrCase, bool]]]:
            return self.run_all("Measuring gates", [partial(working, *at) for at in plan.items()])

        found = bisected(cases, targets, ask)
        return [found[case].get(True, grid.nowhere) for case in cases]


def _own_opcode(code: Code) -> str:
    """The opcode of the one instruction that does more than move values, or else ""."""
    try:
        opcodes = [each.opcode for each in code.function.body if not is_plumbing(each)]
    except PtxError:
        return ""
    opcodes = [opcode for opcode in opcodes if not opcode.starts_with(*_CARRIERS)]
    own = [opcode for opcode in opcodes if opcode.mnemonic not in ("mov", "cvt")] or opcodes
    return str(own[0]) if len(own) == 1 else ""


def _order(subject: SpecReference, code: Code) -> tuple[str, ...]:
    """The order in which the code passes the operands, or nothing if it cannot be run."""
    try:
        return subject.observed_order(code)
    except PtxError:
        return ()


def fewest_values(legal: Sequence[int], tried: Sequence[int]) -> Sequence[int]:
    """The legal values, as a range if one agrees with every value tried, or else as a tuple."""
    for step in (1, 2, 4, 8, 16):
        values = range(legal[0], legal[-1] + 1, step)
        if len(legal) > 2 and [guess for guess in tried if guess in values] == list(legal):
            return values
    return tuple(legal)
