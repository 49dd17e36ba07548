"""Has a model turn prose handlers into rules, once."""

import re
from functools import partial

from pydantic import ValidationError

from agent_eval_core.agents.json_lines import as_texts
from agent_eval_core.config.execution import ToolHandler
from agent_eval_core.errors import Problem, UsageError
from agent_eval_core.interception import handler_file
from agent_eval_core.interception.guard_main import covers
from agent_eval_core.interception.handler import TOOLS, faults, tools_named_in
from agent_eval_core.interception.hook_model import ask_all, object_schema
from agent_eval_core.interception.policy import Policy
from agent_eval_core.llm.models import Meter, Models
from agent_eval_core.llm.question import Json, ModelError, Question

_SECONDS = 180
_SYSTEM = f"""\
A coding agent is about to be tested unattended. The test's author has described in prose some tool calls that must be \
intercepted. Turn the description into a rule that a program can apply.

- patterns: the tools concerned. Built-in tools are {", ".join(TOOLS)}. An MCP tool is mcp__<server>__<tool>. A name \
that ends in * is a prefix. Scripts and command-line programs run through Bash. Questions to the user \
are AskUserQuestion.
- input_filters: only for Bash, and required for it. Python regular expressions, searched for in the command without \
regard to case. The rule applies to a command that matches any of them. Use "." only if every command is meant.
- env_checks: what lets a call through. Each variable must contain one of its texts. Name only variables that the \
description names. With no checks, every call that the rule applies to is denied. Questions are answered, and need none.
- obstacle: empty, unless such a rule cannot express the description. Then say why, and do not approximate."""
_TEXTS = {"type": "array", "items": {"type": "string"}}
_SCHEMA = object_schema(
    obstacle={"type": "string"},
    patterns=_TEXTS,
    input_filters=_TEXTS,
    env_checks={"type": "array", "items": object_schema(variable={"type": "string"}, must_contain=_TEXTS)},
)


def resolve(policy: Policy, models: Models) -> None:
    """Writes the policy's file, or raises UsageError and leaves it as it was."""
    askings = [(_question(policy, handler), partial(_rule, handler)) for handler in policy.unresolved.values()]
    rules, problems = [], []
    for key, outcome in zip(policy.unresolved, ask_all(models, askings, _SECONDS, Meter()), strict=True):
        if isinstance(outcome, ModelError):
            advice = "write its patterns, input_filters and env_checks yourself"
            problems.append(Problem(f"could not be turned into rules ({outcome}); {advice}", key))
        else:
            rules.append(outcome)
    if problems:
        raise UsageError(*problems)
    handler_file.write(policy.path, [*policy.resolved, *rules])


def _question(policy: Policy, handler: ToolHandler) -> Question:
    prompt = f"Which calls:\n{handler.match}\n\nWhat to do with them:\n{handler.prompt or '(not said)'}"
    return Question(model=policy.model, system=_SYSTEM, prompt=prompt, schema=_SCHEMA, tool="submit_rule")


def _rule(handler: ToolHandler, answer: Json) -> ToolHandler:
    if obstacle := answer.get("obstacle"):
        raise ModelError(obstacle)
    try:
        checks = {check["variable"]: check for check in answer["env_checks"]}
        fields = {name: answer[name] for name in ("patterns", "input_filters")} | {"env_checks": checks}
        rule = ToolHandler.model_validate(fields | handler.model_dump(exclude_defaults=True))
    except (KeyError, TypeError, ValidationError):
        raise ModelError("the model's answer is not a rule") from None
    if flaw := _flaw(handler, rule, as_texts(list(checks))):
        raise ModelError(f"the model's rule is not usable: {flaw}")
    return rule


def _flaw(handler: ToolHandler, rule: ToolHandler, variables: list[str]) -> str | None:
    if fault := next(faults(rule, ""), None):
        return fault.message
    if not rule.patterns:
        return "it names no tool"
    if covers(rule.patterns, "Bash") and not rule.input_filters:
        return "it does not say which shell commands it is for"
    for tool in tools_named_in(handler.match):
        if tool.startswith("mcp__") and not any(covers([each], tool) or tool in each for each in rule.patterns):
            return f"it leaves out {tool}"
    for name in variables:
        if not re.search(rf"\b{re.escape(name)}\b", f"{handler.match} {handler.prompt}"):
            return f"it checks {name}, which the handler does not name"
    return None
