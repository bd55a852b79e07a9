"""The whole model: the builtins of one release, with any overlays applied."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from nvptxgen.model.atomics import AtomicOperation
from nvptxgen.model.builtin import Builtin, Intrinsic, TableGate, TableRow, Wrapper
from nvptxgen.model.entry import Attribute, Entry
from nvptxgen.model.errors import UserError, suggestion
from nvptxgen.model.features import feature_string, parse_features, ptxs_with_no_chip
from nvptxgen.model.fragment import Encoding
from nvptxgen.model.gate import Box, Gate, Grid, Pairs
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.header_function import CudaHeader, PublicName
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.programs import Gemm, MemoryAccess, MlirModule
from nvptxgen.model.provenance import Provenance
from nvptxgen.model.stages import Stage
from nvptxgen.model.targets import CudaRelease, Ptx, Sm, Version
from nvptxgen.model.tensor_cores import TensorCores

NVVM_PREFIX = "llvm.nvvm."
E = TypeVar("E", bound=Entry)


@dataclass(frozen=True)
class Style:
    """How a release spells things."""

    tablegen: bool
    parentheses: bool
    suffixes_last: bool
    """Whether a list of SMs has the plain ones, then the `f` ones, then the `a` ones."""
    typed_pointers: bool
    half_registers: bool
    float_registers: bool
    """Whether PTX has registers, loads and stores of floating-point types."""
    has_mlir: bool
    sema_reads_features: bool
    """Whether Sema can evaluate a feature string, which it needs to gate a constant's values."""
    codegen: str
    """The source file that holds EmitNVPTXBuiltinExpr."""


@dataclass(frozen=True, eq=False)
class Release:
    number: int
    style: Style
    grid: Grid
    known: Pairs
    """Every pair of an SM and a PTX version that clang knows."""
    known_to_back_end: Pairs
    unlisted: frozenset[Version]
    """Versions that clang knows, but leaves out of the version lists in its feature strings."""
    cuda_releases: Mapping[CudaRelease, Ptx] = field(default_factory=dict)
    """The newest PTX version that each CUDA release assembles."""
    _table_gates: dict[Pairs, TableGate] = field(default_factory=dict, init=False)

    @cached_property
    def targets(self) -> Gate:
        """The targets that clang can compile for."""
        return self.known.gate & self.grid.valid

    @cached_property
    def back_end_targets(self) -> Gate:
        return self.known_to_back_end.gate & self.grid.valid

    @cached_property
    def listed(self) -> Box:
        """The versions that clang knows and includes in the version lists of feature strings."""
        return Box(
            tuple(sm for sm in self.known.sms if sm not in self.unlisted),
            tuple(ptx for ptx in self.known.ptxs if ptx not in self.unlisted),
        )

    @cached_property
    def listed_pairs(self) -> Pairs:
        return self.grid.pairs(*self.listed)

    @cached_property
    def listed_targets(self) -> Gate:
        """The targets that a feature string built from the `listed` versions can accept."""
        return self.targets & self.listed_pairs.gate

    @cached_property
    def with_every_target(self) -> "Release":
        """This release as it would be if it knew and listed every SM and PTX version."""
        every = self.grid.all_pairs
        return replace(self, known=every, known_to_back_end=every, unlisted=frozenset())

    def can_compile(self, entry: Entry) -> bool:
        """Whether the release accepts the entry on at least one of its targets.

        For a builtin in the table, only a verbatim feature string can make this false.
        """
        return bool(entry.accepted & self.targets)

    def with_no_chip(self, gate: TableGate) -> set[Ptx]:
        """The PTX versions with which a build that names no SM gets past the gate."""
        ptxs = ptxs_with_no_chip(gate.features, self.grid, self.style.parentheses)
        return set(ptxs) & set(self.known.ptxs)

    def can_express(self, gate: Gate) -> bool:
        boxes = self.table_gate(gate).boxes or ()
        return len(boxes) == 1 or (len(boxes) > 1 and self.style.parentheses)

    def table_gate(self, gate: Gate) -> TableGate:
        """A gate as this release's table would write it."""
        if gate.written not in self._table_gates:
            boxes = gate.boxes(self.listed_pairs)
            if self.style.suffixes_last:
                boxes = tuple(
                    box._replace(sms=box.sms and _suffixes_last(box.sms)) for box in boxes
                )
            accepts = self.grid.nowhere
            for box in boxes:
                accepts |= self.grid.box(*box)
            features = feature_string(boxes, self.style.parentheses)
            self._table_gates[gate.written] = TableGate(features, accepts, boxes)
        return self._table_gates[gate.written]

    def verbatim_gate(self, features: str) -> TableGate:
        accepts = parse_features(features, self.grid, self.style.parentheses)
        return TableGate(features, accepts, None)


def _suffixes_last(sms: Iterable[Sm]) -> tuple[Sm, ...]:
    return tuple(sorted(sms, key=lambda sm: ("", "f", "a").index(sm.suffix)))


@dataclass(frozen=True)
class Library:
    """The intrinsics that only the back end has."""

    entries: tuple[Intrinsic, ...] = ()
    unmodelled: Mapping[str, str] = field(default_factory=dict)
    """For each intrinsic that has no entry, the reason why it is left out."""
    is_whole: bool = False
    """Whether the spec claims to cover every intrinsic, which one with no library does not."""


@dataclass(frozen=True)
class Model:
    release: Release
    builtins: tuple[Builtin, ...]
    unexposed: tuple[Intrinsic, ...]
    """The entries that are in no builtin table, apart from those in the library."""
    memory_accesses: tuple[MemoryAccess, ...]
    atomic_operations: tuple[AtomicOperation, ...]
    mlir_modules: tuple[MlirModule, ...]
    gemms: tuple[Gemm, ...]
    tensor_cores: TensorCores
    family_titles: Mapping[str, str]
    attributes: tuple[Attribute, ...]
    removed: frozenset[str] = frozenset()
    """The builtins that an overlay removes."""
    without_target: tuple[Builtin, ...] = ()
    """Builtins that overlays add but the table omits, since the release lacks their targets.

    Each builtin has the gate that it would have in a release with those targets.
    """
    provenance: Provenance = field(default=Provenance(), compare=False)
    notices: tuple[str, ...] = ()
    """What the user should know about how the model was put together."""
    wrappers: tuple[Wrapper, ...] = ()
    encodings: Mapping[str, Encoding] = field(default_factory=dict)
    unstated_checks: frozenset[Stage] = frozenset()
    """The checks that an older spec has no facts for, so that a mismatch does not fail the run."""
    library: Callable[[], Library] = Library
    read_cuda_header: Callable[["Model"], CudaHeader | None] = lambda _: None
    read_header_rules: Callable[[], HeaderRules] = HeaderRules

    @cached_property
    def header_rules(self) -> HeaderRules:
        return self.read_header_rules()

    @cached_property
    def cuda_header(self) -> CudaHeader | None:
        """The intrinsics header, if the spec has one for this release."""
        return self.read_cuda_header(self)

    @property
    def header_names(self) -> tuple[PublicName, ...]:
        return self.cuda_header.public_names if self.cuda_header else ()

    @property
    def intrinsics(self) -> tuple[Intrinsic, ...]:
        return self.unexposed + self.library().entries

    @property
    def near_entries(self) -> tuple[Builtin | Intrinsic, ...]:
        """All entries but the library's, which is slow to load and has no matrix or MLIR entry."""
        return self.builtins + self.unexposed

    @property
    def entries(self) -> tuple[Builtin | Intrinsic, ...]:
        return self.builtins + self.intrinsics

    def lacking(self, intrinsics: Iterable[str]) -> set[str]:
        """The NVVM intrinsics among these that no entry calls."""
        called = {variant.intrinsic for entry in self.entries for variant in entry.variants}
        return {name for name in intrinsics if name.startswith(NVVM_PREFIX) and name not in called}

    def table(self) -> list[TableRow]:
        return [builtin.row for builtin in self.builtins]

    def select(self, patterns: Sequence[str] = ()) -> tuple[Builtin, ...]:
        """The builtins whose name, or one of whose intrinsics, matches any of the globs."""
        return select(self.builtins, patterns)


def select(entries: Sequence[E], patterns: Sequence[str]) -> tuple[E, ...]:
    if not patterns:
        return tuple(entries)
    chosen: set[str] = set()
    for pattern in patterns:
        matches = glob_regex(pattern).fullmatch
        found = {entry.name for entry in entries if any(map(matches, _names(entry)))}
        if not found:
            hint = suggestion(pattern, (name for entry in entries for name in _names(entry)))
            raise UserError(f"no builtin or intrinsic matches {pattern!r}{hint}")
        chosen |= found
    return tuple(entry for entry in entries if entry.name in chosen)


def matches_any(entries: Iterable[Entry], pattern: str) -> bool:
    return any(glob_regex(pattern).fullmatch(name) for entry in entries for name in _names(entry))


def _names(entry: Entry) -> list[str]:
    return [entry.name, *(v.intrinsic for v in entry.variants if v.intrinsic)]


def by_family(entries: Iterable[E]) -> dict[str, list[E]]:
    families: dict[str, list[E]] = {}
    for entry in entries:
        families.setdefault(entry.family, []).append(entry)
    return families
