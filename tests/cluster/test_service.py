"""The installed stack, used as a team uses it. The tests share one cluster, and run in this order."""

import json
import os
import re
import signal

import psutil
import pytest
import requests
from playwright.sync_api import expect

from mlflow_plugin.location import link, run_page
from tests.cluster.conftest import MODEL_KEY, MODEL_URL
from tests.support.browser import browser_page
from tests.support.control_plane import STACK
from tests.support.mlflow_server import Experiment
from tests.support.model_server import Reply, call, in_turn
from tests.support.project import eventually

JOBS, MLFLOW = "/api/v1/evaluations/jobs", "/api/2.0/mlflow"
FORGED = {"X-Tenant": "red", "X-User": "first", "X-MLFLOW-WORKSPACE": "red"}


@pytest.fixture
def experiment(service, monkeypatch):
    for name, value in service.variables("red.first").items():
        monkeypatch.setenv(name, value)
    return Experiment(service.url, "demo")


def job_of(service, job_id):
    return requests.get(f"{service.url}{JOBS}/{job_id}", auth=("first", service.token("red.first"))).json()


def detach(project, **blocks):
    submitted = project.run("--runner", "evalhub", "--detach", "--json", **blocks)
    assert submitted.exit_code == 0, submitted
    return json.loads(submitted.stdout)["job_id"]


def failure_within_a_minute(service, job_id):
    job = eventually(lambda: (found := job_of(service, job_id))["status"]["state"] == "failed" and found, 60)
    return job["status"]["benchmarks"][0]["error_message"]["message"]


def test_two_pods_of_the_real_claude_code_give_the_local_verdict(red, service, model, experiment):
    def script(request):
        word = re.search(r"WORD=(\w+)", request.text)[1]
        return in_turn(Reply(calls=call("Bash", command=f"printf {word.replace('c', 'x')} > output/a").calls), "Done.")(
            request
        )

    model.script = script
    red.cases(*"abcd")
    red.write({".claude/skills/echo/SKILL.md": "---\ndescription: Echoes.\n---\nWORD=$ARGUMENTS"})
    red.configure(
        runner={"type": "claude-code", "command": None},
        execution={"skill": "echo"},
        models={"skill": "sonnet"},
        permissions={"allow": ["Bash"]},
        thresholds={"right": {"min_pass_rate": 0.7}},
        evalhub={"model_url": MODEL_URL, "model_secret": "model-keys"},
    )
    remote = red.run("--runner", "evalhub", "--shards", 2, "--run-id", "pods")
    assert (remote.exit_code, remote.values("right")) == (0, {"a": True, "b": True, "c": False, "d": True}), (
        remote.output
    )
    assert {request.headers["authorization"] for request in model.requests} == {f"Bearer {MODEL_KEY}"}
    assert set(model.paths) == {"/v1/messages"}
    assert len(service.cluster.get("pods -n red")["items"]) == 2
    red.env |= {
        "ANTHROPIC_BASE_URL": model.url,
        "ANTHROPIC_API_KEY": "dummy-key-0123",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    local = red.run("--run-id", "local")
    assert [remote.summary[key] for key in ("gate", "judges", "per_case")] == [
        local.summary[key] for key in ("gate", "judges", "per_case")
    ]
    assert experiment.verdicts("pods", "c") == {"right": False, "agent_completed": True}
    assert len(experiment.traces("pods")["c"].data.spans) == 4


def test_a_browser_logs_in_and_compares_the_two_runs(service, experiment):
    pods, local = (experiment.runs[name].info.run_id for name in ("pods", "local"))
    with browser_page(http_credentials={"username": "first", "password": service.token("red.first")}) as page:
        page.goto(link(service.url, run_page(experiment.id, pods, local)))
        page.get_by_role("tab", name="Details").click()
        expect(page.get_by_text("4 comparison rows")).to_be_visible(timeout=60_000)


def test_the_image_works_under_any_user(service):
    restricted = {
        "runAsUser": 1000680000,
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    script = (
        (STACK / "files/smoke-test.sh").read_text().replace("exec agent-eval run --runner evalhub", "agent-eval run")
    )
    command = ["sh", "-c", f"{script}\nclaude --version; codex --version"]
    container = {
        "name": "any",
        "image": "localhost/agent-eval:0.1.0",
        "command": command,
        "securityContext": restricted,
    }
    spec = {"restartPolicy": "Never", "containers": [container]}
    service.cluster.apply(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "any", "namespace": "blue"}, "spec": spec}
    )
    service.cluster.kubectl("wait pod/any -n blue --for jsonpath={.status.phase}=Succeeded --timeout 60s")
    assert "PASS" in service.cluster.kubectl("logs any -n blue")


def test_without_a_credential_there_is_no_answer(service):
    for path in (JOBS, f"{MLFLOW}/experiments/search?max_results=9", "/api/3.0/mlflow/workspaces", "/"):
        for headers in ({}, FORGED, {**FORGED, "Authorization": "Bearer wrong"}):
            assert requests.get(service.url + path, headers=headers).status_code == 401
    for_pods = service.url.replace(":8080", ":8081")
    assert requests.get(f"{for_pods}{MLFLOW}/experiments/search", headers=FORGED).status_code in (401, 403)


def test_a_tenant_can_neither_read_nor_submit_as_another(service, experiment):
    def as_blue(method, path, **options):
        headers = {**FORGED, "Authorization": f"Bearer {service.token('blue.second')}"}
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
    login = ("first", service.token("red.first"))
    assert [requests.get(service.url + path, auth=login).status_code for path in theirs] == [200] * 5
    assert [as_blue("GET", path).ok for path in theirs] == [False] * 5
    assert "red" not in as_blue("GET", "/ajax-api/3.0/mlflow/workspaces").text
    assert as_blue("DELETE", "/api/3.0/mlflow/workspaces/red").status_code == 403
    request = {
        "name": "j",
        "model": {"url": "http://m.invalid", "name": "m"},
        "benchmarks": [{"id": "skill-eval", "provider_id": "agent-eval"}],
    }
    submitted = as_blue("POST", JOBS, json=request).json()["resource"]
    assert (submitted["tenant"], submitted["owner"]) == ("blue", "second")
    eventually(lambda: service.cluster.get(f"jobs -n blue -l job_id={submitted['id']}")["items"])

    pod = {"Authorization": f"Bearer {service.cluster.kubectl('create token default -n blue')}"}
    for_pods = service.url.replace(":8080", ":8081")
    search = f"{for_pods}{MLFLOW}/experiments/search?max_results=9"
    assert [
        requests.get(search, headers={**pod, "X-MLFLOW-WORKSPACE": name}).status_code for name in ("blue", "red")
    ] == [200, 403]
    assert requests.post(for_pods + JOBS, headers={**pod, "X-Tenant": "blue"}, json=request).status_code == 403


def test_a_pod_that_is_killed_mid_run_fails_its_job(red, service):
    job_id = detach(red, execution={"env": {"SECONDS_OF_WORK": "987"}})

    def working():
        return next(
            (each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", "987"]), None
        )

    adapter = next(each for each in eventually(working).parents() if each.cmdline()[-1] == "evalhub_adapter")
    os.kill(adapter.pid, signal.SIGKILL)
    assert "exit code 137" in failure_within_a_minute(service, job_id)
    fetched = red.call("evalhub", "fetch", job_id)
    assert (fetched.exit_code, "exit code 137" in fetched.row["error"]) == (3, True)


def test_a_cancelled_pod_saves_what_it_had_finished(red, service):
    red.write({"agent.sh": 'printf %s "$1" > output/answer.txt; [ "$1" = a ] || sleep 986'})
    process = red.start("run", "--runner", "evalhub")
    assert any("[1/2] done" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    run = red.wait(process)
    assert (run.exit_code, run.values("right")) == (130, {"a": True, "b": None}), run.output


def test_a_schedule_compares_each_run_with_the_last_that_passed(red, service, experiment):
    cluster = service.cluster
    claim = {"accessModes": ["ReadWriteOnce"], "storageClassName": "suites"}
    volume = {**claim, "capacity": {"storage": "1Gi"}, "hostPath": {"path": str(red.root)}}
    cluster.apply(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "suites"}, "spec": volume},
        {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": "suites", "namespace": "red"},
            "spec": {**claim, "resources": {"requests": {"storage": "1Gi"}}},
        },
    )
    red.configure(thresholds={"right": {"max_drop": 0.1}})
    for night, ending in (("first", "Complete"), ("second", "Failed")):
        cluster.kubectl(f"create job {night} -n service --from cronjob/x-run-nightly")
        cluster.kubectl(f"wait job/{night} -n service --for condition={ending} --timeout 90s")
        red.write({"agent.sh": "echo wrong > output/answer.txt"})
    assert cluster.kubectl("logs job/second -n service").splitlines()[1] == "fail"
    assert sorted(run.data.tags["verdict"] for run in experiment.runs.values() if "schedule" in run.data.tags) == [
        "fail",
        "pass",
    ]


def test_runs_survive_an_upgrade_and_a_restart_of_every_pod(service, experiment, red):
    cluster, before = service.cluster, experiment.traces("pods").keys()
    job_id = experiment.runs["pods"].data.tags["agent_eval.job_id"]
    service.upgrade(proxy={"maxUpload": "1g"})
    cluster.kubectl("delete pods --all -n service")
    for workload in (
        "statefulset/x-postgresql",
        *(f"deployment/x-{name}" for name in ("mlflow", "evalhub", "proxy", "watcher")),
    ):
        cluster.kubectl(f"rollout status {workload} -n service --timeout 180s")
    eventually(lambda: requests.get(service.url + JOBS, auth=("first", service.token("red.first"))).ok)
    assert (experiment.traces("pods").keys(), job_of(service, job_id)["results"]["test"]["pass"]) == (before, True)
    red.configure(execution={"skill": "echo"})  # the eval that the run belongs to
    assert red.call("mlflow", "fetch", "pods").values("right")["c"] is False
    cluster.helm("test x -n service")


def test_a_missing_image_fails_the_job(red, service):
    cluster = service.cluster
    provider = cluster.kubectl("get configmap x-provider -n service -o yaml")
    cluster.kubectl("replace -f -", input=provider.replace("agent-eval:0.1.0", "agent-eval:missing"))
    cluster.kubectl("delete pods -n service -l app.kubernetes.io/component=evalhub")
    eventually(lambda: requests.get(service.url + JOBS, auth=("first", service.token("red.first"))).ok)
    assert re.search("cannot start: .*Image.*agent-eval:missing", failure_within_a_minute(service, detach(red)))
