"""The installed stack, used as a team uses it. The tests share one cluster, and run in this order."""

import json
import os
import re
import signal

import psutil
import pytest
import requests

from tests.cluster.conftest import MODEL_KEY, MODEL_URL
from tests.support.mlflow_server import Experiment
from tests.support.model_server import Reply, call, in_turn
from tests.support.project import eventually

JOBS, MLFLOW = "/api/v1/evaluations/jobs", "/api/2.0/mlflow"
FORGED = {"X-Tenant": "red", "X-User": "ana", "X-MLFLOW-WORKSPACE": "red"}


@pytest.fixture
def experiment(service, monkeypatch):
    for name, value in service.variables("red.ana").items():
        monkeypatch.setenv(name, value)
    return Experiment(service.url, "demo")


def job_of(service, job_id):
    return requests.get(f"{service.url}{JOBS}/{job_id}", auth=("ana", service.token("red.ana"))).json()


def detach(project, **blocks):
    submitted = project.run("--runner", "evalhub", "--detach", "--json", **blocks)
    assert submitted.exit_code == 0, submitted
    return json.loads(submitted.stdout)["job_id"]


def failure_within_a_minute(service, job_id):
    job = eventually(lambda: (found := job_of(service, job_id))["status"]["state"] == "failed" and found, 60)
    return job["status"]["benchmarks"][0]["error_message"]["message"]


def test_two_pods_of_the_real_claude_code_give_the_local_verdict(ana, service, model, experiment):
    def script(request):
        word = re.search(r"WORD=(\w+)", request.text)[1]
        return in_turn(Reply(calls=call("Bash", command=f"printf {word.replace('c', 'x')} > output/a").calls), "Done.")(
            request
        )

    model.script = script
    ana.cases(*"abcd")
    ana.write({".claude/skills/echo/SKILL.md": "---\ndescription: Echoes.\n---\nWORD=$ARGUMENTS"})
    ana.configure(
        runner={"type": "claude-code", "command": None},
        execution={"skill": "echo"},
        models={"skill": "sonnet"},
        permissions={"allow": ["Bash"]},
        thresholds={"right": {"min_pass_rate": 0.7}},
        evalhub={"model_url": MODEL_URL, "model_secret": "model-keys"},
    )
    remote = ana.run("--runner", "evalhub", "--shards", 2, "--run-id", "pods")
    assert (remote.exit_code, remote.values("right")) == (0, {"a": True, "b": True, "c": False, "d": True}), remote
    assert {request.headers["authorization"] for request in model.requests} == {f"Bearer {MODEL_KEY}"}
    assert set(model.paths) == {"/v1/messages"}
    assert len(service.cluster.get("pods -n red")["items"]) == 2
    ana.env |= {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy-key-0123",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    local = ana.run("--run-id", "local")
    assert [remote.summary[key] for key in ("gate", "judges", "per_case")] == [
        local.summary[key] for key in ("gate", "judges", "per_case")
    ]
    assert experiment.verdicts("pods", "c") == {"right": False, "agent_completed": True}
    assert len(experiment.traces("pods")["c"].data.spans) == 4


def test_without_a_credential_there_is_no_answer(service):
    for path in (JOBS, f"{MLFLOW}/experiments/search?max_results=9", "/api/3.0/mlflow/workspaces", "/"):
        for headers in ({}, FORGED, {**FORGED, "Authorization": "Bearer wrong"}):
            assert requests.get(service.url + path, headers=headers).status_code == 401
    for_pods = service.url.replace(":8080", ":8081")
    assert requests.get(f"{for_pods}{MLFLOW}/experiments/search", headers=FORGED).status_code in (401, 403)


def test_a_tenant_can_neither_read_nor_submit_as_another(service, experiment):
    def as_ben(method, path, **options):
        headers = {**FORGED, "Authorization": f"Bearer {service.token('blue.ben')}"}
        return requests.request(method, service.url + path, headers=headers, **options)

    run = experiment.runs["pods"]
    report = "/api/2.0/mlflow-artifacts/artifacts" + run.info.artifact_uri.partition(":")[2] + "/report.html"
    theirs = [
        f"{JOBS}/{run.data.tags['agent_eval.job_id']}",
        f"{MLFLOW}/runs/get?run_id={run.info.run_id}&workspace=red",
        f"{MLFLOW}/experiments/get-by-name?experiment_name=demo",
        f"/get-artifact?path=report.html&run_uuid={run.info.run_id}&workspace=red",
        report,
    ]
    login = ("ana", service.token("red.ana"))
    assert [requests.get(service.url + path, auth=login).status_code for path in theirs] == [200] * 5
    assert [as_ben("GET", path).ok for path in theirs] == [False] * 5
    assert "red" not in as_ben("GET", "/ajax-api/3.0/mlflow/workspaces").text
    assert as_ben("DELETE", "/api/3.0/mlflow/workspaces/red").status_code == 403
    request = {
        "name": "j",
        "model": {"url": "http://m.invalid", "name": "m"},
        "benchmarks": [{"id": "skill-eval", "provider_id": "agent-eval"}],
    }
    submitted = as_ben("POST", JOBS, json=request).json()["resource"]
    assert (submitted["tenant"], submitted["owner"]) == ("blue", "ben")
    eventually(lambda: service.cluster.get(f"jobs -n blue -l job_id={submitted['id']}")["items"])

    pod = {"Authorization": f"Bearer {service.cluster.kubectl('create token default -n blue')}"}
    for_pods = service.url.replace(":8080", ":8081")
    search = f"{for_pods}{MLFLOW}/experiments/search?max_results=9"
    assert [
        requests.get(search, headers={**pod, "X-MLFLOW-WORKSPACE": name}).status_code for name in ("blue", "red")
    ] == [200, 403]
    assert requests.post(for_pods + JOBS, headers={**pod, "X-Tenant": "blue"}, json=request).status_code == 403


def test_a_pod_that_is_killed_mid_run_fails_its_job(ana, service):
    job_id = detach(ana, execution={"env": {"SECONDS_OF_WORK": "987"}})

    def working():
        return next(
            (each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "987"]), None
        )

    adapter = next(each for each in eventually(working).parents() if each.cmdline()[-1] == "evalhub_adapter")
    os.kill(adapter.pid, signal.SIGKILL)
    assert "exit code 137" in failure_within_a_minute(service, job_id)
    fetched = ana.call("evalhub", "fetch", job_id)
    assert (fetched.exit_code, "exit code 137" in fetched.row["error"]) == (3, True)


def test_a_cancelled_pod_saves_what_it_had_finished(ana, service):
    ana.write({"agent.sh": 'printf %s "$1" > output/answer.txt; [ "$1" = a ] || sleep 986'})
    process = ana.start("run", "--runner", "evalhub")
    assert any("[1/2] done" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    run = ana.wait(process)
    assert (run.exit_code, run.values("right")) == (130, {"a": True, "b": None}), run


def test_a_schedule_compares_each_run_with_the_last_that_passed(ana, service, experiment):
    cluster = service.cluster
    claim = {"accessModes": ["ReadWriteOnce"], "storageClassName": "suites"}
    volume = {**claim, "capacity": {"storage": "1Gi"}, "hostPath": {"path": str(ana.root)}}
    cluster.apply(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "suites"}, "spec": volume},
        {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": "suites", "namespace": "red"},
            "spec": {**claim, "resources": {"requests": {"storage": "1Gi"}}},
        },
    )
    ana.configure(thresholds={"right": {"max_drop": 0.1}})
    for night, ending in (("first", "Complete"), ("second", "Failed")):
        cluster.kubectl(f"create job {night} -n service --from cronjob/x-run-nightly")
        cluster.kubectl(f"wait job/{night} -n service --for condition={ending} --timeout 90s")
        ana.write({"agent.sh": "echo wrong > output/answer.txt"})
    assert cluster.kubectl("logs job/second -n service").splitlines()[1] == "fail"
    assert sorted(run.data.tags["verdict"] for run in experiment.runs.values() if "schedule" in run.data.tags) == [
        "fail",
        "pass",
    ]


def test_runs_survive_an_upgrade_and_a_restart_of_every_pod(service, experiment, ana):
    cluster, before = service.cluster, experiment.traces("pods").keys()
    job_id = experiment.runs["pods"].data.tags["agent_eval.job_id"]
    service.upgrade(proxy={"maxUpload": "1g"})
    cluster.kubectl("delete pods --all -n service")
    for workload in (
        "statefulset/x-postgresql",
        *(f"deployment/x-{name}" for name in ("mlflow", "evalhub", "proxy", "watcher")),
    ):
        cluster.kubectl(f"rollout status {workload} -n service --timeout 180s")
    eventually(lambda: requests.get(service.url + JOBS, auth=("ana", service.token("red.ana"))).ok)
    assert (experiment.traces("pods").keys(), job_of(service, job_id)["results"]["test"]["pass"]) == (before, True)
    assert ana.call("mlflow", "fetch", "pods").values("right")["c"] is False
    cluster.helm("test x -n service")


def test_a_missing_image_fails_the_job(ana, service):
    cluster = service.cluster
    provider = cluster.kubectl("get configmap x-provider -n service -o yaml")
    cluster.kubectl("replace -f -", input=provider.replace("agent-eval:0.1.0", "agent-eval:missing"))
    cluster.kubectl("delete pods -n service -l app.kubernetes.io/component=evalhub")
    eventually(lambda: requests.get(service.url + JOBS, auth=("ana", service.token("red.ana"))).ok)
    assert re.search("cannot start: .*Image.*agent-eval:missing", failure_within_a_minute(service, detach(ana)))
