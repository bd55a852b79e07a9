"""A header that declares an overlay's builtins to clangd and libclang, which load no plugin."""

from collections.abc import Sequence
from typing import NamedTuple

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.constants import describe_values
from nvptxgen.model.cxx_names import variable
from nvptxgen.model.gate_words import describe
from nvptxgen.model.lowering import Param
from nvptxgen.probe.calls import Call, typedefs
from nvptxgen.render import render


class Declaration(NamedTuple):
    name: str
    notes: list[str]
    """What an editor shows beside a call."""
    exact: str
    template: str
    """An overload for integers of the other sign, if the builtin takes them."""


def _declaration(builtin: Builtin) -> Declaration:
    notes = [opcode] if (opcode := builtin.variants[0].opcode) else []
    notes.append(f"Needs {describe(builtin.isa_gate)}.")
    for param in builtin.params:
        if param.memory and param.memory.is_array:
            notes.append(f"{param.c_name} holds {param.memory.length} registers.")
        elif param.immediate and not param.immediate.is_open:
            notes.append(f"{param.c_name} is a constant: {_legal_values(param)}.")
    flexible = [param for param in builtin.params if param.name in builtin.either_sign]
    template = ""
    if flexible:
        params = [
            _on_any_integer(p) if p in flexible else p.type.cxx(p.c_name) for p in builtin.params
        ]
        classes = ", ".join(f"class {variable(param)}_" for param in flexible)
        declarator = builtin.returns.cxx(f"{builtin.name}({', '.join(params)})")
        template = f"template <{classes}>\nNVPTXGEN_BUILTIN {declarator}"
    params = [param.type.cxx(param.c_name) for param in builtin.params]
    if builtin.variadic:
        params.append("...")
    exact = builtin.returns.cxx(f"{builtin.name}({', '.join(params) or 'void'})")
    return Declaration(builtin.name, notes, exact, template)


def _legal_values(param: Param) -> str:
    assert param.immediate
    if param.immediate.choices:
        named = zip(param.immediate.values, param.immediate.choices, strict=True)
        return ", ".join(f"{value} for {word}" for value, word in named)
    return describe_values(param.immediate.values)


def _on_any_integer(param: Param) -> str:
    qualifiers, _, rest = param.type.cxx().rpartition(param.type.pointee.cxx())
    return f"{qualifiers}{variable(param)}_{rest}{param.c_name}"


def declarations_text(builtins: Sequence[Builtin], command: str) -> str:
    """The text of the header.

    It declares only the builtins that overlays add, since clang already knows its own.
    """
    added = [builtin for builtin in builtins if builtin.is_addition]
    return render(
        "plugin/declarations.h",
        command=command,
        typedefs=typedefs(Call.each(builtin)[0] for builtin in added),
        declarations=list(map(_declaration, added)),
    )
