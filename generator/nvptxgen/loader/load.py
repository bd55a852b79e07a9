"""Finds the files of a spec, a release and overlays, and loads them as one model."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache, partial
from hashlib import sha256
from importlib import resources
from pathlib import Path

from nvptxgen.files import display_path, read_bytes
from nvptxgen.loader import format1
from nvptxgen.loader.build import Builder, NoTarget
from nvptxgen.loader.decode import decode_record
from nvptxgen.loader.header_functions import read_cuda_header
from nvptxgen.loader.header_rules import read_header_rules
from nvptxgen.loader.header_schema import FOLDER as HEADERS
from nvptxgen.loader.header_schema import read_intrinsics_file
from nvptxgen.loader.idle import Place, refuse_idle_keys
from nvptxgen.loader.instances import Instance, name_of_intrinsic
from nvptxgen.loader.isa_rules import SpecAge
from nvptxgen.loader.isa_table import isa_of
from nvptxgen.loader.layers import Stack
from nvptxgen.loader.limits import refuse_too_many_variants
from nvptxgen.loader.nodes import ABSENT, MAX_FILE_BYTES, Node, Text, located, parse_yaml, read_yaml
from nvptxgen.loader.programs import read_gemms, read_memory_accesses
from nvptxgen.loader.prototypes import refuse_misfit_arguments
from nvptxgen.loader.provenance import provenance_of
from nvptxgen.loader.reuse import SharedEntries
from nvptxgen.loader.rules import NoSuchBuiltin
from nvptxgen.loader.schema import Document, Generation
from nvptxgen.loader.selection import ALL, NO_ENTRIES, Selection
from nvptxgen.loader.tensor_cores import PATH as TENSOR_CORES
from nvptxgen.loader.tensor_cores import read_tensor_cores
from nvptxgen.loader.unsound import intrinsics_given_up, without_known_defects
from nvptxgen.loader.vocabulary import Vocabulary, integer
from nvptxgen.loader.wrappers import push_wrappers
from nvptxgen.model.builtin import Builtin, Intrinsic, Wrapper
from nvptxgen.model.entry import Attribute, Entry
from nvptxgen.model.errors import UserError, suggestion, unknown
from nvptxgen.model.gate_words import parse_condition
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.new_intrinsic import with_one_clang_builtin_each
from nvptxgen.model.release import E, Library, Model, Release
from nvptxgen.model.tensor_cores import TensorCores
from nvptxgen.ptx.isa import Isa, packaged_isa

LIBRARY = "intrinsics"
_DISPLACED = "an overlay's builtin has taken the name of its entry"


def packaged_spec() -> Path:
    return Path(str(resources.files("nvptxgen.spec")))


def load(
    spec: Path | None = None, llvm: int | None = None, overlays: Sequence[str | Path] = ()
) -> Model:
    """The model of a release: `llvm`, else the one that the overlays name, else the default."""
    folder = SpecFolder(spec)
    return folder.model(llvm, [folder.overlay(overlay) for overlay in overlays])


def read_document(path: Path) -> Document:
    return decode_document(read_yaml(path))


def _read_spec_file(path: Path) -> Document:
    return _decoded(read_bytes(path, MAX_FILE_BYTES), display_path(path))


@lru_cache(maxsize=256)
def _decoded(data: bytes, name: str) -> Document:
    """Decodes a spec file, returning the same object for the same bytes, as `reuse.py` needs."""
    return decode_document(parse_yaml(data, name))


def parse_document(text: str, name: str) -> Document:
    return decode_document(parse_yaml(text.encode(), name))


def decode_document(node: Node) -> Document:
    format1.update_document(node)
    return decode_record(node, Document)


def entries_of(
    document: Document, vocabulary: Vocabulary, release: Release, isa: Isa | None = None
) -> list[Entry]:
    """The entries of one file, with no other layer beneath it."""
    stack = Stack(vocabulary)
    stack.push(document)
    return list(
        map(
            Builder(vocabulary, release, isa or packaged_isa(), SpecAge.PACKAGED).entry,
            stack.instances,
        )
    )


def says_anything(overlay: Document) -> bool:
    return bool(vars(overlay).keys() - {"at", "format", "llvm"})


def _yaml_files(folder: Path) -> list[Path]:
    paths = sorted(folder.glob("[!.]*"))
    return [path for path in paths if path.suffix.lower() in (".yaml", ".yml")]


def _is_of(entry: Entry, generation: Generation, release: Release) -> bool:
    """Whether an entry's first SM is in a generation, and it compiles with no known defect."""
    with located(generation.first.at):
        sms = parse_condition(release.grid, generation.first)
    first = entry.isa_gate.lowest()
    admitted = entry.accepted & release.targets
    is_broken = any(
        defect.targets & variant.native & admitted
        for variant in entry.variants
        for defect in variant.defects
        if defect.stage.is_plain and not defect.is_still_exposed
    )
    # CUDA has no way to set an option of PTX's `.target`.
    return bool(first and first in sms and admitted) and not (is_broken or entry.target_option)


def _available(
    instances: Iterable[Instance], built: Callable[[Instance], Entry], only: Selection
) -> tuple[list[Entry], list[Builtin]]:
    """Builds the instances, and returns the entries and the builtins that have no target.

    Having no target is an error, unless the entry has `if-available` or the selection allows it.
    """
    entries: list[Entry] = []
    without_target: list[Builtin] = []
    for instance in instances:
        is_optional = instance.answer("if_available", default=False)
        try:
            entries.append(built(instance))
        except NoTarget as error:
            if not (is_optional or (error.builtin and only.may_lack_targets)):
                raise
            without_target += filter(None, [error.builtin])
    return entries, without_target


def _lacks_its_intrinsic(instance: Instance, stack: Stack) -> bool:
    """Whether an entry has `if-available`, and the release has no entry for its intrinsic."""
    pattern = instance.setting("intrinsic")
    if not (pattern and instance.answer("if_available", default=False)):
        return False
    if pattern == ABSENT or instance.answer("new_intrinsic", default=False):
        return False
    name = name_of_intrinsic(stack.vocabulary.expand(pattern, instance.axes))
    return name not in stack.names_in_release


def _strict(places: dict[Document, Place]) -> dict[Document, Place]:
    """The files of a spec folder in which a key with no effect is an error."""
    return {file: place for file, place in places.items() if not format1.may_have_idle_keys(file)}


class SpecFolder:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or packaged_spec()
        self._stock: dict[int, Model] = {}
        self._documents = [_read_spec_file(file) for file in _yaml_files(self.path)]
        if not self._documents:
            raise UserError(f"{self.path} is not a spec folder: it has no .yaml files")
        files = _yaml_files(self.path / "releases")
        self.releases = {int(file.stem): file for file in files if file.stem.isdecimal()}
        if not self.releases:
            raise UserError(f"{self.path / 'releases'} has no release, such as 22.yaml")

    @cached_property
    def digest(self) -> str:
        """A hash of all the files that determine a release's builtin table."""
        files = [*_yaml_files(self.path), *self.releases.values()]
        return sha256(repr([(file.name, file.read_bytes()) for file in files]).encode()).hexdigest()

    @property
    def shipped_overlays(self) -> dict[str, Path]:
        return {file.stem: file for file in _yaml_files(self.path / "overlays")}

    def overlay(self, file_or_name: str | Path) -> Document:
        shipped = self.shipped_overlays
        if Path(file_or_name).is_file():
            return read_document(Path(file_or_name))
        if str(file_or_name) in shipped:
            return read_document(shipped[str(file_or_name)])
        hint = suggestion(str(file_or_name), shipped)
        raise UserError(f"{file_or_name} is neither a file nor a shipped overlay{hint}")

    def nearest_release(self, llvm: int) -> int:
        return min(self.releases, key=lambda known: (abs(known - llvm), -known))

    def layers(self, release: int) -> list[Document]:
        """The spec's files, then those of the release's ancestors, then the release's own."""
        return [*self._documents, *reversed(self._chain(release).values())]

    def _library_layers(self, release: int) -> list[Document]:
        files = _yaml_files(self.path / LIBRARY)
        departures = {file.stem: file for file in _yaml_files(self.path / "releases" / LIBRARY)}
        chain = map(str, reversed(self._chain(release)))
        files += (departures[number] for number in chain if number in departures)
        return list(map(_read_spec_file, files))

    def _chain(self, release: int) -> dict[int, Document]:
        """The file of a release, then that of each release that it departs from in turn."""
        chain = {release: _read_spec_file(self.releases[release])}
        while parent := chain[release].llvm:
            release = integer(parent, 1, 999)
            if release not in self.releases or release in chain:
                raise UserError(f"{release} is not a release that this can depart from", parent.at)
            chain[release] = _read_spec_file(self.releases[release])
        return chain

    def attributes(self, overlays: Sequence[Document] = ()) -> list[Attribute]:
        return list(Vocabulary([*self._documents, *overlays]).attributes.values())

    def _dropped_since(self, overlay: Document, glob: str, release: int) -> str:
        """A hint for a glob that matches a builtin only in the overlay's own, older release."""
        if not overlay.llvm:
            return ""
        written_for = self.nearest_release(integer(overlay.llvm, 1, 999))
        if written_for >= release:
            return ""
        for builtin in self.model(written_for).builtins:
            if glob_regex(glob).fullmatch(builtin.name):
                return f"; LLVM {written_for} has it at {builtin.source}, and {release} dropped it"
        return ""

    def model(
        self,
        llvm: int | None = None,
        overlays: Sequence[Document] = (),
        only: Selection = ALL,
        *,
        is_partial: bool = False,
    ) -> Model:
        """The model of a release with overlays.

        `is_partial` says that the overlays are only some of the user's, or older versions of them.
        A setting that has no effect is then allowed, since a missing overlay may give it an effect.
        """
        wanted = self.wanted_release(llvm, overlays)
        if only is not ALL or any(map(says_anything, overlays)):
            return self.stacked(wanted, overlays, only, is_partial=is_partial)[0]
        if wanted not in self._stock:
            self._stock[wanted] = self.stacked(wanted, ())[0]
        return self._stock[wanted]

    def wanted_release(self, llvm: int | None, overlays: Sequence[Document]) -> int:
        named = [integer(overlay.llvm, 1, 999) for overlay in overlays if overlay.llvm]
        return llvm or max(named, default=self.default_release)

    @property
    def default_release(self) -> int:
        words = filter(None, (document.default_release for document in self._documents))
        named = (integer(word, 1, 999) for word in words)
        return next((number for number in named if number in self.releases), max(self.releases))

    def _instances_of(self, word: Text) -> list[Instance]:
        if (number := integer(word, 1, 999)) not in self.releases:
            raise unknown("release", word, map(str, sorted(self.releases)), word.at)
        return self.stacked(number, (), NO_ENTRIES)[1].instances

    def stacked(
        self,
        llvm: int | None,
        overlays: Sequence[Document],
        only: Selection = ALL,
        *,
        is_partial: bool = False,
    ) -> tuple[Model, Stack]:
        """The model, and the stack that says which layer gave each of its facts."""
        wanted = self.wanted_release(llvm, overlays)
        number = self.nearest_release(wanted)
        notices = []
        if number != wanted:
            notices.append(f"the spec has no LLVM {wanted}; using the nearest, {number}")
        released = self.layers(number)
        documents = [*released, *overlays]
        vocabulary = Vocabulary(documents)
        header = read_intrinsics_file(self.path)
        shared = SharedEntries.of(number, released, header, overlays)
        release = shared.release
        new_builder = partial(Builder, isa=self.isa, age=self._age)
        builder = library_builder = new_builder(vocabulary, release)

        def library() -> Stack:
            nonlocal library_builder
            layers = self._library_layers(number)
            own = Stack(Vocabulary([*released, *layers, *overlays]))
            for layer in layers:
                own.push(layer)
            for instance in own.instances:
                instance.is_from_library = True
            library_builder = new_builder(own.vocabulary, release)
            if not is_partial and self.path != packaged_spec():
                places = _strict(dict.fromkeys(layers, Place.LIBRARY))
                refuse_idle_keys(places, [*own.instances, *own.dropped], library_builder.entry)
            return own

        def built(instance: Instance, kind: Callable[[Builder, Instance], E]) -> E:
            own = library_builder if instance.is_from_library else builder
            entry = shared.entry(instance, (kind, self.isa), lambda: kind(own, instance))
            refuse_misfit_arguments(instance, entry, own.entry)
            return entry

        @cache
        def library_entries() -> Library:
            taken = {instance.name for instance in stack.instances}
            instances = only.of(
                instance for instance in stack.library.instances if instance.name not in taken
            )
            unmodelled = stack.library.unmodelled | stack.unmodelled
            for displaced in (each for each in stack.library.instances if each.name in taken):
                names = (v.intrinsic for v in built(displaced, Builder.intrinsic).variants)
                unmodelled |= dict.fromkeys(filter(None, names), _DISPLACED)
            entries = tuple(built(instance, Builder.intrinsic) for instance in instances)
            return Library(entries, unmodelled, bool(stack.library.titles))

        def is_of(instance: Instance, generation: Generation) -> bool:
            return _is_of(built(instance, Builder.entry), generation, release)

        @cache
        def finished(instance: Instance) -> Entry:
            """The final entry of an instance, once every layer has been applied."""
            kind = Builder.wrapper if instance.is_wrapper else Builder.entry
            entry = built(instance, kind)
            sound = without_known_defects(instance, entry, partial(built, kind=kind))
            stack.unmodelled |= intrinsics_given_up(entry, sound)
            return sound

        stack = Stack(vocabulary, library, is_of, self._instances_of)

        def push(layers: Sequence[Document], *, is_overlay: bool) -> None:
            for document in layers:
                try:
                    stack.push(document, is_overlay=is_overlay)
                except NoSuchBuiltin as error:
                    error.cause += self._dropped_since(document, error.glob, number)
                    raise

        def push_release() -> None:
            push(self._documents, is_overlay=False)
            if header:
                push_wrappers(stack, header, documents)
            push(released[len(self._documents) :], is_overlay=False)

        shared.push_release(stack, push_release)
        push(overlays, is_overlay=True)
        refuse_too_many_variants(stack.instances)
        every_instance = [*stack.instances, *stack.dropped]
        stack.instances = [
            instance for instance in stack.instances if not _lacks_its_intrinsic(instance, stack)
        ]
        instances = only.of(stack.instances)
        modules = [instance for instance in instances if instance.is_module]
        callees = (each for each in instances if not each.is_module)
        entries, without_target = _available(callees, finished, only)
        if not is_partial:
            refuse_idle_keys(dict.fromkeys(overlays, Place.OVERLAY), every_instance, finished)
            # Checking the spec's own keys builds many entries, which is slow. For the packaged
            # spec, a test does that check.
            if self.path != packaged_spec():
                places = dict.fromkeys(released, Place.RELEASE)
                places |= dict.fromkeys(self._documents, Place.SPEC)
                refuse_idle_keys(_strict(places), every_instance, finished)
        builtins = (entry for entry in entries if isinstance(entry, Builtin))
        return Model(
            release,
            builtins=tuple(with_one_clang_builtin_each(builtins)),
            unexposed=tuple(entry for entry in entries if isinstance(entry, Intrinsic)),
            memory_accesses=tuple(read_memory_accesses(documents, vocabulary)),
            atomic_operations=builder.atomic_operations(documents, stack.atomic_defects),
            mlir_modules=tuple(map(builder.mlir_module, modules)),
            gemms=tuple(read_gemms(documents)),
            tensor_cores=self._tensor_cores,
            family_titles=stack.titles,
            attributes=tuple(vocabulary.attributes.values()),
            removed=frozenset(stack.removed_by_overlays),
            without_target=tuple(without_target),
            notices=tuple(notices),
            library=library_entries,
            wrappers=tuple(entry for entry in entries if isinstance(entry, Wrapper)),
            provenance=provenance_of(stack),
            encodings=vocabulary.encodings,
            unstated_checks=format1.unstated_checks(self._documents),
            read_cuda_header=partial(read_cuda_header, header, documents, bool(overlays)),
            read_header_rules=partial(self._header_rules, documents),
        ), stack

    @cached_property
    def isa(self) -> Isa:
        return packaged_isa() if self.path == packaged_spec() else isa_of(self.path)

    @property
    def _age(self) -> SpecAge:
        if self.path == packaged_spec():
            return SpecAge.PACKAGED
        return SpecAge.BEFORE_THE_TABLE if self.isa is packaged_isa() else SpecAge.OWN_TABLE

    @cached_property
    def _tensor_cores(self) -> TensorCores:
        """The folder's description of the tensor cores, or the packaged one if it has none."""
        if (self.path / TENSOR_CORES).exists():
            encodings = Vocabulary(self._documents).encodings
            return read_tensor_cores(self.path / TENSOR_CORES, encodings)
        return SpecFolder()._tensor_cores

    def _header_rules(self, documents: Sequence[Document]) -> HeaderRules:
        """The folder's rules for `audit --headers`, or the packaged ones if it has none."""
        if _yaml_files(self.path / HEADERS):
            return read_header_rules(self.path, documents)
        return read_header_rules(packaged_spec(), SpecFolder()._documents)
