"""Restricted pods, through the Kubernetes client."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from threading import Event
from typing import Any

from kubernetes import client, config
from kubernetes.stream import stream, ws_client
from urllib3.exceptions import HTTPError

from agent_eval_core.errors import UsageError
from harbor_adapter import places

OWNER_LABEL = "agent-eval/run"
_LABELS = {"app.kubernetes.io/managed-by": "agent-eval"}
_OWN_NAMESPACE = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"
_CANNOT_START = (
    "ErrImagePull",
    "ErrImageNeverPull",
    "ImagePullBackOff",
    "InvalidImageName",
    "CreateContainerConfigError",
    "CreateContainerError",
)
_HARBORS_AGENT_FILES = "/installed-agent"
_WRITABLE = (places.WORKSPACE, "/logs", places.TESTS, "/tmp", _HARBORS_AGENT_FILES)
_REQUEST_SECONDS = 30
_POLL_SECONDS = 0.2
_USER = 10001


class Pods:
    def __init__(self, namespace: str | None) -> None:
        self._configuration = client.Configuration()
        try:
            if os.environ.get("KUBERNETES_SERVICE_HOST") and not os.environ.get("KUBECONFIG"):
                config.load_incluster_config(self._configuration)
                with open(_OWN_NAMESPACE) as file:
                    usual = file.read()
            else:
                config.load_kube_config(client_configuration=self._configuration)
                usual = config.list_kube_config_contexts()[1]["context"].get("namespace", "default")
        except (config.ConfigException, OSError) as error:
            raise UsageError(
                f"--env kubernetes needs a cluster: set KUBECONFIG, or use --env podman ({error})"
            ) from None
        self._configuration.retries = 1
        self.namespace = namespace or usual
        self._api = client.CoreV1Api(client.ApiClient(self._configuration))

    def check(self, secret: str | None) -> None:
        """A dry run meets the same permissions, quotas and admission as the real pod."""
        try:
            self.create(pod("agent-eval-check", "none", secret=secret, owner="check", lifetime=1), dry_run="All")
        except OSError as error:
            raise UsageError(f"--env kubernetes: {error}") from None

    def create(self, body: dict[str, Any], **options: str) -> None:
        self._call(self._api.create_namespaced_pod, self.namespace, body, **options)

    def wait_until_running(self, name: str, is_over: Event) -> None:
        while not is_over.wait(_POLL_SECONDS):
            status = self._call(self._api.read_namespaced_pod, name, self.namespace).status
            waiting = next((each.state.waiting for each in status.container_statuses or ()), None)
            if waiting and waiting.reason in _CANNOT_START:
                advice = "; push the image where the cluster can pull it" if "Image" in waiting.reason else ""
                raise OSError(f"{waiting.reason}: {waiting.message}{advice}")
            if status.phase != "Pending":
                return

    def execute(
        self,
        name: str,
        script: str,
        stdin: Iterable[bytes],
        sinks: tuple[Callable[[bytes], object], ...],
        is_over: Event,
    ) -> int:
        """`sinks` take stdout and stderr. The script must know where its input ends."""
        # A client of its own, because streaming swaps out a part of it.
        with client.ApiClient(self._configuration) as own:
            call = client.CoreV1Api(own).connect_get_namespaced_pod_exec
            streams = dict.fromkeys(("stdin", "stdout", "stderr", "binary"), True)
            with closing(
                stream(call, name, self.namespace, command=["bash", "-c", script], _preload_content=False, **streams)
            ) as socket:
                socket._all = ws_client._IgnoredIO()  # it would keep a copy of everything
                for chunk in stdin:
                    socket.write_stdin(chunk)
                while not is_over.is_set():
                    is_open = socket.is_open()
                    socket.update(timeout=_POLL_SECONDS)
                    for channel, sink in enumerate(sinks, ws_client.STDOUT_CHANNEL):
                        while content := socket.read_channel(channel, timeout=0):
                            sink(content)
                    if not is_open:
                        return _exit_code(socket.read_channel(ws_client.ERROR_CHANNEL))
        raise OSError("the pod is being removed")

    def delete(self, name: str) -> None:
        with suppress(OSError):
            self._call(self._api.delete_namespaced_pod, name, self.namespace, grace_period_seconds=0)

    def delete_all(self, owner: str) -> None:
        for each in self._call(
            self._api.list_namespaced_pod, self.namespace, label_selector=f"{OWNER_LABEL}={owner}"
        ).items:
            self.delete(each.metadata.name)

    def _call(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options, _request_timeout=_REQUEST_SECONDS)
        except client.ApiException as error:
            with suppress(ValueError, TypeError, KeyError):
                raise OSError(json.loads(error.body)["message"]) from None
            raise OSError(f"{error.status} {error.reason}") from None
        except HTTPError as error:
            raise OSError(f"{self._configuration.host} cannot be reached: {getattr(error, 'reason', error)}") from None


def pod(
    name: str, image: str, *, secret: str | None, owner: str, lifetime: float, sizes: dict[str, str] | None = None
) -> dict[str, Any]:
    """It meets the restricted Pod Security Standard, has no token, and ends by itself if nobody removes it."""
    container = {
        "name": "main",
        "image": image,
        "command": ["sleep", "infinity"],
        "envFrom": [{"secretRef": {"name": secret}}] if secret else [],
        "resources": {"requests": sizes or {}, "limits": sizes or {}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": place[1:], "mountPath": place} for place in _WRITABLE],
    }
    return {
        "metadata": {"name": name, "labels": {**_LABELS, OWNER_LABEL: owner}},
        "spec": {
            "restartPolicy": "Never",
            "activeDeadlineSeconds": min(round(lifetime), 2**31 - 1),
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "securityContext": {"runAsNonRoot": True, "runAsUser": _USER, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container],
            "volumes": [{"name": place[1:], "emptyDir": {}} for place in _WRITABLE],
        },
    }


def _exit_code(report: bytes | str) -> int:
    status: dict[str, Any] = json.loads(report) if report else {"message": "the connection to the pod was lost"}
    if status.get("status") == "Success":
        return 0
    if status.get("reason") != "NonZeroExitCode":
        raise OSError(status["message"])
    return int(status["details"]["causes"][0]["message"])
