"""Builds the `--settings` file from layers. A new feature is one more layer."""

import re
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any

from agent_eval_core.agents.base import AgentSetup, Invocation
from agent_eval_core.agents.claude_code.permissions import anchored, rules
from agent_eval_core.agents.json_lines import Json, as_object, as_texts, load_object_or_nothing
from agent_eval_core.interception.guard import Guard
from agent_eval_core.store.location import runs_base

PROJECT_SETTINGS = ".claude/settings.json"
_RULE_LISTS = ("allow", "deny", "ask")
_INSTRUCTION_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/*.md", ".claude/rules/**")


def build_settings(setup: AgentSetup, invocation: Invocation, scratch: Path, login: Json, guard: Guard | None) -> Json:
    """Without `env`: variables go to the process, so that no file holds them."""
    workspace = invocation.workspace.resolve()
    layers = (
        login,
        # Said outright, so that it goes over whatever the workspace's own settings say.
        {"disableAllHooks": False, "hooks": guard.hooks} if guard else {},
        _read_only(workspace, invocation.case_files) if setup.in_repository else {},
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


def _read_only(project: Path, case_files: Iterable[Path]) -> Json:
    """For an agent that works in the project itself, where the answers lie too."""
    cases = {file.parent.resolve() for file in case_files}
    private = sorted({runs_base().resolve(), *cases, *(case.parent for case in cases)})
    unreadable = [f"Read(/{_literal(folder)}/**)" for folder in private if not project.is_relative_to(folder)]
    return {"permissions": {"deny": [f"Edit(/{_literal(project)}/**)", *unreadable]}}


def _literal(folder: Path) -> str:
    """As a glob that matches nothing else."""
    return re.sub(r"[][*?(){}!+@]", r"\\\g<0>", str(folder).rstrip("/"))


def _receipt(scratch: Path) -> Json:
    """A harmless setting that the stream echoes."""
    return {"permissions": {"additionalDirectories": [str(scratch)]}}


def _isolation(workspace: Path) -> Json:
    """Shuts out the folders above the workspace. `--strict-mcp-config` would also stop the plugins' servers."""
    above = map(_literal, workspace.parents)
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
        # In the project itself Claude Code loads them from their own file.
        "hooks": own.get("hooks") if setup.project_hooks and not setup.in_repository else None,
    }


def _eval_permissions(setup: AgentSetup) -> Json:
    allow, deny = setup.permissions.allow, setup.permissions.deny
    return {"permissions": {"allow": rules(allow, deny=False), "deny": rules(deny, deny=True)}}
