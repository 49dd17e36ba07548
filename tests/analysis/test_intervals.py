import random

import pytest
from scipy import stats

from agent_eval_core.analysis.intervals import mean_interval, rate_interval
from agent_eval_core.analysis.student import t_quantile


def test_t_quantile():
    degrees = [*range(1, 200), 10**6]
    assert list(map(t_quantile, degrees)) == pytest.approx(stats.t.ppf(0.975, degrees), abs=2e-4)


@pytest.mark.parametrize(("passed", "count"), [(0, 1), (1, 1), (1, 2), (0, 8), (2, 6), (8, 8), (499, 500)])
@pytest.mark.parametrize("repetitions", [1, 5])
def test_a_rate_has_wilsons_interval_and_repeating_a_result_adds_nothing(passed, count, repetitions):
    clusters = [[case < passed] * repetitions for case in range(count)]
    assert rate_interval(clusters) == pytest.approx(stats.binomtest(passed, count).proportion_ci(method="wilson"))


@pytest.mark.parametrize("clusters", [[[1], [4]], [[1], [2], [2], [5], [3], [4], [4]], [[1, 2], [5, 3], [4, 4]]])
def test_a_mean_has_students_interval_over_the_cases(clusters):
    means = [sum(values) / len(values) for values in clusters]
    assert mean_interval(clusters) == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval(), abs=1e-3)


def test_a_mean_stays_in_its_range_and_needs_two_cases():
    assert mean_interval([[1], [5]], (1, 5)) == (1, 5)
    assert mean_interval([[1, 2, 3]]) is None


def test_repetitions_of_one_case_say_no_more_about_other_cases():
    assert rate_interval([[True, False] * 50]) == rate_interval([[True, False]])


def test_repetitions_that_vary_within_cases_narrow_the_interval():
    (low, high), (wide_low, wide_high) = rate_interval([[True, False] * 5] * 10), rate_interval([[True], [False]] * 5)
    assert wide_low < low < 0.5 < high < wide_high


@pytest.mark.parametrize(("cases", "shape"), [(3, (1, 1)), (5, (1, 1)), (5, (2, 0.5)), (20, (2, 0.5))])
def test_the_interval_covers_the_true_rate_when_cases_differ_in_difficulty(cases, shape):
    chance, truth, covered = random.Random(0), shape[0] / sum(shape), 0
    for _ in range(2000):
        rates = [chance.betavariate(*shape) for _ in range(cases)]
        low, high = rate_interval([[chance.random() < rate for _ in range(10)] for rate in rates])
        covered += low <= truth <= high
    assert covered / 2000 >= 0.93
