"""The LLVM IR test of plain loads and stores in each address space."""

from nvptxgen.model.programs import MemoryAccess
from nvptxgen.model.release import Model, Release, Style
from nvptxgen.model.targets import Target
from nvptxgen.probe.ir_functions import TEST_FOLDER, register_class
from nvptxgen.render import render, render_part

PATH = f"{TEST_FOLDER}/ld-st-addrspace.ll"
POINTER_PREFIXES = {"nvptx": "CHECK_P32", "nvptx64": "CHECK_P64"}
_MAY_WIDEN = ("i8", "i16", "<2 x half>")


def memory_target(release: Release) -> Target:
    target = release.back_end_targets.lowest()
    assert target, "the loader refuses a release without targets"
    return target


def _suffix(access: MemoryAccess, style: Style) -> str:
    """The type of the load or the store, as a FileCheck pattern."""
    mangled = access.type.mangled()
    is_float = "f" in mangled
    bits = int(mangled.rpartition("f" if is_float else "i")[2]) * access.type.element_count
    if style.float_registers and not access.type.is_half:
        return f"f{bits}" if is_float else f"u{bits}"
    if style.float_registers and access.type.lanes:
        # Some releases load and store a pair of halves as an unsigned integer.
        return "{{[bu]}}" + str(bits)
    return f"b{bits}"


def _register(classes: str) -> str:
    """A FileCheck pattern for any register of a class, or of one of several such as `rs|r`."""
    name = "{{" + classes + "}}" if "|" in classes else classes
    return "%" + name + "{{[0-9]+}}"


def memory_test(access: MemoryAccess, style: Style) -> str:
    typed = style.typed_pointers
    words = ["st" if access.is_store else "ld"]
    if access.is_volatile and access.keeps_volatile:
        words.append("volatile")
    if access.space:
        words.append(access.space_name)
    opcode = ".".join([*words, _suffix(access, style)])
    classes = "rs" if access.type.ir() == "i8" else register_class(access.type, style)
    if classes != "r" and access.type.ir() in _MAY_WIDEN:
        classes += "|r"  # A value that is only passed along may stay in a 32-bit register.
    value, lines = _register(classes), []
    for prefix, address_class in zip(POINTER_PREFIXES.values(), ("r", "rd"), strict=True):
        address = f"[{_register(address_class)}]"
        operands = f"{address}, {value}" if access.is_store else f"{value}, {address}"
        lines.append((prefix, f"{opcode} {operands}"))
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


def memory_test_files(model: Model, command: str) -> dict[str, str]:
    return {PATH: memory_test_text(model, command)}
