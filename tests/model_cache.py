"""Keeps the last few models of the packaged spec, so that each command of a test need not load one.

Loading takes most of the time of a command that is run in this process. A model is immutable, and is
kept by all that it follows from. Commands that run as their own process load theirs as usual.
"""

from collections import OrderedDict

from nvptxgen.files import display_path
from nvptxgen.loader.decode import Record
from nvptxgen.loader.load import SpecFolder, packaged_spec, says_anything
from nvptxgen.loader.nodes import Text
from nvptxgen.loader.selection import ALL, BUILTINS, BUILTINS_AND_WRAPPERS

KEPT = 24
_load = SpecFolder.model
_models = OrderedDict()


def _spelt(value):
    """All that a file says, with the position of each word."""
    if isinstance(value, Text):
        return str(value), value.at, type(value)
    if isinstance(value, Record):
        return _spelt(vars(value))
    if isinstance(value, dict):
        return ("mapping", *map(_spelt, value.items()))
    if isinstance(value, list) or type(value) is tuple:
        return tuple(map(_spelt, value))
    return value


def cached_model(folder, llvm=None, overlays=(), only=ALL, *, is_partial=False):
    if folder.path != packaged_spec() or only not in (ALL, BUILTINS, BUILTINS_AND_WRAPPERS):
        return _load(folder, llvm, overlays, only, is_partial=is_partial)
    is_stock = only is ALL and not any(map(says_anything, overlays))
    layers = () if is_stock else _spelt(list(overlays))
    key = (display_path(folder.path), folder.wanted_release(llvm, overlays), layers, only)
    key += (is_partial and not is_stock,)
    if key not in _models:
        _models[key] = _load(folder, llvm, overlays, only, is_partial=is_partial)
    _models.move_to_end(key)
    if len(_models) > KEPT:
        _models.popitem(last=False)
    return _models[key]
