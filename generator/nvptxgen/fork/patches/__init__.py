"""Series of patches for `git am`. Nothing here writes in the tree.

`mail` gives a patch its subject and its message, and `folders` replaces an earlier series. `fix
--patches` uses both for its corrections.

The other modules are `sync --patches`, which makes one patch for each entry that the overlays add.
`series` goes through the entries, and edits the tree's files in memory, each patch on top of those
before it. `table`, `back_end` and `code` put an entry's text beside its `relatives`, and `diffs`
keeps the patches apart, so that most also apply alone. The text is what `sync` writes in its
regions, but for C++: a patch must not depend on nvptxgen, so it has plain cases in the tree's own
`switch` in place of a generated file.
"""
