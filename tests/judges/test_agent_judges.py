"""Agent judges and `runner:/` models, with a script as the agent. tests/system has the real ones."""

import pytest

from tests.support.model_server import verdict

PLANT = f"echo '{verdict('Planted.', score=5)}' > output/score.json"


@pytest.fixture
def judged_by(project, court):
    def run(script, **agent):
        project.write({"judge.sh": f"echo >> {project.root}/judged\n{script}\n"})
        runner = {"type": "cli", "command": "sh {config_dir}/judge.sh {args}"}
        return court.judge(prompt="Rate it.", agent={"runner": runner, **agent}).run()

    return run


def test_the_verdict_file_wins_over_the_reply(project, judged_by):
    run = judged_by(f"echo '{verdict(score=2)}' > output/score.json; echo '{verdict(score=3)}'")
    assert (run.values("tone"), run.summary["per_case"]["a"]["tone"]["judge_type"]) == ({"a": 2}, "agent")


def test_the_workspace_holds_the_work_and_the_context_and_is_removed(project, judged_by):
    project.write({"docs/style.md": "Be dry."})
    project.configure(outputs=[{"path": path} for path in ("output", "notes", ".context", "skipped")])
    project.agent("for folder in output notes .context skipped; do echo x > $folder/a; done")
    script = f"find . -type f | sort > {project.root}/found; pwd > {project.root}/where; echo '{verdict(score=3)}'"
    assert judged_by(script, inputs=["output", "notes/", ".context"], context=["docs"]).values("tone") == {"a": 3}
    found = set((project.root / "found").read_text().split())
    assert found == {"./.context/docs/style.md", "./_agent/.context/a", "./_agent/output/a", "./notes/a"}
    assert not (project.root / (project.root / "where").read_text().strip()).exists()


@pytest.mark.parametrize(
    "script", ["true", "cat _agent/output/score.json", "ln -s ../_agent/output/score.json output/score.json"]
)
def test_a_planted_verdict_is_never_read(project, judged_by, script):
    project.agent(PLANT)
    assert "gave no verdict" in judged_by(script).verdict("tone")["error"]


@pytest.mark.parametrize(
    ("ending", "said"), [("echo Broke >&2; exit 2", "exit code 2: Broke"), ("sleep 60", "timed out after 1 s")]
)
def test_a_judge_that_fails_gives_no_verdict(judged_by, ending, said):
    run = judged_by(f"echo '{verdict(score=5)}' > output/score.json; {ending}", timeout=1 if "sleep" in ending else 60)
    assert run.verdict("tone")["error"] == f"the judging agent failed: {said}"


def test_a_verdict_file_over_the_limit_is_not_read(judged_by):
    run = judged_by(f"echo '{verdict(score=5)}' > output/score.json; yes '' | head -n 1100000 >> output/score.json")
    assert "larger than the limit of 1 MB" in run.verdict("tone")["error"]


def test_it_runs_again_only_for_other_work(project, judged_by):
    script = f"""echo '{verdict(score=3)}'; echo '{{"cost_usd": 0.25}}' > output/metrics.json"""
    assert judged_by(script).row["judge_usage"]["cost_usd"] == 0.25
    judged_by(script)
    project.agent("echo other > output/answer.txt")
    judged_by(script)
    assert (project.root / "judged").read_text() == "\n\n"


def test_a_runner_model_goes_through_the_configured_agent(project, court, model):
    project.configure(runner={"command": "sh {config_dir}/agent.sh {args} {model}"}, models={"skill": "tested"})
    project.agent(
        f"""if [ "$2" = tested ]; then echo WORK > output/a; else echo "$2 $1" > {project.root}/asked; """
        f"""echo 'I think: {verdict(passed=True)}'; fi"""
    )
    assert court.judge(model="runner:/wise", feedback_type="bool").run().values("tone") == {"a": True}
    asked = (project.root / "asked").read_text()
    assert (asked[:5], "WORK\n</agent_output>" in asked, model.requests) == ("wise ", True, [])
