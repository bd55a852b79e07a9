"""Turns a model into the text of files.

Each output has a module that makes every decision, and a Mako template that only lays the result
out. `outputs.py` lists the outputs: `generate` writes all of them into a folder, and `sync` puts
them in a source tree. Only `folder.py` writes to the disk.

The subpackages are named for what they write: the builtin `table`, clang's `cxx` (CodeGen, Sema and
the plugin), new intrinsics for LLVM's `back_end`, CUDA `headers`, and lit `tests`.
"""
