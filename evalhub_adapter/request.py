"""The job that a client submits."""

import os

from agent_eval_core.plan import Plan
from agent_eval_core.store.manifest import Manifest
from evalhub_adapter.api import Json
from evalhub_adapter.provider import BENCHMARK_ID, GATE_METRIC, PROVIDER_ID
from evalhub_adapter.spec import Parameters

_NO_MODEL = "http://no-model.invalid"


def job_request(plan: Plan, manifest: Manifest, parameters: Parameters, experiment: str) -> Json:
    """The job's score is the mean of its shards'. Each reports 1 except the one with the verdict, so all must be 1."""
    settings = plan.suite.config.evalhub
    url, secret, queue = (
        os.environ.get(f"EVALHUB_{name.upper()}") or getattr(settings, name)
        for name in ("model_url", "model_secret", "queue")
    )
    hardware = {
        name: {"request": size, "limit": size} for name in ("cpu", "memory") if (size := getattr(settings, name))
    }
    hardware |= {"queue": {"name": queue}} if queue else {}
    shared = {
        "id": BENCHMARK_ID,
        "provider_id": os.environ.get("EVALHUB_PROVIDER") or PROVIDER_ID,
        "primary_score": {"metric": GATE_METRIC},
        "pass_criteria": {"threshold": 1},
        **({"hardware_config": hardware} if hardware else {}),
    }
    given = {**parameters.model_dump(exclude_defaults=True), "uses_model_url": bool(url)}
    return {
        "name": f"{manifest.eval_name} {manifest.run_id}",
        "model": {
            "url": url or _NO_MODEL,
            "name": manifest.conditions[0].model or "none",
            **({"auth": {"secret_ref": secret}} if secret else {}),
        },
        "experiment": {"name": experiment},
        "pass_criteria": {"threshold": 1},
        "benchmarks": [{**shared, "parameters": {**given, "shard": shard}} for shard in range(parameters.shards)],
    }
