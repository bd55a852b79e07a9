"""Writes the headers that CUDA programs include.

They are a corrected `__clang_cuda_intrinsics.h`, the typed tensor-core fragments of `nvptx_mma.h`,
and the declarations that show an overlay's builtins to clangd.
"""
