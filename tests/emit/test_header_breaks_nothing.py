"""Whatever compiles with clang's own intrinsics header compiles with the generated one.

The programs are generated from the SDK's declaration of each name that the header defines. Each
line of a program uses one overload in one way. Many lines are no valid C++, such as the address of
an overloaded name, so the stock header says which lines count.
"""

import os
import re
import subprocess
from functools import cache
from typing import NamedTuple

import pytest

from nvptxgen.emit.headers.cuda_header import FOLDER
from nvptxgen.model.header_rules import HeaderRules
from nvptxgen.model.targets import Sm
from nvptxgen.toolchain.sdk_declarations import read_declarations
from support import ROOT, cuda_sdk, llvm_bin, succeed, write

OURS = f"-I{ROOT / 'out' / FOLDER}"
SIDES = ("--cuda-device-only", "--cuda-host-only")
FLOAT_MODES = [
    "-fmath-errno",
    "-ffast-math",
    "-ffinite-math-only",
    "-frounding-math",
    "-ffp-model=strict",
    "-ffp-contract=off",
    "-fgpu-flush-denormals-to-zero",
    "-fgpu-approx-transcendentals",
]
PRELUDE = (
    "#include <time.h>\n"
    "template <class F> __host__ __device__ void take(F) {} "
    "template <class F, F f> __global__ void launch() { take(f); } "
    "template <class F, F f> __device__ void call() { take(f); } "
    "template <class T> __host__ __device__ T made() { return T(); }\n"
)
FIRST_LINE = PRELUDE.count("\n") + 1


class Function(NamedTuple):
    name: str
    returns: str
    types: tuple[str, ...]

    def declared(self, name=None):
        params = ", ".join(f"{type_} a{n}" for n, type_ in enumerate(self.types))
        return f"{self.returns} {name or self.name}({params})"

    @property
    def call(self):
        return f"{self.name}({', '.join(f'made<{type_}>()' for type_ in self.types)})"

    @property
    def call_that_converts(self):
        other = {"float": "double", "double": "float", "int": "long", "unsigned int": "short"}
        return self._replace(types=[other.get(type_, type_) for type_ in self.types]).call

    @property
    def pointer(self):
        return f"{self.returns} (*)({', '.join(self.types)})"


# The C++ library declares these, and so the SDK need not.
FROM_MATH_H = [
    *(Function(name, "bool", ("float",)) for name in ("isfinite", "isinf", "isnan", "signbit")),
    *(Function(name, "int", ("double",)) for name in ("isnormal", "fpclassify")),
    Function("isgreater", "bool", ("float", "float")),
]
WIDE_ATOMICS = [
    Function("atomicCAS", "uint4", ("uint4 *", "uint4", "uint4")),
    Function("atomicExch_block", "uint4", ("uint4 *", "uint4")),
]


def clang(release, *flags, source):
    command = [llvm_bin(release) / "clang", *cuda_sdk().clang_flags, *flags, "-x", "cuda", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=False)


@cache
def preprocessed_header():
    text = clang(22, OURS, "--cuda-host-only", "--cuda-gpu-arch=sm_100", "-E", source="").stdout
    parts = re.split(r'(?m)^# [0-9]+ "(.*)".*', text)
    pieces = zip(parts[1::2], parts[2::2], strict=True)
    return "".join(code for file, code in pieces if FOLDER in file)


@cache
def added_names():
    return set(re.findall(r"(\w+)\s*\((?:\s*__T \*__ptr,)?\s*__nvptx::__", preprocessed_header()))


@cache
def functions():
    """Each overload that the SDK declares of a name that stands in the generated header."""
    ours = preprocessed_header()
    header = next((ROOT / "out" / FOLDER).glob("*.h")).read_text()
    symbols = re.findall(r'"_ZL([0-9]+)(\w+)"', header)
    names = {*re.findall(r"\w+", ours + header), *(rest[: int(n)] for n, rest in symbols), "clock"}
    names |= {"sqrtf", "sqrt"}
    declared = read_declarations(cuda_sdk(), Sm.parse("sm_100"), HeaderRules()).functions
    found = [
        Function(each.name, each.returns.spelling, tuple(p.type.spelling for p in each.parameters))
        for each in declared
        if each.name in names
    ]
    # The SDK gives these a default argument, which clang does not see.
    found += [f._replace(types=f.types[:-1]) for f in found if "cudaRoundMode" in f.types]
    return [*found, *FROM_MATH_H, *WIDE_ATOMICS]


def first_of_each_name():
    return list({each.name: each for each in reversed(functions())}.values())


def uses(function, number, sides=("__device__", "__host__", "__host__ __device__")):
    name = function.name
    statements = [
        function.call,
        function.call_that_converts,
        f"::{function.call}",
        f"take(static_cast<{function.pointer}>({name}))",
    ]
    # The 128-bit atomics must be templates, and a name that has a template needs a cast to have an
    # address. docs/headers.md states that limit.
    if not name.startswith(("atomicCAS", "atomicExch")):
        statements += [f"auto address = &{name}; take(address)", f"take({name})"]
    for side_number, side in enumerate(sides):
        for index, statement in enumerate(statements):
            yield f"{side} void use{number}_{side_number}_{index}() {{ {statement}; }}"
    yield f"__device__ void argument{number}() {{ call<{function.pointer}, {name}>(); }}"
    yield f"struct Holder{number} {{ int value = ({function.call}, 0); }};"
    yield f"static int initialised{number} = ({function.call}, 0);"
    # In host code clang resolves no overloaded name to a device function, so any overload that is
    # added rules this one out. docs/headers.md states that limit.
    if name not in added_names():
        yield f"void launcher{number}() {{ launch<decltype(&{name}), {name}><<<1, 1>>>(); }}"


def without_definitions(chosen):
    return [line for number, each in enumerate(chosen) for line in uses(each, number)]


def with_own(definition):
    """The program defines each function for itself. A use of its own one draws a warning."""

    def lines(chosen):
        own = [f"__attribute__((deprecated)) {definition(each)}" for each in chosen]
        own = [re.sub(r"(\S+) (template <.*?>)", r"\2 \1", line) for line in own]
        return [*dict.fromkeys(own), *without_definitions(chosen)]

    return lines


def plain(side):
    return with_own(lambda f: f"{side} inline {f.declared()} {{ return made<{f.returns}>(); }}")


def as_template(function):
    params = ", ".join(f"T{n} a{n}" for n in range(len(function.types)))
    classes = ", ".join(f"class T{n}" for n in range(len(function.types))) or "class = void"
    return f"template <{classes}> __host__ __device__ int {function.name}({params}) {{ return 0; }}"


PROGRAMS = {
    "no definition": without_definitions,
    "device": plain("__device__"),
    "host": plain("__host__"),
    "both sides": plain("__host__ __device__"),
    "template": with_own(as_template),
}


def program(lines):
    return PRELUDE + "".join(f"{line}\n" for line in lines)


def diagnosed(release, lines, *flags):
    """The lines that have an error on either side, and those that use the program's own function."""
    quiet = ("-fsyntax-only", "-ferror-limit=0", "-fno-spell-checking", "-fno-caret-diagnostics")
    wrong, own = set(), set()
    for side in SIDES:
        done = clang(release, side, *quiet, *flags, source=program(lines))
        assert done.returncode in (0, 1), done.stderr[-2000:]
        for diagnostic in re.split(r"(?m)^(?=\S+ (?:error|warning): )", done.stderr):
            numbers = [int(n) for n in re.findall(r"<stdin>:([0-9]+):", diagnostic)]
            line = next((lines[n - FIRST_LINE] for n in numbers if n >= FIRST_LINE), None)
            if re.match(r"\S+ error: ", diagnostic):
                wrong.add(line or diagnostic)
            elif "is deprecated" in diagnostic.partition("\n")[0]:
                own.add((side, line))
    return wrong, {(side, line) for side, line in own if line not in wrong}


def valid_lines(release, lines, *flags):
    """The lines that the stock header takes, which the generated one must take alike."""
    refused, own = diagnosed(release, lines, *flags)
    # A definition that clashes with the stock header spoils the uses that follow it.
    if clashes := {line for line in refused if "deprecated" in line}:
        lines = [line for line in lines if line not in clashes]
        refused, own = diagnosed(release, lines, *flags)
    lines = [line for line in lines if line not in refused]
    broken, still_own = diagnosed(release, lines, *flags, OURS)
    assert not broken, "\n".join(sorted(broken))
    # A pass emits no call of a function of the other side, so its choice there has no effect.
    emitting = [side for side in SIDES if f"__{side.split('-')[3]}__" in lines[0]]
    # An added function has no address, so only a call can choose it.
    lost = {(s, line) for s, line in own - still_own if s in emitting and "take(" not in line}
    assert not lost, "\n".join(map(str, sorted(lost)))
    return lines


def test_it_has_the_names_that_broke_programs():
    wanted = {
        "__stcs",
        "scalblnf",
        "__vimax3_u32",
        "atomicMin_block",
        "max",
        "dadd",
        "__vibmin_u32",
    }
    assert wanted <= {each.name for each in functions()}


@pytest.mark.parametrize("kind", ["no definition", "device"])
def test_one_overload_of_each_name(kind):
    lines = PROGRAMS[kind](first_of_each_name())
    assert len(valid_lines(22, lines, "--cuda-gpu-arch=sm_80", "-std=c++11")) > 500


@pytest.mark.matrix
@pytest.mark.parametrize("kind", PROGRAMS)
@pytest.mark.parametrize(
    ("standard", "sm", "chosen"),
    [("c++11", "sm_80", first_of_each_name), ("c++20", "sm_100", functions)],
)
@pytest.mark.parametrize("release", [22, 23])
def test_every_way_to_use_each_name(release, standard, sm, chosen, kind):
    flags = (f"--cuda-gpu-arch={sm}", f"-std={standard}")
    assert len(valid_lines(release, PROGRAMS[kind](chosen()), *flags)) > 500


@pytest.mark.matrix
@pytest.mark.parametrize("release", [22, 23])
@pytest.mark.parametrize("kind", ["no definition", "device"])
def test_the_code_assembles_in_each_floating_point_mode(release, kind):
    flags = ("--cuda-gpu-arch=sm_80",)
    lines = valid_lines(release, PROGRAMS[kind](first_of_each_name()), *flags)
    # These need PTX that sm_80 lacks, whichever header declares them.
    source = program(line for line in lines if not re.search(r"__shfl(_up|_down|_xor)?\b", line))
    for mode in ("-O0", *FLOAT_MODES) if kind == "no definition" else ("-O0",):
        done = clang(release, *flags, SIDES[0], OURS, mode, "-w", "-S", "-o", "-", source=source)
        assert done.returncode == 0, done.stderr[-2000:]
        assert not re.search(r"\.extern \.func.*\b(sqrtf|nanf?|_ZL\w+)\b", done.stdout)


def test_a_program_that_stock_clang_builds_still_assembles():
    source = (ROOT / "tests/data/header_must_not_break.cu").read_text()
    flags = ("--cuda-gpu-arch=sm_80", "-O2", "-std=c++17", "-fmath-errno", "-Wall", "-Werror")
    done = clang(22, OURS, *flags, "-c", "-o", os.devnull, source=source)
    assert done.returncode == 0, done.stderr


def test_a_programs_own_definition_of_an_undefined_function_wins():
    source = """
#define _CG_CLUSTER_INTRINSICS_AVAILABLE
static_assert(__NVPTXGEN_CUDA_INTRINSICS__, "");
extern "C" inline __device__ unsigned __nv_bswap32_impl(unsigned) { return 1234; }
__device__ double nan(const char *) { return 2; }
__global__ void kernel(unsigned *u, double *d) { *u = __nv_bswap32(*u); *d = nan((char *)u); }
"""
    flags = ("--cuda-device-only", "--cuda-gpu-arch=sm_90", "-Werror", "-O2", "-S", "-o", "-")
    done = clang(22, OURS, *flags, source=source)
    assert "1234" in done.stdout and str(0x4000 << 48) in done.stdout, done.stderr


@pytest.mark.matrix
def test_this_cluster_is_declared():
    source = """#include <cooperative_groups.h>
__global__ void kernel(int *p) { *p = cooperative_groups::this_cluster().block_rank(); }"""
    flags = ("--cuda-device-only", "--cuda-gpu-arch=sm_90", "-O2", "-S", "-o", "-")
    assert "%cluster_ctarank" in clang(22, OURS, *flags, source=source).stdout


HOST_DRIVER = r"""
#include <stdio.h>
static unsigned long long state = 1;
static unsigned long long bits() {
  const unsigned long long edges[] = {0, 1, ~0ull, 0x7fff, 0x8000, 0x7fff7fff, 0x80008000, 1ull << 63,
                                      0x7fc00000, 0x7ff8ull << 48, 0x7f800000};
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 62 ? state ^ state >> 29 : edges[(state >> 40) % 11];
}
template <class T> T any() {
  unsigned long long b = bits(); T t; memcpy(&t, &b, sizeof t);
  return t == t ? t : T(NAN);
}
template <class T> void show(const char *call, T value, bool *flags) {
  printf("%s %zu %d %La %d %d\n", call, sizeof value, T(-1) < T(0), value == value ? value + 0.0L : NAN, flags[2], flags[3]);
}
"""


@pytest.mark.matrix
def test_the_host_functions_give_what_nvccs_give():
    is_for_the_host = re.compile(r"(|u|ll|ull)(min|max)|__vi.*|__nv_bswap[0-9]+").fullmatch
    blocks = []
    for function in (*(f for f in functions() if is_for_the_host(f.name)), *FROM_MATH_H):
        made = "".join(
            f"{type_} a{n} = {f'flags + {n}' if '*' in type_ else f'any<{type_}>()'}; "
            for n, type_ in enumerate(function.types)
        )
        call = f"{function.name}({', '.join(f'a{n}' for n in range(len(function.types)))})"
        shown = f'auto r = {call}; show("{function.declared()}", r, flags);'
        blocks.append(f"for (int i = 0; i < 300; ++i) {{ bool flags[4] = {{}}; {made}{shown} }}\n")
    assert len(blocks) > 80
    source = write("host.cu", f"{HOST_DRIVER}int main() {{\n{''.join(blocks)}}}\n")
    sdk = cuda_sdk()
    succeed(sdk.nvcc, "-w", "-L", sdk.root / "lib", source, "-o", "by_nvcc")
    host = (OURS, "--cuda-host-only", "-c", source, "-o", "ours.o")
    succeed(llvm_bin(22) / "clang", *sdk.clang_flags, *host)
    succeed("g++", "ours.o", "-o", "by_clang")
    assert succeed("./by_clang").splitlines() == succeed("./by_nvcc").splitlines()
