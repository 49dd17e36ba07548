"""What Claude Code's output says about how an invocation went, which is often not what its exit code says."""

import re
from collections.abc import Sequence

from agent_eval_core.agents.claude_code.settings import PROJECT_SETTINGS, were_dropped
from agent_eval_core.agents.claude_code.stream import ClaudeReader
from agent_eval_core.agents.json_lines import Json, as_amount, as_count, as_object, as_objects, as_text, as_texts
from agent_eval_core.agents.skills import refers_to
from agent_eval_core.agents.streaming_agent import Failure, api_failure
from agent_eval_core.agents.usage import usage_of
from agent_eval_core.errors import near_miss
from agent_eval_core.interception.guard import Guard
from agent_eval_core.records import Outcome, Usage

_TOKEN_FIELDS = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache_read": "cacheReadInputTokens",
    "cache_create": "cacheCreationInputTokens",
}
_LIMITS = {"error_max_budget_usd": "the budget ran out", "error_max_turns": "the turn limit was reached"}
_KILLED_TASKS = re.compile(r"Background tasks still running.*(terminating|stopping them)")


def setup_failure(reader: ClaudeReader, command_names: Sequence[str], *, stops_run: bool) -> Failure | None:
    """What runs is not what was to be tested. `command_names` are the names that the skill may be listed by."""
    if reader.result.get("subtype") == "error_during_execution" and not (reader.init or reader.model_has_replied):
        return Failure(Outcome.UNMEASURED, f"claude did not start: {'; '.join(as_texts(reader.result.get('errors')))}")
    if were_dropped(reader.init):
        reason = f"claude ignored all its settings: runner.settings or {PROJECT_SETTINGS} has an invalid value"
        return Failure(Outcome.UNMEASURED, reason, stops_run=True)
    if errors := as_objects(reader.init.get("plugin_errors")):
        reasons = "; ".join(as_text(error.get("message") or error.get("type")) for error in errors)
        return Failure(Outcome.UNMEASURED, f"a plugin did not load: {reasons}", stops_run=True)
    if command_names and _is_unknown(reader, command_names):
        likely = near_miss(command_names[0], as_texts(reader.init.get("slash_commands")))
        hint = f"did you mean {likely!r}?" if likely else "looked in .claude/skills, skills and runner.plugin_dirs"
        return Failure(Outcome.UNMEASURED, f"unknown skill {command_names[0]!r}; {hint}", stops_run)
    for server in as_objects(reader.init.get("mcp_servers")):
        if server.get("status") == "failed" and as_text(server.get("name")).startswith("plugin:"):
            return Failure(Outcome.UNMEASURED, f"the MCP server {server['name']} did not start")
    return None


def guard_failure(reader: ClaudeReader, guard: Guard | None) -> Failure | None:
    """The guard reports in before the session's first line. If it has not, nothing would be guarded."""
    if guard and reader.init and not guard.has_started:
        reason = "the tool guard did not start: hooks are switched off, as managed settings can do, or it cannot run"
        return Failure(Outcome.UNMEASURED, reason, stops_run=True)
    return None


def _is_unknown(reader: ClaudeReader, names: Sequence[str]) -> bool:
    """Some releases say so in the result. Others hand the command to the model, and only `init` tells."""
    answer = as_text(reader.result.get("result"))
    if answer.startswith(("Unknown skill: ", "Unknown command: /")) and not reader.model_has_replied:
        return True
    listed = as_texts(reader.init.get("slash_commands"))
    return bool(listed) and not any(refers_to(name, command) for name in names for command in listed)


def result_failure(result: Json, stderr: str) -> Failure | None:
    subtype = as_text(result.get("subtype"))
    if subtype != "success":
        details = "; ".join(as_texts(result.get("errors"))) or subtype
        return Failure(Outcome.AGENT_FAILED, f"{_LIMITS.get(subtype, 'claude broke off')}: {details}")
    if result.get("is_error"):
        return api_failure(as_text(result.get("result")))
    killed_subagents = as_object(as_object(result.get("subagent_stats")).get("killed")).get("system")
    if killed_subagents or _KILLED_TASKS.search(stderr):
        return Failure(Outcome.AGENT_FAILED, "claude gave up waiting for its background tasks and killed them")
    return None


def usage(reader: ClaudeReader) -> Usage:
    """Only a result has true token counts: those on a reply's own lines are placeholders."""
    turns = reader.turns if reader.has_started else None
    if not reader.result:
        return usage_of(None, turns)
    per_model = {
        model: _figures(as_object(spent)) for model, spent in as_object(reader.result.get("modelUsage")).items()
    }
    cost = as_amount(reader.result.get("total_cost_usd"))
    if (summed := sum(figures.get("cost_usd", 0) for figures in per_model.values())) > (cost or 0) + 0.01:
        cost = summed  # some releases leave background subagents out of the total
    return usage_of(per_model if per_model or not reader.model_has_replied else None, turns, cost)


def _figures(spent: Json) -> dict[str, float]:
    figures: dict[str, float] = {kind: as_count(spent.get(field)) for kind, field in _TOKEN_FIELDS.items()}
    if (cost := as_amount(spent.get("costUSD"))) is not None:
        figures["cost_usd"] = cost
    return figures
