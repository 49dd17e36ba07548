"""Adds up what an agent spent on each model."""

from collections import Counter
from collections.abc import Mapping

from agent_eval_core.records import Usage

TOKEN_KINDS = ("input", "output", "cache_read", "cache_create")


def usage_of(
    per_model: Mapping[str, Mapping[str, float]] | None, turns: Counter[str] | None, cost_usd: float | None = None
) -> Usage:
    """None stands for unknown, and an empty mapping for nothing spent."""
    by_model = {model: dict(figures) for model, figures in (per_model or {}).items()}
    tokens = {kind: int(sum(figures.get(kind, 0) for figures in by_model.values())) for kind in TOKEN_KINDS}
    return Usage(
        token_usage=None if per_model is None else tokens,
        cost_usd=cost_usd,
        num_turns=None if turns is None else turns.total(),
        per_model_usage=by_model or None,
        per_model_turns=dict(turns) if turns else None,
    )
