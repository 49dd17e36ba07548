import json
import subprocess

import pytest
import yaml

from evalhub_adapter.provider import definition
from evalhub_adapter.scheduled import Schedule
from tests.support.control_plane import PROVIDER, STACK

NIGHTLY = {"cron": "0 3 * * *", "tenant": "evals", "shards": 2, "parameters": {"config": "$(HOME)/eval.yaml"}}
# For each switch: its values, what must then be rendered, and what must not.
SWITCHES = {
    "defaults": (
        {},
        ["StatefulSet x-postgresql", "NetworkPolicy x-evalhub", "Namespace evals", "Job x-migration"],
        ["Ingress x-proxy"],
    ),
    "ingress": (
        {"ingress": {"enabled": True, "host": "e.example.com", "tlsSecret": "tls", "className": "c"}},
        ["Ingress x-proxy"],
        [],
    ),
    "route": ({"route": {"enabled": True, "host": "e.example.com"}, "setUserIds": False}, ["Route x-proxy"], []),
    "evalhub": (
        {"evalhub": {"externalUrl": "https://hub"}},
        ["Deployment x-watcher"],
        ["Deployment x-evalhub", "Role x-evalhub"],
    ),
    "mlflow": (
        {"mlflow": {"externalUrl": "https://mlflow"}},
        [],
        ["Deployment x-mlflow", "Job x-migration", "PersistentVolumeClaim x-artifacts"],
    ),
    "postgresql": (
        {"postgresql": {"enabled": False, "existingSecret": "db"}},
        [],
        ["StatefulSet x-postgresql", "Secret x-database"],
    ),
    "s3": (
        {"mlflow": {"artifacts": {"s3Uri": "s3://b/p", "s3Secret": "s3"}}},
        [],
        ["PersistentVolumeClaim x-artifacts"],
    ),
    "tokens": ({"proxy": {"existingSecret": "mine"}, "imagePullSecrets": [{"name": "pull"}]}, [], ["Secret x-tokens"]),
    "policies": ({"networkPolicies": {"enabled": False}}, [], ["NetworkPolicy x-evalhub", "NetworkPolicy x-jobs"]),
    "namespace": ({"tenants": {"evals": {"createNamespace": False}}}, ["Role x-watcher"], ["Namespace evals"]),
    "schedules": ({"schedules": {"nightly": NIGHTLY}}, ["CronJob x-run-nightly"], []),
}


def helm(*words, values):
    command = ["helm", *words, "--namespace", "service", "--values", "-"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def render(chart, values):
    done = helm("template", "x", chart, values=values)
    assert done.returncode == 0, done.stderr
    return {f"{item['kind']} {item['metadata']['name']}": item for item in yaml.safe_load_all(done.stdout) if item}


@pytest.mark.parametrize("switch", SWITCHES)
def test_each_switch_lints_and_renders(switch):
    values, present, absent = SWITCHES[switch]
    linted = helm("lint", "--strict", STACK, values=values)
    assert linted.returncode == 0, linted.stdout
    rendered = render(STACK, values)
    assert (set(present) - rendered.keys(), set(absent) & rendered.keys()) == (set(), set())


@pytest.mark.parametrize(
    ("chart", "values", "named"),
    [
        (STACK, {"ingres": {}}, "ingres"),
        (STACK, {"ingress": {"enabled": True}}, "ingress.host"),
        (STACK, {"postgresql": {"enabled": False}}, "postgresql.existingSecret"),
        (STACK, {"mlflow": {"workers": 0}}, "workers"),
        (STACK, {"tenants": {"service": {}}}, "tenants.service"),
        (STACK, {"tenants": {"evals": {"users": ['a" "b']}}}, "users"),
        (STACK, {"schedules": {"n": {**NIGHTLY, "tenant": "other"}}}, "schedules.n.tenant"),
        (STACK, {"provider": {"image": {"pullPolicy": "Never"}}}, "pullPolicy"),
        (PROVIDER, {"scope": "global"}, "scope"),
    ],
)
def test_a_bad_value_fails_by_name(chart, values, named):
    done = helm("template", "x", chart, values=values)
    assert (done.returncode, named in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize("scope", ["tenant", "system"])
def test_the_provider_is_the_one_that_the_command_prints(scope):
    assert helm("lint", "--strict", PROVIDER, values={"scope": scope}).returncode == 0
    config_map = render(PROVIDER, {"scope": scope, "env": {"N": 1}})["ConfigMap x-provider"]
    assert config_map["metadata"]["labels"]["trustyai.opendatahub.io/evalhub-provider-type"] == scope
    printed = yaml.safe_load(definition())
    printed["runtime"]["k8s"] |= {"image_pull_policy": "if_not_present", "env": [{"name": "N", "value": "1"}]}
    assert yaml.safe_load(config_map["data"]["agent-eval.yaml"]) == printed


def test_no_two_installs_share_a_password_and_a_schedule_stays_text():
    one, other = (render(STACK, {"schedules": {"nightly": NIGHTLY}}) for _ in range(2))
    assert all(one[name]["data"] != other[name]["data"] for name in ("Secret x-tokens", "Secret x-database"))
    [container] = one["CronJob x-run-nightly"]["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    assert Schedule.model_validate_json(container["command"][-1]).parameters == {"config": "$$(HOME)/eval.yaml"}
