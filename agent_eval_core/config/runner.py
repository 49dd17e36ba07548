"""The `runner` and `permissions` blocks: which agent runs, and what it may do."""

import copy
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import field_serializer

from agent_eval_core.config.fields import Block, Data, Env, Text


class Runner(Block):
    type: Text = "claude-code"
    """`claude-code`, `codex`, `responses-api`, `cli`, or an agent from another package."""
    command: Text | list[Text] | None = None
    """For `cli`: the program and its arguments, with placeholders such as `{args}`."""
    workspace_mode: Literal["repo"] | None = None
    """`repo` runs the agent in the project itself."""
    settings: Data = {}
    """The agent's own settings."""
    plugin_dirs: list[Text] = []
    """Folders of plugins that the agent gets."""
    env: Env = {}
    """Variables for the agent. They go over `execution.env`."""
    system_prompt: Text | None = None
    """Added to the agent's instructions."""
    effort: Text | None = None
    """How hard the model thinks, such as `low` or `high`."""
    permission_mode: Literal["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"] | None = None
    """What the agent may do without approval."""

    @property
    def credentials(self) -> list[str]:
        """Those in `settings`, as written: each is a secret, or `$NAME` for a variable that holds one."""
        return [str(holder[key]) for holder, key in credential_places(self.settings)]

    @field_serializer("settings")
    def _without_secrets(self, settings: dict[str, Any]) -> dict[str, Any]:
        """A dump is stored with the run, and hashed into its plan."""
        settings = copy.deepcopy(settings)
        for holder, key in credential_places(settings):
            if not str(holder[key]).startswith("$"):
                del holder[key]
        return settings


def credential_places(settings: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """The mapping and the key of each credential in a runner's `settings`."""
    if settings.get("api_key"):
        yield settings, "api_key"
    match settings:
        case {"network_policy": {"domain_secrets": [*secrets]}}:
            yield from ((secret, "value") for secret in secrets if isinstance(secret, dict) and secret.get("value"))


class PathRule(Block):
    path: Text
    """A file, a glob, or a folder that ends in `/`."""
    tools: list[Text] = []
    """The tools that the rule is for."""


class Permissions(Block):
    allow: list[Text | PathRule] = []
    """Claude Code rules for what needs no approval."""
    deny: list[Text | PathRule] = []
    """Claude Code rules for what is refused."""
