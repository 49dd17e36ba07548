import json

from tests.support.project import ECHO_AGENT


def reused(run):
    return sorted(name for name, row in run.rows.items() if row["reused_from"])


def test_a_new_variant_or_task_costs_only_itself(study):
    study.write({"x.md": "x"})
    study.agent("echo more >> app.py")
    study.tasks({"hard_evaluation": {"required_paths": ["app.py"]}})
    study.run("--run-id", "first")
    study.tasks({"hard_evaluation": {"required_paths": ["app.py"]}}, {"id": "u"})
    study.configure(variants={"w": {"overlays": [{"source": "x.md", "target": "x.md"}]}})
    assert "takes 1 of 8 trials" in study.run("--reuse", "first", "--trials", 2, "--dry-run").stdout
    run = study.run("--reuse", "first", "--trials", 2)
    assert (run.exit_code, reused(run), len(study.calls)) == (0, ["t__v__trial-1"], 8), run
    assert ("+more" in run.read(run.row["patch_path"]), run.verdict("hard_checks")["value"]) == (True, True)
    assert json.loads(run.read(run.row["hard_evaluation_path"]))["case_id"] == "t__v__trial-1"


def test_an_edit_to_a_case_a_skill_file_or_the_agent_runs_it_again(project):
    project.write({"skills/s/SKILL.md": "one"})
    project.run("--run-id", "first")
    project.write({"cases/a/input.yaml": {"word": "other"}})
    assert reused(project.run("--reuse", "first")) == ["b"]
    assert reused(project.run("--reuse", "first", "--model", "other")) == []
    project.write({"skills/s/SKILL.md": "two"})
    assert reused(project.run("--reuse", "first")) == []


def test_another_version_of_the_agent_runs_it_again(study):
    study.write({"bin/claude": '#!/bin/sh\n[ "$1" != --version ] || echo "$VERSION"'})
    (study.root / "bin/claude").chmod(0o755)
    study.env |= {"PATH": f"{study.root}/bin:{study.env['PATH']}", "VERSION": "2.0.1"}
    study.run("--run-id", "first", agent={"command": "claude -p {prompt}"})
    assert reused(study.run("--reuse", "first")) == ["t__v"]
    study.env["VERSION"] = "2.0.2"
    assert reused(study.run("--reuse", "first")) == []


def test_reused_trials_meet_todays_judges_and_cost_nothing(project):
    project.agent(f"""{ECHO_AGENT}; echo '{{"cost_usd": 1}}' > output/metrics.json""")
    project.run("--run-id", "first")
    project.cases(*"abc")
    project.write({"cases/a/annotations.yaml": {"answer": "edited"}})
    run = project.run("--reuse", "first", "--max-cost", 1.5)
    assert (reused(run), run.values("right")) == (["a", "b"], {"a": False, "b": True, "c": True})


def test_unmeasured_or_damaged_trials_and_twins_are_not_taken(project):
    project.cases(*"abc")
    hooks = {"before_each": [{"command": '[ "$CASE_ID" != "$BROKEN" ]'}]}
    project.env["BROKEN"] = "a"
    first = project.run("--run-id", "first", hooks=hooks)
    (first.folder / "cases/b/output/answer.txt").unlink()
    del project.env["BROKEN"]
    assert reused(project.run("--reuse", "first", variants={"same": None, "twin": None})) == ["c__same"]


def test_a_missing_run_itself_and_a_batch_are_refused(project):
    project.run("--run-id", "first")
    assert "--reuse: there is no run 'frist'" in project.run("--reuse", "frist").stderr
    assert "cannot reuse itself" in project.run("--reuse", "first", "--run-id", "first", "--clean", "--force").stderr
    assert "a batch's trials" in project.run("--reuse", "first", execution={"mode": "batch"}).stderr
