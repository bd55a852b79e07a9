"""Prints the fingerprints by which `sync --adopt` recognises unmodified CodeGen and Sema.

python tools/fingerprints.py TREE... > spec/stock/N.txt
"""

import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

from nvptxgen.fork.cxx.callees import Callees
from nvptxgen.fork.cxx.sites import CODEGEN, SEMA
from nvptxgen.fork.cxx.stock import fingerprints
from nvptxgen.fork.cxx.switch import Function
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree

HEADING = "# Fingerprints of stock code, from tools/fingerprints.py. Format 1.\n"


def stock_text(trees: Iterable[Tree]) -> str:
    found: set[str] = set()
    for tree in trees:
        for path, site in ((tree.codegen, CODEGEN), (tree.sema, SEMA)):
            shared = tree.shared_codegen if site is CODEGEN else []
            if function := path and Function.find(Source(path), site.function):
                callees = Callees([function.source, *map(Source, shared)])
                found.update(fingerprints(function, callees))
    return HEADING + textwrap.fill(" ".join(sorted(found)), 100) + "\n"


if __name__ == "__main__":
    print(stock_text(Tree.at(Path(root)) for root in sys.argv[1:]), end="")
