"""The lists of SMs and PTX versions in LLVM's NVPTX back end."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions.shapes import Cases, Misshapen, Place, Statements, add_number
from nvptxgen.fork.versions.wanted import NewVersions
from nvptxgen.model.targets import Ptx, Sm, Version

TARGET = "llvm/lib/Target/NVPTX/NVPTX.td"
SUBTARGET = "llvm/lib/Target/NVPTX/NVPTXSubtarget.cpp"
_SM = "(?P<key>[0-9]{2,4}[af]?)"


def _loop(source: Source, prefix: str) -> re.Match[str] | None:
    """The `foreach` over numbers that defines the records `SM#…` or `PTX#…`.

    The loop is recognised by its body, since LLVM 17 names the variable of both loops `version`.
    """
    pattern = rf"foreach \w+ = \[(?P<numbers>[0-9,\s]+)\]\s*in\s*(?P<brace>\{{)?\s*def {prefix} *#"
    return re.search(pattern, source.code)


def _numbers(loop: re.Match[str] | None) -> dict[int, int]:
    """Each number of a loop's list, with its offset."""
    found = re.compile("[0-9]+").finditer(loop.string, *loop.span("numbers")) if loop else ()
    return {int(each[0]): each.start() for each in found}


def _renumbered(record: re.Match[str], old: Version, new: Version) -> str:
    """A feature's record with each spelling of one version replaced by that of another."""
    spellings = {
        old.version: new.version,
        str(old.number): str(new.number),
        f"{old.number // 10}.{old.number % 10}": f"{new.number // 10}.{new.number % 10}",
        # FullSmVersion is the SM's number, and then a digit for its suffix.
        **{f"{old.number}{digit}": f"{new.number}{digit}" for digit in range(10)},
    }
    return re.sub(r"[0-9]+\.[0-9]\b|[0-9]+[af]?\b", lambda m: spellings.get(m[0], m[0]), record[0])


class SmFeatures:
    """The shape of the SM features: a loop over SM numbers, records for single SMs, or both."""

    @staticmethod
    def _records(suffix: str) -> Statements[Sm]:
        pattern = rf"\bdef SM(?P<key>[0-9]{{2,4}}{suffix})\s*:[^;]*;"
        return Statements(pattern, Sm.parse, lambda m, sm: _renumbered(m, Sm.parse(m["key"]), sm))

    @staticmethod
    def _suffixes(source: Source, loop: re.Match[str] | None) -> dict[str, int]:
        """Each suffix for which the loop defines a feature, with the first number that gets it."""
        if not (loop and loop["brace"]):
            return {"": 0} if loop else {}
        body = source.code[loop.start() : source.closing(loop.start("brace"))]
        suffixed = r"if !ge\(\w+, *([0-9]+)\) then[\s{]*def SM *# *\w+ *# *\"?([af])\b"
        return {"": 0} | {suffix: int(first) for first, suffix in re.findall(suffixed, body)}

    def listed(self, source: Source) -> dict[Sm, int]:
        loop = _loop(source, "SM")
        return self._records("[af]?").listed(source) | {
            Sm(number, suffix): offset
            for suffix, first in self._suffixes(source, loop).items()
            for number, offset in _numbers(loop).items()
            if number >= first
        }

    def add(self, source: Source, key: Sm) -> None:
        loop, records = _loop(source, "SM"), self._records(key.suffix)
        if loop and key.number >= self._suffixes(source, loop).get(key.suffix, key.number + 1):
            add_number(source, *loop.span("numbers"), key.number)
        elif records.listed(source):
            records.add(source, key)
        else:
            cause = f"has no '{key.suffix}' target to show how one is encoded"
            raise Misshapen(cause, max(self.listed(source).values()))


class PtxLoop:
    def listed(self, source: Source) -> dict[Ptx, int]:
        return {Ptx(number): at for number, at in _numbers(_loop(source, "PTX")).items()}

    def add(self, source: Source, key: Ptx) -> None:
        loop = _loop(source, "PTX")
        assert loop, "only a shape that lists something is asked to add"
        add_number(source, *loop.span("numbers"), key.number)


_PTX_RECORDS = Statements(
    r"\bdef PTX(?P<key>[0-9]{2,3})\s*:[^;]*;",
    Ptx.parse,
    lambda record, ptx: _renumbered(record, Ptx.parse(record["key"]), ptx),
)


@dataclass(frozen=True)
class _Processors:
    new: NewVersions
    pattern = rf'\bdef\s*:\s*Proc<(?P<name>"sm_{_SM}",\s*)\[[^\]]*\]>;'

    def text(self, sm: Sm, width: int = 0) -> str:
        name = f'"{sm}", '.ljust(width)
        return f"def : Proc<{name}[SM{sm.version}, {self.new.first_ptx(sm).macro}]>;"

    def beside(self, nearest: re.Match[str], sm: Sm) -> str:
        widths = {len(each["name"]) for each in nearest.re.finditer(nearest.string)}
        return self.text(sm, widths.pop() if len(widths) == 1 else 0)


def _subtarget_label(sm: Sm) -> str:
    return f"case SM{sm.suffix.upper()}({sm.number}):"


def _subtarget_sm(key: str) -> Sm:
    suffix, number = key.split("(")
    return Sm(int(number), suffix.lower())


def places(new: NewVersions) -> Iterator[Place[Any]]:
    yield Place[Sm](
        "the list of SM features",
        [TARGET],
        [SmFeatures()],
        lambda _: new.back_end_sms,
        lambda sm: f'def SM{sm.version} : FeatureSM<"{sm.version}", FULL_SM_VERSION>;',
    )
    yield Place[Ptx](
        "the list of PTX features",
        [TARGET],
        [PtxLoop(), _PTX_RECORDS],
        lambda _: new.back_end_ptxs,
        lambda ptx: f"def {ptx.macro} : FeaturePTX<{ptx.number}>;",
    )
    # From LLVM 22, the loop over the SMs defines the processors too, and a C++ switch gives each
    # SM's minimum PTX version.
    processors = _Processors(new)
    yield Place[Sm](
        "the list of processors",
        [TARGET],
        [Statements(processors.pattern, Sm.parse, processors.beside)],
        lambda _: new.back_end_sms,
        processors.text,
        only_where=r'<\s*"sm_[0-9]+",\s*(?:\w+,\s*)?\[',
    )
    first_ptx = Cases(
        "getMinPTXVersionForSM",
        r"\bcase SM(?P<key>[AF]?\([0-9]+)\):",
        _subtarget_sm,
        lambda _, sm: _subtarget_label(sm),
        "[0-9]+",
        lambda _, sm: new.first_ptx(sm).version,
    )
    yield Place[Sm](
        "the switch of first PTX versions",
        [SUBTARGET],
        [first_ptx],
        lambda _: new.back_end_sms,
        lambda sm: f"{_subtarget_label(sm)}\n  return {new.first_ptx(sm).number};",
        only_where=first_ptx.function,
    )


def declared(target: Source) -> dict[Version, int]:
    """The PTX versions and the processors that NVPTX.td declares, each with its offset."""
    processors = re.finditer(_Processors.pattern, target.code)
    sms = {Sm.parse(each["key"]): each.start() for each in processors}
    ptxs = PtxLoop().listed(target) | _PTX_RECORDS.listed(target)
    return dict([*(sms or SmFeatures().listed(target)).items(), *ptxs.items()])


def back_end_ptxs(tree: Tree) -> set[Ptx]:
    path = tree.first(TARGET)
    versions = declared(Source(path)) if path else {}
    return {version for version in versions if isinstance(version, Ptx)}
