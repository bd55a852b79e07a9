"""Restricts a model to a compiler that lacks some of the model's SMs and PTX versions."""

from collections.abc import Collection
from dataclasses import replace

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.gate import Pairs
from nvptxgen.model.release import Model, Release
from nvptxgen.model.targets import Version


def without_versions(model: Model, versions: Collection[Version]) -> Model:
    """A copy of the model with these versions removed from its release and its table gates.

    If a builtin that an overlay added is left with no target, it moves to `without_target`.
    """
    if not versions:
        return model

    def rest(pairs: Pairs) -> Pairs:
        sms = (sm for sm in pairs.sms if sm not in versions)
        return pairs.grid.pairs(sms, (ptx for ptx in pairs.ptxs if ptx not in versions))

    old = model.release
    release = replace(old, known=rest(old.known), known_to_back_end=rest(old.known_to_back_end))
    kept: list[Builtin] = []
    lost = list(model.without_target)
    for builtin in model.builtins:
        if builtin.is_addition and not release.can_compile(builtin):
            lost.append(builtin)
        else:
            kept.append(_in_table_of(release, builtin))
    return replace(model, release=release, builtins=tuple(kept), without_target=tuple(lost))


def _in_table_of(release: Release, builtin: Builtin) -> Builtin:
    is_verbatim = builtin.table_gate.boxes is None
    if is_verbatim or not release.can_compile(builtin):
        return builtin
    return replace(builtin, table_gate=release.table_gate(builtin.accepted))
