"""The engine of `check`, `audit` and `diff`: it runs experiments, and gives one result for each.

An experiment has a callee, a context and a reference. The callee is what is called. The context is
the code around the call, and is a row of the table in `checks.py`. The reference says what the call
should do: it is the spec's PTX (`spec_reference.py`), or the code that nvcc or another clang wrote
for the same call (`compiled_reference.py`).

`experiments.py` chooses the rows that suit a callee, has their probes compiled, and hands the code
to each row's judge, a function that returns a fault or None. A judge runs the code on the PTX
interpreter, with the inputs of `inputs.py`. Most judges then run the reference on the same inputs,
and `comparison.py` says where the two runs differ. The judges in `effects.py` instead watch when,
and in which lanes, the callee's instruction runs.

Every experiment ends in a `Result`. If a judge could not compare anything, the result is "not
judged", which never counts as a pass.
"""
