"""GPU trials that compare the PTX interpreter with real hardware, one instruction form at a time.

The interpreter and the GPU run the same function for each form. In that function a thread loads the
sources a, b, c and e from its record, runs the form, and stores the registers d, p and q.
"""

import re
import struct
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import product
from random import Random

from gpu_launches import Launch, Trial, cubin
from nvptxgen.judge.evaluator import FloatUnit
from nvptxgen.judge.formats import Format
from nvptxgen.loader.load import load
from nvptxgen.model.fragment import Encoding
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.integers import result_type
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE, moved, ones
from nvptxgen.ptx.memory import strided
from nvptxgen.ptx.opcode import Opcode, type_bits
from nvptxgen.ptx.parser import parse_module
from nvptxgen.ptx.warp import Warp
from nvptxgen.toolchain.tools import Tools

_SM = "sm_90"
_HEAD = f".version 8.7\n.target {_SM}\n.address_size 64\n"
_WARPS = 4
_RECORD = struct.Struct("<6Q")
"""A thread's record: the sources a, b, c and e, then d, then p and q. An atomic updates e."""
_WORDS = {
    "INT": "(s|u)(16|32|64)",
    "BITS": "b(16|32|64)",
    "FLOAT": "(f32|f64|f16|f16x2|bf16|bf16x2)",
    "SCALAR": "(s8|u8|s16|u16|s32|u32|s64|u64|f16|bf16|f32|f64)",
    "ROUND": "(|.rn|.rz|.rm|.rp)",
    "RELATION": "(eq|ne|lt|le|gt|ge|lo|ls|hi|hs|equ|neu|ltu|leu|gtu|geu|num|nan)",
    "SU": "(s32|u32)",
}
# Each pattern expands to every choice of the alternatives in its parentheses, and the expansions
# that ptxas refuses are dropped. A register with no width in its name gets its operand's width. The
# predicate r is the lowest bit of c.
_FORMS = (
    "(add|sub|min|max|div|rem)(|.sat|.relu).INT d, a, b",
    "(add|min|max)(|.relu).(s|u)16x2 d, a, b",
    "(abs|neg).INT d, a",
    "(mul|mul24).(lo|hi|wide).INT d, a, b",
    "(mad|mad24).(lo|hi)(|.sat).INT d, a, b, c",
    "mad.wide.(s|u)16 d, a, b, c32",
    "mad.wide.SU d, a, b, c64",
    "sad.INT d, a, b, c",
    "(and|or|xor).BITS d, a, b",
    "(not|cnot|popc|clz|brev).BITS d, a",
    "(shl|shr).(b|s|u)(16|32|64) d, a, b32",
    "bfind(|.shiftamt).INT d, a",
    "bfe.INT d, a, b32, c32",
    "bfi.BITS d, a, b, c32, e32",
    "(szext|bmsk).(clamp|wrap).(b|s|u)32 d, a, b",
    "fns.b32 d, a, b, c",
    "shf.(l|r).(clamp|wrap).b32 d, a, b, c",
    "prmt.b32(|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16) d, a, b, c",
    "lop3.b32 d, a, b, c, (0x1b|0x96|0xca|0xe8)",
    "(dp4a|dp2a.lo|dp2a.hi).SU.SU d, a, b, c",
    "v(add|sub|avrg|absdiff|min|max)(2|4).SU.SU.SU(|.sat|.add) d, a, b, c",
    "vset(2|4).SU.SU.(eq|ne|lt|le|gt|ge)(|.add) d, a, b, c",
    "(add|sub).cc.(s|u)(32|64) d, c, e; (addc|subc).u32 d32, a, b",
    "(add|sub).cc.u32 d, c, e; (addc|subc).cc.(s|u)(32|64) d, a, b; (addc|subc).u32 d32, 0, 0",
    "(add|sub).cc.u32 d, b, e; madc.(lo|hi).(s|u)(32|64) d, a, b, c",
    "(add|sub).cc.u32 d, b, e; (mad|madc).(lo|hi).cc.(s|u)(32|64) d, a, b, c; addc.u32 d32, 0, 0",
    "setp.RELATION(|.ftz).(s32|u32|s64|u16|b32|f32|f64|f16x2|bf16x2) p|q, a, b",
    "setp.RELATION(|.ftz).(f16|bf16) p, a, b",
    "setp.lt.(and|or|xor).(s32|f32|f16x2) p|q, a, b, (r|!r)",
    "set.(eq|lt|hs|gtu|nan)(|.ftz).(u16|s16|u32|s32|f32|f16|bf16|f16x2|bf16x2).(INT|FLOAT) d, a, b",
    "set.lt.(and|or|xor).(u32|f32|f16|f16x2).(s32|f32|f16|f16x2) d, a, b, (r|!r)",
    "selp.BITS d, a, b, r",
    "slct(|.ftz).b32.(s32|f32) d, a, b, c",
    "testp.(finite|infinite|number|notanumber|normal|subnormal).(f32|f64) p, a",
    "copysign.(f32|f64) d, a, b",
    "(add|sub|mul|div)ROUND(|.ftz)(|.sat).FLOAT d, a, b",
    "(fma|mad)ROUND(|.ftz)(|.sat|.relu).FLOAT d, a, b, c",
    "(rcp|sqrt|abs|neg)ROUND(|.ftz).FLOAT d, a",
    "(min|max)(|.ftz)(|.NaN)(|.xorsign.abs).FLOAT d, a, b",
    "cvt(ROUND|.rni|.rzi|.rmi|.rpi)(|.ftz)(|.sat).SCALAR.SCALAR d, a",
    "cvt.(rn|rz|rna)(|.relu)(|.satfinite).(f16|bf16|tf32).f32 d, a",
    "cvt.(rn|rz)(|.relu)(|.satfinite).(f16x2|bf16x2|e4m3x2|e5m2x2).f32 d, a, b",
    "cvt.rn(|.relu)(|.satfinite).(f16x2|e4m3x2|e5m2x2).(f16x2|e4m3x2|e5m2x2) d, a",
    "cvt.pack.sat.(s|u)16.s32 d32, a, b",
    "cvt.pack.sat.(s|u)(2|4|8).s32.b32 d32, a, b, c",
    "shfl.sync.(up|down|bfly|idx).b32 d|p, a, b, (c|0|31|0x1807|0x1c00), -1",
    "vote.sync.(all|any|uni).pred p, (r|!r), -1",
    "vote.sync.ballot.b32 d, (r|!r), -1",
    "match.any.sync.b(32|64) d32, a, -1",
    "match.all.sync.b(32|64) d32|p, (a|5), -1",
    "redux.sync.(add|min|max|and|or|xor).(b|s|u)32 d, a, -1",
    "atom.(add|min|max|inc|dec|and|or|xor|exch).(BITS|INT|f32|f64) d, [record+24], a",
    "atom.add.noftz.FLOAT d, [record+24], a",
    "atom.cas.BITS d, [record+24], (a|e), b",
)


def _choices(pattern: str) -> Iterator[str]:
    if not (last := re.search(r"\(([^()]*)\)", pattern)):
        yield pattern
        return
    for word in last[1].split("|"):
        yield from _choices(pattern[: last.start()] + word + pattern[last.end() :])


def _with_widths(instruction: str) -> str:
    name, operands = instruction.split(maxsplit=1)
    opcode = Opcode.parse(name)
    result, source = (max(bits, 16) for bits in (type_bits(result_type(opcode)), opcode.bits))
    operands = re.sub(r"\b[abce]\b", rf"\g<0>{source}", operands)
    return name + " " + re.sub(r"\bd\b", f"d{result}", operands)


def _function(index: int, form: str) -> str:
    """A function that runs a form, and a kernel that calls it, all on one line."""
    sources = "".join(
        f"ld.b{bits} {name}{bits}, [record+{8 * place}]; "
        for (place, name), bits in product(enumerate("abce"), (16, 32, 64))
        if f"{name}{bits}" in form or (name, bits) == ("c", 32)
    )
    registers = "".join(f".reg .b{n} a{n}, b{n}, c{n}, d{n}, e{n}; " for n in (16, 32, 64))
    stores = "".join(f"st.b{n} [record+32], d{n}; " for n in (64, 32, 16) if f"d{n}" in form)
    return (
        f".func f{index}(.param .b64 mine) {{ {registers}.reg .b64 record; .reg .b32 t; "
        f".reg .pred p, q, r; ld.param.b64 record, [mine]; {sources}and.b32 t, c32, 1; "
        f"setp.ne.b32 r, t, 0; mov.pred p, 0; mov.pred q, 0; {form}; {stores}"
        "selp.b32 t, 1, 0, p; st.b32 [record+40], t; selp.b32 t, 1, 0, q; st.b32 [record+44], t; "
        f"ret; }} .entry k{index}(.param .b64 all) {{ .reg .b64 record; .reg .b32 t; "
        ".param .b64 mine; ld.param.b64 record, [all]; mov.u32 t, %tid.x; "
        f"mad.wide.u32 record, t, {_RECORD.size}, record; st.param.b64 [mine], record; "
        f"call f{index}, (mine); ret; }}\n"
    )


def _module(forms: Sequence[str]) -> str:
    return _HEAD + "".join(_function(*each) for each in enumerate(forms))


def _legal_forms(tools: Tools) -> list[str]:
    patterns = (re.sub("|".join(_WORDS), lambda word: _WORDS[word[0]], each) for each in _FORMS)
    choices = dict.fromkeys(choice for pattern in patterns for choice in _choices(pattern))
    forms = ["; ".join(map(_with_widths, choice.split("; "))) for choice in choices]
    command = [str(tools.assemblers[0].path), f"-arch={_SM.replace('sm', 'compute')}", "-"]
    errors = subprocess.run(command, input=_module(forms), capture_output=True, text=True).stderr
    refused = set(map(int, re.findall(r"line ([0-9]+); error", errors)))
    return [form for line, form in enumerate(forms, _HEAD.count("\n") + 1) if line not in refused]


def _element(random: Random, type_: Format) -> int:
    """The bits of a random value, biased to edge cases and to rounding ties of narrower types."""
    bits, code = type_.bits, type_.encoding
    if not type_.is_float:
        power = 1 << random.choice([0, 7, 8, 15, 16, 23, 31, bits - 1])
        near = random.choice([power, -power]) + random.randint(-1, 1)
        return random.choice([random.getrandbits(bits), random.randint(-3, 40), near]) & ones(bits)
    top, bias = ones(code.exponent), code.bias
    near_one, further = bias + random.randint(-2, 3), bias + random.randint(-26, 65)
    exponent = random.choice([0, 1, top - 1, top, near_one, near_one, further, further])
    dropped = random.randint(0, code.mantissa)
    noise = random.getrandbits(code.mantissa)
    mantissa = random.choice([0, ones(code.mantissa), noise, noise >> dropped << dropped])
    size = min(max(exponent, 0), top) << code.mantissa | mantissa
    return random.getrandbits(1) << (bits - 1) | size


@cache
def _records(type_: Format) -> bytes:
    random, data = Random(type_.bits), b""
    for thread in range(_WARPS * WARP_SIZE):
        lanes = range(max(32 // type_.bits, 1) if type_.is_float else type_.lanes)
        a, b, c, e = (sum(_element(random, type_) << type_.bits * i for i in lanes) for _ in "abce")
        data += _RECORD.pack(a, b if thread % 8 else a, c, e if thread % 5 else c, 0, 0)
    return data


def _interpreted(form: str, data: bytes, unit: FloatUnit) -> list[tuple[int, ...] | None]:
    """Each thread's record after the interpreter has run, or None where the result is undefined."""
    module, records = parse_module(_function(0, form)), list(_RECORD.iter_unpack(data))
    after: list[tuple[int, ...] | None] = []
    for start in range(0, len(records), WARP_SIZE):
        warp, mine = Warp(module, float_unit=unit), strided(1 << 32)
        places = [moved(mine, offset) for offset in range(0, _RECORD.size, 8)]
        columns = zip(*records[start : start + WARP_SIZE], strict=True)
        for place, column in zip(places, columns, strict=True):
            warp.memory.store(place, 8, column, ALL_LANES)
        warp.call(module.functions["f0"], [mine])
        if warp.machine.uninterpreted:
            raise PtxError("the interpreter does not compute it")
        rows = zip(*(warp.memory.load(place, 8, ALL_LANES) for place in places), strict=True)
        after += (None if warp.machine.open_lanes >> i & 1 else row for i, row in enumerate(rows))
    return after


def _values(type_: Format | None, record: Sequence[int]) -> list[object]:
    """The values that a form left in e, d, p and q, with all NaNs made equal."""
    if not (type_ and type_.is_float):
        return list(record[3:])
    shifts = range(0, type_.bits * type_.lanes, type_.bits)
    return [*(type_.code(type_.value(w >> s)) for w in record[3:5] for s in shifts), record[5]]


def _mismatch(
    form: str, result: Format | None, data: bytes, unit: FloatUnit, output: bytes
) -> str | None:
    try:
        after = _interpreted(form, data, unit)
    except PtxError as error:
        return str(error)
    rows = zip(_RECORD.iter_unpack(data), _RECORD.iter_unpack(output), after, strict=True)
    if not (defined := [(given, real, ours) for given, real, ours in rows if ours]):
        return "the interpreter leaves every result open"
    wrong = [
        (given[:4], real[3:], ours[3:])
        for given, real, ours in defined
        if real != ours and _values(result, real) != _values(result, ours)
    ]
    if not wrong:
        return None
    given, real, ours = (" ".join(f"{word:x}" for word in words) for words in wrong[0])
    return f"{len(wrong)} threads differ; for {given} the GPU leaves {real}, and we leave {ours}"


def _trial(launch: Launch, form: str, encodings: Mapping[str, Encoding], unit: FloatUnit) -> Trial:
    types = Opcode.parse(form.split()[0]).types
    result, source = (Format.named(type_, encodings) for type_ in (types[0], types[-1]))
    data = _records(source or Format(32, Encoding(is_signed=False)))
    mismatch = partial(_mismatch, form, result, data, unit)
    return Trial(form, [launch._replace(arguments=(data,))], mismatch)


def instruction_trials(tools: Tools) -> Iterator[Trial]:
    forms, encodings = _legal_forms(tools), load().encodings
    image, unit = cubin(tools.assemblers[0].path, _module(forms), _SM), FloatUnit(encodings)
    for index, form in enumerate(forms):
        yield _trial(Launch(image, f"k{index}", _WARPS * WARP_SIZE, ()), form, encodings, unit)
