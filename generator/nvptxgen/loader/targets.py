"""Reads the versions and the style of a release, and gates over those versions."""

from collections.abc import Iterable, Sequence

from nvptxgen.loader.alphabets import in_alphabet
from nvptxgen.loader.nodes import Text, located
from nvptxgen.loader.schema import Document, GateWords, SmFacts, Targets
from nvptxgen.model.errors import Location, UserError, unknown
from nvptxgen.model.gate import Gate, Grid, Pairs
from nvptxgen.model.gate_words import known_version, parse_condition
from nvptxgen.model.release import Release, Style
from nvptxgen.model.targets import CudaRelease, Ptx, Sm, Version

# The first choice of each is the default.
_STYLE_CHOICES = {
    "table": ("td", "def"),
    "and": ("parentheses", "bare"),
    "lists": ("by-number", "suffixes-last"),
    "pointers": ("opaque", "typed"),
    "registers": ("untyped", "floats", "floats-and-halves"),
    "mlir": ("yes", "no"),
    "feature-strings": ("sema", "codegen-only"),
    "codegen": ("TargetBuiltins/NVPTX.cpp", "CGBuiltin.cpp"),
}


def read_release(number: int, documents: Sequence[Document]) -> Release:
    sections = [document.targets for document in documents if document.targets]
    grid = _read_grid(sections)
    known: set[Version] = set()
    back_end: set[Version] = set()
    unlisted: set[Version] = set()
    for section in sections:
        added: set[Version] = {*map(Sm.parse, section.sm or ()), *map(Ptx.parse, section.ptx or ())}
        lacking = _versions(grid, section.lacks)
        back_end_only = _versions(grid, section.back_end_only)
        known = (known | added) - lacking - back_end_only
        back_end = (back_end | added | back_end_only) - lacking
        unlisted -= added | _versions(grid, section.listed)
        unlisted |= _versions(grid, section.unlisted)
    if not _all_pairs(grid, known).gate:
        raise UserError("the spec declares no target; add 'sm' and 'ptx' under 'targets'")
    return Release(
        number,
        _read_style(documents),
        grid,
        _all_pairs(grid, known),
        _all_pairs(grid, back_end),
        frozenset(unlisted & known),
        read_cuda_releases(documents),
    )


def read_cuda_releases(documents: Sequence[Document]) -> dict[CudaRelease, Ptx]:
    releases = {}
    for section in filter(None, (document.targets for document in documents)):
        for release, ptx in (section.cuda or {}).items():
            with located(release.at):
                releases[CudaRelease.parse(release)] = Ptx.parse(ptx)
    return releases


def _all_pairs(grid: Grid, versions: set[Version]) -> Pairs:
    sms = (sm for sm in grid.sms if sm in versions)
    return grid.pairs(sms, (ptx for ptx in grid.ptxs if ptx in versions))


def _versions(grid: Grid, words: Iterable[Text] | None) -> set[Version]:
    versions: set[Version] = set()
    for word in words or ():
        with located(word.at):
            if ".." in word:
                pairs = parse_condition(grid, word).written
                is_sm = isinstance(known_version(grid, word.partition("..")[2]), Sm)
                versions.update(pairs.sms if is_sm else pairs.ptxs)
            else:
                versions.add(known_version(grid, word))
    return versions


def _read_grid(sections: Sequence[Targets]) -> Grid:
    ptxs: set[Ptx] = set()
    since: dict[Sm, Text] = {}
    new_names: dict[Sm, Text] = {}
    for section in sections:
        for word in section.ptx or ():
            with located(word.at):
                ptxs.add(Ptx.parse(word))
        for word, facts in (section.sm or {}).items():
            with located(word.at):
                sm = Sm.parse(word)
            since[sm] = facts.since if isinstance(facts, SmFacts) else facts
            if isinstance(facts, SmFacts) and facts.renamed:
                new_names[sm] = facts.renamed
    first_ptx: dict[Sm, Ptx] = {}
    renamed: dict[Sm, Sm] = {}
    for sm, word in since.items():
        with located(word.at):
            if (first := Ptx.parse(word)) not in ptxs:
                raise unknown("PTX version", word, map(str, ptxs))
            first_ptx[sm] = first
    for sm, word in new_names.items():
        with located(word.at):
            if (new_name := Sm.parse(word)) not in since:
                raise unknown("SM", word, map(str, since))
            renamed[sm] = new_name
    return Grid(first_ptx, ptxs, renamed)


def _read_style(documents: Sequence[Document]) -> Style:
    chosen = {key: choices[0] for key, choices in _STYLE_CHOICES.items()}
    for document in documents:
        for key, value in (document.style or {}).items():
            if key not in _STYLE_CHOICES:
                raise unknown("style", key, _STYLE_CHOICES, key.at)
            if value not in _STYLE_CHOICES[key]:
                raise unknown(f"{key} style", value, _STYLE_CHOICES[key], value.at)
            chosen[key] = value
    return Style(
        tablegen=chosen["table"] == "td",
        parentheses=chosen["and"] == "parentheses",
        suffixes_last=chosen["lists"] == "suffixes-last",
        typed_pointers=chosen["pointers"] == "typed",
        half_registers=chosen["registers"] == "floats-and-halves",
        float_registers=chosen["registers"] != "untyped",
        has_mlir=chosen["mlir"] == "yes",
        sema_reads_features=chosen["feature-strings"] == "sema",
        codegen=chosen["codegen"],
    )


def raw_features(words: GateWords) -> Text | None:
    """The feature string of a table's gate that is written `raw(FEATURES)`."""
    word = words[0] if len(words) == 1 else None
    if not (isinstance(word, Text) and word.startswith("raw(") and word.endswith(")")):
        return None
    return Text(in_alphabet("features", word[len("raw(") : -1], word.at), word.at)


def read_gate(grid: Grid, words: GateWords, at: Location) -> Gate:
    """Parses a gate from the spec, and refuses an empty one unless it says `never`."""
    conditions = [word for word in words if isinstance(word, Text)]
    alternatives = [word for word in words if not isinstance(word, Text)]
    if conditions and alternatives:
        raise UserError("a gate is a list of conditions or a list of such lists, not both", at)
    gate = grid.nowhere
    for alternative in alternatives or [conditions]:
        gate |= _all_of(grid, alternative)
    return gate


def _all_of(grid: Grid, conditions: Sequence[Text]) -> Gate:
    gate = grid.everywhere
    sides = (Sm, Ptx) if len(conditions) == 2 else (None,) * len(conditions)
    for condition, side in zip(conditions, sides, strict=True):
        with located(condition.at):
            narrowed = gate & parse_condition(grid, condition, side)
            if not narrowed and condition.lower() != "never":
                raise UserError(f"empty gate: no target has {' and '.join(conditions)}")
        gate = narrowed
    return gate
