"""Generates clang's NVPTX builtin tables and tests from one spec. See docs/api.md.

This module is the public Python API. `load` reads the spec, one LLVM release and any overlays into
an immutable `Model`, and the other names are the types that a model is made of.
docs/architecture.md describes the subpackages.
"""

from nvptxgen.loader.load import load
from nvptxgen.model.builtin import Builtin, Intrinsic, TableRow, Wrapper
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import UserError
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Ptx, Sm, Target
from nvptxgen.model.variant import Variant

__version__ = "0.4.0"

__all__ = [
    "Builtin",
    "Entry",
    "Gate",
    "Intrinsic",
    "Model",
    "Ptx",
    "Sm",
    "TableRow",
    "Target",
    "UserError",
    "Variant",
    "Wrapper",
    "describe",
    "load",
]
