"""The LLVM IR test of plain loads and stores in each address space."""

from nvptxgen.emit.llvm_tests import TEST_FOLDER, register_class
from nvptxgen.emit.render import render, render_part
from nvptxgen.model.programs import MemoryAccess
from nvptxgen.model.release import Model, Release, Style
from nvptxgen.model.targets import Target

PATH = f"{TEST_FOLDER}/ld-st-addrspace.ll"
POINTER_PREFIXES = {"nvptx": "CHECK_P32", "nvptx64": "CHECK_P64"}
_MAY_WIDEN = ("i8", "i16", "<2 x half>")


def memory_target(release: Release) -> Target:
    target = release.back_end_targets.lowest()
    assert target, "the loader refuses a release without targets"
    return target


def _suffix(access: MemoryAccess, style: Style) -> str:
    mangled = access.type.mangled()
    bits = int(mangled.rpartition("f" if "f" in mangled else "i")[2]) * (access.type.lanes or 1)
    if access.type.is_half or not style.float_registers:
        # For a while, a pair of halves was moved as an unsigned integer.
        return f"{{{{[bu]}}}}{bits}" if style.float_registers and access.type.lanes else f"b{bits}"
    return f"{'f' if 'f' in mangled else 'u'}{bits}"


def memory_test(access: MemoryAccess, style: Style) -> str:
    typed = style.typed_pointers
    words = ["st" if access.is_store else "ld"]
    words += ["volatile"] * (access.is_volatile and access.keeps_volatile)
    words += [access.space_name] * bool(access.space) + [_suffix(access, style)]
    # What is only passed along may stay in a plain 32-bit register.
    own = "rs" if access.type.ir() == "i8" else register_class(access.type, style)
    value = f"{{{{{own}|r}}}}{{{{" if own != "r" and access.type.ir() in _MAY_WIDEN else own + "{{"
    lines = []
    for prefix, address in zip(POINTER_PREFIXES.values(), ("r", "rd"), strict=True):
        operands = [f"%{value}[0-9]+}}}}", f"[%{address}{{{{[0-9]+}}}}]"]
        lines.append(
            (prefix, f"{'.'.join(words)} {', '.join(operands[:: -1 if access.is_store else 1])}")
        )
    return render_part(
        PATH,
        "test",
        access=access,
        lines=lines,
        value=access.type.ir(),
        pointer=access.type.suffixed("*").in_space(access.space).ir(typed_pointers=typed),
        generic=access.type.suffixed("*").ir(typed_pointers=typed),
    )


def memory_test_text(model: Model, command: str) -> str:
    return render(
        PATH,
        command=command,
        sm=memory_target(model.release).sm,
        prefixes=POINTER_PREFIXES,
        tests=[memory_test(access, model.release.style) for access in model.memory_accesses],
    )
