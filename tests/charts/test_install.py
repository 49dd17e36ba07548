"""Both charts against a real API server."""

import pytest

from tests.charts.test_render import NIGHTLY, SWITCHES, render
from tests.support.control_plane import PROVIDER, STACK, ControlPlane
from tests.support.project import eventually


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("control-plane")) as started:
        started.start().restricted_namespace("service")
        yield started


def test_the_stack_installs_keeps_its_secrets_through_an_upgrade_and_its_data_after_it(cluster):
    values = {"schedules": {"nightly": NIGHTLY}, **SWITCHES["ingress"][0]}
    notes = cluster.helm("install x -n service", STACK, values=values)
    assert "export EVALHUB_URL=https://e.example.com" in notes
    eventually(lambda: len(cluster.get("pods -n service")["items"]) == 5)
    before = {name: cluster.get(f"secret {name} -n service")["data"] for name in ("x-tokens", "x-database")}

    # There is no node to run the schema upgrade on.
    cluster.helm("upgrade x -n service --no-hooks", STACK, values={**values, "tenants": {"more": {"users": ["new"]}}})
    tokens = cluster.get("secret x-tokens -n service")["data"]
    assert (before["x-tokens"].items() < tokens.items(), "more.new" in tokens) == (True, True)
    assert cluster.get("secret x-database -n service")["data"] == before["x-database"]

    def may(account, action):
        return cluster.kubectl(f"auth can-i {action} --as system:serviceaccount:{account}", check=False).startswith(
            "yes"
        )

    assert may("service:x-evalhub", "create jobs -n evals")
    assert may("evals:default", "get configmaps/x-membership -n evals")
    assert not may("evals:default", "get configmaps/x-membership -n more")
    assert not may("service:x-evalhub", "get secrets -n service")
    assert not may("service:x-watcher", "get secrets -n evals")

    cluster.helm("uninstall x -n service")
    left = {item["metadata"]["name"] for item in cluster.get("pvc,secrets,deployments -n service")["items"]}
    assert left == {"x-artifacts", "data-x-postgresql-0", "x-database"}
    cluster.helm("install x -n service", STACK)
    assert cluster.get("secret x-database -n service")["data"] == before["x-database"]
    cluster.helm("uninstall x -n service")


def test_the_provider_installs_upgrades_and_uninstalls(cluster):
    cluster.helm("install p -n service", PROVIDER)
    cluster.helm("upgrade p -n service", PROVIDER, values={"image": {"tag": "2"}})
    assert "agent-eval:2" in cluster.get("configmap p-provider -n service")["data"]["agent-eval.yaml"]
    cluster.helm("uninstall p -n service")
    assert "NotFound" in cluster.kubectl("get configmap p-provider -n service", check=False)


def test_every_pod_is_admitted_as_restricted_and_has_resources(cluster):
    eventually(lambda: cluster.get("serviceaccounts -n service")["items"])
    pods = []
    for item in render(STACK, {"schedules": {"nightly": NIGHTLY}}).values():
        spec = item.get("spec", {})
        spec = spec.get("jobTemplate", item).get("spec", {})
        spec = spec.get("template", {"spec": spec})["spec"]
        if "containers" in spec:
            spec.pop("serviceAccountName", None)
            spec["volumes"] += [{"name": "data", "emptyDir": {}}]
            assert all(container["resources"]["limits"] for container in spec["containers"])
            pods.append(
                {
                    "apiVersion": "v1",
                    "kind": "Pod",
                    "metadata": {"name": item["metadata"]["name"] + "-dry"},
                    "spec": spec,
                }
            )
    assert cluster.apply(*pods, flags="-n service --dry-run=server").count("created") == 9
    del pods[0]["spec"]["containers"][0]["securityContext"]
    with pytest.raises(AssertionError, match="violates PodSecurity"):
        cluster.apply(pods[0], flags="-n service --dry-run=server")
