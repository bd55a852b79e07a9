"""Refuses an override that gives a builtin arguments which its lowering was not written for."""

from collections.abc import Callable

from nvptxgen.loader.instances import Instance
from nvptxgen.loader.scopes import ARGUMENT_KEYS
from nvptxgen.loader.variants import LOWERING_KEYS
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError


def refuse_misfit_arguments(
    instance: Instance, entry: Entry, build: Callable[[Instance], Entry]
) -> None:
    """Compares the number of operands, and which are pointers, with those in the release.

    This check needs no LLVM tool. If TableGen is available, `model/intrinsic.py` checks the
    operands' types too.
    """
    rule = instance.overlaid(*ARGUMENT_KEYS)
    if not rule or instance.is_overlaid(*LOWERING_KEYS, "ir", "kind"):
        return
    released = build(instance.as_released())
    ours, theirs = _operand_lists(entry), _operand_lists(released)
    if ours <= theirs:
        return
    wrong, right = min(ours - theirs), min(theirs)
    lowering = released.variants[0].intrinsic or "its lowering"
    raise UserError(
        f"this gives {entry.name} the operands ({', '.join(wrong)}), and {lowering} takes "
        f"({', '.join(right)}); if that has changed too, say so with 'intrinsic' or 'lower', "
        "or with 'kind: custom'",
        rule.at,
    )


def _operand_lists(entry: Entry) -> set[tuple[str, ...]]:
    return {
        tuple("pointer" if each.type.is_pointer else "value" for each in variant.lowering.inputs)
        for variant in entry.variants
    }
