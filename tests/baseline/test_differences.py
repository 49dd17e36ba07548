"""`--baseline` with no model."""

import json
import shutil

import yaml

BEFORE = {"a": "good", "b": "good", "c": "good", "d": "bad"}
AFTER = {"a": "good", "b": "bad", "c": "bad", "d": "good"}


def test_a_drop_fails_the_run_and_outlives_the_baseline(project, answering, tmp_path):
    project.env["COLUMNS"] = "80"
    old = answering("old", BEFORE, thresholds={"good": {"max_drop": 0.1}})
    assert (old.exit_code, old.summary["gate"]["checks"][-1]["status"]) == (0, "not_evaluated")
    run = answering("new", AFTER, "--baseline", "old")
    found = run.summary["baseline"]["judges"]["good"]
    assert (run.exit_code, found["baseline"], found["current"], found["difference"]) == (1, 0.75, 0.5, -0.25), run
    assert (found["regressed"], found["improved"], found["finding"]) == (["b", "c"], ["d"], "no clear difference")
    assert max(map(len, run.stdout.splitlines())) <= 80
    for text in (run.stdout, *map(run.read, ("report.html", "report.md", "analysis.md"))):
        for said in ("75% → 50%", "regressed: b, c", "improved: d", "fell by 0.25", "no judge model is named"):
            assert said in text

    summary = run.summary
    shutil.rmtree(old.folder)
    moved = shutil.move(run.folder, tmp_path / "moved")
    assert project.call("report", moved).exit_code == 0
    assert yaml.safe_load((moved / "summary.yaml").read_text()) == summary
    answering("old", AFTER)
    scored = project.call("score", moved, "--json")
    assert (scored.exit_code, json.loads(scored.stdout)["baseline"]) == (1, summary["baseline"])
    assert "the baseline old is gone" in scored.stderr


def test_a_missing_baseline_or_the_run_itself_stops_everything(project):
    first = project.run("--run-id", "monday")
    before = first.stored
    for arguments, said in (
        (("run", "--baseline", "mondy"), "did you mean 'monday'?"),
        (("score", "monday", "--baseline", "other"), "known: monday"),
        (("score", "monday", "--baseline", "monday"), "compared with itself"),
        (("run", "--run-id", "monday", "--baseline", "monday", "--clean", "--force"), "compared with itself"),
    ):
        refused = project.call(*arguments)
        assert (refused.exit_code, said in refused.stderr) == (2, True), refused
    assert (project.calls, first.stored) == (["a", "b"], before)


def test_a_crash_is_no_saving(answering):
    answering("old", {"a": "good", "b": "good", "c": "crash"})
    run = answering("new", {"a": "good", "b": "crash", "c": "good"}, "--baseline", "old", cost=0.6)
    assert run.summary["baseline"]["cost_usd"] == {"cases": 1, "baseline": 0.5, "current": 0.6, "difference": 0.1}
    assert "$0.50 → $0.60 (+20%) on 1 case that both runs completed" in run.stdout


def test_edits_are_pointed_out_until_the_baseline_is_scored_alike(project):
    project.cases("a", "b", "gone")
    project.checks(edited="return True", old="return True")
    project.run("--run-id", "old")
    project.cases("a", "b", "new")
    project.write({"cases/a/input.yaml": {"word": "other"}, "cases/b/annotations.yaml": {"answer": "other"}})
    project.checks(edited="return False", new="return True")
    run = project.run("--run-id", "new", "--baseline", "old", thresholds={"new": {"max_drop": 0}})
    unlike = {"inputs_changed": ["a"], "cases_added": ["new"], "cases_removed": ["gone"]}
    assert run.summary["baseline"]["changes"] == {
        **unlike,
        "annotations_changed": ["b"],
        "judges_changed": ["edited"],
        "judges_added": ["new"],
        "judges_removed": ["old"],
    }
    assert (run.exit_code, "cases whose input changed: a" in run.stdout) == (3, True)
    project.call("score", "old")
    assert project.call("score", "new").exit_code == 0
    assert run.summary["baseline"]["changes"] == unlike
    assert "baseline" not in project.call("score", "new", "--no-baseline").summary
    assert "baseline" not in project.call("score", "new").summary


def test_nothing_in_common_is_never_a_pass(answering):
    answering("old", {"a": "good"})
    run = answering("new", {"b": "good"}, "--baseline", "old", thresholds={"good": {"max_drop": 0.5}})
    assert (run.exit_code, "has none of these cases" in run.stderr) == (3, True)


def test_conditions_are_paired_by_name_and_repetitions_by_case(project):
    project.configure(matrix={"factors": {"word": ["a", "b"]}, "replications": 2})
    project.run("--run-id", "old")
    project.agent("printf a > output/answer.txt")
    blocks = project.run("--baseline", "old", "--trials", 3).summary["conditions"].values()
    found = [block["baseline"]["judges"]["right"] for block in blocks]
    assert [(each["cases"], each["regressed"], each["improved"]) for each in found] == [(2, [], []), (2, ["b"], ["a"])]
