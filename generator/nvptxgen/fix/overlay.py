"""Remedies as the text of an overlay."""

from collections.abc import Sequence
from typing import Any

import yaml

from nvptxgen.emit.render import render
from nvptxgen.fix.remedies import Remedy, plain
from nvptxgen.model.globs import fold_names


class _Dumper(yaml.SafeDumper):
    """Every scalar of a spec is a word, so `yes` and `70` need no quotes."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012


_Dumper.add_multi_representer(str, lambda dumper, text: dumper.represent_str(str(text)))


def flow(value: object) -> str:
    """On one line. A list of one word is that word."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        value = value[0]
    text = yaml.dump([value], Dumper=_Dumper, default_flow_style=True, sort_keys=False, width=10**6)
    return text.strip()[1:-1]


def scalar(text: str) -> str:
    return yaml.dump([text], Dumper=_Dumper, width=10**6).strip().removeprefix("- ")


def patterns(names: Sequence[str]) -> list[str]:
    return fold_names(names, "(|)")


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def risk_words(remedy: Remedy) -> str:
    return "; ".join(f"it {risk}" for risk in remedy.risks)


def overlay_text(release: int, remedies: Sequence[Remedy]) -> str:
    return render(
        "fixes.yaml",
        release=release,
        remedies=remedies,
        flow=flow,
        scalar=scalar,
        patterns=patterns,
        plain=plain,
        risk_words=risk_words,
        sentence=sentence,
    )
