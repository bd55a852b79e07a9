"""The tail that the suites share: IR through llc, then PTX through ptxas."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from nvptxgen.model.builtin import Stage
from nvptxgen.model.targets import Target
from nvptxgen.toolchain.process import Result, run
from nvptxgen.toolchain.tools import Tools
from nvptxgen.verify import stages
from nvptxgen.verify.listing import Listing
from nvptxgen.verify.outcome import Outcome

Judge = Callable[[str, Stage, str, str | None], Outcome]
"""Takes a function's name, a stage, what was expected, and what happened instead, if anything."""


def llc_command(llc: Path, target: Target, triple: str = "nvptx64") -> list[str]:
    return [str(llc), f"-mtriple={triple}", f"-mcpu={target.sm}", f"-mattr=+{target.ptx}"]


def through_llc(
    tools: Tools, target: Target, ir: Sequence[Listing], triple: str = "nvptx64"
) -> stages.Compiled:
    command = llc_command(tools.needed("llc"), target, triple)

    def compile_ir(text: str, count: int) -> Result:
        return run(command, text, tools.time_limit(count))

    ptx = stages.back_end(compile_ir, ir, {name for listing in ir for name in listing.functions})
    for listing in ptx.listings:
        for name, code in listing.functions.items():
            # Up to LLVM 22, llc takes an intrinsic that it does not know for an ordinary function.
            if unknown := re.search(r"call[.\w]*\s+(?:\(\w+\),\s*)?(llvm\S+?),", code):
                ptx.failures[name] = f"a call of {unknown[1]}, which is no intrinsic"
    return ptx


def assembled(
    tools: Tools, target: Target, ptx: stages.Compiled, judge: Judge
) -> Iterator[Outcome]:
    """An outcome for each function that reached PTX."""
    listings = [listing.without(ptx.failures) for listing in ptx.listings]
    ptxas = tools.ptxas_for(target)
    refused: Mapping[str, str] = stages.assemble(tools, ptxas, target, listings) if ptxas else {}
    for name in (name for listing in listings for name in listing.functions):
        outcome = judge(name, Stage.PTXAS, "it assembles", refused.get(name))
        yield outcome if ptxas else outcome.skipped(tools.why_no_ptxas(target))
