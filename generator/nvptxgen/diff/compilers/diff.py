"""What changed between two compilers beyond their tables: what each builtin compiles to."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from nvptxgen.diff.compilers.comparison import Comparison, Runner
from nvptxgen.diff.compilers.compiler import Compiler
from nvptxgen.diff.compilers.trials import CallPlanner, PairedCall, illegal_trials
from nvptxgen.diff.difference import BOTH_SIDES, CodeDifference, NotCompared
from nvptxgen.diff.rows import Rows
from nvptxgen.model.gate import Grid
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Target, Version
from nvptxgen.verdict import Excuse


def compare_compilers(
    compilers: tuple[Compiler, Compiler],
    tables: tuple[Rows, Rows],
    names: Iterable[str],
    models: Sequence[Model],
    runner: Runner,
    *,
    is_exhaustive: bool,
) -> CodeDifference:
    """How the code differs for `names`, which are builtins that both tables have.

    `models` suggest which calls to try.
    """
    grid = _grid(models[0].release.grid, compilers)
    own = [compiler.versions.targets(grid) for compiler in compilers]
    shared = own[0] & own[1]
    planner = CallPlanner(models, shared, is_exhaustive=is_exhaustive)
    found = CodeDifference()
    legal: dict[Target, list[PairedCall]] = defaultdict(list)
    illegal: dict[Target, list[PairedCall]] = defaultdict(list)
    planned: list[str] = []
    for name in names:
        old, new = (table.gate(name, grid) & each for table, each in zip(tables, own, strict=True))
        if not (old or new):
            continue  # No program can call a builtin that has no target in either compiler.
        trials = planner.trials(tables[0].by_name[name], tables[1].by_name[name])
        if not trials:
            found.add(
                name,
                NotCompared(name, BOTH_SIDES, "no call fits both prototypes", Excuse.OUT_OF_SCOPE),
            )
        elif not old & new:
            found.add(
                name, NotCompared(name, BOTH_SIDES, "no target has it in both", Excuse.OUT_OF_SCOPE)
            )
        else:
            planned.append(name)
            for trial in trials:
                for target in planner.targets(trial, old & new):
                    legal[target].append(trial)
            illegal[(old & new).highest()] += illegal_trials(trials)
    comparison = Comparison(compilers, runner)
    comparison.run(legal, illegal)
    for name in planned:
        for finding in comparison.findings(name):
            found.add(name, finding)
    before, after = map(_versions, compilers)
    found.versions_added, found.versions_removed = after - before, before - after
    found.method = (
        f"The PTX of {len(planned)} builtins was compared, in "
        f"{comparison.calls} calls on {len(legal)} of {len(shared)} shared targets."
    )
    return found


def _versions(compiler: Compiler) -> set[Version]:
    return {*compiler.versions.sms, *compiler.versions.ptxs}


def _grid(spec: Grid, compilers: Sequence[Compiler]) -> Grid:
    """The spec's grid, with any version that only a compiler knows."""
    first_ptx, ptxs = dict(spec.first_ptx), set(spec.ptxs)
    for compiler in compilers:
        ptxs |= compiler.versions.ptxs
        for sm in compiler.versions.sms - first_ptx.keys():
            first_ptx[sm] = compiler.first_ptx(sm)
    return Grid(first_ptx, ptxs, spec.renamed)
