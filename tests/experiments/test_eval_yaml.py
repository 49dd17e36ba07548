"""Repositories, variants and checks in `eval.yaml`."""

from tests.support.model_server import ModelServer, verdict
from tests.support.project import Project
from tests.support.study import printed


def test_a_repository_with_case_folders_model_judges_and_thresholds(study, tmp_path):
    project = Project(tmp_path)
    checks = {
        "validation": {"commands": ['grep -q a app.py && test -f "$CASE_SOURCE_DIR/input.yaml"']},
        "hard_evaluation": {"max_changed_files": 2},
    }
    project.write({"cases/a/annotations.yaml": checks, "scripts/tool.sh": "", "guide.md": "g"})
    project.agent('ls; echo "$1" >> app.py; rm AGENTS.md; echo {} > output/metrics.json')
    judges = [
        {"name": "tidy", "prompt": "Rate {{ patch }}"},
        {"name": "lines", "check": "return outputs['diff']['insertions'], ''"},
    ]
    project.configure(
        repo={"path": "repo"},
        variants={"plain": None, "guided": {"overlays": [{"source": "guide.md", "target": "GUIDE.md"}]}},
        execution={"trials": 2},
        judges=judges,
        models={"judge": "claude-sonnet-4-6"},
        thresholds={"validation": {"min_pass_rate": 1}, "hard_checks": {"min_pass_rate": 1}, "tidy": {"min_mean": 4}},
    )
    with ModelServer(lambda _: verdict(score=4)) as model:
        model.analyses = []
        project.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key-0123456789"}
        run = project.run()
        assert (run.exit_code, len(run.rows), "warning" in run.stderr) == (0, 8, False), run
        assert all("-own" in request.text for request in model.requests)
        assert printed(run, "a__guided__trial-2").split() == [
            "AGENTS.md",
            "GUIDE.md",
            "app.py",
            "docs",
            "input.yaml",
            "output",
        ]
        assert run.summary["conditions"]["plain"]["judges"]["validation"]["skipped_cases"] == 2
        assert set(run.values("lines").values()) == {1}
        project.configure(thresholds={"tidy": {"min_mean": 5}})
        scored = project.call("score", run.folder)
    assert (scored.exit_code, list(scored.row["verdicts"])) == (1, ["validation", "hard_checks", "tidy", "lines"]), (
        scored
    )
    assert project.run("--cases", "b", "--no-llm-judges").summary["gate"]["verdict"] == "pass"


def test_checks_and_overlays_need_no_repository(project):
    checks = {"answer": "a", "hard_evaluation": {"required_paths": ["notes.md"], "max_deletions": 0}}
    project.write({"cases/a/annotations.yaml": checks, "cases/a/notes.md": "case\n", "other.md": "overlay\n"})
    project.agent("cat notes.md; echo more >> notes.md")
    run = project.run(
        dataset={"workspace": {"files": ["notes.md"]}},
        evaluation={"commands": ["grep -c more notes.md"]},
        variants={"v": {"overlays": [{"source": "other.md", "target": "notes.md"}]}},
        judges=[],
    )
    assert (printed(run, "a__v"), run.values("hard_checks"), run.row["insertions"]) == (
        "overlay\n",
        {"a__v": True, "b__v": None},
        1,
    )
    assert set(run.values("validation").values()) == {True}


def test_annotations_of_those_names_mean_nothing_in_a_plain_suite(project):
    project.write({"cases/a/annotations.yaml": {"answer": "a", "validation": "by eye", "expected_outcome": "fine"}})
    run = project.run()
    assert (run.exit_code, list(run.row["verdicts"]), run.row["patch_path"]) == (0, ["right"], None)


def test_a_tasks_file_is_a_dataset_for_any_agent(study, tmp_path):
    project = Project(tmp_path)
    study.tasks({"owner": "me", "validation": {"commands": ["true"]}})
    project.agent('echo "$1"; ls')
    project.checks(own="return annotations['owner'] == 'me', ''")
    run = project.run(repo={"path": "repo"}, dataset={"path": "tasks.yaml"}, execution={"arguments": None})
    assert (printed(run, "t").split("\n")[0], "input.yaml" in printed(run, "t")) == ("Do it.", False)
    assert [each["value"] for each in run.row["verdicts"].values()] == [True, True]


def test_conditions_take_turns_at_going_first(project):
    project.agent(f"cat v >> {project.root}/order")
    project.write({"x": "x", "y": "y"})
    project.run(variants={name: {"overlays": [{"source": name, "target": "v"}]} for name in "xy"})
    assert (project.root / "order").read_text() == "xyyx"
