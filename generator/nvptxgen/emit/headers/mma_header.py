"""Writes nvptx_mma.h: typed fragments, and a function for each mma.sync, ldmatrix and stmatrix.

Also writes nvptx_mma_host.h, the *host mode*, which emulates those functions on a CPU. A
*summation* describes how an SM's tensor cores align, add and round their products.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from nvptxgen.emit.headers import mma_layout
from nvptxgen.model.builtin import Builtin, wmma_role_of
from nvptxgen.model.ctype import CXX_KEYWORDS
from nvptxgen.model.entry import Entry
from nvptxgen.model.fragment import Arrangement, Fragment
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe
from nvptxgen.model.lowering import Param, Register, plain_call
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Sm
from nvptxgen.model.tensor_cores import Summation, TensorCores
from nvptxgen.probe.ir_cases import matrix_entries
from nvptxgen.render import render

FOLDER = "clang/lib/Headers"
HEADER, HOST_HEADER = "nvptx_mma.h", "nvptx_mma_host.h"
_SHIELD, _UNSHIELD = "#shield", "#unshield"
SUFFIX_CODES = {"": 0, "f": 1, "a": 2}
_CONSTRAINTS = {"i16": "h", "i32": "r", "float": "f", "double": "d", "ptr": "l"}
_OPERATIONS = {".satfinite": "saturating", ".xor.popc": "xor_popc", ".and.popc": "and_popc"}
_NO_FLOOR = -900  # Below the exponent of any product that a tensor core aligns.

_History = list[tuple[int, str]]
"""Each value of NVPTX_MMA_ARCH at which a summation changes, and the new summation as C++."""


def role(fragment: Fragment) -> str:
    return fragment.matrix.replace("d", "c")


def fragment_name(fragment: Fragment) -> str:
    """A fragment's type name, like `a_16x8_f16`.

    Equivalent fragments share one name.
    """
    rows, columns = fragment.shape.of(fragment.matrix)
    words = [role(fragment), f"{rows}x{columns}", fragment.element]
    natural_bits = 1 + fragment.encoding.exponent + fragment.encoding.mantissa
    if fragment.encoding.exponent and natural_bits < fragment.bits == 8:
        words.append("padded")
    if fragment.arrangement is not Arrangement.DENSE:
        words.append(fragment.arrangement.replace("-", "_"))
    return "_".join(words)


def fragment_type(fragment: Fragment) -> str:
    rows, columns = fragment.size
    return (
        f"fragment<role::{role(fragment)}, {rows}, {columns}, {fragment.element}, {fragment.bits}, "
        f"arrangement::{fragment.arrangement.replace('-', '_')}, {fragment.register.cxx()}>"
    )


def arch_number(sm: Sm) -> int:
    """The value of NVPTX_MMA_ARCH for an SM."""
    return sm.number * 10 + SUFFIX_CODES[sm.suffix]


def arch_conditions(gate: Gate) -> list[str]:
    """C++ conditions on `Arch`, one of which holds on each SM of the gate.

    The gate's PTX version is not tested, because no predefined macro gives that version.
    """
    sms = gate.sms
    if sms == tuple(sm for sm in gate.grid.sms if sm >= sms[0]):
        return [f"Arch >= {sms[0].number * 10}"]
    return [f"Arch == {arch_number(sm)}" for sm in sms]


@dataclass(frozen=True, eq=False)
class MmaFunction:
    """A function of nvptx_mma.h, which stands for one instruction."""

    entry: Entry

    @property
    def name(self) -> str:
        return self.entry.name.removeprefix("__nvvm_").lstrip("_")

    @property
    def opcode(self) -> str:
        if self.in_space:
            return self.in_space[1] or ""
        return self.entry.variants[0].opcode or ""

    @property
    def calls_builtin(self) -> bool:
        """Whether the function calls the builtin on a compiler that has it.

        A function with an opcode for a specific address space does not, since the builtin's generic
        pointer would cost more.
        """
        return not self.in_space

    @property
    def isa_gate(self) -> Gate:
        return self.entry.isa_gate

    @property
    def moves_tiles(self) -> bool:
        return self.entry.fragments[0].arrangement is Arrangement.TILES

    @property
    def in_space(self) -> tuple[int, str | None] | None:
        """The instruction's non-generic address space, if any, and its opcode for that space."""
        return next((pair for pair in self.entry.variants[0].spaces if pair[0]), None)

    @cached_property
    def is_emulated(self) -> bool:
        """Whether the host mode emulates the function.

        Instructions that exist only on `a` and `f` targets are left out, since no GPU recording
        confirms their results.
        """
        return not all(sm.suffix for sm in self.isa_gate.sms)

    @property
    def constants(self) -> tuple[Param, ...]:
        return self.entry.constants

    @property
    def variables(self) -> list[Param]:
        return [param for param in self.entry.params if not param.immediate]

    def declaration(self, param: Param, name: str) -> str:
        if not (fragment := param.fragment):
            return param.type.cxx(name)
        const = "" if fragment.is_output else "const "
        if self.moves_tiles:
            return f"{const}{fragment.register.cxx()} (&{name})[{fragment.registers}]"
        return f"{const}{fragment_name(fragment)} &{name}"

    def array(self, param: Param) -> str:
        return f"{param.name}.r" if param.fragment and not self.moves_tiles else param.name

    def _bound(self, register: Register, to_shared: str) -> str:
        """A register as an operand of an asm statement."""
        param = register.param
        assert param, "a function's operands are its arguments"
        if not param.memory and param.type.is_pointer and self.in_space:
            return f'"r"({to_shared}({param.name}))'
        if not param.memory:
            constraint = "n" if param.immediate else _CONSTRAINTS[param.type.ir()]
            return f'"{constraint}"({param.name})'
        constraint = ("=" if param.is_output else "") + _CONSTRAINTS[param.type.pointee.ir()]
        return f'"{constraint}"({self.array(param)}[{register.element}])'

    def asm(self, to_shared: str) -> tuple[str, list[str], list[str]]:
        """The instruction's operand text, then the asm statement's outputs and inputs.

        `to_shared` is the function or cast that turns a pointer into a 32-bit shared address.
        """
        lowering = self.entry.variants[0].lowering
        numbered = list(enumerate((*lowering.outputs, *lowering.inputs)))
        operands: list[str] = []
        for param in self.entry.params:
            text = ", ".join(f"%{n}" for n, register in numbered if register.param is param)
            if param.type.ir() == "i16" and operands[-1].startswith("<"):
                operands[-1] = f"{{{operands[-1][1:]}, {text}}}"  # A scale's two selectors pair up.
            elif param.type.ir() == "i16":
                operands.append(f"<{text}")
            elif param.type.is_pointer:
                operands.append(f"{{{text}}}" if param.memory else f"[{text}]")
            else:
                operands.append(text)
        outputs, inputs = (
            [self._bound(register, to_shared) for register in side]
            for side in (lowering.outputs, lowering.inputs)
        )
        return ", ".join(operands), outputs, inputs

    @property
    def is_on_floats(self) -> bool:
        return not self.moves_tiles and bool(self.entry.fragments[0].encoding.exponent)

    def host_call(self, rule: str | None) -> str:
        """The function's body in the host mode.

        `rule` names the C++ function that returns the instruction's summation.
        """
        arguments = [param.name for param in self.variables]
        if self.moves_tiles:
            verb = "load_tiles" if self.entry.fragments[0].is_output else "store_tiles"
            return mma_layout.call(
                f"host::{verb}", [str(".trans" in self.opcode).lower(), *arguments]
            )
        operation = next(
            (name for word, name in _OPERATIONS.items() if word in self.opcode), "plain"
        )
        callee = f"host::mma<host::{rule or 'in_double'}, Arch>"
        return mma_layout.call(callee, [f"host::{operation}", *arguments])


def mma_functions(entries: Iterable[Entry]) -> list[MmaFunction]:
    """The header's functions, one for each suitable matrix instruction.

    A function stands for the instruction, so it does not depend on how the builtin is lowered.
    """
    plain = ((isinstance(each, Builtin) and each.with_plain_call) or each for each in entries)
    return [
        MmaFunction(entry)
        for entry in matrix_entries(plain)
        if entry.fragments[0].arrangement is not Arrangement.OPAQUE
        and not wmma_role_of(entry)
        and entry.returns.is_void
        and not any(immediate.selects for immediate in entry.immediates)
        and entry.variants[0].lowering == plain_call(entry.params, entry.returns)
    ]


def _initialiser(summation: Summation) -> str:
    floor = _NO_FLOOR if summation.floor is None else summation.floor
    numbers = (summation.block, summation.bits, floor, summation.truncate or 0)
    return f"{{method::{summation.method}, {', '.join(map(str, numbers))}}}"


def _summation_rules(
    functions: Iterable[MmaFunction], cores: TensorCores
) -> tuple[dict[MmaFunction, str], dict[str, _History]]:
    """The name of each mma's summation function in C++, and the history behind each name."""
    names: dict[MmaFunction, str] = {}
    rules: dict[str, _History] = {}
    for function in (each for each in functions if each.is_emulated and each.is_on_floats):
        if len(function.entry.fragments) < 2:  # An overlay's entry may multiply nothing.
            continue
        d, a, *_ = function.entry.fragments
        history = [(arch_number(sm), _initialiser(s)) for sm, s in cores.history(d, a).items()]
        if history:
            name = f"{a.element}_to_{d.element}"
            names[function] = name if rules.get(name, history) == history else f"{name}_{a.shape}"
            rules[names[function]] = history
    return names, rules


def header_texts(model: Model, command: str) -> dict[str, str]:
    """The two headers by file name, or nothing for a release that has no such instruction."""
    # Sort, so that the order is the same whether or not an overlay has added builtins for some of
    # the instructions.
    if not (found := mma_functions(sorted(model.near_entries, key=lambda b: (b.family, b.name)))):
        return {}
    fragments = [
        f for function in found if not function.moves_tiles for f in function.entry.fragments
    ]
    gates = {
        gate: index for index, gate in enumerate(dict.fromkeys(each.isa_gate for each in found))
    }
    summations, rules = _summation_rules(found, model.tensor_cores)
    text = render(
        f"{FOLDER}/{HEADER}",
        command=command,
        layout=mma_layout,
        SHIELD=_SHIELD,
        UNSHIELD=_UNSHIELD,
        mma_functions=found,
        elements={fragment.element: fragment.encoding for fragment in fragments},
        fragments={
            fragment_name(f): fragment_type(f) for f in sorted(fragments, key=fragment_name)
        },
        gates=gates,
        summations=summations,
        default_arch=arch_number(model.tensor_cores.default_sm),
        default_sm=model.tensor_cores.default_sm,
        host_archs=sorted({arch_number(Sm(sm.number)) for f in found for sm in f.isa_gate.sms}),
        conditions=arch_conditions,
        describe=describe,
        specific_sms=[sm for sm in model.release.grid.sms if sm.suffix == "a"],
    )
    host = render(f"{FOLDER}/{HOST_HEADER}", command=command, rules=rules)
    return {HEADER: _shielded(text, host), HOST_HEADER: host}


def _shielded(text: str, included: str) -> str:
    """Protect the identifiers of both headers from user macros, with push_macro and pop_macro."""
    code = re.sub(r'//.*|"[^"\n]*"|(?m:^#.*)', "", text + included)
    # Skip names in capitals, which are macros themselves, and names spelt like instructions, which
    # no user's macro would have.
    words = set(re.findall(r"\b(?![A-Z_]{3,}[0-9]*\b|\w*[0-9]_|\w*_\w*[0-9])[A-Za-z]\w*", code))
    names = sorted(
        (words | {"device", "always_inline"}) - CXX_KEYWORDS - {"defined"}, key=str.swapcase
    )
    shield = "".join(f'#pragma push_macro("{name}")\n#undef {name}\n' for name in names)
    restore = "".join(f'#pragma pop_macro("{name}")\n' for name in names)
    return text.replace(_SHIELD, shield).replace(_UNSHIELD, restore)


def header_files(model: Model, command: str) -> dict[str, str]:
    return {f"{FOLDER}/{name}": text for name, text in header_texts(model, command).items()}
