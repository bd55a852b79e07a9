"""`diff`, from the names of its two sides to their difference."""

from collections.abc import Sequence

from nvptxgen.review.compilers.comparison import Runner
from nvptxgen.review.compilers.compiler import Compiler, is_compiler
from nvptxgen.review.compilers.diff import compare_compilers
from nvptxgen.review.diff import chosen_names, diff
from nvptxgen.review.difference import CodeDifference, Difference
from nvptxgen.review.sides import SideReader
from nvptxgen.review.trees import compare_trees
from nvptxgen.review.unloaded import unloaded_edits


def compare(
    reader: SideReader,
    names: tuple[str, str],
    patterns: Sequence[str],
    runner: Runner,
    *,
    is_exhaustive: bool = False,
) -> Difference:
    compilers = [Compiler.named(name, reader.tools) for name in names if is_compiler(name)]
    models = reader.advice_on(compilers)
    old, new = reader.read_both(names, compilers, models)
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
            is_exhaustive=is_exhaustive,
        )
    elif not (old.model and new.model):
        bare = new if old.model else old
        reader.notices.append(f"only tables are compared, since {bare.label} has no model")
    elif old.code and new.code:
        code = compare_trees((old.code, new.code), (old.model, new.model), in_both, reader.tools)
    elif old.whole_spec and new.whole_spec:
        folders = old.whole_spec.folder, new.whole_spec.folder
        code.not_compared += unloaded_edits(*folders, new.model.release.number)
    elif old.code or new.code:
        reader.notices.append("hand-written code is not compared, since only one side is a tree")
    return diff(old, new, newest.release.grid, families, chosen, code)
