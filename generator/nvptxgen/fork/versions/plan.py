"""Plans the edits that give a tree the model's new SMs and PTX versions, outside its table."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import chain
from pathlib import Path
from typing import Any

from nvptxgen.files import display_path
from nvptxgen.fork.source import Conflict, Source
from nvptxgen.fork.sync.edits import Edits
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions import back_end, clang
from nvptxgen.fork.versions.features import features_not_inherited
from nvptxgen.fork.versions.shapes import K, Misshapen, Place, Shape
from nvptxgen.fork.versions.wanted import NewVersions
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.targets import read_cuda_releases
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.chains import alike, in_order
from nvptxgen.model.errors import Location
from nvptxgen.model.release import Release
from nvptxgen.model.targets import CudaRelease, Ptx, Sm, Version
from nvptxgen.render import render
from nvptxgen.verdict import Excuse, Unexamined

DRIVER_TEST = "clang/test/Driver/cuda-added-targets.cu"


def new_versions(
    release: Release, stock: Release, added_to_table: Collection[Version]
) -> NewVersions:
    """The versions that `release` has and `stock` lacks.

    If the user's spec folder lists no CUDA releases, those of the packaged spec are used.
    """
    cuda_releases = dict(release.cuda_releases)
    if not stock.cuda_releases:
        packaged = SpecFolder()
        documents = packaged.layers(packaged.default_release)
        cuda_releases = read_cuda_releases(documents) | cuda_releases
    return NewVersions.of(release, stock, added_to_table, cuda_releases)


def driver_test(new: NewVersions) -> str:
    """A lit test of what the driver does with the new versions, or "" if clang gains none."""
    new = replace(new, in_clang=new.beyond_release)
    if not new.in_clang:
        return ""
    releases = {}
    for cuda in filter(None, map(new.first_release, new.in_clang)):
        # Test with the oldest new SM that this CUDA release introduced, or else with the newest SM
        # that it supports.
        usable = [sm for sm in new.release.listed.sms or () if _has(new, cuda, sm)]
        if usable:
            own = (sm for sm in usable if sm in new.sms and new.first_release(sm) == cuda)
            releases[cuda] = (next(own, max(usable)), new.ptx_for(cuda))
    return render(DRIVER_TEST, sms=new.sms, releases=sorted(releases.items()))


def _has(new: NewVersions, cuda: CudaRelease, sm: Sm) -> bool:
    first, last = new.first_release(sm), new.last_release(sm)
    return bool(first and first <= cuda <= (last or cuda))


@dataclass
class VersionPlan:
    tree: Tree
    new: NewVersions
    added_to_table: Collection[Version]
    """The versions that this run adds to the table's chain."""
    _sources: dict[Path, Source] = field(default_factory=dict, init=False)
    _added: dict[Path, set[Any]] = field(default_factory=dict, init=False)
    _absent: dict[str, list[str]] = field(default_factory=dict, init=False)
    """The lines to add by hand to each file that the checkout lacks."""
    _misshapen: list[Conflict] = field(default_factory=list, init=False)

    def edits(self, table_chain: Collection[Version], builtins: Sequence[Builtin] = ()) -> Edits:
        """Plans the edits. Raises a `Conflict` with the lines to add if a list cannot be edited."""
        edits = Edits(self.sources())
        for source in edits.sources:
            added = sorted(self._added.get(source.path, ()), key=lambda k: (type(k).__name__, k))
            words = ", ".join(map(_named, added))
            where = display_path(source.path)
            edits.changes.append(f"add {words} to {where}" if added else f"change {where}")
        # Add no test if no list needs an edit. A fork that added the versions by hand has its own.
        test = self.tree.path(DRIVER_TEST)
        if edits.sources or test.exists():
            edits.sources.append(Source.generated(test, driver_test(self.new)))
        edits.notes += [*self._unreleased(), *self._other_uses(), *self._drift(table_chain)]
        added_now = set(self.added_to_table).union(*self._added.values())
        for sm in filter(added_now.__contains__, self.new.sms):
            edits.notes += features_not_inherited(self.tree, self.new, sm, builtins)
        for name, lines in self._absent.items():
            cause = "this tree lacks the file; see that it has these lines:\n" + "\n".join(lines)
            edits.unexamined.append(Unexamined(name, cause, Excuse.PART_ABSENT))
        return edits

    def sources(self) -> list[Source]:
        """The edited files. They have no markers, so they can go into a patch as they are."""
        if not self.new.in_back_end:
            return []
        self._refuse_sm_without_ptx()
        for place in chain(back_end.places(self.new), clang.places(self.new, self.tree)):
            self._fill(place)
        if self._misshapen:
            first, *others = self._misshapen
            raise Conflict("\n".join([first.cause, *map(str, others)]), first.at)
        # Update the driver's PTX versions only in a run that adds something. Otherwise every run
        # would undo a choice that the fork has since changed by hand.
        driver = self._source(clang.DRIVER)
        if driver and (driver.is_changed or self.added_to_table):
            clang.PtxChoices(self.new).update(driver)
        return [source for source in self._sources.values() if source.is_changed]

    def _source(self, name: str) -> Source | None:
        if (path := self.tree.first(name)) and path not in self._sources:
            self._sources[path] = Source(path)
        return self._sources[path] if path else None

    def _refuse_sm_without_ptx(self) -> None:
        for sm in self.new.sms_without_ptx:
            ptx = self.new.first_ptx(sm)
            raise Conflict(
                f"{sm} needs PTX {ptx.dotted}, which neither LLVM {self.new.release.number} nor "
                f"an overlay has; add 'ptx: {ptx.dotted}' beside it under 'targets'",
                Location(display_path(self.tree.table), 1),
            )

    def _fill(self, place: Place[K]) -> None:
        sources = list(filter(None, map(self._source, place.paths)))
        if found := _find(place, sources):
            source, shape = found
            for key in place.wanted(shape.listed(source)):
                self._add(place, source, shape, key)
            return
        sources_with_list = [each for each in sources if re.search(place.only_where, each.code)]
        lacking = [k for k in place.wanted(()) if not any(_names(s, k) for s in sources_with_list)]
        if not lacking or (place.only_where and not sources_with_list):
            return
        lines = "\n".join(map(place.by_hand, lacking))
        if sources_with_list:
            self._refuse(place, sources_with_list[0], 0, "is not in a shape that sync knows", lines)
        else:
            self._absent.setdefault(place.paths[0], []).append(lines)

    def _add(self, place: Place[K], source: Source, shape: Shape[K], key: K) -> None:
        if key in shape.listed(source):
            return
        try:
            shape.add(source, key)
            if key not in shape.listed(source):
                raise Misshapen(f"did not take {_named(key)}", max(shape.listed(source).values()))
        except Misshapen as error:
            self._refuse(place, source, error.offset, str(error), place.by_hand(key))
        self._added.setdefault(source.path, set()).add(key)

    def _refuse(self, place: Place[K], source: Source, offset: int, why: str, lines: str) -> None:
        cause = f"{place.what} {why}; add these lines to it by hand:\n{lines}"
        self._misshapen.append(Conflict(cause, _location_before_edits(source, offset)))

    def _unreleased(self) -> Iterator[str]:
        for version in in_order(self.new.in_clang):
            if self._added and not self.new.first_release(version):
                yield (
                    f"no CUDA release is known to have {version}, so the driver expects it of any "
                    f"release after {max(self.new.cuda_releases)}; once one has it, name that "
                    "release with 'cuda' under 'targets'"
                )

    def _other_uses(self) -> Iterator[str]:
        """Points out a file that names a new SM less often than that SM's predecessor."""
        for path, keys in self._added.items():
            source = self._sources[path]
            for sm in sorted(key for key in keys if isinstance(key, Sm)):
                previous = self.new.predecessor(sm)
                uses = {s: len(re.findall(rf"::{s.macro}\b", source.bare)) for s in (previous, sm)}
                if uses[previous] > uses[sm]:
                    yield (
                        f"{display_path(path)}: names {previous.macro} in code that sync does not "
                        f"know; see whether {sm.macro} belongs there too"
                    )

    def _drift(self, table_chain: Collection[Version]) -> Iterator[str]:
        """Names the versions that the back end or the driver has, and the table's gates lack."""
        found: list[tuple[Source, dict[Any, int]]] = []
        if target := self._source(back_end.TARGET):
            found.append((target, back_end.declared(target)))
        if driver := self._source(clang.DRIVER):
            found.append((driver, clang.PtxChoices(self.new).picked(driver)))
        for source, listed in found:
            lacking = in_order(listed.keys() - {*table_chain})
            lacking = [v for v in lacking if any(c < v for c in alike(v, table_chain))]
            if lacking:
                at = source.location(min(listed[version] for version in lacking))
                words = ", ".join(map(str, lacking))
                yield f"{at.file}:{at.line}: has {words}, which the gates lack"


def _find(place: Place[K], sources: list[Source]) -> tuple[Source, Shape[K]] | None:
    pairs = ((source, shape) for source in sources for shape in place.shapes)
    return next(((source, shape) for source, shape in pairs if shape.listed(source)), None)


def _named(key: Version | CudaRelease) -> str:
    return f"CUDA {key}" if isinstance(key, CudaRelease) else str(key)


def _names(source: Source, key: Sm | Ptx | CudaRelease) -> bool:
    """Whether the file on disk mentions a version in any form, as it would after a hand edit."""
    if isinstance(key, CudaRelease):
        pattern = rf"(?<![0-9]){key.major}(?:\.|, *)?{key.minor}\b"
    else:
        pattern = rf"(?<![0-9.]){key.version}\b"
        if isinstance(key, Sm):
            pattern = rf"(?i)sm\w?[_(\"]*{key.version}\b|[\[,]\s*{key.version}\s*[,\]]"
    return bool(re.search(pattern, Source(source.path, source.original).code))


def _location_before_edits(source: Source, offset: int) -> Location:
    """Maps an offset of the edited text to a line of the file on disk, for an error message."""
    at = source.location(offset)
    lines = SequenceMatcher(None, (source.original or "").split("\n"), source.text.split("\n"))
    blocks = [block for block in lines.get_matching_blocks()[:-1] if block.b < at.line]
    return Location(
        at.file, blocks[-1].a + min(at.line - blocks[-1].b, blocks[-1].size) if blocks else 1
    )
