"""Makes clang's back end wrong in one way at a time, and sees whether `check` notices.

Each run uses this file as a wrapper around clang. The wrapper rewrites each builtin's own
instruction in the PTX that clang prints.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

PLAN = "WRONG_BACK_END"
# Taken from the ISA and not from the spec, because the spec's `commutes` is itself under test.
_COMMUTES = re.compile(r"(add|mul|mul24|fma|min|max|sad)\.")
# Two's complement makes these the same for either sign.
_SIGNLESS = re.compile(r"(mov|atom.*\.add|redux.*\.add|nanosleep|bar|mapa|getctarank)\b")
_NO_RESULT = re.compile(r"(bar\.(sync|warp)|barrier\.sync|cp\.|wmma\.store|mbarrier\.(init|inval))")
_OPERAND = re.compile(r"\{[^}]*\}|\[[^\]]*\]|[^,\s][^,]*")
_STATEMENT = re.compile(r"(?m)^\t(?:\{[^;]*;)?\s*([a-z][\w.:]*)([^;]*);")
_FUNCTION = re.compile(r"(?s)\.visible \.func\s+(?:\([^)]*\)\s*)?(\w+)\(.*?\n\}")

Rewrite = Callable[[str, list[str]], tuple[str, list[str]]]


def _swap(place: int, opcode: str, operands: list[str]) -> tuple[str, list[str]]:
    first = place if _NO_RESULT.match(opcode) else place + 1
    pair = operands[first : first + 2]
    if len(pair) == 2 and not (place == 0 and _COMMUTES.match(opcode)):
        operands = [*operands[:first], *reversed(pair), *operands[first + 2 :]]
    return opcode, operands


def _change(ring: Sequence[str], opcode: str, operands: list[str]) -> tuple[str, list[str]]:
    following = dict(zip(ring, [*ring[1:], ring[0]], strict=True))
    return ".".join(following.get(word, word) for word in opcode.split(".")), operands


def _add(word: str, opcode: str, operands: list[str]) -> tuple[str, list[str]]:
    """Adds a modifier where the instruction can take it, so that ptxas has no objection."""
    first, _, rest = opcode.partition(".")
    takes = {
        "sys": r"atom(?!.*\.(cta|sys)\b)|mbarrier\.(arrive|test)",
        "acquire": r"atom(?!.*\.acquire)",
        "ftz": r"(add|mul|div|fma|rcp|sqrt|min|max|abs|cvt)\.(?!.*ftz).*f32",
        "sat": r"(add|mul|fma)\.(?!.*sat).*f32",
    }
    return f"{first}.{word}.{rest}" if re.match(takes[word], opcode) else opcode, operands


def _other_sign(opcode: str, operands: list[str]) -> tuple[str, list[str]]:
    flipped = re.sub(
        r"\.([su])(?=[0-9]+\b)", lambda m: ".u" if m[1] == "s" else ".s", opcode, count=1
    )
    return opcode if _SIGNLESS.match(opcode) else flipped, operands


REWRITES: dict[str, list[Rewrite]] = {
    "swapped sources": [partial(_swap, place) for place in range(3)],
    "changed rounding": [
        partial(_change, ring)
        for ring in (("rn", "rz", "rm", "rp", "rna", "rs", "approx"), ("rni", "rzi", "rmi", "rpi"))
    ],
    "changed scope or order": [
        partial(_change, ("cta", "sys", "gl", "cluster")),
        partial(_change, ("relaxed", "acquire", "sc")),
    ],
    "changed signedness": [_other_sign],
    "added modifier": [partial(_add, word) for word in ("sys", "acquire", "ftz", "sat")],
}


def as_clang() -> int:
    plan = json.loads(Path(os.environ[PLAN]).read_text())
    done = subprocess.run([plan["clang"], *sys.argv[1:]], stdout=subprocess.PIPE, text=True)
    rewrite, changes = REWRITES[plan["kind"]][plan["number"]], []

    def statement(function: str, match: re.Match[str]) -> str:
        old = match[1], _OPERAND.findall(match[2])
        is_own = re.match(plan["own"][function], f"{old[0]} {', '.join(old[1])}")
        if not is_own or "%SP" in match[0] or (new := rewrite(*old)) == old:
            return match[0]
        changes.append(f"{function} {old[0]}\n")
        return f"{match[0][: match.start(1) - match.start()]}{new[0]} {', '.join(new[1])};"

    def function(match: re.Match[str]) -> str:
        is_planned = match[1] in plan["own"]
        return _STATEMENT.sub(partial(statement, match[1]), match[0]) if is_planned else match[0]

    print(_FUNCTION.sub(function, done.stdout), end="")
    with Path(plan["log"]).open("a") as log:
        log.write("".join(changes))
    return done.returncode


def mutants(clang: Path, patterns: Sequence[str] = ()) -> Iterator[tuple[str, str, bool]]:
    """For each wrong instruction: the kind of mistake, the opcode, and whether it was caught.

    An instruction is caught only if `check` failed every call that contained it.
    """
    # Imported here because this file also runs as the clang wrapper, without site-packages.
    from nvptxgen.judge.instruction import Wanted
    from nvptxgen.loader.load import load
    from nvptxgen.probe.calls import Call
    from nvptxgen.ptx.spellings import spellings

    calls = {c.function: c for builtin in load().select(patterns) for c in Call.each(builtin)}
    own = {}
    for name, call in calls.items():
        # Skip a variant that the ISA has on no target. Match the opcode of every target, since some
        # targets omit a modifier.
        if (variant := call.variant) and variant.opcode and variant.native:
            opcodes = {variant.opcode, *filter(None, map(variant.opcode_on, variant.native))}
            typed = filter(None, (Wanted(opcode).instruction for opcode in sorted(opcodes)))
            own[name] = "|".join(Wanted(spellings(each)).pattern.pattern for each in typed)
    for kind, rewrites in REWRITES.items():
        for number in range(len(rewrites)):
            with tempfile.TemporaryDirectory() as folder:
                plan, log, wrapper = (Path(folder, name) for name in ("plan", "log", "clang"))
                facts = {"clang": str(clang), "kind": kind, "number": number, "log": str(log)}
                plan.write_text(json.dumps(facts | {"own": own}))
                wrapper.write_text(f"#!{sys.executable} -S\n{Path(__file__).read_text()}")
                wrapper.chmod(0o755)
                command = [sys.executable, "-m", "nvptxgen", "check", "--format=json", *patterns]
                report = subprocess.run(
                    [*command, f"--clang={wrapper}", "--timeout=60"],
                    stdout=subprocess.PIPE,
                    env=os.environ | {PLAN: str(plan)},
                )
                failed = {failure["call"] for failure in json.loads(report.stdout)["failures"]}
                caught: dict[str, bool] = {}
                for name, opcode in map(str.split, log.read_text().splitlines()):
                    caught[opcode] = caught.get(opcode, True) and str(calls[name]) in failed
                yield from ((kind, f"{opcode} ({number})", ok) for opcode, ok in caught.items())


if __name__ == "__main__":
    sys.exit(as_clang())
