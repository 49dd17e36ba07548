"""A trial, cut down to what a comparison needs. A run keeps one for each trial of its baseline."""

from pathlib import Path
from typing import Self

from agent_eval_core.config.case_files import INPUT_FILES
from agent_eval_core.hashing import hash_file
from agent_eval_core.records import Outcome, PlannedTrial, Row
from agent_eval_core.store import layout


class ScoredTrial(PlannedTrial):
    outcome: Outcome
    cost_usd: float | None = None
    scores: dict[str, bool | float | None] = {}
    """By judge. None is an error; a skip or a label has no entry."""
    input_file_hash: str = ""
    """Stands in for `task_hash` in another tool's run."""

    @classmethod
    def of(cls, row: Row) -> Self:
        scores = {
            name: verdict.value
            for name, verdict in row.verdicts.items()
            if verdict.status != "skipped" and not isinstance(verdict.value, str)
        }
        kept = {name: getattr(row, name) for name in (*PlannedTrial.model_fields, "outcome", "cost_usd")}
        return cls(**kept, scores=scores)


def input_file_hash(run: Path, trial_id: str) -> str:
    paths = (run / layout.CASES / trial_id / name for name in INPUT_FILES)
    return next((hash_file(path) for path in paths if path.is_file()), "")
