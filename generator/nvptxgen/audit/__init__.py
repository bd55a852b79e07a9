"""`audit`: finds what a clang gets wrong, including the defects that the spec already lists.

The sweep (`sweep.py`) takes each builtin through clang, its back end and ptxas on many targets, and
finds where one layer accepts what the next refuses. Calls that work then go through the experiments
of `judge/` (`meaning.py`). `intrinsics.py` does the same for intrinsics that have no builtin, and
`headers.py` compares CUDA's device functions with nvcc's.

Faults are grouped into one `Finding` for each builtin and cause, with its targets and a reproducer.
Unlike `check`, an audit does not excuse a known defect. Known defects are consulted only
afterwards, to say which findings upstream would close (`upstream.py`) and which an older baseline
could not have listed (`baseline.py`).
"""
