"""Holds clang's CUDA headers against nvcc, by running what each compiler makes of a call."""
