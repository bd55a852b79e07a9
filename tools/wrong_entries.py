"""Plants mistakes in the entries of the shipped overlays, and counts those that do no harm.

A mutant is one builtin with one more rule, which drops an effect, exchanges two operands, changes
an atomic's order or scope, flips a sign, or widens a range. It is harmless if the loader refuses
it, if the plugin suite fails it, or if it still gives the code that the builtin gave before.

The overlays are stacked once, and all mutants that load go into one plugin.
"""

import argparse
import json
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, zip_longest
from pathlib import Path
from typing import Any

from install_llvm import install
from nvptxgen.check.signs import check_signs
from nvptxgen.check.suites import check_plan
from nvptxgen.loader.build import Builder
from nvptxgen.loader.decode import decode_record, plain
from nvptxgen.loader.instances import Instance
from nvptxgen.loader.isa_rules import SpecAge
from nvptxgen.loader.load import SpecFolder
from nvptxgen.loader.nodes import parse_yaml
from nvptxgen.loader.schema import Settings
from nvptxgen.loader.selection import NO_ENTRIES
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.errors import UserError
from nvptxgen.model.forms import AtomicRmw, CmpXchg
from nvptxgen.model.programs import EVERYTHING
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.toolchain.tools import Tools

OVERLAYS = ("mma-sync", "hopper", "blackwell", "isa")
KINDS = ("effects", "order", "sign", "range")
REFUSED, FAILED, RIGHT, SURVIVED = VERDICTS = ("refused", "fails check", "right", "survived")
LEAST_SHARE = 0.98
_ORDERS = ("relaxed", "acquire", "release", "acq_rel", "seq_cst")
_SCOPES = ("block", "device", "system")
# An opcode with one of these words gives a result that depends on signedness, according to the ISA.
_BY_SIGN = {"min", "max", "abs", "shr", "bfe", "bfind", "szext", "cvt", "sad", "div", "rem"}
_BY_SIGN |= {"hi", "wide", "mul24", "dp4a", "dp2a"}
# Arguments whose signedness does not matter, even if they happen to have the opcode's type.
_WITHOUT_SIGN = {"start", "length", "bits", "size", "mask", "policy", "rest", "count", "offset"}
_COMMUTING = {"add", "mul", "mul24", "min", "max", "fma", "mad", "and", "or", "xor", "sad"}

Rule = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Mutant:
    kind: str
    instance: Instance
    original: Builtin
    rule: Rule
    changes_meaning: bool = True
    """Whether the mutant is wrong even if it compiles to exactly what its rule says."""

    def __str__(self) -> str:
        return f"{self.kind}: {self.original.name}: {json.dumps(self.rule)}"


def _stated(instance: Instance, key: str) -> Any:
    """A setting as plain YAML values, or None if the entry lacks it or a constant decides it."""
    if any(each.condition and key in vars(each.settings) for each in instance.applied):
        return None
    value = instance.setting(key)
    return None if value is None else plain(value, str)


def _swapped(items: Sequence[Any], first: Any, second: Any) -> list[Any]:
    return [{first: second, second: first}.get(item, item) for item in items]


def _effects(instance: Instance, builtin: Builtin) -> Iterator[tuple[Rule, bool]]:
    """Drops effects, which change an entry's code only if the entry is a single instruction."""
    effects = _stated(instance, "effects") or ["none"]
    if builtin.variants[0].operation and effects != ["none"]:
        for kept in {(), *(tuple(e for e in effects if e != dropped) for dropped in effects)}:
            yield {"effects": list(kept) or "none"}, False


def _order(instance: Instance, builtin: Builtin) -> Iterator[tuple[Rule, bool]]:
    variant, args = builtin.variants[0], _stated(instance, "args")
    form = variant.lowering.form
    if isinstance(form, AtomicRmw | CmpXchg):
        yield from (({"lower": {"order": order}}, True) for order in _ORDERS[1:])
        # A narrower scope that the back end widens again leaves the code as it was.
        is_wider = {"system": form.scope != "", "device": form.scope == "block", "block": False}
        yield from (({"lower": {"scope": scope}}, is_wider[scope]) for scope in _SCOPES)
    types = {p.name: p.type.ir() for p in builtin.params if p.is_input and not p.immediate}
    ptx, operands = _stated(instance, "ptx") or "", _stated(instance, "operands")
    written = re.findall(r"\$(\w+)", ptx) or list(variant.meaning.sources or ())
    mnemonic = re.split(r"\W", variant.opcode or "")[0]
    for index, (first, second) in enumerate(pairwise(name for name in written if name in types)):
        if types[first] != types[second] or first == second:
            continue
        differs = index > 0 or mnemonic not in _COMMUTING
        if not variant.operation:
            passed = [each.param.name for each in variant.lowering.operands if each.param]
            if not instance.setting("lower") and {first, second} <= set(passed):
                yield {"lower": {"operands": _swapped(passed, first, second)}}, differs
        elif "$" in ptx:
            pieces = _swapped(re.split(r"(\$\w+)", ptx), f"${first}", f"${second}")
            yield {"ptx": "".join(pieces)}, differs
        elif operands not in (None, ["in-order"]):
            yield {"operands": _swapped(operands, first, second)}, differs
        elif isinstance(args, dict) and {first, second} <= args.keys():
            yield (
                {"args": {name: args[name] for name in _swapped(list(args), first, second)}},
                differs,
            )


def _sign(instance: Instance, builtin: Builtin) -> Iterator[tuple[Rule, bool]]:
    """Gives the other sign to a value that has one of the opcode's own types."""
    args = _stated(instance, "args")
    opcode = Opcode.of(*(builtin.variants[0].opcode or "").partition(" ")[0].split("."))
    matters = not _BY_SIGN.isdisjoint(opcode.words)
    values = {p.name: p.type for p in builtin.params if not p.immediate} | {"": builtin.returns}
    for name, ctype in values.items():
        own = f"{'s' if ctype.is_signed else 'u'}{8 * ctype.size}"
        if not ctype.is_integer or own not in opcode.types:
            continue
        other = f"{'u' if ctype.is_signed else 's'}{8 * ctype.size}"
        if not name:
            yield {"returns": other}, matters
        elif isinstance(args, dict) and name in args:
            yield {"args": args | {name: other}}, matters and name not in _WITHOUT_SIGN
            if own == "s16" and builtin.variants[0].operation:
                yield {"args": args | {name: "s8"}}, False


def _range(instance: Instance, builtin: Builtin) -> Iterator[tuple[Rule, bool]]:
    immediates = _stated(instance, "immediates") or {}
    for param, immediate in zip(builtin.constants, builtin.immediates, strict=True):
        values = immediate.values
        if param.name not in immediates or immediate.choices:
            continue
        if isinstance(values, range):
            step = f" step {values.step}" if values.step > 1 else ""
            ends = ((values[0] - values.step, values[-1]), (values[0], values[-1] + values.step))
            wider = [f"{low}..{high}{step}" for low, high in ends]
        else:
            wider = [
                "|".join(map(str, [*values, more])) for more in (values[0] - 1, values[-1] + 1)
            ]
        yield from (({"immediates": immediates | {param.name: each}}, True) for each in wider)


_MUTATIONS = {"effects": _effects, "order": _order, "sign": _sign, "range": _range}


class Overlays:
    """The shipped overlays and the release's atomics, from which mutants are made."""

    def __init__(self, overlays: Sequence[str | Path] = OVERLAYS) -> None:
        folder = SpecFolder()
        documents = list(map(folder.overlay, overlays))
        self.model, stack = folder.stacked(None, documents, NO_ENTRIES, is_partial=True)
        self._instances = [each for each in stack.instances if each.is_addition]

        def builder(vocabulary: Vocabulary) -> Builder:
            return Builder(vocabulary, self.model.release, folder.isa, SpecAge.PACKAGED)

        self._of_overlays = builder(stack.vocabulary)
        self._of_library = builder(stack.library.vocabulary)

    def built(self, instance: Instance, rule: Rule | None = None, suffix: str = "") -> Builtin:
        """The builtin that an overlay's own entry would be, with one more rule."""
        builder = self._of_library if instance.is_from_library else self._of_overlays
        copy = instance.copy()
        copy.is_from_library, copy.name = False, copy.name + suffix
        if rule:
            copy.apply(decode_record(parse_yaml(json.dumps(rule).encode(), "mutant"), Settings), {})
        return builder.builtin(copy)

    def _of_kind(self, kind: str, chance: random.Random) -> Iterator[Mutant]:
        """Mutants of one kind, taking the spec's rows in turn so that no large row dominates."""
        entries: dict[object, list[Instance]] = {}
        for instance in self._instances:
            entries.setdefault(
                (instance.setting("name"), instance.setting("intrinsic")), []
            ).append(instance)
        shuffled = [chance.sample(each, len(each)) for each in entries.values()]
        chance.shuffle(shuffled)
        for instance in filter(None, chain(*zip_longest(*shuffled))):
            try:
                builtin = self.built(instance)
            except UserError:
                continue  # This release has none of its targets.
            rules = sorted(_MUTATIONS[kind](instance, builtin), key=str)
            # Skip the few exposed intrinsics whose released prototype already has the wrong sign.
            if rules and builtin.is_lowerable and not check_signs([builtin]):
                yield Mutant(kind, instance, builtin, *chance.choice(rules))

    def mutants(self, count: int, seed: int) -> list[Mutant]:
        found: list[Mutant] = []
        for kind in KINDS:
            each = self._of_kind(kind, random.Random(f"{seed} {kind}"))
            found += (mutant for _, mutant in zip(range(count // len(KINDS)), each, strict=False))
        return found


def _keeps_its_effects(original: Builtin, mutated: Builtin) -> bool:
    """Whether the mutant keeps the original's memory effects, side effects and convergence."""
    before, after = original.variants[0].operation, mutated.variants[0].operation
    if not (before and after):
        return True
    return (
        before.memory in after.memory
        and before.has_side_effects <= after.has_side_effects
        and before.is_convergent <= after.is_convergent
    )


def verdicts(overlays: Overlays, tools: Tools, mutants: Sequence[Mutant]) -> dict[Mutant, str]:
    found: dict[Mutant, str] = {}
    loaded: dict[Mutant, Builtin] = {}
    for number, mutant in enumerate(mutants):
        try:
            loaded[mutant] = overlays.built(mutant.instance, mutant.rule, f"_mutant{number}")
        except UserError:
            found[mutant] = REFUSED
    # Check the unmutated builtins too. If one of those fails, its mutant's failure proves nothing.
    originals = {id(m.instance): overlays.built(m.instance, suffix="_original") for m in loaded}
    model = replace(overlays.model, builtins=(*loaded.values(), *originals.values()))
    names = [builtin.name for builtin in model.builtins]
    tasks = check_plan(["plugin"], tools, model, names, EVERYTHING).tasks if names else []
    failing = {outcome.name for task in tasks for outcome in task()[1] if outcome.is_bad}
    if unsound := failing & {builtin.name for builtin in originals.values()}:
        raise AssertionError(f"these fail with no mistake in them: {', '.join(sorted(unsound))}")
    for mutant, builtin in loaded.items():
        if builtin.name in failing:
            found[mutant] = FAILED
        elif mutant.changes_meaning or not _keeps_its_effects(mutant.original, builtin):
            found[mutant] = SURVIVED
        else:
            found[mutant] = RIGHT
    return found


def score(bin_folder: Path, count: int, seed: int) -> bool:
    """Prints the table of docs/testing.md and the survivors. Tells whether enough were harmless."""
    overlays = Overlays([*OVERLAYS, Path(__file__).with_name("ordered_atomics.yaml")])
    tools = Tools(llvm_bin=bin_folder, jobs=1, timeout=60)
    found = verdicts(overlays, tools, overlays.mutants(count, seed))
    counts = Counter((mutant.kind, verdict) for mutant, verdict in found.items())
    print(f"| Mistake in an entry | {' | '.join(VERDICTS)} |\n|---|{'--:|' * len(VERDICTS)}")
    for kind in KINDS:
        print(f"| {kind} | {' | '.join(str(counts[kind, verdict]) for verdict in VERDICTS)} |")
    survivors = [mutant for mutant, verdict in found.items() if verdict == SURVIVED]
    harmless = len(found) - len(survivors)
    print(f"\n{harmless} of {len(found)} caught or right", *survivors, sep="\n")
    return harmless >= LEAST_SHARE * len(found) > 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    bin_folder = install(SpecFolder().default_release, for_tests=True)
    return 0 if score(bin_folder, args.count, args.seed) else 1


if __name__ == "__main__":
    sys.exit(main())
