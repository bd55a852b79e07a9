"""Holds the spec's true gates against ptxas, which judges the same PTX under each header."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.edges import corners, refusing_targets
from nvptxgen.model.entry import Entry
from nvptxgen.model.forms import InlineAsm
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.release import Model, Release
from nvptxgen.model.targets import Target
from nvptxgen.model.variant import Variant
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.ir_cases import distinct, ir_cases
from nvptxgen.probe.ir_functions import ir_test
from nvptxgen.toolchain.tools import Tools

NOT_COMPARABLE = (
    # LLVM writes other code for these than the instruction that the gate is about.
    "__nvvm_atom_cas_gen_*",
    # ptxas takes these beyond the ISA: a version early, and on the sm_100 family.
    "__nvvm_nanosleep",
    "__nvvm_mma_*_kind_f8f6f4_*_(e4m3|e5m2)_(e4m3|e5m2)_*",
)
# The first PTX versions with `f` targets, and with the newest family member.
FAMILY_PTX = (88, 94)

Sample = tuple[str, Variant, str | None]
"""A function's name, the variant that it calls, and its PTX."""


def against_ptxas(tools: Tools, model: Model, entries: Sequence[Entry]) -> tuple[int, list[str]]:
    """How many variants were judged, and each disagreement."""
    release, grid = model.release, model.release.grid
    every_target = Release(0, release.style, grid, grid.all_pairs, grid.all_pairs, frozenset())
    families = {t for t in grid.valid if t.sm.suffix and t.ptx.number in FAMILY_PTX}
    newest = {target.sm: target for target in sorted(grid.valid) if tools.ptxas_for(target)}
    entries = [
        e for e in entries if not any(glob_regex(g).fullmatch(e.name) for g in NOT_COMPARABLE)
    ]
    samples = [*_from_clang(tools, release, entries), *_from_llc(tools, release, entries)]
    code = {name: ptx for name, _, ptx in samples if ptx}
    wrong = [f"{name} did not compile" for name, _, ptx in samples if not ptx]
    expectations: dict[Target, dict[str, bool]] = defaultdict(dict)
    for name, variant, ptx in samples:
        gate = variant.native
        refusing = refusing_targets(gate.written, every_target)
        # A later PTX version may bring an instruction to an older SM.
        latest = {newest[target.sm] for target in refusing}
        for target in {*corners(gate, grid.valid), *refusing, *latest, *families}:
            if ptx and target in grid.valid and variant.opcode_on(target) == variant.opcode:
                expectations[target][name] = target in gate
    for target, expected in expectations.items():
        assert tools.ptxas_for(target), f"no ptxas knows {target}"
        seen = Pipeline(tools, target, parse_only=True).from_ptx({n: code[n] for n in expected})
        refused = {name: found.message for name, found in seen.items() if found.failed}
        wrong += [
            f"{name} on {target}: {refused.get(name, 'ptxas takes it')}"
            for name, is_legal in expected.items()
            if is_legal == (name in refused)
        ]
    return len(samples), wrong


def _from_clang(tools: Tools, release: Release, entries: Sequence[Entry]) -> Iterator[Sample]:
    by_target = defaultdict(list)
    for entry in entries:
        if not isinstance(entry, Builtin):
            continue
        for call in _one_for_each_gate(entry):
            variant = call.variant
            assert variant
            sound = variant.sound & entry.accepted & release.targets
            for _, without_modifier in variant.omitted_modifiers:
                sound -= without_modifier
            if target := sound.lowest():
                by_target[target].append((call, variant))
    for target, calls in by_target.items():
        seen = Pipeline(tools, target).to_ptx([call.probe() for call, _ in calls])
        for call, variant in calls:
            yield call.function, variant, _without_plumbing(seen[call.function].ptx, variant)


def _one_for_each_gate(entry: Entry) -> list[Call]:
    """A builtin's calls, with one for each gate of an instruction in assembly. `check` has the
    rest.
    """
    if not isinstance(entry.variants[0].lowering.form, InlineAsm):
        return Call.each(entry)
    firsts = {(v.lowering, v.isa_gate): v for v in reversed(entry.variants)}
    return [Call(entry, variant.constants, variant) for variant in firsts.values()]


def _without_plumbing(ptx: str, variant: Variant) -> str:
    """The PTX without the moves around inline assembly, of which ptxas would parse hundreds."""
    if not (ptx and isinstance(variant.lowering.form, InlineAsm)):
        return ptx
    before, instruction, _ = re.split(r"// (?:begin|end) inline asm", ptx)
    return re.sub(r"(?m)^\t[a-z].*\n", "", before) + instruction + "}\n"


def _from_llc(tools: Tools, release: Release, entries: Sequence[Entry]) -> Iterator[Sample]:
    """Intrinsics without a builtin, each on the newest target that has it."""
    by_target = defaultdict(list)
    for case in distinct(ir_cases([entry for entry in entries if not isinstance(entry, Builtin)])):
        targets = case.variant.sound & release.back_end_targets
        if targets and not (case.space or case.offset or case.entry.target_option):
            by_target[max(targets)].append(case)
    for target, cases in by_target.items():
        probes = [ir_test(case, target, release.style) for case in cases]
        seen = Pipeline(tools, target, parse_only=True).from_ir(probes)
        yield from ((case.function, case.variant, seen[case.function].ptx) for case in cases)
