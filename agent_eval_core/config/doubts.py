"""Warns of values that are valid, but do not do what their author is likely to expect."""

import re
from collections.abc import Iterator

from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problem


def doubtful_values(config: EvalConfig) -> Iterator[Problem]:
    return (Problem(message, key, is_warning=True) for key, message in _doubts(config))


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
