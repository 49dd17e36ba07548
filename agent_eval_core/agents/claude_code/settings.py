"""Builds the `--settings` file from layers. A new feature is one more layer."""

import re
from functools import reduce
from pathlib import Path
from typing import Any

from agent_eval_core.agents.base import AgentSetup
from agent_eval_core.agents.claude_code.permissions import anchored, rules
from agent_eval_core.agents.json_lines import Json, as_object, as_texts, load_object_or_nothing

PROJECT_SETTINGS = ".claude/settings.json"
_RULE_LISTS = ("allow", "deny", "ask")
_INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/*.md", ".claude/rules/**")


def build_settings(setup: AgentSetup, workspace: Path, scratch: Path, login: Json) -> Json:
    """Without `env`: variables go to the process, so that no file holds them."""
    layers = (
        login,
        _isolation(workspace),
        _receipt(scratch),
        _project(setup),
        _eval_permissions(setup),
        setup.runner.settings,
    )
    settings = {key: value for key, value in reduce(merged, layers).items() if key != "env"}
    permissions = dict(as_object(settings.get("permissions")))
    for kind in permissions.keys() & _RULE_LISTS:
        permissions[kind] = list(dict.fromkeys(anchored(rule, workspace) for rule in as_texts(permissions[kind])))
    return {**settings, "permissions": permissions}


def merged(base: Any, over: Any) -> Any:
    """Maps merge, lists append, and anything else replaces. A blank changes nothing."""
    if isinstance(over, dict):
        base = as_object(base)
        return base | {key: merged(base.get(key), value) for key, value in over.items() if value is not None}
    return base + over if isinstance(base, list) and isinstance(over, list) else over


def were_dropped(init: Json) -> bool:
    """Claude Code silently drops the whole file, deny rules included, if one value in it is invalid."""
    return init.get("additional_directories") == []


def _receipt(scratch: Path) -> Json:
    """A harmless setting that the stream echoes."""
    return {"permissions": {"additionalDirectories": [str(scratch)]}}


def _isolation(workspace: Path) -> Json:
    """Shuts out the folders above the workspace. `--strict-mcp-config` would also stop the plugins' servers."""
    above = [re.sub(r"[][*?(){}!+@]", r"\\\g<0>", str(folder).rstrip("/")) for folder in workspace.parents]
    servers = {name for folder in workspace.parents for name in _mcp_servers(folder)}
    return {
        "claudeMdExcludes": [f"{folder}/{file}" for folder in above for file in _INSTRUCTION_FILES],
        "disabledMcpjsonServers": sorted(servers - _mcp_servers(workspace)),
    }


def _mcp_servers(folder: Path) -> set[str]:
    return set(as_object(load_object_or_nothing(folder / ".mcp.json").get("mcpServers")))


def _project(setup: AgentSetup) -> Json:
    own = load_object_or_nothing(setup.project_root / PROJECT_SETTINGS)
    permissions = as_object(own.get("permissions"))
    return {
        "permissions": {key: permissions.get(key) for key in ("allow", "deny", "additionalDirectories")},
        "hooks": own.get("hooks") if setup.project_hooks else None,
    }


def _eval_permissions(setup: AgentSetup) -> Json:
    allow, deny = setup.permissions.allow, setup.permissions.deny
    return {"permissions": {"allow": rules(allow, deny=False), "deny": rules(deny, deny=True)}}
