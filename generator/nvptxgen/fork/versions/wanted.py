"""The SMs, PTX versions and CUDA releases that a model has and its stock release lacks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from nvptxgen.model.chains import in_order
from nvptxgen.model.gate import Pairs
from nvptxgen.model.release import Release
from nvptxgen.model.targets import CudaRelease, Ptx, Sm, Version


def _versions(pairs: Pairs) -> set[Version]:
    return {*pairs.sms, *pairs.ptxs}


@dataclass(frozen=True)
class NewVersions:
    release: Release
    """The release with the overlays."""
    in_clang: Sequence[Version]
    in_back_end: Sequence[Version]
    """The versions of `in_clang`, and any that an overlay gives to the back end alone."""
    beyond_release: Sequence[Version]
    """The versions of `in_clang` that the stock release lacks, and so has no tests of.

    The rest of `in_clang` are versions that the release has and the fork's table lacks.
    """
    cuda_releases: Mapping[CudaRelease, Ptx]
    """Every CUDA release that is known, with the newest PTX version that it assembles."""

    @staticmethod
    def of(
        release: Release,
        stock: Release,
        added_to_table: Collection[Version],
        cuda_releases: Mapping[CudaRelease, Ptx],
    ) -> "NewVersions":
        # A version that the stock release knows, and only omits from its gates, is already in
        # clang's other files.
        beyond = _versions(release.known) - _versions(stock.known)
        clang = beyond | (set(added_to_table) - stock.unlisted)
        back_end = _versions(release.known_to_back_end) - _versions(stock.known_to_back_end)
        return NewVersions(
            release, in_order(clang), in_order(clang | back_end), in_order(beyond), cuda_releases
        )

    @property
    def sms(self) -> list[Sm]:
        return sorted(each for each in self.in_clang if isinstance(each, Sm))

    @property
    def ptxs(self) -> list[Ptx]:
        return sorted(each for each in self.in_clang if isinstance(each, Ptx))

    @property
    def back_end_sms(self) -> list[Sm]:
        return sorted(each for each in self.in_back_end if isinstance(each, Sm))

    @property
    def back_end_ptxs(self) -> list[Ptx]:
        return sorted(each for each in self.in_back_end if isinstance(each, Ptx))

    def first_ptx(self, sm: Sm) -> Ptx:
        """The oldest PTX version that has `sm`, preferring those that the back end will know."""
        first = self.release.grid.first_ptx[sm]
        known = self.release.known_to_back_end.ptxs
        return min((ptx for ptx in known if ptx >= first), default=first)

    @property
    def sms_without_ptx(self) -> list[Sm]:
        """The new SMs that need a newer PTX version than any that the back end will know."""
        known = self.release.known_to_back_end.ptxs
        return [sm for sm in self.back_end_sms if self.first_ptx(sm) not in known]

    def first_release(self, version: Version) -> CudaRelease | None:
        """The first CUDA release that has a version, or None if no known release has it."""
        ptx = self.release.grid.first_ptx[version] if isinstance(version, Sm) else version
        return min((r for r, newest in self.cuda_releases.items() if newest >= ptx), default=None)

    def last_release(self, sm: Sm) -> CudaRelease | None:
        """The last CUDA release that has an SM which was later renamed."""
        new_name = self.release.grid.renamed.get(sm)
        renaming = new_name and self.first_release(new_name)
        return max((r for r in self.cuda_releases if renaming and r < renaming), default=None)

    def predecessor(self, sm: Sm) -> Sm:
        """The SM that was renamed to this one, or else the newest older one with its suffix."""
        old_names = (old for old, name in self.release.grid.renamed.items() if name == sm)
        older = (s for s in self.release.known.sms if s.suffix == sm.suffix and s < sm)
        return next(old_names, max((s for s in older if not self.last_release(s)), default=sm))

    def ptx_for(self, cuda: CudaRelease | None) -> Ptx:
        """The PTX version that the driver should pick for a release. None is any later release.

        A version that the table's gates omit is never picked, since clang would then refuse every
        gated builtin.
        """
        listed = self.release.listed.ptxs or self.release.known.ptxs
        usable = (ptx for ptx in listed if cuda is None or ptx <= self.cuda_releases[cuda])
        return max(usable, default=min(listed))

    @property
    def needed_releases(self) -> list[CudaRelease]:
        """The CUDA releases that introduced the new versions.

        A version that no known release has counts as needing the newest release.
        """
        newest = max(self.cuda_releases)
        return sorted({self.first_release(version) or newest for version in self.in_clang})

    def releases_to_add(self, listed: Collection[CudaRelease]) -> list[CudaRelease]:
        """The needed CUDA releases that a list lacks, and the unlisted releases that lead to them.

        The driver treats an unlisted release as the next one that is listed. If 13.0 were added
        without 12.9, the driver would give CUDA 12.9 a PTX version that its ptxas refuses.
        """
        if not listed:  # The list could not be read. Assume that it ends where the stock gates do.
            older = [ptx for ptx in self.release.listed.ptxs or () if ptx not in self.in_clang]
            listed = list(filter(None, map(self.first_release, older)))
        lacking: set[CudaRelease] = set()
        for needed in self.needed_releases:
            if last := max((each for each in listed if each <= needed), default=None):
                lacking.update(each for each in self.cuda_releases if last < each <= needed)
        return sorted(lacking)
