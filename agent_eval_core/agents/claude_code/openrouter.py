"""Points Claude Code at OpenRouter, which speaks Anthropic's API."""

import json
import os
from collections.abc import Mapping
from typing import Any

from agent_eval_core.llm.endpoints import PROVIDER_KEYS, endpoint_of
from agent_eval_core.llm.ids import ModelId
from agent_eval_core.llm.prices import price
from agent_eval_core.records import Usage

_OTHER_LOGINS = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_TOKEN")
_ALIASES = ("OPUS", "SONNET", "HAIKU")


def routed(inherited: Mapping[str, str], model: ModelId, routing: Mapping[str, Any]) -> dict[str, str]:
    """The user's own way to a model is taken out, so that none of its credentials go to another service."""
    provider = {name: value for name, value in routing.items() if name in PROVIDER_KEYS and value is not None}
    return {
        **{name: value for name, value in inherited.items() if not name.startswith(_OTHER_LOGINS)},
        # Side tasks, and subagents that name a model, ask for these.
        **{f"ANTHROPIC_DEFAULT_{alias}_MODEL": model.name for alias in _ALIASES},
        "ANTHROPIC_BASE_URL": (endpoint_of(model).url or "").rstrip("/").removesuffix("/v1"),
        "ANTHROPIC_AUTH_TOKEN": os.environ["OPENROUTER_API_KEY"],
        "ANTHROPIC_API_KEY": "",
        **({"CLAUDE_CODE_EXTRA_BODY": json.dumps({"provider": provider}, default=str)} if provider else {}),
    }


def repriced(usage: Usage) -> Usage:
    """At OpenRouter's list prices. Claude Code charges Anthropic's, even for a model that it does not know."""
    if not usage.per_model_usage:
        return usage
    per_model: dict[str, dict[str, float]] = {}
    for name, spent in usage.per_model_usage.items():
        tokens = {kind: int(count) for kind, count in spent.items() if kind != "cost_usd"}
        cost = price(ModelId("openrouter", name), tokens)
        per_model[name] = {**tokens, **({} if cost is None else {"cost_usd": cost})}
    costs = [spent["cost_usd"] for spent in per_model.values() if "cost_usd" in spent]
    return usage.changed(per_model_usage=per_model, cost_usd=sum(costs) if len(costs) == len(per_model) else None)
