"""The interpreter against references that others wrote: the host, CUDA's headers, and ptxas."""

import re
from itertools import product
from pathlib import Path

from nvptxgen.judge.evaluator import Evaluator, FloatUnit
from nvptxgen.judge.inputs import InputKind, column
from nvptxgen.judge.vectors import vectors
from nvptxgen.model.ctype import CType
from nvptxgen.model.signature import ValueType
from nvptxgen.ptx.lanes import ones, uniform
from nvptxgen.ptx.module import Module
from nvptxgen.ptx.opcode import Opcode, type_bits
from nvptxgen.ptx.parser import parse_instruction, parse_module
from nvptxgen.ptx.warp import Warp
from support import execute, llvm_bin, need, succeed, tools, write

# Each is a function of two 64-bit words. None has undefined behaviour, or shows a NaN's bits.
PROGRAMS = [
    "return a * b + (a >> (b & 63)) - (s64(a) >> (b & 63)) + (u32(a) << (b & 31));",
    "return b && s64(b) != -1 ? a / b + a % b + s64(a) / s64(b) + s64(a) % s64(b) : 7;",
    "return u32(b) > 1 && int(b) != -1 ? u32(a) / u32(b) + u64(int(a) % int(b)) : a / 10;",
    "return u64(s64(int(a)) * int(b)) ^ u64((unsigned __int128)a * b >> 64) ^ u64((__int128)s64(a) * s64(b) >> 64);",
    "return u64(short(a) + (signed char)b) + (unsigned char)(a >> 8) * (unsigned short)b;",
    "return (int(a) < int(b) ? int(a) : int(b)) + (a > b ? a : b) + (s64(a) <= s64(b)) + 2 * (u32(a) >= u32(b));",
    "u32 x = a, n = b & 31; return (x << n | x >> (-n & 31)) + (x >> 24 | (x >> 8 & 0xff00) | (x & 0xff00) << 8 | x << 24);",
    "unsigned __int128 x = (unsigned __int128)a << 64 | b; x += (unsigned __int128)b << 64 | a; return u64(x >> 64) ^ u64(x - 5);",
    "u64 n = 0; for (u32 x = a & 0xfff; x; x &= x - 1) n += x & 1 ? b : x; return n;",
    "unsigned char t[16]; for (int i = 0; i < 16; ++i) t[i] = (i < 8 ? a : b) >> i % 8 * 8; t[a & 15] ^= 0x5a; return t[b & 15] + 256 * t[a >> 60];",
    "static const short t[4] = {3, -1, 4, -15}; return t[a & 3] + gcd(a & 255, b & 255);",
    "float x = real(a), y = real(b); return bits(x + y) ^ bits(x * y) << 1 ^ bits(x / y) << 2 ^ bits(x - y) << 3;",
    "float x = real(a), y = real(b); return (x < y) + 2 * (x >= y) + 4 * (x != y) + 8 * !(x > y) + 16 * (x == y);",
    "float x = real(a); return (x > -1e9f && x < 1e9f ? int(x) : 0) + bits(float(s64(b))) + bits(float(double(b) / 3));",
]  # fmt: skip
PRELUDE = """typedef unsigned long long u64; typedef long long s64; typedef unsigned u32;
DEVICE inline float real(u32 word) { union { u32 w; float f; } u = {word}; return u.f; }
DEVICE inline u64 bits(float x) { union { float f; u32 w; } u = {x}; return x == x ? u.w : 1; }
DEVICE __attribute__((noinline)) u32 gcd(u32 a, u32 b) { return b ? gcd(b, a % b) : a; }
"""
SOURCE = PRELUDE + "".join(
    f'extern "C" DEVICE u64 f{n}(u64 a, u64 b) {{ {body} }}\n' for n, body in enumerate(PROGRAMS)
)
INPUTS = [
    (
        column(ValueType.of(CType(code), size), InputKind.EDGES, seed),
        column(ValueType.of(CType(code), size), InputKind.EDGES, seed + 1),
    )
    for code, size, seed in (("LLi", 8, 1), ("i", 4, 3), ("f", 4, 5))
]


def on_the_host(source, *flags):
    succeed(
        llvm_bin(22) / "clang++",
        "-w",
        "-ffp-contract=off",
        *flags,
        write("host.cpp", f"#include <cstdio>\n{source}"),
    )
    return list(map(int, succeed("./a.out").split()))


def sdk():
    wheels = (ptxas.path.parent.parent for ptxas in tools().assemblers)
    return need(
        next((each for each in wheels if (each / "include/cccl").exists()), None),
        "the extra 'cuda'",
    )


def test_c_gives_what_it_gives_on_the_host_whichever_compiler_made_the_ptx(model):
    pairs = ", ".join(
        f"{{{a}ull, {b}ull}}" for columns in INPUTS for a, b in zip(*columns, strict=True)
    )
    calls = "".join(
        f'for (auto p : pairs) printf("%llu\\n", f{n}(p[0], p[1]));' for n in range(len(PROGRAMS))
    )
    expected = on_the_host(
        f"{SOURCE}u64 pairs[][2] = {{{pairs}}}; int main() {{ {calls} }}", "-DDEVICE="
    )
    path, device = write("device.cu", SOURCE), "-DDEVICE=__attribute__((device))"
    flags = (
        "-cc1",
        "-triple",
        "nvptx64-nvidia-cuda",
        "-fcuda-is-device",
        "-target-cpu",
        "sm_70",
        "-ffp-contract=off",
    )
    commands = [
        (llvm_bin(release) / "clang", *flags, level, "-S")
        for release in (14, 22)
        for level in ("-O0", "-O2")
    ]
    commands.append((sdk() / "bin/nvcc", "-ptx", "-rdc=true", "-fmad=false"))
    for command in commands:
        succeed(*command, device, path, "-o", "device.ptx")
        module = parse_module(Path("device.ptx").read_text())
        results = (
            Warp(module, float_unit=FloatUnit(model.encodings)).call(
                module.functions[f"f{n}"], columns
            )[0]
            for n in range(len(PROGRAMS))
            for columns in INPUTS
        )
        assert [value for lanes in results for value in lanes] == expected, command


def interpreted(model, opcode, row):
    """None where the ISA leaves it open."""
    warp, names = Warp(Module(), float_unit=FloatUnit(model.encodings)), "abcd"[: len(row)]
    line = parse_instruction(f"{opcode} result, {', '.join(names)}")
    result = warp.run([line], dict(zip(names, map(uniform, row), strict=True)))["result"][0]
    assert not warp.machine.log, f"{opcode} is uninterpreted"
    return None if warp.machine.open_lanes else result


def host_conversions():
    """Each opcode with CUDA's expression for it, on floats `a` and `b` or on the bits `w`."""
    for ours, theirs in (("rn", "rn"), ("rz", "rz"), ("rm", "rd"), ("rp", "ru")):
        yield f"cvt.{ours}.f16.f32", f"__half_raw(__float2half_{theirs}(a)).x"
        yield f"cvt.{ours}.bf16.f32", f"__nv_bfloat16_raw(__float2bfloat16_{theirs}(a)).x"
        yield f"cvt.{ours}.f16.s32", f"__half_raw(__int2half_{theirs}(int(w))).x"
    yield "cvt.rn.f16x2.f32", "pair(__floats2half2_rn(b, a))"
    yield "cvt.rn.bf16x2.f32", "pair(__floats2bfloat162_rn(b, a))"
    yield "cvt.rzi.s32.f16", "unsigned(__half2int_rz(__half_raw{(unsigned short)w}))"
    for name in ("e4m3", "e5m2"):
        yield (
            f"cvt.rn.satfinite.{name}x2.f32",
            f"__nv_cvt_float2_to_fp8x2({{b, a}}, __NV_SATFINITE, __NV_{name.upper()})",
        )
        yield f"cvt.rn.f16x2.{name}x2", f"pair(__nv_cvt_fp8x2_to_halfraw2(w, __NV_{name.upper()}))"
    for name, size in (("e2m3", "fp6"), ("e3m2", "fp6"), ("e2m1", "fp4")):
        yield (
            f"cvt.rn.satfinite.{name}x2.f32",
            f"__nv_cvt_float2_to_{size}x2({{b, a}}, __NV_{name.upper()}, cudaRoundNearest)",
        )
        yield (
            f"cvt.rn.f16x2.{name}x2",
            f"pair(__nv_cvt_{size}x2_to_halfraw2(w, __NV_{name.upper()}))",
        )


def test_conversions_agree_with_cudas_own_on_the_host(model):
    lines, cases = [], []
    for opcode, expression in host_conversions():
        evaluator = Evaluator.of(Opcode.parse(opcode), model.encodings)
        rows = vectors(evaluator)
        data = ", ".join(f"{{{row[0]}u, {row[-1]}u}}" for row in rows)
        lines.append(
            f"run({{{data}}}, [](unsigned w, float a, float b) {{ return {expression}; }});"
        )
        cases += [(opcode, evaluator, row) for row in rows]
    headers = "".join(
        f"#include <cuda_{name}.h>\n" for name in ("fp16", "bf16", "fp8", "fp6", "fp4")
    )
    source = f"""{headers}#include <initializer_list>
        struct Row {{ union {{ unsigned w; float a; }}; union {{ unsigned v; float b; }}; }};
        template <class T> unsigned pair(T x) {{ unsigned w; __builtin_memcpy(&w, &x, 4); return w; }}
        template <class F> void run(std::initializer_list<Row> rows, F f) {{
          for (Row row : rows) printf("%u\\n", unsigned(f(row.w, row.a, row.b)));
        }}
        int main() {{ {" ".join(lines)} }}"""
    results = on_the_host(source, f"-I{sdk()}/include", f"-I{sdk()}/include/cccl")
    for (opcode, evaluator, row), bits in zip(cases, results, strict=True):
        assert evaluator.accepts(row, bits), (
            opcode,
            evaluator.show(row),
            evaluator.show(row, bits),
        )
        assert "nan" in evaluator.show(row) or interpreted(model, opcode, row) == bits


INTEGER_TYPES = ("s32", "u32", "s64", "u64")
# With the number of its sources. ptxas folds no fma or division, and few roundings but to nearest.
FOLDED_BY_PTXAS = {
    **{f"{op}.{type_}": 2 for op in ("add", "sub", "mul.lo", "min", "max", "shr") for type_ in INTEGER_TYPES},
    **{f"{op}.{type_}": 2 for op in ("mul.hi", "mul24.lo", "mul24.hi", "mul.wide") for type_ in INTEGER_TYPES[:2]},
    **{f"{op}.{type_}": 3 for op in ("mad.lo", "bfe") for type_ in INTEGER_TYPES[:2]},
    **{f"{op}.b32": 2 for op in ("and", "or", "xor", "shl")},
    **{f"shf.{side}.{mode}.b32": 3 for side in "lr" for mode in ("wrap", "clamp")},
    **dict.fromkeys(("abs.s32", "neg.s64", "not.b32", "popc.b32", "clz.b32", "brev.b32", "bfind.s32", "bfind.u32"), 1),
    "bfi.b32": 4,
    "add.sat.s32": 2,
    **{f"{op}.rn{ftz}.f32": 2 for op, ftz in product(("add", "mul"), ("", ".ftz"))},
    **{f"{op}.{type_}": 2 for op in ("min", "max") for type_ in ("f32", "f64")},
    **{f"cvt.{mode}.{to}.f32": 1 for mode in ("rni", "rzi") for to in ("s32", "u32")},
    **{f"cvt.rn.f32.{source}": 1 for source in ("s32", "u32", "f64")},
}  # fmt: skip


def kernel(model, name, opcode, arity, flip=0):
    """It keeps its barrier unless ptxas folds every call, and to what the interpreter gives."""
    parsed = Opcode.parse(opcode)
    evaluator, size = Evaluator.of(parsed, model.encodings), parsed.bits // 8
    is_float = any(type_[0] == "f" for type_ in parsed.types)
    rows = (
        vectors(evaluator)
        if is_float
        else zip(
            *(
                column(ValueType.of(CType("i"), size), InputKind.EDGES, seed)
                for seed in range(arity)
            ),
            strict=True,
        )
    )
    width = type_bits(parsed.types[0]) * (2 if "wide" in opcode else 1)
    lines = []
    for row in rows:
        if parsed.mnemonic in ("shr", "bfe", "bfi"):  # The ISA gives counts and places a range.
            first = 2 if parsed.mnemonic == "bfi" else 1
            row = (*row[:first], *(each & 255 for each in row[first:]))
        bits = interpreted(model, opcode, row)
        if bits is not None and not (is_float and "nan" in evaluator.show(row)):
            prefix = {"f32": "0f{:08X}", "f64": "0d{:016X}"}.get(parsed.types[-1], "{:#x}U")
            call, bits = f"{opcode} d, {', '.join(map(prefix.format, row))};", bits ^ flip
            halves = (
                "mov.b64 {low, high}, d;" if width == 64 else "mov.b32 low, d; mov.b32 high, 0;"
            )
            wanted = f"xor.b32 low, low, {bits & ones(32):#x}; xor.b32 high, high, {(bits & ones(width)) >> 32:#x};"
            lines.append(
                f"{call} {halves} {wanted} or.b32 wrong, wrong, low; or.b32 wrong, wrong, high;"
            )
    assert len(lines) > 8
    body = "\n".join(lines)
    return f".entry {name}() {{ .reg .b{width} d; .reg .b32 low, high, wrong; .reg .pred p; mov.b32 wrong, 0;\n{body}\nsetp.ne.b32 p, wrong, 0; @p bar.sync 0; ret; }}\n"


def test_ptxas_folds_constants_to_what_the_interpreter_gives(model):
    kernels = [kernel(model, f"k{n}", *each) for n, each in enumerate(FOLDED_BY_PTXAS.items())]
    kernels.append(kernel(model, "control", "add.s32", 2, flip=1))
    source = ".version 8.0\n.target sm_80\n.address_size 64\n" + "".join(kernels)
    done = execute(tools().assemblers[0].path, "-v", "-arch=sm_80", write("k.ptx", source))
    barriers = dict(re.findall(r"(?s)entry function '(\w+)'.*?used ([0-9]+) barriers", done.err))
    assert barriers.get("control") == "1", done.err
    assert [opcode for n, opcode in enumerate(FOLDED_BY_PTXAS) if barriers[f"k{n}"] != "0"] == []
