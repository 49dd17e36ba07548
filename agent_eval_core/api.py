"""agent-eval from Python. Where a command would exit 2, these raise `UsageError`."""

import os
from pathlib import Path
from typing import Any

from agent_eval_core.analysis.results import Results
from agent_eval_core.errors import UsageError
from agent_eval_core.options import RunOptions
from agent_eval_core.pipeline import run as pipeline
from agent_eval_core.pipeline.finish import Finished
from agent_eval_core.pipeline.progress import Caller
from agent_eval_core.store.harness_run import open_run
from agent_eval_core.store.location import find_run

__all__ = ["Caller", "Finished", "Results", "UsageError", "load_run", "run_suite"]


def run_suite(config: str | os.PathLike[str] | None = None, *, caller: Caller | None = None, **flags: Any) -> Finished:
    """`flags` are those of `agent-eval run`, with `_` for `-`. The working directory is the project root."""
    if flags.get("dry_run"):
        raise UsageError("run_suite always runs; use `agent-eval run --dry-run --json` for the plan")
    return pipeline.run(RunOptions(config=Path(config) if config else None, **flags), caller)


def load_run(run: str | os.PathLike[str]) -> Results:
    """By id or directory. It may be a run of agent-eval-harness or context-eval."""
    return Results.of(open_run(find_run(os.fspath(run))))
