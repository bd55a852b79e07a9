"""The generated __clang_cuda_intrinsics.h: its spec, its suite, and its adoption by a tree."""

import re
from pathlib import Path

import pytest

from nvptxgen.emit.headers.cuda_header import FOLDER, PATH, cuda_header_files
from nvptxgen.emit.headers.mma_header import header_texts
from nvptxgen.fork.sync.header import IN_TREE
from nvptxgen.loader.load import load
from support import (
    ROOT,
    cuda_sdk,
    llvm_bin,
    llvm_file,
    nvptxgen,
    overlay,
    snapshot,
    stock_header,
    succeed,
    write,
)

SPEC = "headers/intrinsics.yaml"


def header_text(**options):
    return cuda_header_files(load(**options), "").get(PATH)


def check(*options, release=22):
    cuda_sdk()
    common = ("--suite=header", "--format=json", "--timeout=60", "--llvm-bin", llvm_bin(release))
    return nvptxgen("check", *common, *options)


def compiled(source, *flags):
    command = (llvm_bin(22) / "clang", *cuda_sdk().clang_flags, "-O2", "-S", "-o", "-", *flags)
    return succeed(*command, "-x", "cuda", "-", input=source)


@pytest.mark.quick
@pytest.mark.parametrize("release", [18, 19, 23])
def test_it_is_generated_from_release_19(release):
    assert (header_text(llvm=release) is not None) == (release >= 19)


@pytest.mark.quick
def test_a_wrapper_is_its_header_function_with_the_gate_of_its_builtin(spec):
    spec.edit(SPEC, "up: {lane: u32}", "up: {lane: u16}")
    spec.edit("warp.yaml", "needs: [sm_80, ptx70]", "needs: [sm_86, ptx71]")
    model = load(spec.path)
    declared = {
        (function.name, *(param.type.ctype.cxx() for param in function.params))
        for function in model.cuda_header.functions
    }
    wrappers = {(w.name, *(param.type.cxx() for param in w.params)) for w in model.wrappers}
    assert wrappers < declared
    assert ("__shfl_up", "double", "unsigned short", "int") in wrappers
    reductions = [wrapper for wrapper in model.wrappers if wrapper.name.startswith("__reduce")]
    assert {str(wrapper.isa_gate.lowest()) for wrapper in reductions} == {"sm_86/ptx71"}


@pytest.mark.quick
def test_a_function_follows_its_builtin():
    changes = """remove: [__nvvm_shfl_sync_up_i32]
override: [{match: __nvvm_fns, needs: [sm_86, ptx71]}]"""
    text = header_text(overlays=[overlay(changes)])
    assert re.findall(r"(\w+)\s+__shfl_up_sync\(unsigned", text) == ["float"]
    assert "(__shfl_up_sync," not in text and "(__shfl_down_sync," in text
    assert "(86) && CUDA_VERSION >= 9000\ninline __device__ unsigned int __fns(" in text


@pytest.mark.quick
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("calls: __nvvm_fns}", "calls: __nvvm_fnz}", "did you mean '__nvvm_fns'"),
        ("calls: __nvvm_fns}", "calls: __nvvm_fns, operands: [mask]}", "takes 3 operands"),
        ("calls: __nvvm_fns}", "calls: __nvvm_fns, operands: [msk]}", "unknown operand 'msk'"),
        ("calls: __nvvm_fns}", "calls: __nvvm_fns, ptx: fns.b32}", "exactly one of"),
        ("calls: __nvvm_fns}", "ptx: fns.b32}", "'ptx' needs 'effects'"),
        ("calls: __nvvm_fns}", "ptx: 'x\"); y', effects: none}", "is not an opcode"),
        ("calls: __nvvm_fns}", "calls: __nvvm_fns, cuda: twelve}", "not a version of CUDA"),
        ("calls: __nvvm_fns}", "calls: __nvvm_fns, interposes: weak}", "unknown linkage"),
        ("calls: __nvvm_fns}", "calls: __nvvm_fns, in-stock-from: soon}", "not a whole number"),
        ("__nvvm_fns}", "__nvvm_fns, in-stock-from: 23, extern-c: yes}", "cannot have both"),
        ("name: __fns,", "name: a;b,", "is not a name"),
        ("f64], cast: s64}", "f64], split: s64}", "twice its size"),
        ("split: s32", "split: s16", "no other overload has the type 's16'"),
    ],
)
def test_a_wrong_entry_is_refused_with_its_line(spec, old, new, words):
    line = spec.edit(SPEC, old, new)
    done = nvptxgen("generate", "--spec", spec.path)
    assert done.status == 2 and f"intrinsics.yaml:{line}:" in done.err and words in done.err
    assert not Path("out").exists()


@pytest.mark.xdist_group("cuda-headers")
def test_the_suite_sees_a_wrong_entry_and_passes_the_right_ones(spec):
    spec.edit(SPEC, 'u32, calls: "__nvvm_redux_sync_{op}"', "u32, calls: __nvvm_redux_sync_xor")
    spec.edit(SPEC, 'default-args: {mask: "0xffffffff"}, ', "")
    spec.edit(SPEC, "atom.{scope.ptx}.add", "atom.cta.add")
    right = ("__ldlu", "__stwb", "__shfl_xor_sync", "__dp2a_lo", "sqrtf")
    report = check(
        "--spec", spec.path, "__reduce_or_sync", "__syncwarp", "atomicAdd_*", *right
    ).json
    assert {(failure["builtin"], failure["check"]) for failure in report["failures"]} == {
        ("__reduce_or_sync", "wrapper"),
        ("__syncwarp", "declaration"),
        ("atomicAdd_system", "wrapper"),
    }
    assert set(right) <= set(report["checked"]) and not report["skipped"]


@pytest.mark.matrix
@pytest.mark.parametrize("release", [22, 23])
def test_the_whole_suite_passes(release):
    report = check(release=release).json
    assert report["failures"] == []
    assert report["ok"] and "__ldca" in report["checked"]


def functions_of(ptx):
    bodies = re.split(r"\.visible \.(?:entry|func)", re.sub(r"//.*|BB[0-9]+_", "", ptx))[1:]
    return {re.search(r"(\w+)\(", body)[1]: body for body in bodies}


@pytest.mark.matrix
def test_a_real_program_changes_only_where_a_finding_said():
    source = (ROOT / "tests/data/real_program.cu").read_text()
    flags = ("--cuda-gpu-arch=sm_90",)
    stock = functions_of(compiled(source, *flags, "--cuda-device-only"))
    ours = functions_of(
        compiled(source, *flags, "--cuda-device-only", f"-I{ROOT / 'out' / FOLDER}")
    )
    assert stock.keys() == ours.keys() and len(stock) >= 6
    assert [name for name in stock if stock[name] != ours[name]] == ["with_findings"]
    assert "main:" in compiled(source, *flags, "--cuda-host-only", f"-I{ROOT / 'out' / FOLDER}")


def test_the_shuffles_that_nvcc_has_dropped_give_the_stock_code():
    types = ("int", "unsigned", "float", "double", "long", "unsigned long long")
    source = "".join(
        f"__device__ {type_} use{name}({type_} v, int n, int w) {{ return {name}({name}(v, n), n, w); }}\n"
        for name in ("__shfl", "__shfl_up", "__shfl_down", "__shfl_xor")
        for type_ in types
    )
    flags = ("--cuda-gpu-arch=sm_60", "--cuda-device-only")
    ours = compiled(source, *flags, f"-I{ROOT / 'out' / FOLDER}")
    assert ours.count("shfl.") == 4 * (3 * 2 + 3 * 4)
    assert functions_of(ours) == functions_of(compiled(source, *flags))


@pytest.mark.parametrize("release", [14, 22])
def test_the_mma_headers_are_as_clang_format_leaves_them(release):
    program = llvm_file(22, "bin/clang-format")
    for name, text in header_texts(load(llvm=release), "nvptxgen generate").items():
        assert succeed(program, "-style=LLVM", f"--assume-filename={name}", input=text) == text


@pytest.mark.quick
def test_like_overloads_are_folded_into_macros_within_80_columns():
    lines = header_text().splitlines()
    assert len(lines) < 1700 and max(map(len, lines)) <= 80


@pytest.fixture
def tree_of_21():
    """It has a whole table, and the release's own header."""
    assert nvptxgen("generate", "--llvm=21", "-o", "real").status == 0
    write("real/cmake/Modules/LLVMVersion.cmake", "set(LLVM_VERSION_MAJOR 21)\n")
    table = Path("real/clang/include/clang/Basic/BuiltinsNVPTX.td")
    write(table, re.sub(r"// Generated by.*\n", "", table.read_text()))
    return write(f"real/{IN_TREE}", stock_header(22).read_text())


def sync(*options):
    return nvptxgen("sync", "real", "--llvm-bin", llvm_bin(22), *options)


def test_a_stock_header_is_adopted_only_when_asked_and_then_kept_in_line(tree_of_21):
    stock = "\ufeff" + tree_of_21.read_text().replace("\n", "\r\n")
    tree_of_21.write_bytes(stock.encode())
    before = snapshot("real")
    assert sync().status == 0 and sync("--adopt-header", "--check").status == 1
    assert snapshot("real") == before
    assert "adopt __clang_cuda_intrinsics.h" in sync("--adopt-header").out
    adopted = tree_of_21.read_bytes()
    assert b"__ldlu" in adopted and adopted.count(b"\n") == adopted.count(b"\r\n")
    assert sync("--check").status == 0

    assert sync("--overlay", overlay("remove: [__nvvm_fns]")).status == 0
    assert "__nvvm_fns" not in tree_of_21.read_text()

    edited = write(tree_of_21, tree_of_21.read_text().replace("0xffffffff", "1")).read_bytes()
    done = sync("--overlay", "overlay.yaml")
    assert done.status == 1 and "edited by hand" in done.err and tree_of_21.read_bytes() == edited


def test_an_edited_header_is_kept_and_named(tree_of_21):
    write(tree_of_21, tree_of_21.read_text() + "// Ours.\n")
    before = snapshot("real")
    done = sync("--adopt-header")
    assert f"{tree_of_21}: kept" in done.out and snapshot("real") == before
    assert done.status == 1 and done.out.endswith(f"; failed to check: {tree_of_21}\n")
    tree_of_21.unlink()
    assert sync("--adopt-header").status == 2


@pytest.mark.quick
def test_diff_sees_a_change_of_a_header_function_and_of_the_audits_rules(spec):
    spec.edit(SPEC, "calls: __nvvm_fns}", "calls: __nvvm_fns, operands: [base, mask, offset]}")
    spec.edit("headers/audit.yaml", "any-type: uint4", "any-type: int4")
    done = nvptxgen("diff", "--exit-code", ROOT / "spec", spec.path)
    assert done.status == 1 and "__fns" in done.out and "int4" in done.out
