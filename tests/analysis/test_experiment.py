from dataclasses import replace

import pytest

from agent_eval_core.records import CommandResult, Diff, Telemetry, Verdict
from agent_eval_core.reports import pages
from agent_eval_core.reports.summary import summary
from agent_eval_core.reports.view import RunView
from mlflow_plugin import figures
from tests.analysis.test_baseline_gate import judged_by, status
from tests.analysis.test_gate import results


def with_rows(run, change):
    return replace(run, rows=[row.changed(**change(row)) for row in run.rows])


def with_infos(run, *changes):
    infos = [info.changed(**change) for info, change in zip(run.manifest.conditions, changes, strict=True)]
    return replace(run, manifest=run.manifest.changed(conditions=infos))


def ablated(control, trials, **keys):
    """The letters are those of `results`."""
    return with_infos(results(control, trials, **keys), {"is_control": True}, {"control": "0"})


def repeated(run, times):
    run = with_rows(run, lambda row: {"task_id": str(int(row.task_id) // times)})
    return replace(run, manifest=run.manifest.changed(trials=times))


def statistics(run):
    return summary(run)["statistics"]


@pytest.mark.parametrize(
    ("control", "trials", "keys", "expected"),
    [
        ("FFPP", "PPPP", {"min_lift": 0.5}, "held"),
        ("FPPP", "PPPP", {"min_lift": 0.5}, "breached"),
        ("FFPU", "PPPP", {"min_lift": 0.5}, "held"),
        ("FPPU", "PPPP", {"min_lift": 0.5}, "undecided"),
        ("FFPP", "PPPE", {"min_lift": 0.5}, "undecided"),
        ("PPPU", "PPPP", {"min_lift": 0.5}, "breached"),
        ("UUUU", "PPPP", {"min_lift": 0}, "undecided"),
        ("FPPE", "PPPP", {"min_lift": 0.3, "max_error_rate": 0.25}, "held"),
        ("11", "9E", {"min_lift": 1}, "undecided"),
        ("11", "5E", {"min_lift": 2, "score_range": (1, 5)}, "held"),
        ("LL", "LL", {"min_lift": 0}, "breached"),
    ],
)
def test_min_lift(control, trials, keys, expected):
    assert status(ablated(control, trials, **keys), "min_lift") == expected


def test_min_lift_without_a_control_is_not_evaluated_but_its_judge_must_score():
    run = results("PF", min_lift=0.5)
    assert (run.gate.verdict, run.gate.checks[-1].reason) == ("pass", "needs --ablate")
    assert results("SS", min_lift=0.5).gate.verdict == "incomplete"


def test_a_control_is_not_gated_and_does_not_dilute_the_figures():
    run = ablated("FFXF", "PPPP", min_pass_rate=1)
    found, metrics = summary(run), figures.metrics(run, run, run.gate)
    assert (run.exit_code, found["conditions"]["0"]["gate"]["verdict"], RunView(run).failing) == (0, "control", [])
    assert (found["judges"]["judge"]["pass_rate"], metrics["judge/pass_rate"]) == (1, 1)
    assert (metrics["score"], metrics["lift"], metrics["judge/lift"]) == (1, 1, 0.75)
    control = run.conditions[0]
    assert "gate_passed" not in figures.metrics(run, control, control.gate)
    assert figures.tags(run, control, control.gate)["verdict"] == "control"


def test_a_broken_control_is_told_beside_the_verdict():
    run = ablated("UUUU", "PPPP", min_pass_rate=1)
    assert [line.text for line in RunView(run).reasons] == ["in the control, 4 of 4 trials were not measured"]
    assert "cannot be compared" in statistics(run)["headline"]


def test_controls_alone_do_not_pass():
    assert with_infos(results("PP"), {"is_control": True}).gate.verdict == "incomplete"


def test_a_control_that_wins_is_the_headline():
    found = statistics(ablated("P" * 10, "F" * 10))
    assert (found["winner"], found["headline"][:18]) == (None, "0 is better than 1")


def test_each_trial_gives_a_score_or_a_gap():
    run = results("PFX3SEU", score_range=(1, 5))
    arm = run.experiment.leader
    assert [each.values for each in arm.scores.values()] == [[1], [0], [0], [0.5], [1], [], []]
    assert [each.values for each in arm.passes.values()] == [[True], [False], [False], [True], [True], [], []]
    assert judged_by(results("FX"), judges=[]).experiment.leader.total.values == [1, 0]


@pytest.mark.parametrize(
    ("first", "second", "winner", "said"),
    [
        ("F" * 8, "P" * 8, "1", "1 is better than 0: score 1.00 against 0.00, +1.00 (95% interval"),
        ("P" * 8, "F" * 8, "0", "0 is better than 1: score 1.00 against 0.00, +1.00 (95% interval"),
        ("F" * 12, "P" * 8 + "UUUE", "1", "1 is better than 0"),
        ("F" * 8 + "PPUU", "P" * 8 + "UUUE", None, "the 6 trials without a score could undo that"),
        ("FFFFPPPPFF", "PPPPFFPPFF", None, "cases would show a difference of that size"),
        ("PPPP", "PPPP", None, "cases would show a difference of 0.1"),
        ("F", "P", None, "on 1 case, which gives no interval"),
    ],
)
def test_the_headline(first, second, winner, said):
    found = statistics(results(first, second))
    assert found["winner"] == winner
    assert said in found["headline"]


@pytest.mark.parametrize(("correction", "finding"), [("holm", "no clear difference"), ("none", "better")])
def test_a_narrow_lead_does_not_survive_the_correction(correction, finding):
    run = results("F" * 6, "P" * 6, "PFPFPF")
    run = replace(run, manifest=run.manifest.changed(correction=correction))
    assert statistics(run)["differences"][0]["finding"] == finding


def test_many_conditions_meet_their_leader_and_are_corrected_as_all_pairs():
    found = statistics(results(*["F" * 20] * 6, "P" * 20))
    first = found["differences"][0]
    assert (found["winner"], [each["reference"] for each in found["differences"]]) == ("6", ["6"] * 6)
    assert first["adjusted_p_value"] / first["p_value"] == pytest.approx(21)


def test_repetitions_with_gaps():
    run = repeated(results("PPP" + "PFF" + "PPU" + "FFF"), 3)
    found = summary(run)["repetitions"]
    assert [tuple(each.values()) for each in found["by_k"]] == [
        pytest.approx(each) for each in [(1, 7 / 12, 7 / 12, 4), (2, 2 / 3, 1 / 2, 4), (3, 2 / 3, 1 / 3, 3)]
    ]
    assert (found["flaky"], figures.metrics(run, run, run.gate)["pass_all_2"]) == (["1"], 0.5)
    assert "pass@3 66.7%, pass^3 33.3%, over the 3 cases" in pages.reports(RunView(run))["report.md"]


def test_a_crash_is_no_saving_and_a_dearer_worse_condition_is_off_the_front():
    costs = {"0": 1, "1": 2, "2": 3}
    run = results("PFFX", "PPPP", "PPFP")
    run = with_rows(run, lambda row: {"cost_usd": 0.01 if row.case_id == "3__0" else costs[row.variant]})
    found = statistics(run)
    assert RunView(run).experiment.notes[-1][1:3] == ("cost", "over the 3 cases that every condition completed")
    assert {name: each["cost_usd"] for name, each in found["conditions"].items()} == costs
    assert found["differences"][0]["cost_usd"] == {"cases": 3, "subject": 2, "reference": 1}
    assert found["front"] == {"by": "cost_usd", "conditions": ["0", "1"]}


def test_main_effects_use_only_the_settings_that_both_levels_have():
    cells = [("a", "low"), ("a", "high"), ("b", "low"), ("b", "high"), ("c", "high")]
    run = results(*["P" * 12 if effort == "high" else "F" * 12 for _, effort in cells])
    run = with_infos(run, *({"levels": {"model": model, "effort": effort}} for model, effort in cells))
    effects = statistics(replace(run, manifest=run.manifest.changed(per_judge=True)))["factor_effects"]
    assert [(each["factor"], each["difference"], each["finding"]) for each in effects] == 2 * [
        *[("model", 0, "no clear difference")] * 3,
        ("effort", 1, "better"),
    ]
    assert [each.get("judge") for each in effects] == [None] * 4 + ["judge"] * 4


def test_numbers_that_do_not_fit_the_score_are_pointed_out():
    assert statistics(results("00", "99"))["cautions"] == [
        "the score cuts the numbers of judge to 1 to 5; give it a score_range"
    ]


def test_a_repository_run_tells_what_the_agents_did():
    def work(row):
        checked = [CommandResult(command="test", exit_code=int(row.case_id == "0__0"))] * (row.task_id == "0")
        paths = ["a.py", "<b>|.py"][: int(row.task_id) + 1]
        return {"diff": Diff(touched_paths=paths), "validation": checked, "telemetry": Telemetry(tool_call_count=3)}

    run = with_rows(results("FX", "PP"), work)
    first, written = statistics(run)["conditions"]["0"], pages.reports(RunView(run))
    rates = [first[f"{kind}_rate"] for kind in ("timeout", "agent_failure", "validation_failure")]
    assert (rates, first["changed_files"], first["tool_calls"]) == ([0, 0.5, 1], 1.5, 3)
    assert first["top_paths"] == {"a.py": 2, "<b>|.py": 1}
    for said in ("Failed: 2", "Low confidence (no validation): 2", "Telemetry gaps: 4", r"\<b\>\|.py (1)"):
        assert said in written["report.md"]
    assert "&lt;b&gt;|.py (1)" in written["report.html"]


def test_reused_trials_cost_this_run_nothing():
    run = with_rows(results("PPP"), lambda row: {"cost_usd": 1, "reused_from": "old" if row.task_id != "0" else None})
    assert RunView(run).facts[-2:] == ["2 trials reused from old", "$1.00"]


@pytest.mark.parametrize(
    ("kinds", "precision", "recall"),
    [
        (["true positive", "false positive", "false negative", "false negative", "true negative"], 1 / 2, 1 / 3),
        (["true negative", "false negative"], None, 0),
    ],
)
def test_precision_and_recall_of_triggering(kinds, precision, recall):
    verdicts = [Verdict.scored(kind.startswith("true"), f"{kind}: seen") for kind in kinds]
    run = with_rows(results("P" * len(kinds)), lambda row: {"verdicts": {"judge": verdicts[int(row.task_id)]}})
    run = judged_by(run, judges=[run.manifest.judging.judges[0].changed(builtin="process/skill_triggered")])
    found, metrics = summary(run)["judges"]["judge"], figures.metrics(run, run, run.gate)
    assert (found["precision"], found["recall"]) == (precision, recall)
    assert (metrics.get("judge/precision"), metrics["judge/recall"]) == (precision, recall)
    assert ", recall " in RunView(run).judges["0"][0].result
