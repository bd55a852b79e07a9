"""Runs ZLUDA's test kernels in the interpreter, on the inputs and results that mod.rs gives."""

import math
import re
import struct
from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nvptxgen.judge.evaluator import FloatUnit
from nvptxgen.judge.ideal_floats import IdealFloatUnit
from nvptxgen.loader.load import load
from nvptxgen.model.errors import UserError
from nvptxgen.ptx import machine
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, ones, uniform
from nvptxgen.ptx.memory import Memory
from nvptxgen.ptx.parser import parse_module
from nvptxgen.ptx.warp import Warp

_TEST = re.compile(r"(?m)^test_ptx(_warp|_with_32)?!\(\s*(\w+),\s*(\[[^;]*\])\s*,?\s*\);")
# A test that has only a name has no results.
_ANY_TEST = re.compile(r"(?m)^test_ptx\w*!\(\s*+(\w*+)(?!\s*\);)")
_TYPE = re.compile(r"([uif])(8|16|32|64)(?:::|$)")
_FLOAT_CODES = {16: "<e", 32: "<f", 64: "<d"}
_CONSTANTS = {"NAN": math.nan, "INFINITY": math.inf, "NEG_INFINITY": -math.inf, "PI": math.pi}
_WARP_TEST_THREADS = 64
_INPUT, _OUTPUT = 1 << 32, 2 << 32
# The interpreter only logs these instructions, but skipping them changes no value within one warp.
# So they do not excuse a wrong result.
_HARMLESS = ("bar.sync", "barrier.sync", "bar.warp", "membar", "fence", "nanosleep")


class Standing(StrEnum):
    AGREES = "agree"
    APPROXIMATES = "agree if .approx is correctly rounded"
    DIFFERS = "differ"
    REFUSED = "refused"
    NOT_CLAIMED = "need an instruction that is only logged"


class KernelScore(NamedTuple):
    name: str
    standing: Standing
    detail: str = ""


def _type_of(element: str) -> tuple[str, int] | None:
    """The kind and the width of a Rust literal's type, if it names one."""
    if element.endswith(".to_bits()"):
        return None
    found = _TYPE.search(element)
    is_hex_digits = found and found[1] == "f" and re.fullmatch(r"-?0x\w+", element)
    return (found[1], int(found[2])) if found and not is_hex_digits else None


def _number(element: str, kind: str, bits: int) -> float:
    if "/" in element:
        top, bottom = (_number(part.strip(), kind, bits) for part in element.split("/"))
        return top / bottom
    if call := re.search(r"from_f[0-9]+\((.*)\)", element):
        return float(call[1])
    name = element.rpartition("::")[2]
    lowest = -(1 << (bits - 1)) if kind == "i" else 0
    limits = {"MIN": lowest, "MAX": lowest + ones(bits), "max_value()": lowest + ones(bits)}
    if name in _CONSTANTS or name in limits:
        return {**_CONSTANTS, **limits}[name]
    digits = element.removesuffix(f"{kind}{bits}").replace("_", "")
    return float(digits) if kind == "f" else int(digits, 0)


def _bytes_of(element: str, kind: str, bits: int) -> bytes:
    if element.endswith(".to_bits()"):
        return _bytes_of(element.removesuffix(".to_bits()"), "f", bits)
    if call := re.search(r"from_bits\((.*)\)", element):
        return _bytes_of(call[1], "u", bits)
    if kind == "f":
        return struct.pack(_FLOAT_CODES[bits], _number(element, kind, bits))
    return (int(_number(element, kind, bits)) & ones(bits)).to_bytes(bits // 8, "little")


def rust_array(text: str) -> bytes:
    """The bytes of an array of Rust literals, which is given without its brackets."""
    elements = list(filter(None, map(str.strip, text.split(","))))
    default = ("f", 64) if "." in text else ("i", 32)
    kind, bits = next(filter(None, map(_type_of, elements)), default)
    try:
        return b"".join(_bytes_of(element, kind, bits) for element in elements)
    except ValueError as error:
        raise UserError(f"cannot read an array of mod.rs: {error}") from None


def _score(
    name: str, ptx: str, arrays: list[bytes], threads: int, unit: machine.FloatUnit
) -> KernelScore:
    """Runs a kernel's block one warp at a time, and compares the output with the expected bytes.

    A kernel with no input gets the output's address for both of its pointers.
    """
    *given, expected = arrays
    memory, logged = Memory(), set()
    for address, data in ((_INPUT, b"".join(given)), (_OUTPUT, bytes(len(expected)))):
        for offset, byte in enumerate(data):
            memory.store(uniform(address + offset), 1, uniform(byte), 1)
    pointers = [uniform(_INPUT if given else _OUTPUT), uniform(_OUTPUT)]
    try:
        module = parse_module(ptx)
        if not (kernel := module.functions.get(name)):
            raise PtxError(f"the file has no kernel {name}")
        for first in range(0, threads, WARP_SIZE):
            warp = Warp(module, memory, unit)
            warp.place_in_block(first, threads)
            warp.call(kernel, pointers[: len(kernel.params)], ALL_LANES & ones(threads - first))
            logged |= warp.machine.uninterpreted
    except PtxError as error:
        return KernelScore(name, Standing.REFUSED, str(error))
    actual = bytes(memory.load(uniform(_OUTPUT + i), 1, 1)[0] for i in range(len(expected)))
    if actual == expected:
        return KernelScore(name, Standing.AGREES)
    if needed := sorted(str(opcode) for opcode in logged if not opcode.starts_with(*_HARMLESS)):
        return KernelScore(name, Standing.NOT_CLAIMED, ", ".join(needed))
    place = next(i for i, pair in enumerate(zip(actual, expected, strict=True)) if len({*pair}) > 1)
    detail = f"byte {place} is {actual[place]:#x} where it should be {expected[place]:#x}"
    return KernelScore(name, Standing.DIFFERS, detail)


def kernel_scores(folder: Path) -> Iterator[KernelScore]:
    """A score for each kernel that has results in the `mod.rs` of ZLUDA's `spirv_run` folder."""
    encodings = load().encodings
    exact, ideal = FloatUnit(encodings), IdealFloatUnit(encodings)
    text = re.sub("//.*", "", (folder / "mod.rs").read_text())
    if unread := _ANY_TEST.search(_TEST.sub("", text)):
        raise UserError(f"cannot read the test {unread[1]} in {folder / 'mod.rs'}")
    for macro, name, lists in _TEST.findall(text):
        arrays = list(map(rust_array, re.findall(r"\[([^\]]*)\]", lists)))
        threads = _WARP_TEST_THREADS if macro == "_warp" else 1
        scored = partial(_score, name, (folder / f"{name}.ptx").read_text(), arrays, threads)
        score = scored(exact)
        # Retry with correctly rounded .approx instructions. `audit --headers` also runs them that
        # way, without claiming that the hardware is exact.
        if score.standing is Standing.NOT_CLAIMED and scored(ideal).standing is Standing.AGREES:
            score = score._replace(standing=Standing.APPROXIMATES)
        yield score
