from datetime import UTC, datetime, timedelta

import pytest

from evalhub_adapter.pod_faults import Limits, fault_of

START = datetime(2027, 1, 1, tzinfo=UTC)
FAILED = [{"type": "Failed", "status": "True"}]
UNSCHEDULABLE = {
    "phase": "Pending",
    "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}],
}


def container(phase, **state):
    return {"phase": phase, "containerStatuses": [{"name": "adapter", "state": state}]}


def fault(seconds, *pods, conditions=(), suspend=False):
    job = {"spec": {"suspend": suspend}, "status": {"startTime": START.isoformat(), "conditions": conditions}}
    return fault_of(job, [{"status": pod} for pod in pods], Limits(), START + timedelta(seconds=seconds))


@pytest.mark.parametrize(
    ("found", "told"),
    [
        (
            fault(5, container("Failed", terminated={"reason": "OOMKilled", "exitCode": 137}), conditions=FAILED),
            "OOMKilled",
        ),
        (
            fault(5, {"phase": "Failed", "reason": "Evicted", "message": "low on memory"}, conditions=FAILED),
            "Evicted: low",
        ),
        (fault(5, conditions=FAILED), "deleted"),
        (fault(31, container("Pending", waiting={"reason": "ImagePullBackOff"})), "ImagePullBackOff"),
        (fault(901, UNSCHEDULABLE), "Unschedulable"),
        (fault(901), "quota"),
        (fault(43201, container("Running", running={})), "deadline"),
    ],
)
def test_the_reason_is_named(found, told):
    assert told in found


def test_a_job_that_runs_waits_in_a_queue_or_may_still_start_is_left_alone():
    assert fault(40_000, container("Running", running={})) is None
    assert fault(50_000, suspend=True) is None
    assert fault(800, UNSCHEDULABLE) is None
    assert fault(10, container("Pending", waiting={"reason": "ErrImagePull"})) is None
