"""Writes BuiltinsNVPTX.def and BuiltinsNVPTX.td."""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import groupby

from nvptxgen.emit.cxx.layout import filled
from nvptxgen.emit.table.gate_names import Chains, Link, NamedGate
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.release import Model, by_family
from nvptxgen.model.targets import Ptx, Sm, Version
from nvptxgen.render import comment, render

DEF_PATH = "clang/include/clang/Basic/BuiltinsNVPTX.def"
TD_PATH = "clang/include/clang/Basic/BuiltinsNVPTX.td"
WIDTH = 120
_KINDS = {Sm: "SM", Ptx: "PTX"}
_STRING_WIDTH = 64
_LONGEST_LEAD = ': NVPTXBuiltinSMAndPTX<"",'


def within_width(entry: str, margin: str = "") -> str:
    """Wrap an entry that is indented by `margin`, at places that both .def and .td allow."""
    if all(len(margin + line) <= WIDTH for line in entry.splitlines()):
        return entry
    room = WIDTH - len(margin) - 4

    def split(string: re.Match[str]) -> str:
        """Splits a long string. Both C and TableGen join strings that stand side by side."""
        parts = filled(re.findall(r"[^,|]*[,|]? ?", string[1]), room - len(_LONGEST_LEAD))
        return " ".join(f'"{part}"' for part in parts)

    text = re.sub(r'"([^"]*)"', split, re.sub(r"\s*\n\s*", " ", entry))
    text = text.replace(" : ", f"\n{margin}    : ", 1)
    if all(len(margin + line) <= WIDTH for line in text.splitlines()):
        return text
    # The added space lets the last word end in a space like the others. The width below allows one
    # more column for it, and `rstrip` removes it.
    text = re.sub(r"\n *", " ", text) + " "
    words = re.findall(r'(?:"[^"]*"|[^"])*?(?:, |\] in |(?<=") (?:in )?| (?=:)|$)', text)
    return f"\n{margin}    ".join(line.rstrip() for line in filled(words, room + 1))


def def_entry(builtin: Builtin, chains: Chains) -> str:
    row = builtin.row
    if not row.features:
        return f'BUILTIN({row.name}, "{row.type}", "{row.attributes}")'
    names = [each.name for each in chains.names(builtin.table_gate) or ()] or [f'"{row.features}"']
    gate = names[0] if len(names) == 1 else f"AND({', '.join(names)})"
    return f'TARGET_BUILTIN({row.name}, "{row.type}", "{row.attributes}", {gate})'


def _terms(pieces: Iterable[str | Version], member: str = "") -> list[str]:
    """The pieces of a gate as names, and as strings that are short enough for a line."""
    terms: list[str] = []
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, str)):
        run = list(group)
        if is_text:
            words = re.findall(r"[^|,]*[|,]?", "".join(map(str, run)))
            terms += (f'"{part}"' for part in filled(words, _STRING_WIDTH))
        else:
            terms += (piece.macro + member for piece in run if not isinstance(piece, str))
    return terms


def def_link(link: Link, named: Container[Version] | None = None) -> str:
    """The `#define` for one link of a chain.

    `named` holds the versions that have a macro. None means that all do.
    """
    pieces: list[str | Version] = [str(link.version)]
    for version in link.newer:
        pieces += ["|", version if named is None or version in named else str(version)]
    return f"#define {link.version.macro} {' '.join(_terms(pieces))}"


def def_gate(gate: NamedGate) -> str:
    words = [f"#define {gate.name} ", *(f"{term} " for term in _terms(gate.pieces))]
    return "\\\n  ".join(filled(words, 77)).rstrip()


def td_entry(builtin: Builtin, chains: Chains) -> str:
    """A builtin's `def`, without its attributes."""
    if any(param.type.lanes and param.type.address_space for param in builtin.params):
        cause = f"TableGen cannot spell {builtin.name}'s pointer to a vector in an address space"
        raise UserError(cause, builtin.source)
    names = chains.names(builtin.table_gate)
    kinds = "And".join(_KINDS[each.kind] for each in names or ())
    arguments = [f'"{builtin.prototype.tablegen}"', *(each.name for each in names or ())]
    entry = f"def {builtin.name} : NVPTXBuiltin{kinds}<{', '.join(arguments)}>;"
    return f'let Features = "{builtin.table_gate.features}" in {entry}' if names is None else entry


def td_link(link: Link, named: object = None) -> str:
    version, kind = link.version, _KINDS[type(link.version)]
    if not link.newer:
        return f'let Features = "{version}" in def {version.macro} : {kind}Features;'
    names = ", ".join(name.macro for name in link.newer)
    newer = f"[{names}]" if isinstance(version, Sm) else names
    return f'def {version.macro} : {kind}<"{version.version}", {newer}>;'


def td_gate(gate: NamedGate) -> str:
    *terms, last = _terms(gate.pieces, ".Features")
    if terms:
        words = ["!strconcat(", *(f"{term}, " for term in terms), f"{last});"]
    else:
        words = [f"{last};"]
    value = "\n      ".join(map(str.rstrip, filled(["let Features = ", *words], 75)))
    return f"def {gate.name} : {_KINDS[gate.kind]}Features {{\n  {value}\n}}"


def gate_comment(gate: NamedGate) -> str:
    return comment(f"{gate.meaning}.")


def td_attributes(builtin: Builtin) -> str:
    return ", ".join(attribute.tablegen for attribute in builtin.attributes)


def table_files(model: Model, command: str) -> dict[str, str]:
    chains = Chains.of(model.release, model.builtins)
    families = [
        (model.family_titles.get(family, family), builtins)
        for family, builtins in by_family(model.builtins).items()
    ]
    gates = [gate for gate in chains.named_gates(model.builtins) if gate.meaning]
    common = {
        "command": command,
        "chains": [[k for k in chains.links if isinstance(k.version, kind)] for kind in _KINDS],
        "gates": gates,
        "gate_comment": gate_comment,
    }
    files = {
        DEF_PATH: render(
            DEF_PATH,
            parentheses=model.release.style.parentheses,
            link_text=def_link,
            gate_text=def_gate,
            families=[
                (title, [within_width(def_entry(builtin, chains)) for builtin in builtins])
                for title, builtins in families
            ],
            **common,
        )
    }
    if model.release.style.tablegen:
        files[TD_PATH] = render(
            TD_PATH,
            link_text=td_link,
            gate_text=td_gate,
            families=[(title, _td_groups(builtins, chains)) for title, builtins in families],
            **common,
        )
    return files


def _td_groups(builtins: Sequence[Builtin], chains: Chains) -> list[tuple[str, list[str]]]:
    """Group consecutive entries with the same attributes.

    A group that has attributes is indented, because it goes inside a `let`.
    """
    groups = []
    for attributes, group in groupby(builtins, td_attributes):
        margin = "  " if attributes else ""
        groups.append((attributes, [within_width(td_entry(b, chains), margin) for b in group]))
    return groups
