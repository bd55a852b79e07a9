"""Reads what an entry means beyond its opcode: its operands, its effects, and lines of PTX.

Anything that an entry omits has a conservative default. The operands default to the arguments in
order, so that every entry can be run. The effects default to those in the table of the ISA, and an
entry can only add to them.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from string import digits

from nvptxgen.loader.instances import Instance, says_one_instruction
from nvptxgen.loader.isa_rules import STRONGEST, is_written_in_an_overlay, table_effects
from nvptxgen.loader.nodes import ABSENT, Text
from nvptxgen.loader.params import positional_name
from nvptxgen.loader.schema import Settings
from nvptxgen.loader.vocabulary import Axes, Vocabulary, answer, identifier
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.lowering import Param
from nvptxgen.model.variant import RESULT, Effect, Meaning, Variant
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.isa import Isa
from nvptxgen.ptx.parser import parse_instruction

IN_ORDER = "in-order"
NO_EFFECT = "none"
_EFFECTS = {effect.value: effect for effect in Effect}
_ON_ARGUMENTS = ("operands", "unused", "commutes", "means")
_POINTEE_SPACES = ("global", "shared", "local")


def read_meaning(
    settings: Settings,
    params: Sequence[Param],
    vocabulary: Vocabulary,
    axes: Axes,
    ptx: str,
    isa: Isa | None,
) -> Meaning:
    """Reads the meaning of one variant.

    The default operands and effects follow from the instruction `ptx`. If `isa` is None, there are
    no default effects.
    """
    if settings.ptx and "$" in settings.ptx:
        _line(settings.ptx, params, vocabulary, axes)
    means = (line for line in settings.means or () if line != ABSENT)
    lines = tuple(_line(line, params, vocabulary, axes) for line in means)
    for space in settings.points_to or ():
        if space not in _POINTEE_SPACES:
            raise unknown("address space", space, _POINTEE_SPACES, space.at)
    operands: tuple[str, ...] = ()
    sources = None
    if settings.operands is not None or (ptx and not lines):
        operands = tuple(map(str, _operands(settings, params, ptx)))
        variables = {param.name for param in params if not param.immediate}
        sources = tuple(name for name in operands if name in variables)
    return Meaning(
        sources=sources,
        commutes=sources is not None and answer(settings.commutes, default=False),
        effects=_effects(settings, ptx, isa),
        operands=operands,
        lines=lines,
        points_to=tuple(map(str, settings.points_to or ())),
        asks_chip=str(identifier(settings.reflection_asks_chip))
        if settings.reflection_asks_chip
        else "",
    )


def read_changed_meaning(
    settings: Settings,
    params: Sequence[Param],
    vocabulary: Vocabulary,
    axes: Axes,
    ptx: str,
    isa: Isa | None,
    instance: Instance,
) -> Meaning:
    """The meaning of an entry whose arguments or `ptx` an overlay changes without restating it.

    The release's description of the operands is kept if every argument that it names still exists,
    and is otherwise dropped. A mistake in what the overlay itself says is an error.
    """
    settings = _following_new_names(settings, instance)
    with suppress(UserError):
        return read_meaning(settings, params, vocabulary, axes, ptx, isa)
    kept, of_release = Settings(), (key for key in _ON_ARGUMENTS if not instance.is_overlaid(key))
    vars(kept).update(vars(settings), **dict.fromkeys(of_release))
    try:
        return read_meaning(kept, params, vocabulary, axes, ptx, isa)
    except UserError:
        if instance.is_overlaid("ptx", "unused"):
            raise
    # The release's `ptx` names an argument that the overlay has taken away.
    return Meaning(effects=_stated_effects(settings))


def _following_new_names(settings: Settings, instance: Instance) -> Settings:
    """The settings, with `operands` and `unused` updated for arguments that an overlay renamed."""
    old, new = (_argument_names(each) for each in (instance.as_released(), instance))
    if len(old) != len(new):
        return settings
    names = {before: after for before, after in zip(old, new, strict=True) if before not in new}
    renamed = Settings()
    vars(renamed).update(vars(settings))
    for key in ("operands", "unused"):
        if words := getattr(settings, key):
            setattr(renamed, key, [Text(names.get(word, word), word.at) for word in words])
    return renamed


def _argument_names(instance: Instance) -> list[str]:
    args = instance.setting("args") or ()
    return list(args if isinstance(args, dict) else map(positional_name, range(len(args))))


def is_ordered_by_an_overlay(instance: Instance) -> bool:
    """Whether an overlay set the memory order or the scope of an entry's atomic operation."""
    start = 0 if is_written_in_an_overlay(instance) else instance.released
    lowers = (each.settings.lower for each in instance.applied[start:])
    return start is not None and any(lower and (lower.order or lower.scope) for lower in lowers)


def needing_its_ordering(variant: Variant) -> Variant:
    return replace(variant, meaning=replace(variant.meaning, needs_its_ordering=True))


def _effects(settings: Settings, ptx: str, isa: Isa | None) -> frozenset[Effect] | None:
    stated = _stated_effects(settings)
    if not (ptx and isa):
        return stated
    least, is_known = table_effects(isa, ptx)
    if stated is None and not is_known:
        # Assume the worst for `asm` or a new intrinsic. An existing intrinsic has the properties in
        # its TableGen record, whatever is assumed here.
        return STRONGEST if says_one_instruction(settings) else None
    return least | stated if stated else least


def _stated_effects(settings: Settings) -> frozenset[Effect] | None:
    if settings.effects is None:
        return None
    for word in settings.effects:
        if word not in _EFFECTS and word != NO_EFFECT:
            raise unknown("effect", word, [*_EFFECTS, NO_EFFECT], word.at)
    return frozenset(_EFFECTS[word] for word in settings.effects if word != NO_EFFECT)


def _line(pattern: Text, params: Sequence[Param], vocabulary: Vocabulary, axes: Axes) -> str:
    line = vocabulary.expand(pattern, axes)
    try:
        instruction = parse_instruction(line)
    except PtxError as error:
        raise UserError(f"this is no PTX instruction: {error}", pattern.at) from None
    known = [RESULT, *(f"${param.name}" for param in params)]
    for name in sorted(instruction.names):
        if name.startswith("$") and name not in known:
            raise unknown("argument", name, known, pattern.at)
    return line


def _operands(settings: Settings, params: Sequence[Param], ptx: str) -> Iterator[str]:
    inputs = [param for param in params if not (param.is_output or param.literal)]
    names = [param.name for param in inputs]
    declared = settings.args if isinstance(settings.args, dict) else {}

    def members(word: Text) -> list[str]:
        """The parameters that a word names: one, several if it is repeated, or none if absent."""
        if word in names or word.isdecimal():
            return [word]
        found = [name for name in names if word == name.rstrip(digits)]
        if not found and word not in declared:
            raise unknown("argument", word, [*names, IN_ORDER], word.at)
        return found

    if settings.operands is None and "$" in ptx:
        listed = [name for name in re.findall(r"\$(\w+)", ptx) if name in names]
    elif settings.operands in (None, [IN_ORDER]):
        listed = _matrices_sorted([p for p in inputs if not _is_in_the_opcode(p, settings)])
    else:
        listed = [name for word in settings.operands or () for name in members(word)]
    unused = {name for word in settings.unused or () for name in members(word)}
    return (name for name in listed if name not in unused)


def _is_in_the_opcode(param: Param, settings: Settings) -> bool:
    """Whether a parameter is a constant that selects the instruction, and so is not an operand."""
    if not param.immediate:
        return False
    return param.immediate.selects or param.name in re.findall(r"\{(\w+)", settings.ptx or "")


def _matrices_sorted(params: Sequence[Param]) -> list[str]:
    """The parameters' names, with the matrices put in PTX's order, which is A, B, C."""
    matrices = iter(sorted((p.fragment.matrix, p.name) for p in params if p.fragment))
    return [next(matrices)[1] if param.fragment else param.name for param in params]
