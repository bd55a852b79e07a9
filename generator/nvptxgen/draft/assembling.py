"""Asks ptxas which proposal for an instruction is right, and for its gate and legal constants.

No compiler is needed. Each proposal is loaded as an entry, and written as a PTX function with the
registers that LLVM would give it. So an instruction can be drafted for a target that no clang has.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

from nvptxgen.draft.measure import GUESSES, RunAll, fewest_values
from nvptxgen.draft.proposals import Proposal
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.targets import Target
from nvptxgen.probe.bisect import Plan, bisected, plan_of
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.inline_asm import ptx_function
from nvptxgen.probe.steps import refuse_missing_answers
from nvptxgen.toolchain.tools import Tools

Key = TypeVar("Key", bound=Hashable)

_FUNCTION = "drafted_function"
_MOST_VALUES_TRIED = 64
_ABOUT_OPERANDS = re.compile(r"mismatch|[Vv]ector")
_ABOUT_THE_TARGET = re.compile(r"requires |not supported on|\.target|PTX ISA")


class Accepted(NamedTuple):
    """A proposal that ptxas takes on at least one target."""

    proposal: Proposal
    entry: Entry
    target: Target


@dataclass
class Assembler:
    tools: Tools
    grid: Grid
    build: Callable[[Proposal], Entry]
    run_all: RunAll

    @cached_property
    def judged(self) -> Gate:
        """The targets that an installed ptxas knows."""
        return self.grid.of(filter(self.tools.ptxas_for, self.grid.everywhere))

    def _complaints(
        self, target: Target, functions: Mapping[Key, str], *, parse_only: bool = True
    ) -> dict[Key, str]:
        """The error from ptxas for each function, or "" for a function that it accepts."""
        named = {
            f"f{n}": text.replace(_FUNCTION, f"f{n}") for n, text in enumerate(functions.values())
        }
        seen = Pipeline(self.tools, target, parse_only=parse_only).from_ptx(named)
        refuse_missing_answers(seen, target)
        messages = (seen[name].message or "refused" if seen[name].failed else "" for name in named)
        return dict(zip(functions, messages, strict=True))

    def _answers(
        self, title: str, functions: Mapping[Key, str], plan: Plan[Key], *, parse_only: bool = True
    ) -> Iterable[tuple[Target, dict[Key, str]]]:
        def ask(target: Target) -> tuple[Target, dict[Key, str]]:
            asked = {key: functions[key] for key in plan[target]}
            return target, self._complaints(target, asked, parse_only=parse_only)

        return self.run_all(title, [partial(ask, target) for target in plan])

    def _likely_targets(self) -> Iterator[Target]:
        """The newest target of each `a` SM, and then of each SM that no `a` SM extends."""
        sms = self.judged.sms
        specific = [sm for sm in sms if sm.suffix == "a"]
        extended = {sm.number for sm in specific}
        for sm in (*specific, *(sm for sm in reversed(sms) if sm.number not in extended)):
            yield Target(sm, self.judged.ptxs_of(sm)[-1])

    def first_accepted(
        self, choices: Mapping[Key, Sequence[Proposal]]
    ) -> tuple[dict[Key, Accepted], dict[Key, str]]:
        """The first proposal that ptxas accepts for each instruction, and errors for the rest."""
        entries: dict[tuple[Key, Proposal], Entry] = {}
        complaints: dict[Key, str] = {}
        for key, proposals in choices.items():
            for proposal in proposals:
                try:
                    entries[key, proposal] = self.build(proposal)
                except UserError as error:
                    complaints.setdefault(key, error.cause)
        functions = {pair: _function(entry) for pair, entry in entries.items()}
        found: dict[Key, Accepted] = {}
        said: dict[Key, list[str]] = {}
        for target in self._likely_targets():
            if rest := {pair: text for pair, text in functions.items() if pair[0] not in found}:
                for (key, proposal), message in self._complaints(target, rest).items():
                    if message:
                        said.setdefault(key, []).append(message)
                    else:
                        found.setdefault(key, Accepted(proposal, entries[key, proposal], target))
        for key, messages in said.items():
            complaints[key] = f"ptxas: {(message := min(messages, key=_vagueness))}"
            if "mismatch" in message:
                complaints[key] += "; if the opcode is right, its operands must be written by hand"
        return found, {key: complaints[key] for key in complaints if key not in found}

    def unassembled(self, found: Mapping[Key, Accepted]) -> dict[Key, str]:
        """The errors for instructions that ptxas can parse but cannot generate code for."""
        functions = {key: _function(each.entry) for key, each in found.items()}
        plan = plan_of((key, [each.target]) for key, each in found.items())
        answers = self._answers("Assembling", functions, plan, parse_only=False)
        return {key: f"ptxas: {said}" for _, each in answers for key, said in each.items() if said}

    def gates(self, found: Mapping[Key, Accepted]) -> dict[Key, Gate]:
        functions = {key: _function(each.entry) for key, each in found.items()}

        def ask(plan: Plan[Key]) -> Iterator[tuple[Target, dict[Key, bool]]]:
            for target, messages in self._answers("Measuring gates", functions, plan):
                yield target, {key: not message for key, message in messages.items()}

        regions = bisected(list(found), self.judged, ask)
        return {key: regions[key].get(True) or self.grid.of([found[key].target]) for key in found}

    def with_legal_constants(
        self, found: Mapping[Key, Accepted], gates: Mapping[Key, Gate]
    ) -> dict[Key, Proposal]:
        """The proposals, keeping only the constants that ptxas accepts throughout the gate."""
        functions = {
            (key, name, value): _function(each.entry, name, value)
            for key, each in found.items()
            for name, values in each.proposal.constants.items()
            for value in _to_try(values)
        }
        oldest = {key: [Target(sm, g.ptxs_of(sm)[0]) for sm in g.sms] for key, g in gates.items()}
        plan = plan_of((trial, oldest[trial[0]]) for trial in functions)
        answers = self._answers("Trying constants", functions, plan)
        refused = {trial for _, messages in answers for trial, said in messages.items() if said}
        results = {}
        for key, (proposal, _, _) in found.items():
            for name, values in proposal.constants.items():
                legal = [value for value in _to_try(values) if (key, name, value) not in refused]
                proposal = _with_values(proposal, name, legal)
            results[key] = proposal
        return results


def _vagueness(message: str) -> tuple[bool, bool]:
    """A sort key for the errors on an instruction's proposals, which puts the real cause first.

    An error about the target holds only for that target, and one about operands only for that
    proposal, so both sort last.
    """
    return bool(_ABOUT_THE_TARGET.search(message)), bool(_ABOUT_OPERANDS.search(message))


def _function(entry: Entry, constant: str = "", value: int = 0) -> str:
    """The PTX of an entry's first call, perhaps with another value for one constant."""
    variant = entry.variants[0]
    pairs = zip(entry.constants, variant.constants, strict=True)
    constants = tuple(value if param.name == constant else own for param, own in pairs)
    return ptx_function(_FUNCTION, entry, replace(variant, constants=constants))


def _to_try(values: Sequence[int] | None) -> Sequence[int]:
    if values is None:
        return GUESSES
    if len(values) <= _MOST_VALUES_TRIED:
        return values
    return sorted({values[0], values[-1], *(guess for guess in GUESSES if guess in values)})


def _with_values(proposal: Proposal, name: str, legal: Sequence[int]) -> Proposal:
    values = proposal.constants[name]
    tried = _to_try(values)
    if values is not None and len(legal) == len(tried):
        return proposal
    guesses = proposal.guesses
    if tried is not values:
        guesses += (f"the values of '{name}' are those that ptxas took, out of a sample",)
    constants = proposal.constants | {name: fewest_values(legal, tried)}
    return replace(proposal, constants=constants, guesses=guesses)
