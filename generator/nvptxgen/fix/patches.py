"""Remedies as a series of patches for `git am`, each with a test that fails without it."""

import re
import shutil
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from email.utils import formatdate
from itertools import takewhile
from pathlib import Path

from nvptxgen.audit.kinds import Kind
from nvptxgen.emit.render import render
from nvptxgen.files import encoded
from nvptxgen.fix.lit_tests import lit_test
from nvptxgen.fix.overlay import overlay_text, sentence
from nvptxgen.fix.proposal import Proposer
from nvptxgen.fix.remedies import TABLE_GATE, TOO_WIDE, Remedy
from nvptxgen.fork.code_sync import CodePlan
from nvptxgen.fork.merge import Sides
from nvptxgen.fork.record import Record
from nvptxgen.fork.source import Source
from nvptxgen.fork.sync import patch_text
from nvptxgen.fork.table_sync import edit_table, generated_builtins
from nvptxgen.fork.tables import TableReader
from nvptxgen.fork.tree import Tree
from nvptxgen.model.chains import FoldedTable
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate_words import describe
from nvptxgen.model.globs import fold_names
from nvptxgen.model.release import Model

_VERBS = dict.fromkeys(TOO_WIDE, "Tighten the gate of") | {
    Kind.TOO_TIGHT: "Widen the gate of",
    Kind.ATTRIBUTES: "Correct the attributes of",
    Kind.PROTOTYPE: "Correct the prototype of",
}
_IN_CXX = {"lower", "intrinsic", "checked", "immediates"}
_WIDTH = 72


def series(
    proposer: Proposer, remedies: list[Remedy], tree: Tree, reader: TableReader, author: str
) -> dict[str, str]:
    """By file name. The tree is only read: each patch is made on a copy of its few files."""
    if not tree.codegen and (remedy := next(filter(_lowers, remedies), None)):
        raise UserError(f"{tree.root} has no lib/CodeGen, which the fix for {remedy.kind} edits")
    patches, before = {}, proposer.model
    stock = proposer.folder.model(before.release.number)
    with tempfile.TemporaryDirectory() as folder:
        copy = _copied(tree, Path(folder))
        for number, remedy in enumerate(remedies, 1):
            after = proposer.fixed(remedies[:number])
            sources = list(_edits(proposer, copy, reader, remedy, stock, before, after))
            title = _title(remedy, after)
            slug = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:52]
            topic = re.sub(r"^\w+-(?:the-)?(\w+)-of-(?:nvvm-)?(.*)", r"\2-\1", slug)
            test = copy.path(f"clang/test/CodeGen/builtins-nvptx-{topic}.cu")
            while test.exists() or tree.path(test.relative_to(copy.root).as_posix()).exists():
                test = test.with_stem(f"{test.stem}-{number}")
            sources.append(Source(test))
            sources[-1].replace(0, 0, lit_test(remedy, before, after))
            patches[f"{number:04}-{slug}.patch"] = render(
                "series.patch",
                author=author,
                date=formatdate(localtime=True),
                counter=f"{number}/{len(remedies)}",
                title=title,
                paragraphs=list(_message(remedy, after, is_generated=len(sources) > 2)),
                diff=patch_text(copy.root, sources),
            )
            for source in sources:
                source.path.parent.mkdir(parents=True, exist_ok=True)
                source.path.write_bytes(encoded(source.text))
            before = after
    return patches


def _lowers(remedy: Remedy) -> bool:
    return any("lower" in settings for _, settings in remedy.rules)


def _copied(tree: Tree, root: Path) -> Tree:
    files = [*tree.table.parent.glob("Builtins*"), *filter(None, [tree.codegen, tree.sema])]
    files += [path for file in files for path in file.parent.glob("NVPTX*.*")]
    for path in dict.fromkeys(files):
        (copy := root / path.relative_to(tree.root)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    (root / "llvm").symlink_to(tree.path("llvm").absolute())
    return replace(tree, root=root)


def _edits(
    proposer: Proposer,
    tree: Tree,
    reader: TableReader,
    remedy: Remedy,
    stock: Model,
    before: Model,
    after: Model,
) -> Iterator[Source]:
    """Of the hand-written cases, only those that the remedy changes are adopted."""
    source, table = Source(tree.table), reader.read(tree.table)
    theirs, old, new = map(FoldedTable.of, (table.rows.values(), before.table(), after.table()))
    sides = Sides(Record(old), theirs, new, old, generated_builtins(source), after.removed, False)
    plan = sides.merge()
    added = edit_table(source, table, plan, after, reader)
    sources = [source]
    if remedy.removes or any(settings.keys() & _IN_CXX for _, settings in remedy.rules):
        present = replace(after, builtins=tuple(b for b in after.builtins if b.name in plan.rows))
        names, number = {builtin.name for builtin in added}, stock.release.number
        code = CodePlan(
            tree, reader.tools, proposer.folder, present, stock, number, names, remedy.removes
        )
        adopting = _lowers(remedy) or bool(remedy.removes and tree.codegen)
        sources += code.sources(adopting=adopting, only=remedy.builtins)
    return (source for source in sources if source.is_changed)


def _title(remedy: Remedy, model: Model) -> str:
    names, keys = remedy.builtins, {key for _, settings in remedy.rules for key in settings}
    if remedy.targets:
        return f"Add {', '.join(remedy.targets['listed'])} to the gates"
    columns = zip(*(name.split("_") for name in names), strict=False)
    start = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns)]
    subject = "_".join([*start, *["*"] * (len(names) > 1)])
    if len(names) > 1 and len(list(filter(None, start))) < 2:
        families = {builtin.family for builtin in model.builtins if builtin.name in names}
        subject = " ".join([str(len(names)), *(families if len(families) == 1 else ()), "builtins"])
    verb = _VERBS.get(remedy.kind, "Correct the lowering of")
    verb = "Check the constants of" if keys & {"checked", "immediates"} else verb
    return f"{'Remove' if remedy.removes else verb} {subject}"


def _message(remedy: Remedy, model: Model, *, is_generated: bool) -> Iterator[str]:
    def paragraph(text: str) -> str:
        printable = " ".join(text.split())
        return textwrap.fill(printable, _WIDTH, break_long_words=False, break_on_hyphens=False)

    def listed(names: list[str]) -> str:
        return "\n".join(f"  {name}" for name in fold_names(names))

    yield paragraph(sentence(remedy.why))
    for names, settings in remedy.rules:
        lead = "This changes:"
        if TABLE_GATE in settings:
            (first,) = model.select(names[:1])
            gate = describe(first.table_gate.accepts, model.release.listed_pairs)
            verb = "cannot work there, and keep to" if remedy.targets else "are now allowed on"
            lead = f"These {verb} {gate}:"
        yield f"{paragraph(lead)}\n{listed(names)}"
    if remedy.removes:
        yield f"This removes:\n{listed(remedy.removes)}"
    if remedy.stops:
        yield paragraph(f"Clang now refuses {remedy.stops}, which it let through before.")
    if remedy.leaves:
        yield paragraph(f"What remains is that {remedy.leaves.why}.")
    if is_generated:
        rules = overlay_text(model.release.number, [remedy]).partition("\n\n")[2]
        yield "The .inc files are generated by nvptxgen, from this overlay:"
        yield textwrap.indent(re.sub(r"(?m)^ *(#|why:).*\n", "", rules).rstrip(), "  ")
