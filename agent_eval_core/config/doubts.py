"""Warns of values that are valid, but do not do what their author is likely to expect."""

import re
from collections.abc import Iterator
from typing import Any

from agent_eval_core.agents.json_lines import as_object, as_objects
from agent_eval_core.config.documents import respellings
from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problem


def doubtful_values(config: EvalConfig, data: dict[str, Any]) -> Iterator[Problem]:
    return (Problem(message, key, is_warning=True) for key, message in (*_doubts(config), *_respelled_arguments(data)))


def _respelled_arguments(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The builtins know their arguments' types."""
    for judge in as_objects(data.get("judges")):
        for name, value in () if judge.get("builtin") else as_object(judge.get("arguments")).items():
            if advice := next(respellings(value), None):
                yield f"judges[{judge.get('name')}].arguments.{name}", advice


def _doubts(config: EvalConfig) -> Iterator[tuple[str, str]]:
    for key, env in (("execution.env", config.execution.env), ("runner.env", config.runner.env)):
        for name, value in env.items():
            if value and value.startswith("$") and not re.fullmatch(r"\$\w+", value):
                yield f"{key}.{name}", "is dropped: a value that starts with $ must be one whole variable, as in $HOME"
    if config.execution.prompt and config.execution.arguments:
        yield "execution.arguments", "is not used, because there is a prompt"
    for index, output in enumerate(config.outputs):
        if not output.model_fields_set & {"path", "tool"}:
            yield f"outputs[{index}]", "collects nothing: it needs a path or a tool"
    for name, threshold in config.thresholds.items():
        if not threshold.model_fields_set:
            yield f"thresholds.{name}", "sets no limit, so it always holds"
