"""The job that a client submits."""

import os
from typing import Self

from pydantic import BaseModel

from agent_eval_core.config.schema import EvalHub
from evalhub_adapter.api import Json
from evalhub_adapter.provider import BENCHMARK_ID, GATE_METRIC, PROVIDER_ID
from evalhub_adapter.spec import Parameters

_NO_MODEL = "http://no-model.invalid"


class Placement(BaseModel):
    """Where a job runs, and what it can reach."""

    model_url: str | None = None
    model_secret: str | None = None
    queue: str | None = None
    cpu: str | None = None
    memory: str | None = None
    test_data: Json | None = None

    @classmethod
    def of(cls, settings: EvalHub) -> Self:
        variables = {name: os.environ.get(f"EVALHUB_{name.upper()}") for name in ("model_url", "model_secret", "queue")}
        return cls(**settings.model_dump() | {name: value for name, value in variables.items() if value})


def job_request(
    name: str, model: str | None, placement: Placement, parameters: Parameters, experiment: str | None = None
) -> Json:
    """The job's score is the mean of its shards'. Each reports 1 except the one with the verdict, so all must be 1."""
    sizes = {"cpu": placement.cpu, "memory": placement.memory}
    hardware: Json = {kind: {"request": size, "limit": size} for kind, size in sizes.items() if size}
    benchmark = {
        "id": BENCHMARK_ID,
        "provider_id": os.environ.get("EVALHUB_PROVIDER") or PROVIDER_ID,
        "primary_score": {"metric": GATE_METRIC},
        "pass_criteria": {"threshold": 1},
        "hardware_config": hardware | _present(queue=placement.queue and {"name": placement.queue}),
        "test_data_ref": placement.test_data,
    }
    given = {**parameters.model_dump(exclude_defaults=True), "uses_model_url": bool(placement.model_url)}
    auth = placement.model_secret and {"secret_ref": placement.model_secret}
    return _present(
        name=name,
        model=_present(url=placement.model_url or _NO_MODEL, name=model or "none", auth=auth),
        experiment=experiment and {"name": experiment},
        pass_criteria={"threshold": 1},
        benchmarks=[_present(**benchmark, parameters={**given, "shard": shard}) for shard in range(parameters.shards)],
    )


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
