"""Derives candidate entries from an intrinsic's definition, before any compiler has tried them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from nvptxgen.loader.params import positional_name
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError
from nvptxgen.model.intrinsic import IntrinsicRecord

_CODES = {"i1": "b", "i8": "Uc", "i16": "Us", "i32": "Ui", "i64": "ULLi", "i128": "ULLLi"}
_CODES |= {"half": "h", "bfloat": "y", "float": "f", "double": "d"}
_CANDIDATES = {
    "anyint": ("i32", "i64", "i16"),
    "anyfloat": ("float", "double", "half"),
    "anyptr": ("ptr", "ptr addrspace(1)", "ptr addrspace(3)"),
}
FLAG = "immediate pred"


@dataclass(frozen=True, eq=False)
class Candidate:
    """An entry to try for an intrinsic, with its values written in the spec language."""

    intrinsic: IntrinsicRecord
    returns: str
    args: dict[str, str]
    overload: tuple[str, ...]
    immediates: dict[str, str]
    unranged: tuple[str, ...]
    """The constant arguments for which TableGen gives no range."""
    measured: dict[str, str] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, str]:
        """The entry's keys and their values in YAML, omitting any that has its default."""
        settings = {}
        if self.returns:
            settings["returns"] = self.returns
        for key, items in (("args", self.args), ("immediates", self.immediates)):
            if items:
                pairs = ", ".join(f"{name}: {value}" for name, value in items.items())
                settings[key] = f"{{{pairs}}}"
        if self.overload:
            settings["overload"] = f"[{', '.join(self.overload)}]"
        if f"llvm_{self.intrinsic.enum}" != self.intrinsic.name.replace(".", "_"):
            settings["enum"] = self.intrinsic.enum
        if "IntrConvergent" in self.intrinsic.properties:
            settings["effects"] = "convergent"
        return settings | self.measured

    def given(self, **immediates: object) -> "Candidate":
        return replace(
            self, immediates=self.immediates | {k: str(v) for k, v in immediates.items()}
        )


def _ctype(ir: str) -> CType:
    if pointer := re.fullmatch(r"ptr(?: addrspace\(([0-9]+)\))?", ir):
        return CType("v").suffixed(f"*{pointer[1] or ''}")
    vector = re.fullmatch(r"<([0-9]+) x (\w+)>", ir)
    if (scalar := vector[2] if vector else ir) not in _CODES:
        raise UserError(f"C has no type for {ir}")
    return CType(_CODES[scalar], int(vector[1]) if vector else 0)


def _concrete(ir: str, index: int, chosen: dict[int, str]) -> str:
    """The IR type at an index, given the types chosen for the overloaded positions.

    `#N` stands for the Nth overloaded type.
    """
    if ir.startswith("#"):
        return list(chosen.values())[int(ir[1:])]
    return chosen.get(index, ir)


def candidates(intrinsic: IntrinsicRecord, vocabulary: Vocabulary) -> Iterator[Candidate]:
    """An entry for each of a few choices of the types that an intrinsic is overloaded on."""
    types = (*intrinsic.results, *intrinsic.params)
    overloaded = [index for index, ir in enumerate(types) if ir in _CANDIDATES]
    names = [f"result{n}" if n else "returns" for n in range(len(intrinsic.results))]
    names += map(positional_name, range(len(intrinsic.params)))
    first = len(intrinsic.results)
    constants = {
        names[first + index]: intrinsic.ranges.get(index) for index in sorted(intrinsic.constants)
    }
    for choice in product(*(_CANDIDATES[types[index]] for index in overloaded)):
        chosen = dict(zip(overloaded, choice, strict=True))
        words = {
            name: vocabulary.expression(_ctype(_concrete(ir, index, chosen)))
            for index, (name, ir) in enumerate(zip(names, types, strict=True))
        }
        flags = [name for name in constants if words[name] == "pred"]
        args = {name: FLAG if name in flags else words[name] for name in names[first:]}
        args |= {name: f"out {words[name]}*" for name in names[1:first]}
        numbers = {name: values for name, values in constants.items() if name not in flags}
        yield Candidate(
            intrinsic,
            words.get("returns", ""),
            args,
            tuple(names[index] for index in overloaded),
            {name: values_words(values or range(1)) for name, values in numbers.items()},
            tuple(name for name, values in numbers.items() if not values),
        )


def values_words(values: Sequence[int]) -> str:
    """Values in the spec language.

    A short range is written as a set, so that each of its values is tried.
    """
    if len(values) <= 4 or not isinstance(values, range):
        return "|".join(map(str, values))
    step = f" step {values.step}" if values.step > 1 else ""
    return f"{values[0]}..{values[-1]}{step}"
