"""Builds one variant for each legal choice of an instance's constant arguments.

An instance holds an ordered list of settings, some of which apply only to certain values of a
constant. For each choice of constants, the settings that apply are merged in order. Usually the
last value of a key wins, but `needs` and `until` narrow the gate, `unused` accumulates, and a new
intrinsic or form of lowering discards the keys that described the old one.
"""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from nvptxgen.loader.alphabets import in_alphabet
from nvptxgen.loader.instances import Applied, Condition, Instance, says_one_instruction
from nvptxgen.loader.isa_rules import SpecAge, needs_the_tables_effects, predates_the_table
from nvptxgen.loader.lowering import is_call, read_lowering
from nvptxgen.loader.meaning import (
    IN_ORDER,
    read_changed_meaning,
    read_meaning,
)
from nvptxgen.loader.nodes import ABSENT, Text
from nvptxgen.loader.operation import OperationReader, overloaded_operands
from nvptxgen.loader.schema import ASM, GateWords, KnownDefect, Lower, Settings
from nvptxgen.loader.targets import read_gate
from nvptxgen.loader.upstream import read_cause, read_intent
from nvptxgen.loader.vocabulary import Axes, Vocabulary, answer, identifier, integer
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import Location, UserError, suggestion, unknown
from nvptxgen.model.gate import Gate, Grid
from nvptxgen.model.gate_words import NEVER
from nvptxgen.model.lowering import RETURNS, Lowering, Operand, Param, operand_of, plain_call
from nvptxgen.model.programs import MlirModule
from nvptxgen.model.release import NVVM_PREFIX
from nvptxgen.model.stages import Defect, Stage
from nvptxgen.model.variant import Meaning, Mlir, Variant
from nvptxgen.ptx.isa import Isa

MAX_VARIANTS = 256
UNSUPPORTED = "unsupported"
LOWERING_KEYS = ("intrinsic", "enum", "overload", "lower", "new_intrinsic")


_Merge = tuple[Settings, Gate, Gate]
"""The last value of each setting, the ISA's gate, and where the instruction is native."""


class _Signature(NamedTuple):
    params: Sequence[Param]
    optional: tuple[Param, ...]
    returns: CType
    plain_call: Lowering
    operations: dict[tuple[object, ...], tuple[Lowering, Meaning]]
    """The instructions read so far, shared by variants that differ only in constant operands."""


class VariantBuilder:
    def __init__(self, vocabulary: Vocabulary, grid: Grid, isa: Isa, age: SpecAge) -> None:
        self.isa = isa
        self.age = age
        self.vocabulary = vocabulary
        self.grid = grid
        self._gates: dict[int, Gate] = {}
        self._merges: dict[tuple[Settings, ...], _Merge] = {}
        self._read_defects: dict[tuple[KnownDefect, object], Defect] = {}

    def mlir_module(self, instance: Instance) -> MlirModule:
        last, gate, _ = self._merged(instance.applied)
        return MlirModule(
            instance.name,
            in_alphabet("mlir-module", last.mlir_module or "", last.at),
            self._expand("mlir-error", last.mlir_error, instance.axes),
            self._expand("ptx", last.mlir_ptx or last.ptx, instance.axes),
            gate,
            tuple(self._defects(instance, instance.axes, gate)),
            instance.source,
        )

    def gate(self, words: GateWords, at: Location) -> Gate:
        if id(words) not in self._gates:
            self._gates[id(words)] = read_gate(self.grid, words, at)
        return self._gates[id(words)]

    def variants(
        self, instance: Instance, params: Sequence[Param], returns: CType
    ) -> Iterator[Variant]:
        immediates = {param.name: param.immediate for param in params if param.immediate}
        optional = tuple(
            Param(identifier(name), self.vocabulary.ctype(expression, instance.axes))
            for name, expression in (instance.setting("optional") or {}).items()
        )
        # A range counts as its two ends, which are all that is tested.
        sizes = (
            len(i.values[: 2 if i.is_range else MAX_VARIANTS + 1]) for i in immediates.values()
        )
        if math.prod(sizes) * (len(optional) + 1) > MAX_VARIANTS:
            raise UserError(f"over the limit of {MAX_VARIANTS} variants", instance.source)
        samples = [immediate.samples for immediate in immediates.values()]
        calls = [plain_call((*params, *optional[:n]), returns) for n in range(len(optional) + 1)]
        signatures = [
            _Signature(params, optional[:count], returns, call, {})
            for count, call in enumerate(calls)
        ]
        for constants, count in product(product(*samples), range(len(optional) + 1)):
            axes = instance.axes | dict.fromkeys(instance.choices, ABSENT)
            for (name, immediate), value in zip(immediates.items(), constants, strict=True):
                if name in instance.choices:
                    axes[name] = immediate.word(value)
            axes |= {param.name: param.name for param in optional[:count]}
            applicable = [
                a for a in instance.applied if not a.condition or _holds(a.condition, axes)
            ]
            if all(
                self._permits(a.settings, instance, axes) for a in applicable if a.settings.only
            ):
                yield self._variant(instance, applicable, axes, constants, signatures[count])

    def _permits(self, settings: Settings, instance: Instance, axes: Axes) -> bool:
        """Whether a rule's `only` allows the constants in `axes`."""
        for name, values in (settings.only or {}).items():
            if name not in instance.choices:
                raise unknown("constant argument", name, instance.choices, name.at)
            for value in values:
                if value not in instance.choices[name]:
                    hint = suggestion(value, sorted(instance.choices[name]))
                    raise UserError(f"{name!r} has no choice {value!r}{hint}", value.at)
        return _holds(settings.only or {}, axes)

    def _variant(
        self,
        instance: Instance,
        applicable: Sequence[Applied],
        axes: Axes,
        constants: tuple[int, ...],
        signature: _Signature,
    ) -> Variant:
        sources = tuple(applied.settings for applied in applicable)
        if sources not in self._merges:
            self._merges[sources] = self._merged(applicable)
        last, gate, native = self._merges[sources]
        params, lowering = (*signature.params, *signature.optional), signature.plain_call
        axes = {"space": ABSENT, **axes} if last.spaces else axes
        opcode = self._expand("ptx", last.ptx, axes)
        if says_one_instruction(last):
            lowering, meaning = self._one_instruction(last, signature, axes, opcode or "")
        else:
            if last.lower:
                returns = signature.returns
                lowering = read_lowering(last.lower, params, returns, self.vocabulary, axes)
            isa = self.isa if needs_the_tables_effects(instance, self.age) else None
            ptx = "" if predates_the_table(instance, self.age) else opcode or ""
            if _is_redefined(instance):
                meaning = read_changed_meaning(
                    last, params, self.vocabulary, axes, ptx, isa, instance
                )
            else:
                meaning = read_meaning(last, params, self.vocabulary, axes, ptx, isa)
        overload = tuple(_overloaded_on(name, params, signature) for name in last.overload or ())
        if says_one_instruction(last):
            overload = overloaded_operands(lowering, last.overload or ())
        elif last.overload is None and last.kind == "wmma":
            overload = tuple(each for each in lowering.operands if each.type.is_pointer)
        intrinsic = self._intrinsic_name(instance, last, params, axes)
        default_enum = intrinsic and intrinsic.removeprefix("llvm.").replace(".", "_")
        mlir = self._mlir(last, applicable, axes, intrinsic, opcode)
        # The glob of an MLIR defect may also match entries with no MLIR operation, so such defects
        # are filtered below.
        defects = self._defects(instance, axes, gate)
        return Variant(
            constants=constants,
            optional=signature.optional,
            lowering=lowering,
            isa_gate=gate,
            native=native,
            intrinsic=intrinsic,
            enum=self._expand("enum", last.enum, axes) or default_enum,
            overload=overload,
            folds_to=integer(last.reflection_folds_to, -(2**31), 2**31 - 1)
            if last.reflection_folds_to
            else None,
            ir=tuple(filter(None, (self._expand("ir", line, axes) for line in last.ir or ()))),
            opcode=opcode,
            spaces=tuple(self._spaces(last, axes)),
            mlir=mlir,
            omitted_modifiers=tuple(
                (name, self.gate(words, name.at)) for name, words in (last.omits or {}).items()
            ),
            defects=tuple(d for d in defects if mlir or not d.stage.needs_operation),
            source=_last_lowering_override(applicable) if instance.released else None,
            meaning=meaning,
        )

    def _one_instruction(
        self, last: Settings, signature: _Signature, axes: Axes, ptx: str
    ) -> tuple[Lowering, Meaning]:
        if signature.optional:
            raise UserError("one instruction cannot have 'optional' arguments", last.at)
        params, vocabulary = signature.params, self.vocabulary
        key = (last, *_selections(params, axes))
        if key not in signature.operations:
            meaning = read_meaning(last, params, vocabulary, axes, ptx, self.isa)
            returns = signature.returns
            reader = OperationReader(last, meaning, params, returns, vocabulary, axes, self.isa)
            signature.operations[key] = reader.lowering(), meaning
        return signature.operations[key]

    def _merged(self, applicable: Sequence[Applied]) -> _Merge:
        """Folds the settings that apply to one variant, in order."""
        gate = native = self.grid.everywhere
        last = Settings()
        for settings, _, _ in applicable:
            if settings.isa_gate is not None:
                gate = self.grid.everywhere & self.gate(settings.isa_gate, settings.at)
            if settings.needs is not None:
                gate = self._narrowed(gate, self.gate(settings.needs, settings.at), settings)
            if settings.until is not None:
                rest = self.grid.everywhere - self.gate(settings.until, settings.at)
                gate = self._narrowed(gate, rest, settings)
            if settings.native is not None:
                native = self.gate(settings.native, settings.at)
            # A new lowering replaces all of the old one.
            new = settings.lower
            _settle_new_intrinsic(last, settings)
            if settings.intrinsic is not None or (new and new.as_):
                last.ir = last.enum = last.lower = last.reflection_folds_to = None
                if not answer(last.new_intrinsic, default=False):
                    last.overload = None
            lower = last.lower
            if new:
                lower, last.ir = _amended(last.lower, new), None
            elif settings.ir:
                lower = None
            if settings.ptx is not None:
                last.means = None
            unused = [*(last.unused or ()), *(settings.unused or ())]
            vars(last).update(vars(settings), lower=lower, unused=unused)
        if says_one_instruction(last):
            if not answer(last.new_intrinsic, default=False):
                last.overload = None
            last.operands = last.operands or [Text(IN_ORDER, last.at)]
        return last, gate, native & gate

    def _spaces(self, last: Settings, axes: Axes) -> Iterator[tuple[int, str | None]]:
        for name in last.spaces or ():
            number = self.vocabulary.space(name)
            yield (
                number,
                self._expand("ptx", last.ptx, {**axes, "space": name if number else ABSENT}),
            )

    def _mlir(
        self,
        last: Settings,
        applicable: Sequence[Applied],
        axes: Axes,
        intrinsic: str | None,
        opcode: str | None,
    ) -> Mlir | None:
        if not (text := self._expand("mlir", last.mlir_op, axes)):
            return None
        patterns = {k: v for a in applicable for k, v in (a.settings.mlir_attributes or {}).items()}
        if last.mlir_intrinsic:
            intrinsic = self._expand("intrinsic", last.mlir_intrinsic, axes)
        return Mlir(
            text=text,
            attributes=tuple(
                (in_alphabet("enum", name, name.at), self._expand("mlir", pattern, axes) or "")
                for name, pattern in patterns.items()
                if pattern != ABSENT and self.vocabulary.is_present(pattern, axes)
            ),
            intrinsic=intrinsic,
            opcode=self._expand("ptx", last.mlir_ptx, axes) or opcode,
            error=self._expand("mlir-error", last.mlir_error, axes),
        )

    def _narrowed(self, gate: Gate, by: Gate, settings: Settings) -> Gate:
        narrowed = gate & by
        if gate.written and not narrowed and settings.needs != [NEVER]:
            raise UserError("empty gate: this leaves a builtin with no target", settings.at)
        return narrowed

    def _intrinsic_name(
        self, instance: Instance, last: Settings, params: Sequence[Param], axes: Axes
    ) -> str | None:
        if answer(last.new_intrinsic, default=False):
            name = self._expand("intrinsic", last.intrinsic, axes)
            words = "_".join([instance.name, *_selections(params, axes)]).replace("-", "m")
            stem = re.findall(r"[A-Za-z0-9]+", words.lstrip("_").removeprefix("nvvm_"))
            if name and not name.startswith(NVVM_PREFIX):
                raise UserError(f"the name of a new intrinsic starts with {NVVM_PREFIX}", last.at)
            return name or NVVM_PREFIX + ".".join(stem)
        if not is_call(last.lower):
            return None
        if last.intrinsic is not None or (last.ir and not any("@(" in line for line in last.ir)):
            return self._expand("intrinsic", last.intrinsic, axes)
        return ".".join(["llvm", *filter(None, instance.name.split("_"))])

    def _expand(self, key: str, pattern: Text | None, axes: Axes) -> str | None:
        if pattern is None or pattern == ABSENT:
            return None
        return in_alphabet(key, self.vocabulary.expand(pattern, axes), pattern.at)

    def _defects(self, instance: Instance, axes: Axes, gate: Gate) -> Iterator[Defect]:
        for name, defect, condition in instance.defects:
            key = (defect, gate.written if defect.where == [UNSUPPORTED] else None)
            if key not in self._read_defects:
                self._read_defects[key] = self.defect(name, defect, gate)
            if _holds(condition, axes):
                yield self._read_defects[key]

    def defect(self, name: Text, defect: KnownDefect, gate: Gate) -> Defect:
        if defect.stage not in map(str, Stage):
            raise unknown("stage", defect.stage, map(str, Stage), defect.stage.at)
        if defect.where == [UNSUPPORTED]:
            targets = self.grid.everywhere - gate
        elif defect.where is None:
            targets = self.grid.everywhere
        else:
            targets = self.gate(defect.where, defect.at)
        return Defect(
            name,
            Stage(defect.stage),
            defect.symptom or "",
            targets,
            defect.why,
            name.at,
            kind=defect.finding,
            intent=read_intent(defect),
            cause=read_cause(defect),
            is_still_exposed=answer(defect.still_exposed, default=False),
            is_in_clang=bool(defect.place and defect.place.startswith("clang/")),
        )


def _selections(params: Sequence[Param], axes: Axes) -> list[str]:
    """The chosen word of each constant that selects the lowering."""
    return [axes[p.name] for p in params if p.immediate and p.immediate.selects]


def _settle_new_intrinsic(last: Settings, settings: Settings) -> None:
    """Drops the earlier of `new-intrinsic` and a `lower` with `as`, which exclude each other."""
    form = settings.lower.as_ if settings.lower else None
    if form and answer(settings.new_intrinsic, default=False):
        raise UserError("'new-intrinsic' stands in place of this 'as'; keep one", form.at)
    if form:
        last.new_intrinsic = None
    elif answer(settings.new_intrinsic, default=False):
        last.ir = last.enum = last.reflection_folds_to = None
        if not answer(last.new_intrinsic, default=False):
            last.overload = None
        if last.lower and last.lower.as_ not in (None, ASM):
            last.lower = None


def _holds(condition: Condition, axes: Axes) -> bool:
    return all(axes[name] in values for name, values in condition.items())


def _amended(old: Lower | None, new: Lower) -> Lower:
    lower = Lower()
    vars(lower).update((vars(old) if old else {}) | vars(new))
    return lower


def _overloaded_on(name: Text, params: Sequence[Param], signature: _Signature) -> Operand:
    operands = {p.name: operand_of(p) for p in params} | {RETURNS: Operand(None, signature.returns)}
    if name not in operands:
        raise unknown("argument", name, operands, name.at)
    return operands[name]


def _is_redefined(instance: Instance) -> bool:
    """Whether an overlay changes the arguments or `ptx`, but not `operands` or `means`."""
    is_changed = instance.is_overlaid("args", "without", "ptx")
    return is_changed and not instance.is_overlaid("operands", "means")


def _last_lowering_override(applicable: Sequence[Applied]) -> Location | None:
    changes = (a.settings for a in reversed(applicable) if a.overrides)
    return next((each.at for each in changes if vars(each).keys() & set(LOWERING_KEYS)), None)
