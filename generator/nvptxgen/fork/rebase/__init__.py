"""Plans `rebase`: moving a fork's overlays and generated code onto a newer LLVM release.

The user merges upstream with git. `settle.py` resolves the conflicts that lie in generated text,
`carry.py` restates the overlays against the new release, and `dropped.py` names any hand-written
code that the merge lost. The rest is an ordinary `sync`.
"""
