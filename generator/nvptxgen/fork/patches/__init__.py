"""Makes series of patches for `git am`, without writing in the tree.

`mail.py` formats a patch as a mail, and `folders.py` replaces an earlier series in the output
folder. `fix --patches` uses both for its corrections.

The other modules implement `sync --patches`, which makes one patch for each entry that the overlays
add. `series.py` goes through the entries and edits the tree's files in memory, each patch on top of
those before it. `table.py`, `back_end.py` and `code.py` put an entry's text beside its *relatives*,
the existing entries that are most like it (`relatives.py`). `diffs.py` trims each hunk's context,
so that most patches also apply alone.

A patch has the text that `sync` would write in its regions, except in C++. A patch must not depend
on nvptxgen, so it adds ordinary cases to the tree's own `switch` in place of a generated file.
"""
