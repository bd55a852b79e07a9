"""The host mode against hardware recordings and NumPy, and the GPU path as far as it goes."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from host_mode import host_program
from nvptxgen.emit.headers.mma_header import fragment_name, mma_functions
from nvptxgen.model.errors import UserError
from nvptxgen.model.layout import position, tile_position
from nvptxgen.model.targets import Sm
from nvptxgen.numerics import gpu
from nvptxgen.numerics.cpu import run_on_cpu
from nvptxgen.numerics.gemms import gemm_jobs
from nvptxgen.numerics.job import verdict
from nvptxgen.numerics.recordings import Recorder
from nvptxgen.numerics.sources import headers
from nvptxgen.numerics.wmma import wmma_jobs
from nvptxgen.query.drawing import drawings
from nvptxgen.toolchain.cuda import Device
from nvptxgen.toolchain.tools import Tools
from support import ROOT, nvptxgen, succeed, tools, write

RECORDINGS = ROOT / "tests/data/h200-registers.jsonl"


def test_every_recording_replays_exactly():
    done = nvptxgen("run", "--replay", RECORDINGS, "--format=json")
    assert (done.status, done.json["summary"]) == (0, {"passed": 194, "failed": 0, "skipped": 0})


@pytest.mark.parametrize(("line", "key"), [(0, "d"), (40, "d"), (193, "tile_after")])
def test_one_flipped_bit_fails_the_replay(line, key):
    record = json.loads(RECORDINGS.read_text().splitlines()[line])
    words = record[key][5].split()
    record[key][5] = " ".join([*words[:-1], f"{int(words[-1], 16) ^ 1:08x}"])
    done = nvptxgen("run", "--replay", write("r.jsonl", f"\ufeff\r\n{json.dumps(record)}\r\n"))
    assert done.status == 1 and re.search(
        rf"line 2\): .*lane 5, .*expected {record[key][5][-8:]}, got", done.out
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ('{"intrinsic": "llvm.nvvm.mma.m8n8k4.row.col.f64", "instruction": "add"}', "is mma.sync"),
        ('{"intrinsic": "llvm.nvvm.mma.m8n8k4.row.col.f65"}', "did you mean"),
        ('{"intrinsic": "llvm.nvvm.mma.m8n8k4.row.col.f64", "a": []}', "'a' must be a list of 32"),
        ('{"intrinsic": "llvm.nvvm.stmatrix.sync.aligned.m16n8.x1.trans.b8"}', "does not emulate"),
    ],
)
def test_a_bad_recording(text, cause):
    done = nvptxgen("run", "--replay", write("r.jsonl", f"\n{text}"))
    assert done.status == 2 and done.err.startswith("r.jsonl:2:1: error") and cause in done.err


def test_an_empty_replay_is_not_clean():
    assert nvptxgen("run", "--replay", write("r.jsonl", "")).status == 1


def test_what_the_recorder_writes_has_the_format_of_the_recordings(model):
    recorder = Recorder(model)
    jobs = recorder.jobs[::9]
    executions = run_on_cpu(Tools(), headers(model), jobs)
    lines = [recorder.line(job, executions[job].output, Sm(90)) for job in jobs]
    assert nvptxgen("run", "--replay", write("r.jsonl", "".join(lines))).status == 0
    recorded = {r["intrinsic"]: r for r in map(json.loads, RECORDINGS.read_text().splitlines())}
    assert {job.name for job in recorder.jobs} == set(recorded)
    for line in map(json.loads, lines):
        assert line.pop("sm") == "sm_90"
        lengths = [
            {key: len(value[0]) for key, value in r.items()}
            for r in (line, recorded[line["intrinsic"]])
        ]
        assert lengths[0] == lengths[1]


def test_all_38_gemms_and_13_that_round_pass_without_bank_conflicts():
    done = nvptxgen("run", "--format=json")
    assert (done.status, done.json["summary"]) == (0, {"passed": 51, "failed": 0, "skipped": 0})


def test_gemms_assemble_for_sm_75_and_sm_90(model):
    found = tools()
    for ptx in gpu.build(
        found, model.release, headers(model), list(gemm_jobs(model)), None
    ).values():
        assert "ldmatrix" in ptx and ".shared" in ptx
        for sm in ("sm_75", "sm_90"):
            succeed(found.assemblers[0].path, f"-arch={sm}", "-O0", "-o", "k.cubin", "-", input=ptx)


def test_saturating_cases_do_saturate(model):
    jobs = [
        job for job in gemm_jobs(model) if "_16x16x" in job.name and re.search("_s[48]_", job.name)
    ]
    for execution in run_on_cpu(Tools(), headers(model), jobs).values():
        d = np.frombuffer(execution.output, np.int32)
        assert (d == 2**31 - 1).any() and (d == -(2**31)).any()


@pytest.mark.parametrize(
    ("old", "new", "symptom"),
    [
        (
            "i * A::registers + r]",
            "i * A::registers + 1 - r]",
            r"D\[0\]\[[0-9]+\], in lane [0-9]+: expected -?[0-9]+, got",
        ),
        ("      at(i / Columns, i % Columns) = from[i];", "      chunks[i] = from[i];", r"D\["),
        ("swizzle = row / (8 / Panel) % Panel", "swizzle = 0", "bank conflicts"),
        ("swizzle = row / (8 / Panel) % Panel", "swizzle = row % Panel", "bank conflicts"),
    ],
)
def test_a_swapped_register_and_a_wrong_swizzle_fail(model, old, new, symptom):
    sources = headers(model)
    assert old in sources["kernels.h"]
    sources["kernels.h"] = sources["kernels.h"].replace(old, new)
    job, _ = [j for j in gemm_jobs(model) if j.name.startswith("crosswise_f16_128x128x32_16x16")]
    assert re.search(symptom, verdict(job, run_on_cpu(Tools(), sources, [job])[job]))


def test_the_model_and_the_header_agree_on_layouts(model):
    found = [w for w in mma_functions(model.entries) if not w.moves_tiles]
    fragments = {fragment_name(f): f for w in found for f in w.entry.fragments}
    printer = """template <class F> void print() {
      static_assert(F::where(0, 0).row == 0, "a constant expression");
      for (int l = 0; l < 32; ++l) for (int i = 0; i < F::elements; ++i)
        std::printf("%d %d ", F::where(l, i).row, F::where(l, i).column); }"""
    tiles = 'for (int t = 0; t < 512; ++t) { auto p = tile_position(t / 256, t / 8 % 32, t % 8); std::printf("%d %d ", p.row, p.column); }'
    done = host_program("".join(f"print<{name}>();" for name in fragments) + tiles, printer)
    expected = [
        position(f, lane, i)
        for f in fragments.values()
        for lane in range(32)
        for i in range(f.elements)
    ]
    expected += [tile_position(t // 8 % 32, t % 8, transposed=t >= 256) for t in range(512)]
    assert list(map(int, done.out.split())) == [number for pair in expected for number in pair], (
        done.err
    )
    for f in fragments.values():
        cells = {position(f, lane, i) for lane in range(32) for i in range(f.elements)}
        assert len(cells) == f.size[0] * f.size[1]


def test_floats_convert_as_numpys_do():
    every_half = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float64)
    rng = np.random.default_rng(0)
    ties = (every_half[:0x7BFF:7] + every_half[1:0x7C00:7]) / 2
    values = np.concatenate(
        [ties, rng.normal(0, 1, 500) * 10.0 ** rng.integers(-9, 7, 500), [np.inf, 0]]
    )
    values.tofile("values")
    done = host_program("""for (int i = 0; i < 65536; ++i) std::printf("%a ", host::decode(i, 16, f16::code()));
      FILE *in = std::fopen("values", "rb");
      for (double v; std::fread(&v, 8, 1, in);) std::printf("%d ", int(host::encode_float(v, f16::code())));""")
    words = done.out.split()
    np.testing.assert_array_equal(list(map(float.fromhex, words[: 2**16])), every_half)
    with np.errstate(over="ignore"):
        assert list(map(int, words[2**16 :])) == values.astype(np.float16).view(np.uint16).tolist()


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("if (lane_id() != 7) sync_warp();", "lanes 0 and 7 did not meet: one has returned"),
        (
            "int r[1]; if (lane_id() < 9) sync_warp(); else ldmatrix_sync_aligned_m8n8_x1_b16(r, tile);",
            "different instructions",
        ),
        ("int r[1]; ldmatrix_sync_aligned_m8n8_x1_b16(r, tile + 2);", "not 16-byte aligned"),
    ],
)
def test_lanes_that_misbehave_give_an_error_not_a_hang(kernel, message):
    body = f"try {{ host::run_warp([] {{ {kernel} }}); }} catch (const host::error &e) {{ std::puts(e.what()); }}"
    assert message in host_program(body, "alignas(16) char tile[64];").out


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("int r[1]; stmatrix_sync_aligned_m16n8_x1_trans_b8(r, r);", "does not emulate"),
        (
            "c_16x8_f32 c; mma_sp_m16n8k16_row_col_f32_f32<1>(c, {}, {}, c, 0);",
            "emulates only selector 0",
        ),
    ],
)
def test_what_is_not_emulated_is_refused(call, message):
    assert message in host_program(call).err


def test_show_draws_each_fragment(model):
    text = nvptxgen("show", "llvm.nvvm.mma.m16n8k8.row.col.f32.f32").out
    assert "\n    8   0.2  0.3  1.2  1.3  2.2" in text and text.count("lane.register") == 4
    (builtin,) = [b for b in model.intrinsics if b.name == "__nvvm_mma_m8n8k4_row_col_f64"]
    assert re.sub(r"\x1b\[[0-9;]*m", "", drawings(builtin, colour=True)) == drawings(
        builtin, colour=False
    )
    assert "\x1b[" in drawings(builtin, colour=True)


def test_gpu_cases_build_without_a_gpu_and_use_every_wmma_builtin(model, clang):
    assert nvptxgen("run", "--on=gpu", "--build=built", "--clang", clang, "*mma*").status == 0
    sources = "".join(job.source for job in wmma_jobs(model))
    assert [b.name for b in model.builtins if b.wmma_role and f"{b.name}(" not in sources] == []
    for module in Path("built").iterdir():
        succeed(tools().assemblers[0].path, "-arch=sm_90", "-O0", "-o", "k.cubin", module)


def test_wmma_inputs_lie_in_memory_as_their_kernels_say(model):
    """Reads each buffer by the strides and layouts in the kernel's text, as a GPU would."""
    for job in (job for job in wmma_jobs(model) if re.match("imma_m32n8k16_mma_s8_._0", job.name)):
        matrices = []
        for shape, kind, (offset, stride, by_column) in zip(
            ((32, 16), (16, 8), (32, 8)),
            ("i1", "i1", "<i4"),
            re.findall(r"in \+ (\d+)\), (\d+), (\d)", job.source),
            strict=True,
        ):
            rows, columns = np.indices(shape)
            index = (
                columns * int(stride) + rows if by_column == "1" else rows * int(stride) + columns
            )
            matrices.append(
                np.frombuffer(job.input, kind, offset=int(offset))[index].astype(np.int64)
            )
        d = (matrices[0] @ matrices[1] + matrices[2]).astype("<i4")
        assert job.mismatch((d.T if by_column == "1" else d).tobytes()) is None
        assert "D[0][0]" in job.mismatch((d + 1).tobytes())


@pytest.fixture(scope="module")
def no_gpu():
    try:
        Device()
    except UserError as error:
        return error.cause
    return None


def test_without_a_gpu_run_says_so(no_gpu):
    if not no_gpu:
        pytest.skip("there is a GPU")
    done = nvptxgen("run", "--on", "gpu")
    assert done.status == 2 and "no GPU" in done.err and done.err.count("\n") == 1


@pytest.mark.parametrize("options", [(), ("--replay", RECORDINGS), ("--record", "new.jsonl")])
def test_on_a_gpu(no_gpu, clang, options):
    if no_gpu:
        pytest.skip(no_gpu)
    done = nvptxgen("run", "--on", "gpu", "--clang", clang, *options)
    assert done.status == 0, done.out
    if "--record" in options:
        assert nvptxgen("run", "--replay", "new.jsonl").status == 0


def test_fragments_are_loaded_and_stored_with_a_stride():
    done = host_program(r"""
      static signed char a[16][40], b[8][40];
      static int d[16][12], wrong;
      for (int k = 0; k < 32; ++k)
        for (int i = 0; i < 16; ++i) a[i][k] = (i * 7 + k * 3) % 11 - 5, b[i / 2][k] = (i + k * 5) % 9 - 4;
      host::run_warp([&] {
        a_16x32_s8 fa; b_32x8_s8 fb; c_16x8_s32 sum = {};
        load_fragment(fa, a, 40);
        load_fragment(fb, b, 40, storage::column_major);
        mma_m16n8k32_row_col_s8(sum, fa, fb, sum);
        store_fragment(d, sum, 12);
      });
      for (int i = 0; i < 16; ++i)
        for (int j = 0; j < 12; ++j) {
          int product = 0;
          for (int k = 0; j < 8 && k < 32; ++k) product += a[i][k] * b[j][k];
          wrong += d[i][j] != product;
        }
      std::printf("%d %d", wrong, d[3][2] != 0);""")
    assert done.out == "0 1", done.err
