"""Turns findings into an overlay, a series of patches, and reports of what cannot be fixed.

`evidence.py` collects the *problems* of a compiler, from an audit or from the spec's known defects.
`remedies.py` finds a *remedy* for each, which is a few rules of an overlay. A problem that no
overlay can correct is a *leftover*. `proposal.py` drops the remedies that collide with the user's
own work, and withholds those that `risks.py` says could break a working program.

`run.py` drives one run. It turns the remaining remedies into an overlay (`overlay.py`, or
`amendment.py` if the file exists) or into patches (`patches.py`), and the leftovers into bug
reports (`reports.py`).
"""
