"""Runs tensor-core kernels, on an emulated warp or a GPU, and checks their numbers."""
