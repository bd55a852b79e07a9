"""GPU trials that compare clang's code with nvcc's, for each function of the generated header.

A kernel makes one call in each thread, on the inputs that `audit --headers` uses. Each thread has a
record in one shared buffer. The record has a slot for the result, and a slot for each argument or
for the memory that the argument points at.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from gpu_launches import Launch, Trial, cubin, output_of
from nvptxgen.emit.headers.cuda_header import PATH
from nvptxgen.judge.checks import OPTIMISED
from nvptxgen.judge.comparison import given
from nvptxgen.judge.difference import shown
from nvptxgen.judge.header_experiments import MANY_RUNS, input_sets
from nvptxgen.judge.header_survey import HeaderSurvey
from nvptxgen.judge.ideal_floats import IdealFloatUnit
from nvptxgen.judge.inputs import ARRAY_LENGTH, Inputs
from nvptxgen.judge.runs import Run
from nvptxgen.loader.load import load
from nvptxgen.model.probe import CompiledTo
from nvptxgen.model.release import Model
from nvptxgen.model.signature import Element, Values, ValueType
from nvptxgen.model.targets import Sm
from nvptxgen.probe.code import Code
from nvptxgen.probe.header_calls import HeaderCall
from nvptxgen.probe.sdk_compilers import Clang, Nvcc, SdkCompiler
from nvptxgen.ptx.lanes import ALL_LANES, WARP_SIZE
from nvptxgen.toolchain.sdk import Sdk
from nvptxgen.toolchain.tools import Tools
from sass import ROOT

# The header takes other code paths on older SMs. Those are compiled for `_OLDEST`, and run on the
# same card.
_OLDEST, _CARD = Sm(75), Sm(90)
_WARPS = len(MANY_RUNS)
_SLOT = 80
_BYTES = ValueType("uchar16", Element.UNSIGNED, 1, 16)
_LEFT_OUT = {"tex*": "it needs a sparse texture"}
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


def _kernel(call: HeaderCall, model: Model) -> str:
    before, after = [f"char *mine = all + threadIdx.x * {_SLOT * (len(call.arguments) + 1)};"], []
    for index, parameter in enumerate(call.arguments, 1):
        type_, slot = parameter.type.spelling, f"(mine + {_SLOT * index})"
        domain = model.header_rules.domain(call.overload, parameter.name)
        value = f"({type_}){slot}" if parameter.type.pointee else f"*({type_} *){slot}"
        if domain is Values.ANY_SPACE or domain in _SPACES:
            space = _SPACES.index(domain) if domain in _SPACES else "threadIdx.x % 4"
            before.append(f"uint4 in_local; in_shared[threadIdx.x] = *(uint4 *){slot};")
            value = f"place({space}, {slot}, &in_local)"
            after += ["#if __CUDA_ARCH__ >= 800", _WAIT_FOR_COPIES, "#endif"]
            after.append(f"*(uint4 *){slot} = in_shared[threadIdx.x];")
        before.append(f"{parameter.type.declaring(parameter.name)} = {value};")
    result = f"*({call.overload.returns.spelling} *)mine = " if call.overload.returns.size else ""
    body = "\n".join([*before, f"{result}{call.expression};", *after])
    return f'extern "C" __global__ void {call.function}(char *all) {{\n{body}\n}}\n'


def _slot_types(call: HeaderCall) -> list[ValueType]:
    """What a thread's record holds: the result, and each argument or the array it points at."""
    types = [call.overload.returns]
    for type_ in (parameter.type for parameter in call.arguments):
        if type_.pointee and type_.pointee.size:
            types.append(replace(type_.pointee, count=type_.pointee.count * ARRAY_LENGTH))
        else:
            types.append(_BYTES if type_.pointee else type_)
    return types


def _records(call: HeaderCall, inputs: Inputs) -> bytes:
    columns = [
        # Load one extra byte for a pointer, for the zero that ends a string.
        inputs.memory.load(values, type_.size + 1, ALL_LANES) if parameter.type.pointee else values
        for parameter, type_, values in zip(
            call.arguments, _slot_types(call)[1:], inputs.arguments.values(), strict=True
        )
    ]
    return b"".join(
        b"\xa5" * _SLOT + b"".join(column[lane].to_bytes(_SLOT, "little") for column in columns)
        for lane in range(WARP_SIZE)
    )


def _mismatch(
    model: Model, call: HeaderCall, witness: Code, expected: bytes, actual: bytes
) -> str | None:
    """Describes the first slot in which clang's output differs from nvcc's.

    All NaNs count as equal, and a lane whose result the ISA leaves undefined is ignored. `witness`
    is nvcc's code, which is interpreted to find those lanes.
    """
    types, sets = _slot_types(call), _input_sets(model, call)
    if expected == b"".join(_records(call, inputs) for inputs in sets):
        return "nvcc's code changed nothing, so nothing was compared"
    for index in range(len(expected) // _SLOT):
        thread, slot = divmod(index, len(types))
        pair = [data[index * _SLOT : (index + 1) * _SLOT] for data in (expected, actual)]
        if pair[0] == pair[1]:
            continue
        inputs, lane, type_ = sets[thread // WARP_SIZE], thread % WARP_SIZE, types[slot]
        if pair[0][type_.size :] != pair[1][type_.size :]:
            return f"{given(inputs, lane)}, the bytes after slot {slot} differ"
        theirs, ours = (shown(type_, int.from_bytes(data[: type_.size], "little")) for data in pair)
        run = Run.start(witness, inputs, IdealFloatUnit(model.encodings))
        run.call(inputs.passed)
        if theirs != ours and run.defined_lanes >> lane & 1:
            return f"{given(inputs, lane)}, slot {slot} is {ours} where nvcc gives {theirs}"
    return None


def _input_sets(model: Model, call: HeaderCall) -> list[Inputs]:
    return input_sets(call, model.header_rules, MANY_RUNS)


def _why_left_out(call: HeaderCall) -> str:
    if not (call.overload.returns.size or any(each.type.pointee for each in call.arguments)):
        return "it leaves no value to compare"
    return next((why for glob, why in _LEFT_OUT.items() if fnmatch(call.overload.name, glob)), "")


def _built(compiler: SdkCompiler, model: Model, calls: Sequence[HeaderCall]) -> bytes:
    source = _PRELUDE + "".join(_kernel(call, model) for call in calls)
    return cubin(compiler.sdk.ptxas, output_of(compiler.command(), source), str(_CARD))


def _trials(model: Model, clang: Clang) -> Iterator[Trial]:
    assert model.cuda_header, "the default release has the header"
    by_name = {each.name: each for each in model.cuda_header.public_names}
    calls = [
        call
        for overload in HeaderSurvey(clang, model.header_rules, model.encodings).of_the_sdk
        for call in HeaderCall.each(overload)
        if overload.name in by_name and by_name[overload.name].stands_for(overload, call.arguments)
    ]
    nvcc = Nvcc(clang.tools, clang.sdk, clang.sm)
    witnesses = {}
    seen = nvcc.observe(OPTIMISED, CompiledTo.PTX, [call.probe() for call in calls])
    for call in calls:
        code = Code.seen(seen[call.function])
        if seen[call.function].failed or code.undefined:
            yield Trial(str(call), left_out=f"nvcc does not compile it for {clang.sm}")
        elif why := _why_left_out(call):
            yield Trial(str(call), left_out=why)
        else:
            witnesses[call] = code
    images = [_built(compiler, model, list(witnesses)) for compiler in (nvcc, clang)]
    for call, witness in witnesses.items():
        data = b"".join(_records(call, inputs) for inputs in _input_sets(model, call))
        launches = [Launch(image, call.function, _WARPS * WARP_SIZE, (data,)) for image in images]
        name = f"{call} for {clang.sm}"
        yield Trial(name, launches, partial(_mismatch, model, call, witness))


def header_trials(tools: Tools) -> Iterator[Trial]:
    model, sdk = load(), Sdk.find(tools.cuda_path)
    for sm in (_OLDEST, _CARD):
        yield from _trials(model, Clang(tools, sdk, sm, (f"-I{ROOT / 'out' / Path(PATH).parent}",)))
