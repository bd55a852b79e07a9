import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from nvptxgen.cli.common import load_model, note
from nvptxgen.cli.options import ModelOptions, format_option, operand
from nvptxgen.json_report import json_text
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.selection import Selection
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError, suggestion
from nvptxgen.model.release import Model, matches_any, select
from nvptxgen.query.details import Details, details, show_text
from nvptxgen.query.drawing import drawings
from nvptxgen.query.header_functions import header_details, header_names, header_text
from nvptxgen.query.instructions import Match, Question, header_functions, matches, matches_text
from nvptxgen.verdict import Verdict


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Options(ModelOptions):
    command = "show"
    example = "__hmma_m16n16k16_mma_f32f32"

    name: str = operand(
        "NAME", "a builtin, an intrinsic or a function of the CUDA header; a glob; or a PTX opcode"
    )
    format: Literal["text", "json"] = format_option()


def run(options: Options) -> Verdict:
    model, name = load_model(options), options.name
    if any(entry.name == name for entry in model.near_entries):
        return _show_entries(options, model, select(model.near_entries, [name]))
    if matches_any(model.entries, name):
        return _show_entries(options, model, select(model.entries, [name]))
    if matches_any(model.without_target, name):
        note(f"LLVM {model.release.number} has no target for this, so it is in no table")
        whole = replace(model, release=model.release.with_every_target)
        return _show_entries(options, whole, select(model.without_target, [name]))
    if names := header_names(model, name):
        records = [record for each in names for record in header_details(each, model)]
        return _printed(options, records, header_text(records))
    if any(each.name == name and "." in name for each in model.atomic_operations):
        raise UserError(
            f"{name} is LLVM's own and has no builtin; 'nvptxgen audit {name}' tries it"
        )
    folder = SpecFolder(options.spec)
    question = Question.read(name, folder.isa)
    if question and (verdict := _show_instruction(options, model, folder, question)):
        return verdict
    if question and (question.mnemonic in folder.isa.mnemonics or re.match(r"(?!llvm)\w+\.", name)):
        command = shlex.join(["nvptxgen", "draft", "--ptx", name, "-o", "FILE"])
        raise UserError(f"no builtin gives the instruction {name!r}; to write one, run: {command}")
    known = (each.name for each in (*model.entries, *model.header_names))
    intrinsics = (v.intrinsic for entry in model.entries for v in entry.variants if v.intrinsic)
    hint = suggestion(name, [*known, *intrinsics])
    raise UserError(f"no builtin or intrinsic matches {name!r}, and no header function{hint}")


def _printed(options: Options, records: Sequence[Details], text: str) -> Verdict:
    print(f"{json_text(list(records))}\n" if options.format == "json" else text, end="")
    return Verdict(options.name, len(records))


def _show_entries(options: Options, model: Model, entries: Sequence[Entry]) -> Verdict:
    if options.format == "json":
        return _printed(options, [details(entry, model.release) for entry in entries], "")
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    pages = (show_text(each, model.release) + drawings(each, colour=colour) for each in entries)
    print("\n".join(pages), end="")
    return Verdict(options.name, len(entries))


def _show_instruction(
    options: Options, model: Model, folder: SpecFolder, question: Question
) -> Verdict | None:
    """Prints the entries that give an instruction.

    If none gives exactly that opcode, prints those whose opcode has all of its words and more.
    """
    others: dict[str, list[Builtin]] | None = None
    for asked in (question, question._replace(is_exact=False)):
        found = list(matches((*model.entries, *model.without_target), asked))
        if not any(isinstance(match.entry, Builtin) for match in found):
            others = others or _shipped_builtins(folder, model, question.mnemonic)
            found = _with_those_of_overlays(found, others, asked)
        functions = header_functions(model, asked, found)
        if not (found or functions):
            continue
        if not asked.is_exact:
            note(f"nothing gives exactly {options.name}; these give an opcode with all its words")
        records = [details(match.entry, model.release) for match in found]
        for record, match in zip(records, found, strict=True):
            if match.overlay:
                record.notes.append(f"it is a builtin only with --overlay {match.overlay}")
        named = (each for each in model.header_names if each.name in functions)
        records += (record for each in named for record in header_details(each, model))
        return _printed(options, records, matches_text(found, functions, model))
    return None


def _shipped_builtins(folder: SpecFolder, model: Model, mnemonic: str) -> dict[str, list[Builtin]]:
    """The builtins that each shipped overlay adds, limited to those that may have this mnemonic."""
    found = {}
    for name in folder.shipped_overlays:
        overlays, only = [folder.overlay(name)], Selection(mnemonic=mnemonic, has_wrappers=False)
        try:
            other = folder.model(model.release.number, overlays, only, is_partial=True)
        except UserError:
            continue  # The overlay is not for this release.
        found[name] = [b for b in (*other.builtins, *other.without_target) if b.is_addition]
    return found


def _with_those_of_overlays(
    found: Sequence[Match], others: dict[str, list[Builtin]], question: Question
) -> list[Match]:
    """Adds the overlays' matches, where a builtin replaces the intrinsic that it exposes."""
    by_name = {match.entry.name: match for match in found}
    for overlay, builtins in reversed(others.items()):
        by_name |= {match.entry.name: match for match in matches(builtins, question, overlay)}
    return list(by_name.values())
