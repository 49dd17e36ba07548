"""Fails the EvalHub jobs whose pods were killed, cannot start or overstay. EvalHub itself would wait for ever."""

import json
import logging
import signal
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import cyclopts
import requests
from kubernetes import client, config

from evalhub_adapter.api import Hub, HubError, Json
from evalhub_adapter.pod_faults import Limits, fault_of, has_ended

_PAUSE_SECONDS = 3
_TIMEOUT_SECONDS = 30
_OURS = "job_id,benchmark_index"
_USUAL_LIMITS = Limits()
_log = logging.getLogger("watcher")


class TenantWatcher:
    """Each look lists everything afresh, so a restart or an outage loses nothing."""

    def __init__(self, tenant: str, evalhub_url: str, limits: Limits) -> None:
        self.tenant, self._limits = tenant, limits
        self._hub = Hub(evalhub_url, {"X-Tenant": tenant, "X-User": "agent-eval-watcher"}, retries=1)
        self._jobs, self._core = client.BatchV1Api(), client.CoreV1Api()
        self._settled: set[str] = set()

    def look(self) -> None:
        jobs = {job["metadata"]["uid"]: job for job in self._list(self._jobs.list_namespaced_job)}
        pods: dict[str, list[Json]] = {uid: [] for uid in jobs}
        for pod in self._list(self._core.list_namespaced_pod):
            for owner in pod["metadata"].get("ownerReferences", ()):
                pods.get(owner["uid"], []).append(pod)
        self._settled &= jobs.keys()
        for uid in jobs.keys() - self._settled:
            if fault := fault_of(jobs[uid], pods[uid], self._limits, datetime.now(UTC)):
                self._fail(jobs[uid], fault)
                self._settled.add(uid)

    def _list(self, method: Callable[..., Any]) -> list[Json]:
        answer = method(self.tenant, label_selector=_OURS, _preload_content=False, _request_timeout=_TIMEOUT_SECONDS)
        items: list[Json] = json.loads(answer.data)["items"]
        return items

    def _fail(self, job: Json, fault: str) -> None:
        name, labels = job["metadata"]["name"], job["metadata"]["labels"]
        shard = int(labels["benchmark_index"])
        try:
            known = self._hub.job(labels["job_id"])
        except HubError as error:
            if error.status != requests.codes.not_found:
                raise
            return  # another EvalHub's
        # A second event would replace what the pod itself reported.
        if known.shard_status(shard).get("status") not in ("completed", "failed") and not known.has_ended:
            _log.info("%s/%s: %s", self.tenant, name, fault)
            self._hub.fail(known, shard, fault, "pod_failed")
        if not has_ended(job):
            self._jobs.delete_namespaced_job(
                name, self.tenant, propagation_policy="Background", _request_timeout=_TIMEOUT_SECONDS
            )


def _has_workspace(mlflow_url: str, tenant: str) -> bool:
    """EvalHub would create it with the first job, but a client sends its bundle before that."""
    workspaces = f"{mlflow_url}/api/3.0/mlflow/workspaces"
    try:
        return (
            requests.get(f"{workspaces}/{tenant}", timeout=_TIMEOUT_SECONDS).ok
            or requests.post(workspaces, json={"name": tenant}, timeout=_TIMEOUT_SECONDS).ok
        )
    except requests.RequestException:
        return False


def watch(
    *tenants: str,
    evalhub_url: str,
    mlflow_url: str,
    heartbeat: Path,
    limits: Annotated[Limits, cyclopts.Parameter(name="*")] = _USUAL_LIMITS,
) -> None:
    """`heartbeat` is touched after each round, once every tenant has its workspace."""
    config.load_incluster_config()
    watchers, waiting = [TenantWatcher(tenant, evalhub_url, limits) for tenant in tenants], list(tenants)
    while True:
        if waiting := [tenant for tenant in waiting if not _has_workspace(mlflow_url, tenant)]:
            _log.info("MLflow has no workspace yet for %s", ", ".join(waiting))
        else:
            heartbeat.touch()
        for watcher in watchers:
            try:
                watcher.look()
            except Exception as error:  # the next round tries again
                _log.warning("%s: %s", watcher.tenant, error)
        time.sleep(_PAUSE_SECONDS)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    cyclopts.run(watch)
