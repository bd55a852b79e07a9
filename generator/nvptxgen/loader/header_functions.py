"""Reads `headers/intrinsics.yaml`: the functions of the generated CUDA intrinsics header."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from nvptxgen.loader.header_schema import (
    FORMS,
    TYPE_AXIS,
    FunctionEntry,
    FunctionRow,
    FunctionSettings,
    IntrinsicsFile,
    Section,
    expansions,
    vocabulary_of,
)
from nvptxgen.loader.idle import no_effect
from nvptxgen.loader.instances import refuse_unknown_axes, words_in
from nvptxgen.loader.nodes import ABSENT, Text, located
from nvptxgen.loader.schema import Document
from nvptxgen.loader.vocabulary import Axes, Vocabulary, answer, identifier, integer
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import Location, UserError, unknown
from nvptxgen.model.gate_words import parse_condition
from nvptxgen.model.globs import alternatives
from nvptxgen.model.header_function import (
    NEVER,
    AddressCast,
    Body,
    BuiltinCall,
    Cast,
    Condition,
    CudaHeader,
    HeaderFunction,
    HeaderParam,
    HeaderSection,
    HeaderType,
    InlinePtx,
    LaneClamp,
    Operand,
    Split,
)
from nvptxgen.model.mangling import static_function_symbol
from nvptxgen.model.release import Model, Release
from nvptxgen.model.targets import Sm
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.opcode import Opcode

_FORMS_WITH = {
    "operands": ("calls", "ptx"),
    "means": ("calls", "split"),
    "interposes": ("calls", "ptx", "space"),
    **dict.fromkeys(("effects", "predicate"), ("ptx",)),
    **dict.fromkeys(("needs", "cuda", "until_cuda"), ("calls", "ptx", "space")),
}
"""The settings that only some forms of a function take."""
_OF_EVERY_TARGET = "__builtin_"
_CLAMP = re.compile(r"clamp (\w+) ([0-9]+)")
_EFFECTS = ("none", "volatile")
_LINKAGES = ("extern-c", "static")


class _Removed(Exception):
    """An overlay removed the builtin that a function calls, or changed its number of operands."""


def read_cuda_header(
    file: IntrinsicsFile | None, documents: Sequence[Document], has_overlays: bool, model: Model
) -> CudaHeader | None:
    """The header that the spec has for the model's release, or None."""
    if not file or model.release.number < integer(file.first_release, 1, 999):
        return None
    builtins = {builtin.name: builtin for builtin in model.builtins}
    is_forked = has_overlays or bool(model.removed)
    reader = _Reader(file, vocabulary_of(file, documents), model.release, builtins, is_forked)
    return CudaHeader(
        replaces=tuple(map(identifier, file.replaces)),
        sections=tuple(map(reader.section, file.sections)),
        in_template=tuple(name for names in file.in_template for name in alternatives(names)),
        stock=frozenset(file.stock),
        source=file.at,
    )


@dataclass(frozen=True)
class _Reader:
    file: IntrinsicsFile
    vocabulary: Vocabulary
    release: Release
    builtins: Mapping[str, Builtin]
    is_forked: bool
    """Whether a missing builtin is taken as removed by an overlay, rather than as misspelt."""

    def section(self, section: Section) -> HeaderSection:
        include = section.then_includes
        if include and not re.fullmatch(r"[\w./]+", include):
            raise UserError(f"{include!r} is not the name of a header", include.at)
        used: set[Location] = set()
        functions = [
            f for entry in section.functions for f in self._functions(section, entry, used)
        ]
        _refuse_idle_keys(section, used)
        about = " ".join((section.about or "").split())
        return HeaderSection(section.title, about, tuple(functions), include)

    def _functions(
        self, section: Section, entry: FunctionEntry, used: set[Location]
    ) -> Iterator[HeaderFunction]:
        """Yields an entry's functions, and adds to `used` the position of each key that applies."""
        condition, has_lost_one = None, False
        for index, axes, layers, settings in expansions(section, entry, self.vocabulary):
            used.update(
                key.at
                for layer in layers
                for field, key in layer.written.items()
                if any(getattr(settings, form) for form in _FORMS_WITH.get(field, FORMS))
            )
            try:
                with located(settings.at):
                    function = _Overload(self, entry.name, settings, axes).function()
            except _Removed:
                has_lost_one = True
                continue
            # An overload that calls another is declared under the same condition as its callee.
            if not isinstance(function.body, Cast | Split):
                condition, has_lost_one = function.condition, has_lost_one and index > 0
                yield function
            elif condition is None and not has_lost_one:
                raise UserError("no overload comes before this one for it to call", settings.at)
            elif condition and not has_lost_one:
                yield replace(function, condition=condition)


def _refuse_idle_keys(section: Section, used: Container[Location]) -> None:
    rows = (row for entry in section.functions for row in entry.variants or ())
    for layer in filter(None, (section.defaults, *section.functions, *rows)):
        for field, key in layer.written.items():
            if field in _FORMS_WITH and key.at not in used:
                forms = " or ".join(map(repr, _FORMS_WITH[field]))
                raise no_effect(key, f"here: it applies only to a function that has {forms}")
    for entry in section.functions:
        axes = [axis for row in entry.variants or () for axis in row.other_keys]
        # The `type` axis counts as used, since `cast` and `split` read it implicitly.
        refuse_unknown_axes(axes, {TYPE_AXIS, *words_in([entry, section.defaults])}, FunctionRow)


@dataclass(frozen=True)
class _Overload:
    reader: _Reader
    pattern: Text
    settings: FunctionSettings
    axes: Axes

    def function(self) -> HeaderFunction:
        settings = self.settings
        self._refuse_two_ways_to_declare()
        return HeaderFunction(
            name=self._name(self.pattern),
            returns=self._returns,
            params=self._params,
            body=self._body(),
            condition=self._condition(),
            source=settings.at,
            has_c_linkage=answer(settings.extern_c, default=False),
            overrides=answer(settings.preferred, default=False),
            serves=tuple(map(self._name, settings.serves or ())),
            in_stock_from=self._in_stock_from(),
            symbol=self._symbol(),
        )

    def _refuse_two_ways_to_declare(self) -> None:
        settings = self.settings
        given = {
            "in-stock-from": self._text(settings.in_stock_from),
            "interposes": settings.interposes,
            "preferred": answer(settings.preferred, default=False),
            "extern-c": answer(settings.extern_c, default=False),
        }
        if len(keys := [key for key, value in given.items() if value]) > 1:
            raise UserError(f"a header function cannot have both {keys[0]!r} and {keys[1]!r}")

    def _in_stock_from(self) -> int:
        if not (word := self._text(self.settings.in_stock_from)):
            return 0
        if not self._params:
            raise UserError("an added function needs a parameter, to rank it last", word.at)
        return NEVER if word == "never" else integer(word, 1, NEVER - 1)

    def _symbol(self) -> str:
        if not (linkage := self.settings.interposes):
            return ""
        if linkage not in _LINKAGES:
            raise unknown("linkage", linkage, _LINKAGES, linkage.at)
        name = self._name(self.pattern)
        if linkage == "extern-c":
            return name
        with located(linkage.at):
            return static_function_symbol(name, [param.type.spelling for param in self._params])

    def _text(self, pattern: Text | None) -> Text | None:
        """The expansion of a pattern, or None if there is no pattern or the expansion is empty."""
        text = pattern and self.reader.vocabulary.expand(pattern, self.axes)
        return Text(text, pattern.at) if pattern and text and text != ABSENT else None

    def _name(self, pattern: Text) -> str:
        return str(identifier(self._text(pattern) or Text("", pattern.at)))

    def _type(self, expression: Text) -> HeaderType:
        vocabulary, aliases = self.reader.vocabulary, self.reader.file.aliases
        *qualifiers, word = expression.replace("*", "").split() or [""]
        name = Text(vocabulary.resolve(word, self.axes), expression.at)
        if name in aliases:
            whole = " ".join([*qualifiers, aliases[name]]) + ("*" if "*" in expression else "")
            ctype, spelling = vocabulary.ctype(Text(whole, expression.at), self.axes), str(name)
            identifier(name)
        else:
            ctype = vocabulary.ctype(expression, self.axes)
            spelling = CType(ctype.code).cxx(headerless=False)
            if ctype.lanes:
                spelling = f"{vocabulary.spell(name, 'structure')}{ctype.lanes}"
        if ctype.is_pointer:
            spelling = f"const {spelling} *" if "C" in ctype.suffixes else f"{spelling} *"
        return HeaderType(spelling, ctype)

    @cached_property
    def _returns(self) -> HeaderType:
        return self._type(self.settings.returns or Text("void", self.settings.at))

    @cached_property
    def _params(self) -> tuple[HeaderParam, ...]:
        """The parameters, without those whose type is absent."""
        args, defaults = self.settings.args or {}, self.settings.default_args or {}
        for name, default in defaults.items():
            if name not in args:
                raise unknown("argument", name, args, name.at)
            if not re.fullmatch(r"\w+", default, re.ASCII):
                raise UserError("a default is one name or number", default.at)
        return tuple(
            HeaderParam(identifier(name), self._type(expression), defaults.get(name))
            for name, expression in args.items()
            if self.reader.vocabulary.resolve(expression, self.axes) != ABSENT
        )

    @cached_property
    def _operands(self) -> tuple[Operand, ...]:
        params = {param.name: param for param in self._params}
        if self.settings.operands is None:
            return tuple(params.values())
        operands: list[Operand] = []
        for word in filter(None, map(self._text, self.settings.operands)):
            clamp = _CLAMP.fullmatch(word)
            if clamp and clamp[1] in params:
                operands.append(LaneClamp(params[clamp[1]], int(clamp[2])))
            elif word.isdecimal():
                operands.append(int(word))
            elif word in params:
                operands.append(params[word])
            elif word not in (self.settings.args or {}):
                raise unknown("operand", word, params, word.at)
        return tuple(operands)

    def _body(self) -> Body:
        settings = self.settings
        if sum(bool(getattr(settings, form)) for form in FORMS) != 1:
            raise UserError(f"a header function takes exactly one of {', '.join(FORMS)}")
        if settings.calls:
            return self._builtin_call()
        if settings.ptx:
            return self._inline_ptx(settings.ptx)
        if settings.cast:
            other = self._with_type(settings.cast)
            return Cast(other._returns, other._params)
        if settings.split:
            other = self._with_type(settings.split)
            wide = [p for p, half in zip(self._params, other._params, strict=True) if p != half]
            if len(wide) != 1 or wide[0].type.ctype.size != 2 * other._returns.ctype.size:
                raise UserError("'split' needs one argument of twice its size", settings.split.at)
            return Split(wide[0], other._returns)
        if not (settings.space and self._params):
            raise UserError("'space' needs an argument to convert")
        return AddressCast(
            self.reader.vocabulary.space(self._text(settings.space) or settings.space)
        )

    def _with_type(self, name: Text) -> "_Overload":
        if TYPE_AXIS not in self.axes:
            raise UserError(f"this needs an axis named {TYPE_AXIS!r}", name.at)
        return replace(self, axes={**self.axes, TYPE_AXIS: name})

    @cached_property
    def _builtins(self) -> list[Builtin]:
        found = []
        for pattern in self.settings.calls or ():
            if (name := self._name(pattern)) in self.reader.builtins:
                found.append(self.reader.builtins[name])
            elif name.startswith(_OF_EVERY_TARGET):
                continue
            elif self.reader.is_forked:
                raise _Removed
            else:
                raise unknown("builtin", name, self.reader.builtins, pattern.at)
        return found

    def _builtin_call(self) -> BuiltinCall:
        names = tuple(map(self._name, self.settings.calls or ()))
        if len(names) != (members := self._returns.ctype.element_count):
            raise UserError(f"its result takes {members} builtins, not {len(names)}")
        operands = self._operands
        if not (known := self._builtins):
            return BuiltinCall(names, operands, None, None)
        prototype = known[0].prototype
        spare = len(operands) - len(prototype.params)
        if spare < 0 or (spare and not prototype.variadic):
            if known[0].is_overlaid:
                raise _Removed
            raise UserError(f"{names[0]} takes {len(prototype.params)} operands")
        return BuiltinCall(names, operands, prototype.params, prototype.returns)

    def _inline_ptx(self, pattern: Text) -> InlinePtx:
        effects = self.settings.effects
        if effects is None:
            raise UserError(f"'ptx' needs 'effects': {' or '.join(_EFFECTS)}", pattern.at)
        if effects not in _EFFECTS:
            raise unknown("effect", effects, _EFFECTS, effects.at)
        operands = [each for each in self._operands if not isinstance(each, LaneClamp)]
        if len(operands) != len(self._operands):
            raise UserError("only a builtin takes a lane clamp", pattern.at)
        try:
            opcode = Opcode.parse(self._text(pattern) or "")
        except PtxError as error:
            raise UserError(str(error), pattern.at) from None
        gives_predicate = answer(self.settings.predicate, default=False)
        return InlinePtx(opcode, tuple(operands), effects != "none", gives_predicate)

    def _condition(self) -> Condition:
        """The condition under which the function is declared.

        A header cannot test the PTX version, so only the SM of a builtin's gate is used.
        """
        release, settings = self.reader.release, self.settings
        firsts = [self._first_sm(settings.needs)]
        lowest = (b.isa_gate.lowest() for b in self._builtins)
        firsts += (target.sm for target in lowest if target)
        first = max(filter(None, firsts), default=None)
        return Condition(
            first if first and first > release.grid.sms[0] else None,
            self._cuda_version(settings.cuda),
            self._cuda_version(settings.until_cuda),
        )

    def _first_sm(self, pattern: Text | None) -> Sm | None:
        if not (word := self._text(pattern)):
            return None
        with located(word.at):
            parse_condition(self.reader.release.grid, word)
            return Sm.parse(word)

    def _cuda_version(self, pattern: Text | None) -> int | None:
        if not (word := self._text(pattern)):
            return None
        if not (version := re.fullmatch(r"([0-9]{1,3})\.([0-9])", word)):
            raise UserError(f"{word!r} is not a version of CUDA; write it like 11.0", word.at)
        return 1000 * int(version[1]) + 10 * int(version[2])
