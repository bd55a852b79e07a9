# Builtins for the dense and sparse mma.sync, ldmatrix and stmatrix intrinsics.
format: 1
expose: [mma, matrix_moves]
