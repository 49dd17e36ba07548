"""Logs a run's params, metrics and reports. Sending it again updates the same MLflow run."""

import re
import time
from datetime import datetime

from agent_eval_core.analysis.results import Results
from agent_eval_core.hashing import hash_value
from agent_eval_core.store import layout
from mlflow_plugin.connection import Connection

_KEY_TAG = "agent_eval.run_key"


def sync_run(connection: Connection, results: Results) -> str:
    """Returns where to look."""
    from mlflow.entities import Metric, Param, RunTag

    client, run_id = connection.client, _find_or_create(connection, results)
    now = int(time.time() * 1000)
    tags = {**(results.manifest.mlflow.tags if results.manifest.mlflow else {}), "verdict": results.gate.verdict}
    client.log_batch(
        run_id,
        metrics=[Metric(_key(name), value, now, 0) for name, value in _metrics(results).items()],
        params=[Param(name, value) for name, value in _params(results).items()],
        tags=[RunTag(_key(name), value) for name, value in tags.items()],
        synchronous=True,
    )
    for name in (layout.HTML_REPORT, layout.SUMMARY):
        client.log_artifact(run_id, str(results.path / name))
    client.set_terminated(run_id)
    return connection.link_to(run_id)


def _find_or_create(connection: Connection, results: Results) -> str:
    manifest, created = results.manifest, results.metadata.created_at
    key = hash_value([manifest.eval_name, manifest.run_id, created])
    found = connection.client.search_runs([connection.experiment_id], f"tags.`{_KEY_TAG}` = '{key}'")
    started = int(datetime.fromisoformat(created).timestamp() * 1000)
    run = (
        found[0]
        if found
        else connection.client.create_run(connection.experiment_id, started, {_KEY_TAG: key}, manifest.run_id)
    )
    return str(run.info.run_id)


def _params(results: Results) -> dict[str, str]:
    manifest, first = results.manifest, results.manifest.conditions[0]
    params = {
        "run_id": manifest.run_id,
        "eval_name": manifest.eval_name,
        "runner": first.agent,
        "agent": first.agent,
        **first.model_dump(include={"skill", "model", "subagent_model", "effort"}),
    }
    return {name: value for name, value in params.items() if value}


def _metrics(results: Results) -> dict[str, float]:
    metrics = {"cost_usd": results.usage.cost_usd, "num_turns": results.usage.num_turns, **dict(results.counts)}
    for condition in results.conditions:
        for judge, figures in condition.judges.items():
            name = "/".join(filter(None, (condition.info.name, judge)))
            for field in ("mean", "pass_rate", "scored_cases", "errored_cases"):
                metrics[f"{name}/{field}"] = getattr(figures, field)
    return {name: value for name, value in metrics.items() if value is not None}


def _key(name: str) -> str:
    return "/".join(re.sub(r"[^\w .:-]", "_", part) if part.strip(".") else "_" for part in name.split("/"))[:250]
