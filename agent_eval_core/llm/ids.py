"""Which service a model id names."""

import os
import re
from typing import Literal, NamedTuple, cast, get_args

from agent_eval_core.errors import UsageError, did_you_mean

Provider = Literal["anthropic", "openai", "openrouter", "runner"]
_ALIASES = {"opus": "claude-opus-5-6", "sonnet": "claude-sonnet-5-6", "haiku": "claude-haiku-5-5"}


class ModelId(NamedTuple):
    provider: Provider
    name: str

    def __str__(self) -> str:
        return self.name


def parse_model(text: str) -> ModelId:
    prefix, has_prefix, name = text.partition(":/")
    if not has_prefix:
        prefix, name = _provider_of(text), text
    if prefix not in get_args(Provider):
        raise UsageError(f"{text!r} has the unknown prefix {prefix!r}{did_you_mean(prefix, get_args(Provider))}")
    if not (name := name.lstrip("/")):
        raise UsageError(f"{text!r} names no model")
    if prefix == "anthropic":
        name = name.removesuffix("[1m]")  # Claude Code's spelling, which the API does not know
        if name in _ALIASES:
            name = os.environ.get(f"ANTHROPIC_DEFAULT_{name.upper()}_MODEL") or _ALIASES[name]
    return ModelId(cast(Provider, prefix), name)


def _provider_of(name: str) -> Provider:
    """Older configs send every judge to Anthropic's API, so a gateway for it gets any name when it is the only one."""
    is_claude = re.search(r"(^|anthropic\.)claude|^arn:aws:bedrock", name) or name.removesuffix("[1m]") in _ALIASES
    has_openai = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_KEY")
    return "anthropic" if is_claude or (os.environ.get("ANTHROPIC_BASE_URL") and not has_openai) else "openai"
