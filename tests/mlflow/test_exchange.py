"""Datasets, reviews, and getting a run back."""

import io
import shutil
import tarfile

import pytest
import yaml
from mlflow.entities import AssessmentSource, Expectation, Feedback

from agent_eval_core.errors import UsageError
from mlflow_plugin.archive import unpack


def test_the_dataset_follows_edits_and_removals_and_a_subset_removes_nothing(project, experiment):
    project.env["MY_TOKEN"] = "secret-0123456789"
    project.write(
        {"cases/a/reference.md": "Gold secret-0123456789", "cases/b/annotations.yaml": "answer: b\ndrop: .nan"}
    )
    project.write({"cases/twin/input.yaml": "word: a", "cases/gone/input.yaml": "word: gone"})
    assert "4 cases: 4 added" in project.call("mlflow", "sync-dataset").stdout
    first = experiment.records
    assert first["a"].inputs == {"case": "a", "input": {"word": "a"}}
    assert first["a"].expectations == {"answer": "a", "reference_files": {"reference.md": "Gold [REDACTED:MY_TOKEN]"}}
    shutil.rmtree(project.root / "cases/gone")
    project.write({"cases/b/annotations.yaml": "answer: new", "cases/b/input.yaml": "word: new"})
    run = project.run("--cases", "b", "--run-id", "x")
    assert (set(experiment.records), experiment.records["b"].expectations) == (set(first), {"answer": "new"})
    digests = {
        each.dataset.digest
        for each in experiment.client.get_run(experiment.runs["x"].info.run_id).inputs.dataset_inputs
    }
    assert digests == {experiment.runs["x"].data.params["dataset_hash"]}
    project.write({"cases/b/annotations.yaml": "answer: newer"})
    assert "0 added, 1 changed, 1 removed" in project.call("mlflow", "sync-dataset").stdout
    (run.folder / "review.yaml").write_text("feedback: {}")
    project.call("mlflow", "sync", "x")
    assert experiment.records["b"].expectations == {"answer": "newer"}
    assert experiment.records["a"].dataset_record_id == first["a"].dataset_record_id


def test_reviews_travel_both_ways_and_neither_echoes(project, experiment):
    review = project.run("--run-id", "x").folder / "review.yaml"
    review.write_text("feedback:\n  a:\n  b: Too terse.\n")
    for person in ("reviewer-1", "reviewer-2"):
        experiment.annotate(
            "x", "a", Feedback("tone", person, rationale="why", source=AssessmentSource("HUMAN", person))
        )
    experiment.annotate("x", "b", Expectation("length", 3, source=AssessmentSource("HUMAN", "reviewer-1")))
    assert "Sent 2" in project.call("mlflow", "push-feedback", "x").stdout
    assert project.call("mlflow", "pull-feedback", "x").exit_code == 0
    pulled = yaml.safe_load(review.read_text())
    assert (pulled["feedback"], pulled["feedback_cases"]) == ({"a": None, "b": "Too terse."}, 1)
    assert pulled["mlflow_feedback"] == {
        "a/tone": {"value": "reviewer-1", "rationale": "why", "source": "reviewer-1"},
        "a/tone (reviewer-2)": {"value": "reviewer-2", "rationale": "why", "source": "reviewer-2"},
        "b/length": {"value": 3, "rationale": "", "source": "reviewer-1"},
    }
    review.write_text(review.read_text().replace("Too terse.", "''"))
    assert "Sent 1" in project.call("mlflow", "push-feedback", "x").stdout
    assert {each.name: each.value for each in experiment.traces("x")["b"].info.assessments} == {
        "right": True,
        "agent_completed": True,
        "length": 3,
        "human_review": True,
    }
    review.write_text("feedback: {c: Who?}")
    assert "feedback.c: the run has no such trial" in project.call("mlflow", "push-feedback", "x").stderr


def test_a_teammates_run_is_restored_and_serves_as_a_baseline(project, experiment):
    project.agent('printf %s "$1" > output/answer.txt; printf "\\0\\1" > output/z.bin')
    sent = project.run("--run-id", "main", mlflow={"tags": {"branch": "trunk"}})
    before = {path.relative_to(sent.folder): path.read_bytes() for path in sent.folder.rglob("[!.]*") if path.is_file()}
    shutil.rmtree(project.root / "eval")
    project.agent("echo wrong > output/answer.txt")
    worse = project.run(
        "--baseline",
        "mlflow:branch=trunk",
        "--run-id",
        "main",
        thresholds={"right": {"max_drop": 0.1}},
        mlflow={"tags": {}},
    )
    assert worse.exit_code == 1, worse
    oldest = experiment.client.search_runs([experiment.id])[-1].info.run_id
    assert f"{oldest}/details?compare=true" in worse.stdout
    assert [project.call("mlflow", "fetch", oldest).stdout for _ in range(2)] == ["eval/runs/demo/main-2\n"] * 2
    restored = sent.folder.with_name("main-2")
    assert {path.relative_to(restored): path.read_bytes() for path in restored.rglob("*") if path.is_file()} == before
    missing = project.run("--baseline", "mlflow:mian")
    assert (missing.exit_code, "did you mean 'main'" in missing.stderr) == (2, True)
    foreign = project.run("--baseline", "mlflow:main", name="other", mlflow={"experiment": experiment.name})
    assert (foreign.exit_code, "no run 'main' of other; the eval demo has one" in foreign.stderr) == (2, True)


@pytest.mark.parametrize(
    "member", [{"name": "../outside"}, {"name": "link", "type": tarfile.SYMTYPE, "linkname": "../../outside"}]
)
def test_an_archive_cannot_write_outside_its_folder(tmp_path, monkeypatch, member):
    monkeypatch.setenv("AGENT_EVAL_RUNS_DIR", str(tmp_path / "runs"))
    with tarfile.open(tmp_path / "run.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("run_manifest.json"), io.BytesIO())
        entry = tarfile.TarInfo()
        for field, value in member.items():
            setattr(entry, field, value)
        tar.addfile(entry, io.BytesIO())
    with pytest.raises(UsageError, match="cannot be unpacked"):
        unpack(tmp_path / "run.tar", tmp_path / "runs/demo/x")
    assert not list((tmp_path / "runs/demo").iterdir())
