"""`audit`: finds what a clang gets wrong, and excuses nothing that the spec knows of.

The sweep (`sweep.py`) takes each builtin through clang, its back end and ptxas on many targets, and
finds where one layer accepts what the next refuses. Calls that work then go through the experiments
of `judge/` (`meaning.py`). `intrinsics.py` does the same for intrinsics, and `headers.py` holds
CUDA's device functions against nvcc.

Faults are grouped into one `Finding` for each builtin and cause, with its targets and a reproducer.
Known defects are consulted only afterwards, to say which findings upstream would close
(`upstream.py`) and which an older baseline could not have listed (`baseline.py`).
"""
