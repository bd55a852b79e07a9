"""A sample of the mutants of `make mutate`."""

from dataclasses import replace
from pathlib import Path

import pytest

from mutants import Mutant
from mutate import SURVIVED, score, verdict
from support import ROOT, llvm_bin, tools

# The header judge builds a plugin, so these run where its fixed parts are cached.
pytestmark = [pytest.mark.xdist_group("plugin"), pytest.mark.mutate]


def line_with(words, file):
    lines = (ROOT / "spec" / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if words in line)


def test_a_sample_of_mutants_is_caught():
    tools()
    verdicts = score(llvm_bin(22), count=14, seed=2, jobs=1)
    assert len(verdicts) >= 14 and len({mutant.kind for mutant in verdicts}) >= 6
    assert [str(mutant) for mutant, judge in verdicts.items() if judge == SURVIVED] == []


def test_matrices_of_one_type_in_the_wrong_order_are_caught():
    tools()
    a, b = "a: in A of f64", "b: in B of f64"
    swap = Mutant(
        "order", Path("wmma.yaml"), line_with(a, "wmma.yaml"), 1, f"{a}, {b}", f"{b}, {a}"
    )
    assert verdict(llvm_bin(22), swap) == "llc"


def test_a_gate_that_loses_an_older_sm_under_a_later_ptx_is_caught():
    tools()
    line = line_with("[[sm_89, ptx81], [sm_90, ptx78]]", "conversions.yaml")
    tighter = Mutant("gate", Path("conversions.yaml"), line, 1, "sm_89", "sm_90")
    assert verdict(llvm_bin(22), tighter) == "ptxas gates"


def test_a_change_that_no_tool_can_see_survives_and_no_change_is_not_counted():
    tools()
    line = line_with("{barrier: ", "cp_async.yaml")
    renaming = Mutant("name", Path("cp_async.yaml"), line, 1, "barrier", "fence")
    assert verdict(llvm_bin(22), renaming) == SURVIVED
    assert verdict(llvm_bin(22), replace(renaming, new="barrier")) is None
