import json
import socket

import pytest

from tests.support.project import RIGHT


def doctor(project, *flags):
    run = project.call("doctor", "--json", *flags)
    return run, {each["subject"]: each["status"] for each in json.loads(run.stdout)["findings"]}


@pytest.fixture
def dead_url():
    """The port is ours, and nothing listens on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://ada:hunter2@127.0.0.1:{held.getsockname()[1]}"


def test_without_a_config_nothing_is_needed(project):
    (project.root / "eval.yaml").unlink()
    project.env["PATH"] = project.env["PATH"].partition(":")[0]
    run = project.call("doctor")
    assert run.exit_code == 0
    assert all(mend in run.stdout for mend in ("agent-eval init", "install git", "npm install -g @openai/codex")), run
    assert "MLflow" not in run.stdout


def test_a_service_is_broken_only_if_it_is_needed_and_no_password_is_shown(project, dead_url):
    project.env |= {"EVALHUB_URL": dead_url}
    project.configure(mlflow={})
    run, found = doctor(project)
    assert (run.exit_code, found["EvalHub"], found["MLflow"], found["cli"]) == (0, "warning", "ok", "ok")
    assert not (project.root / "eval").exists()
    project.configure(mlflow={"tracking_uri": dead_url})
    run, found = doctor(project, "--runner", "evalhub")
    assert (run.exit_code, found["EvalHub"], found["MLflow"], "hunter2" in run.output) == (1, "broken", "broken", False)


def test_a_missing_agent_a_missing_key_and_a_bad_config_are_broken(project):
    project.env["PATH"] = project.env["PATH"].partition(":")[0]
    project.env["OPENAI_API_KEY"] = "sk-0123456789abcdef"
    judges = [{"name": name, "llm_rubric": "Good?", "model": name} for name in ("sonnet", "gpt-5")]
    project.configure(runner={"type": "codex", "command": None}, judges=[RIGHT, *judges])
    run, found = doctor(project)
    assert (run.exit_code, found["codex"], found["judge sonnet"], found["judge gpt-5"]) == (1, "broken", "broken", "ok")
    assert "0123456789" not in run.output
    project.configure(execution={"timout": 1})
    project.env |= {"MLFLOW_TRACKING_URI": "http://[", "EVALHUB_URL": "http://["}
    run, found = doctor(project)
    assert (run.exit_code, found["config"], "timout" in run.stdout) == (1, "broken", True)
    assert (found["MLflow"], found["EvalHub"]) == ("warning", "warning")
