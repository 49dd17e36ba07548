"""A job gives what a local run gives."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.pipeline.test_batch import ANSWER, WRITES
from tests.support.model_server import ModelServer, verdict
from tests.support.platform import passes
from tests.support.project import ECHO_AGENT, RIGHT


def essence(run):
    """What must not depend on where it ran."""
    files = {str(path.relative_to(run.folder)): path for path in run.folder.rglob("*") if path.is_file()}
    evidence = {name: path.read_bytes() for name, path in files.items() if "/" in name and "run_result" not in name}
    summary = {
        key: value for key, value in run.summary.items() if key not in ("run_id", "judge_usage", "total_cost_usd")
    }
    return run.exit_code, summary, sorted(files), evidence


def test_hooks_modules_models_repetitions_and_a_baseline_give_the_same_everywhere(project, platform):
    project.cases(*"abc")
    project.write(
        {
            "checks/__init__.py": "",
            "checks/sizes.py": "from .util import size\ndef judge(outputs): return size(outputs['output_content'])",
            "checks/util.py": "size = len",
            "tools/seed.sh": 'echo "data: {seed: $CASE_ID}" > .hook-outputs.yaml',
            "rubric.md": "Rate {{ outputs }}",
        }
    )
    judges = [
        RIGHT,
        {"name": "size", "module": "checks.sizes", "function": "judge"},
        {"name": "seeded", "check": "return outputs['hook_outputs']['seed'] == outputs['annotations']['answer'], ''"},
        {"name": "tone", "prompt_file": "rubric.md"},
    ]
    project.configure(
        judges=judges,
        models={"judge": "claude-sonnet-4-6"},
        hooks={"before_each": [{"command": 'sh "$AGENT_EVAL_PROJECT_ROOT/tools/seed.sh"'}]},
        thresholds={"right": {"max_drop": 0.2}, "tone": {"min_mean": 3}},
    )

    def script(request):
        return (
            json.dumps({"reasoning": "Same.", "preferred": "tie"}) if "preferred" in request.text else verdict(score=4)
        )

    with ModelServer(script) as model:
        model.analyses = []
        project.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key-0123456789"}
        project.run("--run-id", "before", "--no-mlflow")
        project.agent(f'{ECHO_AGENT}; [ "$1" != b ] || echo wrong > output/answer.txt')
        flags = ("--trials", 2, "--baseline", "before")
        local = project.run("--run-id", "local", *flags)
        project.env = {name: value for name, value in project.env.items() if not name.startswith("ANTHROPIC")}
        project.env["EVALHUB_MODEL_URL"] = model.openai_url
        whole, sharded = (platform.run("--run-id", f"on-{n}", "--shards", n, *flags) for n in (1, 3))
    assert (local.exit_code, local.summary["pairwise"]["cases_compared"] > 0) == (1, True), local
    assert (set(local.values("tone").values()), local.summary["pairwise"]["errors"]) == ({4}, 0)
    for remote in (whole, sharded):
        remote_essence = json.dumps(essence(remote)[:3], default=str).replace(remote.folder.name, "local")
        assert json.loads(remote_essence) == json.loads(json.dumps(essence(local)[:3], default=str)), remote
        assert essence(remote)[3] == essence(local)[3]
        assert len(platform.experiment.traces(remote.folder.name)) == 6
    assert [(job["status"]["state"], passes(job)) for job in platform.jobs] == [("completed", False)] * 2


def test_a_batch_gives_the_same_and_cannot_be_sharded(project, platform):
    project.agent(WRITES)
    project.configure(execution={"mode": "batch", "env": {"NAME": "RFE-%03d.md"}}, judges=[ANSWER])
    local, remote = project.run("--run-id", "local"), platform.run("--run-id", "remote")
    assert (local.exit_code, essence(remote)) == (0, essence(local))
    assert "cannot split a batch" in platform.run("--shards", 2).stderr


@pytest.mark.parametrize(("least", "exit_code"), [(0.7, 0), (0.8, 1)])
def test_evalhubs_own_result_is_the_verdict_on_the_whole_with_no_client_attached(project, platform, least, exit_code):
    project.cases(*"abcd")
    project.agent(f'{ECHO_AGENT}; [ "$1" != a ] || echo wrong > output/answer.txt')
    detached = platform.run(
        "--shards", 2, "--detach", "--json", "--run-id", "x", thresholds={"right": {"min_pass_rate": least}}
    )
    job = platform.ended(json.loads(detached.stdout)["job_id"])
    assert passes(job) == (exit_code == 0)
    [merged] = [each for each in job["results"]["benchmarks"] if "mlflow_run_id" in each]
    assert merged["metrics"]["right/pass_rate"] == 0.75
    assert merged["mlflow_run_id"] == platform.experiment.runs["x"].info.run_id
    assert merged["mlflow_run_id"] in merged["artifacts"]["mlflow"]
    assert f"completed, verdict {'fail' if exit_code else 'pass'}" in project.call("evalhub", "status", "x").stdout
    assert "eval:d" in project.call("evalhub", "logs", "x").stdout
    fetched = project.call("evalhub", "fetch", job["resource"]["id"])
    assert (fetched.exit_code, fetched.values("right")) == (exit_code, {"a": False, "b": True, "c": True, "d": True})


def test_the_official_cli_submits_a_job_and_its_sdk_reads_the_metrics(project, platform):
    from evalhub import SyncEvalHubClient

    project.cases(*"abc")
    parameters = {"project": str(project.root), "num_examples": 2}
    job = {
        "name": "from the platform",
        "model": {"url": "http://no-model.invalid", "name": "the-model"},
        "experiment": {"name": platform.experiment.name + "-job", "tags": [{"key": "team", "value": "docs"}]},
        "benchmarks": [{"id": "skill-eval", "provider_id": "agent-eval", "parameters": parameters}],
    }
    project.write({"job.yaml": job})
    cli = [Path(sys.executable).with_name("evalhub"), "--base-url", platform.hub.url]
    subprocess.run([*cli, "eval", "run", "--config", "job.yaml"], cwd=project.root, env=project.env, check=True)
    job_id = platform.jobs[0]["resource"]["id"]
    with SyncEvalHubClient(base_url=platform.hub.url) as client:
        [result] = client.jobs.wait_for_completion(job_id, timeout=120, poll_interval=0.2).results.benchmarks
    assert (result.metrics["gate_passed"], result.metrics["right/scored_cases"]) == (1, 2)
    tracked = platform.experiment.client.get_run(result.mlflow_run_id)
    assert platform.experiment.client.get_experiment(tracked.info.experiment_id).name == job["experiment"]["name"]
    assert (tracked.data.params["model"], tracked.data.tags["team"]) == ("the-model", "docs")
    assert project.call("evalhub", "fetch", job_id).values("right") == {"a": True, "b": True}


def test_serve_starts_a_platform_that_takes_a_run(project):
    process = project.start("evalhub", "serve", "--port", 0, "--mlflow-port", 0)
    try:
        project.env |= dict(word.split("=") for word in process.stdout.readline().split()[1:])
        assert project.run("--runner", "evalhub").values("right") == {"a": True, "b": True}
    finally:
        process.terminate()
        process.communicate()
    provider = yaml.safe_load(project.call("evalhub", "provider", "--image", "my/image:1").stdout)
    assert (provider["id"], provider["benchmarks"][0]["id"]) == ("agent-eval", "skill-eval")
    assert provider["runtime"]["k8s"]["image"] == "my/image:1"
