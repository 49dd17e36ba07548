"""The `metrics.json` in which a `cli` agent reports what it spent."""

from pathlib import Path
from typing import Any

from pydantic import NonNegativeFloat, NonNegativeInt, ValidationError

from agent_eval_core import trees
from agent_eval_core.config import documents
from agent_eval_core.config.fields import Block
from agent_eval_core.errors import UsageError

OUTPUT_DIR = "output"
METRICS_FILE = f"{OUTPUT_DIR}/metrics.json"


class _Metrics(Block):
    token_usage: dict[str, NonNegativeInt] | None = None
    cost_usd: NonNegativeFloat | None = None
    num_turns: NonNegativeInt | None = None
    model: str | None = None
    models_used: list[str] | None = None
    per_model_usage: dict[str, dict[str, NonNegativeInt | NonNegativeFloat]] | None = None
    per_model_turns: dict[str, NonNegativeInt] | None = None


def read_metrics(workspace: Path) -> dict[str, Any]:
    """A field that makes no sense is unknown; it does not fail the trial."""
    path = workspace / METRICS_FILE
    if not trees.is_direct(workspace, METRICS_FILE) or not path.is_file():
        return {}
    try:
        data = _without_nulls(documents.load(path))
    except UsageError:
        return {}
    metrics = _valid_fields(data)
    if models := metrics.pop("models_used", None):
        metrics["model"] = metrics["model"] or models[0]
    return metrics


def _valid_fields(data: Any) -> dict[str, Any]:
    try:
        return vars(_Metrics.model_validate(data))
    except ValidationError as error:
        faulty = {detail["loc"][0] for detail in error.errors() if detail["loc"]}
        return vars(_Metrics.model_validate({name: data[name] for name in data.keys() - faulty})) if faulty else {}


def _without_nulls(value: Any) -> Any:
    """One unknown figure does not take those beside it along."""
    if not isinstance(value, dict):
        return value
    return {name: _without_nulls(item) for name, item in value.items() if item is not None}
