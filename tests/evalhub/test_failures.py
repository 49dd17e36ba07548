"""However a job goes wrong, it ends, says why, and is no pass."""

import json
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.pipeline.test_processes import survivors
from tests.support.mlflow_server import real_server
from tests.support.platform import Platform, passes
from tests.support.project import ECHO_AGENT, eventually


def blocking(project, *cases):
    """These cases hang until the file `go` exists."""
    project.agent(
        f'{ECHO_AGENT}; case "$1" in {"|".join(cases)}) until [ -e {project.root}/go ]; do sleep 0.1; done; esac'
    )


def reason(job):
    assert not passes(job)
    return " ".join(each["error_message"]["message"] for each in job["status"]["benchmarks"] if "error_message" in each)


@pytest.mark.parametrize(
    ("parameters", "told"),
    [({}, "execution.timout: unknown key; did you mean 'timeout'?"), ({"trails": 2}, "did you mean 'trials'?")],
)
def test_a_bad_config_fails_the_job(project, platform, parameters, told):
    project.configure(execution={"timout": 5})
    assert told in reason(platform.ended(platform.submit([{"project": str(project.root), **parameters}])))
    assert (platform.run().exit_code, len(platform.jobs)) == (2, 1)


def test_what_only_the_pod_can_find_wrong_comes_home_as_the_cause(project, platform):
    run = platform.run(runner={"command": "not-in-the-image"})
    assert (run.exit_code, "'not-in-the-image' is not installed" in run.row["error"]) == (3, True), run


def test_a_crash_is_reported(project, mlflow, tmp_path):
    crash = "import sys\nif 'evalhub_adapter' in sys.orig_argv:\n import pygit2\n pygit2.IndexEntry = lambda *_: 1 / 0"
    project.write({"site/sitecustomize.py": crash})
    with Platform(project, mlflow.url, tmp_path / "hub", PYTHONPATH=str(project.root / "site")) as platform:
        run = platform.run()
        assert (run.exit_code, "crashed: ZeroDivisionError" in run.stderr) == (3, True), run
        assert "ZeroDivisionError" in reason(platform.jobs[0])


def test_a_killed_shard_is_incomplete_and_resume_submits_only_its_trials(project, platform):
    project.cases(*"abcd")
    blocking(project, "b")
    project.env["EVALHUB_SILENT_SECONDS"] = "6"
    process = platform.start("--shards", 2, "--run-id", "x")
    eventually(lambda: "b" in project.calls)
    platform.pod(1).kill()
    run = project.wait(process)
    assert (run.exit_code, run.values("right")) == (3, {"a": True, "b": None, "c": None, "d": True}), run
    assert "no sign of life" in run.rows["b"]["error"]
    assert "no sign of life" in reason(platform.jobs[0])
    assert not survivors(project)
    project.write({"go": ""})
    resumed = platform.run("--resume", "--shards", 3)
    assert (resumed.exit_code, sorted(project.calls)) == (0, list("abbcd")), resumed
    assert platform.experiment.runs["x"].data.metrics["right/scored_cases"] == 4


def test_ctrl_c_cancels_the_job_and_leaves_no_agent(project, platform):
    blocking(project, "a")
    process = platform.start()
    eventually(lambda: project.calls)
    process.send_signal(signal.SIGINT)
    run = project.wait(process)
    assert (run.exit_code, run.summary["gate"]["verdict"]) == (130, "incomplete")
    assert [(job["status"]["state"], passes(job)) for job in platform.jobs] == [("cancelled", False)]
    assert not survivors(project)


def test_a_pod_that_is_told_to_stop_saves_what_had_finished(project, platform):
    blocking(project, "b")
    process = platform.start()
    eventually(
        lambda: (
            "b" in project.calls
            and "[1/2]" in project.call("evalhub", "logs", platform.jobs[0]["resource"]["id"]).stdout
        )
    )
    platform.pod(0).terminate()
    run = project.wait(process)
    assert (run.exit_code, run.values("right"), "told to stop" in run.stderr) == (3, {"a": True, "b": None}, True), run


def test_the_deadline_cancels_a_job(project, platform):
    blocking(project, "a")
    run = platform.run(evalhub={"deadline": 1})
    assert (run.exit_code, "deadline of 1 s" in run.row["error"], platform.jobs[0]["status"]["state"]) == (
        3,
        True,
        "cancelled",
    )


def test_resume_joins_a_job_that_is_still_running(project, platform):
    blocking(project, "a")
    assert platform.run("--detach").exit_code == 0
    process = platform.start("--resume")
    assert any("EvalHub job" in line for line in process.stderr)
    project.write({"go": ""})
    assert (project.wait(process).exit_code, len(platform.jobs), project.calls) == (0, 1, ["a", "b"])


def test_mlflow_going_down_fails_the_job_and_nothing_is_submitted_without_it(project, tmp_path):
    blocking(project, "a")
    with (mlflow := real_server(tmp_path / "mlflow")), Platform(project, mlflow.url, tmp_path / "hub") as platform:
        job_id = json.loads(platform.run("--detach", "--json").stdout)["job_id"]
        eventually(lambda: project.calls)
        mlflow.__exit__()
        project.write({"go": ""})
        assert "cannot be reached" in reason(platform.ended(job_id))
        refused = platform.run()
        assert (refused.exit_code, "cannot be reached" in refused.stderr, len(platform.jobs)) == (2, True, 1)


def test_an_evalhub_that_is_down_is_exit_2(project, mlflow):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        project.env |= {"EVALHUB_URL": f"http://127.0.0.1:{closed.getsockname()[1]}", "MLFLOW_TRACKING_URI": mlflow.url}
        run = project.run("--runner", "evalhub")
    assert (run.exit_code, run.folder, "cannot be reached" in run.stderr) == (2, None, True)


def test_the_last_event_gets_through_a_callback_that_fails_twice(project):
    events = []

    class Callback(BaseHTTPRequestHandler):
        def do_POST(self):
            events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["benchmark_status_event"])
            self.send_response(503 if [each["status"] for each in events].count("completed") in (1, 2) else 204)
            self.send_header("Content-Length", "0")
            self.end_headers()

    project.agent("exit 1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Callback) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        spec = {"id": "j", "provider_id": "p", "benchmark_id": "b", "parameters": {"project": str(project.root)}}
        project.write({"job.json": json.dumps({**spec, "callback_url": f"http://127.0.0.1:{server.server_port}"})})
        env = {**project.env, "EVALHUB_JOB_SPEC_PATH": str(project.root / "job.json")}
        assert subprocess.run([sys.executable, "-m", "evalhub_adapter"], env=env).returncode == 0
        server.shutdown()
    assert [each["phase"] for each in events] == [
        *("initializing", "loading_data", "running_evaluation", "post_processing", "persisting_artifacts"),
        *["completed"] * 3,
    ]
    assert events[-1]["metrics"]["gate_passed"] == 0
