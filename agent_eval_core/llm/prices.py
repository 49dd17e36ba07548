"""List prices, from the table that genai-prices ships."""

from collections.abc import Mapping
from contextlib import suppress

from agent_eval_core.llm.ids import ModelId


def price(model: ModelId, tokens: Mapping[str, int]) -> float | None:
    """None for a model that the table does not know."""
    import genai_prices

    read, written = tokens.get("cache_read", 0), tokens.get("cache_create", 0)
    usage = genai_prices.Usage(
        input_tokens=tokens.get("input", 0) + read + written,
        output_tokens=tokens.get("output", 0),
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
    provider = "openrouter" if model.provider == "openrouter" else "aws" if "anthropic." in model.name else None
    with suppress(LookupError, ValueError):
        return float(genai_prices.calc_price(usage, model.name, provider_id=provider).total_price)
    return None
