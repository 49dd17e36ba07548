"""The terminal, the exit code, the summary and both reports tell the same story."""

import json

from tests.support.project import RIGHT


def pages(run):
    return run.stdout, run.read("report.html"), run.read("report.md")


def test_errors_are_shown_beside_the_scores_everywhere(project):
    project.cases(*"12345678")
    project.checks(good="case = int(annotations['answer'])\nassert case < 7\nreturn case < 3")
    run = project.run(thresholds={"good": {"min_pass_rate": 0.5}})
    figures = run.summary["judges"]["good"]
    assert [figures[f"{kind}_cases"] for kind in ("passed", "scored", "errored", "planned")] == [2, 6, 2, 8]
    assert (run.exit_code, run.summary["gate"]["verdict"]) == (3, "incomplete")
    for page in pages(run):
        for said in ("INCOMPLETE", run.summary["gate"]["checks"][1]["reason"], "2/6 = 33.3%", "6 of 8, 2 errored"):
            assert said in page


def test_one_survivor_of_ten_does_not_pass(project):
    project.cases(*"0123456789")
    project.agent("case $1 in 0) printf 0 > output/a;; [1-4]) kill -9 $$;; *) sleep 600;; esac")
    run = project.run(
        "--timeout", 2, "--parallelism", 10, thresholds={"right": {"min_pass_rate": 1, "max_error_rate": 1}}
    )
    assert (run.exit_code, run.summary["judges"]["right"]["pass_rate"]) == (1, 1)
    assert run.stdout.strip().startswith("✗ FAIL  demo: 1 of 10 trials completed")
    for page in pages(run):
        assert page.index("1 of 10 trials completed") < page.index("1/1 = 100%")
    assert json.loads(run.read("run_result.json"))["exit_code"] != 0


def test_each_condition_has_its_own_gate(project):
    run = project.run(
        matrix={"factors": {"word": ["a", "z"]}, "replications": 2}, thresholds={"right": {"min_pass_rate": 0.25}}
    )
    conditions = run.summary["conditions"]
    assert {name: each["gate"]["verdict"] for name, each in conditions.items()} == {"word-a": "pass", "word-z": "fail"}
    assert (run.exit_code, run.summary["gate"]["verdict"]) == (1, "fail")
    assert run.summary["per_case"]["a__word-a__trial-2"]["right"]["value"] is True
    assert [round(end, 3) for end in conditions["word-a"]["judges"]["right"]["interval"]] == [0.095, 0.905]
    for page in pages(run):
        assert "right (word-z)" in page


def test_a_pass_says_what_it_does_not_cover(project):
    judges = [RIGHT, {"name": "tidy", "check": "return False"}, {**RIGHT, "name": "rare", "if": "not annotations"}]
    thresholds = {"right": {"min_pass_rate": 1}, "rare": {"min_pass_rate": 1}, "pairwise": {"min_win_rate": 0.9}}
    run = project.run("--cases", "a", judges=judges, thresholds=thresholds)
    assert run.exit_code == 0
    for page in pages(run):
        for said in ("has no threshold", "min_pass_rate not evaluated", "min_win_rate not evaluated"):
            assert said in page


def test_show_and_report_repeat_the_stored_run(project):
    project.write({"cases/b/annotations.yaml": {"answer": "other"}})
    run = project.run("--run-id", "first", thresholds={"right": {"min_pass_rate": 1}})
    shown = project.call("show", "first")
    assert (run.exit_code, shown.exit_code, shown.stdout) == (1, 0, run.stdout)
    assert json.loads(project.call("show", "first", "--json").stdout) == run.summary
    assert json.loads(project.call("show", "first", "b", "--json").stdout) == [run.rows["b"]]
    unknown = project.call("show", "first", "z")
    assert (unknown.exit_code, "no case 'z'" in unknown.stderr) == (2, True)

    names = ("summary.yaml", "run_result.json", "collection.json", "report.html", "report.md")
    before = list(map(run.read, names))
    for name in names:
        (run.folder / name).unlink()
    assert json.loads(project.call("report", "first", "--json").stdout)[0] == "eval/runs/demo/first/report.html"
    assert list(map(run.read, names)) == before
