"""Where each provider is reached, and with what. No SDK is imported here: checks and cache hits need none."""

import os
from typing import Literal, NamedTuple

from agent_eval_core.errors import UsageError
from agent_eval_core.llm.ids import ModelId

OPENROUTER_URL = "https://openrouter.ai/api"
PROVIDER_KEYS = (
    *("order", "only", "ignore", "allow_fallbacks", "require_parameters", "quantizations", "sort", "max_price"),
    *("data_collection", "zdr", "enforce_distillable_text", "preferred_min_throughput", "preferred_max_latency"),
)
"""Those of `provider` in a request to OpenRouter."""


class Endpoint(NamedTuple):
    kind: Literal["anthropic", "vertex", "bedrock", "openai", "openrouter"]
    url: str | None
    """None is the SDK's default."""


def endpoint_of(model: ModelId) -> Endpoint:
    """Raises UsageError when there is no login for it."""
    given = {name: value for name, value in os.environ.items() if value}
    if model.provider == "openrouter":
        if "OPENROUTER_API_KEY" not in given:
            raise UsageError(f"{model} needs OPENROUTER_API_KEY")
        return Endpoint("openrouter", given.get("OPENROUTER_BASE_URL", f"{OPENROUTER_URL}/v1"))
    if model.provider == "openai":
        if not given.keys() & {"OPENAI_API_KEY", "OPENAI_BASE_URL"}:
            raise UsageError(f"{model} needs OPENAI_API_KEY, or OPENAI_BASE_URL for a server that takes no key")
        return Endpoint("openai", given.get("OPENAI_BASE_URL"))
    if "ANTHROPIC_VERTEX_PROJECT_ID" in given:
        return Endpoint("vertex", given.get("ANTHROPIC_VERTEX_BASE_URL"))
    if given.get("CLAUDE_CODE_USE_BEDROCK", "0").lower() not in ("0", "false"):
        return Endpoint("bedrock", given.get("ANTHROPIC_BEDROCK_BASE_URL"))
    if not given.keys() & {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"}:
        raise UsageError(
            f"{model} needs ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, ANTHROPIC_VERTEX_PROJECT_ID or "
            "CLAUDE_CODE_USE_BEDROCK"
        )
    return Endpoint("anthropic", given.get("ANTHROPIC_BASE_URL"))
