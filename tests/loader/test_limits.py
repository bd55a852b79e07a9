"""Input past a limit is refused in little time and memory, which the kernel enforces here."""

import resource
from pathlib import Path

import pytest

from support import COMMAND, execute, nvptxgen, overlay, snapshot

TEN = "[a, b, c, d, e, f, g, h, i, j]"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


def product(axes, name="__x"):
    row = ", ".join(f"v{n}: {TEN}" for n in range(axes))
    return (
        f'{{builtin: "{name}{"".join(f"{{v{n}}}" for n in range(axes))}", variants: [{{{row}}}]}}'
    )


EXCESSES = {
    "aliases": (BOMB, "anchors, aliases and tags are not allowed"),
    "code": ("title: !!python/object/apply:os.mkdir [made]", "tags are not allowed"),
    "size": ("#" * 2_000_001, "limit of 2000000 bytes"),
    "values": (f"remove: [{'a,' * 200_001}]", "limit of 200000 values"),
    "nesting": (f"remove: {'[' * 17}{']' * 17}", "limit of 16 levels"),
    "deep nesting": (f"remove: {'[' * 100_000}", "nesting"),
    "product": (f"builtins: [{product(12)}]", "limit of 20000 builtins"),
    "total": (
        f"builtins: [{', '.join(product(4, f'__x{n}') for n in range(9))}]",
        "limit of 50000 builtins",
    ),
    "variants": (
        f"builtins: [{{builtin: __x, immediates: {{a: {TEN}, b: {TEN}, c: {TEN}}}}}]",
        "limit of 256 variants",
    ),
    "variants in all": (
        f"defaults: {{immediates: {{a: {TEN}, b: {TEN}}}}}\nbuiltins: [{product(4)}]",
        "limit of 100000 variants",
    ),
    "matches": (
        f"builtins: [{product(4)}]\nrules: [{'{needs: sm_70},' * 10_000}]",
        "limit of 500000 matches",
    ),
    "arguments": (f"builtins: [{{builtin: __x, args: [{'s32,' * 65}]}}]", "limit of 64 arguments"),
    "alternatives": (f"remove: {'(a|b)' * 60}", "over 1000 alternatives"),
    "growth": (
        'builtins: [{builtin: "__{v40}", variants: [{v0: xx, '
        + ", ".join(f'v{n + 1}: "{{v{n}}}{{v{n}}}"' for n in range(40))
        + "}]}]",
        "limit of 2000 characters",
    ),
}


def confined():
    resource.setrlimit(resource.RLIMIT_AS, (200 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize("name", EXCESSES)
def test_past_a_limit(name):
    text, cause = EXCESSES[name]
    done = execute(*COMMAND, "generate", "--overlay", overlay(text), preexec_fn=confined)
    assert done.status == 2 and done.err.startswith("overlay.yaml:") and cause in done.err, (
        done.err[-500:]
    )
    assert list(snapshot(".")) == ["overlay.yaml"] and not Path("made").exists()


@pytest.mark.parametrize("text", ["family: ../../x", "style: {codegen: ../../../../x.cpp}"])
def test_a_spec_cannot_name_a_path(text):
    done = nvptxgen("generate", "--overlay", overlay(f"{text}\nbuiltins: [{{builtin: __x}}]"))
    assert done.status == 2 and done.err.startswith("overlay.yaml:2:")
    assert list(snapshot(".")) == ["overlay.yaml"]
