"""A sample of the mutants of `make mutate`."""

from dataclasses import replace
from pathlib import Path

import pytest

from mutants import Mutant
from mutate import SURVIVED, score, verdict
from support import ROOT, llvm_bin, tools


@pytest.mark.xdist_group("plugin")
def test_a_sample_of_mutants_is_caught():
    tools()
    verdicts = score(llvm_bin(22), count=14, seed=2, jobs=1)
    assert len(verdicts) >= 14 and len({mutant.kind for mutant in verdicts}) >= 6
    assert [str(mutant) for mutant, judge in verdicts.items() if judge == SURVIVED] == []


def test_a_change_that_no_tool_can_see_survives_and_no_change_is_not_counted():
    tools()
    lines = (ROOT / "spec/cp_async.yaml").read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if "{barrier: " in text)
    renaming = Mutant("name", Path("cp_async.yaml"), line, 1, "barrier", "fence")
    assert verdict(llvm_bin(22), renaming) == SURVIVED
    assert verdict(llvm_bin(22), replace(renaming, new="barrier")) is None
