"""`diff` and `--changed`: what differs in meaning between two sides.

A side is a release, a spec at a git revision, a source tree or a clang binary (`sides.py`). Every
side gives a builtin table, and the tables are always compared. Models, trees and compilers each
say more than a table does, and `models.py`, `trees/` and `compilers/` compare that too.

"No change" must be true. So records are compared field by field without naming the fields, and a
file that differs and that no comparison explains is reported as not examined.
"""
