"""`list` and `show`."""

from collections.abc import Sequence
from typing import Any

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.constants import describe_values
from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import IntrinsicCall
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe, known_version, parse_condition
from nvptxgen.model.lowering import Param, operand_of
from nvptxgen.model.release import Release
from nvptxgen.model.targets import Version
from nvptxgen.model.variant import Variant

_OBSERVED = "its gate and opcode were observed in a compiler, and are not confirmed"


def targets_with(versions: Sequence[Version], release: Release) -> Gate:
    """The release's targets that have all of these versions, which the spec must know."""
    targets = release.targets
    for version in versions:
        known_version(release.grid, str(version))
        targets &= parse_condition(release.grid, f"={version}")
    return targets


def accepted_on(builtins: Sequence[Builtin], targets: Gate) -> tuple[Builtin, ...]:
    return tuple(builtin for builtin in builtins if builtin.accepted & targets)


def shipped_gate(entry: Entry, release: Release) -> str:
    return describe(entry.accepted, release.listed_pairs)


def summary(entry: Entry, release: Release) -> dict[str, Any]:
    return {
        "name": entry.name,
        "family": entry.family,
        "signature": entry.signature,
        "table_gate": shipped_gate(entry, release),
        "gate": shipped_gate(entry, release),
        "type": entry.prototype.encoded,
        "attributes": entry.attribute_letters,
        "features": entry.table_gate.features if isinstance(entry, Builtin) else "",
        "spec": f"{entry.source.file}:{entry.source.line}",
    }


def details(entry: Entry, release: Release) -> dict[str, Any]:
    defects = {d.name: d for variant in entry.variants for d in variant.defects}
    accepted = entry.accepted & release.targets
    return summary(entry, release) | {
        "format": 1,
        "is_builtin": isinstance(entry, Builtin),
        "isa_gate": describe(entry.isa_gate),
        "arguments": [_argument(param) for param in entry.params],
        "variants": [_variant(entry, variant) for variant in entry.variants],
        "notes": [*entry.notes, _OBSERVED] if entry.is_observed else list(entry.notes),
        "known_defects": [
            {
                "name": d.name,
                "targets": describe(d.targets & accepted, release.targets),
                "why": d.why,
            }
            for d in defects.values()
            if d.targets & accepted
        ],
    }


def _argument(param: Param) -> dict[str, Any]:
    facts: dict[str, Any] = {"name": param.name, "type": param.type.cxx(headerless=False)}
    if fragment := param.fragment:
        rows, columns = fragment.shape.of(fragment.matrix)
        facts["registers"] = fragment.registers
        facts["meaning"] = (
            f"{_direction(param)} {fragment.matrix.upper()}, "
            f"{rows} x {columns} {fragment.element}, in {fragment.registers} "
            f"{'registers' if fragment.registers > 1 else 'register'} a lane"
        )
    elif immediate := param.immediate:
        names = zip(immediate.values, immediate.choices, strict=False)
        choices = ", ".join(f"{value} = {name.replace('~', 'none')}" for value, name in names)
        values = describe_values(immediate.values).removeprefix("from ")
        facts["meaning"] = f"constant: {choices or ('any' if immediate.is_open else values)}"
    elif param.memory and param.memory.is_array:
        facts["meaning"] = f"{_direction(param)} an array of {param.memory.length}"
    elif param.is_updated:
        facts["meaning"] = "holds an operand, and receives a result"
    elif param.is_output:
        facts["meaning"] = "receives a result"
    return facts


def _variant(entry: Entry, variant: Variant) -> dict[str, Any]:
    names = [param.name for param in entry.params if param.immediate]
    return {
        "constants": dict(zip(names, variant.constants, strict=True)),
        "optional": [param.name for param in variant.optional],
        "intrinsic": variant.intrinsic,
        "ir": list(variant.ir) or _operation(variant),
        "ptx": variant.opcode,
        "isa_gate": describe(variant.isa_gate),
        "gate": describe(variant.isa_gate),
    }


def _direction(param: Param) -> str:
    if param.is_updated:
        return "holds and receives"
    return "receives" if param.is_output else "holds"


def _operation(variant: Variant) -> list[str]:
    """Its IR, unless that is a call on the arguments as they are."""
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


def list_text(builtins: Sequence[Builtin], release: Release) -> str:
    width = max((len(builtin.name) for builtin in builtins), default=0)
    return "".join(f"{b.name:{width}}  {shipped_gate(b, release)}\n" for b in builtins)


def show_text(entry: Entry, release: Release) -> str:
    facts = details(entry, release)
    rows = [(a["name"], a["meaning"]) for a in facts["arguments"] if "meaning" in a]
    if isinstance(entry, Builtin):
        rows.append(("table gate", f"{facts['table_gate']} in LLVM {release.number}"))
        if facts["isa_gate"] != facts["table_gate"]:
            rows.append(("ISA gate", facts["isa_gate"]))
        rows.append(("table", f'"{facts["type"]}", "{facts["attributes"]}"'))
    else:
        rows.append(("ISA gate", facts["isa_gate"]))
        rows.append(("table", "not in it; an overlay can expose it"))
    rows.append(("spec", facts["spec"]))
    rows += [("note", note) for note in facts["notes"]]
    rows += [("defect", f"on {d['targets']}: {d['why']}") for d in facts["known_defects"]]
    lines = [entry.signature, *(f"  {label:12}{value}" for label, value in rows)]
    for variant in facts["variants"]:
        chosen = [f"{name} = {value}" for name, value in variant["constants"].items()]
        chosen += [f"with {name}" for name in variant["optional"]]
        gate = variant["isa_gate"]
        only = f" (only on {gate})" if gate != facts["isa_gate"] else ""
        lines.append("")
        if chosen:
            lines.append(f"  {', '.join(chosen)}{only}")
        lines += [f"    IR    {ir}" for ir in variant["ir"] or filter(None, [variant["intrinsic"]])]
        if variant["ptx"]:
            lines.append(f"    PTX   {variant['ptx']}")
    return "\n".join(lines).rstrip() + "\n"
