"""Prints, as JSON, the types that a libclang gives to the names used in a CUDA file.

It is a program of its own because a process can load only one libclang.
Usage: python libclang_query.py LIBRARY FLAG... < SOURCE
"""

import json
import sys


def main() -> None:
    from clang import cindex

    cindex.Config.set_library_file(sys.argv[1])
    cindex.Config.set_compatibility_check(False)
    unit = cindex.Index.create().parse("query.cu", sys.argv[2:], [("query.cu", sys.stdin.read())])
    own = (top for top in unit.cursor.get_children() if str(top.location.file) == "query.cu")
    declarations = (cursor.referenced for top in own for cursor in top.walk_preorder())
    types = {d.spelling: d.type.get_canonical().spelling for d in declarations if d is not None}
    json.dump(types, sys.stdout)


if __name__ == "__main__":
    main()
