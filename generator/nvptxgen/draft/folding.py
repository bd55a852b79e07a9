"""Folds entries whose names differ in a few words into one entry with axes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nvptxgen.draft.entries import Candidate
from nvptxgen.model.globs import products

Settings = tuple[tuple[str, str], ...]

_PER_ROW = ("needs", "ptx")
_AXIS_NAMES = {
    "type": r"(v[0-9]+)?(b?f|tf|[isub])[0-9]+(x2)?|u?e[0-9]m[0-9](x[24])?",
    "from": r"(b?f|tf|[sub])[0-9]+(x2)?|u?e[0-9]m[0-9](x[24])?",
    "rounding": r"r[nzmps][ai]?",
    "order": r"weak|relaxed|acquire|release|acq_rel|sc",
    "vector": r"v[0-9]",
    "dims": r"[0-9]d",
    "scope": r"cta|cluster|gpu|sys",
    "space": r"global|shared(::\w+)?|local",
    "times": r"x[0-9]+",
    "group": r"(cg|cta_group::)[0-9]",
}


class Folded(NamedTuple):
    settings: dict[str, str]
    rows: list[dict[str, str]]


def fold(entries: Sequence[Candidate]) -> Iterator[Folded]:
    groups: dict[tuple[object, ...], list[Candidate]] = {}
    for entry in entries:
        words = entry.intrinsic.name.split(".")
        shared = tuple(item for item in entry.settings.items() if item[0] not in _PER_ROW)
        topic = words[2] if len(words) > 3 else ""  # The word after "llvm.nvvm".
        groups.setdefault((shared, len(words), topic), []).append(entry)
    return map(_folded, groups.values())


def axis_name(values: Sequence[str], taken: Sequence[str]) -> str:
    fitting = (
        name for name, glob in _AXIS_NAMES.items() if all(re.fullmatch(glob, v) for v in values)
    )
    names = [
        *fitting,
        "op",
        "mode",
        "form",
        *(f"part{number}" for number in range(4, len(taken) + 5)),
    ]
    return next(name for name in names if name not in taken)


def _quoted(pattern: str) -> str:
    return pattern if pattern[0] == '"' or "{" not in pattern else f'"{pattern}"'


def _with_axis(pattern: str, word: str, axis: str) -> str:
    """Replace the first whole `word` outside any placeholder with a placeholder for `axis`."""
    return re.sub(rf"(?<![^\W_]){word}(?![^\W_])(?![^{{]*}})", f"{{{axis}}}", pattern, count=1)


def _folded(entries: Sequence[Candidate]) -> Folded:
    names = [entry.intrinsic.name.split(".") for entry in entries]
    axes: dict[int, str] = {}
    for place, values in enumerate(zip(*names, strict=True)):
        if len(set(values)) > 1:
            axes[place] = axis_name(values, list(axes.values()))
    by_settings: dict[Settings, list[tuple[str, ...]]] = {}
    for entry, words in zip(entries, names, strict=True):
        own = {key: value for key, value in entry.settings.items() if key in _PER_ROW}
        if "ptx" in own:
            for place, axis in axes.items():
                own["ptx"] = _with_axis(own["ptx"], words[place], axis)
        settings = tuple((key, _quoted(value)) for key, value in own.items())
        by_settings.setdefault(settings, []).append(tuple(words[place] for place in axes))
    common = set.intersection(*map(set, by_settings))
    pattern = ".".join(f"{{{axes[i]}}}" if i in axes else word for i, word in enumerate(names[0]))
    head = {"intrinsic": pattern} | {
        k: v for k, v in entries[0].settings.items() if k not in _PER_ROW
    }
    rows = [
        {
            axis: values[0] if len(values) == 1 else f"[{', '.join(values)}]"
            for axis, values in zip(axes.values(), row, strict=True)
        }
        | {key: value for key, value in settings if (key, value) not in common}
        for settings, members in by_settings.items()
        for row in products(members)
    ]
    return Folded(head | dict(sorted(common, reverse=True)), rows if axes else [])
