"""Records and replays the input and output registers of single instructions on real GPUs.

docs/numerics.md describes the recordings.
"""

import json
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np

from nvptxgen.emit.headers.mma_header import MmaFunction, fragment_name, mma_functions
from nvptxgen.files import display_path, read_text
from nvptxgen.loader.nodes import located
from nvptxgen.model.errors import Location, UserError, suggestion
from nvptxgen.model.fragment import WARP_LANES, Arrangement
from nvptxgen.model.gate_words import known_version
from nvptxgen.model.layout import position
from nvptxgen.model.release import Model
from nvptxgen.model.targets import Sm
from nvptxgen.numerics.elements import pack, pack_codes, random_operand
from nvptxgen.numerics.gemms import KERNELS
from nvptxgen.numerics.hard_floats import hard_floats
from nvptxgen.numerics.job import Job
from nvptxgen.render import render_part

Registers = list[list[int]]
"""For each lane, its registers."""

_HEX = re.compile(r"[0-9A-Fa-f]{1,16}")
_TILE_WORDS = 4
_FLOAT_EXECUTIONS = 2


def _keys(function: MmaFunction) -> tuple[dict[str, int], str, int]:
    """The keys of an instruction's recording, and how many words each holds for a lane.

    Returns the inputs' keys and counts in the kernel's order, the output's key, and its count.
    """
    first = function.entry.fragments[0]
    if not function.moves_tiles:
        inputs = {p.name: p.fragment.registers if p.fragment else 1 for p in function.variables[1:]}
        return inputs, "d", first.registers
    if first.is_output:
        return {"tile": _TILE_WORDS, "row": 1}, "d", first.registers
    return {"tile": _TILE_WORDS, "row": 1, "r": first.registers}, "tile_after", _TILE_WORDS


def _words(data: bytes, count: int) -> Registers:
    return [list(words) for words in struct.iter_unpack(f"<{count}Q", data)]


def _job(name: str, function: MmaFunction, operands: Mapping[str, Registers]) -> Job:
    inputs, output, count = _keys(function)
    words = [word for lane in range(WARP_LANES) for key in inputs for word in operands[key][lane]]

    def mismatch(data: bytes) -> str | None:
        for lane, pair in enumerate(
            zip(operands.get(output, ()), _words(data, count), strict=False)
        ):
            for index, (recorded, got) in enumerate(zip(*pair, strict=True)):
                if recorded != got:
                    element = _element(function, lane, index, recorded ^ got)
                    place = f"{element}lane {lane}, register {index} of {output!r}"
                    return f"{place}: expected {recorded:08x}, got {got:08x}"
        return None

    source = render_part(
        KERNELS,
        "tiles" if function.moves_tiles else "registers",
        function=function,
        words=sum(inputs.values()),
        type_of=fragment_name,
    )
    data = struct.pack(f"<{len(words)}Q", *words)
    return Job(
        name,
        f"apply_{function.name}",
        source,
        function.isa_gate,
        data,
        WARP_LANES * count * 8,
        mismatch,
    )


def _element(function: MmaFunction, lane: int, register: int, wrong_bits: int) -> str:
    if function.moves_tiles:
        return ""
    d = function.entry.fragments[0]
    highest_wrong_bit = min(wrong_bits.bit_length(), d.register_bits) - 1
    index = (register * d.register_bits + highest_wrong_bit) // d.bits
    return "D[{}][{}], in ".format(*position(d, lane, index))


def replay_jobs(model: Model, path: Path, chip: Sm | None = None) -> Iterator[Job]:
    """A job for each line of a recording, to run on `chip`, or else on the line's own SM."""
    by_intrinsic = {
        each.entry.variants[0].intrinsic or "": each for each in mma_functions(model.near_entries)
    }
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        with located(Location(display_path(path), number)):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise UserError(f"not JSON: {str(error).replace('line 1 ', '')}") from None
            if not isinstance(record, dict) or not isinstance(name := record.get("intrinsic"), str):
                raise UserError("a recording is an object with an 'intrinsic'")
            if record.get("format", 1) != 1:
                raise UserError(f"this nvptxgen reads format 1, not {record['format']!r}")
            if name not in by_intrinsic:
                raise UserError(
                    f"nvptx_mma.h has no function for {name!r} in LLVM {model.release.number}, "
                    f"which --llvm chooses{suggestion(name, by_intrinsic)}"
                )
            if not (function := by_intrinsic[name]).is_emulated:
                raise UserError(f"the host mode does not emulate {name}")
            if record.get("instruction", function.opcode) != function.opcode:
                raise UserError(f"the 'instruction' of {name} is {function.opcode}")
            inputs, output, count = _keys(function)
            operands = {
                key: _operand(record, key, n) for key, n in (inputs | {output: count}).items()
            }
            if any(row >= WARP_LANES for (row,) in operands.get("row", ())):
                raise UserError(f"the tile has {WARP_LANES} rows")
            if not isinstance(named := record.get("sm", str(model.tensor_cores.default_sm)), str):
                raise UserError("'sm' must be a string, like \"sm_90\"")
            own = chip or Sm(known_version(model.release.grid, named, Sm).number)
        job = replace(_job(f"{name} (line {number})", function, operands), chip=own)
        if function.is_on_floats:
            d, a, *_ = function.entry.fragments
            job = replace(job, borrowing=model.tensor_cores.borrowing(d, a, own))
        yield job


def _operand(record: Mapping[str, object], key: str, count: int) -> Registers:
    lanes = record.get(key)
    if not isinstance(lanes, list) or len(lanes) != WARP_LANES:
        raise UserError(f"{key!r} must be a list of {WARP_LANES} strings")
    registers = [lane.split() if isinstance(lane, str) else [] for lane in lanes]
    for lane, words in enumerate(registers):
        if len(words) != count or not all(map(_HEX.fullmatch, words)):
            raise UserError(f"lane {lane} of {key!r} must have {count} registers in hex")
    return [[int(word, 16) for word in words] for words in registers]


class Recorder:
    """Makes jobs with seeded inputs for each emulated instruction, and formats their recordings."""

    def __init__(self, model: Model) -> None:
        self._inputs: dict[Job, tuple[MmaFunction, dict[str, Registers]]] = {}
        for function in mma_functions(model.near_entries):
            if not function.is_emulated:
                continue
            name = function.entry.variants[0].intrinsic or ""
            rng = np.random.default_rng(crc32(function.name.encode()))
            for _ in range(_FLOAT_EXECUTIONS if function.is_on_floats else 1):
                inputs = _random_inputs(rng, function)
                self._inputs[_job(name, function, inputs)] = function, inputs
        self.jobs = list(self._inputs)

    def line(self, job: Job, output: bytes, chip: Sm) -> str:
        function, inputs = self._inputs[job]
        _, key, count = _keys(function)
        digits = function.entry.fragments[0].register_bits // 4
        operands = {
            name: [" ".join(f"{word:0{digits}x}" for word in lane) for lane in registers]
            for name, registers in (inputs | {key: _words(output, count)}).items()
        }
        record = {
            "intrinsic": job.name,
            "instruction": function.opcode,
            "sm": str(chip),
            **operands,
        }
        return json.dumps(record, separators=(",", ":")) + "\n"


def _random_inputs(rng: np.random.Generator, function: MmaFunction) -> dict[str, Registers]:
    inputs = {
        key: rng.integers(0, 2**32, (WARP_LANES, n)).tolist()
        for key, n in _keys(function)[0].items()
    }
    if function.moves_tiles:
        return inputs | {"row": rng.permutation(WARP_LANES).reshape(-1, 1).tolist()}
    operands = function.entry.fragments[1:]
    if function.is_on_floats:
        packed = list(map(pack_codes, hard_floats(rng, *operands), operands))
    else:
        packed = [pack(random_operand(rng, f, (WARP_LANES, f.elements)), f) for f in operands]
    for fragment, data in zip(operands, packed, strict=True):
        words = np.frombuffer(data, f"<u{fragment.register_bits // 8}")
        inputs[fragment.matrix] = words.reshape(WARP_LANES, -1).tolist()
        if fragment.arrangement is Arrangement.SPARSE:
            # Each nibble of metadata holds two ascending indices into a group of four units. A
            # 32-bit element takes two adjacent units.
            pairs = [(0, 1), (2, 3)]
            if fragment.bits < 32:
                pairs += [(0, 2), (0, 3), (1, 2), (1, 3)]
            nibbles = rng.choice([first | second << 2 for first, second in pairs], (WARP_LANES, 8))
            inputs["metadata"] = (
                (nibbles << np.arange(0, 32, 4)).sum(axis=1, keepdims=True).tolist()
            )
    return inputs
