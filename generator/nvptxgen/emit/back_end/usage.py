"""The section of the back end's manual for one entry, in reStructuredText or in Markdown."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from nvptxgen.emit.back_end.families import glob_of, subject_of, title_of
from nvptxgen.emit.back_end.loops import HOLE, STRING, Definition, Term, folded
from nvptxgen.emit.cxx.layout import WIDTH
from nvptxgen.model.constants import describe_values
from nvptxgen.model.gate_words import describe
from nvptxgen.model.new_intrinsic import NewIntrinsic
from nvptxgen.render import paragraphs_of, render_part

TEMPLATE = "llvm/new_intrinsics"
_MOST_DECLARATIONS = 12
"""An entry with more declarations lists its axes' values in braces, as the PTX ISA does."""
# Characters that would start inline markup. An underscore inside a word does not.
_INLINE_MARKUP = {
    ".rst": re.compile(r"[\\*`|]|_(?![A-Za-z0-9_])|(?<=:):"),
    ".md": re.compile(r"[\\*`|\[\]<>&~${}#]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])"),
}
# Where a backslash keeps a line from starting a list, a heading, a comment or a directive. In
# reStructuredText, a later line of a paragraph can only be taken for the underline of a heading.
_LINE_MARKUP = {
    ".rst": re.compile(
        r"(?m)\A(?=[^\w\\]|_|(?:[0-9]+|[A-Za-z]|[IVXLCDMivxlcdm]+)[.)](?:\s|$))|^(?=[^\w\s\\]+$)"
    ),
    ".md": re.compile(r"(?m)^(?=[-+=:%(])|^[0-9]+(?=[.)](?:\s|$))"),
}


def _escaped(text: str, suffix: str, width: int = WIDTH - 1) -> str:
    """Escape and wrap a paragraph of the user's text, so that none of it is read as markup."""
    inline = _INLINE_MARKUP[suffix].sub(r"\\\g<0>", text)
    lines = textwrap.fill(inline, width, break_long_words=False, break_on_hyphens=False)
    return _LINE_MARKUP[suffix].sub(r"\g<0>\\", lines)


def _declaration(intrinsic: NewIntrinsic) -> str:
    lowering = intrinsic.lowering
    params = (
        f"{each.type.ir()} {'immarg ' if each.is_constant else ''}%{each.name}"
        for each in lowering.inputs
    )
    return f"declare {lowering.result_type()} @{intrinsic.mangled_name}({', '.join(params)})"


def _with_braces(intrinsics: Sequence[NewIntrinsic]) -> Iterator[str]:
    """A few declarations that summarise all, such as `@llvm.nvvm.f2f16.{rn,rz}{.relu}`."""
    folding = folded(
        [(each.axes, Definition(((Term(STRING, _declaration(each)),),))) for each in intrinsics]
    )
    for statement in folding.statements:
        values = {loop.variable: loop.values for loop in statement.loops}
        text = statement.definition.texts[0]
        for mark in HOLE.findall(text):
            hole = folding.hole(mark)
            choices = [hole.spelling.of(value) for value in values[hole.variable]]
            if len(choices) == 2:  # Write an optional part as `{.relu}`, not `{,.relu}`.
                choices = list(filter(None, choices))
            text = text.replace(mark, f"{{{','.join(choices)}}}")
        yield text


def _declarations(intrinsics: Sequence[NewIntrinsic]) -> list[str]:
    """The declarations, grouped under a comment for each gate if the entry has several gates."""
    by_gate: dict[str, list[NewIntrinsic]] = {}
    for each in intrinsics:
        by_gate.setdefault(describe(each.gate), []).append(each)
    lines = []
    for gate, group in by_gate.items():
        if len(by_gate) > 1:
            lines.append(f"; For {gate}")
        is_long = len(intrinsics) > _MOST_DECLARATIONS
        lines += _with_braces(group) if is_long else map(_declaration, group)
    return lines


def _facts(intrinsics: Sequence[NewIntrinsic], quote: str) -> Iterator[str]:
    """Sentences derived from the entry, so that its description need not state these facts."""
    opcodes = {str(each.operation.instruction.opcode) for each in intrinsics}
    subject, opcode = "The intrinsic", min(opcodes)
    if len(intrinsics) > 1:
        subject, opcode = "Each intrinsic", subject_of([each.entry for each in intrinsics])
    is_shared = all(each.startswith(opcode) for each in opcodes)
    instruction = f"{quote}{opcode}{quote} instruction" if is_shared else "instruction"
    sentence = f"{subject} is one PTX {instruction}"
    if len(gates := {describe(each.gate) for each in intrinsics}) == 1:
        sentence += f", for {gates.pop()}"
    yield f"{sentence}."
    if all(each.operation.is_convergent for each in intrinsics):
        yield "Calls are convergent."
    ranges = {(p.name, p.immediate) for each in intrinsics for p in each.entry.constants}
    unlike = {name for name, count in Counter(name for name, _ in ranges).items() if count > 1}
    for each in intrinsics:
        for register in each.lowering.inputs:
            if (immediate := register.param and register.param.immediate) and not immediate.is_open:
                name = f"{quote}%{register.name}{quote}"
                if register.name in unlike:
                    name += f" of {quote}{each.name}{quote}"
                yield f"The constant {name} must be {describe_values(immediate.values)}."
        outputs = [item.param.name if item.param else "result" for item in each.lowering.results]
        if len(outputs) > 1:
            yield f"The results are {', then '.join(f'{quote}{name}{quote}' for name in outputs)}."


def usage_of(intrinsics: Sequence[NewIntrinsic], suffix: str) -> str:
    """The section for one entry.

    `suffix` is the manual's file extension, `.rst` or `.md`.
    """
    description = paragraphs_of(intrinsics[0].entry.origin.description)
    facts = " ".join(dict.fromkeys(_facts(intrinsics, "``" if suffix == ".rst" else "`")))
    declarations = _declarations(intrinsics)
    title = " ".join(paragraphs_of(title_of(intrinsics)))
    return render_part(
        TEMPLATE,
        f"usage_{suffix[1:]}",
        title=_escaped(title, suffix, width=2 * len(title)),
        name=glob_of(intrinsics),
        # Pygments warns of what is not valid IR, and LLVM builds its docs with -W.
        language="text" if len(intrinsics) > _MOST_DECLARATIONS else "llvm",
        declarations=declarations,
        paragraphs=[
            *(_escaped(each, suffix) for each in description),
            textwrap.fill(facts, WIDTH, break_long_words=False, break_on_hyphens=False),
        ],
    )
