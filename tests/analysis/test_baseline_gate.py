import itertools
import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_eval_core.analysis.differences import finding
from agent_eval_core.analysis.intervals import difference_interval
from agent_eval_core.config.judges import Threshold
from agent_eval_core.records import Verdict
from agent_eval_core.store.manifest import Baseline, JudgeInfo
from agent_eval_core.store.scored_trial import ScoredTrial
from tests.analysis.test_gate import results


def judged_by(run, **fields):
    return replace(run, manifest=run.manifest.changed(judging=run.manifest.judging.changed(**fields)))


def compared(before, after, repetitions=1, **keys):
    """The letters are those of `results`."""
    old, new = (results(trials, **keys) for trials in (before, after))
    old_rows, new_rows = (
        [row.changed(task_id=str(place // repetitions)) for place, row in enumerate(run.rows)] for run in (old, new)
    )
    baseline = Baseline(run_id="old", judges=old.manifest.judging.judges, trials=list(map(ScoredTrial.of, old_rows)))
    return judged_by(replace(new, rows=new_rows), baseline=baseline)


def status(run, rule):
    (found,) = [check.status for check in run.gate.checks if check.rule == rule]
    return found


@pytest.mark.parametrize(
    ("before", "after", "keys", "expected"),
    [
        ("PPPP", "PPPF", {"max_drop": 0.25}, "held"),
        ("PPPP", "PPFF", {"max_drop": 0.25}, "breached"),
        ("PPPP", "PPPE", {"max_drop": 0.25}, "held"),
        ("PPPP", "PPFE", {"max_drop": 0.25}, "undecided"),
        ("PPPP", "PFFU", {"max_drop": 0.25}, "breached"),
        ("PPPE", "PPPF", {"max_drop": 0}, "undecided"),
        ("PPPU", "PPPF", {"max_drop": 0}, "undecided"),
        ("PPPE", "PPPP", {"max_drop": 0}, "held"),
        ("PPPP", "PPPE", {"max_drop": 0, "max_error_rate": 0.25}, "held"),
        ("PPPE", "PPPF", {"max_drop": 0, "max_error_rate": 0.25}, "held"),
        ("PPEE", "PPPF", {"max_drop": 0, "max_error_rate": 0.25}, "undecided"),
        ("PPPU", "PPUF", {"max_drop": 0, "completed": {"max_error_rate": 0.25}}, "held"),
        ("PS", "PFFF", {"max_drop": 0}, "held"),
        ("PS", "SP", {"max_drop": 1}, "undecided"),
        ("EE", "PP", {"max_drop": 1}, "undecided"),
        ("LL", "LL", {"max_drop": 1}, "breached"),
        ("44", "34", {"max_drop": 0.5}, "held"),
        ("11", "9E", {"max_drop": 0.5}, "undecided"),
        ("11", "5E", {"max_drop": 0.5, "score_range": (1, 5)}, "held"),
        ("PPPPPP", "PPPPPF", {"max_drop": 0.2, "repetitions": 3}, "held"),
        ("PPPPPP", "PPPPEF", {"max_drop": 0.2, "repetitions": 3}, "undecided"),
    ],
)
def test_max_drop(before, after, keys, expected):
    assert status(compared(before, after, **keys), "max_drop") == expected


@settings(max_examples=150)
@given(
    pairs=st.lists(st.tuples(*[st.sampled_from("PPPFFSEU")] * 2), min_size=1, max_size=4),
    limit=st.sampled_from([0, 0.25, 0.5]),
    repetitions=st.integers(1, 2),
)
def test_a_decided_drop_is_the_same_however_the_gaps_are_filled(pairs, limit, repetitions):
    letters = [letter for side in zip(*pairs, strict=True) for letter in side]

    def found(trials):
        return status(compared(trials[: len(pairs)], trials[len(pairs) :], repetitions, max_drop=limit), "max_drop")

    fillings = itertools.product(*("PF" if letter in "EU" else letter for letter in letters))
    assert found(letters) == "undecided" or set(map(found, fillings)) == {found(letters)}


@pytest.mark.parametrize(
    ("winners", "keys", "verdict"),
    [
        ("AABT", {"min_win_rate": 0.5}, "pass"),
        ("ATTT", {"min_win_rate": 0.5}, "fail"),
        ("AAEE", {"min_win_rate": 0.5}, "pass"),
        ("ABTE", {"min_win_rate": 0.5}, "incomplete"),
        ("ABTE", {"min_win_rate": 0.3, "max_error_rate": 0.25}, "pass"),
        ("AAEE", {"max_error_rate": 0.25}, "fail"),
        ("ASSS", {"min_win_rate": 1}, "pass"),
        ("SS", {"min_win_rate": 0}, "incomplete"),
        ("EE", {}, "incomplete"),
        ("BB", {}, "pass"),
    ],
)
def test_min_win_rate(winners, keys, verdict):
    run = compared("P" * len(winners), "P" * len(winners))
    others = {"T": Verdict.scored("tie"), "E": Verdict.errored("broke"), "S": Verdict.skipped("")}
    rows = [
        row.changed(verdicts=row.verdicts | {"pairwise": others.get(letter, Verdict.scored(letter))})
        for row, letter in zip(run.rows, winners, strict=True)
    ]
    pairwise, thresholds = JudgeInfo(name="pairwise", judge_type="pairwise"), {"pairwise": Threshold(**keys)}
    assert judged_by(replace(run, rows=rows), pairwise=pairwise, thresholds=thresholds).gate.verdict == verdict


def test_repeating_a_case_adds_no_certainty():
    once, often = compared("FFF", "PPP"), compared("F" * 30, "P" * 30, repetitions=10)
    first, second = (run.conditions[0].comparison.differences["judge"].interval for run in (once, often))
    assert (first, finding(first)) == (second, "no clear difference")


@pytest.mark.parametrize("cases", [6, 20, 200])
def test_it_takes_six_cases_that_agree_to_make_a_difference(cases):
    def found(improved):
        return finding(difference_interval([1] * improved + [0] * (cases - improved), 1))

    assert (found(4), found(6)) == ("no clear difference", "better")


@pytest.mark.parametrize("cases", [2, 3, 5, 10, 30])
@pytest.mark.parametrize(("rise", "fall"), [(0.5, 0.5), (0.1, 0.1), (0.3, 0), (0.05, 0), (0.6, 0.1), (0.9, 0.05)])
def test_the_interval_covers_the_true_difference_of_two_rates(cases, rise, fall):
    covered = 0
    for up in range(cases + 1):
        for down in range(cases - up + 1):
            same = cases - up - down
            low, high = difference_interval([1] * up + [-1] * down + [0] * same, 1)
            assert low <= (up - down) / cases <= high
            ways = math.comb(cases, up) * math.comb(cases - up, down)
            covered += (low <= rise - fall <= high) * ways * rise**up * fall**down * (1 - rise - fall) ** same
    assert covered >= 0.94
