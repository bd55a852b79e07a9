"""Keeps the known defects of an intrinsic out of the builtin that an overlay exposes for it.

`expose` makes a new builtin, so no program depends on how that builtin is lowered, and there is no
reason for it to inherit a miscompilation. There are two remedies. If the intrinsic only lacks the
`convergent` property, the call site is marked convergent. For any other defect, the builtin does
not call the intrinsic. It emits the instruction as inline assembly, with the effects that the spec
gives.

The remedy is chosen after all overlays are applied. No remedy is used if an overlay `fixes` the
defect, or sets the builtin's lowering itself. No remedy is possible if the intrinsic has a
ClangBuiltin with the builtin's name, since clang then emits the call without asking the target's
CodeGen.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from nvptxgen.loader.instances import Instance
from nvptxgen.loader.nodes import Text
from nvptxgen.loader.schema import ASM, Lower, Settings
from nvptxgen.loader.variants import LOWERING_KEYS
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError
from nvptxgen.model.forms import IntrinsicCall
from nvptxgen.model.stages import Cause, Defect
from nvptxgen.model.variant import Variant

E = TypeVar("E", bound=Entry)
_OF_CONVERGENCE_IN_IR = (Cause.NOT_CONVERGENT, Cause.COPIED)


def without_known_defects(instance: Instance, entry: E, build: Callable[[Instance], E]) -> E:
    """The entry of an instance, with a sound lowering if it is an exposed, defective intrinsic."""
    is_exposed = instance.is_addition and instance.released and not instance.is_backport
    if not (instance.defects and is_exposed and isinstance(entry, Builtin)):
        return entry
    if entry.is_direct or instance.is_overlaid(*LOWERING_KEYS, "intrinsic_properties", "kind"):
        return entry
    causes = {defect.cause for defect in _harmful_defects(entry)}
    if not causes:
        return entry
    if causes.issubset(_OF_CONVERGENCE_IN_IR):
        variants = tuple(map(_with_convergent_call, entry.variants))
        return replace(entry, variants=variants, with_plain_call=entry)
    try:
        sound = build(_as_assembly(instance, entry))
    except UserError:
        # The entry's `ptx` is not one exact instruction, so it cannot become assembly. The builtin
        # keeps its defects, which `show` lists.
        return entry
    return replace(sound, with_plain_call=entry) if isinstance(sound, Builtin) else sound


def intrinsics_given_up(entry: Entry, sound: Entry) -> dict[str, str]:
    """The intrinsics that inline assembly replaces in `sound`, each with a reason for `check`."""
    if sound is entry or any(variant.intrinsic for variant in sound.variants):
        return {}
    why = "an overlay's builtin stands for it as inline assembly, because of a known defect"
    return {variant.intrinsic: why for variant in entry.variants if variant.intrinsic}


def _harmful_defects(builtin: Builtin) -> Iterator[Defect]:
    """The defects that break a call from C++ on a target where the ISA allows the call."""
    for variant in builtin.variants:
        for defect in variant.defects:
            is_harmless = defect.is_only_slow or defect.stage.needs_operation
            if not is_harmless and defect.targets & variant.isa_gate & builtin.accepted:
                yield defect


def _with_convergent_call(variant: Variant) -> Variant:
    """Marks a variant's call as convergent, and drops the defect of the call being copied.

    The defect in the intrinsic's definition stays, since LLVM still has that defect.
    """
    if not isinstance(form := variant.lowering.form, IntrinsicCall):
        return variant
    lowering = replace(variant.lowering, form=replace(form, is_marked_convergent=True))
    defects = tuple(defect for defect in variant.defects if defect.cause is not Cause.COPIED)
    return replace(variant, lowering=lowering, defects=defects)


def _as_assembly(instance: Instance, builtin: Builtin) -> Instance:
    """A copy lowered as inline assembly, whose MLIR operation still becomes the intrinsic."""
    at, copy = instance.source, instance.copy()
    settings, lower = Settings(), Lower()
    lower.at, lower.as_ = at, Text(ASM, at)
    settings.at, settings.lower = at, lower
    if not instance.setting("mlir_intrinsic"):
        settings.mlir_intrinsic = instance.setting("intrinsic")
    avoided = sorted({defect.name for defect in _harmful_defects(builtin)})
    settings.why = Text(f"it is inline assembly, to avoid the defect {', '.join(avoided)}", at)
    copy.apply(settings, {})
    of_mlir = {d.name for v in builtin.variants for d in v.defects if d.stage.needs_operation}
    copy.defects = [defect for defect in instance.defects if defect.name in of_mlir]
    return copy
