"""Reads what an instruction means beyond its opcode: `operands`, `commutes` and `effects`."""

from collections.abc import Sequence
from string import digits

from nvptxgen.loader.nodes import Text
from nvptxgen.loader.schema import Settings
from nvptxgen.loader.vocabulary import answer
from nvptxgen.model.builtin import Effect, Meaning
from nvptxgen.model.errors import unknown
from nvptxgen.model.lowering import Param

IN_ORDER = "in-order"
NO_EFFECT = "none"
_EFFECTS = {effect.value: effect for effect in Effect}


def read_meaning(settings: Settings, params: Sequence[Param]) -> Meaning:
    effects = None
    if settings.effects is not None:
        for word in settings.effects:
            if word not in _EFFECTS and word != NO_EFFECT:
                raise unknown("effect", word, [*_EFFECTS, NO_EFFECT], word.at)
        effects = frozenset(_EFFECTS[word] for word in settings.effects if word != NO_EFFECT)
    if settings.operands is None:
        return Meaning(effects=effects)
    inputs = [p for p in params if not (p.is_output or p.immediate or p.literal)]
    names = [param.name for param in inputs]
    declared = settings.args if isinstance(settings.args, dict) else {}

    def members(word: Text) -> list[str]:
        """An argument may be repeated, or be absent from this builtin."""
        found = [name for name in names if word in (name, name.rstrip(digits))]
        if not found and word not in declared:
            raise unknown("argument", word, [*names, IN_ORDER], word.at)
        return [word] if word in names else found

    sources = _matrices_sorted(inputs)
    if settings.operands != [IN_ORDER]:
        sources = [name for word in settings.operands for name in members(word)]
    unused = {name for word in settings.unused or () for name in members(word)}
    used = tuple(str(name) for name in sources if name not in unused)
    return Meaning(used, answer(settings.commutes, default=False), effects)


def _matrices_sorted(params: Sequence[Param]) -> list[str]:
    """PTX takes matrices as A, B, C, whatever order the arguments have."""
    matrices = iter(sorted((p.fragment.matrix, p.name) for p in params if p.fragment))
    return [next(matrices)[1] if param.fragment else param.name for param in params]
