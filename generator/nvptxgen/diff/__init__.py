"""`diff` and `--changed`: what differs in meaning between two sides.

A side is a release, a spec at a git revision, a source tree or a clang binary (`sides.py`). Every
side gives a builtin table, and the tables are always compared. Models, trees and compilers each
hold more information than a table, and `models.py`, `trees/` and `compilers/` compare the rest.

A report of "no change" must be trustworthy. So records are compared generically, with no list of
fields to keep up to date, and a changed file that no comparison explains is reported as not
examined.
"""
