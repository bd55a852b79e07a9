"""Says which entries each setting applies to, so that `idle.py` can refuse it elsewhere.

Each scope is a condition on the finished entry, and not on the keys written next to the setting. So
it does not matter which row, rule or layer gave the entry its other properties.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from nvptxgen.loader.instances import Instance
from nvptxgen.loader.nodes import ABSENT
from nvptxgen.loader.schema import Selector, Settings
from nvptxgen.loader.targets import raw_features
from nvptxgen.model.builtin import Builtin, Wrapper
from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import AtomicRmw, CmpXchg, InlineAsm, IntrinsicCall
from nvptxgen.model.new_intrinsic import only_calls_its_intrinsic
from nvptxgen.model.release import NVVM_PREFIX
from nvptxgen.model.variant import Variant

ARGUMENT_KEYS = ("args", "without", "immediates", "optional")


class Use(NamedTuple):
    """A setting as applied to one variant of one entry."""

    value: Any
    settings: Settings
    instance: Instance
    entry: Entry
    variant: Variant


class Scope(NamedTuple):
    words: str
    """What the setting applies to, as the end of the sentence "it applies only to ..."."""
    holds: Callable[[Use], object]


def _both(first: Scope, words: str, holds: Callable[[Use], object]) -> Scope:
    return Scope(words, lambda use: first.holds(use) and holds(use))


def _has_something_to_check(use: Use) -> bool:
    has_barrier = "mbarrier" in (use.variant.opcode or "")
    return any(
        param.immediate or param.memory or (has_barrier and param.type.is_pointer)
        for param in use.entry.params
    )


def _kind_applies(use: Use) -> bool:
    if use.value == "wmma":
        return bool(use.entry.fragments) and not isinstance(use.entry, Wrapper)
    # On an intrinsic, `kind: custom` has one effect: it lets an overlay change the arguments
    # without changing the lowering.
    return isinstance(use.entry, Builtin) or use.instance.is_overlaid(*ARGUMENT_KEYS)


def _has_named_matrix(use: Use) -> bool:
    return any(each.matrix in map(str.lower, use.value) for each in use.entry.fragments)


def _intrinsic_applies(use: Use) -> bool:
    gives_the_name = not use.instance.setting("name")
    is_called = bool(use.variant.intrinsic) or use.value == ABSENT
    return gives_the_name or (is_called and not isinstance(use.entry, Wrapper))


def _lower_applies(use: Use) -> bool:
    form, lower = use.variant.lowering.form, use.value
    if isinstance(form, InlineAsm):
        return isinstance(use.entry, Builtin)
    if lower.op and not isinstance(form, AtomicRmw):
        return False
    if (lower.order or lower.scope) and not isinstance(form, AtomicRmw | CmpXchg):
        return False
    return use.variant.is_lowered or bool(use.variant.mlir)


def _can_be_direct(use: Use) -> bool:
    variant = use.variant
    is_call = isinstance(variant.lowering.form, IntrinsicCall) and bool(variant.intrinsic)
    is_custom = isinstance(use.entry, Builtin) and use.entry.is_custom
    if variant.operation:
        is_call = is_call and only_calls_its_intrinsic(use.entry) and not use.instance.released
    return use.value == "no" or (is_call and not is_custom)


def _has_generic_pointer(use: Use) -> bool:
    pointers = (p for p in use.entry.params if p.type.is_pointer and not (p.memory or p.is_output))
    return any(not param.type.address_space for param in pointers)


def fixes_a_defect(settings: Settings, instance: Instance) -> bool:
    """Whether an override's `fixes` key is valid for an instance.

    It is valid if it removed a defect. It is also valid if the rule has other settings, since such
    a rule may name a defect that this release has already fixed.
    """
    if not any(each.overrides for each in instance.applied if each.settings is settings):
        return False
    changes = settings.written.keys() - {"fixes", "why", *Selector.__annotations__}
    return bool(changes) or settings in instance.mended_by


_ENTRY = Scope("a builtin, an intrinsic or a wrapper", lambda _: True)
_BUILTIN = Scope(
    "a builtin that is in the table, or an intrinsic that an overlay exposes",
    lambda use: isinstance(use.entry, Builtin),
)
_CALLED_FROM_IR = Scope("a builtin or an intrinsic", lambda use: not isinstance(use.entry, Wrapper))
_CALL = _both(
    _CALLED_FROM_IR,
    "a builtin or an intrinsic that is lowered to a call",
    lambda use: use.variant.intrinsic,
)
_TESTED_AS_IR = _both(
    _CALLED_FROM_IR,
    "a builtin or an intrinsic that has 'ptx' and a lowering other than 'asm'",
    lambda use: (
        use.variant.opcode
        and use.variant.is_lowered
        and not isinstance(use.variant.lowering.form, InlineAsm)
    ),
)
_INSTRUCTION = Scope("an entry that has 'ptx'", lambda use: use.variant.opcode)
_OPERANDS = Scope(
    "an entry that has 'operands', and 'ptx' or 'means'",
    lambda use: use.variant.meaning.operands and (use.variant.opcode or use.variant.meaning.lines),
)
_FRAGMENT = Scope("an entry with a fragment of a matrix that it names", _has_named_matrix)
_OPERATION = _both(
    _CALLED_FROM_IR, "an entry that has an MLIR operation", lambda use: use.variant.mlir
)

SCOPES: dict[str, Scope] = {
    "name": _ENTRY,
    "kind": Scope("a builtin; or, as 'wmma', an intrinsic with fragments", _kind_applies),
    "returns": _ENTRY,
    "args": _ENTRY,
    "attributes": _BUILTIN,
    "immediates": _ENTRY,
    "checked": _both(
        _BUILTIN,
        "a builtin that has a constant argument, an array, a fragment or a barrier",
        _has_something_to_check,
    ),
    "optional": _ENTRY,
    "reflection_strings": _ENTRY,
    "fragments_registers": _FRAGMENT,
    "fragments_element_bits": Scope(
        "an entry with a fragment of A or B",
        lambda use: any(each.matrix in "ab" for each in use.entry.fragments),
    ),
    "fragments_arrangement": _FRAGMENT,
    "without": _ENTRY,
    "exposed": _CALLED_FROM_IR,
    "if_available": Scope(
        "a builtin, or an entry that has the key 'intrinsic'",
        lambda use: isinstance(use.entry, Builtin) or use.instance.setting("intrinsic"),
    ),
    "table_gate": _both(
        _CALLED_FROM_IR,
        "a builtin or an intrinsic, and as 'raw' only to a builtin that is in the table",
        lambda use: isinstance(use.entry, Builtin) or not raw_features(use.value),
    ),
    "only": _ENTRY,
    "needs": _ENTRY,
    "isa_gate": _ENTRY,
    "until": _ENTRY,
    "native": _INSTRUCTION,
    "intrinsic": Scope(_CALL.words, _intrinsic_applies),
    "enum": _CALL,
    "overload": _both(
        _CALL,
        "a call of an intrinsic that LLVM already has, or with 'new-intrinsic' as well",
        lambda use: use.variant.overload or not use.variant.operation,
    ),
    "lower": _both(
        _CALLED_FROM_IR,
        "a builtin or an intrinsic that has a lowering. Only a builtin can be 'asm', only "
        "'atomicrmw' has an 'op', and only an atomic has an 'order' or a 'scope'",
        _lower_applies,
    ),
    "new_intrinsic": _CALLED_FROM_IR,
    "clang_builtin": _both(
        _BUILTIN,
        "a builtin that calls an intrinsic and is not 'kind: custom'. A new intrinsic must take "
        "the builtin's arguments and give its result as they are, and have no 'overload'",
        _can_be_direct,
    ),
    "intrinsic_properties": _both(
        _CALL,
        "a call of an NVVM intrinsic that LLVM already has; a new one takes its 'effects'",
        lambda use: (
            str(use.variant.intrinsic).startswith(NVVM_PREFIX) and not use.variant.operation
        ),
    ),
    "no_chip": _BUILTIN,
    "reflection_folds_to": _both(
        _BUILTIN,
        "a builtin that is lowered, and returns an integer",
        lambda use: use.entry.returns.is_integer and (use.variant.is_lowered or use.variant.ir),
    ),
    "ir": _BUILTIN,
    "ptx": _ENTRY,
    "means": _ENTRY,
    "points_to": _both(
        _BUILTIN,
        "a builtin that has 'ptx' and a generic pointer",
        lambda use: (
            use.variant.meaning.points_to and use.variant.opcode and _has_generic_pointer(use)
        ),
    ),
    "reflection_asks_chip": _both(
        _BUILTIN,
        "a builtin that has 'strings'",
        lambda use: use.variant.meaning.asks_chip and any(p.literal for p in use.entry.params),
    ),
    "operands": Scope(
        "an entry that has 'ptx' or 'means'",
        lambda use: use.variant.opcode or use.variant.meaning.lines,
    ),
    "unused": Scope(
        _OPERANDS.words,
        lambda use: use.variant.meaning.sources is not None and use.variant.opcode,
    ),
    "commutes": _both(
        _OPERANDS,
        "an entry that has 'ptx' and two or more 'operands'",
        lambda use: len(use.variant.meaning.operands) > 1,
    ),
    "effects": Scope(
        "a builtin, or an intrinsic that has 'ptx' or an MLIR operation",
        lambda use: (
            use.variant.meaning.effects is not None
            and not isinstance(use.entry, Wrapper)
            and (isinstance(use.entry, Builtin) or use.variant.opcode or use.variant.mlir)
        ),
    ),
    "target_option": _TESTED_AS_IR,
    "observed": _CALLED_FROM_IR,
    "omits": Scope(
        "an entry whose 'ptx' has a modifier that it names, and is LLVM's own instruction",
        lambda use: (
            not use.variant.operation
            and any(f".{name}" in (use.variant.opcode or "") for name in use.value)
        ),
    ),
    "spaces": _both(
        _TESTED_AS_IR,
        f"{_TESTED_AS_IR.words}, with a pointer among its operands",
        lambda use: any(each.type.is_pointer for each in use.variant.lowering.inputs),
    ),
    "mlir_op": _CALLED_FROM_IR,
    "mlir_attributes": _both(
        _OPERATION,
        "an entry whose MLIR operation has 'attr-dict'",
        lambda use: use.variant.mlir and "attr-dict" in use.variant.mlir.text,
    ),
    "mlir_intrinsic": _OPERATION,
    "mlir_ptx": _OPERATION,
    "mlir_module": Scope("one of 'mlir-cases'", lambda _: False),
    "mlir_error": _OPERATION,
    "fixes": Scope(
        "an 'override' of an entry that has one of these defects",
        lambda use: fixes_a_defect(use.settings, use.instance),
    ),
    "why": _ENTRY,
}
"""The scope of each field of `Settings`."""

OF_A_MODULE = frozenset(
    {"name", "needs", "isa_gate", "until", "ptx", "why"} | {"mlir_ptx", "mlir_module", "mlir_error"}
)
"""The settings that apply to an item of `mlir-cases`, which is not an entry and has no variants."""


def reaches_every_entry(field: str) -> bool:
    return SCOPES[field] is _ENTRY
