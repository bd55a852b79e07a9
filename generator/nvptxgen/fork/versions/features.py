"""Points out the features that a new `a` or `f` target does not inherit from its predecessor.

A gate such as sm_90 holds for later SMs too. But the features of a target such as sm_101a are
granted by naming that target, in the table's gates and in the back end's predicates. The spec does
not say which of those features the new chip has, so the user is told where to look.
"""

import re
from collections.abc import Iterator, Sequence

from nvptxgen.files import display_path
from nvptxgen.fork.source import Source
from nvptxgen.fork.tree import Tree
from nvptxgen.fork.versions.wanted import NewVersions
from nvptxgen.model.builtin import Builtin
from nvptxgen.model.targets import Sm
from nvptxgen.verdict import counted, such_as

_WITH_PREDICATES = tuple(
    f"llvm/lib/Target/NVPTX/{name}"
    for name in ("NVPTXSubtarget.h", "NVPTXInstrInfo.td", "NVPTXIntrinsics.td")
)


def features_not_inherited(
    tree: Tree, new: NewVersions, sm: Sm, builtins: Sequence[Builtin]
) -> Iterator[str]:
    if not sm.suffix or (previous := new.predecessor(sm)) == sm:
        return
    names = [b.name for b in builtins if previous in b.accepted.sms and sm not in b.accepted.sms]
    if names:
        yield (
            f"the gates of {counted(names, 'builtins')}{such_as(names)} have {previous} and not "
            f"{sm}; if the chip has them, add it to their 'needs' in an overlay"
        )
    for source in map(Source, filter(None, map(tree.first, _WITH_PREDICATES))):
        uses = _uses(source, previous)
        if uses and not _uses(source, sm):
            lines = ", ".join(dict.fromkeys(str(source.location(at).line) for at in uses))
            yield (
                f"{display_path(source.path)}:{lines}: has predicates for {previous} and none for "
                f"{sm}; llc selects their instructions for {sm} only once you add it there"
            )


def _uses(source: Source, sm: Sm) -> list[int]:
    """The offsets at which a file names an SM, as in `hasSM101a` or in `case 1013`."""
    # The last digit of FullSmVersion is 1 for an `a` target before LLVM 21, and 3 from then on.
    last_digit = "[13]" if sm.suffix == "a" else "2"
    pattern = rf"SM_?{sm.version}\b|\b{sm.number}{last_digit}\b"
    return [match.start() for match in re.finditer(pattern, source.bare)]
