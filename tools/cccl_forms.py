"""Counts the instruction forms of NVIDIA's cuda::ptx that a builtin can produce.

A form is an opcode with the shape of its operands. CCCL's forms are read from the inline assembly
in its installed headers. Ours come from compiling a call of each builtin, with all four shipped
overlays applied. For a builtin that is inline assembly, the form is taken from its spec entry, so
the builtin counts even if no clang knows its targets.
"""

import sys
import sysconfig
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from install_llvm import install
from nvptxgen.check.plugin import changed_builtins, with_plugin
from nvptxgen.draft.cccl import Form, form_of, read_cccl
from nvptxgen.emit.tests.cuda import accepted_targets
from nvptxgen.judge.instruction import Wanted
from nvptxgen.loader.load import load
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.globs import glob_regex
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Target
from nvptxgen.model.variant import Variant
from nvptxgen.probe.calls import Call
from nvptxgen.probe.compilers import Pipeline
from nvptxgen.probe.inline_asm import ptx_function
from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.parser import parse_function
from nvptxgen.toolchain.tools import Tools

OVERLAYS = ("mma-sync", "hopper", "blackwell", "isa")
HEADERS = "nvidia/cu13/include/cccl/cuda/__ptx/instructions/generated"
NEWEST_IN_CLANG = 900
"""The default release's newest PTX version, as CCCL numbers it. Later forms are counted apart."""
LEAST_SHARE = 0.95
LEFT_OUT = {
    "getctarank.shared::cluster.u32 *": "clang's builtin is .u64 unless pointers are short",
}
"""Why no builtin produces a form, keyed by a glob on the form's spelling."""

_SHORT_RANGE = 4


def installed_headers() -> Path | None:
    folder = Path(sysconfig.get_path("purelib"), HEADERS)
    return folder if folder.is_dir() else None


def _calls(model: Model, wanted: Sequence[Form]) -> Iterator[Call]:
    """The calls whose opcode is in `wanted`, with every value of a short range of constants."""
    opcodes = {form.opcode for form in wanted}
    for builtin in (*model.builtins, *model.without_target):
        for variant in builtin.variants:
            instruction = Wanted.of(variant.opcode or "").instruction
            if instruction and form_of(instruction).opcode in opcodes:
                yield Call(builtin, variant.constants, variant)
                yield from _within_short_ranges(builtin, variant)


def _within_short_ranges(builtin: Builtin, variant: Variant) -> Iterator[Call]:
    for position, immediate in enumerate(builtin.immediates):
        is_short = immediate.is_range and len(immediate.values) <= _SHORT_RANGE
        if is_short and variant.constants[position] == immediate.values[0]:
            for value in immediate.values[1:-1]:
                constants = list(variant.constants)
                constants[position] = value
                yield Call(builtin, tuple(constants), variant)


def builtin_forms(tools: Tools, model: Model, wanted: Sequence[Form]) -> set[Form]:
    """The forms that the builtins give, each on the newest target with no known defect."""
    by_target: dict[Target, list[Call]] = defaultdict(list)
    forms: set[Form] = set()
    for call in _calls(model, wanted):
        assert call.variant
        if call.variant.operation:
            forms.update(_forms_in(call, ptx_function("f", call.entry, call.variant)))
        elif sound := call.variant.sound & accepted_targets(call, model.release):
            by_target[sound.highest()].append(call)
    builtins = {call.builtin.name: call.builtin for calls in by_target.values() for call in calls}
    tools = with_plugin(tools, model, changed_builtins([*builtins.values()]))
    for target, calls in by_target.items():
        seen = Pipeline(tools, target).to_ptx([call.probe() for call in calls])
        for call in (each for each in calls if seen[each.function].ptx):
            forms.update(_forms_in(call, seen[call.function].ptx))
    return forms


def _forms_in(call: Call, ptx: str) -> Iterator[Form]:
    assert call.variant
    mnemonic = Wanted.of(call.variant.opcode or "").mnemonic
    for instruction in parse_function(ptx).body:
        if instruction.opcode.mnemonic == mnemonic:
            yield from _with_defaults_left_out(instruction)


def _with_defaults_left_out(instruction: Instruction) -> Iterator[Form]:
    yield form_of(instruction)
    # The count operand of an mbarrier arrival defaults to 1, so the form without it is reached too.
    is_arrival = instruction.opcode.starts_with("mbarrier.arrive", "mbarrier.arrive_drop")
    if is_arrival and not {"expect_tx", "noComplete"} & {*instruction.opcode.modifiers}:
        yield form_of(Instruction(instruction.opcode, instruction.operands[:2]))


def reason(spelling: str) -> str | None:
    return next((why for glob, why in LEFT_OUT.items() if glob_regex(glob).match(spelling)), None)


def main() -> int:
    if not (folder := installed_headers()):
        sys.exit("CCCL's headers are not installed; pip install -e '.[cuda]'")
    model = load(overlays=OVERLAYS)
    tools = Tools(llvm_bin=install(model.release.number, for_tests=True))
    theirs, unread = read_cccl(folder)
    ours = builtin_forms(tools, model, list(theirs))
    shares = []
    for words, is_later in (("up to", False), ("past", True)):
        part = [form for form, each in theirs.items() if (each.ptx > NEWEST_IN_CLANG) == is_later]
        opcodes, reached = {form.opcode for form in part}, ours.intersection(part)
        shares.append(len(reached) / len(part))
        print(f"cuda::ptx has {len(part)} forms of {len(opcodes)} opcodes {words} PTX 9.0.")
        print(f"Builtins reach {len(reached)} of those forms ({shares[-1]:.1%}).")
    for at, cause in unread:
        print(f"  not read: {at}: {cause}")
    missing = [str(each.instruction) for form, each in theirs.items() if form not in ours]
    for why, count in Counter(filter(None, map(reason, missing))).most_common():
        print(f"  {count} left out: {why}")
    unexplained = [spelling for spelling in missing if not reason(spelling)]
    for spelling in unexplained:
        print(f"  missing, with no reason: {spelling}")
    stale = [glob for glob in LEFT_OUT if not any(map(glob_regex(glob).match, missing))]
    for glob in stale:
        print(f"  no longer missing: {glob}")
    return 0 if min(shares) >= LEAST_SHARE and not (unread or unexplained or stale) else 1


if __name__ == "__main__":
    sys.exit(main())
