"""Finds, creates and updates the MLflow runs that stand for a run and its conditions."""

import math
import re
import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from mlflow.entities import Metric, Param, Run, RunTag

from mlflow_plugin import text
from mlflow_plugin.connection import Connection

KEY_TAG = "agent_eval.run_key"
EVAL_TAG = "agent_eval.eval_name"
PARENT_TAG = "mlflow.parentRunId"
_IS_OURS = re.compile(r".+/(mean|pass_rate|interval_low|interval_high|\w+_cases)$")


def run_key(eval_name: str, run_id: str, created_at: str, condition: str | None = None) -> str:
    """Two people's runs can have the same id, but not the same start."""
    return text.digest(eval_name, run_id, created_at, condition)


def find_run(connection: Connection, key: str) -> Run | None:
    experiments = [connection.experiment_id] if connection.experiment_id else []
    found = experiments and connection.client.search_runs(experiments, f"tags.`{KEY_TAG}` = '{key}'")
    return min(found, key=lambda run: run.info.run_id) if found else None


def open_run(connection: Connection, key: str, name: str, created_at: str, tags: Mapping[str, str]) -> Run:
    return find_run(connection, key) or connection.client.create_run(
        connection.experiment_id, milliseconds(created_at), {KEY_TAG: key, **tags}, text.name(name)
    )


def update_run(
    connection: Connection, run: Run, params: Mapping[str, str], metrics: Mapping[str, float], tags: Mapping[str, str]
) -> None:
    """A param cannot change, so its new value is a tag. A metric cannot be deleted, so a lost score is NaN."""
    known = run.data
    gone = {name: math.nan for name, value in known.metrics.items() if not math.isnan(value) and _IS_OURS.match(name)}
    moved = {
        name: value for name, value in params.items() if known.params.get(name, value) != value or name in known.tags
    }
    tags = {**moved, **tags}
    now = int(time.time() * 1000)
    changed: dict[str, Any] = {
        "metrics": [
            Metric(name, value, now, 0)
            for name, value in (gone | dict(metrics)).items()
            if known.metrics.get(name) != value
        ],
        "params": [Param(name, value) for name, value in params.items() if name not in known.params],
        "tags": [RunTag(name, value) for name, value in tags.items() if known.tags.get(name) != value],
    }
    if any(changed.values()):
        connection.client.log_batch(run.info.run_id, **changed, synchronous=True)


def milliseconds(timestamp: str) -> int:
    return round(datetime.fromisoformat(timestamp).timestamp() * 1000)
