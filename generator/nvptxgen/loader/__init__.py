"""Turns spec files, releases and overlays into a model.

A file is parsed with the position of every value (`nodes.py`), and decoded into the records of
`schema.py`, so that any error can name its file and line. `instances.py` expands an entry's axes
into one instance for each builtin. `layers.py` then applies the release and the overlays. Each of
those files is a "layer", and may add, change or remove instances. Only after the last layer does
`build.py` make the frozen entries. `load.py` drives all of these steps.

A key that would have no effect is an error (`idle.py`), since whoever wrote the key expected an
effect. Only `format1.py` knows the older format of the spec language.
"""
