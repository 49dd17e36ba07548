"""Turns `provider_options` and `models.providers` into parts of a request."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from agent_eval_core.config.judges import Judge
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problems, near_miss
from agent_eval_core.llm.endpoints import PROVIDER_KEYS
from agent_eval_core.llm.ids import ModelId
from agent_eval_core.llm.question import Json, Question

_ROUTING_KEYS = (*PROVIDER_KEYS, "fallbacks")


class ProviderOptions(NamedTuple):
    max_tokens: int
    extra_body: Json


def provider_options(
    judge: Judge, config: EvalConfig, model: ModelId | None, problems: Problems, max_tokens: int = Question.max_tokens
) -> ProviderOptions:
    key = f"judges[{judge.name}].provider_options"
    given = _known(judge.provider_options, ("max_tokens", "routing", "fallbacks"), key, problems)
    max_tokens = given.pop("max_tokens", max_tokens)
    if type(max_tokens) is not int or max_tokens < 1:
        problems.error(f"{key}.max_tokens", "must be a whole number above 0")
    if not model or model.provider != "openrouter":
        for name in given if model else ():
            problems.warn(f"{key}.{name}", "has no effect: it is for openrouter:/ models")
        return ProviderOptions(max_tokens, {})
    shared = config.models.providers.openrouter.routing
    routing = _known(shared, _ROUTING_KEYS, "models.providers.openrouter.routing", problems)
    routing |= _known(given.get("routing", {}), _ROUTING_KEYS, f"{key}.routing", problems)
    fallbacks = given.get("fallbacks", routing.pop("fallbacks", []))
    if not isinstance(fallbacks, list):
        problems.error(f"{key}.fallbacks", "must be a list of models")
        fallbacks = []
    others = [str(name).removeprefix("openrouter:/") for name in fallbacks]
    body = {"provider": routing, "models": others and [model.name, *others]}
    return ProviderOptions(max_tokens, {name: value for name, value in body.items() if value})


def _known(given: Any, known: Collection[str], key: str, problems: Problems) -> Json:
    if not isinstance(given, Mapping):
        problems.error(key, "must be a mapping")
        return {}
    for name in given:
        if name in known:
            continue
        if likely := near_miss(str(name), known):
            problems.error(f"{key}.{name}", f"unknown key; did you mean {likely!r}?")
        else:
            problems.warn(f"{key}.{name}", f"has no effect: the keys that are sent are {', '.join(known)}")
    return {name: value for name, value in given.items() if name in known and value is not None}
