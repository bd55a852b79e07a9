"""The shape of a spec file. Releases and overlays have the same shape. See docs/spec.md."""

from typing import ClassVar

from nvptxgen.loader.decode import Record
from nvptxgen.loader.nodes import Text

FORMAT = "2"
ASM = "asm"

Words = list[Text]
"""One word may stand for a list of one."""

GateWords = list[Text | list[Text]]
"""Conditions that must all hold, or a list of such lists of which one must."""

Arguments = list[Text] | dict[Text, Text]

ConstantValues = Text | list[Text] | dict[Text, Text]
"""Numbers or a range; a list of what 0, 1, ... select; or names with their numbers."""


class Lower(Record):
    as_: Text | None = None
    op: Text | None = None
    order: Text | None = None
    scope: Text | None = None
    operands: Words | None = None
    results: Words | None = None


class Properties(Record):
    add: Words | None = None
    remove: Words | None = None


class NoChip(Record):
    caller: Text
    link: Text | None = None


GATE_KEYS = ("table_gate", "isa_gate", "needs", "until")
"""The settings that can change the gate in the table."""


class Settings(Record):
    """What an entry, a row, a rule or an override can say about a builtin."""

    groups = {"fragments": None, "reflection": None, "mlir": "op"}  # noqa: RUF012
    excluded: ClassVar[tuple[str, ...]] = ("isa_gate",)

    name: Text | None = None
    kind: Text | None = None
    returns: Text | None = None
    args: Arguments | None = None
    attributes: Words | None = None
    immediates: dict[Text, ConstantValues] | None = None
    checked: Text | None = None
    optional: dict[Text, Text] | None = None
    without: Words | None = None
    exposed: Text | None = None
    if_available: Text | None = None
    only: dict[Text, Words] | None = None
    needs: GateWords | None = None
    """Narrows the gate of the PTX ISA."""
    isa_gate: GateWords | None = None
    """Replaces the gate of the PTX ISA, which only an override can do."""
    until: GateWords | None = None
    table_gate: GateWords | None = None
    native: GateWords | None = None
    intrinsic: Text | None = None
    enum: Text | None = None
    overload: Words | None = None
    lower: Lower | None = None
    new_intrinsic: Text | None = None
    clang_builtin: Text | None = None
    intrinsic_properties: Properties | None = None
    no_chip: NoChip | None = None
    ir: Words | None = None
    ptx: Text | None = None
    means: Words | None = None
    points_to: Words | None = None
    operands: Words | None = None
    unused: Words | None = None
    commutes: Text | None = None
    effects: Words | None = None
    target_option: Text | None = None
    observed: Text | None = None
    omits: dict[Text, GateWords] | None = None
    spaces: Words | None = None
    fragments_registers: dict[Text, Text] | None = None
    fragments_element_bits: Text | None = None
    fragments_arrangement: dict[Text, Text] | None = None
    reflection_strings: dict[Text, Text] | None = None
    reflection_folds_to: Text | None = None
    reflection_asks_chip: Text | None = None
    mlir_op: Text | None = None
    mlir_attributes: dict[Text, Text] | None = None
    mlir_intrinsic: Text | None = None
    mlir_ptx: Text | None = None
    mlir_module: Text | None = None
    mlir_error: Text | None = None
    fixes: Words | None = None
    why: Text | None = None


class Selector(Record):
    match: Words | None = None
    unless: Words | None = None
    when: dict[Text, Words] | None = None


class Row(Settings):
    excluded = ("isa_gate", "name")  # In a row, `name` is free to be an axis.

    other_keys: dict[Text, Words]
    """The axes whose product the row stands for."""


class Rule(Settings, Selector):
    pass


class Override(Rule):
    excluded = ("needs",)


class Defaults(Settings):
    each: dict[Text, Words] | None = None
    """Axes that multiply every row."""


class WrittenEntry(Defaults):
    title: Text | None = None
    """A few words for the subject of the entry's patch, and its heading in LLVM's manual."""
    description: Text | None = None
    """Plain text for the message of the entry's patch, and for its section in LLVM's manual."""
    variants: list[Row] | None = None
    rules: list[Rule] | None = None


class Failure(Record):
    stage: Text
    cause: Text | None = None
    symptom: Text | None = None
    why: Text
    finding: Text | None = None
    """The kind of finding that `audit` reports, if that does not follow from the stage."""
    place: Text | None = None
    """The LLVM file that must change, if that does not follow from the kind of finding."""
    deliberate: Text | None = None
    """Why upstream keeps this behaviour on purpose."""
    link: Text | None = None


class KnownDefect(Selector, Failure):
    where: GateWords | None = None
    fix: Override | None = None
    leaves: Failure | None = None
    """The lesser defect that remains after `fix`."""
    still_exposed: Text | None = None


class SmFacts(Record):
    since: Text
    renamed: Text | None = None


class Targets(Record):
    sm: dict[Text, Text | SmFacts] | None = None
    ptx: Words | None = None
    lacks: Words | None = None
    back_end_only: Words | None = None
    unlisted: Words | None = None
    listed: Words | None = None
    cuda: dict[Text, Text] | None = None


class Memory(Record):
    types: Words
    spaces: Words
    volatile: Words
    read_only: Words


class AtomicOperations(Record):
    needs: GateWords
    cluster_needs: GateWords
    spaces: Words
    means: dict[Text, Words]


class Gemm(Record):
    mma: Text
    layout: Text
    block: Text
    warps: Words
    panel: Text


class MlirCase(Record):
    name: Text
    module: Text
    error: Text | None = None
    needs: GateWords | None = None
    ptx: Text | None = None


class Generation(Record):
    first: Text
    but: Words | None = None
    """Families to leave out."""


class Backport(Selector):
    llvm: Text


class Document(Record):
    format: Text
    llvm: Text | None = None
    default_release: Text | None = None
    superseded: Words | None = None
    style: dict[Text, Text] | None = None
    targets: Targets | None = None
    address_spaces: dict[Text, Text] | None = None
    attribute_letters: dict[Text, Text] | None = None
    either_sign: Text | None = None
    types: dict[Text, dict[Text, Text]] | None = None
    words: dict[Text, dict[Text, Text]] | None = None
    memory: Memory | None = None
    atomic_operations: AtomicOperations | None = None
    gemms: list[Gemm] | None = None
    remove: list[Text | Selector] | None = None
    take: list[Backport] | None = None
    family: Text | None = None
    title: Text | None = None
    defaults: Defaults | None = None
    builtins: list[WrittenEntry] | None = None
    intrinsics: list[WrittenEntry] | None = None
    wrappers: list[WrittenEntry] | None = None
    mlir_cases: list[MlirCase] | None = None
    rules: list[Rule] | None = None
    expose: list[Text | Generation] | None = None
    unmodelled: dict[Text, Text] | None = None
    override: list[Override] | None = None
    tests: Text | None = None
    fixed: Words | None = None
    """Defects that earlier layers record, and that are fixed in this layer."""
    defects: dict[Text, KnownDefect] | None = None
