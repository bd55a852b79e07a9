"""Reads and edits the functions of clang's CodeGen and Sema that switch on a builtin's ID.

There are two readers, which share only the parser in `syntax.py`. That is deliberate. `switch.py`
takes a function apart into cases, so that an edit can be planned. `paths.py` follows one builtin
through the function and lists the statements that it may run. `invariant.py` applies the second
reader before and after an edit, and refuses the edit if a builtin that should be untouched would
run other code. A mistake in either reader therefore stops the write.
"""
