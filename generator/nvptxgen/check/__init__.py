"""`check`: tests the model against real compilers, and fails where they disagree.

A suite is a list of tasks (`suites.py`). Each task compiles a batch of probes, and returns an
`Outcome` for every comparison that it makes. The `clang`, `llvm` and `mlir` suites compile the
generated tests. The `meaning` suite runs the experiments of `judge/`. The `plugin` suite tests the
generated C++, and the `header` suite tests the generated CUDA headers.

A failure that the spec lists as a known defect of the release is expected. If that failure does not
occur, the run fails, so the spec cannot keep a stale defect. A check that could not be made never
counts as a pass: it is reported as skipped, with its cause.
"""
