"""Makes seeded mistakes in the spec, and counts how many a real tool or shipped table catches.

Prints the table of docs/testing.md, then each survivor.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields, is_dataclass
from functools import cache, partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import wrong_entries
import wrong_headers
import wrong_surroundings
from install_llvm import install, shipped_table
from mutants import Mutant, all_mutants
from nvptxgen.audit.kinds import Kind
from nvptxgen.check.suites import check_plan
from nvptxgen.emit.outputs import outputs
from nvptxgen.loader.load import SpecFolder, load, packaged_spec, read_document
from nvptxgen.loader.selection import Selection
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import Location, ToolAbsent, UserError
from nvptxgen.model.gate import Gate
from nvptxgen.model.programs import EVERYTHING
from nvptxgen.model.release import Model
from nvptxgen.model.stages import Stage, Suite
from nvptxgen.toolchain.process import ProcessResult, available_cores, run
from nvptxgen.toolchain.tables import TableReader
from nvptxgen.toolchain.tools import Tools
from true_gates import against_ptxas
from wrong_back_ends import mutants as wrong_back_ends

TABLE_ALONE = "shipped table alone"
JUDGES = ("clang", "llc", "ptxas gates", "MLIR", "header", "ISA types", "H200 replay", TABLE_ALONE)
SURVIVED, NO_OUTPUT = "survived", "changes no output"
ADDITIONS = "mma-sync"
RECORDINGS = Path(__file__).resolve().parent.parent / "tests/data/h200-registers.jsonl"
_FIRST_TRY = 6


def meaning(value: Any) -> Any:
    """A comparable form of part of the model, without spec positions or nonexistent targets."""
    if isinstance(value, Gate):
        return value.bits
    if isinstance(value, Location):
        return None
    if isinstance(value, tuple):
        return tuple(map(meaning, value))
    if is_dataclass(value):
        return tuple(meaning(getattr(value, field.name)) for field in fields(value))
    return value


def family_model(spec: Path, family: str | None) -> Model:
    return SpecFolder(spec).model(
        only=Selection(families=[family] if family else None),
    )


@cache
def original(family: str | None) -> tuple[dict[str, Any], set[str]]:
    """The meaning of each entry, and the names of the builtins."""
    model = family_model(packaged_spec(), family)
    return {e.name: meaning(e) for e in model.entries}, {b.name for b in model.builtins}


@cache
def toolchain(bin_folder: Path) -> tuple[Tools, Mapping[str, TableRow]]:
    tools = Tools(llvm_bin=bin_folder, jobs=1, timeout=60)
    table = shipped_table(tools.clang.release)
    assert table, "the tests' set-up installs clang's headers"
    return tools, TableReader(tools, SpecFolder().attributes()).read(table).rows


def verdict(bin_folder: Path, mutant: Mutant) -> str | None:
    """The first judge that catches a mutant, or else `SURVIVED` or `NO_OUTPUT`.

    Returns None if the mutant does not load, or changes no entry.
    """
    tools, shipped = toolchain(bin_folder)
    family = read_document(packaged_spec() / mutant.file).family
    before, builtins = original(family and str(family))
    with tempfile.TemporaryDirectory() as folder:
        spec = shutil.copytree(packaged_spec(), Path(folder, "spec"))
        text = (spec / mutant.file).read_text(encoding="utf-8")
        (spec / mutant.file).write_text(mutant.applied_to(text), encoding="utf-8")
        try:
            model = family_model(spec, family)
            is_shipped = set(model.table()) == {shipped[name] for name in builtins}
            changed = [e for e in model.entries if meaning(e) != before.get(e.name)]
            few = changed[:: max(1, len(changed) // _FIRST_TRY)]
            judges = (_objections(tools, model, part) for part in (few, changed))
            judge = next(chain(*judges), None) if changed else None
            if judge or not is_shipped:
                return judge or TABLE_ALONE
            return _by_its_outputs(bin_folder, spec, few) if changed else None
        except ToolAbsent:
            raise  # A judge that is missing must not take its mutants out of the score.
        except UserError:
            return None


def _objections(tools: Tools, model: Model, entries: Sequence[Entry]) -> Iterator[str]:
    def fails(suite: Suite, part: Sequence[Entry]) -> bool:
        names = [entry.name for entry in part]
        tasks = check_plan([suite], tools, model, names, EVERYTHING).tasks if names else []
        return any(outcome.is_bad for task in tasks for outcome in task()[1])

    if fails("clang", [entry for entry in entries if isinstance(entry, Builtin)]):
        yield "clang"
    if fails("llvm", entries):
        yield "llc"
    if against_ptxas(tools, model, entries)[1]:
        yield "ptxas gates"
    if fails("mlir", entries):
        yield "MLIR"


def all_outputs(spec: Path) -> list[dict[str, str]]:
    return [outputs(load(spec, None, extra), "", bulky=True) for extra in ([], [ADDITIONS])]


@cache
def original_outputs() -> list[dict[str, str]]:
    return all_outputs(packaged_spec())


def _has_wrong_prototype(entry: Entry) -> bool:
    """Whether the unmutated entry has a wrong prototype too, so that finding catches no mutant."""
    return any(defect.stage is Stage.ISA_TYPES for defect in entry.variants[0].defects)


def _by_its_outputs(bin_folder: Path, spec: Path, entries: Sequence[Entry]) -> str:
    """Tries the slow judges, which test the MMA header and the builtins that it can call."""
    if all_outputs(spec) == original_outputs():
        return NO_OUTPUT
    options = (
        f"--spec={spec}",
        f"--llvm-bin={bin_folder}",
        f"--overlay={ADDITIONS}",
        "--timeout=60",
    )

    def nvptxgen(*command: str) -> ProcessResult:
        return run([sys.executable, "-m", "nvptxgen", *command, *options])

    # Read the failures and not the exit status, which is also 1 if the header has none of the
    # entries.
    header = nvptxgen("check", "--suite=header", "--format=json", *(e.name for e in entries))
    if header.output and json.loads(header.output)["failures"]:
        return "header"
    audit = nvptxgen("audit", "--format=json", *(e.name for e in entries))
    findings = json.loads(audit.output)["findings"] if audit.output else []
    wrong = {finding["builtin"] for finding in findings if finding["kind"] == Kind.PROTOTYPE}
    if wrong - {entry.name for entry in entries if _has_wrong_prototype(entry)}:
        return "ISA types"
    replay = nvptxgen("run", f"--replay={RECORDINGS}")
    if replay.status == 1 or "cannot compile the kernels" in replay.errors:
        return "H200 replay"
    return SURVIVED


def shuffled(seed: int) -> Iterator[Mutant]:
    """Every mutant, taking one of each kind in turn."""
    by_kind: dict[str, list[Mutant]] = {}
    for mutant in all_mutants(packaged_spec(), load().release):
        by_kind.setdefault(mutant.kind, []).append(mutant)
    generator = random.Random(seed)
    kinds = [generator.sample(by_kind[kind], len(by_kind[kind])) for kind in sorted(by_kind)]
    return filter(None, chain(*zip_longest(*kinds)))


def _scored(verdicts: Mapping[Mutant, str]) -> int:
    return sum(judge != NO_OUTPUT for judge in verdicts.values())


def score(bin_folder: Path, count: int, seed: int, jobs: int) -> dict[Mutant, str]:
    verdicts: dict[Mutant, str] = {}
    remaining = shuffled(seed)
    with ProcessPoolExecutor(jobs) as pool:
        while batch := list(islice(remaining, count - _scored(verdicts))):
            found = pool.map(partial(verdict, bin_folder), batch)
            verdicts |= {m: judge for m, judge in zip(batch, found, strict=True) if judge}
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=available_cores())
    args = parser.parse_args()
    bin_folder = install(load().release.number, for_tests=True)
    verdicts = score(bin_folder, args.count, args.seed, args.jobs)
    counts = Counter((mutant.kind, judge) for mutant, judge in verdicts.items())
    columns = (*JUDGES, SURVIVED, NO_OUTPUT)
    print(f"| Mistake | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for kind in sorted({mutant.kind for mutant in verdicts}):
        print(f"| {kind} | {' | '.join(str(counts[kind, judge]) for judge in columns)} |")
    survivors = [mutant for mutant, judge in verdicts.items() if judge == SURVIVED]
    caught = sum(judge in JUDGES for judge in verdicts.values())
    print(f"\n{caught} of {caught + len(survivors)} caught", *survivors, sep="\n")
    back_ends = list(wrong_back_ends(bin_folder / "clang"))
    print("\n| Wrong back end | Instructions | Caught |\n|---|--:|--:|")
    for kind, count in Counter(kind for kind, _, _ in back_ends).items():
        print(f"| {kind} | {count} | {sum(ok for each, _, ok in back_ends if each == kind)} |")
    missed = [f"{kind}: {opcode}" for kind, opcode, ok in back_ends if not ok]
    print(*missed, sep="\n")
    print()
    is_enough = wrong_surroundings.score(bin_folder, args.count, args.seed)
    print()
    is_enough &= wrong_headers.score(bin_folder, args.count // 5, args.seed)
    print()
    is_enough &= wrong_entries.score(bin_folder, args.count, args.seed)
    return 1 if survivors or missed or not is_enough else 0


if __name__ == "__main__":
    sys.exit(main())
