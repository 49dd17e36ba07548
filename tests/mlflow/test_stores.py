"""The embedded store, the entry points, and stores that do not take a run."""

import signal
import socket
import sys
import urllib.request

import mlflow
import pytest

from tests.mlflow.test_sync import check_whole_run
from tests.support.mlflow_server import Experiment


def test_with_no_uri_the_store_is_in_the_runs_folder_and_ui_opens_it(project):
    assert "no run was tracked" in project.call("ui").stderr
    experiment = Experiment(f"sqlite:///{project.root}/eval/runs/.mlflow/mlflow.db", "demo")
    check_whole_run(project, experiment)
    assert not (project.root / "mlruns").exists()
    process = project.start(
        "ui", "--no-browser", "--port", 0, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)
    )
    url = process.stdout.readline().split()[-1].removesuffix("/#/")
    report = urllib.request.urlopen(
        f"{url}/get-artifact?path=report.html&run_uuid={experiment.runs['x'].info.run_id}"
    ).read()
    process.send_signal(signal.SIGINT)
    assert (url.startswith("http://127.0.0.1:"), b"INCOMPLETE" in report, project.wait(process).exit_code) == (
        True,
        True,
        0,
    )


@pytest.mark.parametrize(("listens", "told"), [(False, "cannot be reached"), (True, "does not answer")])
def test_a_dead_server_gives_exit_4_and_the_command_that_finishes(project, listens, told):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listens:
            dead.listen()
        project.env["MLFLOW_TRACKING_URI"] = f"http://me:hunter2hunter2@127.0.0.1:{dead.getsockname()[1]}"
        run = project.run(mlflow={})
    assert (run.exit_code, run.summary["gate"]["verdict"]) == (4, "pass")
    assert told in run.stderr
    assert "agent-eval mlflow sync eval/runs/demo/" in run.stderr
    assert "hunter2" not in run.output
    assert project.run("--no-mlflow").exit_code == 0


def test_a_deleted_experiment_is_named_and_a_failed_run_keeps_its_exit_code(project, experiment):
    experiment.client.delete_experiment(experiment.client.create_experiment(experiment.name))
    project.agent("exit 1")
    run = project.run()
    assert (run.exit_code, "as deleted; restore it" in run.stderr) == (1, True)


def test_the_plugin_tags_an_agents_own_runs_and_finds_the_case_folder(project, experiment, monkeypatch):
    opens_a_run = f"import mlflow; mlflow.set_experiment('{experiment.name}'); mlflow.start_run(run_name='inner')"
    project.agent(f'{sys.executable} -c "{opens_a_run}"')
    project.run("--run-id", "x", "--cases", "b")
    tags = experiment.runs["inner"].data.tags
    assert [tags[f"agent_eval.during_{name}"] for name in ("eval", "run", "case")] == ["demo", "x", "b"]
    inputs = experiment.client.get_run(experiment.runs["x"].info.run_id).inputs.dataset_inputs
    [files] = [each for each in inputs if each.dataset.name == "demo (files)"]
    monkeypatch.chdir(project.root / "cases/a")
    assert mlflow.data.get_source(files).load() == str(project.root / "cases")
