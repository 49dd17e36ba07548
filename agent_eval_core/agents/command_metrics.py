"""The `metrics.json` in which a `cli` agent reports what it spent."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from agent_eval_core import trees
from agent_eval_core.config import documents
from agent_eval_core.config.fields import Block
from agent_eval_core.errors import UsageError

OUTPUT_DIR = "output"
METRICS_FILE = f"{OUTPUT_DIR}/metrics.json"

_Count = Annotated[int, Field(ge=0, lt=2**63)]
_Amount = Annotated[float, Field(ge=0, lt=2**63)]


class _Metrics(Block):
    token_usage: dict[str, _Count] | None = None
    cost_usd: _Amount | None = None
    num_turns: _Count | None = None
    model: str | None = None
    models_used: list[str] | None = None
    per_model_usage: dict[str, dict[str, _Count | _Amount]] | None = None
    per_model_turns: dict[str, _Count] | None = None


def read_metrics(workspace: Path, note: Callable[[str], None]) -> dict[str, Any]:
    """A field that makes no sense is unknown; it does not fail the trial."""
    path = workspace / METRICS_FILE
    if not trees.is_direct(workspace, METRICS_FILE) or not path.is_file():
        return {}
    try:
        data = _without_nulls(documents.load(path))
    except UsageError as error:
        note(f"{METRICS_FILE} {error.problems[0].message}")
        return {}
    metrics = _valid_fields(data, note)
    if models := metrics.pop("models_used", None):
        metrics["model"] = metrics["model"] or models[0]
    return metrics


def _valid_fields(data: Any, note: Callable[[str], None]) -> dict[str, Any]:
    try:
        return vars(_Metrics.model_validate(data))
    except ValidationError as error:
        faulty = {detail["loc"][0] for detail in error.errors() if detail["loc"]}
        names = ", ".join(sorted(map(str, faulty)))
        note(f"{METRICS_FILE} has no usable value for {names}" if faulty else f"{METRICS_FILE} must hold a JSON object")
        return vars(_Metrics.model_validate({name: data[name] for name in data.keys() - faulty})) if faulty else {}


def _without_nulls(value: Any) -> Any:
    """One unknown figure does not take those beside it along."""
    if not isinstance(value, dict):
        return value
    return {name: _without_nulls(item) for name, item in value.items() if item is not None}
