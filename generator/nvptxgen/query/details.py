"""Describes an entry for `show`, as text or JSON, and summarises one for `list`."""

from msgspec import Struct
from msgspec.structs import asdict

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.constants import describe_values
from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import IntrinsicCall
from nvptxgen.model.gate_words import describe
from nvptxgen.model.lowering import Param, operand_of
from nvptxgen.model.release import Release
from nvptxgen.model.variant import Variant
from nvptxgen.query.listing import shipped_gate

_OBSERVED = "its gate and opcode were observed in a compiler, and are not confirmed"


class Summary(Struct, tag_field="format", tag=2):
    """An entry. `table_gate` is what clang's table allows, and `isa_gate` what the ISA does."""

    name: str
    family: str
    signature: str
    table_gate: str
    isa_gate: str
    type: str
    attributes: str
    features: str
    spec: str


class Argument(Struct, omit_defaults=True):
    name: str
    type: str
    registers: int | None = None
    meaning: str | None = None


class VariantDetails(Struct):
    constants: dict[str, int]
    optional: list[str]
    intrinsic: str | None
    ir: list[str]
    ptx: str | None
    isa_gate: str


class KnownDefect(Struct):
    name: str
    targets: str
    why: str


class Details(Summary):
    is_builtin: bool
    arguments: list[Argument]
    variants: list[VariantDetails]
    notes: list[str]
    known_defects: list[KnownDefect]


def summary(entry: Entry, release: Release) -> Summary:
    return Summary(
        name=entry.name,
        family=entry.family,
        signature=entry.signature,
        table_gate=shipped_gate(entry, release),
        isa_gate=describe(entry.isa_gate),
        type=entry.prototype.encoded,
        attributes=entry.attribute_letters,
        features=entry.table_gate.features if isinstance(entry, Builtin) else "",
        spec=f"{entry.source.file}:{entry.source.line}",
    )


def details(entry: Entry, release: Release) -> Details:
    defects = {d.name: d for variant in entry.variants for d in variant.defects}
    accepted = entry.accepted & release.targets
    return Details(
        **asdict(summary(entry, release)),
        is_builtin=isinstance(entry, Builtin),
        arguments=[_argument(param) for param in entry.params],
        variants=[_variant(entry, variant) for variant in entry.variants],
        notes=[*entry.notes, _OBSERVED] if entry.is_observed else list(entry.notes),
        known_defects=[
            KnownDefect(d.name, describe(d.targets & accepted, release.targets), d.why)
            for d in defects.values()
            if d.targets & accepted
        ],
    )


def _argument(param: Param) -> Argument:
    registers = param.fragment.registers if param.fragment else None
    return Argument(param.name, param.type.cxx(headerless=False), registers, _meaning(param))


def _meaning(param: Param) -> str | None:
    if fragment := param.fragment:
        rows, columns = fragment.shape.of(fragment.matrix)
        return (
            f"{_direction(param)} {fragment.matrix.upper()}, "
            f"{rows} x {columns} {fragment.element}, in {fragment.registers} "
            f"{'registers' if fragment.registers > 1 else 'register'} a lane"
        )
    if immediate := param.immediate:
        names = zip(immediate.values, immediate.choices, strict=False)
        choices = ", ".join(f"{value} = {name.replace('~', 'none')}" for value, name in names)
        values = describe_values(immediate.values).removeprefix("from ")
        return f"constant: {choices or ('any' if immediate.is_open else values)}"
    if param.memory and param.memory.is_array:
        return f"{_direction(param)} an array of {param.memory.length}"
    if param.is_updated:
        return "holds an operand, and receives a result"
    return "receives a result" if param.is_output else None


def _variant(entry: Entry, variant: Variant) -> VariantDetails:
    names = [str(param.name) for param in entry.params if param.immediate]
    return VariantDetails(
        constants=dict(zip(names, variant.constants, strict=True)),
        optional=[param.name for param in variant.optional],
        intrinsic=variant.intrinsic,
        ir=list(variant.ir) or _operation(variant),
        ptx=variant.opcode,
        isa_gate=describe(variant.isa_gate),
    )


def _direction(param: Param) -> str:
    if param.is_updated:
        return "holds and receives"
    return "receives" if param.is_output else "holds"


def _operation(variant: Variant) -> list[str]:
    """The variant's IR, or nothing if it is just an intrinsic call on the unconverted arguments."""
    lowering = variant.lowering
    operands = [
        f"{each.type.ir()} "
        + (f"${each.param.name}" if each.param and each.number is None else str(each.number))
        for each in lowering.operands
    ]
    form, listed = lowering.form, ", ".join(operands)
    if not isinstance(form, IntrinsicCall):
        return [form.on(listed)]
    if all(each.param and each == operand_of(each.param) for each in lowering.operands):
        return []
    return [f"call {lowering.result_type()} @{variant.intrinsic}({listed})"]


def show_text(entry: Entry, release: Release) -> str:
    facts = details(entry, release)
    rows = [(each.name, each.meaning) for each in facts.arguments if each.meaning]
    if isinstance(entry, Builtin):
        rows.append(("table gate", f"{facts.table_gate} in LLVM {release.number}"))
        if facts.isa_gate != facts.table_gate:
            rows.append(("ISA gate", facts.isa_gate))
        rows.append(("table", f'"{facts.type}", "{facts.attributes}"'))
    else:
        rows.append(("ISA gate", facts.isa_gate))
        rows.append(("table", "not in it; an overlay can expose it"))
    rows.append(("spec", facts.spec))
    rows += [("note", note) for note in facts.notes]
    rows += [("defect", f"on {each.targets}: {each.why}") for each in facts.known_defects]
    lines = [entry.signature, *(f"  {label:12}{value}" for label, value in rows)]
    for variant in facts.variants:
        chosen = [f"{name} = {value}" for name, value in variant.constants.items()]
        chosen += [f"with {name}" for name in variant.optional]
        only = f" (only on {variant.isa_gate})" if variant.isa_gate != facts.isa_gate else ""
        lines.append("")
        if chosen:
            lines.append(f"  {', '.join(chosen)}{only}")
        lines += [f"    IR    {ir}" for ir in variant.ir or filter(None, [variant.intrinsic])]
        if variant.ptx:
            lines.append(f"    PTX   {variant.ptx}")
    return "\n".join(lines).rstrip() + "\n"
