"""The bounds leave room for the noise of a few hundred experiments."""

import itertools
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from agent_eval_core.analysis.arms import pass_chances
from agent_eval_core.analysis.corrections import corrected
from agent_eval_core.analysis.differences import finding
from agent_eval_core.analysis.intervals import difference_interval, difference_p_value
from agent_eval_core.analysis.student import t_tails
from tests.analysis.simulation import DESIGNS, clear_rate, coverage, power_of_advice

COUNTS = {5: 400, 20: 300, 100: 150}


@pytest.mark.parametrize("design", DESIGNS, ids=str)
def test_equal_conditions_seldom_get_a_winner(design):
    assert clear_rate(COUNTS[design[1]], design, (1, 1)) <= 0.08


@pytest.mark.parametrize(("scale", "arms"), [("boolean", 4), ("graded", 4), ("graded", 8)])
def test_more_conditions_give_no_more_false_winners(scale, arms):
    assert clear_rate(200, (scale, 30, 2), (1,) * arms) <= 0.07


@pytest.mark.parametrize("cases", COUNTS)
def test_intervals_cover_about_95_times_in_100(cases):
    rates = [coverage(500, design, 0.75) for design in DESIGNS if design[1] == cases]
    for of_each_design in zip(*rates, strict=True):
        assert min(of_each_design) >= 0.9
        assert 0.935 <= statistics.fmean(of_each_design) <= (0.995 if cases == 5 else 0.97)


@pytest.mark.parametrize(("scale", "repetitions"), [("boolean", 3), ("graded", 1)])
def test_the_cases_that_are_asked_for_show_the_difference_about_four_times_in_five(scale, repetitions):
    assert 0.68 <= power_of_advice(200, scale, repetitions, 0.8)[1] <= 0.92


@pytest.mark.parametrize("count", range(1, 8))
def test_pass_chances_agree_with_counting(count):
    for passed, k in itertools.product(range(count + 1), range(1, count + 1)):
        draws = list(itertools.combinations([trial < passed for trial in range(count)], k))
        counted = [statistics.fmean(map(rule, draws)) for rule in (any, all)]
        assert list(pass_chances(count, passed, k)) == pytest.approx(counted)


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 5, 19, 100, 999])
def test_t_tails(degrees):
    points = [0, 0.3, -2, 4, 9, 1e6]
    expected = [2 * stats.t.sf(abs(t), degrees) for t in points]
    assert [t_tails(t, degrees) for t in points] == pytest.approx(expected, abs=1e-12)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_corrections(p_values):
    count = len(p_values)
    assert corrected(p_values, "bh", count) == pytest.approx(list(stats.false_discovery_control(p_values)))
    # Holm's method is the closure of Bonferroni's.
    groups = [group for size in range(count) for group in itertools.combinations(range(count), size + 1)]
    closed = [
        max(min(1, len(group) * min(p_values[each] for each in group)) for group in groups if place in group)
        for place in range(count)
    ]
    assert corrected(p_values, "holm", count) == pytest.approx(closed)
    assert corrected(p_values, "holm", count + 3) == corrected([*p_values, 1, 1, 1], "holm", count + 3)[:count]


@given(st.lists(st.sampled_from([-1, -0.25, 0, 0.25, 0.5, 1]), min_size=2, max_size=30))
def test_a_p_value_agrees_with_its_interval(changes):
    p_value, found = difference_p_value(changes, 1), finding(difference_interval(changes, 1))
    assert (p_value < 0.05) == (found != "no clear difference") or p_value == pytest.approx(0.05, abs=1e-4)
