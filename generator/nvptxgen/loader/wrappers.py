"""Makes a wrapper of each header function that says what it `means`.

A wrapper is an overload of a header function, such as `__shfl_up_sync` on a float, treated as an
entry that the checks can call. The `wrapper` check compiles a call with clang's own header and no
SDK, runs the resulting PTX, and compares it with the wrapper's meaning. The check works on every
release, including those with no generated header.

The overload is written once, in `headers/intrinsics.yaml`, which gives the wrapper its name and
its types. The gate, the instruction and the order of the PTX operands are those of the builtin that
the overload calls. Wrappers join the stack of layers before the releases do, so a release can
remove one or record its defects, as it does for a builtin.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nvptxgen.loader.header_schema import (
    TYPE_AXIS,
    Expansion,
    IntrinsicsFile,
    expansions,
    vocabulary_of,
)
from nvptxgen.loader.instances import Instance
from nvptxgen.loader.layers import Stack
from nvptxgen.loader.meaning import IN_ORDER
from nvptxgen.loader.nodes import ABSENT, Text
from nvptxgen.loader.schema import Document, Settings
from nvptxgen.loader.vocabulary import Vocabulary, identifier
from nvptxgen.model.errors import Location, UserError, unknown

FAMILY = "wrappers"
_TITLE = "Functions of clang's CUDA header that stand for one warp-wide builtin"
_ITS_BUILTIN = "builtin"
"""The value of `means` for a function that only passes its arguments to its builtin."""


def push_wrappers(stack: Stack, file: IntrinsicsFile, documents: Sequence[Document]) -> None:
    """Adds the header's wrappers to a stack that holds the spec's builtins."""
    builtins = {instance.name: instance for instance in stack.instances}
    maker = _WrapperMaker(file, vocabulary_of(file, documents), stack.vocabulary, builtins)
    if wrappers := list(maker.instances()):
        stack.instances += wrappers
        stack.titles.setdefault(FAMILY, _TITLE)


class _WrapperMaker:
    def __init__(
        self,
        file: IntrinsicsFile,
        header_words: Vocabulary,
        spec_words: Vocabulary,
        builtins: Mapping[str, Instance],
    ) -> None:
        self._file, self._builtins = file, builtins
        self._header_words, self._spec_words = header_words, spec_words

    def instances(self) -> Iterator[Instance]:
        for section in self._file.sections:
            for entry in section.functions:
                layers = filter(None, (section.defaults, entry, *(entry.variants or ())))
                if not any(layer.means for layer in layers):
                    continue
                overloads = list(expansions(section, entry, self._header_words))
                values = {
                    axis: {each.axes[axis] for each in overloads} for axis in overloads[0].axes
                }
                for overload in overloads:
                    if instance := self._instance(entry.name, overload, overloads):
                        instance.axis_values = values
                        yield instance

    def _callees(self, overload: Expansion, overloads: Sequence[Expansion]) -> list[Expansion]:
        """An overload, then each overload that it calls in turn through `cast` or `split`."""
        chain = [overload]
        while name := chain[-1].settings.cast or chain[-1].settings.split:
            axes = {**overload.axes, TYPE_AXIS: self._file.aliases.get(name, name)}
            callee = next((each for each in overloads if each.axes == axes), None)
            if callee is None or any(callee is each for each in chain):
                raise UserError(f"no other overload has the type {name!r}", name.at)
            chain.append(callee)
        return chain

    def _instance(
        self, name: Text, overload: Expansion, overloads: Sequence[Expansion]
    ) -> Instance | None:
        chain = self._callees(overload, overloads)
        # A cast changes no bits, so an overload with `cast` has the same meaning as its callee.
        meant = next(each for each in chain if not each.settings.cast)
        if not (means := meant.settings.means) or not chain[-1].settings.calls:
            return None
        at = overload.settings.at
        builtin = self._builtin(chain[-1])
        instance = Instance(FAMILY, dict(overload.axes), at, [], {})
        instance.is_wrapper, instance.is_exposed_by_default = True, False
        instance.name = str(identifier(self._expanded(name, overload)))
        for applied in builtin.applied:
            gate = {k: v for k, v in vars(applied.settings).items() if k in ("needs", "until")}
            if gate and not applied.condition:
                instance.apply(_settings(applied.settings.at, gate), {})
        args = self._arguments(overload)
        own: dict[str, Any] = {
            "name": Text(instance.name, name.at),
            "args": args,
            "operands": self._ptx_operands(chain[-1], builtin, args),
        }
        if returns := overload.settings.returns:
            own["returns"] = self._type(returns, overload)
        if ptx := builtin.setting("ptx"):
            own["ptx"] = _literal(self._spec_words.expand(ptx, builtin.axes), ptx.at)
        if means != [_ITS_BUILTIN]:
            own["means"] = [_literal(self._expanded(line, meant), line.at) for line in means]
        instance.apply(_settings(at, own), {})
        return instance

    def _expanded(self, pattern: Text, overload: Expansion) -> Text:
        return Text(self._header_words.expand(pattern, overload.axes), pattern.at)

    def _builtin(self, overload: Expansion) -> Instance:
        name = self._expanded((overload.settings.calls or [])[0], overload)
        if name not in self._builtins:
            raise unknown("builtin", name, self._builtins, name.at)
        return self._builtins[name]

    def _type(self, expression: Text, overload: Expansion) -> Text:
        """Translates a header type to the spec's syntax, where a pointer to non-const is `out`."""
        words = expression.replace("*", " *").split()
        words = [self._header_words.resolve(word, overload.axes) for word in words]
        if "*" in words and "const" not in words:
            words.insert(0, "out")
        return Text(" ".join(words).replace(" *", "*"), expression.at)

    def _arguments(self, overload: Expansion) -> dict[Text, Text]:
        args = overload.settings.args or {}
        types = {name: self._type(expression, overload) for name, expression in args.items()}
        return {name: type_ for name, type_ in types.items() if type_ != ABSENT}

    def _ptx_operands(
        self, caller: Expansion, builtin: Instance, args: Mapping[Text, Text]
    ) -> list[Text]:
        """The function's arguments, in the order in which the builtin's instruction takes them."""
        written = caller.settings.operands or list(args)
        # An operand such as `clamp width 31` stands for the argument that it names.
        passed = [name for operand in written for name in args if name in operand.split()]
        by_parameter = dict(zip(builtin.setting("args") or (), passed, strict=False))
        order = builtin.setting("operands")
        if order and order != [IN_ORDER]:
            passed = [by_parameter[name] for name in order if name in by_parameter]
        return [name for name in passed if not args[name].startswith("out ")]


def _literal(text: str, at: Location) -> Text:
    """A pattern that expands to this text."""
    return Text(text.replace("{", "{{").replace("}", "}}"), at)


def _settings(at: Location, fields: Mapping[str, Any]) -> Settings:
    settings = Settings()
    vars(settings).update(fields, at=at)
    return settings
