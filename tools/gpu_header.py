"""Each function of the generated intrinsics header, as a trial of clang's code against nvcc's.

A kernel makes one call in each thread, on the inputs that `audit --headers` uses. Each thread has
a record in one buffer, with a slot for every argument, or what it points at, and for the result.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from itertools import islice
from pathlib import Path

from gpu_launches import Launch, Trial, cubin, output_of
from nvptxgen.emit.headers.cuda_header import PATH
from nvptxgen.judge.headers.code import HeaderCode
from nvptxgen.judge.headers.compilers import Clang, Compiler, Nvcc
from nvptxgen.judge.headers.floats import IdealFloatUnit
from nvptxgen.judge.headers.inputs import ARRAY_LENGTH, HeaderInputs, input_sets
from nvptxgen.judge.headers.probes import HeaderProbe
from nvptxgen.judge.headers.run import HeaderSurvey
from nvptxgen.judge.headers.values import HeaderRun, given, shown
from nvptxgen.loader.load import load
from nvptxgen.model.release import Model
from nvptxgen.model.signature import Element, Values, ValueType
from nvptxgen.model.targets import Sm
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tools import Tools
from sass import ROOT

# The header has other code for older SMs, which the card runs too.
_OLDEST, _CARD = Sm(75), Sm(90)
_WARPS = 8
_SLOT = 80
_BYTES = ValueType("uchar16", Element.UNSIGNED, 1, 16)
_LEFT_OUT = {"clock": "it reads a clock", "tex*": "it needs a sparse texture"}
_SPACES = (Values.GLOBAL, Values.SHARED, Values.CONSTANT, Values.LOCAL)
_WAIT_FOR_COPIES = 'asm volatile("cp.async.wait_all;" ::: "memory");'
_PRELUDE = f"""
__shared__ uint4 in_shared[{_WARPS * WARP_SIZE}];
__constant__ uint4 in_constant[{_WARPS * WARP_SIZE}];
__device__ inline void *place(int space, void *in_global, void *in_local) {{
  void *places[] = {{in_global, &in_shared[threadIdx.x], &in_constant[threadIdx.x], in_local}};
  return places[space];
}}
"""


def _kernel(probe: HeaderProbe, model: Model) -> str:
    before, after = [f"char *mine = all + threadIdx.x * {_SLOT * (len(probe.arguments) + 1)};"], []
    for index, parameter in enumerate(probe.arguments, 1):
        type_, slot = parameter.type.spelling, f"(mine + {_SLOT * index})"
        domain = model.header_rules.domain(probe.overload, parameter.name)
        value = f"({type_}){slot}" if parameter.type.pointee else f"*({type_} *){slot}"
        if domain is Values.ANY_SPACE or domain in _SPACES:
            space = _SPACES.index(domain) if domain in _SPACES else "threadIdx.x % 4"
            before.append(f"uint4 in_local; in_shared[threadIdx.x] = *(uint4 *){slot};")
            value = f"place({space}, {slot}, &in_local)"
            after += ["#if __CUDA_ARCH__ >= 800", _WAIT_FOR_COPIES, "#endif"]
            after.append(f"*(uint4 *){slot} = in_shared[threadIdx.x];")
        before.append(f"{parameter.type.declaring(parameter.name)} = {value};")
    result = f"*({probe.returns.spelling} *)mine = " if probe.returns.size else ""
    body = "\n".join([*before, f"{result}{probe.call};", *after])
    return f'extern "C" __global__ void {probe.name}(char *all) {{\n{body}\n}}\n'


def _slot_types(probe: HeaderProbe) -> list[ValueType]:
    """What a thread's record holds: the result, and each argument or the array it points at."""
    types = [probe.returns]
    for type_ in (parameter.type for parameter in probe.arguments):
        if type_.pointee and type_.pointee.size:
            types.append(replace(type_.pointee, count=type_.pointee.count * ARRAY_LENGTH))
        else:
            types.append(_BYTES if type_.pointee else type_)
    return types


def _records(probe: HeaderProbe, inputs: HeaderInputs) -> bytes:
    columns = [
        # A pointer is also given the zero that ends a string.
        inputs.memory.load(values, type_.size + 1, ALL_LANES) if parameter.type.pointee else values
        for parameter, type_, values in zip(
            probe.arguments, _slot_types(probe)[1:], inputs.arguments, strict=True
        )
    ]
    return b"".join(
        b"\xa5" * _SLOT + b"".join(column[lane].to_bytes(_SLOT, "little") for column in columns)
        for lane in range(WARP_SIZE)
    )


def _mismatch(
    model: Model, probe: HeaderProbe, witness: HeaderCode, expected: bytes, actual: bytes
) -> str | None:
    """The first slot that differs. All NaNs are alike, and lanes that the ISA leaves open pass."""
    types, sets = _slot_types(probe), _input_sets(model, probe)
    if expected == b"".join(_records(probe, inputs) for inputs in sets):
        return "nvcc's code changed nothing, so nothing was compared"
    for index in range(len(expected) // _SLOT):
        thread, slot = divmod(index, len(types))
        pair = [data[index * _SLOT : (index + 1) * _SLOT] for data in (expected, actual)]
        if pair[0] == pair[1]:
            continue
        inputs, lane, type_ = sets[thread // WARP_SIZE], thread % WARP_SIZE, types[slot]
        if pair[0][type_.size :] != pair[1][type_.size :]:
            return f"{given(probe, inputs, lane)}, the bytes after slot {slot} differ"
        theirs, ours = (shown(type_, int.from_bytes(data, "little")) for data in pair)
        run = HeaderRun.of(probe, witness, inputs, IdealFloatUnit(model.encodings))
        if theirs != ours and not run.warp.machine.open_lanes >> lane & 1:
            return f"{given(probe, inputs, lane)}, slot {slot} is {ours} where nvcc gives {theirs}"
    return None


def _input_sets(model: Model, probe: HeaderProbe) -> list[HeaderInputs]:
    return list(islice(input_sets(probe, model.header_rules), _WARPS))


def _why_left_out(probe: HeaderProbe) -> str:
    if not (probe.returns.size or any(each.type.pointee for each in probe.arguments)):
        return "it leaves no value to compare"
    return next((why for glob, why in _LEFT_OUT.items() if fnmatch(probe.overload.name, glob)), "")


def _built(compiler: Compiler, model: Model, probes: Sequence[HeaderProbe]) -> bytes:
    source = _PRELUDE + "".join(_kernel(probe, model) for probe in probes)
    return cubin(compiler.sdk.ptxas, output_of(compiler.command(), source), str(_CARD))


def _trials(model: Model, clang: Clang) -> Iterator[Trial]:
    assert model.cuda_header, "the default release has the header"
    by_name = {each.name: each for each in model.cuda_header.public_names}
    probes = [
        probe
        for overload in HeaderSurvey(clang, model.header_rules, model.encodings).of_the_sdk
        for probe in HeaderProbe.plain(overload)
        if overload.name in by_name and by_name[overload.name].stands_for(overload, probe.arguments)
    ]
    nvcc = Nvcc(clang.tools, clang.sdk, clang.sm)
    witnesses = {}
    for probe, code in nvcc.compile(probes).outcomes.items():
        if not isinstance(code, HeaderCode) or code.undefined:
            yield Trial(probe.signature, left_out=f"nvcc does not compile it for {clang.sm}")
        elif why := _why_left_out(probe):
            yield Trial(probe.signature, left_out=why)
        else:
            witnesses[probe] = code
    images = [_built(compiler, model, list(witnesses)) for compiler in (nvcc, clang)]
    for probe, witness in witnesses.items():
        data = b"".join(_records(probe, inputs) for inputs in _input_sets(model, probe))
        launches = [Launch(image, probe.name, _WARPS * WARP_SIZE, (data,)) for image in images]
        name = f"{probe.signature} for {clang.sm}"
        yield Trial(name, launches, partial(_mismatch, model, probe, witness))


def header_trials(tools: Tools) -> Iterator[Trial]:
    model, sdk = load(), Sdk.find(tools.cuda_path)
    for sm in (_OLDEST, _CARD):
        yield from _trials(model, Clang(tools, sdk, sm, (f"-I{ROOT / 'out' / Path(PATH).parent}",)))
