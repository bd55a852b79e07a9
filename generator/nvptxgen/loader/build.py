"""Builds the entry that an instance stands for: a builtin, an intrinsic or a wrapper."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import Any

from nvptxgen.loader.atomics import read_atomic_operations
from nvptxgen.loader.instances import Applied, Instance
from nvptxgen.loader.isa_rules import (
    SpecAge,
    is_held_to_the_table,
    is_written_in_an_overlay,
    refuse_contradictions,
    with_isa_ranges,
)
from nvptxgen.loader.meaning import is_ordered_by_an_overlay, needing_its_ordering
from nvptxgen.loader.nodes import Text, located
from nvptxgen.loader.params import read_params
from nvptxgen.loader.pointers import with_either_sign
from nvptxgen.loader.schema import Document, KnownDefect
from nvptxgen.loader.targets import raw_features
from nvptxgen.loader.upstream import read_no_chip, read_property_edit
from nvptxgen.loader.variants import LOWERING_KEYS, VariantBuilder
from nvptxgen.loader.vocabulary import Vocabulary, identifier
from nvptxgen.loader.wmma import read_wmma_role
from nvptxgen.model.atomics import AtomicOperation
from nvptxgen.model.builtin import Builtin, Intrinsic, TableGate, Wrapper
from nvptxgen.model.ctype import CType
from nvptxgen.model.errors import UserError, unknown
from nvptxgen.model.gate import Gate
from nvptxgen.model.new_intrinsic import definition_of, only_calls_its_intrinsic
from nvptxgen.model.programs import MlirModule
from nvptxgen.model.release import Release
from nvptxgen.model.variant import Variant
from nvptxgen.ptx.isa import Isa

_KINDS = ("wmma", "custom")
_WHOLE_BUILTIN_KEYS = (
    *("name", "kind", "returns", "args", "attributes", "exposed", "without", "checked"),
    *("clang_builtin", "target_option", "observed", "if_available", "intrinsic_properties"),
    *("no_chip", "immediates", "optional", "table_gate", "reflection_strings"),
    *("fragments_registers", "fragments_element_bits", "fragments_arrangement"),
)
_ABOUT_NEW_TARGETS = (
    "; a fork adds an SM or a PTX version under 'targets', and 'check --suite plugin' proves the "
    "entry without it"
)


class NoTarget(UserError):
    """A release has none of the targets on which a builtin is allowed."""

    builtin: Builtin | None = None
    """For an overlay's builtin, the builtin as it would be if the release had every target."""


class Builder:
    def __init__(self, vocabulary: Vocabulary, release: Release, isa: Isa, age: SpecAge) -> None:
        self.isa = isa
        self.age = age
        self.vocabulary = vocabulary
        self.release = release
        self._variants = VariantBuilder(vocabulary, release.grid, isa, age)

    def entry(self, instance: Instance) -> Builtin | Intrinsic:
        return self.builtin(instance) if instance.is_exposed else self.intrinsic(instance)

    def intrinsic(self, instance: Instance) -> Intrinsic:
        shared = self._shared_fields(instance)
        return Intrinsic(**shared, release_gate=self._release_gate(instance, shared["variants"]))

    def wrapper(self, instance: Instance) -> Wrapper:
        shared = self._shared_fields(instance)
        return Wrapper(**shared, release_gate=self._release_gate(instance, shared["variants"]))

    def builtin(self, instance: Instance) -> Builtin:
        shared = self._shared_fields(instance)
        try:
            return self._builtin(instance, shared, self.release)
        except NoTarget as error:
            if instance.is_addition:
                with suppress(UserError):
                    error.builtin = self._builtin(instance, shared, self.release.with_every_target)
                    error.cause += _ABOUT_NEW_TARGETS
            raise

    def _builtin(self, instance: Instance, shared: dict[str, Any], release: Release) -> Builtin:
        builtin = Builtin(
            **shared,
            table_gate=self._table_gate(instance, shared["variants"], release),
            wmma_role=read_wmma_role(instance, shared["params"]),
            is_addition=instance.is_addition,
            has_overlays_types=is_written_in_an_overlay(instance),
            is_if_available=instance.answer("if_available", default=False),
            is_direct=instance.answer("clang_builtin", default=False),
            is_custom=instance.setting("kind") == "custom",
            is_checked=instance.answer(
                "checked",
                default=instance.is_addition or instance.is_overlaid("immediates", "only"),
            ),
            no_chip=read_no_chip(instance),
        )
        if all(map(definition_of, builtin.variants)) and not instance.released:
            is_wanted = instance.answer("clang_builtin", default=True)
            builtin = replace(builtin, is_direct=is_wanted and _can_be_direct(builtin))
        if attribute := self.vocabulary.either_sign:
            may_add = instance.setting("attributes") is None and not instance.is_backport
            return with_either_sign(builtin, attribute, may_add=may_add)
        return builtin

    def _shared_fields(self, instance: Instance) -> dict[str, Any]:
        """The fields of `Entry`, which each kind of entry has."""
        for applied in instance.applied:
            if applied.condition:
                _refuse_whole_builtin_keys(applied)
        if (kind := instance.setting("kind")) not in (None, *_KINDS):
            raise unknown("kind", kind, _KINDS, kind.at)
        params, variadic = read_params(instance, self.vocabulary)
        expression = instance.setting("returns")
        returns = self.vocabulary.ctype(expression, instance.axes) if expression else CType("v")
        variants = tuple(self._variants.variants(instance, params, returns))
        if not variants:
            raise UserError(f"the rules leave {instance.name} no legal constants", instance.source)
        if is_ordered_by_an_overlay(instance):
            variants = tuple(map(needing_its_ordering, variants))
        if is_held_to_the_table(instance, self.age):
            if (limited := with_isa_ranges(self.isa, params, variants)) is not params:
                params = limited
                variants = tuple(self._variants.variants(instance, params, returns))
            refuse_contradictions(self.isa, instance, params, variants)
        attributes, origin = instance.setting("attributes") or (), instance.origin
        notes = (origin.title, origin.description, *(a.settings.why for a in instance.applied))
        return {
            "name": instance.name,
            "family": instance.family,
            "returns": returns,
            "params": params,
            "variadic": variadic,
            "attributes": tuple(map(self.vocabulary.attribute, attributes)),
            "variants": variants,
            "notes": tuple(filter(None, notes)),
            "origin": origin,
            "source": instance.source,
            "is_overridden": not instance.is_addition and instance.is_overlaid(*LOWERING_KEYS),
            "is_observed": instance.answer("observed", default=False),
            "target_option": _target_option(instance),
            "intrinsic_properties": read_property_edit(instance),
        }

    def atomic_operations(
        self, documents: Sequence[Document], defects: Mapping[Text, KnownDefect]
    ) -> tuple[AtomicOperation, ...]:
        return tuple(read_atomic_operations(documents, defects, self.vocabulary, self._variants))

    def mlir_module(self, instance: Instance) -> MlirModule:
        return self._variants.mlir_module(instance)

    def _release_gate(self, instance: Instance, variants: Sequence[Variant]) -> Gate:
        for settings, _, _ in reversed(instance.applied):
            if settings.table_gate is not None and not raw_features(settings.table_gate):
                return self._variants.gate(settings.table_gate, instance.source)
        return _any_variant(variants)

    def _table_gate(
        self, instance: Instance, variants: Sequence[Variant], release: Release
    ) -> TableGate:
        """The table gate, which is the ISA gate unless the last rule on gates sets `table-gate`."""
        gate, at = _any_variant(variants), instance.source
        for settings, condition, _ in reversed(instance.applied):
            if settings.table_gate is not None:
                if features := raw_features(settings.table_gate):
                    with located(features.at):
                        return release.verbatim_gate(str(features))
                gate, at = self._variants.gate(settings.table_gate, settings.at), settings.at
                break
            if settings.isa_gate is not None and not condition:
                at = settings.at
                break
        table_gate = release.table_gate(gate)
        where = f"LLVM {release.number}"
        if instance.is_backport:
            at = instance.source
        if not table_gate.accepts & release.targets:
            raise NoTarget(f"empty gate: {where} has no target for {instance.name}", at)
        if not release.can_express(gate):
            raise UserError(
                f"{where} cannot write the gate of {instance.name}; give it a 'table-gate'", at
            )
        return table_gate


def _can_be_direct(builtin: Builtin) -> bool:
    return only_calls_its_intrinsic(builtin) and not builtin.is_custom


def _any_variant(variants: Sequence[Variant]) -> Gate:
    return reduce(or_, (variant.isa_gate for variant in variants))


def _target_option(instance: Instance) -> str:
    option = instance.setting("target_option")
    return str(identifier(option)) if option else ""


def _refuse_whole_builtin_keys(applied: Applied) -> None:
    for field, key in applied.settings.written.items():
        if field in _WHOLE_BUILTIN_KEYS:
            name = next(iter(applied.condition))
            raise UserError(f"{key!r} cannot depend on the constant argument {name!r}", name.at)
