"""Keys of the format that this version cannot honour. Using one is an error, so none is ignored."""

from collections.abc import Iterator

from agent_eval_core.config.schema import EvalConfig
from agent_eval_core.errors import Problem


def unsupported_keys(config: EvalConfig) -> Iterator[Problem]:
    used = {
        "extends": config.extends,
        "matrix.analysis": config.matrix and config.matrix.analysis,
    }
    for key, value in used.items():
        if value:
            yield Problem("is not supported yet", key)
