"""The `list` and `show` commands, which answer questions from the model and run no compiler.

`listing.py` formats the output of `list`. `show` takes an entry (`details.py`), a PTX instruction
(`instructions.py`) or a function of the generated CUDA header (`header_functions.py`). `drawing.py`
draws the layout of a matrix fragment.
"""
