"""`run`: runs tensor-core kernels, on an emulated warp or on a GPU, and checks their numbers.

The interpreter of `ptx/` only logs an `mma`, so it cannot show that a fragment's elements are in
the right lanes. A `Job` here is a real kernel with its inputs and its expected results, which NumPy
works out from whole matrices. `cpu.py` builds jobs against the host mode of `nvptx_mma.h`, and
`gpu.py` launches them through the driver. `recordings.py` replays registers that were recorded on
hardware.
"""
