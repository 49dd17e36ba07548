from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_eval_core.analysis.results import Results
from agent_eval_core.records import Outcome, Row, Verdict
from agent_eval_core.store.manifest import ConditionInfo, JudgeInfo, Judging, Manifest, Metadata

VERDICTS = {
    "P": Verdict.scored(True),
    "F": Verdict.scored(False),
    "E": Verdict.errored("broke"),
    "S": Verdict.skipped("nothing to judge"),
    "I": Verdict.skipped("its if is false", applies=False),
    "L": Verdict.scored("a label"),
    "X": Verdict.scored(True),
    **{str(number): Verdict.scored(number) for number in range(10)},
}
OUTCOMES = {"U": Outcome.UNMEASURED, "X": Outcome.AGENT_FAILED}


def results(*conditions, score_range=None, completed=None, is_subset=False, **threshold):
    """Each letter is a trial: a key of VERDICTS, or U for an unmeasured one. In X the agent failed."""
    rows = [
        Row(
            case_id=f"{case}__{name}",
            task_id=str(case),
            variant=str(name),
            outcome=OUTCOMES.get(letter, Outcome.COMPLETED),
            verdicts={} if letter == "U" else {"judge": VERDICTS[letter]},
        )
        for name, trials in enumerate(conditions)
        for case, letter in enumerate(trials)
    ]
    judging = Judging(
        judges=[JudgeInfo(name="judge", judge_type="check", score_range=score_range)],
        thresholds={"judge": threshold, "agent_completed": completed or {}},
    )
    infos = [ConditionInfo(name=str(name), agent="cli") for name in range(len(conditions))]
    manifest = Manifest(
        run_id="run", eval_name="demo", conditions=infos, judging=judging, case_matrix=[], is_subset=is_subset
    )
    return Results(manifest=manifest, rows=rows, path=Path(), metadata=Metadata(run_id="run", created_at=""))


def own_checks(run):
    return [check for check in run.gate.checks if check.judge == "judge"]


@pytest.mark.parametrize(
    ("trials", "keys", "status"),
    [
        ("PPPF", {"min_pass_rate": 0.75}, "held"),
        ("PPFF", {"min_pass_rate": 0.75}, "breached"),
        ("PPPE", {"min_pass_rate": 0.75}, "held"),
        ("PPPU", {"min_pass_rate": 0.75}, "held"),
        ("PPEU", {"min_pass_rate": 0.75}, "undecided"),
        ("PFEU", {"min_pass_rate": 0.75}, "undecided"),
        ("FFEU", {"min_pass_rate": 0.75}, "breached"),
        ("PSSI", {"min_pass_rate": 1}, "held"),
        ("PPPPPPPFFF", {"min_pass_rate": 0.7}, "held"),
        ("55", {"min_pass_rate": 0.5}, "breached"),
        ("LL", {"min_mean": 0}, "breached"),
        ("34", {"min_mean": 3.5}, "held"),
        ("33", {"min_mean": 3.5}, "breached"),
        ("555E", {"min_mean": 4, "score_range": (1, 5)}, "held"),
        ("4EEEEEEEEE", {"min_mean": 3.5, "score_range": (1, 5)}, "undecided"),
        ("111E", {"min_mean": 3.5, "score_range": (1, 5)}, "breached"),
        ("999E", {"min_mean": 1}, "undecided"),
        ("000U", {"min_mean": 9}, "undecided"),
        ("PPPE", {"min_mean": 0.75}, "held"),
    ],
)
def test_a_threshold_is_decided_only_if_no_gap_could_change_it(trials, keys, status):
    assert [check.status for check in own_checks(results(trials, **keys))] == [status]


@pytest.mark.parametrize(
    ("trials", "keys", "verdict"),
    [
        # A judge's tolerance for its own errors
        ("PPPE", {"min_pass_rate": 1}, "incomplete"),
        ("PPPE", {"min_pass_rate": 1, "max_error_rate": 0.25}, "pass"),
        ("PPFE", {"min_pass_rate": 0.7, "max_error_rate": 0.25}, "fail"),
        ("PPEE", {"min_pass_rate": 0.1, "max_error_rate": 0.25}, "fail"),
        ("PESS", {"max_error_rate": 0.25}, "fail"),
        ("PPPU", {"min_pass_rate": 1, "max_error_rate": 0.25}, "incomplete"),
        # The tolerance for unmeasured trials
        ("PPPU", {}, "incomplete"),
        ("PPPU", {"min_pass_rate": 0.1}, "incomplete"),
        ("PPPU", {"min_pass_rate": 1, "completed": {"max_error_rate": 0.25}}, "pass"),
        ("PPUU", {"completed": {"max_error_rate": 0.25, "min_pass_rate": 0}}, "incomplete"),
        ("PPEU", {"min_pass_rate": 1, "completed": {"max_error_rate": 0.25}}, "incomplete"),
        # The built-in gate
        ("PPPX", {"min_pass_rate": 1}, "fail"),
        ("PPPX", {"min_pass_rate": 1, "completed": {"min_pass_rate": 0.75}}, "pass"),
        ("PXUU", {"completed": {"min_pass_rate": 0.5, "max_error_rate": 0.5}}, "pass"),
        # A breach outranks whatever is undecided
        ("FUUU", {"min_pass_rate": 1}, "fail"),
        ("XEEE", {"min_pass_rate": 1}, "fail"),
        # Nothing to go on
        ("XX", {"completed": {"min_pass_rate": 0}}, "incomplete"),
        ("UU", {"completed": {"min_pass_rate": 0, "max_error_rate": 1}}, "incomplete"),
        ("EE", {}, "incomplete"),
        ("ES", {}, "incomplete"),
        ("EE", {"max_error_rate": 1}, "incomplete"),
        ("EE", {"min_pass_rate": 0}, "incomplete"),
        ("SS", {"min_pass_rate": 0}, "incomplete"),
        ("SS", {"max_error_rate": 0}, "incomplete"),
        ("II", {"min_mean": 0}, "incomplete"),
        ("SS", {"min_mean": 0, "is_subset": True}, "incomplete"),
        # A judge with no threshold
        ("SS", {}, "pass"),
        ("FE", {}, "pass"),
    ],
)
def test_the_verdict(trials, keys, verdict):
    run = results(trials, **keys)
    assert (run.gate.verdict, run.exit_code) == (verdict, {"pass": 0, "fail": 1, "incomplete": 3}[verdict])


def test_a_judge_that_matches_none_of_the_chosen_cases_is_not_evaluated():
    run = results("II", min_pass_rate=1, is_subset=True)
    assert (run.gate.verdict, [check.status for check in own_checks(run)]) == ("pass", ["not_evaluated"])


@pytest.mark.parametrize(
    ("conditions", "verdict"),
    [(("PP", "PF"), "pass"), (("PP", "FE"), "incomplete"), (("PPPP", "FE", "FF"), "fail")],
)
def test_the_verdict_is_that_of_the_worst_condition(conditions, verdict):
    assert results(*conditions, min_pass_rate=0.5).gate.verdict == verdict


def test_aggregates_count_scored_verdicts_and_unknown_is_none():
    figures = results("PFFESIU").judges["judge"]
    counts = [getattr(figures, f"{kind}_cases") for kind in ("planned", "scored", "skipped", "errored", "unmeasured")]
    assert (counts, figures.pass_rate, figures.mean) == ([7, 3, 2, 1, 1], 1 / 3, 1 / 3)
    unknown = results("ESU").judges["judge"]
    assert (unknown.mean, unknown.pass_rate, unknown.interval) == (None, None, None)
    assert results("24").judges["judge"].pass_rate is None


@pytest.mark.parametrize(
    ("trials", "keys", "reason"),
    [
        ("PPF", {"min_pass_rate": 0.667}, "2 of 3 passed (66.67%), needs 66.7%"),
        ("443", {"min_mean": 3.667}, "mean 3.6667 over 3 scored, needs 3.667"),
        ("PE", {"min_pass_rate": 1}, "1 of 1 passed (100%), needs 100%; the 1 errored could decide it"),
    ],
)
def test_a_reason_shows_why(trials, keys, reason):
    assert [check.reason for check in own_checks(results(trials, **keys))] == [reason]


SHARES = st.sampled_from([None, 0, 0.25, 0.5, 0.75, 1])


@settings(max_examples=400)
@given(
    kind=st.sampled_from([("PPFX", None), ("0259", None), ("1345", (1, 5)), ("PF23", (0, 3)), ("L", None)]),
    keys=st.fixed_dictionaries(
        {
            "min_pass_rate": SHARES,
            "min_mean": st.sampled_from([None, None, 0, 0.5, 2, 4]),
            "completed": st.fixed_dictionaries({"min_pass_rate": SHARES}),
            "is_subset": st.booleans(),
        }
    ),
    data=st.data(),
)
def test_an_error_in_place_of_a_score_never_makes_a_pass(kind, keys, data):
    scored, score_range = kind
    trials = "".join(data.draw(st.lists(st.sampled_from(scored * 4 + "ESIU"), min_size=1, max_size=8)))
    before = results(trials, score_range=score_range, **keys)
    for place, row in enumerate(before.rows):
        if trials[place] in scored:
            rows = [*before.rows[:place], row.changed(verdicts={"judge": VERDICTS["E"]}), *before.rows[place + 1 :]]
            after = Results(manifest=before.manifest, rows=rows, path=before.path, metadata=before.metadata)
            assert before.gate.verdict == "pass" or after.gate.verdict != "pass"
