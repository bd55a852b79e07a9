"""Writes probes, and takes them through real compilers.

A probe is a small function that makes one call. What it calls is the callee: a builtin
(`calls.py`), an intrinsic (`ir_cases.py`), a function of CUDA's headers (`header_calls.py`), an
MLIR operation (`mlir.py`) or one of LLVM's atomic operations (`atomics.py`). The code around the
call is the context. `contexts.py` puts any callee in any context of `templates/probes/`.

Starting a compiler costs far more than compiling a probe, so probes are compiled in batches.
`compilers.py` drives clang, MLIR, llc and ptxas, and `sdk_compilers.py` drives clang and nvcc with
a CUDA SDK. `isolate.py` finds the probes at fault when a batch fails. What happened to each probe
is recorded in an `Observation`. Judging the compiled code is left to the `judge` package.
"""
