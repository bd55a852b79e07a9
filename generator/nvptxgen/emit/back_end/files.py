"""The text of all new intrinsics together: for the regions of `sync`, and for `generate`."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from nvptxgen.emit.back_end import INSTRUCTIONS, RECORDS, USAGES
from nvptxgen.emit.back_end.families import by_entry, title_of
from nvptxgen.emit.back_end.idioms import Idioms
from nvptxgen.emit.back_end.instructions import instructions_of
from nvptxgen.emit.back_end.llc_tests import llc_tests_of
from nvptxgen.emit.back_end.predicates import Predicates
from nvptxgen.emit.back_end.records import records_of
from nvptxgen.emit.back_end.usage import TEMPLATE, usage_of
from nvptxgen.model.errors import UserError
from nvptxgen.model.new_intrinsic import NewIntrinsic, new_intrinsics
from nvptxgen.model.release import Model
from nvptxgen.probe.ir_functions import TEST_FOLDER
from nvptxgen.render import comment, render_part

FIRST_RELEASE = 21
"""The oldest LLVM release that supports `new-intrinsic`.

In earlier releases, the back end has a register class for each type, and no address operand.
"""
_TEST_STEM = f"{TEST_FOLDER}/nvptxgen-intrinsics"
LLC_TESTS = f"{_TEST_STEM}-*.ll"


def headed(intrinsics: Sequence[NewIntrinsic], text: str) -> str:
    """The TableGen for one entry, under a comment with its title."""
    return f"{comment(title_of(intrinsics))}\n{text}" if text else ""


def records_text(intrinsics: Sequence[NewIntrinsic], idioms: Idioms, *, loops: bool = True) -> str:
    texts = [headed(each, records_of(each, idioms, loops=loops)) for each in by_entry(intrinsics)]
    return render_part(TEMPLATE, "records", texts=list(filter(None, texts))) if texts else ""


def instructions_text(
    intrinsics: Sequence[NewIntrinsic], idioms: Idioms, *, loops: bool = True
) -> str:
    predicates = Predicates(idioms)
    entries = by_entry(intrinsics)
    return "\n".join(headed(e, instructions_of(e, predicates, loops=loops)) for e in entries)


def usage_text(intrinsics: Sequence[NewIntrinsic], suffix: str) -> str:
    sections = "".join(f"{usage_of(each, suffix)}\n" for each in by_entry(intrinsics))
    return f"\n{sections}" if sections else ""


def llc_test_files(model: Model, command: str, idioms: Idioms | None = None) -> dict[str, str]:
    intrinsics, release = new_intrinsics(model.near_entries), model.release
    tests = llc_tests_of(intrinsics, release, idioms or Idioms.of_release(release.number))
    files = {}
    for target, text in tests.items():
        # update_llc_test_checks.py needs its NOTE to stay on the first line.
        note, _, rest = text.partition("\n")
        files[f"{_TEST_STEM}-{target.ptx}-{target.sm}.ll"] = f"{note}\n{_head(command, '; ')}{rest}"
    return files


def _head(command: str, lead: str) -> str:
    return render_part(TEMPLATE, "head", command=command, lead=lead)


def back_end_files(model: Model, command: str) -> dict[str, str]:
    """For `generate`: the text that `sync` would add to each of LLVM's files, as FILE.inc."""
    if not (intrinsics := new_intrinsics(model.near_entries)):
        return {}
    refuse_older_release(intrinsics, model.release.number)
    idioms, usage = Idioms.of_release(model.release.number), PurePosixPath(USAGES[0])
    return {
        f"{RECORDS}.inc": _head(command, "// ") + records_text(intrinsics, idioms),
        f"{INSTRUCTIONS}.inc": _head(command, "// ") + instructions_text(intrinsics, idioms),
        f"{usage}.inc": _head(command, ".. ") + usage_text(intrinsics, usage.suffix),
    }


def refuse_older_release(intrinsics: Sequence[NewIntrinsic], release: int) -> None:
    if intrinsics and release < FIRST_RELEASE:
        raise UserError(
            f"'new-intrinsic' needs LLVM {FIRST_RELEASE} or later, and this is {release}; "
            f"use 'lower: {{as: asm}}' for {intrinsics[0].entry.name}",
            intrinsics[0].entry.source,
        )
