"""Runs `diff`: reads its two sides, and picks the comparisons that both of them allow."""

from collections.abc import Collection, Iterator, Sequence

from nvptxgen.diff.compilers.comparison import Runner
from nvptxgen.diff.compilers.compiler import Compiler, is_compiler
from nvptxgen.diff.compilers.diff import compare_compilers
from nvptxgen.diff.difference import CodeDifference, Difference
from nvptxgen.diff.models import chosen_names, diff
from nvptxgen.diff.sides import SideReader
from nvptxgen.diff.trees.diff import compare_trees
from nvptxgen.diff.trees.hazards import add_hazards
from nvptxgen.diff.unloaded import unloaded_edits
from nvptxgen.model.errors import UserError
from nvptxgen.verdict import Excuse, Unexamined


def compare(
    reader: SideReader,
    names: tuple[str, str],
    patterns: Sequence[str],
    runner: Runner,
    *,
    given: Collection[str] = (),
) -> Difference:
    """Compare the two sides in `names`.

    `given` holds the options on the command line, so that one which neither side can use is refused
    or noted.
    """
    compilers = [Compiler.named(name, reader.tools) for name in names if is_compiler(name)]
    models = reader.advice_on(compilers)
    old, new = reader.read_both(names, compilers, models)
    reader.notices += _idle_options(given, reader.applied, len(compilers))
    newest = reader.model_of(None)
    families = {b.name: b.family for model in (newest, *models) for b in model.builtins}
    chosen = chosen_names(patterns, (old, new), newest) if patterns else None
    in_both = [name for name in new.rows if name in old.rows and (chosen is None or name in chosen)]
    code = CodeDifference()
    if len(compilers) == len(names):
        code = compare_compilers(
            (compilers[0], compilers[1]),
            (old.table, new.table),
            in_both,
            models,
            runner,
            is_exhaustive="--exhaustive" in given,
        )
    elif not (old.model and new.model):
        bare = new if old.model else old
        cause = f"only tables are compared, since {bare.label} has no model"
        reader.notices.append(cause)
        if compilers or old.model or new.model:
            code.left_aside.append(Unexamined("all but the tables", cause, Excuse.OUT_OF_SCOPE))
    elif old.code and new.code:
        code = compare_trees((old.code, new.code), (old.model, new.model), in_both, reader.tools)
        if old.model.release.number == new.model.release.number and not code.has_failed:
            add_hazards(old, new, code, reader.tools)
    elif old.whole_spec and new.whole_spec:
        folders = old.whole_spec.folder, new.whole_spec.folder
        code.not_compared += unloaded_edits(*folders, new.model.release.number)
    elif old.code or new.code:
        cause = "hand-written code is not compared, since only one side is a tree"
        reader.notices.append(cause)
        code.left_aside.append(Unexamined("hand-written code", cause, Excuse.OUT_OF_SCOPE))
    return diff(old, new, newest.release.grid, families, chosen, code)


def _idle_options(
    given: Collection[str], applied: Collection[str], compilers: int
) -> Iterator[str]:
    """Refuse any option that neither side can use.

    An unused option that only configures a tool gets a notice instead.
    """
    reads_tables = ("--llvm-bin" in applied, "it finds the tools that read a tree or a table")
    uses = {
        "--spec": ("--spec" in applied, "each side is a spec folder of its own"),
        "--llvm": ("--llvm" in applied, "it chooses the release of a spec, an overlay or a tree"),
        "--overlay": ("--overlay" in applied, "it applies to a spec folder, a tree or a compiler"),
        "--llvm-bin": reads_tables,
        "--clang": (reads_tables[0], "to compare a compiler, name it as a side: clang:COMPILER"),
        "--ptxas": (False, "diff assembles nothing"),
        "--timeout": (compilers > 0, "it limits the compiles of a side clang:COMPILER"),
        "--exhaustive": (compilers > 1, "it applies when both sides are compilers"),
    }
    for option, (has_effect, advice) in uses.items():
        if option in given and not has_effect:
            cause = f"{option} has no effect on these two sides; {advice}"
            if option not in ("--llvm-bin", "--clang", "--ptxas", "--timeout"):
                raise UserError(cause)
            yield cause
