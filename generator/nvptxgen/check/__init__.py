"""`check`: holds the model against real compilers, and fails where they disagree.

A suite is a list of tasks, each of which compiles a batch of probes and gives an `Outcome` for
every comparison that it makes (`suites.py`). The `clang`, `llvm` and `mlir` suites compile the
generated tests. The `meaning` suite runs the experiments of `judge/`, and `plugin` and `header`
prove the generated C++ and CUDA headers.

A failure that the release is known to have is expected, and its absence fails the run, so that the
spec cannot keep a stale defect. A check that could not be made is counted as skipped, with its
cause.
"""
