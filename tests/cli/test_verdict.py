"""The one rule from which every command takes its closing line and its exit status."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvptxgen.verdict import Excuse, Unexamined, Verdict

pytestmark = pytest.mark.quick

GAPS = st.builds(
    Unexamined, st.sampled_from("XYZ"), st.just("why"), st.none() | st.sampled_from(Excuse)
)


@given(st.integers(0, 2), st.integers(0, 2), st.lists(GAPS, max_size=3), st.booleans())
def test_only_a_run_that_looked_and_found_nothing_is_all_clear(
    examined, faults, gaps, may_be_empty
):
    verdict = Verdict("tree", examined, "counts", "in line", faults, gaps, may_be_empty)
    is_fine = (examined or may_be_empty) and not faults and all(gap.excuse for gap in gaps)
    assert verdict.exit_status == (0 if is_fine else 1)
    assert ("in line" in verdict.closing_line) == bool(is_fine)
    assert all(gap.what in verdict.closing_line for gap in gaps)


def test_the_closing_line_adds_up_counts_of_one_thing():
    gaps = [Unexamined(what, str(n)) for n, what in enumerate(["2 cases", "Sema", "2 cases"])]
    assert Verdict(".", 5, unexamined=gaps).closing_line == ".: failed to check: 4 cases, Sema"


def test_the_closing_line_tells_an_excused_gap_from_a_failure():
    gaps = [Unexamined("the intrinsics", "no llvm/", Excuse.PART_ABSENT), Unexamined("Sema", "?")]
    assert Verdict(".", 5, all_clear="in line", unexamined=gaps[:1]).closing_line == (
        ".: in line; not checked: the intrinsics"
    )
    assert Verdict(".", 5, all_clear="in line", unexamined=gaps).closing_line == (
        ".: not checked: the intrinsics; failed to check: Sema"
    )
    assert Verdict(".", 0, all_clear="in line").closing_line == ".: nothing was checked"
