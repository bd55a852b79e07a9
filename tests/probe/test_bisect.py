"""Bisection finds the same regions as trying every target."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nvptxgen.probe.bisect import bisected

pytestmark = pytest.mark.quick


@given(data=st.data())
def test_every_threshold_is_found_with_fewer_tries_than_there_are_targets(model, data):
    targets = model.release.targets
    first = data.draw(st.tuples(st.sampled_from(targets.sms), st.sampled_from(targets.ptxs)))
    tried = []

    def holds(target):
        return target.sm >= first[0] and target.ptx >= first[1]

    def ask(plan):
        tried.extend(plan)
        return [(target, dict.fromkeys(plan[target], holds(target))) for target in plan]

    found = bisected(["question"], targets, ask)["question"]
    assert set(found[True]) == set(filter(holds, targets))
    assert len(set(tried)) == len(tried) < len(targets) / 2
