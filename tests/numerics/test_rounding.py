"""How the host mode rounds on each chip, on sums that are worked out from the rules."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import score
from host_mode import host_program
from nvptxgen import load
from nvptxgen.model.errors import UserError
from nvptxgen.model.tensor_cores import Method, Summation
from nvptxgen.numerics.sums import rounded_product
from support import ROOT, nvptxgen, write

HALVES, SHORT, QUADS = (
    "m16n8k16_row_col_f32_f32",
    "m16n8k8_row_col_f32_f32",
    "m8n8k4_row_col_f32_f32",
)
TO_HALF, FP8 = "m16n8k16_row_col_f16_f16", "m16n8k32_row_col_f32_e5m2_e5m2_f32"
FRAGMENTS = {
    HALVES: "a_16x16_f16, b_16x8_f16, c_16x8_f32",
    SHORT: "a_16x8_f16, b_8x8_f16, c_16x8_f32",
    QUADS: "a_8x4_f16_quads_row, b_4x8_f16_quads_col, c_8x8_f32_quads_row",
    TO_HALF: "a_16x16_f16, b_16x8_f16, c_16x8_f16",
    FP8: "a_16x32_e5m2, b_32x8_e5m2, c_16x8_f32",
}


def powers(exponent, count):
    """Pairs of factors, each of whose products is a power of two."""
    return [(2.0 ** (exponent // 2), 2.0 ** (exponent - exponent // 2))] * count


CANCELLING = [(1, 1), (-1, 1), *[(0, 0)] * 6, *powers(-28, 1)]
# An instruction, its pairs of factors, C, and D on each chip.
SUMS = [
    # A term keeps 23 bits below the largest on Volta, 24 on Ampere and 25 on Hopper.
    (QUADS, powers(-24, 2), 1, {700: 1, 900: 1 + 2**-23}),
    (SHORT, powers(-24, 2), 1, {750: 1 + 2**-23, 800: 1 + 2**-23}),
    (HALVES, powers(-25, 4), 1, {800: 1, 890: 1, 900: 1 + 2**-23, 1200: 1 + 2**-23}),
    (HALVES, powers(-26, 16), 1, {900: 1}),
    # The ninth product is in a block of its own on Ampere.
    (HALVES, CANCELLING, 0, {800: 2**-28, 900: 0}),
    # A product is not normalised: 1.5 * 1.5 has the exponent 0, and 2.25 * 1 has 1.
    (HALVES, [(1.5, 1.5), *powers(-25, 8)], 0, {900: 2.25 + 2**-22}),
    (HALVES, [(2.25, 1), *powers(-25, 8)], 0, {900: 2.25}),
    # A sum in f32 is truncated, and one in f16 is rounded to nearest.
    (HALVES, powers(-25, 3), 1, {900: 1}),
    (TO_HALF, powers(-12, 3), 1, {900: 1 + 2**-10}),
    # Ada keeps 13 bits of fp8. Hopper adds C last, and rounds that sum to nearest.
    (FP8, powers(-14, 2), 1, {890: 1, 900: 1 + 2**-13}),
    (FP8, powers(-25, 3), 1, {900: 1 + 2**-23, 1200: 1}),
]
DOT_PRODUCT = r"""
template <class A, class B, class C, class Mma>
void dot(Mma mma, std::vector<double> pairs, double addend) {
  host::run_warp([&] {
    auto fill = [](auto &to, auto value_at) {
      for (int i = 0, size = to.format().bits / 8; i < to.elements; ++i) {
        using type = typename std::decay_t<decltype(to)>::element;
        const uint64_t raw = host::encode_float(value_at(to.where(lane_id(), i)), type::code());
        std::memcpy(reinterpret_cast<char *>(to.r) + i * size, &raw, size);
      }
    };
    A a; B b; C c;
    pairs.resize(64);
    fill(a, [&](position at) { return pairs[2 * at.column]; });
    fill(b, [&](position at) { return pairs[2 * at.row + 1]; });
    fill(c, [&](position) { return addend; });
    mma(c, a, b, c);
    const int bits = c.format().bits;
    if (!lane_id())
      std::printf("%a ", host::decode(host::get_bits(c.r, bits, 0), bits, C::element::code()));
  });
}"""


def test_each_chip_rounds_by_its_rule():
    calls, expected = [], []
    for name, pairs, c, by_chip in SUMS:
        factors = ", ".join(repr(float(factor)) for pair in pairs for factor in pair)
        for arch, d in by_chip.items():
            calls.append(f"dot<{FRAGMENTS[name]}>(mma_{name}<{arch}>, {{{factors}}}, {c});")
            expected.append(d)
    done = host_program("\n".join(calls), DOT_PRODUCT)
    assert list(map(float.fromhex, done.out.split())) == expected, done.err


@pytest.mark.quick
@pytest.mark.parametrize(
    ("summation", "d"),
    [
        (Summation(Method.ALIGNED, block=8, bits=24, truncate=23), 1),
        (Summation(Method.ALIGNED, block=2, bits=25, truncate=23), 1),
        (Summation(Method.ALIGNED, block=8, bits=25, truncate=23), 1 + 2**-23),
        (Summation(Method.WIDENED, bits=25, truncate=23), 1 + 2**-22),
        (Summation(Method.SCALAR, block=1), 1),
        (Summation(Method.SCALAR, block=8), 1 + 2**-22),
        (Summation(Method.FUSED), 1 + 2**-22),
    ],
)
def test_the_reference_adds_seven_small_products_to_one(summation, d):
    a, b = np.full((1, 8), 2.0**-25), np.array([[1.0]] * 7 + [[0.0]])
    assert rounded_product(a, b, np.ones((1, 1)), 8, summation) == d


def test_the_macro_chooses_the_chip_and_its_instructions():
    call = "c_16x8_f32 c; mma_m16n8k16_row_col_bf16(c, {}, {}, c);"
    assert "needs sm_80+" in host_program(call, flags=["-DNVPTX_MMA_HOST_ARCH=750"]).err


@pytest.mark.parametrize("arch", [0, 80, 805, 8000])
def test_a_number_that_is_no_chip_does_not_compile(arch):
    assert "is no chip" in host_program("", flags=[f"-DNVPTX_MMA_HOST_ARCH={arch}"]).err


def test_run_rounds_as_the_chip_that_it_is_given_and_says_what_that_borrows():
    done = nvptxgen("run", "--sm", "sm_75", "congruous_f16_128x128x8_*")
    assert (done.status, done.out) == (0, "On the CPU: 2 passed, 0 failed, 0 skipped\n")
    assert "sm_75 has no recording of f16 to f32, and borrows the rule of sm_80" in done.err


def test_a_replay_takes_its_chip_from_the_option_or_else_from_each_line():
    def lanes(*words):
        return [" ".join(words)] * 32

    # Each of the 16 products is 2 ** -25, which only Hopper keeps beside a C of 1.
    operands = {"a": lanes(*["0c000c00"] * 4), "b": lanes(*["08000800"] * 2)}
    record = {"intrinsic": f"llvm.nvvm.mma.{HALVES.replace('_', '.')}", **operands}
    record |= {"c": lanes(*["3f800000"] * 4), "d": lanes(*["3f800000"] * 4)}
    path = write("r.jsonl", "".join(json.dumps(record | {"sm": sm}) + "\n" for sm in ("80", "75")))
    done = nvptxgen("run", "--replay", path, "--format=json")
    assert [case["status"] for case in done.json["cases"]] == ["passed", "skipped"]
    unknown = write("unknown.jsonl", json.dumps(record | {"sm": "sm_85"}))
    assert "unknown SM 'sm_85'" in nvptxgen("run", "--replay", unknown).err
    assert "expected 3f800000, got 3f800004" in nvptxgen("run", "--replay", path, "--sm=90").out


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "words"),
    [(["--sm=sm_91"], "unknown SM 'sm_91'"), (["--sm=sm_80", "--on=gpu"], "which is its own chip")],
)
def test_a_chip_that_cannot_be_chosen(options, words):
    done = nvptxgen("run", *options)
    assert done.status == 2 and words in done.err


@pytest.mark.quick
@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("from: sm_90a, inputs: f16, method: fused", "a chip has no suffix"),
        ("from: sm_90, inputs: s8, method: fused", "unknown floating-point type 's8'"),
        ("from: sm_90, inputs: f16, method: alined", "did you mean"),
        ("from: sm_90, inputs: f16, method: aligned, bits: 25", "needs 'block'"),
        ("from: sm_90, inputs: f16, method: fused, bits: 25", "takes no 'bits'"),
        ("from: sm_90, inputs: f16, method: scalar, block: 0", "from 1 to 64"),
    ],
)
def test_a_bad_rule(rule, words):
    shutil.copytree(ROOT / "spec", "spec")
    write("spec/headers/tensor_cores.yaml", f"format: 1\ndefault: sm_90\nrules:\n- {{{rule}}}\n")
    with pytest.raises(UserError, match=words) as caught:
        load(Path("spec"))
    assert caught.value.at.line == 4


def test_a_set_of_dot_products_is_scored_bit_for_bit(capsys):
    one, small = "3f800000", "39800000"  # The products are 1, and twice 2 ** -24.
    for name, line in (("a_V100_fp16", f"{one} {small} {small}"), ("c_V100_fp32", "0" * 32)):
        write(f"set/V100/fp16/{name}.txt", f"{line}\n" * 8)
    shutil.copy("set/V100/fp16/a_V100_fp16.txt", "set/V100/fp16/b_V100_fp16.txt")
    write("set/V100/fp16/d_V100_fp32.txt", f"{0x3F800000:032b}\n" * 7 + f"{0x3F800001:032b}\n")
    assert score.main(["set"]) == 1 and "V100 f16 to f32: 7 of 8" in capsys.readouterr().out


@pytest.mark.quick
def test_a_set_of_kernels_is_scored_by_cause(capsys):
    lines = {"right": "neg.f32 x, x", "wrong": "abs.f32 x, x", "near": "ex2.approx.f32 x, x"}
    lines |= {"logged": "frob.f32 x, x", "broken": "neg.f32 x, y"}
    tests = ""
    for name, line in lines.items():
        body = "ld.param.u64 p, [in]; ld.f32 x, [p]; ld.param.u64 p, [out]"
        head = f".entry {name}(.param .u64 in, .param .u64 out)"
        write(
            f"set/{name}.ptx",
            f"{head} {{ .reg .u64 p; .reg .f32 x; {body}; {line}; st.f32 [p], x; }}",
        )
        result = "0x40800000u32" if name == "near" else "-2.0, 0f32"
        tests += f"test_ptx!({name}, [f32::from_bits(0x4000_0000)], [{result}]); // A comment.\n"
    write("set/mod.rs", tests)
    assert score.main(["set"]) == 1 and score.main(["nowhere"]) == 2
    summary = "1 agree, 1 agree if .approx is correctly rounded, 1 differ, 1 refused, 1 need an"
    assert summary in capsys.readouterr().out
    write("set/right.ptx", "")
    assert score.main(["set"]) == 1 and "2 refused" in capsys.readouterr().out
    write("set/mod.rs", f"test_ptx!(no_results);\n{tests[:-30]}")
    assert score.main(["set"]) == 2 and "cannot read the test broken" in capsys.readouterr().err
