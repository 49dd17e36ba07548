import socket

from mlflow import MlflowClient


def test_a_run_is_tracked_in_the_embedded_store_and_sent_again_without_a_twin(project):
    project.checks(**{"right [strict]": "return outputs['output_content'] == 'a', ''"})
    run = project.run("--model", "opus[1m]", mlflow={"tags": {"team": "docs"}})
    assert run.exit_code == 0, run
    assert project.call("mlflow", "sync", run.folder).exit_code == 0
    client = MlflowClient(f"sqlite:///{project.root}/eval/runs/.mlflow/mlflow.db")
    [tracked] = client.search_runs([client.get_experiment_by_name("demo").experiment_id])
    assert tracked.data.params["model"] == "opus[1m]"
    assert tracked.data.metrics["right _strict_/pass_rate"] == 0.5
    assert (tracked.data.tags["team"], tracked.data.tags["verdict"]) == ("docs", "pass")
    assert "report.html" in [artifact.path for artifact in client.list_artifacts(tracked.info.run_id)]
    assert not (project.root / "mlruns").exists()


def test_a_dead_server_gives_exit_4_and_the_command_that_finishes(project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        project.env["MLFLOW_TRACKING_URI"] = f"http://me:hunter2hunter2@127.0.0.1:{closed.getsockname()[1]}"
        run = project.run(mlflow={})
        assert (run.exit_code, run.summary["gate"]["verdict"]) == (4, "pass")
        assert "agent-eval mlflow sync eval/runs/demo/" in run.stderr
        assert "hunter2" not in run.output
        assert project.run("--no-mlflow").exit_code == 0
