"""Generates clang's NVPTX builtin tables and tests from one spec."""
