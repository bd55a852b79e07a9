"""The evaluator against the host's own floating point, and against values from the ISA's text."""

import struct

import pytest

from nvptxgen.judge.evaluator import Evaluator
from nvptxgen.judge.vectors import vectors
from nvptxgen.numerics.values import value_jobs
from nvptxgen.ptx.opcode import Opcode
from support import llvm_bin, succeed, write

MODES = {"rn": "FE_TONEAREST", "rz": "FE_TOWARDZERO", "rm": "FE_DOWNWARD", "rp": "FE_UPWARD"}
C_TYPES = {"f32": "float", "f64": "double", "s32": "int", "u32": "unsigned", "s64": "long long"}
OPERATIONS = {"add": "a + b", "mul": "a * b", "div": "a / b", "fma": "std::fma(a, b, c)"}
OPERATIONS |= {"rcp": "1 / a", "sqrt": "std::sqrt(a)"}


def f32(value):
    return struct.unpack("I", struct.pack("f", value))[0]


def test_each_rounding_agrees_with_the_hosts(model):
    forms = [
        (f"{op}.{{}}.{t}", t, t, text) for op, text in OPERATIONS.items() for t in ("f32", "f64")
    ]
    forms += [(f"cvt.{{}}.f32.{t}", "f32", t, "a") for t in C_TYPES if t != "f32"]
    lines, cases = [], []
    for pattern, result, source, text in forms:
        for rounding, mode in MODES.items():
            instruction = Evaluator.of(Opcode.parse(pattern.format(rounding)), model.encodings)
            types, rows = f"{C_TYPES[result]}, {C_TYPES[source]}", vectors(instruction)
            data = ", ".join("{" + ", ".join(f"{word}ull" for word in row) + "}" for row in rows)
            lines.append(
                f"run<{types}>({mode}, {{{data}}}, [](auto a, auto b, auto c) {{ return {text}; }});"
            )
            cases += [(instruction, row) for row in rows]
    program = """#include <array>
        #include <cfenv>
        #include <cmath>
        #include <cstdio>
        #include <cstring>
        #include <initializer_list>
        using Row = std::array<unsigned long long, 3>;
        template <class R, class S, class F> void run(int mode, std::initializer_list<Row> rows, F f) {
          for (Row row : rows) {
            S in[3];
            for (int i = 0; i < 3; ++i) std::memcpy(&in[i], &row[i], sizeof(S));
            std::fesetround(mode);
            R out = R(f(in[0], in[1], in[2]));
            unsigned long long bits = 0;
            std::memcpy(&bits, &out, sizeof out);
            std::printf("%llu\\n", bits);
          }
        }
        int main() { BODY }""".replace("BODY", "\n".join(lines))
    succeed(llvm_bin(22) / "clang++", "-w", "-frounding-math", write("host.cpp", program))
    results = list(map(int, succeed("./a.out").split()))
    assert len(results) > 1000
    for (instruction, row), bits in zip(cases, results, strict=True):
        assert instruction.accepts(row, bits), (instruction, instruction.show(row), bits)
        is_nan = "nan" in instruction.show(row).partition(" for ")[0]
        assert is_nan or not instruction.accepts(row, bits ^ 1)


@pytest.mark.parametrize(
    ("opcode", "arguments", "bits"),
    [
        ("cvt.rz.f32.s32", [16777219], 0x4B800001),
        ("cvt.rzi.s32.f32", [f32(1e20)], 2**31 - 1),
        ("cvt.rni.s32.f32", [f32(2.5)], 2),
        ("cvt.rmi.u32.f32", [f32(-0.5)], 0),
        ("cvt.rni.s32.f32", [0x7FC00000], 0),
        ("cvt.rni.u64.f32", [0x7FC00000], 2**63),
        ("cvt.rpi.s32.f32", [1], 1),
        ("cvt.rpi.ftz.s32.f32", [1], 0),
        ("cvt.rn.f16.f32", [f32(65520)], 0x7C00),
        ("cvt.rn.satfinite.f16.f32", [f32(1e9)], 0x7BFF),
        ("cvt.rn.f16.f32", [f32(2**-25 * 3)], 2),
        ("cvt.rn.relu.bf16x2.f32", [f32(1), f32(-1)], 0x3F800000),
        ("cvt.rna.tf32.f32", [f32(1 + 2**-11)], f32(1 + 2**-10)),
        ("cvt.rn.satfinite.e4m3x2.f32", [f32(1000), f32(1)], 0x7E38),
        ("cvt.rn.satfinite.e2m1x2.f32", [f32(-5), f32(0.5)], 0xE1),
        ("cvt.rn.f16x2.e5m2x2", [0x3CBC], 0x3C00BC00),
        ("add.rn.sat.f32", [f32(3), f32(4)], f32(1)),
        ("min.f32", [0, f32(-0.0)], f32(-0.0)),
        ("max.f32", [0x7FC00000, f32(-2)], f32(-2)),
        ("max.xorsign.abs.f32", [f32(-3), f32(2)], f32(-3)),
        ("mul.hi.s32", [2**32 - 1, 2], 2**32 - 1),
        ("mul24.lo.s32", [0xFFFFFF, 3], 2**32 - 3),
        ("sad.u32", [3, 10, 1], 8),
        ("prmt.b32", [0x33221180, 0x77665544, 0x8740], 0xFF774480),
    ],
)
def test_values_that_the_isa_defines(model, opcode, arguments, bits):
    instruction = Evaluator.of(Opcode.parse(opcode), model.encodings)
    assert instruction.accepts(arguments, bits)
    assert not instruction.accepts(arguments, bits ^ (1 << 13 if "tf32" in opcode else 1))


@pytest.mark.parametrize(
    "opcode", ["sin.approx.f32", "div.approx.f32", "add.f32", "cvt.rs.f16x2.f32"]
)
def test_an_instruction_with_no_one_result_has_no_evaluator(model, opcode):
    assert Evaluator.of(Opcode.parse(opcode), model.encodings) is None


def test_a_gpu_job_judges_its_output_by_the_same_vectors(model):
    job = next(job for job in value_jobs(model) if job.name == "__nvvm_mulhi_ui")
    words = struct.unpack(f"<{len(job.input) // 8}Q", job.input)
    right = [a * b >> 32 for a, b in zip(words[::2], words[1::2], strict=True)]
    assert job.mismatch(struct.pack(f"<{len(right)}Q", *right)) is None
    assert "MPFR gives" in job.mismatch(struct.pack(f"<{len(right)}Q", *right[:-1], right[-1] + 1))
