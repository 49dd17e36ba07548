"""Keys of the format that this version cannot honour. Using one is an error, so none is ignored."""

from collections.abc import Iterator

from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problem


def unsupported_keys(config: EvalConfig) -> Iterator[Problem]:
    used = {
        "extends": config.extends,
        "execution.mode": config.execution.mode == "batch",
        "execution.steps": config.execution.steps,
        "execution.symlinks": config.execution.symlinks,
        "runner.workspace_mode": config.runner.workspace_mode,
        "inputs.tools": config.inputs.tools,
        "hooks": any(hooks for _, hooks in config.hooks),
        "reward": config.reward,
        "matrix.analysis": config.matrix and config.matrix.analysis,
        **{f"judges[{judge.name}].step": judge.step for judge in config.judges},
    }
    for key, value in used.items():
        if value:
            yield Problem("is not supported yet", key)
