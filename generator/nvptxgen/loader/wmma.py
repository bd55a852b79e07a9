"""Infers from its arguments whether a builtin of `kind: wmma` is a load, a store or an mma."""

from collections.abc import Sequence
from enum import Enum, auto

from nvptxgen.loader.instances import Instance
from nvptxgen.model.builtin import WmmaRole
from nvptxgen.model.errors import UserError
from nvptxgen.model.lowering import Param


class _WmmaParam(Enum):
    """What an argument of a WMMA builtin is."""

    OUTPUT = auto()
    INPUT = auto()
    VALUE = auto()
    """A pointer or a stride."""
    FLAG = auto()
    """A constant with two choices: one matrix's layout, or saturation."""
    LAYOUTS = auto()
    """A constant with four choices: the layouts of A and B."""
    OTHER_CONSTANT = auto()


_WMMA_MMA = (_WmmaParam.OUTPUT, *[_WmmaParam.INPUT] * 3, _WmmaParam.LAYOUTS)
_WMMA_FORMS: dict[tuple[_WmmaParam, ...], WmmaRole] = {
    (_WmmaParam.OUTPUT, _WmmaParam.VALUE, _WmmaParam.VALUE, _WmmaParam.FLAG): WmmaRole.LOAD,
    (_WmmaParam.VALUE, _WmmaParam.INPUT, _WmmaParam.VALUE, _WmmaParam.FLAG): WmmaRole.STORE,
    _WMMA_MMA: WmmaRole.MMA,
    (*_WMMA_MMA, _WmmaParam.FLAG): WmmaRole.MMA,
}


def _wmma_param(param: Param) -> _WmmaParam:
    if param.fragment:
        return _WmmaParam.OUTPUT if param.fragment.is_output else _WmmaParam.INPUT
    if not param.immediate:
        return _WmmaParam.VALUE
    by_choices = {2: _WmmaParam.FLAG, 4: _WmmaParam.LAYOUTS}
    return by_choices.get(len(param.immediate.choices), _WmmaParam.OTHER_CONSTANT)


def read_wmma_role(instance: Instance, params: Sequence[Param]) -> WmmaRole | None:
    if (kind := instance.setting("kind")) != "wmma":
        return None
    if (role := _WMMA_FORMS.get(tuple(map(_wmma_param, params)))) is None:
        raise UserError(
            f"{instance.name} fits none of the forms of 'kind: wmma': "
            "(out, pointer, stride, layout), "
            "(pointer, in, stride, layout) or (out, in, in, in, layouts[, satf])",
            kind.at,
        )
    return role
