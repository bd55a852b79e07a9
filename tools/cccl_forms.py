"""Counts the instructions of NVIDIA's cuda::ptx that the builtins of all four overlays reach.

A form is an opcode with the shape of its operands. CCCL's are read from the inline assembly in its
installed headers, and ours from what clang makes of a call of each builtin.
"""

import re
import sys
import sysconfig
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from install_llvm import install
from nvptxgen.check.plugin import changed_builtins, with_plugin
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
from nvptxgen.ptx.instruction import Address, Group, Instruction, Operand
from nvptxgen.ptx.opcode import Opcode
from nvptxgen.ptx.parser import parse_function, parse_instruction
from nvptxgen.toolchain.tools import Tools

OVERLAYS = ("mma-sync", "hopper", "blackwell", "isa")
HEADERS = "nvidia/cu13/include/cccl/cuda/__ptx/instructions/generated"
NEWEST_PTX = 900
"""As CCCL counts: PTX 9.0."""
LEAST_SHARE = 0.95
LEFT_OUT = {
    "trap": "it is clang's own __builtin_trap",
    "getctarank.shared::cluster.u32 *": "clang's builtin is .u64 unless pointers are short",
}
"""For each form that no builtin reaches, by a glob on its spelling, the reason."""

# What the ISA makes an instruction mean without them.
_IMPLIED = {
    "cp": ("tile",),
    "st": ("weak",),
    "tcgen05": ("collector::a::discard", "collector::b0::discard"),
}
_SHORT_RANGE = 4
_GUARDED = re.compile(r"(?ms)^# *if __cccl_ptx_isa >= ([0-9]+)$(.*?)^# *endif // __cccl_ptx_isa")
_ASSEMBLY = re.compile(r'\basm(?: volatile)?\s*\(\s*((?:"[^"]*"\s*)+)')
_OPERAND = re.compile(r"%(?=[0-9])")
_SPECIAL_REGISTER = re.compile(r"%(?![a-z]{1,2}[0-9]+$).*")


class Form(NamedTuple):
    opcode: Opcode
    shape: str

    def __str__(self) -> str:
        return f"{self.opcode} {self.shape}".rstrip()


def form_of(instruction: Instruction) -> Form:
    opcode = instruction.opcode.without(*_IMPLIED.get(instruction.opcode.mnemonic, ()))
    shapes = list(map(_shape, instruction.operands))
    if opcode.mnemonic == "mov":
        shapes[1:] = sorted(filter(_SPECIAL_REGISTER.fullmatch, instruction.names))
    return Form(opcode.canonical, ", ".join(shapes))


def _shape(operand: Operand) -> str:
    if isinstance(operand, Address):
        return f"[{', '.join(['a', *map(_shape, operand.rest)])}]"
    if isinstance(operand, Group) and len(operand.items) > 1:
        return f"{{{len(operand.items)}}}"
    return "x"


def installed_headers() -> Path | None:
    folder = Path(sysconfig.get_path("purelib"), HEADERS)
    return folder if folder.is_dir() else None


def cccl_forms(folder: Path) -> dict[Form, str]:
    """Each form in CCCL's headers, with one spelling of it."""
    forms: dict[Form, str] = {}
    for header in sorted(folder.glob("*.h")):
        for version, code in _GUARDED.findall(header.read_text(encoding="utf-8")):
            if int(version) > NEWEST_PTX:
                continue
            for strings in _ASSEMBLY.findall(code):
                instruction = _own_instruction("".join(re.findall(r'"([^"]*)"', strings)))
                forms.setdefault(form_of(instruction), str(instruction))
    return forms


def _own_instruction(assembly: str) -> Instruction:
    """The instruction of an asm statement, without the declarations and moves around it."""
    text = (
        _OPERAND.sub("%r", re.sub(r"//.*?(\\n|$)|\\[nt]", " ", assembly)).replace("%%", "%").strip()
    )
    statements = (each.strip() for each in re.sub(r"^{(.*)}$", r"\1", text).split(";"))
    found = [parse_instruction(each) for each in statements if each and each[0] != "."]
    own = [each for each in found if each.opcode.mnemonic not in ("mov", "setp", "selp")]
    return (own or found)[0]


def _calls(model: Model, wanted: Sequence[Form]) -> Iterator[Call]:
    """The calls whose opcode is wanted, also with the values between the ends of a short range."""
    opcodes = {form.opcode for form in wanted}
    for builtin in model.builtins:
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
    for call in _calls(model, wanted):
        assert call.variant
        if sound := call.variant.sound & accepted_targets(call, model.release):
            by_target[sound.highest()].append(call)
    builtins = {call.builtin.name: call.builtin for calls in by_target.values() for call in calls}
    forms: set[Form] = set()
    tools = with_plugin(tools, model, changed_builtins([*builtins.values()]))
    for target, calls in by_target.items():
        seen = Pipeline(tools, target).to_ptx([call.probe() for call in calls])
        for call in (each for each in calls if each.variant and seen[each.function].ptx):
            assert call.variant
            body = parse_function(seen[call.function].ptx).body
            mnemonic = Wanted.of(call.variant.opcode or "").mnemonic
            for instruction in (each for each in body if each.opcode.mnemonic == mnemonic):
                forms.update(_with_defaults_left_out(instruction))
    return forms


def _with_defaults_left_out(instruction: Instruction) -> Iterator[Form]:
    yield form_of(instruction)
    # An arrival's count is 1 unless it is given.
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
    theirs = cccl_forms(folder)
    ours = builtin_forms(tools, model, list(theirs))
    missing = [spelling for form, spelling in theirs.items() if form not in ours]
    share = 1 - len(missing) / len(theirs)
    opcodes = {form.opcode for form in theirs}
    print(f"cuda::ptx has {len(theirs)} forms of {len(opcodes)} opcodes, up to PTX 9.0.")
    print(f"Builtins reach {len(theirs) - len(missing)} of those forms ({share:.1%}).")
    for why, count in Counter(filter(None, map(reason, missing))).most_common():
        print(f"  {count} left out: {why}")
    unexplained = [spelling for spelling in missing if not reason(spelling)]
    for spelling in unexplained:
        print(f"  missing, with no reason: {spelling}")
    stale = [glob for glob in LEFT_OUT if not any(map(glob_regex(glob).match, missing))]
    for glob in stale:
        print(f"  no longer missing: {glob}")
    return 0 if share >= LEAST_SHARE and not (unexplained or stale) else 1


if __name__ == "__main__":
    sys.exit(main())
