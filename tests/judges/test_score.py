import json
import shutil

import pytest
import yaml

from tests.support.project import RIGHT


@pytest.fixture
def first(project):
    run = project.run("--run-id", "first", thresholds={"right": {"min_pass_rate": 1}})
    assert run.exit_code == 0, run
    yield run
    assert project.calls == ["a", "b"]


def test_edited_judges_replace_the_verdicts_and_the_reports(project, first):
    project.configure(judges=[{**RIGHT, "check": "return False, 'stricter'"}, {"name": "new", "check": "return 2"}])
    run = project.call("score", "first", "--json")
    assert (run.exit_code, json.loads(run.stdout)["gate"]) == (1, run.summary["gate"])
    assert (run.values("right"), run.values("new")) == ({"a": False, "b": False}, {"a": 2, "b": 2})
    assert "stricter" in run.read("report.html")


def test_edited_annotations_count_unless_the_input_changed_too(project, first):
    project.write({f"cases/{name}/annotations.yaml": {"answer": "other"} for name in "ab"})
    project.write({"cases/b/input.yaml": {"word": "other"}})
    run = project.call("score", "first")
    assert (run.exit_code, run.values("right")) == (1, {"a": False, "b": True})
    assert "case b: its input was edited" in run.stderr


def test_a_moved_run_is_judged_without_its_project(project, first, tmp_path):
    moved = shutil.move(first.folder, tmp_path / "moved")
    shutil.rmtree(project.root)
    (moved / "cases/b/output/answer.txt").write_text("wrong")
    run = project.call("score", "moved", cwd=tmp_path)
    assert run.exit_code == 1, run
    assert "using the run's own copy" in run.stderr
    per_case = yaml.safe_load((moved / "summary.yaml").read_text())["per_case"]
    assert [verdicts["right"]["value"] for verdicts in per_case.values()] == [True, False]


def test_a_broken_judge_leaves_the_run_as_it_was(project, first):
    before = first.stored
    project.configure(judges=[{"name": "right", "module": "nowhere", "function": "judge"}])
    assert project.call("score", "first").exit_code == 2
    assert first.stored == before


def test_a_resume_warns_of_a_secret_that_its_judges_cannot_see(project):
    project.env["SERVICE_TOKEN"] = "a-made-up-value"
    project.agent('echo "$SERVICE_TOKEN"')
    project.checks(broken="return 1 / 0")
    project.run("--run-id", "first")
    del project.env["SERVICE_TOKEN"]
    assert "SERVICE_TOKEN is not set" in project.run("--run-id", "first", "--resume").stderr


def test_it_warns_of_what_the_judges_cannot_see(project):
    project.env["SERVICE_TOKEN"] = "a-made-up-value"
    project.agent('echo "$SERVICE_TOKEN"')
    project.run("--run-id", "first", traces={"stderr": False})
    del project.env["SERVICE_TOKEN"]
    project.configure(traces={"stderr": True}, outputs=[{"path": "other"}], dataset={"path": "gone"})
    warnings = project.call("score", "first").stderr
    for said in (
        "SERVICE_TOKEN is not set",
        "traces.stderr: was off",
        "did not collect 'other'",
        "'gone' was not found",
    ):
        assert said in warnings


def test_a_run_that_lost_files_is_not_judged_on_the_rest(project):
    project.agent("echo fine > output/shown; echo bad > output/.hidden")
    project.checks(clean="return 'bad\\n' not in outputs['files'].values(), ''")
    run = project.run("--run-id", "x", thresholds={"clean": {"min_pass_rate": 0.5}})
    (run.folder / "cases/a/output/.hidden").unlink()
    scored = project.call("score", "x")
    assert (scored.exit_code, run.summary["gate"]["verdict"]) == (2, "fail")
    assert "cases/a/output has only 1 of the 2 stored files" in scored.stderr
