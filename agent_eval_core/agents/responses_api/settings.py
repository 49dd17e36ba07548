"""`runner.settings` of the `responses-api` agent."""

import copy
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from agent_eval_core.config.fields import Block, Text
from agent_eval_core.config.keys import unknown_keys
from agent_eval_core.config.runner import credential_places
from agent_eval_core.config.validation import describe
from agent_eval_core.errors import Problem

VARIABLES = {"base_url": "OPENAI_BASE_URL", "api_key": "OPENAI_API_KEY", "default_model": "OPENAI_MODEL"}
_MEMORY_GB = (1, 4, 16, 64)


class DomainSecret(Block):
    domain: Text
    name: Text
    value: Text = ""


class NetworkPolicy(Block):
    type: Literal["disabled", "allowlist"]
    allowed_domains: list[Text] = []
    domain_secrets: list[DomainSecret] = []


class Settings(Block):
    base_url: Text | None = None
    api_key: Text | None = None
    default_model: Text | None = None
    network_policy: NetworkPolicy | None = None
    memory_limit_mb: Annotated[float, Field(gt=0, le=_MEMORY_GB[-1] * 1024)] = 512

    @property
    def container_options(self) -> dict[str, Any]:
        size = next(size for size in _MEMORY_GB if size * 1024 >= self.memory_limit_mb)
        policy = {"network_policy": self.network_policy.model_dump(exclude_unset=True)} if self.network_policy else {}
        return {"memory_limit": f"{size}g", **policy}


def settings_faults(written: dict[str, Any], key: str) -> Iterator[Problem]:
    yield from unknown_keys(written, Settings, key)
    try:
        Settings.model_validate(written)
    except ValidationError as error:
        for detail in error.errors():
            place = detail["loc"][:-1] if detail["type"] == "missing" else detail["loc"]
            yield Problem(describe(detail), ".".join([key, *map(str, place)]))


def resolve_settings(written: dict[str, Any], env: Mapping[str, str]) -> Settings:
    """Raises KeyError for a credential written as `$NAME` whose variable is not set."""
    written = copy.deepcopy(written)
    for holder, key in credential_places(written):
        if str(holder[key]).startswith("$"):
            holder[key] = env[holder[key][1:]]
    fallbacks = {key: env.get(variable) or None for key, variable in VARIABLES.items() if not written.get(key)}
    return Settings.model_validate(written | fallbacks)
