"""A model that shares entries with earlier ones is the model that a fresh load gives."""

import pytest

from nvptxgen.diff.records import is_same
from nvptxgen.loader import reuse
from nvptxgen.loader.load import SpecFolder
from support import overlay

pytestmark = pytest.mark.quick


def loaded(text):
    folder = SpecFolder()
    model, _ = folder.stacked(22, [folder.overlay(overlay(text))])
    return {builtin.name: builtin for builtin in model.builtins}


@pytest.mark.parametrize(
    "text",
    [
        "override: [{match: __nvvm_atom_*_gen_i, attributes: const}]",
        "fixed: unsigned-scoped-atomics",
        "targets: {sm: {sm_130: ptx88}}",
        "types: {u32: {c: unsigned long}}",
    ],
)
def test_an_overlay_neither_sees_nor_leaves_stale_entries(text):
    stock, _, _, shared = loaded(""), loaded(""), loaded(text), loaded(text)
    assert all(
        builtin is stock[name] or is_same(builtin, stock[name])
        for name, builtin in loaded("").items()
    )
    reuse._shared_entries.cache_clear()
    fresh = loaded(text)
    assert not all(is_same(builtin, stock[name]) for name, builtin in fresh.items())
    assert list(shared) == list(fresh) and all(map(is_same, shared.values(), fresh.values()))


def test_an_entry_that_no_overlay_touches_is_built_once():
    first, second = loaded(""), loaded("override: [{match: __nvvm_fns, attributes: const}]")
    assert [name for name in first if first[name] is not second[name]] == ["__nvvm_fns"]
