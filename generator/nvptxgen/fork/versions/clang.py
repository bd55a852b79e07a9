"""The lists of SMs, PTX versions and CUDA releases in clang."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions.shapes import Cases, Place, Shape, Statements
from nvptxgen.fork.versions.wanted import NewVersions
from nvptxgen.model.targets import CudaRelease, Ptx, Sm

TARGET_INFO = "clang/lib/Basic/Targets/NVPTX.cpp"
CUDA_HEADER = "clang/include/clang/Basic/Cuda.h"
CUDA_SOURCE = "clang/lib/Basic/Cuda.cpp"
DRIVER = "clang/lib/Driver/ToolChains/Cuda.cpp"
_ARCH_HEADERS = ("clang/include/clang/Basic/OffloadArch.h", CUDA_HEADER)
_ARCH_SOURCES = ("clang/lib/Basic/OffloadArch.cpp", CUDA_SOURCE)
# After LLVM 23, one row of this file replaces the entries in all of clang's lists of SMs.
_TARGET_PARSER = "llvm/include/llvm/TargetParser/NVPTXTargetParser.def"
_OPENMP = (
    "clang/lib/CodeGen/CGOpenMPRuntimeGPU.cpp",
    "clang/lib/CodeGen/CGOpenMPRuntimeNVPTX.cpp",
)
# One enumerator ends in an underscore, to avoid a macro of AIX's.
_ENUMERATOR = "SM_(?P<key>[0-9]{2,4}[af]?)_?"
_LABEL = rf"\bcase (?P<enum>\w+)::{_ENUMERATOR}:"
_RELEASE = "CUDA_(?P<key>[0-9]{2,3})"


def _label(nearest: re.Match[str] | None, sm: Sm) -> str:
    return f"case {nearest['enum'] if nearest else 'OffloadArch'}::{sm.macro}:"


def _release(digits: str) -> CudaRelease:
    """Parses a CUDA release from digits such as the `130` of `CUDA_130`, or `13, 0`."""
    return CudaRelease(*divmod(int(re.sub(r"\D", "", digits)), 10))


def _qualified(cuda: CudaRelease | None) -> str:
    return f"CudaVersion::{cuda.enumerator if cuda else 'NEW'}"


def _margin(match: re.Match[str]) -> str:
    line = match.string[match.string.rfind("\n", 0, match.start()) + 1 : match.start()]
    return line[: len(line) - len(line.lstrip())]


def _two_lines(head: str, body: str, nearest: re.Match[str] | None = None) -> str:
    return f"{head}\n{_margin(nearest) if nearest else ''}  {body}"


def _sm_places(new: NewVersions) -> Iterator[Place[Sm]]:
    def wanted(_: Collection[Sm]) -> Sequence[Sm]:
        return new.sms

    yield Place(
        "the enum of GPU architectures",
        _ARCH_HEADERS,
        [Statements(rf"(?<![\w:]){_ENUMERATOR},", Sm.parse, lambda _, sm: f"{sm.macro},")],
        wanted,
        lambda sm: f"{sm.macro},",
    )
    name = r"\bSM\((?P<key>[0-9]{2,4}[af]?)\),"
    yield Place(
        "the table of architectures' names",
        _ARCH_SOURCES,
        [Statements(name, Sm.parse, lambda _, sm: f"SM({sm.version}),")],
        wanted,
        lambda sm: f"SM({sm.version}),",
    )

    def arch_code(other: str, sm: Sm) -> str:
        return re.sub("[0-9]+", f"{sm.number}0", other)

    yield Place(
        "the switch that gives __CUDA_ARCH__",
        (TARGET_INFO, CUDA_SOURCE),
        [Cases("", _LABEL, Sm.parse, _label, '"?[0-9]+0"?', arch_code)],
        wanted,
        lambda sm: _two_lines(_label(None, sm), f'return "{sm.number}0";'),
    )
    yield _feature_macros(new)
    yield _predicate("IsNVIDIAAcceleratedOffloadArch", [sm for sm in new.sms if sm.suffix == "a"])
    yield _predicate("IsNVIDIAFamilySpecificOffloadArch", [sm for sm in new.sms if sm.suffix])

    def first_release(_: str, sm: Sm) -> str:
        return _qualified(new.first_release(sm))

    yield Place(
        "the switch of first CUDA releases",
        [CUDA_SOURCE],
        [Cases(r"MinVersionFor\w+", _LABEL, Sm.parse, _label, r"CudaVersion::\w+", first_release)],
        wanted,
        lambda sm: _two_lines(_label(None, sm), f"return {first_release('', sm)};"),
    )
    yield _last_releases(new)
    yield Place(
        "OpenMP's switch on the architecture",
        _OPENMP,
        [Statements(_LABEL, Sm.parse, _label)],
        wanted,
        lambda sm: _label(None, sm),
        only_where=r"::SM_[0-9]",
    )


def _feature_macros(new: NewVersions) -> Place[Sm]:
    """The list of macros such as `__CUDA_ARCH_FEAT_SM90_ALL`, which only `a` targets define."""
    macro = r'Builder\.defineMacro\(\s*"__CUDA_ARCH_FEAT_SM'

    def conditional(nearest: re.Match[str] | None, sm: Sm) -> str:
        test = f"if (GPU == {nearest['enum'] if nearest else 'OffloadArch'}::{sm.macro})"
        definition = f'Builder.defineMacro("__CUDA_ARCH_FEAT_SM{sm.number}_ALL", "1");'
        return _two_lines(test, definition, nearest)

    labels = rf'{_LABEL}(?=(?:\s*case [\w:]+:)*\s*{macro}" *\+)'
    conditionals = rf"\bif \(GPU == (?P<enum>\w+)::{_ENUMERATOR}\)\s*{macro}[^;]*;"
    return Place(
        "the definitions of __CUDA_ARCH_FEAT_SM…_ALL",
        [TARGET_INFO],
        [Statements(labels, Sm.parse, _label), Statements(conditionals, Sm.parse, conditional)],
        lambda _: [sm for sm in new.sms if sm.suffix == "a"],
        lambda sm: conditional(None, sm),
        # From LLVM 23, a predicate in another file says which targets define the macro.
        only_where=r'\A(?![\s\S]*\bIsNVIDIAAccelerated)[\s\S]*"__CUDA_ARCH__"',
    )


def _predicate(function: str, sms: Sequence[Sm]) -> Place[Sm]:
    """The switch in one of LLVM 23's functions that recognise the `a` or the `f` targets."""
    cases = Cases(function, _LABEL, Sm.parse, _label, "true", lambda true, _: true)

    def wanted(listed: Collection[Sm]) -> Sequence[Sm]:
        # Add only SMs with a suffix that the switch already has, since the predicate for
        # family-specific targets may leave the `a` targets to the other predicate.
        return [sm for sm in sms if not listed or any(sm.suffix == each.suffix for each in listed)]

    return Place(
        f"the switch of {function}",
        [CUDA_SOURCE],
        [cases],
        wanted,
        lambda sm: _two_lines(_label(None, sm), "return true;"),
        only_where=rf"\b{function}\([^()]*\)\s*\{{[^}}]*::SM_",
    )


def _last_releases(new: NewVersions) -> Place[Sm]:
    """The switch that gives the last CUDA release of an SM.

    Once clang knows both names of a renamed SM, the old name must end with the last release before
    the renaming.
    """
    known = new.release.known.sms
    renamed = [
        sm
        for sm, new_name in new.release.grid.renamed.items()
        if sm in known and new_name in known and {sm, new_name} & {*new.sms}
    ]

    def last_release(_: str, sm: Sm) -> str:
        return _qualified(new.last_release(sm))

    function = r"MaxVersionFor\w+"
    return Place(
        "the switch of last CUDA releases",
        [CUDA_SOURCE],
        [Cases(function, _LABEL, Sm.parse, _label, r"CudaVersion::\w+", last_release)],
        lambda _: sorted(renamed),
        lambda sm: _two_lines(_label(None, sm), f"return {last_release('', sm)};"),
        only_where=function,
    )


class _ReleaseEnum:
    """The enum of CUDA releases, with its alias for the newest, past which the driver warns."""

    _members = Statements(
        rf"(?<=[,{{])\s*(?P<member>{_RELEASE},)",
        _release,
        lambda _, cuda: f"{cuda.enumerator},",
    )
    _alias = rf"\b(?:PARTIALLY_SUPPORTED|LATEST)\s*=\s*{_RELEASE}"

    def listed(self, source: Source) -> dict[CudaRelease, int]:
        return self._members.listed(source)

    def add(self, source: Source, key: CudaRelease) -> None:
        self._members.add(source, key)
        alias = re.search(self._alias, source.code)
        if alias and _release(alias["key"]) < key:
            source.replace(*alias.span("key"), key.digits)


class _Thresholds:
    """The driver's comparisons of cuda.h's `CUDA_VERSION` with the upper bound of each release."""

    @staticmethod
    def text(nearest: re.Match[str] | None, cuda: CudaRelease) -> str:
        variable = nearest["variable"] if nearest else "raw_version"
        test = f"if ({variable} < {cuda.next_minor.macro_value})"
        return _two_lines(test, f"return {_qualified(cuda)};", nearest)

    _members = Statements(
        rf"\bif \((?P<variable>\w+) < (?P<bound>[0-9]+)\)\s*return CudaVersion::{_RELEASE};",
        _release,
        text,
    )

    def listed(self, source: Source) -> dict[CudaRelease, int]:
        return self._members.listed(source)

    def add(self, source: Source, key: CudaRelease) -> None:
        self._members.add(source, key)
        for cuda, test in reversed(self._members.members(source).items()):
            if cuda < key and int(test["bound"]) > key.macro_value:
                source.replace(*test.span("bound"), str(key.macro_value))


@dataclass(frozen=True)
class PtxChoices:
    """The driver's switch, which picks a PTX version for each CUDA release."""

    new: NewVersions

    def row(self, _: re.Match[str] | None, cuda: CudaRelease) -> str:
        return f"CASE_CUDA_VERSION({cuda.digits}, {self.new.ptx_for(cuda).number});"

    def _case(self, nearest: re.Match[str], cuda: CudaRelease) -> str:
        body = f'PtxFeature = "+{self.new.ptx_for(cuda)}";\n{_margin(nearest)}  break;'
        return _two_lines(f"case {_qualified(cuda)}:", body, nearest)

    @property
    def shapes(self) -> list[Statements[CudaRelease]]:
        row = r"\bCASE_CUDA_VERSION\((?P<key>[0-9]{2,3}), *(?P<ptx>[0-9]+)\);"
        case = rf'\bcase CudaVersion::{_RELEASE}:\s*PtxFeature = "\+ptx(?P<ptx>[0-9]+)";\s*break;'
        return [
            Statements(row, _release, self.row, is_falling=True),
            Statements(case, _release, self._case, is_falling=True),
        ]

    def _choices(self, source: Source) -> list[tuple[CudaRelease | None, re.Match[str]]]:
        """Each CUDA release with its case. The key None has the case for all later releases."""
        later = r'\bcase (?:\w+::)*CudaVersion::NEW:\s*PtxFeature = "\+ptx(?P<ptx>[0-9]+)"'
        return [
            *(member for shape in self.shapes for member in shape.members(source).items()),
            *((None, match) for match in re.finditer(later, source.code)),
        ]

    def picked(self, source: Source) -> dict[Ptx, int]:
        return {Ptx(int(choice["ptx"])): choice.start() for _, choice in self._choices(source)}

    def update(self, source: Source) -> None:
        """Raises each existing case's PTX version to a new one, if its CUDA release allows it."""
        for cuda, choice in sorted(self._choices(source), key=lambda each: -each[1].start()):
            if cuda is None or cuda in self.new.cuda_releases:
                ptx = self.new.ptx_for(cuda)
                if ptx in self.new.ptxs and ptx > Ptx(int(choice["ptx"])):
                    source.replace(*choice.span("ptx"), ptx.version)


def _release_places(new: NewVersions) -> Iterator[Place[CudaRelease]]:
    def place(
        what: str,
        path: str,
        shape: Shape[CudaRelease] | str,
        text: Callable[[re.Match[str] | None, CudaRelease], str],
        only_where: str = "",
    ) -> Place[CudaRelease]:
        shapes = [Statements(shape, _release, text) if isinstance(shape, str) else shape]
        return Place(what, [path], shapes, new.releases_to_add, lambda r: text(None, r), only_where)

    yield place(
        "the enum of CUDA releases", CUDA_HEADER, _ReleaseEnum(), lambda _, r: f"{r.enumerator},"
    )
    yield place(
        "the table of CUDA releases",
        CUDA_SOURCE,
        r"\bCUDA_ENTRY\((?P<key>[0-9]+, *[0-9])\),",
        lambda _, cuda: f"CUDA_ENTRY({cuda.major}, {cuda.minor}),",
        only_where=r'\A(?![\s\S]*\.Case\("[0-9.]+", CudaVersion::)',
    )
    # Before LLVM 14, three switches do the work of that table.
    for what, pattern, text in (
        (
            "the switch of CUDA releases' names",
            rf'\bcase CudaVersion::{_RELEASE}:\s*return "[0-9.]+";',
            lambda m, cuda: _two_lines(f"case {_qualified(cuda)}:", f'return "{cuda}";', m),
        ),
        (
            "the parser of CUDA releases' names",
            rf'\.Case\("[0-9.]+", CudaVersion::{_RELEASE}\)',
            lambda _, cuda: f'.Case("{cuda}", {_qualified(cuda)})',
        ),
        (
            "the switch of CUDA releases' numbers",
            rf"\bcase [0-9]+:\s*return CudaVersion::{_RELEASE};",
            lambda m, cuda: _two_lines(f"case {cuda.digits}:", f"return {_qualified(cuda)};", m),
        ),
    ):
        yield place(what, CUDA_SOURCE, pattern, text, only_where=pattern)
    yield place(
        "the driver's detection of CUDA releases",
        DRIVER,
        _Thresholds(),
        _Thresholds.text,
        only_where=r"\bgetCudaVersion\s*\(",
    )
    choices = PtxChoices(new)
    yield Place(
        "the driver's choice of a PTX version",
        [DRIVER],
        choices.shapes,
        new.releases_to_add,
        lambda cuda: choices.row(None, cuda),
    )


def _gpu_row(sm: Sm) -> str:
    facts = f'"{sm}", {sm.macro}, "compute_{sm.version}", {sm.number}0'
    return f"NVPTX_GPU({facts}, MIN_VER, MAX_VER, SUFFIX)"


def places(new: NewVersions, tree: Tree) -> Iterator[Place[Any]]:
    def ptx_case(ptx: Ptx) -> str:
        return f'.Case("+{ptx}", {ptx.number})'

    # From LLVM 14, clang parses the number in a PTX feature, and needs no list.
    pattern = r'\.Case\("\+ptx(?P<key>[0-9]{2,3})", *[0-9]+\)'
    yield Place[Ptx](
        "the parser of PTX features",
        [TARGET_INFO],
        [Statements(pattern, Ptx.parse, lambda _, ptx: ptx_case(ptx), is_falling=True)],
        lambda _: new.ptxs,
        ptx_case,
        only_where=r'"\+ptx[0-9]',
    )
    if tree.first(_TARGET_PARSER):
        yield Place[Sm]("the table of GPUs", [_TARGET_PARSER], [], lambda _: new.sms, _gpu_row)
    else:
        yield from _sm_places(new)
    yield from _release_places(new)
