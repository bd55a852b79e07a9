"""`fix`: from findings to an overlay, a series of patches, and reports of what is left.

`evidence.py` collects the *problems* of a compiler, from an audit or from the spec's known defects.
`remedies.py` finds a *remedy* for each, which is a few rules of an overlay. A problem that no
overlay can correct is a *leftover*. `proposal.py` drops the remedies that collide with the user's
own work, and withholds those that `risks.py` says could break a working program. `run.py` writes
the rest.
"""
