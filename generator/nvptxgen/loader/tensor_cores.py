"""Reads `headers/tensor_cores.yaml`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from nvptxgen.loader.decode import Record
from nvptxgen.loader.header_schema import FOLDER, HeaderFile, read_header_file
from nvptxgen.loader.nodes import Text, located
from nvptxgen.loader.vocabulary import integer
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.fragment import Encoding, Shape
from nvptxgen.model.targets import Sm
from nvptxgen.model.tensor_cores import Method, Summation, SumRule, TensorCores

PATH = Path(FOLDER, "tensor_cores.yaml")
# The least and the greatest of each number. Within these, a double holds a block's sum exactly.
_RANGES = {"block": (1, 64), "bits": (1, 40), "floor": (-900, 0), "truncate": (1, 52)}
# The numbers that each method needs, and those that it may also have.
_NUMBERS = {
    Method.ALIGNED: (("block", "bits"), ("floor", "truncate")),
    Method.WIDENED: (("bits",), ("floor", "truncate")),
    Method.SCALAR: (("block",), ()),
    Method.FUSED: ((), ()),
}


class WrittenRule(Record):
    from_: Text
    inputs: list[Text]
    result: list[Text] | None = None
    shape: list[Text] | None = None
    method: Text
    block: Text | None = None
    bits: Text | None = None
    floor: Text | None = None
    truncate: Text | None = None
    recorded: list[Text] | None = None
    sparse: list[Text] | None = None


class TensorCoresFile(HeaderFile):
    default: Text
    rules: list[WrittenRule]


def read_tensor_cores(path: Path, encodings: Mapping[str, Encoding]) -> TensorCores:
    file = read_header_file(path, TensorCoresFile)
    for rule in file.rules:
        for word in (*rule.inputs, *(rule.result or ())):
            if not (word in encodings and encodings[word].exponent):
                floats = (name for name, encoding in encodings.items() if encoding.exponent)
                raise unknown("floating-point type", word, floats, word.at)
    return TensorCores(_chip(file.default), tuple(map(_rule, file.rules)))


def _chip(word: Text) -> Sm:
    with located(word.at):
        if (sm := Sm.parse(word)).suffix:
            raise UserError(f"a chip has no suffix; write {Sm(sm.number)}")
    return sm


def _shapes(words: Iterable[Text]) -> Iterable[Shape]:
    for word in words:
        with located(word.at):
            shape = Shape.parse(word)
        yield shape


def _summation(rule: WrittenRule) -> Summation:
    if rule.method not in map(str, Method):
        raise unknown("method", rule.method, map(str, Method), rule.method.at)
    method = Method(rule.method)
    needed, optional = _NUMBERS[method]
    numbers = {}
    for key, limits in _RANGES.items():
        word = getattr(rule, key)
        if word is None and key in needed:
            raise UserError(f"the method {method} needs {key!r}", rule.at)
        if word is not None and key not in (*needed, *optional):
            raise UserError(f"the method {method} takes no {key!r}", word.at)
        if word is not None:
            numbers[key] = integer(word, *limits)
    return Summation(method, **numbers)


def _rule(rule: WrittenRule) -> SumRule:
    return SumRule(
        first_sm=_chip(rule.from_),
        inputs=tuple(map(str, rule.inputs)),
        results=tuple(map(str, rule.result or ())),
        shapes=tuple(_shapes(rule.shape or ())),
        summation=_summation(rule),
        recorded=tuple(map(_chip, rule.recorded or ())),
        recorded_sparse=tuple(map(_chip, rule.sparse or ())),
    )
