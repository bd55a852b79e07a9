"""Frozen types that describe builtins. Nothing here reads a file or starts a process."""
