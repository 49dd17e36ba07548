"""The `runner` and `permissions` blocks: which agent runs, and what it may do."""

from typing import Literal

from agent_eval_core.config.fields import Block, Data, Env, Text


class Runner(Block):
    type: Text = "claude-code"
    command: Text | list[Text] | None = None
    workspace_mode: Literal["repo"] | None = None
    settings: Data = {}
    plugin_dirs: list[Text] = []
    env: Env = {}
    system_prompt: Text | None = None
    effort: Text | None = None
    permission_mode: Literal["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"] | None = None


class PathRule(Block):
    path: Text
    tools: list[Text] = []


class Permissions(Block):
    allow: list[Text | PathRule] = []
    deny: list[Text | PathRule] = []
