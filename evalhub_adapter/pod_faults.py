"""Reads from a Kubernetes Job and its pods why a benchmark will never report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from evalhub_adapter.api import Json

_WILL_NOT_START = ("ErrImage", "ImagePullBackOff", "InvalidImageName", "CreateContainer")


@dataclass(frozen=True, kw_only=True)
class Limits:
    deadline_seconds: float = 43200
    """From the moment that a job leaves its queue."""
    pull_seconds: float = 30
    start_seconds: float = 900


def has_ended(job: Json) -> bool:
    return any(_condition(job, kind) for kind in ("Complete", "Failed", "FailureTarget"))


def fault_of(job: Json, pods: Sequence[Json], limits: Limits, now: datetime) -> str | None:
    """`job` and `pods` are as the API sends them. A Job that has ended has a fault only if it never reported."""
    if has_ended(job):
        return next((ending for pod in pods for ending in _endings(pod)), "its pod was deleted")
    if job["spec"].get("suspend") or not (started := job["status"].get("startTime")):
        return None  # it waits in a queue
    age = (now - datetime.fromisoformat(started)).total_seconds()
    if age > limits.deadline_seconds:
        return f"it ran past the deadline of {limits.deadline_seconds:g} s"
    waiting = [state for pod in pods for _, state in _states(pod, "waiting")]
    for state in waiting if age > limits.pull_seconds else ():
        if state.get("reason", "").startswith(_WILL_NOT_START):
            return f"its pod cannot start: {state['reason']}: {state.get('message', '')}"
    if age > limits.start_seconds and all(pod["status"].get("phase") == "Pending" for pod in pods):
        unscheduled = (each for pod in pods if (each := _condition(pod, "PodScheduled", "False")))
        why = next((f"{each.get('reason')}: {each.get('message', '')}" for each in (*unscheduled, *waiting)), None)
        return (
            f"its pod did not start in {limits.start_seconds:g} s: {why or 'a quota or a policy may have refused it'}"
        )
    return None


def _endings(pod: Json) -> Iterator[str]:
    if pod["status"].get("reason"):
        yield f"its pod was stopped: {pod['status']['reason']}: {pod['status'].get('message', '')}"
    if disruption := _condition(pod, "DisruptionTarget"):
        yield f"its pod was stopped: {disruption.get('reason')}: {disruption.get('message', '')}"
    ended = [(name, state) for name, state in _states(pod, "terminated") if name != "sidecar"]
    for name, state in sorted(ended, key=lambda each: not each[1]["exitCode"]):
        yield f"its {name} container ended without reporting: {state.get('reason')}, exit code {state['exitCode']}"


def _states(pod: Json, kind: str) -> Iterator[tuple[str, Json]]:
    containers = (*pod["status"].get("initContainerStatuses", ()), *pod["status"].get("containerStatuses", ()))
    return ((each["name"], each["state"][kind]) for each in containers if kind in each.get("state", {}))


def _condition(item: Json, kind: str, status: str = "True") -> Json | None:
    conditions = item["status"].get("conditions", ())
    return next((each for each in conditions if (each["type"], each["status"]) == (kind, status)), None)
