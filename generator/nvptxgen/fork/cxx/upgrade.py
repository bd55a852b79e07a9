"""Removes the code that the first release of nvptxgen generated in a tree's CodeGen.

That release wrote several files of tables, and included parts of them at marked places. `sync`
starts from hand-written code and one generated file, so the old text is taken out first.
"""

import re

from nvptxgen.fork.cxx.syntax import MENTION
from nvptxgen.fork.source import Conflict, Source

MAPPING = "NVPTXMmaBuiltins.inc"
_FILES = (MAPPING, "NVPTXTableRow.h", "NVPTXTableLowering.h", "NVPTXTableRows.inc")
_ADDITIONS = ("load-store-rows", "mma-rows", "table-lowering", "table-includes")
_INCLUDES = {"mma-info": "INFO"} | {
    f"{r}-cases": f"{r.upper()}_CASES" for r in ("load", "store", "mma")
}


def take_back(source: Source) -> tuple[list[Source], set[str]]:
    """Edits `source`, and returns the files to delete and the builtins that had been adopted.

    The adopted tables are pasted into `source` as ordinary code. Adoption then cuts them like any
    other stock code, unless the code that reads them has been edited.
    """
    files = [Source.generated(source.path.with_name(name), "") for name in _FILES]
    is_adopted = "mma-info" in source.regions()
    mapping = Source(source.path.with_name(MAPPING)).code if is_adopted else ""
    for name in (*_ADDITIONS, *_INCLUDES):
        if region := source.regions().get(name):
            part = re.search(
                rf"(?s)#undef GET_NVPTX_MMA_{_INCLUDES.get(name)}\s+(.*?)#endif", mapping
            )
            if is_adopted and name in _INCLUDES and not part:
                raise Conflict(
                    f"restore {MAPPING}, which this includes", source.location(region.start)
                )
            text = re.sub(r"(?m)^ +\r?\n| +(?=\r?$)", "", part[1]) if part else ""
            source.replace(region.start, region.end, re.sub(r"(?m)^case", "  case", text))
    return files, set(MENTION.findall(mapping))
