"""Reconstructs the builtin table of a clang binary whose sources are not available.

The candidate names are the strings in the binary that start with two underscores. Clang declares a
builtin implicitly when it is used, so an AST dump shows which names are builtins, with their types
and attributes. Names that are also builtins for `spir64` are not NVPTX's, and are dropped.

The rest comes from diagnostics. Passing a variable shows which arguments must be constants, and a
call with the target's features turned off makes clang quote the builtin's feature string.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from nvptxgen.audit.compiler import KnownVersions
from nvptxgen.audit.subjects import from_row
from nvptxgen.loader.constants import OPEN
from nvptxgen.model.builtin import Builtin, TableRow
from nvptxgen.model.ctype import CType, Prototype
from nvptxgen.model.errors import Location, UserError
from nvptxgen.model.probe import NEEDS_FEATURE, NOT_LOWERED, TRIPLE, Mode
from nvptxgen.model.release import Model
from nvptxgen.probe.calls import HALF_FLAGS, Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.toolchain.tables import Table
from nvptxgen.toolchain.tools import Tools

_NO_TARGET_BUILTINS = "spir64"
_TIMEOUT = 300
_DECLARATION = re.compile(
    r"FunctionDecl .* implicit .*?(\w+) '([^']*)'.*((?:\n.*(?:Attr|ParmVarDecl) .*)*)"
)
_ATTRIBUTES = {"n": "NoThrowAttr", "c": "ConstAttr", "U": "PureAttr", "r": "noreturn"}
_TYPE_ATTRIBUTES = {
    r"__vector_size__\(([0-9]+) \* sizeof\([\w ]+\)\)": r"@V\1",
    r"ext_vector_type\(([0-9]+)\)": r"@E\1",
    r"address_space\(([0-9]+)\)": r"@*\1",
    "noreturn|nothrow": "",
}
_QUALIFIERS = {"const": "C", "volatile": "D", "restrict": "R", "__restrict": "R"}
_OTHER_NAMES = {
    "__size_t": "size_t",
    "__ptrdiff_t": "ptrdiff_t",
    "__int128": "__int128_t",
    "unsigned __int128": "__uint128_t",
}
_UNLESS_RESERVED = "#ifndef {0}\n#if __is_identifier({0})\n{0}\n#endif\n#endif\n"
_NEEDS_CONSTANT = "must be a constant integer"


def table_of_clang(
    tools: Tools, model: Model, more_names: Collection[str] = ()
) -> tuple[Table, dict[str, str]]:
    """The table of a clang, and the reason for each builtin that could not be read into it."""
    names = tools.clang.reserved_names().union(more_names, (b.name for b in model.builtins))
    ours = _declarations(tools, TRIPLE, names)
    generic = _declarations(tools, _NO_TARGET_BUILTINS, ours)
    known = {builtin.name: builtin.row for builtin in model.builtins}
    at = Location(str(tools.clang.path), 1)
    rows, unreadable = {}, {}
    for name in sorted(ours.keys() - generic.keys()):
        text, attributes = ours[name]
        letters = "".join(k for k, word in _ATTRIBUTES.items() if word in text + attributes)
        try:
            rows[name] = TableRow(name, _prototype(text).encoded, letters, "")
        except UserError as error:
            unreadable[name] = f"{text}: {error.cause}"
    if not rows:
        raise UserError(f"{tools.clang.path} has no NVPTX builtins")
    # With no feature set, clang refuses each builtin that has a gate, and prints the gate.
    target = KnownVersions.ask(tools).targets(model.release.grid).highest()
    unset = tuple(word for version in target for word in ("-target-feature", f"-{version}"))
    pipeline = Pipeline(tools, target, Mode(front_end=unset))
    builtins = _with_constants(pipeline, [from_row(row, at, model) for row in rows.values()])
    features, refusals = _features(pipeline, builtins, model)
    unreadable |= {name: f"no call shows its gate: {error}" for name, error in refusals.items()}
    read = (b.row._replace(features=features[b.name]) for b in builtins if b.name in features)
    table = {row.name: _as_spelt(row, known.get(row.name)) for row in read}
    return Table(at.file, table, {}), unreadable


def _features(
    pipeline: Pipeline, builtins: Sequence[Builtin], model: Model
) -> tuple[dict[str, str], dict[str, str]]:
    """Each builtin's feature string, and Sema's error for each builtin whose string is unknown.

    If Sema refuses every call that is tried, clang never gets as far as quoting the features.
    """
    known = {builtin.name: builtin for builtin in model.builtins}
    features: dict[str, str] = {}
    refusals: dict[str, str] = {}

    def ask(calls: Sequence[Call]) -> None:
        probes = {call.probe(): call.entry.name for call in calls}
        errors = pipeline.diagnostics(list(probes))
        for probe, name in probes.items():
            error, gated = errors.get(probe, ""), f"'{name}' {NEEDS_FEATURE} "
            if error.startswith(gated):
                features.setdefault(name, error.removeprefix(gated))
            elif error and not error.startswith(NOT_LOWERED):
                refusals.setdefault(name, error)
            else:
                features.setdefault(name, "")

    ask([Call.each(builtin)[0] for builtin in builtins])
    others = []
    for builtin in (builtin for builtin in builtins if builtin.name in refusals):
        if builtin.name in known:
            others.append(Call.each(known[builtin.name])[0])
        others += Call.each(from_row(builtin.row, builtin.source, model))
    ask(others)
    return features, {name: error for name, error in refusals.items() if name not in features}


def _declarations(tools: Tools, triple: str, names: Collection[str]) -> dict[str, tuple[str, str]]:
    """The type and attributes of each name that is a builtin, from clang's implicit declaration."""
    tests = "".join(_UNLESS_RESERVED.format(name) for name in sorted(names))
    flags = ["-triple", triple, "-x", "c++", "-w", *HALF_FLAGS]
    identifiers = tools.clang.cc1_to_the_end([*flags, "-E", "-P"], tests, _TIMEOUT).output.split()
    words = (word for word in identifiers if word in names)
    source = "void f() {\n" + "".join(f"{word};\n" for word in words) + "}\n"
    flags += ["-ast-dump", "-fno-spell-checking", "-fno-caret-diagnostics"]
    dump = tools.clang.cc1_to_the_end(flags, source, _TIMEOUT).output
    return {name: (text, rest) for name, text, rest in _DECLARATION.findall(dump)}


def _prototype(text: str) -> Prototype:
    for attribute, short in _TYPE_ATTRIBUTES.items():
        text = re.sub(rf"__attribute__\(\((?:{attribute})\)\)", short, text)
    text = re.sub(r"noexcept|throw\(\)", "", text)
    if not (parts := re.fullmatch(r"([^(]*)\(([^()]*)\)([^(]*)", text)):
        raise UserError("this is no plain function type")
    params = [param for param in parts[2].split(", ") if param not in ("", "void")]
    returns = f"{parts[1]} {parts[3]}"
    types = tuple(_ctype(param) for param in params if param != "...")
    return Prototype(_ctype(returns), types, "..." in params)


def _ctype(text: str) -> CType:
    scalar, suffixes, vector, space = [], [], "", ""
    for word in re.findall(r"@\S+|\w+|\S", text):
        if word in _QUALIFIERS:
            suffixes.append(_QUALIFIERS[word])
        elif word.startswith("@*"):
            space = word[2:]
        elif word.startswith("@"):
            vector = word[1:]
        elif word == "*":
            suffixes.append(f"*{space}")
            space = ""
        else:
            scalar.append(word)
    name = " ".join(scalar)
    code = CType.named(_OTHER_NAMES.get(name, name)).code
    return Prototype.parse(vector + code + "".join(suffixes)).returns


def _with_constants(pipeline: Pipeline, builtins: list[Builtin]) -> list[Builtin]:
    """Marks the arguments that must be constants, by passing a variable for each integer."""
    probes = {}
    for builtin in builtins:
        integers = [param for param in builtin.params if param.type.is_integer]
        for param in integers:
            others = [
                replace(p, immediate=OPEN) if p in integers and p is not param else p
                for p in builtin.params
            ]
            call = Call(replace(builtin, params=tuple(others)), (0,) * (len(integers) - 1))
            probes[call.probe()] = builtin.name, param.name
    refused = pipeline.diagnostics([*probes])
    constants = {probes[probe] for probe in refused if _NEEDS_CONSTANT in refused[probe]}
    result = []
    for builtin in builtins:
        params = tuple(
            replace(p, type=p.type.constant(), immediate=OPEN)
            if (builtin.name, p.name) in constants
            else p
            for p in builtin.params
        )
        variant = replace(builtin.variants[0], constants=tuple(0 for p in params if p.immediate))
        result.append(replace(builtin, params=params, variants=(variant,)))
    return result


def _as_spelt(row: TableRow, known: TableRow | None) -> TableRow:
    """The row with the release's own spelling of its type and attributes, where equivalent.

    A clang binary shows `int32_t` as `int`, and does not show the order of the attributes.
    """
    if known and _resolved(row.type, "L") in (_resolved(known.type, long) for long in ("L", "LL")):
        row = row._replace(type=known.type)
    if known and set(known.attributes) & set(_ATTRIBUTES) == set(row.attributes):
        row = row._replace(attributes=known.attributes)
    return row


def _resolved(encoded: str, int64: str) -> str:
    return encoded.replace("Z", "").replace("W", int64).replace("z", "ULi")
