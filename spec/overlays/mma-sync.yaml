# Builtins for the dense and sparse mma.sync, ldmatrix and stmatrix intrinsics.
format: 2
expose: [mma, matrix_moves]
