"""Writes probes, and takes them through real compilers. Nothing here judges the code.

A probe is a small function that makes one call. What it calls is the callee: a builtin
(`calls.py`), an intrinsic (`ir_cases.py`), a function of CUDA's headers (`header_calls.py`), an
MLIR operation (`mlir.py`) or one of LLVM's atomic operations (`atomics.py`). What stands around the
call is the context. `contexts.py` puts any callee in any context of `templates/probes/`.

Starting a compiler costs far more than a probe does, so probes are compiled in batches.
`compilers.py` drives clang, MLIR, llc and ptxas, and `sdk_compilers.py` drives clang and nvcc with
a CUDA SDK. `isolate.py` finds the probes at fault when a batch fails, and each probe ends as one
`Observation`.
"""
