"""What a pod is told to do."""

import os
from pathlib import Path
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from agent_eval_core.errors import Problem, UsageError, did_you_mean


class Parameters(BaseModel):
    """A benchmark's `parameters`."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    config: str | None = None
    """From the project root."""
    project: str | None = None
    """The project root: inside the bundle, or else a folder of the pod. By default /test_data."""
    shard: NonNegativeInt = 0
    shards: PositiveInt = 1
    cases: list[str] | None = None
    trials: PositiveInt | None = None
    parallelism: PositiveInt | None = None
    effort: str | None = None
    samples: PositiveInt | None = None
    baseline: str | None = None
    baseline_may_be_missing: bool = False
    """For the first run of a series."""
    tags: dict[str, str] = {}
    no_llm_judges: bool = False
    stop_early: bool = False
    max_cost: NonNegativeFloat | None = None
    uses_model_url: bool = True
    """False when the job's model URL is only there because EvalHub asks for one."""
    bundle: str | None = None
    seed: str | None = None
    """These two are the digests of what the client sent: the suite, and the run directory so far."""
    run: str | None = None
    """`<eval-name>/<run-id>` of the seed."""

    @model_validator(mode="after")
    def _shard_exists(self) -> Self:
        if self.shard >= self.shards:
            raise ValueError("shard counts from 0, and must be below shards")
        return self


class Model(BaseModel):
    url: str = ""
    name: str = ""


class JobSpec(BaseModel):
    id: str
    provider_id: str
    benchmark_id: str
    benchmark_index: int = 0
    callback_url: str
    model: Model = Model()
    num_examples: int | None = None
    experiment_name: str | None = None
    tags: list[dict[str, str]] | None = None
    parameters: dict[str, Any] | None = None
    """Checked later, when a mistake can be reported to EvalHub."""

    @classmethod
    def load(cls) -> Self:
        return cls.model_validate_json(Path(os.environ.get("EVALHUB_JOB_SPEC_PATH", "/meta/job.json")).read_bytes())

    def checked_parameters(self) -> Parameters:
        try:
            return Parameters.model_validate(self.parameters or {})
        except ValidationError as error:
            raise UsageError(*(_problem(dict(detail)) for detail in error.errors())) from None


def _problem(detail: dict[str, Any]) -> Problem:
    key = ".".join(map(str, ("parameters", *detail["loc"])))
    if detail["type"] == "extra_forbidden":
        return Problem(f"unknown key{did_you_mean(detail['loc'][0], Parameters.model_fields)}", key)
    return Problem(detail["msg"].removeprefix("Value error, "), key)
