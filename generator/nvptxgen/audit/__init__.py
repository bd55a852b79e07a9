"""`audit`: sweeps builtins over targets to find where the layers of a toolchain disagree."""
