"""Checks the spec's ISA gates against ptxas, by assembling the same PTX for different targets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from nvptxgen.model.builtin import Builtin
from nvptxgen.model.edges import corners, refusing_targets
from nvptxgen.model.entry import Entry
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.release import Model, Release
from nvptxgen.model.targets import Target
from nvptxgen.model.variant import Variant
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.inline_asm import ptx_function
from nvptxgen.probe.ir_cases import distinct, ir_cases
from nvptxgen.probe.ir_functions import ir_test
from nvptxgen.toolchain.tools import Tools

NOT_COMPARABLE = (
    # LLVM emits other code for these builtins than the instruction that the gate describes.
    "__nvvm_atom_cas_gen_*",
    # ptxas accepts these where the ISA does not: one PTX version early, and on the sm_100 family.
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
    samples += _from_the_spec(entries)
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
        if not isinstance(entry, Builtin) or entry.variants[0].operation:
            continue
        for call in Call.each(entry):
            variant = call.variant
            assert variant
            sound = variant.sound & entry.accepted & release.targets
            for _, without_modifier in variant.omitted_modifiers:
                sound -= without_modifier
            if target := sound.lowest():
                by_target[target].append((call, variant))
    for target, calls in by_target.items():
        seen = Pipeline(tools, target).to_ptx([call.probe() for call, _ in calls])
        yield from ((call.function, variant, seen[call.function].ptx) for call, variant in calls)


def _from_the_spec(entries: Sequence[Entry]) -> Iterator[Sample]:
    """The entries that are one instruction, with one call for each opcode and gate."""
    for entry in entries:
        firsts = {(v.lowering, v.isa_gate): v for v in reversed(entry.variants) if v.operation}
        for variant in firsts.values():
            name = Call(entry, variant.constants, variant).function
            yield name, variant, ptx_function(name, entry, variant)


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
