"""Changes the code around each builtin's instruction, and sees whether `check` and `audit` notice.

A mutant is one edit to one PTX statement in the function that calls a builtin or a wrapper, at -O0
or -O2. A wrapper script pipes clang's output through sed to apply all the sampled mutants at once,
so that one run judges them all.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from install_llvm import install
from nvptxgen.emit.tests.cuda import accepted_targets
from nvptxgen.judge.checks import OPTIMISED
from nvptxgen.judge.spec_experiments import Checker
from nvptxgen.judge.spec_reference import SpecReference
from nvptxgen.judge.wrappers import by_target, wrapper_experiments
from nvptxgen.loader.load import load
from nvptxgen.model.probe import Mode, Probe
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Target
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.ptx.parser import parse_instruction
from nvptxgen.toolchain.tools import Tools

_STATEMENT = re.compile(r"(?m)^\t(@?[a-z%!][^;\n]*;)")
_REGISTER = re.compile(r"%([a-z]+)[0-9]+\b")
_CONSTANT = re.compile(r"(?<=[ +\t])-?[0-9]+(?=[\],;])")
_COMPARISONS = {"eq": "ne", "ne": "eq", "lt": "le", "le": "lt", "gt": "ge", "ge": "gt"}
# From the ISA: to exchange the first two sources of these changes nothing.
_COMMUTES = re.compile(r"(add|mul|mad|and|or|xor|min|max|setp\.(eq|ne))\.")


def _dropped(statement: str) -> Iterator[str]:
    # Dropping `ret` changes nothing, since a function returns at its end anyway.
    if statement != "ret;":
        yield ""


def _changed(statement: str) -> Iterator[str]:
    for number in _CONSTANT.finditer(statement):
        # Move an address offset by 8 bytes, so that the access stays aligned.
        step = 8 if statement[number.end()] == "]" else 1
        yield f"{statement[: number.start()]}{int(number[0]) + step}{statement[number.end() :]}"
    if (relation := re.match(r"setp\.(\w+)", statement)) and relation[1] in _COMPARISONS:
        yield statement.replace(relation[1], _COMPARISONS[relation[1]], 1)


def _exchanged(statement: str) -> Iterator[str]:
    registers = list(_REGISTER.finditer(statement))
    for a, b in combinations(registers, 2):
        is_free = _COMMUTES.match(statement) and [a, b] == registers[1:3]
        if a[1] == b[1] and a[0] != b[0] and not is_free:
            between = statement[a.end() : b.start()]
            yield f"{statement[: a.start()]}{b[0]}{between}{a[0]}{statement[b.end() :]}"


EDITS: dict[str, Callable[[str], Iterator[str]]] = {
    "a statement dropped": _dropped,
    "a constant or comparison changed": _changed,
    "two registers exchanged": _exchanged,
}


class Compiled(NamedTuple):
    name: str
    function: str
    is_optimised: bool
    statements: Sequence[str]
    """The function's statements, other than the builtin's own instruction."""


class Mutant(NamedTuple):
    compiled: Compiled
    kind: str
    old: str
    new: str

    def __str__(self) -> str:
        name, _, is_optimised, _ = self.compiled
        words = f"{name} at -O{2 if is_optimised else 0}: '{self.old}' to '{self.new}'"
        return " ".join(words.split())

    @property
    def sed(self) -> str:
        old = re.sub(r"[][\\.*^$/]", r"\\\g<0>", self.old)
        # The numbers of labels depend on the function's place in its file.
        old = re.sub(r"(BB|__local_depot)[0-9]+", r"\1[0-9]*", old)
        return f"/[ \t]{self.compiled.function}(/,/^}}/ s/^\t{old}/\t{self.new}/\n"


def _compiled(
    tools: Tools, target: Target, mode: Mode, subjects: Sequence[tuple[SpecReference, Probe]]
) -> Iterator[Compiled]:
    pipeline, probes = Pipeline(tools, target, mode), [probe for _, probe in subjects]
    is_optimised = mode != Mode()
    seen = pipeline.in_one_step(probes) if is_optimised else pipeline.to_ptx(probes)
    for subject, probe in subjects:
        statements = dict.fromkeys(_STATEMENT.findall(seen[probe.function].ptx))
        around = [each for each in statements if not subject.wanted.fits(parse_instruction(each))]
        yield Compiled(subject.entry.name, probe.function, is_optimised, around)


def functions(tools: Tools, model: Model) -> Iterator[Compiled]:
    """The function of each builtin and wrapper that has a meaning, on its newest sound target."""
    calls: dict[Target, list[tuple[SpecReference, Probe]]] = {}
    for call in (Call.each(builtin)[0] for builtin in model.builtins):
        assert call.variant
        accepted = accepted_targets(call, model.release)
        if call.variant.opcode and accepted and accepted.highest() in call.variant.sound:
            target = accepted.highest()
            calls.setdefault(target, []).append((SpecReference.of(call, target), call.probe()))
    for target, subjects in calls.items():
        for mode in (Mode(), OPTIMISED):
            yield from _compiled(tools, target, mode, subjects)
    checker = Checker(tools, model, model.release.targets)
    for target, wrappers in by_target(model.wrappers, model.release.targets).items():
        found = wrapper_experiments(checker, model, target, wrappers)
        pairs = [(e.reference, e.probe) for e in found if isinstance(e.reference, SpecReference)]
        yield from _compiled(tools, target, found[0].check.mode, pairs)


def sample(compiled: Sequence[Compiled], count: int, seed: int) -> list[Mutant]:
    """At most one mutant of each builtin, so that a failure is known to be that mutant's."""
    random, mutants = Random(seed), dict[str, Mutant]()
    functions = random.sample(compiled, len(compiled))
    # Nearly any function has a statement to drop, so the rarer kinds choose first.
    for number, (kind, edit) in enumerate(reversed(EDITS.items()), 1):
        for function in functions:
            found = [
                Mutant(function, kind, old, new) for old in function.statements for new in edit(old)
            ]
            if found and len(mutants) < count * number // len(EDITS):
                mutants.setdefault(function.name, random.choice(found))
    return list(mutants.values())


def _wrong_clang(clang: Path, mutants: Sequence[Mutant], folder: Path) -> Path:
    for name, is_optimised in (("O0", False), ("O2", True)):
        script = "".join(m.sed for m in mutants if m.compiled.is_optimised is is_optimised)
        (folder / name).write_text(script)
    wrapper = folder / "clang"
    wrapper.write_text(
        f"""#!/bin/bash
set -o pipefail
[[ " $* " = *" -S "* ]] || exec {shlex.quote(str(clang))} "$@"
[[ " $* " = *" -O2 "* ]] && level=O2 || level=O0
{shlex.quote(str(clang))} "$@" | sed -f {shlex.quote(str(folder))}/$level
"""
    )
    wrapper.chmod(0o755)
    return wrapper


def _report(*arguments: str) -> Any:
    command = [sys.executable, "-m", "nvptxgen", *arguments, "--format=json", "--timeout=120"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)


def caught(clang: Path, mutants: Sequence[Mutant]) -> dict[str, set[str]]:
    """For `check` and for `audit`, the builtins whose mutants that command catches.

    A finding of `audit` counts only if stock clang does not have it too.
    """

    def findings(compiler: Path) -> set[tuple[str, ...]]:
        found = _report("audit", *names, f"--clang={compiler}")["findings"]
        return {(each["builtin"], each["kind"], each["cause"], each["targets"]) for each in found}

    names = [mutant.compiled.name for mutant in mutants]
    with tempfile.TemporaryDirectory() as folder:
        wrong = _wrong_clang(clang, mutants, Path(folder))
        checked = _report("check", *names, "--suite=clang", "--suite=meaning", f"--clang={wrong}")
        return {
            "check": {failure["builtin"] for failure in checked["failures"]},
            "audit": {name for name, *_ in findings(wrong) - findings(clang)},
        }


def score(bin_folder: Path, count: int, seed: int) -> bool:
    """Prints the table of docs/testing.md, then each survivor."""
    tools = Tools(llvm_bin=bin_folder, timeout=120)
    mutants = sample(list(functions(tools, load())), count, seed)
    found = caught(tools.clang.path, mutants)
    print("| Around the instruction | Mutants | `check` | `audit` |\n|---|--:|--:|--:|")
    for kind, total in Counter(mutant.kind for mutant in mutants).items():
        names = {mutant.compiled.name for mutant in mutants if mutant.kind == kind}
        print(
            f"| {kind} | {total} | {len(names & found['check'])} | {len(names & found['audit'])} |"
        )
    for mutant in mutants:
        if missed := [command for command in found if mutant.compiled.name not in found[command]]:
            print(f"survives {' and '.join(missed)}: {mutant}")
    return all(len(names) >= 0.98 * len(mutants) for names in found.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    return 0 if score(install(load().release.number, for_tests=True), args.count, args.seed) else 1


if __name__ == "__main__":
    sys.exit(main())
