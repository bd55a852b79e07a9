"""Small functions that call one builtin, intrinsic or MLIR operation, to be compiled and judged."""
